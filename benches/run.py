#!/usr/bin/env python3
"""Builds xptally as install.sh does, checks its totals, and times it beside /bin/true, tokenusage and ccusage.

Prints the tables of docs/performance.md, and exits 1 if a target is missed. Needs Linux on x86-64, npm, GNU time
and 8 GB under target/bench, where the generated histories and the peers are kept.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from agreement import check_days
from machine import DATA, ROOT, Machine, Session, format_1_release, history, peer, tokenusage
from table import Table
from timing import Case, race

KEYS = ("day", "hour", "block", "repo", "branch", "model", "agent", "session", "tool", "reminder", "miss", "day,model")
ALL_SEGMENTS = "level,bar,xp,session,reminders,context,today,streak,model,cost,limits,cache,burn,folder,branch"
TRUE = "`/bin/true`"


class Bench(Table):
    def __init__(self, scratch: Path, binary: Path) -> None:
        super().__init__()
        self.scratch, self.binary = scratch, binary

    def machine(self, *names: str) -> Machine:
        return Machine(self.scratch, self.binary, *map(history, names))

    def live(self) -> None:
        self.live_on("a 50 MB transcript and a 1 GB history", self.machine("50mb", "1gb"))

    def huge(self) -> None:
        self.live_on("a 500 MB transcript, 200 subagents and 1M replies", self.machine("500mb", "1m-replies"))

    def live_on(self, title: str, machine: Machine) -> None:
        with Session(machine.count()) as session:
            true = Case(["/bin/true"], machine.env)
            everything: list[str | Path] = [self.binary, "statusline", "--segments", ALL_SEGMENTS]
            idle = {
                "status line, nothing new": session.case([self.binary, "statusline"], "statusline", append=False),
                "the same with every segment": session.case(everything, "statusline", append=False),
            }
            busy = {f"{name}, one new reply": case for name, case in session.ours().items()}
            busy["status line with every segment, one new reply"] = session.case(everything, "statusline")
            busy["Stop as the client starts it, one new reply"] = session.as_the_client_runs_it("stop")
            race([true, *idle.values(), *busy.values()], 300)
            self.heading(f"Status line and hooks, on {title}")
            self.row(TRUE, true)
            for cases, most in ((idle, 2), (busy, 3)):
                for name, case in cases.items():
                    self.within(name, case, true, TRUE, most)
            self.at_most("peak memory of these", max(case.peak_mb() for case in busy.values()), "MB", 8)

    def peers(self) -> None:
        with Session(self.machine("50mb", "1gb").count()) as session:
            ours = session.ours()["status line"]
            theirs = {
                "tokenusage": session.case([tokenusage(), "statusline", "--offline"], "statusline"),
                "ccusage": session.case([peer("ccusage"), "statusline", "-O"], "statusline"),
            }
            # tokenusage answers from a cache for a second after each run.
            theirs["tokenusage"].prepare = session.append_after_a_pause
            race([ours, *theirs.values()], 5)
            ours.run()
        self.heading("Other status lines, after one new reply on 50 MB and 1 GB")
        for name, case in theirs.items():
            self.row(name, case, f"{case.median / ours.median:.0f}× our {ours}")

    def first_count(self) -> None:
        for name, title, least in (("1gb", "1 GB", 2), ("progress", "500 MB with many `progress` records", 1.5)):
            fresh, theirs, counted = self.machine(name), self.machine(name), self.machine(name).count()
            first = fresh.xptally("backfill", prepare=fresh.reset)
            their_first = Case([tokenusage(), "claude", "--offline", "--json"], theirs.env, prepare=theirs.reset)
            cat = Case(["/usr/bin/find", history(name), "-name", "*.jsonl", "-exec", "cat", "{}", "+"], counted.env)
            later, their_later = counted.xptally("report", "--by", "day"), Case(their_first.argv, counted.env)
            race([first, their_first, cat, later, their_later], 7)
            self.heading(f"A history of {title}")
            self.row("`cat`", cat)
            self.row("tokenusage, first and later", f"{their_first}, {their_later}")
            self.beats("first backfill, against tokenusage", first, their_first, least)
            self.row("the same, against `cat`", first, f"{first.median / cat.median:.1f}× `cat`")
            self.at_most("its peak memory", first.peak_mb(), "MB", 48)
            self.beats("a later report, against tokenusage", later, their_later, 10)
            self.at_most("the ledger, per reply", counted.bytes_per_reply(), "bytes", 300)

    def reports(self) -> None:
        usual, million = self.machine("1gb").count(), self.machine("1m-replies").count()
        ccusage = Case([peer("ccusage"), "claude", "daily", "-O", "--json"], usual.env)
        check_days(usual, ccusage)
        session = million.json("report", "--by", "session", "--sort", "xp")["rows"][0]["key"]
        cases = {"the card": million.xptally(), "`limits`": million.xptally("limits")}
        cases["`session`"] = million.xptally("session", session)
        reports = {key: million.xptally("report", "--by", key) for key in KEYS}
        race([ccusage, *cases.values(), *reports.values()], 3)
        ranked = sorted(reports, key=lambda key: reports[key].median)
        cases |= {f"the quickest report, by {ranked[0]}": reports[ranked[0]]}
        cases |= {f"the slowest report, by {ranked[-1]}": reports[ranked[-1]]}
        self.heading("1M replies, each command with its backfill, against ccusage's report on 1 GB")
        self.row("ccusage", ccusage)
        for name, case in cases.items():
            self.within(name, case, ccusage, "ccusage", 0.25)
        self.at_most("peak memory of all", max(case.peak_mb() for case in (cases | reports).values()), "MB", 64)
        self.at_most("the ledger, per reply", million.bytes_per_reply(), "bytes", 300)

    def scale(self) -> None:
        self.heading("Ten times the history")
        replies = ("100k-replies", "1m-replies")
        for title, names, make in (
            ("backfill, 1M replies", replies, self.backfill),
            ("backfill, 100,000 files", ("10k-files", "100k-files"), self.backfill),
            ("import, 1M replies", replies, self.importing),
            ("migration, 1M replies", replies, self.migration),
        ):
            one, ten = (make(name) for name in names)
            for case in (one, ten, one, one):
                case.seconds.append(case.run())
            self.within(title, ten, one, f"of {one}", 12)

    def backfill(self, name: str) -> Case:
        machine = self.machine(name)
        return machine.xptally("backfill", prepare=machine.reset)

    def importing(self, name: str) -> Case:
        export, source, target = self.scratch / f"{name}.jsonl", self.machine(name), self.machine(name)
        with export.open("wb") as file:
            subprocess.run([self.binary, "export"], env=source.env, stdout=file, check=True)
        return target.xptally("import", str(export), prepare=target.reset)

    def migration(self, name: str) -> Case:
        old, new = Machine(self.scratch, format_1_release(), history(name)), self.machine(name)
        old.xptally("backfill").run()
        return new.xptally("report", "--no-sync", prepare=partial(new.reset, to=old))


def main() -> None:
    parts = ["live", "huge", "peers", "first_count", "reports", "scale"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    parser.add_argument("--binary", type=Path, help="time this binary instead of building one")
    args = parser.parse_args()
    built = args.binary or subprocess.check_output([ROOT / "scripts/build.sh"], text=True).strip()
    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DATA) as scratch:
        bench = Bench(Path(scratch), Path(shutil.copy(built, Path(scratch) / "xptally")))
        for part in args.only:
            getattr(bench, part)()
    sys.exit(bench.missed)


if __name__ == "__main__":
    main()
