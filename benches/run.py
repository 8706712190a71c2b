#!/usr/bin/env python3
"""Builds xptally as install.sh does, checks its totals, and times it beside /bin/true, tokenusage and ccusage.

Prints the table of docs/performance.md, and exits 1 if a target is missed. Needs Linux on x86-64, npm, GNU time,
`unshare`, and 12 GB in $BENCH_DATA (by default target/bench). The generated histories and the peers are kept there,
and only what is missing is made.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import briefing
from agreement import check_days
from machine import DATA, ROOT, Machine, Session, ccusage, format_1_ledger, format_1_release, history, tokenusage
from table import Table
from timing import Case, race

KEYS = "day hour block repo branch model agent skill version session tool hook reminder miss day,model"
ALL_SEGMENTS = "level,bar,xp,session,reminders,context,today,streak,model,cost,limits,cache,burn,folder,branch"
TRUE = "`/bin/true`"
# Each part, with the programs that it has to fetch or build.
PARTS = {
    "live": [],
    "huge": [],
    "peers": [tokenusage, ccusage],
    "first_count": [tokenusage],
    "reports": [ccusage],
    "scale": [format_1_release],
    "briefing": [],
}


class Bench(Table):
    def __init__(self, scratch: Path, binary: Path) -> None:
        super().__init__()
        self.scratch, self.binary = scratch, binary
        self.ledgers: dict[str, Machine] = {}

    def machine(self, *names: str) -> Machine:
        return Machine(self.scratch, self.binary, *map(history, names))

    def counted(self, name: str) -> Machine:
        """Shared by the parts that only read it."""
        if name not in self.ledgers:
            self.ledgers[name] = self.machine(name).count()
        return self.ledgers[name]

    def with_session(self, active: str, past: str) -> Machine:
        machine = self.machine(active, past)
        machine.reset(to=self.counted(past).ledger)
        return machine.count()

    def live(self) -> None:
        self.live_on("a 50 MB transcript and a 1 GB history", self.with_session("50mb", "1gb"))

    def huge(self) -> None:
        self.live_on("a 500 MB transcript, 200 subagents and 1M replies", self.with_session("500mb", "1m-replies"))

    def live_on(self, title: str, machine: Machine) -> None:
        with Session(machine) as session:
            true = Case(["/bin/true"], machine.env)
            usual: list[str | Path] = [self.binary, "statusline"]
            everything = [*usual, "--segments", ALL_SEGMENTS]
            idle = {
                "status line, nothing new": session.case(usual, "statusline", append=False),
                "the same with every segment": session.case(everything, "statusline", append=False),
            }
            busy = {
                "status line, one new reply": session.case(usual, "statusline"),
                "the same with every segment": session.case(everything, "statusline"),
                "SessionStart, one new reply": session.installed_hook("session-start"),
                "Stop, one new reply": session.installed_hook("stop"),
                "the same from a marketplace, through a shell": session.marketplace_hook("stop"),
            }
            race([true, *idle.values(), *busy.values()], 300)
            self.heading(f"Status line and hooks, on {title}")
            self.row(TRUE, true)
            for cases, most in ((idle, 2), (busy, 3)):
                for name, case in cases.items():
                    self.within(name, case, true, TRUE, most)
            peak = max(case.peak_mb() for case in (*idle.values(), *busy.values()))
            self.at_most("peak memory of these", peak, "MB", 8)

    def peers(self) -> None:
        machine = self.with_session("50mb", "1gb")
        with Session(machine) as session:
            ours = session.case([self.binary, "statusline"], "statusline")
            theirs = {
                "tokenusage": session.case(machine.tokenusage("statusline").argv, "statusline"),
                "ccusage": session.case([ccusage(), "statusline", "-O"], "statusline"),
            }
            # A peer may answer from a cache for a second after each run.
            for case in (ours, *theirs.values()):
                case.prepare = session.append_after_a_pause
            for case in (*theirs.values(), ours):
                race([case], 3)
        self.heading("Other status lines, after one new reply on 50 MB and 1 GB")
        self.row("xptally", ours)
        for name, case in theirs.items():
            self.row(name, case, f"{case.median / ours.median:.0f}× xptally")

    def first_count(self) -> None:
        for name, title, least in (("1gb", "1 GB", 2), ("progress", "500 MB with many `progress` records", 1.5)):
            fresh, counted = self.machine(name), self.counted(name)
            first, later = fresh.xptally("backfill", prepare=fresh.reset), counted.xptally("report", "--by", "day")
            their_first = replace(fresh.tokenusage("claude", "--json"), prepare=fresh.reset)
            their_later, cat = counted.tokenusage("claude", "--json"), counted.cat()
            if not json.loads(their_later.output())["totals"]["total_tokens"]:
                raise SystemExit(f"tokenusage found nothing in {name}")
            race([first, their_first, cat, later, their_later], 7)
            self.heading(f"A history of {title}")
            self.row("`cat`", cat)
            self.row("tokenusage, first and later", f"{their_first}, {their_later}")
            self.beats("first backfill, against tokenusage", first, their_first, least)
            self.row("the same, against `cat`", first, f"{first.median / cat.median:.1f}× `cat`", "ideally 1.5×")
            self.at_most("its peak memory", first.peak_mb(), "MB", 48)
            self.beats("a later report, against tokenusage", later, their_later, 10)
            self.at_most("the ledger, per reply", counted.bytes_per_reply(), "bytes", 300)

    def reports(self) -> None:
        usual, million = self.counted("1gb"), self.counted("1m-replies")
        theirs = Case([ccusage(), "claude", "daily", "-O", "--json"], usual.env)
        check_days(usual, theirs)
        session = million.json("report", "--by", "session", "--sort", "xp")["rows"][0]["key"]
        cases = {"the card": million.xptally(), "`limits`": million.xptally("limits")}
        cases["`session`"] = million.xptally("session", session)
        reports = {key: million.xptally("report", "--by", key) for key in KEYS.split()}
        race([theirs, *cases.values(), *reports.values()], 3)
        ranked = sorted(reports, key=lambda key: reports[key].median)
        peak = max(case.peak_mb() for case in (cases | reports).values())
        for word, key in (("quickest", ranked[0]), ("median", ranked[len(ranked) // 2]), ("slowest", ranked[-1])):
            cases[f"the {word} of {len(ranked)} reports, `--by {key}`"] = reports[key]
        self.heading("1M replies, each command with its backfill, against ccusage's report on 1 GB")
        self.row("ccusage", theirs)
        for name, case in cases.items():
            self.within(name, case, theirs, "ccusage", 0.25)
        self.at_most("peak memory of all", peak, "MB", 64)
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
        machine.cat().run()
        return machine.xptally("backfill", prepare=machine.reset)

    def importing(self, name: str) -> Case:
        export, target = self.scratch / f"{name}.jsonl", self.machine(name)
        with export.open("wb") as file:
            subprocess.run([self.binary, "export"], env=self.counted(name).env, stdout=file, check=True)
        return target.xptally("import", str(export), prepare=target.reset)

    def migration(self, name: str) -> Case:
        machine = self.machine(name)
        return machine.xptally("report", "--no-sync", prepare=partial(machine.reset, to=format_1_ledger(name)))

    def briefing(self) -> None:
        self.heading("The briefing for a new agent, in a tree of 100,000 files")
        for name, layout in (("1,000 packages", briefing.monorepo), ("one folder", briefing.flat)):
            warm, cold = briefing.cases(self.binary, self.scratch, layout)
            race([warm, cold], 30)
            self.at_most(f"{name}, from the cache", warm.median * 1000, "ms", 5)
            self.at_most(f"{name}, without it", cold.median * 1000, "ms", 300)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--binary", type=Path, help="time this binary instead of building one")
    parser.add_argument("--cut-off", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    built = args.binary or subprocess.check_output([ROOT / "scripts/build.sh"], text=True).strip()
    if not args.cut_off:
        DATA.mkdir(parents=True, exist_ok=True)
        for part in args.only:
            for fetch in PARTS[part]:
                fetch()
        # All that is timed runs without a network, so that no peer can wait for one or report to it.
        again = [sys.executable, __file__, "--cut-off", "--binary", str(built), "--only", *args.only]
        return subprocess.call(["unshare", "--net", "--map-root-user", *again])
    with tempfile.TemporaryDirectory(dir=DATA) as scratch:
        bench = Bench(Path(scratch), Path(shutil.copy(built, Path(scratch) / "xptally")))
        for part in args.only:
            getattr(bench, part)()
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
