"""`guide_compaction`, `brief_agents` and `replay` in the real client. The needs are those of test_client.py."""

import json
import re

import pytest
from home import COUNTERS
from test_client import assert_model_saw_nothing

INSTRUCTIONS = "what was tried or ruled out and why"
NAMES = "Names from before the compaction"
BRIEFING = "Commands: npm run test"
DROPPED = "db/0042_refunds.sql"


@pytest.fixture(autouse=True)
def installed(home, client, built):
    home.add_binary(built)
    home.run(home.binary, "install")
    (client.project / "package.json").write_text(json.dumps({"name": "shop", "scripts": {"test": "true"}}))


def configure(home, text):
    (home.path / "tally").mkdir(exist_ok=True)
    (home.path / "tally/config.toml").write_text(text)


def play(client, prompt):
    summaries = client.screen().count("XP this turn")
    client.send(prompt)
    return client.wait_for("XP this turn", summaries + 1)


def compact_automatically(client):
    """Returns the request for the summary, and the next one of the conversation."""
    client.start()
    play(client, f"Look at kept_name in {DROPPED}")
    play(client, "DO:full")
    screen = play(client, "DO:text")
    assert re.search(r"Context compacted \(auto\): .* kept 1 of 2 names", screen), screen
    client.quit()
    (summary,) = [body for body in client.mock.requests if "create a detailed summary" in body]
    return summary, next(body for body in client.mock.requests if "Mock summary." in body)


def names_sent(client):
    return set(re.findall(r"the most used first: ([\w/., ]+)", "".join(client.mock.requests)))


def delegate(client):
    """Returns the requests of a subagent, and those of its parent."""
    before = len(client.mock.requests)
    client.cli("-p", "DO:agent")
    requests = client.mock.requests[before:]
    return [body for body in requests if "DO:agent" not in body], [body for body in requests if "DO:agent" in body]


def replay(home, client, plan):
    (client.project / "plan.toml").write_text(plan)
    environment = [f"{name}={value}" for name, value in client.env.items()]
    words = ["replay", "plan.toml", "--yes", "--client", client.binary]
    return home.run("env", "-i", *environment, home.binary, *words, cwd=client.project)


def test_with_the_keys_off_no_request_holds_a_word_of_ours(client):
    _, after = compact_automatically(client)
    assert DROPPED not in after
    assert delegate(client)[0]
    assert [words for words in (INSTRUCTIONS, NAMES, BRIEFING) if words in "".join(client.mock.requests)] == []
    assert_model_saw_nothing(client)


def test_an_automatic_compaction_is_guided_and_a_dropped_path_comes_back(home, client):
    configure(home, "guide_compaction = true")
    summary, after = compact_automatically(client)
    assert INSTRUCTIONS in summary
    assert f"{NAMES} that its summary may lack, the most used first: {DROPPED}" in after
    assert names_sent(client) == {DROPPED}


def test_the_users_own_words_still_apply_and_a_kept_name_is_not_sent_again(home, client):
    configure(home, "guide_compaction = true")
    client.start()
    play(client, f"Look at kept_name in {DROPPED}")
    client.send("/compact Mind the tax.")
    client.wait_for("Compacted")
    play(client, "DO:text")
    client.quit()
    (summary,) = [body for body in client.mock.requests if "create a detailed summary" in body]
    assert INSTRUCTIONS in summary and "Mind the tax." in summary
    assert names_sent(client) == {DROPPED}


def test_a_subagent_gets_the_briefing_and_its_parent_does_not(home, client):
    configure(home, "brief_agents = true")
    subagents, parents = delegate(client)
    assert subagents and all("Project: shop" in body and BRIEFING in body for body in subagents)
    assert parents and not any(BRIEFING in body for body in parents)


def test_a_replay_can_compact_and_tells_of_the_call_that_no_transcript_holds(home, client):
    shown = replay(home, client, 'pairs = 1\nquestions = ["DO:text", "/compact", "DO:text"]\n[a]\n[b]')
    assert "The totals of 0 of 2 runs equal" in shown and "In pair 1, A, the client counted" in shown
    (pair,) = json.loads((client.project / "plan-1.json").read_text())["pairs"]
    assert ["FINAL-" in answer for answer in pair["a"]["answers"]] == [True, False, True]


def test_replay_runs_two_pairs(home, client):
    briefed = home.path / "briefed"
    briefed.mkdir()
    (briefed / "config.toml").write_text("brief_agents = true")
    plan = f"""
        pairs = 2
        questions = ["DO:background", "DO:slow", "DO:tools"]
        absent_in_b = ["{BRIEFING}"]
        a.env.XPTALLY_HOME = "{briefed}"
        b.settings.includeCoAuthoredBy = false
    """
    shown = replay(home, client, plan)
    assert "Verdict: no clear difference" in shown and "The totals of 4 of 4 runs equal the client's own." in shown

    pairs = json.loads((client.project / "plan-1.json").read_text())["pairs"]
    runs = [pair[side] for pair in pairs for side in "ab"]
    assert [pair["first"] for pair in pairs] == ["B", "A"]
    assert len({run["session"] for run in runs}) == 4
    for run in runs:
        # The subagent's end adds a reply, which must not be taken for the answer to the next question.
        assert len(run["answers"]) == 3 and "".join(run["answers"]).count("FINAL-") == 4, run["answers"]
        assert len(run["sha256"]) == 2 and run["tools"]["read"]["calls"] == 2
    for name in COUNTERS:
        assert sum(run["tokens"][name] for run in runs) == sum(usage[name] for usage in client.mock.logged)
    counts = [row for pair in pairs for row in pair["comparison"]["rows"] if BRIEFING in row["measure"]]
    assert [(row["a"] > 0, row["b"]) for row in counts] == [(True, 0)] * 2
