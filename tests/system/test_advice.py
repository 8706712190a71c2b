"""Each setting that `advise --apply` makes has its effect in the real client, and saves what it promised.

The needs are those of test_client.py.
"""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from biller import GROW, Biller, call
from test_attribution import ask, write

LONG = [call("Bash", command=GROW)] * 60
PAST_THE_WINDOW = LONG[:19]


@pytest.fixture(autouse=True)
def with_binary(home, built):
    home.binary = built


@pytest.fixture
def biller(client, monkeypatch):
    return Biller(client, monkeypatch)


def advise(client, *words):
    return client.home.run(client.home.binary, "advise", *words, cwd=client.project)


def item(client, change):
    advice = json.loads(advise(client, "--json"))
    (found,) = [one for one in advice["advice"] + advice["rejected"] if one["id"] == change]
    return found


def apply(client, change):
    """Returns the advice as it stood before."""
    before = item(client, change)
    advise(client, "--apply", change, "--yes")
    return before


def verdict(client, change):
    (found,) = [one for one in json.loads(advise(client, "--json"))["changes"] if one["id"] == change]
    return found


def refusal(client, change):
    home, before = client.home, client.home.settings()
    argv = [home.binary, "advise", "--apply", change, "--yes"]
    ran = subprocess.run(argv, env=home.env, cwd=client.project, capture_output=True, text=True)
    assert ran.returncode == 1 and home.settings() == before
    return ran.stderr


def set_up(home, **settings):
    write(home.config / "settings.json", home.settings() | settings)


def agent(kind, **more):
    return call(
        "Agent", description="Job", prompt=f"Work as {kind} {more}", subagent_type=kind, run_in_background=False, **more
    )


def test_the_window_saves_what_it_promised_also_after_autocompact_and_can_be_undone(home, client, biller):
    client.cli("-p", "/autocompact 900k")
    (model,) = home.settings()["modelSettings"]
    set_up(home, autoCompactWindow=200_000)
    settings = (home.config / "settings.json").read_bytes()
    before = biller.run(*LONG)
    assert biller.compactions == 0

    advice = apply(client, "window_200k")
    assert advice["setting"] == {"modelSettings": {model: {"autoCompactWindow": 200_000}}}
    saved = [before - biller.run(*LONG) for _ in range(3)]
    assert biller.compactions > 0
    assert 0 < advice["saved_usd"]["low"] <= saved[0] <= advice["saved_usd"]["high"]
    proof = verdict(client, "window_200k")
    assert (proof["verdict"], proof["sessions"]) == ("in_effect", 3)
    assert proof["saved_usd"]["low"] <= sum(saved) <= proof["saved_usd"]["high"]

    advise(client, "--undo", "window_200k", "--yes")
    assert (home.config / "settings.json").read_bytes() == settings


def test_the_window_is_set_in_the_file_that_is_in_force(home, client, biller):
    biller.run()
    model = biller.threads()[0]["model"]
    set_up(home, modelSettings={model: {"autoCompactWindow": 900_000}})
    write(client.project / ".claude/settings.local.json", {"autoCompactWindow": 800_000})
    assert apply(client, "window_200k")["file"] == "~/project/.claude/settings.local.json"
    biller.run(*PAST_THE_WINDOW)
    assert biller.compactions == 1


