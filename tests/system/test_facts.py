"""What the ledger keeps of the real client's requests."""

import json
import sqlite3
from contextlib import closing

import pytest
from test_attribution import ask, equip


@pytest.fixture(autouse=True)
def with_binary(home, built):
    home.add_binary(built)


def rows(home, kind):
    exported = map(json.loads, home.run(home.binary, "export").splitlines())
    return [row for row in exported if row["type"] == kind]


def test_targets_start_up_costs_a_fork_and_a_gateway(home, client):
    flags = equip(home, client)
    client.env["ANTHROPIC_AUTH_TOKEN"] = client.env.pop("ANTHROPIC_API_KEY")
    parent = ask(client, "DO:tools", *flags)["session_id"]
    last = ask(client, "DO:skill", "--resume", parent, *flags)
    latest = max(rows(home, "reply"), key=lambda row: row["time"])
    fork = ask(client, "DO:text", "--resume", parent, "--fork-session", *flags)["session_id"]

    sessions = {row["session"]: row for row in rows(home, "session")}
    assert (sessions[fork]["forked_from"], sessions[fork]["fork_reply"]) == (parent, latest["key"])
    startup, costs = sessions[parent]["startup"], sessions[parent]["meter_costs"]
    assert startup["system_bytes"] > 1000 and startup["builtin_tool_bytes"] > 10_000
    assert not costs["guessed"]
    assert sum(model["nano_usd"] for model in costs["models"]) / 1e9 == pytest.approx(last["total_cost_usd"])
    assert {row["billing"] for row in rows(home, "reply")} == {"gateway"}
    with closing(sqlite3.connect(home.path / "tally/ledger.db")) as db:
        targets = db.execute("SELECT names.name FROM tool_calls JOIN names ON id = target ORDER BY 1").fetchall()
    assert targets == [("echo",), ("kit:tidy",), ("notes.txt",)]


def test_the_status_line_gives_a_miss_the_cause_that_its_log_lacks(home, client):
    home.run(home.binary, "install")
    client.env["ENABLE_TOOL_SEARCH"] = "false"
    client.mock.usage = {"cache_read_input_tokens": 50_000}
    client.start(*equip(home, client))
    client.send("DO:text")
    client.wait_for("FINAL-")
    written = {"ephemeral_5m_input_tokens": 51_000, "ephemeral_1h_input_tokens": 0}
    client.mock.usage = {"cache_read_input_tokens": 0, "cache_creation_input_tokens": 51_000, "cache_creation": written}
    client.send("/mcp disable toy")
    client.wait_for("Turned off")
    client.send("DO:text")
    client.wait(lambda _: [row["cache_miss_cause"] for row in rows(home, "reply")] == [None, "tools_changed"])
