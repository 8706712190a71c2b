"""Prints the figures as a table, and remembers whether a target was missed."""

from timing import Case

HEAD = "| Work | Measured | Ratio | Target | Missed by |\n|---|---|---|---|---|"


class Table:
    def __init__(self) -> None:
        self.missed = False

    def row(self, work: str, measured: object, ratio: str = "", target: str = "", share: float = 0) -> None:
        """`share` is how much of what the target allows was used."""
        self.missed |= share > 1
        excess = f"**{share - 1:.0%}**" if share > 1 else ""
        print(f"| {work} | {measured} | {ratio} | {target} | {excess} |", flush=True)

    def heading(self, title: str) -> None:
        self.row(f"**{title}**", "")

    def within(self, work: str, case: Case, base: Case, name: str, most: float) -> None:
        ratio = case.median / base.median
        self.row(work, case, f"{ratio:.2f}× {name}", f"≤ {most}×", ratio / most)

    def beats(self, work: str, case: Case, rival: Case, least: float) -> None:
        ratio = rival.median / case.median
        self.row(work, case, f"{ratio:.{0 if ratio >= 20 else 2}f}× as fast", f"≥ {least}×", least / ratio)

    def at_most(self, work: str, value: float, unit: str, most: float) -> None:
        self.row(work, f"{value:.1f} {unit}", "", f"≤ {most} {unit}", value / most)
