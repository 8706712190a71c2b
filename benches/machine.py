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
from functools import cached_property
from pathlib import Path
from typing import Any

from timing import Case

ROOT = Path(__file__).resolve().parent.parent
# Where the generated histories and the peers are kept from one run to the next.
DATA = Path(os.environ.get("BENCH_DATA", ROOT / "target" / "bench")).resolve()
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
CCUSAGE = "20.0.24"
TOKENUSAGE = "1.5.2"
# tokenusage has no feature that leaves out its window and its pictures, which are most of 560 crates. Optimising only
# itself and what it finds, parses, dates and caches logs with makes its build several times shorter.
TOKENUSAGE_COUNTS_WITH = """
    aho-corasick anyhow bstr chrono chrono-tz clap_builder clap_lex crossbeam-channel crossbeam-deque crossbeam-epoch
    crossbeam-utils either globset iana-time-zone ignore itoa libc log memchr num-traits rayon rayon-core regex-automata
    regex-syntax ryu same-file serde serde_core serde_json tokio walkdir zmij
"""
# The last release of format 1, which makes the ledgers whose migration is timed.
FORMAT_1 = "be02768"


def tokenusage() -> Path:
    root = DATA / f"tokenusage-{TOKENUSAGE}"
    if not (root / "bin/tu").exists():
        levels = {'"*"': 0} | dict.fromkeys(TOKENUSAGE_COUNTS_WITH.split(), 3)
        config = [f"--config=profile.release.package.{crate}.opt-level={level}" for crate, level in levels.items()]
        subprocess.run(
            ["cargo", "install", f"tokenusage@{TOKENUSAGE}", "--locked", "--root", root, *config], check=True
        )
    return root / "bin/tu"


def ccusage() -> Path:
    package, folder = "@ccusage/ccusage-linux-x64", DATA / f"ccusage-{CCUSAGE}"
    path = folder / "node_modules" / package / "bin/ccusage"
    if not path.exists():
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(folder), f"{package}@{CCUSAGE}"]
        subprocess.run(install, check=True)
    path.chmod(0o755)
    return path


def format_1_release() -> Path:
    root = DATA / FORMAT_1
    if not (root / "bin/xptally").exists():
        source = ["--git", ROOT.as_uri(), "--rev", FORMAT_1]
        subprocess.run(["cargo", "install", "--debug", "--locked", "--root", root, *source], check=True)
    return root / "bin/xptally"


def history(name: str) -> Path:
    """Generated once and kept."""
    folder = DATA / name
    if not (folder / "truth.json").exists():
        print(f"generating {name}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        subprocess.run([sys.executable, ROOT / "benches/corpus.py", folder, *HISTORIES[name].split()], check=True)
    return folder


def format_1_ledger(name: str) -> Path:
    """The folder of a history's ledger in format 1, counted once and kept."""
    folder = history(name) / "format-1"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=DATA) as scratch:
            old = Machine(Path(scratch), format_1_release(), history(name))
            old.xptally("backfill").run()
            old.ledger.rename(folder)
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

    def installed_hook(self, payload: str) -> Case:
        """As the client starts the hook that `install` wrote: a command with `args` gets no shell."""
        hook = stop_hook(self.plugin)
        return self.case([hook["command"], *hook["args"]], payload)

    def marketplace_hook(self, payload: str) -> Case:
        """As the client starts the hook that a marketplace ships: a shell looks for the binary."""
        case = self.case(["/bin/sh", "-c", stop_hook(ROOT)["command"]], payload)
        case.env = case.env | {"CLAUDE_PLUGIN_ROOT": str(self.plugin)}
        return case

    @cached_property
    def plugin(self) -> Path:
        client = self.machine.home / "client"
        Case([self.machine.binary, "install"], self.machine.env | {"CLAUDE_CONFIG_DIR": str(client)}).output()
        return client / "xptally-plugin"


def stop_hook(plugin: Path) -> Any:
    return json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]
