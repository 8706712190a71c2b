#!/usr/bin/env python3
"""Builds xptally as install.sh does, checks its totals, and times it beside /bin/true, ccusage and ccline.

Prints the tables of docs/performance.md, and exits 1 if a target is missed. Needs Linux on x86-64, npm, GNU time
and 16 GB under target/bench, where the generated histories are kept.
"""

import argparse
import json
import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from corpus import COUNTERS
from machine import DATA, ROOT, Machine, Session, history, peer, truth
from timing import Case, race

KEYS = ("day", "week", "month", "project", "model", "session", "reminder")
CCUSAGE_COUNTERS = ("inputTokens", "outputTokens", "cacheCreationTokens", "cacheReadTokens")


class Bench:
    def __init__(self, scratch: Path, binary: Path) -> None:
        self.scratch, self.binary, self.missed = scratch, binary, False

    def machine(self, *names: str) -> Machine:
        return Machine(self.scratch, self.binary, *map(history, names))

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

    def live(self) -> None:
        with (
            Session(self.machine("1mb").count()) as small,
            Session(self.machine("50mb", "1gb").count()) as usual,
            Session(self.machine("500mb", "1m-replies").count()) as huge,
        ):
            true = Case(["/bin/true"], small.machine.env)
            idle = usual.case([self.binary, "statusline"], "statusline", append=False)
            on_small, on_usual, on_huge = small.ours(), usual.ours(), huge.ours()
            race([true, idle, *on_small.values(), *on_usual.values(), *on_huge.values()], 500)
            self.heading("Status line and hooks, on a 50 MB transcript and a 1 GB history")
            self.row("`/bin/true`", true)
            self.within("status line, nothing new", idle, true, "`/bin/true`", 2.5)
            for name, case in on_usual.items():
                self.within(f"{name}, one new reply", case, true, "`/bin/true`", 3.5)
            self.at_most("peak memory of these three", max(case.peak_mb() for case in on_usual.values()), "MB", 8)
            self.heading("The same on a 500 MB transcript, 200 subagents and 1M replies, against 1 MB alone")
            for name, case in on_huge.items():
                self.within(name, case, on_small[name], f"of {on_small[name]}", 2)
            self.at_most("peak memory of these three", max(case.peak_mb() for case in on_huge.values()), "MB", 8)

    def peers(self) -> None:
        with Session(self.machine("50mb", "1gb").count()) as session:
            ours = session.ours()
            ccusage = session.case([peer("ccusage"), "statusline", "-O"], "statusline")
            ccline = session.case([peer("ccline")], "statusline")
            ccusage.every = ccline.every = 20
            race([ccusage, ccline, *ours.values()], 140)
            ours["status line"].run()
        self.heading("Against other status lines, after one new reply on 50 MB and 1 GB")
        self.row("ccusage", ccusage)
        self.row("ccline, which counts nothing", ccline)
        for name, case in ours.items():
            self.beats(f"{name}, against ccusage", case, ccusage, 500)

    def history(self) -> None:
        fresh, counted, million = self.machine("1gb"), self.machine("1gb").count(), self.machine("1m-replies").count()
        ccusage = Case([peer("ccusage"), "claude", "daily", "-O", "--json"], counted.env)
        check_days(counted, ccusage)
        cat = Case(["/usr/bin/find", counted.histories[0], "-name", "*.jsonl", "-exec", "cat", "{}", "+"], counted.env)
        first = fresh.xptally("backfill", prepare=fresh.forget)
        again = {"backfill with nothing new": counted.xptally("backfill"), "`report`": counted.xptally("report")}
        card, reports = million.xptally(), {key: million.xptally("report", "--by", key) for key in KEYS}
        race([ccusage, cat, first, *again.values(), card, *reports.values()], 9)
        self.heading("A 1 GB history, against ccusage's daily report on it")
        self.row("ccusage", f"{ccusage}, {ccusage.peak_mb():.0f} MB")
        self.row("`cat`", cat)
        self.beats("first backfill", first, ccusage, 2)
        self.at_most("its peak memory", first.peak_mb(), "MB", 48)
        for name, case in again.items():
            self.beats(name, case, ccusage, 25)
        self.at_most("ledger, per reply or reminder", counted.bytes_per_event(), "bytes", 150)
        self.beats("the card on 1M replies, with its catch-up", card, ccusage, 5)
        slowest = max(reports, key=lambda key: reports[key].median)
        self.beats(f"the slowest `--by` on 1M replies ({slowest})", reports[slowest], ccusage, 5)
        self.at_most("that ledger, per reply or reminder", million.bytes_per_event(), "bytes", 150)

    def scale(self) -> None:
        machines = [self.machine("1gb"), self.machine("10gb")]
        one, ten = (machine.xptally("backfill", prepare=machine.forget) for machine in machines)
        race([one, ten], 3)
        peaks = one.peak_mb(), ten.peak_mb()
        machines[1].count()
        self.heading("A first backfill of 10 GB, against 1 GB")
        self.within("time", ten, one, f"of {one}", 15)
        growth = peaks[1] / peaks[0]
        self.row("peak memory", f"{peaks[1]:.1f} MB", f"{growth:.2f}× of {peaks[0]:.1f} MB", "≤ 1.5×", growth <= 1.5)

    def real(self, source: Path) -> None:
        folder = self.scratch / "real"
        shutil.copytree(source, folder / "projects", copy_function=shutil.copyfile)
        files = sorted(folder.rglob("*.jsonl"), key=lambda path: path.stat().st_size)
        fresh, counted = (Machine(self.scratch, self.binary, folder) for _ in range(2))
        first = fresh.xptally("backfill", prepare=fresh.forget)
        ccusage = Case([peer("ccusage"), "claude", "daily", "-O", "--json"], counted.env)
        race([first, ccusage], 21)
        self.heading(f"Real transcripts: {len(files)} files, {sum(path.stat().st_size for path in files) / 1e6:.0f} MB")
        self.row("ccusage's daily report", ccusage)
        self.row("first backfill", first, f"{ccusage.median / first.median:.1f}× faster")
        with Session(counted, files[-1]) as session:
            true, status = Case(["/bin/true"], counted.env), session.ours()["status line"]
            race([true, status], 500)
        self.within("status line, one new reply", status, true, "`/bin/true`", 3.5)