@pytest.mark.parametrize(
    "name, value",
    [
        ("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "500000"),
        ("DISABLE_AUTO_COMPACT", "1"),
        ("DISABLE_COMPACT", "1"),
        ("autoCompactEnabled", "settings.json"),
        ("autoCompactEnabled", ".claude.json"),
    ],
)
def test_what_defeats_the_window_is_named(home, client, biller, name, value):
    set_up(home, autoCompactWindow=200_000)
    if value.endswith(".json"):
        write(home.config / value, json.loads((home.config / value).read_text()) | {name: False})
    else:
        home.env[name] = client.env[name] = value
    biller.run(*PAST_THE_WINDOW)
    assert biller.compactions == 0
    assert name in refusal(client, "window_200k")


def lifetimes(biller):
    cost = biller.run(agent("general-purpose"))
    return cost, ["1h" if '"ttl": "1h"' in json.dumps(request) else "5m" for request in biller.threads()]


def test_each_cache_lifetime_holds_for_its_own_threads_at_the_promised_price(home, client, biller):
    cost, found = lifetimes(biller)
    assert found == ["5m", "5m"]
    for change, expected in (
        ("cache_1h", ["1h", "5m"]),
        ("subagent_cache_1h", ["1h", "1h"]),
        ("cache_5m", ["5m", "1h"]),
        ("subagent_cache_5m", ["5m", "5m"]),
    ):
        session = max(home.config.glob("projects/*/*.jsonl"), key=lambda path: path.stat().st_mtime).stem
        advice = json.loads(advise(client, "--session", session, "--json"))
        (promised,) = [one["saved_usd"]["low"] for one in advice["rejected"] if one["id"] == change]
        apply(client, change)
        before, (cost, found) = cost, lifetimes(biller)
        assert found == expected, change
        assert before - cost == pytest.approx(promised, rel=0.02), change


def test_what_defeats_a_cache_lifetime_is_named(home, client, biller):
    set_up(home, promptCacheTtl="1h", subagentPromptCacheTtl="1h")
    for name, value, change, expected in (
        ("CLAUDE_CODE_PROMPT_CACHE_TTL", "5m", "cache_1h", ["5m", "1h"]),
        ("CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL", "5m", "subagent_cache_1h", ["1h", "5m"]),
        ("FORCE_PROMPT_CACHING_5M", "1", "cache_1h", ["5m", "5m"]),
    ):
        set_up(home, env={name: value})
        assert lifetimes(biller)[1] == expected, name
        assert f"{name}={value} in ~/.claude/settings.json wins" in refusal(client, change)

    set_up(home, env={"ENABLE_PROMPT_CACHING_1H": "1"})
    for change in ("cache_5m", "subagent_cache_5m"):
        apply(client, change)
    assert lifetimes(biller)[1] == ["5m", "5m"]


def test_every_kind_of_subagent_moves_to_sonnet_at_the_promised_price(home, client, biller):
    def families():
        return [request["model"].split("-")[1] for request in biller.threads()]

    for model in ("inherit", "opus", "haiku"):
        write(
            home.config / f"agents/on-{model}.md",
            f"---\nname: on-{model}\ndescription: An agent.\nmodel: {model}\n---\nWork.",
        )
    kinds = ("general-purpose", "Explore", "Plan", "on-inherit", "on-opus", "on-haiku")
    script = [*map(agent, kinds), agent("general-purpose", model="opus")]
    home.env["CLAUDE_CODE_SUBAGENT_MODEL"] = client.env["CLAUDE_CODE_SUBAGENT_MODEL"] = "opus"
    before = biller.run(*script)
    assert sorted(families()) == ["haiku"] + ["opus"] * 7

    promised = apply(client, "subagent_model")["saved_usd"]["low"]
    after = biller.run(*script)
    assert families() == ["opus"] + ["sonnet"] * 7
    assert before - after == pytest.approx(promised, rel=0.1)


def test_fast_mode_ends_at_the_promised_price(home, client, biller):
    def session():
        client.start()
        client.send("Hello.")
        client.wait_for("Finished.")
        client.quit()
        return biller.threads()[0].get("speed"), home.json("report")["cost_usd"]

    client.env["CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK"] = "1"
    set_up(home, fastMode=True)
    speed, before = session()
    assert speed == "fast"
    promised = apply(client, "fast_mode")["saved_usd"]["low"]
    biller.requests, biller.cached = {}, {}
    speed, both = session()
    assert speed is None
    assert before - (both - before) == pytest.approx(promised, rel=0.05)


def repeat_on_earlier_days(home, days=20):
    (transcript,) = home.config.glob("projects/*/*.jsonl")
    for day in range(1, days + 1):
        date = (datetime.now(UTC) - timedelta(days=day)).date()
        text = re.sub(r'"timestamp":"[\d-]+', f'"timestamp":"{date}', transcript.read_text())
        text = re.sub(r'"(uuid|id|sessionId|requestSessionId)":"', rf'"\1":"day{day}-', text)
        transcript.with_name(f"day{day}-{transcript.name}").write_text(text)


def skill(folder, name):
    description = "What it is for, and when to use it. " * 25
    write(folder / f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: {description}\n---\nBody of {name}.\n")


@pytest.mark.parametrize("oldest", [False, True], ids=["newest", "oldest"])
def test_only_unused_skills_lose_their_descriptions_and_they_can_still_be_called(home, client, biller, oldest):
    def described():
        return set(re.findall(r"\\n- ([\w:-]+): ", json.dumps(biller.threads()[0]["messages"])))

    if oldest:
        client.use_oldest()
    kit = home.path / "kit"
    write(kit / ".claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
    skill(kit, "tidy")
    skill(client.project / ".claude", "idle-here")
    for name in ("idle", "called", "typed", "preloaded"):
        skill(home.config, name)
    write(home.config / "agents/a.md", "---\nname: a\ndescription: An agent.\nskills:\n  - preloaded\n---\nWork.")
    set_up(home, permissions={"allow": ["Skill"]})
    flags = ("--plugin-dir", str(kit))
    ask(client, "/typed", "--no-session-persistence")
    cost = biller.run(call("Skill", skill="called"), flags=flags)
    before = described()
    repeat_on_earlier_days(home)

    advice = apply(client, "unused_skills")
    assert advice["setting"] == {"skillOverrides": {"idle": "name-only", "idle-here": "name-only"}}
    saved = cost - biller.run(call("Skill", skill="called"), flags=flags)
    assert before - described() == {"idle", "idle-here"}
    assert 21 * saved == pytest.approx(advice["saved_usd"]["low"], rel=0.1)
    biller.run(call("Skill", skill="idle"))
    assert "Body of idle." in client.mock.requests[-1]


def test_no_saving_is_promised_where_other_skills_would_grow_into_the_room(home, client, biller):
    skill(home.config, "idle")
    names = [f"used{number}" for number in range(40)]
    for name in names:
        skill(home.config, name)
    state = home.config / ".claude.json"
    uses = {name: {"usageCount": 1, "lastUsedAt": 1} for name in names}
    write(state, json.loads(state.read_text()) | {"skillUsage": uses})
    before = biller.run()
    repeat_on_earlier_days(home)
    assert apply(client, "unused_skills")["saved_usd"] == {"low": 0, "high": 0}
    assert biller.run() == pytest.approx(before, abs=0.001)


def test_an_unused_servers_tools_leave_the_request_and_a_used_ones_stay(home, client, biller):
    def tools():
        return [tool["name"] for tool in biller.threads()[0]["tools"] if tool["name"].startswith("mcp__")]

    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("toy_server.py"))], "alwaysLoad": True}
    flags = ("--mcp-config", str(write(home.path / "mcp.json", {"mcpServers": {"idle.one": server, "toy": server}})))
    set_up(home, permissions={"allow": ["mcp__toy"], "deny": ["WebFetch"]})
    cost = biller.run(call("mcp__toy__ping"), flags=flags)
    assert tools() == ["mcp__idle_one__ping", "mcp__toy__ping"]
    repeat_on_earlier_days(home)

    advice = apply(client, "unused_mcp")
    assert home.settings()["permissions"]["deny"] == ["WebFetch", "mcp__idle_one"]
    saved = [cost - biller.run(call("mcp__toy__ping"), flags=flags) for _ in range(3)]
    assert tools() == ["mcp__toy__ping"]
    assert 21 * saved[0] == pytest.approx(advice["saved_usd"]["low"], rel=0.25)
    proof = verdict(client, "unused_mcp")
    assert proof["verdict"] == "in_effect"
    assert sum(saved) == pytest.approx(proof["saved_usd"]["low"], rel=0.25)


