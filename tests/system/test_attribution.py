"""Where the real client's tokens went, and what they cost by its own meter."""

import json
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def with_binary(home, built):
    home.binary = built


def write(path: Path, content: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def ask(client, prompt: str, *flags: str):
    return json.loads(client.cli("-p", prompt, "--output-format", "json", *flags))


def equip(home, client) -> list[str]:
    """Gives the client a branch, a hook, a plugin's skill and an MCP server, and returns the flags for them."""
    home.run("git", "init", "--quiet", "--initial-branch", "feat/demo", client.project)
    author = ("-c", "user.name=a", "-c", "user.email=a@b")
    home.run("git", *author, "commit", "--quiet", "--allow-empty", "--message", "first", cwd=client.project)
    settings = home.settings()
    settings["permissions"]["allow"] += ["Skill", "mcp__toy__ping"]
    settings["hooks"] = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "printf %07600d 0"}]}]}
    write(home.config / "settings.json", settings)
    kit = home.path / "kit"
    write(kit / ".claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
    write(kit / "skills/tidy/SKILL.md", "---\nname: tidy\ndescription: tidy\n---\nTidy up. DO:text\n")
    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("toy_server.py"))]}
    servers = write(home.path / "mcp.json", {"mcpServers": {"toy": server}})
    return ["--plugin-dir", str(kit), "--mcp-config", str(servers)]


def test_a_branch_skill_tool_agent_hook_and_miss_show_by_name(home, client):
    flags = equip(home, client)
    flags += ["--resume", ask(client, "DO:skill", *flags)["session_id"]]
    ask(client, "DO:mcp", *flags)
    ask(client, "DO:agent", *flags)
    client.mock.usage = {"cache_read_input_tokens": 50_000}
    ask(client, "DO:text", *flags)
    written = {"ephemeral_5m_input_tokens": 51_000, "ephemeral_1h_input_tokens": 0}
    client.mock.usage = {"cache_read_input_tokens": 0, "cache_creation_input_tokens": 51_000, "cache_creation": written}
    client.mock.message = {"diagnostics": {"cache_miss_reason": {"type": "tools_changed"}}}
    ask(client, "DO:text", *flags)

    def rows(key):
        return {row["key"]: row for row in home.json("report", "--by", key)["rows"]}

    assert [branch for branch, row in rows("branch").items() if row["replies"]] == ["feat/demo"]
    assert list(rows("repo")) == [str(client.project)]
    assert rows("skill")["kit:tidy"]["replies"] > 0
    assert rows("tool")["mcp__toy__ping"]["calls"] == 1
    assert rows("agent")["general-purpose"]["replies"] == 2
    assert rows("hook")["UserPromptSubmit"]["bytes"] >= 5 * 7600
    miss = rows("miss")["tools_changed"]["cache_misses"]
    assert miss["count"] == 1 and 50_000 < miss["tokens"] <= 51_000
    (subagent,) = home.json("session")["subagents"]
    assert (subagent["type"], subagent["description"]) == ("general-purpose", "Mock job")


@pytest.mark.parametrize("speed", ["standard", "fast"])
@pytest.mark.parametrize("account", ["api key", "subscription"])
def test_the_default_model_costs_what_the_client_says(home, client, account, speed):
    if account == "subscription":
        client.subscribe()
    client.mock.usage = {"speed": speed}
    result = ask(client, "DO:tools")
    report = home.json("report")
    assert report["totals"]["replies"] == 2 and report["unpriced_models"] == []
    assert report["cost_usd"] == pytest.approx(result["total_cost_usd"], rel=1e-9)
