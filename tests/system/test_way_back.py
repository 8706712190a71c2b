"""From a ledger that release 0.3 stored, and back to it by the manual's steps."""

import json
import random
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta

import pytest
from history import NOW, Names, write_session
from home import ROOT

# Four days of `history.py`, whose logs are gone. A session's greeting has told of the level and the achievements.
STORED = ROOT / "tests/formats/v3/greeted.db"
STORED_XP = 637_624
EARNED = {"streak-3": "2026-11-18", "warm-day": "2026-11-16", "subagent": "2026-11-16"}
MANUAL = (ROOT / "docs/storage.md").read_text().split("### Going back to the older version\n")[1].split("\n## ")[0]
SAVE, GO_BACK = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def tally(home, built):
    """The ledger's folder as 0.3 left it."""
    home.env |= {"XPTALLY_NOW": NOW.isoformat(), "PATH": f"{home.binary.parent}:{home.env['PATH']}"}
    home.add_binary(built)
    folder = home.path / "tally"
    folder.mkdir()
    shutil.copyfile(STORED, folder / "ledger.db")
    return folder


def work(home, seed):
    return write_session(home, random.Random(seed), Names(), NOW - timedelta(hours=2), turns=2)


def xp_in(transcript):
    paths = (transcript, *transcript.with_suffix("").rglob("*.jsonl"))
    records = (json.loads(line) for path in paths for line in path.read_text().splitlines())
    usages = [record["message"]["usage"] for record in records if record["type"] == "assistant"]
    return sum(each["input_tokens"] + each["output_tokens"] + each["cache_creation_input_tokens"] for each in usages)


def hook(home, event, transcript):
    payload = {"hook_event_name": event, "session_id": transcript.stem, "transcript_path": str(transcript)}
    return home.run(home.binary, "hook", stdin=json.dumps(payload))


def history(home):
    reports = {key: home.json("report", "--by", key) for key in ("day", "session", "model", "branch", "tool")}
    figures = ("replies", "xp", "cache_read_input_tokens", "reminders", "calls")
    rows = {(key, row["key"]): [row.get(name) for name in figures] for key in reports for row in reports[key]["rows"]}
    return reports["day"]["totals"], round(reports["day"]["cost_usd"], 6), rows


def contents(ledger):
    """All that the older release would find, with whatever log lies beside the file."""
    with closing(sqlite3.connect(ledger)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())


def assert_is_as_stored(tally):
    assert not (tally / "ledger.count").exists()
    assert contents(tally / "ledger.db") == contents(shutil.copyfile(STORED, tally.parent / "stored.db"))


def test_a_home_is_upgraded_whole_and_told_of_no_achievement_again(home, tally):
    assert home.json("report")["totals"]["xp"] == STORED_XP and (tally / "ledger.before-migration.db").exists()
    told = hook(home, "SessionStart", home.config / "projects/-new/session.jsonl")
    assert "Lv 9" in told and not re.search("achievement|level up", told, re.IGNORECASE), told
    achievements = home.json("card")["achievements"]
    assert {each["id"]: each["earned_on"] for each in achievements if each["earned_on"]} == EARNED


def test_the_manuals_way_back_and_up_again_loses_nothing(home, tally):
    gone, kept = work(home, seed=20), work(home, seed=21)
    newer = history(home)
    assert newer[0]["xp"] == STORED_XP + xp_in(gone) + xp_in(kept)
    gone.unlink()
    shutil.rmtree(gone.with_suffix(""), ignore_errors=True)

    home.run("sh", "-ec", SAVE)
    home.run("sh", "-ec", GO_BACK, cwd=tally)
    assert_is_as_stored(tally)

    assert home.json("report")["totals"]["xp"] == STORED_XP + xp_in(kept)
    home.run(home.binary, "import", "newer.jsonl")
    assert history(home) == newer


def test_copying_over_the_ledger_never_destroys_the_kept_copy(home, tally):
    assert home.json("report")["totals"]["xp"] == STORED_XP
    kept = tally / "ledger.before-migration.db"
    sound, transcript = kept.read_bytes(), work(home, seed=20)
    hook(home, "Stop", transcript)
    assert (tally / "ledger.db-wal").stat().st_size > 0

    shutil.copyfile(kept, tally / "ledger.db")
    for verb in ("report", "backfill", "doctor"):
        subprocess.run([home.binary, verb], env=home.env, capture_output=True)
        assert kept.read_bytes() == sound
    home.run(home.binary, "doctor", "--repair")
    assert home.json("report")["totals"]["xp"] == STORED_XP + xp_in(transcript) and kept.read_bytes() == sound

    home.run("sh", "-ec", GO_BACK, cwd=tally)
    assert_is_as_stored(tally)