def test_a_slash_command_applies_and_undoes_without_a_request(home, client, biller):
    biller.run()
    home.run(home.binary, "install")
    settings, requests = home.settings(), len(client.mock.requests)
    client.start()
    client.send("/xptally:advise --apply window_200k")
    assert "+ autoCompactWindow: 200000" in client.wait_for("--yes")
    assert home.settings() == settings
    client.send("/xptally:advise --apply window_200k --yes")
    client.wait_for("To take it back")
    assert home.settings() == settings | {"autoCompactWindow": 200_000}
    client.send("/xptally:advise --undo window_200k --yes")
    client.wait_for("Undone.")
    assert home.settings() == settings
    assert not [body for body in client.mock.requests[requests:] if "advise" in body]


def test_the_commands_that_it_names_exist_and_clear_drops_the_context(client):
    client.start()
    client.send("A word to forget: zebra")
    client.wait_for("FINAL-")
    client.send("/clear")
    client.wait(lambda screen: "FINAL-" not in screen)
    client.send("DO:text")
    client.wait_for("FINAL-")
    assert "zebra" not in next(body for body in client.mock.requests if "DO:text" in body and '"Bash"' in body)
    for command, heading in (("/hooks", "no hooks yet"), ("/memory", "CLAUDE.md")):
        client.send(command)
        client.wait_for(heading)
        client.tmux("send-keys", "Escape")
        client.settle()
