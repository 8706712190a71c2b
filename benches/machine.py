"""What the benchmark runs on: generated histories, scratch homes, and the pinned peers."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from timing import Case

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "target" / "bench"
PEERS = {
    "ccusage": ("@ccusage/ccusage-linux-x64", "20.0.24", "bin/ccusage"),
}
HISTORIES = {
    "50mb": "--seed 3 --active-mb 50",
    "500mb": "--seed 4 --active-mb 500 --subagents 200",
    "1gb": "--seed 1 --mb 1000",
    "progress": "--seed 5 --mb 500 --progress",
    "100k-replies": "--seed 7 --replies 100000 --lean --days 90",
    "1m-replies": "--seed 6 --replies 1000000 --lean --days 900",
    "10k-files": "--seed 8 --files 10000 --lean --active-mb 0.01",
    "100k-files": "--seed 9 --files 100000 --lean --active-mb 0.01",
}
TOKENUSAGE = "1.5.2"
# The last release of format 1, which makes the ledgers whose migration is timed.
FORMAT_1 = "be02768"


def tokenusage() -> Path:
    root = DATA / f"tokenusage-{TOKENUSAGE}"
    if not (root / "bin/tu").exists():
        subprocess.run(
            ["cargo", "install", "tokenusage", "--version", TOKENUSAGE, "--locked", "--root", root], check=True
        )
    return root / "bin/tu"


def format_1_release() -> Path:
    root = DATA / FORMAT_1
    if not (root / "bin/xptally").exists():
        source = ["--git", ROOT.as_uri(), "--rev", FORMAT_1]
        subprocess.run(["cargo", "install", "--debug", "--locked", "--root", root, *source], check=True)
    return root / "bin/xptally"


def peer(name: str) -> Path:
    package, version, binary = PEERS[name]
    folder = DATA / f"{name}-{version}"
    path = folder / "node_modules" / package / binary
    if not path.exists():
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(folder), f"{package}@{version}"]
        subprocess.run(install, check=True)
    path.chmod(0o755)
    return path


def history(name: str) -> Path:
    """Generated once and kept."""
    folder = DATA / name
    if not (folder / "truth.json").exists():
        print(f"generating {name}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        subprocess.run([sys.executable, ROOT / "benches/corpus.py", folder, *HISTORIES[name].split()], check=True)
    return folder


def truth(folder: Path) -> Any:
    return json.loads((folder / "truth.json").read_text())


class Machine:
    """A home of its own over some histories, the first of which holds the session that is open."""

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

    def json(self, *words: str) -> Any:
        return json.loads(self.xptally(*words, "--json").output())

    def reset(self, to: "Machine | None" = None) -> None:
        """Removes the ledger, and whatever a peer has cached. `to` has a ledger to begin with instead."""
        shutil.rmtree(self.home)
        self.home.mkdir()
        if to:
            shutil.copytree(to.ledger, self.ledger)
        os.sync()

    def count(self) -> "Machine":
        """Backfills, and stops the benchmark unless the totals are the generator's."""
        self.xptally("backfill").run()
        (self.ledger / "catch-up.stamp").touch()
        totals, truths = self.json("report")["totals"], [truth(folder)["totals"] for folder in self.histories]
        expected = {
            name: sum(each[name] for each in truths) for name, value in totals.items() if isinstance(value, int)
        }
        reminders = sum(each["reminders"]["system-reminder"] for each in truths)
        if totals != expected | {"reminders": {"system-reminder": reminders}, "mentions": {}}:
            raise SystemExit(f"wrong totals for {self.histories}: {totals}")
        return self

    def bytes_per_reply(self) -> float:
        size = sum(path.stat().st_size for path in self.ledger.glob("ledger.db*"))
        return size / int(self.json("report")["totals"]["replies"])


class Session:
    """An open session. On leaving, its transcript is cut back to what it was."""

    def __init__(self, machine: Machine) -> None:
        self.machine, self.appended = machine, 0
        self.transcript = machine.histories[0] / truth(machine.histories[0])["active"]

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

    def case(self, argv: list[str | Path], payload: str, append: bool = True) -> Case:
        fields = json.loads((ROOT / "tests/payloads" / f"{payload}.json").read_text())
        fields |= {"session_id": self.transcript.stem, "transcript_path": str(self.transcript)}
        stdin = self.machine.home / f"{payload}.json"
        resets_at = int(time.time()) + 7200
        fields["rate_limits"] = {"five_hour": {"used_percentage": 23, "resets_at": resets_at - resets_at % 3600}}
        stdin.write_text(json.dumps(fields))
        return Case(argv, self.machine.env, stdin, self.append if append else lambda: None)

    def as_the_client_runs_it(self, payload: str) -> Case:
        """The installed plugin's own hook command, through a shell."""
        client = self.machine.home / "client"
        Case([self.machine.binary, "install"], self.machine.env | {"CLAUDE_CONFIG_DIR": str(client)}).output()
        plugin = client / "xptally-plugin"
        command = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
        case = self.case(["/bin/sh", "-c", command], payload)
        case.env = case.env | {"CLAUDE_PLUGIN_ROOT": str(plugin)}
        return case

    def ours(self) -> dict[str, Case]:
        binary = self.machine.binary
        return {
            "status line": self.case([binary, "statusline"], "statusline"),
            "SessionStart": self.case([binary, "hook"], "session-start"),
            "Stop": self.case([binary, "hook"], "stop"),
        }
