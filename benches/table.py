"""Prints the tables of docs/performance.md, and remembers whether a target was missed."""

from timing import Case


class Table:
    def __init__(self) -> None:
        self.missed = False

    def row(self, work: str, measured: object, ratio: str = "", target: str = "", met: bool = True) -> None:
        self.missed |= not met
        print(f"| {work} | {measured} | {ratio} | {target}{'' if met else ' **missed**'} |", flush=True)

    def heading(self, title: str) -> None:
        print(f"\n### {title}\n\n| Work | Measured | Ratio | Target |\n|---|---|---|---|")

    def within(self, work: str, case: Case, base: Case, name: str, most: float) -> None:
        ratio = case.median / base.median
        self.row(work, case, f"{ratio:.2f}× {name}", f"≤ {most}×", ratio <= most)

    def beats(self, work: str, case: Case, rival: Case, least: float) -> None:
        ratio = rival.median / case.median
        self.row(work, case, f"{ratio:.{0 if ratio >= 20 else 1}f}× faster", f"≥ {least}×", ratio >= least)

    def at_most(self, work: str, value: float, unit: str, most: float) -> None:
        self.row(work, f"{value:.1f} {unit}", "", f"≤ {most} {unit}", value <= most)
