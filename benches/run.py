#!/usr/bin/env python3
"""Builds xptally as install.sh does, checks its totals, and times it beside /bin/true, tokenusage and ccusage.

Prints a table, and exits 1 if a target is missed. Needs Linux on x86-64, npm, GNU time, util-linux and 12 GB in
$BENCH_DATA (by default target/bench). The generated histories and the peers are kept there, and only what is missing is
made. Each part runs by itself, under a timeout and a memory cap, and its scratch files are deleted after it.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import briefing
import real_logs
import sharing
from agreement import check_days
from machine import (
    DATA,
    ROOT,
    SETTLING_SECONDS,
    Machine,
    Session,
    ccusage,
    format_3_ledger,
    format_3_release,
    history,
    paged_in_from_disk,
    tokenusage,
)
from table import HEAD, Table
from timing import Case, race

KEYS = "day hour block repo branch model agent skill version session miss machine remote day,model"
MONEY_KEYS = "source tool hook reminder file command startup"
ALL_SEGMENTS = (
    "level,bar,xp,session,reminders,context,today,today_usd,streak,model,cost,limits,budget,cold,cache,burn_usd,"
    "folder,branch"
)
STOPPING_BUDGET = "[budget]\nday = { limit = 1e6, stop = true }"
PART_SECONDS = 1200
PROCESS_BYTES = 6 << 30
MOST_MB = 120
TRUE = "`/bin/true`"
# Each part, with the programs that it has to fetch or build.
PARTS = {
    "live": [],
    "huge": [],
    "peers": [tokenusage, ccusage],
    "first_count": [tokenusage],
    "real_logs": [tokenusage],
    "progress": [tokenusage],
    "reports": [ccusage],
    "money": [],
    "page": [],
    "sync": [],
    "scale_backfill": [],
    "scale_files": [],
    "scale_import": [],
    "scale_forget": [],
    "scale_migration": [format_3_release],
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
        """Shared by the cases that only read it."""
        if name not in self.ledgers:
            self.ledgers[name] = self.machine(name).count()
        return self.ledgers[name]

    def with_session(self, active: str, past: str) -> Machine:
        machine = self.machine(active, past)
        machine.reset(to=self.counted(past).ledger)
        return machine.count()

    def live(self) -> None:
        self.heading("Status line and hooks, on a 50 MB transcript and a 1 GB history")
        self.live_on(self.with_session("50mb", "1gb"), idle_most=1.55, busy_most=3.4)

    def huge(self) -> None:
        self.heading("Status line and hooks, on a 500 MB transcript, 200 subagents and 1M replies")
        self.live_on(self.with_session("500mb", "1m-replies"), idle_most=2, busy_most=5)

    def live_on(self, machine: Machine, idle_most: float, busy_most: float) -> None:
        usual: list[str | Path] = [self.binary, "statusline"]
        lines: dict[str, list[str | Path]] = {
            "": usual,
            ", every segment": [*usual, "--segments", ALL_SEGMENTS],
            ", binary paged in from disk": [paged_in_from_disk(self.binary), "statusline"],
        }
        with Session(machine) as session:
            busy = {
                f"status line, one new reply{name}": session.case(argv, "statusline") for name, argv in lines.items()
            }
            busy["SessionStart, one new reply"] = session.installed_hook("session-start")
            busy["Stop, one new reply"] = session.installed_hook("stop")
            busy["the same from a marketplace, through a shell"] = session.marketplace_hook("stop")
            # An idle line has a race of its own, since any other case would give it something new.
            for name, argv in lines.items():
                idle = session.case(argv, "statusline", append=False)
                idle.run()
                time.sleep(SETTLING_SECONDS)
                self.beside_true({f"status line, nothing new{name}": idle}, idle_most)
            self.beside_true(busy, busy_most)
            peak = max(case.peak_mb() for case in busy.values())
        with Session(machine, history=1) as other:
            idle = session.case(usual, "statusline", append=False)
            idle.prepare = other.case(usual, "statusline").run
            self.beside_true({"status line, nothing new, after each reply of another session": idle}, busy_most)
        self.at_most("peak memory", peak, "MB", 8)
        self.budget_step(machine)

    def budget_step(self, machine: Machine) -> None:
        (machine.ledger / "config.toml").write_text(STOPPING_BUDGET)
        with Session(machine) as session:
            line = session.case([self.binary, "statusline"], "statusline")
            step = session.case([self.binary, "hook"], "stop", event="PostToolBatch")
            race([line, step], 300)
        self.within("a step under a budget that stops", step, line, f"a status line after a reply ({line})", 1)

    def beside_true(self, cases: dict[str, Case], most: float) -> None:
        true = Case(["/bin/true"], next(iter(cases.values())).env)
        race([true, *cases.values()], 300)
        for name, case in cases.items():
            self.within(name, case, true, f"{TRUE} ({true})", most)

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
        self.heading("A history of 1 GB")
        self.first("1gb", least=1.35)
        self.later("1gb")

    def real_logs(self) -> None:
        if not real_logs.SOURCE.is_dir():
            self.heading(f"Real logs were not timed: there is no {real_logs.SOURCE}")
            return
        self.heading(f"Real logs, {real_logs.COPIES} times over")
        self.first("real", least=1.1)

    def progress(self) -> None:
        self.heading("A history of 500 MB with many `progress` records")
        self.first("progress", least=1.5)
        self.later("progress")

    def first(self, name: str, least: float) -> None:
        fresh = self.machine(name).count()
        ours, cat = fresh.xptally("backfill", prepare=fresh.reset), fresh.cat()
        theirs = replace(fresh.tokenusage("claude", "--json"), prepare=fresh.reset)
        if not json.loads(theirs.output())["totals"]["total_tokens"]:
            raise SystemExit(f"tokenusage found nothing in {name}")
        race([ours, theirs, cat], 7)
        self.row("`cat`", cat)
        self.row("tokenusage's first report", theirs)
        self.beats("the first count", ours, theirs, least)
        self.at_most("its peak memory", ours.peak_mb(), "MB", 64)

    def later(self, name: str) -> None:
        counted = self.counted(name)
        ours, theirs = counted.xptally("report", "--by", "day"), counted.tokenusage("claude", "--json")
        race([ours, theirs], 15)
        self.row("tokenusage's later report", theirs)
        self.beats("a later report", ours, theirs, 10)
        self.at_most("the ledger, per reply", counted.bytes_per_reply(), "bytes", 360)

    def ccusage_report(self) -> Case:
        return Case([ccusage(), "claude", "daily", "-O", "--json"], self.counted("1gb").env)

    def reports(self) -> None:
        million, theirs = self.counted("1m-replies"), self.ccusage_report()
        check_days(self.counted("1gb"), theirs)
        session = million.json("report", "--by", "session", "--sort", "xp")["rows"][0]["key"]
        cases = {"the card": million.xptally(), "`limits`": million.xptally("limits")}
        cases["`session`"] = million.xptally("session", session)
        reports = {key: million.xptally("report", "--by", key) for key in KEYS.split()}
        race([theirs, *cases.values(), *reports.values()], 3)
        peak = max(case.peak_mb() for case in (cases | reports).values())
        by_session = reports.pop("session")
        ranked = sorted(reports, key=lambda key: reports[key].median)
        for word, key in (("quickest", ranked[0]), ("median", ranked[len(ranked) // 2]), ("slowest", ranked[-1])):
            cases[f"the {word} of {len(ranked)} reports, `--by {key}`"] = reports[key]
        self.heading("1M replies, each command with its backfill, against ccusage's report on 1 GB")
        self.row("ccusage", theirs)
        for name, case in cases.items():
            self.within(name, case, theirs, "ccusage", 0.15)
        self.within("`--by session`", by_session, theirs, "ccusage", 0.25)
        self.at_most("peak memory of all", peak, "MB", MOST_MB)
        self.at_most("the ledger, per reply", million.bytes_per_reply(), "bytes", 360)

    def money(self) -> None:
        for name in ("1gb", "1m-replies"):
            machine = self.counted(name)
            by_day = machine.xptally("report", "--by", "day")
            cases = {f"`--by {key}`": machine.xptally("report", "--by", key) for key in MONEY_KEYS.split()}
            cases["`advise`"] = machine.xptally("advise")
            race([by_day, *cases.values()], 5)
            self.heading(f"Where the money went, on {name}")
            for title, case in cases.items():
                self.within(title, case, by_day, f"a report by day ({by_day})", 2)
            self.at_most("peak memory of all", max(case.peak_mb() for case in cases.values()), "MB", MOST_MB)

    def page(self) -> None:
        # Only this part needs Playwright.
        import page

        page.measure(self, self.counted("1m-replies"), self.scratch)

    def sync(self) -> None:
        folder, years = self.scratch / "shared", [history("a-year"), history("another-year")]
        others = [Machine(self.scratch, self.binary, self.scratch / f"logs-{year.name}") for year in years]
        for other, year in zip(others, years, strict=True):
            other.xptally("sync", str(folder)).run()
            sharing.replay(other, year)
        this = self.machine("100k-replies").count()
        this.xptally("sync", str(folder)).run()
        this.check_totals(*this.histories, *years)
        sync, report = this.xptally("sync"), this.xptally("report")
        # A session's start and end run this one, which leaves counting to the hooks.
        detached = this.xptally("background", "sync")
        race([sync, detached, report], 30)
        self.heading(f"Sync beside two other machines with a year each, in {len(list(folder.rglob('*.gz')))} files")
        self.within("nothing new, at a session's start or end", detached, report, f"a report ({report})", 1)
        self.within("nothing new, `sync` with its backfill", sync, report, f"a report ({report})", 1)
        others[0].xptally("sync").run()
        before = sharing.megabytes_in(folder)
        sharing.replay(others[0], history("heavy-day"))
        self.at_most("what a day of 5,000 replies adds", sharing.megabytes_in(folder) - before, "MB", 1)

    def scale_backfill(self) -> None:
        self.tenfold("backfill, 1M replies", self.backfill("100k-replies"), self.backfill("1m-replies"))

    def scale_files(self) -> None:
        self.tenfold("backfill, 100,000 files", self.backfill("10k-files"), self.backfill("100k-files"))

    def scale_import(self) -> None:
        self.tenfold("import, 1M replies", self.importing("100k-replies"), self.importing("1m-replies"))

    def scale_forget(self) -> None:
        self.tenfold("`forget` with sync, 300,000 replies", self.forget("30k-replies"), self.forget("300k-replies"), 11)

    def scale_migration(self) -> None:
        self.tenfold("migration, 300,000 replies", self.migration("30k-replies"), self.migration("300k-replies"))

    def tenfold(self, title: str, one: Case, ten: Case, most: float = 12) -> None:
        for case in (one, ten, one, one):
            case.seconds.append(case.run())
        self.within(f"ten times the history: {title}", ten, one, f"of {one}", most)
        self.at_most("its peak memory", ten.peak_mb(), "MB", MOST_MB)

    def backfill(self, name: str) -> Case:
        machine = self.machine(name)
        machine.cat().run()
        return machine.xptally("backfill", prepare=machine.reset)

    def importing(self, name: str) -> Case:
        export, target = self.scratch / f"{name}.jsonl", self.machine(name)
        with export.open("wb") as file:
            subprocess.run([self.binary, "export"], env=self.counted(name).env, stdout=file, check=True)
        return target.xptally("import", str(export), prepare=target.reset)

    def forget(self, name: str) -> Case:
        machine, folder = self.machine(name), self.scratch / f"shared-{name}"

        def share() -> None:
            shutil.rmtree(folder, ignore_errors=True)
            machine.reset(to=self.counted(name).ledger)
            machine.xptally("sync", str(folder)).run()

        return machine.xptally("forget", "--project", "/home/dev/proj0", "--yes", prepare=share)

    def migration(self, name: str) -> Case:
        machine = self.machine(name)
        return machine.xptally("report", "--no-sync", prepare=partial(machine.reset, to=format_3_ledger(name)))

    def briefing(self) -> None:
        self.heading("The briefing for a new agent, in a tree of 100,000 files")
        for name, layout in (("1,000 packages", briefing.monorepo), ("one folder", briefing.flat)):
            hook = briefing.case(self.binary, self.scratch, layout)
            race([hook], 15)
            self.at_most(name, hook.median * 1000, "ms", 300)


def run_apart(part: str, binary: Path) -> int:
    """Without a network, so that no peer can wait for one or report to it. All that the part starts ends with it."""
    limits = ["timeout", "--signal=KILL", str(PART_SECONDS), "prlimit", f"--data={PROCESS_BYTES}"]
    apart = ["unshare", "--net", "--map-root-user", "--pid", "--mount-proc", "--kill-child"]
    with tempfile.TemporaryDirectory(dir=DATA) as scratch:
        again = [sys.executable, __file__, "--scratch", scratch, "--binary", str(binary), "--only", part]
        status = subprocess.call([*limits, *apart, *again])
    if status not in (0, 1):
        print(f"the part {part} ended with status {status}", file=sys.stderr)
    return status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--binary", type=Path, help="time this binary instead of building one")
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    built = args.binary or Path(subprocess.check_output([ROOT / "scripts/build.sh"], text=True).strip())
    if args.scratch:
        bench = Bench(args.scratch, Path(shutil.copy(built, args.scratch / "xptally")))
        getattr(bench, args.only[0])()
        return int(bench.missed)
    DATA.mkdir(parents=True, exist_ok=True)
    for part in args.only:
        for fetch in PARTS[part]:
            fetch()
    print(HEAD, flush=True)
    failed = [part for part in args.only if run_apart(part, built)]
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
