"""xptally inside the real client. These need CLAUDE_BIN, tmux, and a network namespace with only loopback."""

import json
import re
import shutil

from home import COUNTERS, HISTORY_XP, ROOT

OUR_WORDS = re.compile(
    r"xptally|\bXP\b|\bLv \d|Level up|this turn │|[⚔▰▱]|Context compacted \(|% full\.", re.IGNORECASE
)


def xp(usages):
    return sum(usage[name] for usage in usages for name in COUNTERS[:3])


def watch_hooks(home):
    """Puts a script that logs each hook's payload in the binary's place. Returns a reader of the events."""
    real, log = home.binary.with_name("real"), home.path / "hooks.jsonl"
    home.binary.rename(real)
    logged = f"payload=$(cat); printf '%s\\n' \"$payload\" >>'{log}'; printf %s \"$payload\" | '{real}' hook"
    home.binary.write_text(f'#!/bin/sh\n[ "$1" = hook ] || exec \'{real}\' "$@"\n{logged}\n')
    home.binary.chmod(0o755)

    def events(with_module=False):
        """The module's one call at the start races with SessionStart."""
        names = [json.loads(line)["hook_event_name"] for line in log.read_text().splitlines()]
        return [name for name in names if with_module or name != "ModuleStart"]

    return events


def turn(client, prompt):
    """Plays a turn, and checks that its summary holds all that the mock billed for it."""
    before, summaries = len(client.mock.logged), client.screen().count("XP this turn")
    client.send(prompt)
    screen = client.wait_for("XP this turn", summaries + 1)
    assert re.findall(r"\+([\d,]+) XP this turn", screen)[-1] == f"{xp(client.mock.logged[before:]):,}", screen
    return screen


def assert_model_saw_nothing(client):
    assert client.mock.requests
    assert [OUR_WORDS.findall(json.dumps(json.loads(body), ensure_ascii=False)) for body in client.mock.requests] == [
        [] for _ in client.mock.requests
    ]


def test_install_then_tools_a_subagent_and_a_fork(home, client, dist):
    home.add_history()
    folder = home.unpack(next(dist.glob("*-x86_64-unknown-linux-gnu.tar.gz")))
    assert "2 new replies" in home.run(folder / "install.sh")
    shutil.rmtree(folder)
    history, events = home.totals(), watch_hooks(home)
    (home.config / "projects/-home-user-app/s1.jsonl").unlink()

    client.start()
    client.wait_for("⚔ Lv 2 Novice ▰▰▱▱▱▱▱▱▱▱ 2.7k XP │ 5.3k to Lv 3")
    client.wait_for("⚔ Lv 2 ▰▰▱▱▱▱▱▱▱▱ 2.7k XP │ session +0 │ Opus")
    turn(client, "DO:tools")
    client.send("DO:slow")
    client.wait_for("✦ Lv 2")
    client.wait_for("XP this turn", 2)
    # The agent runs in the background, so this prompt ends two turns.
    client.send("DO:agent")
    client.wait_for("XP this turn", 4)
    gained = xp(client.mock.logged)
    screen = client.wait(
        lambda screen: re.search(rf"⚔ Lv 2 \S+ \S+ XP │ session \+{round(gained / 1000, 1):g}k", screen)
    )
    assert sum(int(gain.replace(",", "")) for gain in re.findall(r"\+([\d,]+) XP this turn", screen)) == gained
    print(screen.rstrip())
    client.quit()
    assert events() == ["SessionStart", "Stop", "Stop", "SubagentStart", "Stop", "Stop", "SessionEnd"]

    client.start("--continue", "--fork-session")
    turn(client, "DO:text")
    client.quit()
    assert events()[7:] == ["SessionStart", "Stop", "SessionEnd"]

    counted, billed = home.totals(), client.mock.logged
    assert (counted["replies"] - history["replies"], len(billed)) == (9, 9)
    assert [counted[name] - history[name] for name in COUNTERS] == [
        sum(each[name] for each in billed) for name in COUNTERS
    ]
    report = home.json("report", "--by", "session")
    assert (report["totals"], report["subagent_replies"]) == (counted, 2)
    assert sorted(row["xp"] for row in report["rows"]) == sorted([HISTORY_XP, gained, xp(billed[-1:])])
    home.binary.with_name("real").replace(home.binary)
    assert [finding for finding in home.json("doctor")["findings"] if finding["status"] != "ok"] == []
    assert_model_saw_nothing(client)


