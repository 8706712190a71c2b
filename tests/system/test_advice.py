"""Each setting that `advise` names, merged as it is printed, has the effect in the real client that it claims.

The needs are those of test_client.py.
"""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from test_attribution import ask, write

SUMMARY_REQUEST = "create a detailed summary"


@pytest.fixture(autouse=True)
def with_binary(home, built):
    home.binary = built


def take(home, change):
    """Merges the setting for a change into the file that `advise` names, and returns it."""
    advice = home.json("advise")
    (item,) = [item for item in advice["advice"] + advice["rejected"] if item["id"] == change]
    assert item["file"] == "~/.claude/settings.json"
    settings = home.settings()
    for key, value in item["setting"].items():
        settings[key] = settings.get(key, {}) | value if isinstance(value, dict) else value
    write(home.config / "settings.json", settings)
    return item["setting"]


def delegate(client, *flags):
    """The first request of the main thread, and the first of its subagent."""
    before = len(client.mock.requests)
    ask(client, "DO:agent", *flags)
    requests = [body for body in client.mock.requests[before:] if json.loads(body).get("tools")]
    return next(body for body in requests if "DO:agent" in body), next(b for b in requests if "DO:agent" not in b)


def lifetimes(client):
    return ["1h" if '"ttl":"1h"' in body else "5m" for body in delegate(client)]


def compacts_at(client, tokens):
    """The client leaves the latest turn as it is, so there has to be one before it."""
    resume = ("--resume", ask(client, "DO:text")["session_id"])
    before, client.mock.usage = len(client.mock.requests), {"cache_read_input_tokens": tokens}
    ask(client, "DO:text", *resume)
    client.mock.usage = {}
    ask(client, "DO:text", *resume)
    return any(SUMMARY_REQUEST in body for body in client.mock.requests[before:])


def test_a_window_of_200k_compacts_at_167k(home, client):
    assert not compacts_at(client, 168_000)
    take(home, "window_200k")
    assert compacts_at(client, 168_000)
    assert not compacts_at(client, 165_000)


def test_each_cache_lifetime_holds_for_its_own_threads(home, client):
    assert lifetimes(client) == ["5m", "5m"]
    for change, expected in (
        ("cache_1h", ["1h", "5m"]),
        ("subagent_cache_1h", ["1h", "1h"]),
        ("cache_5m", ["5m", "1h"]),
        ("subagent_cache_5m", ["5m", "5m"]),
    ):
        take(home, change)
        assert lifetimes(client) == expected, change


def test_a_setting_holds_where_the_shell_has_a_variable_against_it(home, client):
    variables = dict.fromkeys(("CLAUDE_CODE_PROMPT_CACHE_TTL", "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL"), "5m")
    for environment in (home.env, client.env):
        environment |= variables | {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "500000"}
    assert lifetimes(client) == ["5m", "5m"]
    for change in ("cache_1h", "subagent_cache_1h", "window_200k"):
        assert "env" in take(home, change)
    assert lifetimes(client) == ["1h", "1h"]
    assert compacts_at(client, 168_000)


def test_subagents_move_to_sonnet_and_the_main_thread_stays(home, client):
    def families():
        return [json.loads(body)["model"].split("-")[1] for body in delegate(client)]

    assert families() == ["opus", "opus"]
    take(home, "subagent_model")
    assert families() == ["opus", "sonnet"]


def test_fast_mode_ends(home, client):
    def speed():
        before = len(client.mock.requests)
        client.start()
        client.send("DO:text")
        client.wait_for("FINAL-")
        client.quit()
        return next(r for r in map(json.loads, client.mock.requests[before:]) if r.get("tools")).get("speed")

    client.env["CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK"] = "1"
    client.mock.usage = {"speed": "fast"}
    write(home.config / "settings.json", home.settings() | {"fastMode": True})
    assert speed() == "fast"
    take(home, "fast_mode")
    assert speed() is None


def repeat_on_earlier_days(transcript, days):
    for day in range(1, days + 1):
        date = (datetime.now(UTC) - timedelta(days=day)).date()
        text = re.sub(r'"timestamp":"[\d-]+', f'"timestamp":"{date}', transcript.read_text())
        text = re.sub(r'"(uuid|id|sessionId|requestSessionId)":"', rf'"\1":"day{day}-', text)
        transcript.with_name(f"day{day}-{transcript.name}").write_text(text)


@pytest.mark.parametrize("oldest", [False, True], ids=["newest", "oldest"])
def test_unused_skills_leave_the_list_and_the_others_stay(home, client, oldest):
    def listed():
        ask(client, "/used", "--plugin-dir", str(kit))
        request = next(body for body in reversed(client.mock.requests) if json.loads(body).get("tools"))
        return set(re.findall(r"\\n- ([\w:-]+): ", request))

    if oldest:
        client.use_oldest()
    kit = home.path / "kit"
    write(kit / ".claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
    for folder, name in ((kit, "tidy"), (home.config, "idle"), (home.config, "used")):
        write(folder / f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: A skill.\n---\nDO:text\n")
    before = listed()
    (transcript,) = home.config.glob("projects/*/*.jsonl")
    repeat_on_earlier_days(transcript, 20)
    named = take(home, "unused_skills")["skillOverrides"].keys()
    assert "idle" in named
    assert {"used", "kit:tidy"} <= before - named
    assert before - listed() == named


def test_the_commands_that_it_names_exist_and_clear_drops_the_context(client):
    client.start()
    client.send("A word to forget: zebra")
    client.wait_for("FINAL-")
    client.send("/clear")
    client.wait(lambda screen: "FINAL-" not in screen)
    client.send("DO:text")
    client.wait_for("FINAL-")
    assert "zebra" not in next(body for body in client.mock.requests if "DO:text" in body and '"Bash"' in body)
    for command, heading in (("/hooks", "no hooks yet"), ("/memory", "CLAUDE.md"), ("/skills", "Skills")):
        client.send(command)
        client.wait_for(heading)
        client.tmux("send-keys", "Escape")
        client.settle()
