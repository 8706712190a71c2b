"""From release 0.2.0 and back, with its own binary. XPTALLY_0_2_BIN names one that is already built."""

import json
import os
import random
import re
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from history import NOW, Names, write_session
from home import ROOT, Home

RELEASE = "321c302"
MANUAL = (ROOT / "docs/storage.md").read_text().split("### Going back to the older version\n")[1].split("\n## ")[0]
SAVE, GO_BACK = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    if ready := os.environ.get("XPTALLY_0_2_BIN"):
        binary = Path(ready).resolve()
    else:
        builder = Home(tmp_path_factory.mktemp("old"))
        builder.run(builder.clone(RELEASE) / "install.sh", building=True)
        binary = builder.binary
    assert subprocess.run([binary, "--version"], capture_output=True, text=True).stdout == "xptally 0.2.0\n"
    return binary


def work(home, seed, days_ago=0):
    began = NOW - timedelta(days=days_ago, hours=3)
    return write_session(home, random.Random(seed), Names(), began, turns=6)


def xp_in(transcript):
    paths = (transcript, *transcript.with_suffix("").rglob("*.jsonl"))
    records = (json.loads(line) for path in paths for line in path.read_text().splitlines())
    usages = [record["message"]["usage"] for record in records if record["type"] == "assistant"]
    return sum(each["input_tokens"] + each["output_tokens"] + each["cache_creation_input_tokens"] for each in usages)


def delete(transcript):
    transcript.unlink()
    shutil.rmtree(transcript.with_suffix(""))


def payload(transcript, event):
    return json.dumps({"hook_event_name": event, "session_id": transcript.stem, "transcript_path": str(transcript)})


def said_by_hooks(home, transcript):
    events = ("SessionStart", "Stop")
    return "".join(home.run(home.binary, "hook", stdin=payload(transcript, event)) for event in events)


def attempt(home, binary, *words):
    """Runs a command that may fail."""
    return subprocess.run([binary, *words], env=home.env, capture_output=True, text=True)


@pytest.fixture
def tally(home, old):
    """The ledger's folder after 0.2.0 has counted ten days. Only the last two still have their logs."""
    home.env |= {"XPTALLY_NOW": NOW.isoformat(), "PATH": f"{home.binary.parent}:{home.env['PATH']}"}
    home.add_binary(old)
    transcripts = [work(home, seed=day, days_ago=day) for day in range(1, 11)]
    home.run(home.binary, "backfill")
    for transcript in transcripts[2:]:
        delete(transcript)
    return home.path / "tally"


def switch_to(home, binary):
    """By rename, since a detached run may still have the other one open."""
    Path(shutil.copy(binary, home.path / "staged")).replace(home.binary)


def history(home):
    """What both releases report alike."""
    reports = {key: home.json("report", "--by", key) for key in ("day", "session", "model", "branch", "tool")}
    figures = ("replies", "xp", "cache_read_input_tokens", "reminders", "calls")
    rows = {(key, row["key"]): [row.get(name) for name in figures] for key in reports for row in reports[key]["rows"]}
    return reports["day"]["totals"], round(reports["day"]["cost_usd"], 6), rows


def achievements(home):
    return {each["id"]: each["earned_on"] for each in home.json("card")["achievements"] if each["earned_on"]}


def test_a_home_is_upgraded_whole_and_told_of_no_achievement_again(home, tally, built):
    open_session = work(home, seed=20)
    told = said_by_hooks(home, open_session)
    earned = achievements(home)
    assert earned and re.search("achievement", told, re.IGNORECASE), told
    before = history(home)

    switch_to(home, built)
    assert history(home) == before and (tally / "ledger.before-migration.db").exists()
    told = said_by_hooks(home, open_session)
    assert "Lv " in told and not re.search("achievement|level up", told, re.IGNORECASE), told
    assert achievements(home) == earned


def test_the_manuals_way_back_and_up_again_loses_nothing(home, tally, old, built):
    before = history(home)
    switch_to(home, built)
    gone, kept = work(home, seed=20), work(home, seed=21)
    newer = history(home)
    delete(gone)

    home.run("sh", "-ec", SAVE)
    home.run("sh", "-ec", GO_BACK, cwd=tally)
    switch_to(home, old)
    assert home.totals() == before[0]
    assert home.json("report")["totals"]["xp"] == before[0]["xp"] + xp_in(kept)
    findings = json.loads(attempt(home, old, "doctor", "--json").stdout)["findings"]
    assert [finding["status"] for finding in findings if finding["check"] == "integrity"] == ["ok"]

    switch_to(home, built)
    home.run(home.binary, "import", "newer.jsonl")
    assert history(home) == newer


@pytest.mark.parametrize("old_runs_first", [False, True])
def test_copying_over_the_ledger_never_destroys_the_kept_copy(home, tally, old, built, old_runs_first):
    before, kept = history(home), tally / "ledger.before-migration.db"
    switch_to(home, built)
    assert history(home) == before
    sound, transcript = kept.read_bytes(), work(home, seed=20)
    newer_xp = before[0]["xp"] + xp_in(transcript)
    home.run(home.binary, "hook", stdin=payload(transcript, "Stop"))
    assert (tally / "ledger.db-wal").stat().st_size > 0

    shutil.copyfile(kept, tally / "ledger.db")
    for binary in (old, built) if old_runs_first else (built,):
        for words in (["report"], ["backfill"], ["doctor"]):
            attempt(home, binary, *words)
            assert kept.read_bytes() == sound
    home.run(home.binary, "doctor", "--repair")
    assert home.json("report")["totals"]["xp"] == newer_xp and kept.read_bytes() == sound

    home.run("sh", "-ec", GO_BACK, cwd=tally)
    switch_to(home, old)
    assert home.totals() == before[0]


def as_the_client_runs_it(home, transcript):
    """What the installed plugin's Stop hook and the status line say."""
    hooks = json.loads((home.config / "xptally-plugin/hooks/hooks.json").read_text())["hooks"]
    hook, stdin = hooks["Stop"][0]["hooks"][0], payload(transcript, "Stop")
    said = home.run(hook["command"], *hook["args"], stdin=stdin)
    return said, home.run("sh", "-c", home.settings()["statusLine"]["command"], stdin=stdin)


def test_an_old_plugin_beside_a_new_command_loses_nothing_and_the_user_is_told(home, tally, old, built):
    # From a package manager's folder, `install` gives the client a copy that no upgrade of the command replaces.
    home.binary.unlink()
    home.binary = home.path / "packages/xptally"
    home.add_binary(old)
    home.run(home.binary, "install")
    first = work(home, seed=20)
    assert "Lv " in as_the_client_runs_it(home, first)[1]
    before = home.json("report")["totals"]["xp"]
    delete(first)

    switch_to(home, built)
    notice = attempt(home, home.binary, "report").stderr
    assert "still runs xptally 0.2.0" in notice and "`xptally install`" in notice
    doctor = attempt(home, home.binary, "doctor")
    assert doctor.returncode == 1 and "0.2.0" in doctor.stdout and "xptally install" in doctor.stdout

    meanwhile = work(home, seed=21)
    for said in as_the_client_runs_it(home, meanwhile):
        assert "newer version" in said
    assert home.totals()["xp"] == before

    home.run(home.binary, "install")
    assert "Lv " in as_the_client_runs_it(home, meanwhile)[1]
    report = attempt(home, home.binary, "report", "--json")
    assert (json.loads(report.stdout)["totals"]["xp"], report.stderr) == (before + xp_in(meanwhile), "")
    assert home.json("doctor")["ok"]