def test_slash_commands_the_compaction_watch_and_a_wrapped_status_line(home, client, built):
    theirs = {"statusLine": {"type": "command", "command": "echo \"THEIRS $(grep -c 'session_id')\""}}
    (home.config / "settings.json").write_text(json.dumps(home.settings() | theirs))
    home.add_binary(built)
    home.run(home.binary, "install")
    (home.path / "tally").mkdir(exist_ok=True)
    (home.path / "tally/config.toml").write_text('summary = "full"')

    client.start()
    client.wait_for("THEIRS 1")
    turn(client, "DO:text")
    requests = len(client.mock.requests)
    answers = {"card": "at your recent pace", "report": "Cache hits", "report --by model": "cache misses"}
    for command, shown in (answers | {"audit": "SHA-256", "doctor": "hooks are registered once"}).items():
        client.send(f"/xptally:{command}")
        client.wait_for(shown)
    assert len(client.mock.requests) == requests and "blocked by hook" not in client.screen()

    turn(client, "DO:big")
    client.wait_for("ctx 83%!")
    assert "The context is 83% full" in turn(client, "DO:big")
    client.send("/compact")
    client.wait_for("Compacted")
    screen = turn(client, "DO:text")
    print(screen.rstrip())
    assert screen.count("Context compacted (manual): 33") == 1 and "│ 1 compaction" in screen
    client.quit()
    assert_model_saw_nothing(client)

    home.run(home.binary, "uninstall")
    client.start()
    assert not re.search("xptally|Lv |plugin", client.wait_for("THEIRS 1"), re.IGNORECASE)


def test_the_clients_own_plugin_install_alone_and_mixed_with_ours(home, client, built):
    clone = home.clone()
    for manifest in ("plugin.json", "marketplace.json"):
        assert "Validation passed" in client.cli("plugin", "validate", str(clone / ".claude-plugin" / manifest))
    client.cli("plugin", "marketplace", "add", str(clone))
    client.cli("plugin", "install", "xptally@xptally")

    client.start()
    for number in (1, 2):
        client.send("DO:text")
        client.wait_for("FINAL-", number)
    client.quit()
    screen = client.screen()
    transcript = "".join(path.read_text() for path in (home.config / "projects").rglob("*.jsonl"))
    assert transcript.count('"type":"hook_system_message"') == 1 and "its binary is missing" in transcript
    assert "_error" not in transcript and "error" not in screen.lower()

    home.add_binary(built)
    client.start()
    turn(client, "DO:text")
    client.quit()

    home.run(home.binary, "install")
    shutil.rmtree(clone)
    events = watch_hooks(home)
    client.start()
    turn(client, "DO:text")
    client.wait_for("│ session +")
    client.quit()
    assert events() == ["SessionStart", "Stop", "SessionEnd"]
    assert home.json("report")["totals"]["xp"] == xp(client.mock.logged)
    assert_model_saw_nothing(client)


def test_ours_and_then_the_clients_own_plugin_install(home, client, built):
    home.add_binary(built)
    home.run(home.binary, "install")
    client.cli("-p", "DO:text")
    client.cli("plugin", "marketplace", "add", str(ROOT))
    client.cli("plugin", "install", "xptally@xptally")
    events = watch_hooks(home)
    client.cli("-p", "DO:tools")
    assert events() == ["SessionStart", "Stop", "SessionEnd"]
    assert home.totals()["xp"] == xp(client.mock.logged)
