"""Totals on real and on generated transcripts. SHARED_DATA names a folder of `*/*/expected.json` beside `projects/`."""

import json
import os
import sys
from pathlib import Path

import pytest
from home import COUNTERS, ROOT

SHARED = Path(os.environ.get("SHARED_DATA", ROOT.parent / "shared")).resolve()
FOLDERS = sorted(path.parent for path in SHARED.glob("*/*/expected.json"))


@pytest.fixture(autouse=True)
def with_binary(home, built):
    home.binary = built


def test_the_data_is_there():
    assert {folder.parent.name for folder in FOLDERS} == {"captures", "cases", "transcripts"}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_the_ledger_and_the_audit_give_what_is_expected(home, folder):
    expected = json.loads((folder / "expected.json").read_text())
    assert home.json("backfill", folder / "projects")["bad_lines"] == expected["bad_lines"]
    report = home.json("report")
    for name in {"totals", "bad_lines", "unlogged"} & expected.keys():
        assert report[name] == expected[name]
    misses = report["cache_misses"]
    for name, value in expected.get("cache_misses", {}).items():
        assert misses[name] == value
    if "tool_calls" in expected:
        tools = home.json("report", "--by", "tool")["rows"]
        assert {row["key"]: row["calls"] for row in tools if row["calls"]} == expected["tool_calls"]
    assert home.json("backfill", "--rescan", folder / "projects")["new_replies"] == 0
    assert home.json("report") == report

    # An audit takes one session, and copies of a reply lie in several, so it is given all files as one.
    joined = home.path / "joined.jsonl"
    joined.write_bytes(b"\n".join(path.read_bytes() for path in sorted(folder.rglob("*.jsonl"))))
    audit = home.json("audit", joined)
    assert (audit["totals"], audit["source"]["bad_lines"]) == (expected["totals"], expected["bad_lines"])


@pytest.mark.parametrize("name", ["basic", "subagent"])
def test_cost_and_a_sessions_audit_equal_the_clients_own_meter(home, name):
    projects = SHARED / "captures" / name / "projects"
    (main,) = projects.glob("*/*.jsonl")
    meter = max(json.loads(line).get("totalCostUSD", 0) for line in main.read_text().splitlines())
    home.json("backfill", projects)
    report = home.json("report")
    assert report["cost_usd"] == pytest.approx(meter, rel=1e-9)
    assert home.json("audit", main, "--subagents")["totals"] == report["totals"]


def test_a_generated_history(home):
    home.run(sys.executable, "-B", ROOT / "benches/corpus.py", home.config, "--mb", "200")
    truth, report = json.loads((home.config / "truth.json").read_text()), home.json("report", "--by", "day")
    assert report["totals"] == truth["totals"]
    days = {row["key"]: {name: row[name] for name in ("replies", "xp", *COUNTERS)} for row in report["rows"]}
    assert {day: row for day, row in days.items() if row["replies"]} == truth["by_day_utc"]
