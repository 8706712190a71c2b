"""One read fails with EIO: the Nth, for each N. CI takes every seventh, and XPTALLY_FUZZ=1 takes all."""

import json
import os
import shutil
import subprocess

import pytest

STEP = 1 if os.environ.get("XPTALLY_FUZZ") else 7


def count(home, first, last):
    """Counts these replies, and deletes their transcript."""
    transcript = home.config / "projects/app/s1.jsonl"
    transcript.parent.mkdir(parents=True, exist_ok=True)
    reply = {"model": "claude-opus-5", "usage": {"output_tokens": 1}}
    messages = (reply | {"id": f"m{number}"} for number in range(first, last))
    transcript.write_text("".join(json.dumps({"type": "assistant", "message": each}) + "\n" for each in messages))
    home.run(home.binary, "backfill")
    transcript.unlink()


def with_failing_read(home, number, *words):
    """Tells whether the command made that many reads."""
    trace = home.path / "trace"
    inject = f"inject=pread64:error=EIO:when={number}"
    argv = ["strace", "-o", trace, "-e", "trace=pread64", "-e", inject, home.binary, *words]
    subprocess.run(argv, env=home.env, input="{}", text=True, capture_output=True)
    return "INJECTED" in trace.read_text()


def each_failing_read(home, *words):
    """Yields after each run, which begins with the files as they are now."""
    folder, kept = home.path / "tally", home.path / "kept"
    shutil.copytree(folder, kept)
    number = 1
    while with_failing_read(home, number, *words):
        yield number
        shutil.rmtree(folder)
        shutil.copytree(kept, folder)
        number += 1 if number < 12 else STEP
    assert number > 3


@pytest.fixture
def ledger(home, built):
    """251 replies, of which an old backup has 151."""
    home.binary = built
    count(home, 0, 151)
    count(home, 151, 251)
    os.utime(home.path / "tally/ledger.backup-1.db", (0, 0))
    return home.path / "tally/ledger.db"


@pytest.mark.parametrize("command", ["statusline", "report", "backfill", "doctor", "doctor --repair"])
def test_a_sound_ledger_is_neither_marked_nor_replaced(home, ledger, command):
    for number in each_failing_read(home, *command.split()):
        assert not [path.name for path in ledger.parent.glob("*damaged*")], number
        assert home.totals()["replies"] == 251, number


def test_a_sound_backup_is_not_rejected(home, ledger):
    ledger.write_bytes(b"")
    for number in each_failing_read(home, "doctor", "--repair"):
        if not ledger.stat().st_size:
            home.run(home.binary, "doctor", "--repair")
        assert not list(ledger.parent.glob("damaged-*/*backup*")), number
        assert home.totals()["replies"] == 151, number