def check_days(machine: Machine, ccusage: Case) -> None:
    """Our days and costs must be ccusage's, except that it dates a reply by its largest line and we by its first."""
    report, theirs, known = (
        machine.json("report", "--by", "day"),
        json.loads(ccusage.output()),
        truth(machine.histories[0]),
    )
    our_days, their_days = {row["key"]: row for row in report["rows"]}, {row["date"]: row for row in theirs["daily"]}
    costs = [(report["cost_usd"], theirs["totals"]["totalCost"])]
    for day, by_first in known["by_day_utc"].items():
        our_day, their_day, by_largest = our_days[day], their_days[day], known["by_day_of_largest_line"][day]
        for name, their_name in zip(COUNTERS, CCUSAGE_COUNTERS, strict=True):
            if (our_day[name], their_day[their_name]) != (by_first[name], by_largest[name]):
                raise SystemExit(f"{day} differs from the generator: ours is {our_day}, ccusage's {their_day}")
        if by_first == by_largest:
            costs.append((our_day["cost_usd"], their_day["totalCost"]))
    if not all(math.isclose(ours, other, rel_tol=1e-9) for ours, other in costs):
        raise SystemExit(f"costs differ from ccusage's: {costs}")
    print(f"\nTotal cost and {len(costs) - 1} of {len(their_days)} days equal ccusage's (any others share a reply).")


def main() -> None:
    parts = ["live", "peers", "history", "scale"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="also measure a copy of these transcripts")
    args = parser.parse_args()
    built = subprocess.run([ROOT / "scripts/build.sh"], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DATA) as scratch:
        bench = Bench(Path(scratch), Path(shutil.copy(built, scratch)))
        for part in args.only:
            getattr(bench, part)()
        if args.real:
            bench.real(args.real)
    sys.exit(bench.missed)


if __name__ == "__main__":
    main()
