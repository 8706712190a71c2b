"""What the benchmark runs on: generated histories, scratch homes, and the pinned peers."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import real_logs
from corpus import COUNTERS
from timing import Case

ROOT = Path(__file__).resolve().parent.parent
# Where the generated histories and the peers are kept from one run to the next.
DATA = Path(os.environ.get("BENCH_DATA", ROOT / "target" / "bench")).resolve()
HISTORIES = {
    "50mb": "--seed 3 --active-mb 50",
    "500mb": "--seed 4 --active-mb 500 --subagents 200",
    "1gb": "--seed 1 --mb 1000",
    "progress": "--seed 5 --mb 500 --progress",
    "30k-replies": "--seed 13 --replies 30000 --lean --days 27",
    "300k-replies": "--seed 14 --replies 300000 --lean --days 270",
    "100k-replies": "--seed 7 --replies 100000 --lean --days 90",
    "1m-replies": "--seed 6 --replies 1000000 --lean --days 900",
    "a-year": "--seed 10 --replies 100000 --lean --days 365",
    "another-year": "--seed 11 --replies 100000 --lean --days 365",
    "heavy-day": "--seed 12 --replies 5000 --lean --days 1",
    "10k-files": "--seed 8 --files 10000 --lean --active-mb 0.01",
    "100k-files": "--seed 9 --files 100000 --lean --active-mb 0.01",
}
# Longer than the status line waits before it trusts that the ledger has not changed.
SETTLING_SECONDS = 0.2
CCUSAGE = "20.0.24"
TOKENUSAGE = "1.5.2"
# Release 0.3.0, which makes the ledgers of format 3 whose migration is timed.
FORMAT_3 = "212b917"


def tokenusage() -> Path:
    root = DATA / f"tokenusage-{TOKENUSAGE}-optimised"
    if not (root / "bin/tu").exists():
        subprocess.run(["cargo", "install", f"tokenusage@{TOKENUSAGE}", "--locked", "--root", root], check=True)
    return root / "bin/tu"


def ccusage() -> Path:
    package, folder = "@ccusage/ccusage-linux-x64", DATA / f"ccusage-{CCUSAGE}"
    path = folder / "node_modules" / package / "bin/ccusage"
    if not path.exists():
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(folder), f"{package}@{CCUSAGE}"]
        subprocess.run(install, check=True)
    path.chmod(0o755)
    return path


def format_3_release() -> Path:
    root = DATA / FORMAT_3
    if not (root / "bin/xptally").exists():
        source = ["--git", ROOT.as_uri(), "--rev", FORMAT_3]
        subprocess.run(["cargo", "install", "--locked", "--root", root, *source], check=True)
    return root / "bin/xptally"


def history(name: str) -> Path:
    """Generated once and kept."""
    folder = DATA / name
    if not (folder / "truth.json").exists():
        print(f"generating {name}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        if name == "real":
            real_logs.multiply(folder)
        else:
            subprocess.run([sys.executable, ROOT / "benches/corpus.py", folder, *HISTORIES[name].split()], check=True)
    return folder


def format_3_ledger(name: str) -> Path:
    """The folder of a history's ledger in format 3, counted once and kept."""
    folder = history(name) / "format-3"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=DATA) as scratch:
            old = Machine(Path(scratch), format_3_release(), history(name))
            old.xptally("backfill").run()
            old.ledger.rename(folder)
    return folder


def paged_in_from_disk(binary: Path) -> Path:
    """A copy as it is after a restart. One that was just written lies in larger pages, and starts sooner."""
    copy = Path(shutil.copy(binary, binary.with_name(f"{binary.name}-{uuid.uuid4().hex[:8]}")))
    with copy.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return copy


def truth(folder: Path) -> Any:
    return json.loads((folder / "truth.json").read_text())


class Machine:
    """A home of its own over some histories."""

    def __init__(self, scratch: Path, binary: Path, *histories: Path) -> None:
        self.binary, self.histories = binary, histories
        self.home = scratch / uuid.uuid4().hex[:8]
        self.ledger = self.home / "xptally"
        self.home.mkdir()
        self.env = {"PATH": "/usr/bin:/bin", "TZ": "UTC", "XPTALLY_HOME": str(self.ledger)}
        self.env |= {"HOME": str(self.home), "TMPDIR": str(self.home)}
        self.env["CLAUDE_CONFIG_DIR"] = ",".join(map(str, histories))

    def xptally(self, *words: str, prepare: Callable[[], object] = lambda: None) -> Case:
        return Case([self.binary, *words], self.env, prepare=prepare)

    def tokenusage(self, *words: str) -> Case:
        """It does not look at CLAUDE_CONFIG_DIR."""
        folders = [f"--claude-projects-dir={folder / 'projects'}" for folder in self.histories]
        return Case([tokenusage(), *words, "--offline", *folders], self.env)

    def cat(self) -> Case:
        return Case(["/usr/bin/find", *self.histories, "-name", "*.jsonl", "-exec", "cat", "{}", "+"], self.env)

    def json(self, *words: str) -> Any:
        return json.loads(self.xptally(*words, "--json").output())

    def reset(self, to: Path | None = None) -> None:
        """Removes the ledger, and whatever a peer has cached. `to` is a ledger's folder to begin with instead."""
        shutil.rmtree(self.home)
        self.home.mkdir()
        if to:
            shutil.copytree(to, self.ledger)
        # So that writing the copy back falls into no timing.
        for path in filter(Path.is_file, self.home.rglob("*")):
            with path.open("rb") as file:
                os.fsync(file.fileno())

    def count(self) -> "Machine":
        self.xptally("backfill").run()
        (self.ledger / "catch-up.stamp").touch()
        self.check_totals(*self.histories)
        return self

    def check_totals(self, *histories: Path) -> None:
        """Stops the benchmark unless the ledger holds exactly these histories."""
        totals, truths = self.json("report")["totals"], [truth(folder)["totals"] for folder in histories]
        expected = {name: sum(each[name] for each in truths) for name in ("replies", *COUNTERS, "xp")}
        if all("reminders" in each for each in truths):
            reminders = sum(each["reminders"]["system-reminder"] for each in truths)
            expected |= {"reminders": {"system-reminder": reminders}, "mentions": {}}
        if {name: totals[name] for name in expected} != expected:
            raise SystemExit(f"wrong totals for {histories}: {totals}, and not {expected}")

    def bytes_per_reply(self) -> float:
        size = sum(path.stat().st_size for path in self.ledger.glob("ledger.db*"))
        return size / int(self.json("report")["totals"]["replies"])


class Session:
    """The open session of one of a machine's histories. On leaving, its transcript is cut back to what it was."""

    def __init__(self, machine: Machine, history: int = 0) -> None:
        self.machine, self.appended = machine, 0
        self.transcript = machine.histories[history] / truth(machine.histories[history])["active"]

    def __enter__(self) -> "Session":
        self.size, self.before = self.transcript.stat().st_size, self.machine.json("report")["totals"]["replies"]
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        gained = self.machine.json("report", "--no-sync")["totals"]["replies"] - self.before
        os.truncate(self.transcript, self.size)
        if not failure and gained != self.appended:
            raise SystemExit(f"{self.appended} replies were appended to {self.transcript}, and {gained} counted")

    def append(self) -> None:
        key = uuid.uuid4()
        usage = {"input_tokens": 3, "output_tokens": 400, "cache_creation_input_tokens": 900}
        message: dict[str, object] = {"id": f"msg_01{key.hex[:22]}", "role": "assistant", "model": "claude-opus-4-6"}
        message |= {"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"}
        message["usage"] = usage | {"cache_read_input_tokens": 80_000}
        record = {"parentUuid": None, "type": "assistant", "uuid": str(key), "sessionId": self.transcript.stem}
        record |= {"cwd": "/home/dev/proj0", "version": "2.1.100", "requestId": f"req_{key.hex}", "message": message}
        record["timestamp"] = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        with self.transcript.open("a") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")
        self.appended += 1

    def append_after_a_pause(self) -> None:
        time.sleep(2)
        self.append()

    def case(self, argv: list[str | Path], payload: str, append: bool = True, event: str | None = None) -> Case:
        fields = json.loads((ROOT / "tests/payloads" / f"{payload}.json").read_text())
        fields |= {"session_id": self.transcript.stem, "transcript_path": str(self.transcript)}
        fields |= {"hook_event_name": event} if event else {}
        stdin = self.machine.home / f"{self.transcript.stem}-{event or payload}.json"
        resets_at = int(time.time()) + 7200
        fields["rate_limits"] = {"five_hour": {"used_percentage": 23, "resets_at": resets_at - resets_at % 3600}}
        stdin.write_text(json.dumps(fields))
        return Case(argv, self.machine.env, stdin, self.append if append else lambda: None)

    def installed_hook(self, payload: str) -> Case:
        """As the client starts the hook that `install` wrote: a command with `args` gets no shell."""
        client = self.machine.home / "client"
        Case([self.machine.binary, "install"], self.machine.env | {"CLAUDE_CONFIG_DIR": str(client)}).output()
        hook = stop_hook(client / "xptally-plugin")
        return self.case([hook["command"], *hook["args"]], payload)

    def marketplace_hook(self, payload: str) -> Case:
        """As the client starts the hook that a marketplace ships: a shell looks for the binary."""
        case = self.case(["/bin/sh", "-c", stop_hook(ROOT)["command"]], payload)
        case.env = case.env | {"CLAUDE_PLUGIN_ROOT": str(ROOT)}
        installed = self.machine.home / ".local/bin/xptally"
        installed.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.machine.binary, installed)
        return case


def stop_hook(plugin: Path) -> Any:
    return json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]
