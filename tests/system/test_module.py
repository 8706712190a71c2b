"""The plugin's module in the real client: one badge, wherever the status line comes from."""

import json
import os
import re
import shutil
import time
from pathlib import Path

import pytest
from home import ROOT
from test_client import turn

BADGE = "│ session +"


@pytest.fixture(autouse=True)
def installed(home, client, built):
    home.add_binary(built)
    home.run(home.binary, "install")


def set_for_project(client, settings):
    (client.project / ".claude").mkdir(exist_ok=True)
    (client.project / ".claude/settings.json").write_text(json.dumps(settings))


def finding(home, client, check):
    ran = home.run("sh", "-c", '"$0" doctor --json || true', home.binary, cwd=client.project)
    return next(each for each in json.loads(ran)["findings"] if each["check"] == check)


def assert_one_badge_for_a_while(client):
    """The module looks again every two seconds."""
    for _ in range(15):
        assert (screen := client.screen()).count(BADGE) == 1, screen
        time.sleep(0.2)


def test_it_adds_the_badge_to_a_projects_line_with_the_same_context_figure(home, client):
    line = {"type": "command", "command": "echo THEIRS $(jq .context_window.used_percentage)%"}
    set_for_project(client, {"statusLine": line})
    client.start()
    client.send("DO:slow")
    client.wait_for("✦ Lv 1")
    client.wait_for("XP this turn")
    turn(client, "DO:big")
    client.wait(lambda screen: re.search(r"ctx ([1-9]\d)%.*\n +THEIRS \1%", screen))
    assert_one_badge_for_a_while(client)
    assert not re.search("skipped|abort|error", client.screen(), re.IGNORECASE)
    assert "the plugin adds the badge" in finding(home, client, "status_line")["message"]
    client.quit()

    client.use_oldest()
    client.start()
    assert BADGE not in client.wait_for("THEIRS")
    assert finding(home, client, "status_line")["status"] == "action"


def test_it_adds_none_to_our_own_line_or_to_a_script_that_calls_us(home, client):
    client.start()
    client.wait_for(BADGE)
    assert_one_badge_for_a_while(client)
    client.quit()

    (client.project / "line.sh").write_text(f"'{home.binary}' statusline; echo THEIRS")
    set_for_project(client, {"statusLine": {"type": "command", "command": "sh line.sh"}})
    client.start()
    client.wait_for("THEIRS")
    assert_one_badge_for_a_while(client)


@pytest.mark.parametrize("model", ["sonnet", "claude-opus-4-6[1m]", "claude-haiku-4-5-20251001", "my-gateway-model"])
def test_it_names_the_model_as_the_status_line_does(home, client, model):
    (home.path / "tally").mkdir(exist_ok=True)
    (home.path / "tally/config.toml").write_text("segments = ['level', 'model']")
    line = {"type": "command", "command": "echo THEIRS $(jq -r .model.display_name)"}
    set_for_project(client, {"statusLine": line})
    client.launch("--model", model)
    screen = client.wait(lambda screen: "THEIRS" in screen and "Lv 1 │" in screen)
    ours, theirs = re.search(r"Lv 1 │ (.*)\n +THEIRS (.*)", screen).groups()
    assert ours.strip() == theirs.strip()


def test_a_notice_of_blank_lines_does_not_hold_it_up(home):
    """A pattern that backtracks would take years over a million of them."""
    script = """
        const { registerNotices } = await import(process.argv[1]);
        registerNotices((name, filter) => {
            if (filter.door === "notice") {
                const notice = "UserPromptExpansion operation blocked by hook:\\n" + " \\n".repeat(1e6);
                const texts = [notice, `${notice}a${notice}`, `${notice}a\\nOriginal prompt: /xptally:card`];
                console.log(texts.map((text) => filter.message.content.text.test(text)).join());
            }
        });
    """
    node = ["timeout", "60", os.environ["NODE_BIN"], "--input-type=module", "--eval", script]
    assert home.run(*node, ROOT / "hooks/notices.ts") == "false,false,true\n"


def test_every_slash_command_is_answered_without_the_heading_or_a_request(home, client):
    # A browser that stays open, as real ones do.
    opener = home.path / "tools/xdg-open"
    opener.parent.mkdir()
    opener.write_text('#!/bin/sh\necho "$1" >"$HOME/opened"\nwhile [ -d "$HOME" ]; do sleep 1; done\n')
    opener.chmod(0o755)
    client.env |= {"PATH": f"{opener.parent}:{client.env['PATH']}", "DISPLAY": ":stand-in"}
    client.start()
    turn(client, "DO:text")
    requests = len(client.mock.requests)
    for path in sorted((ROOT / "plugin/commands").iterdir()):
        # One is for the model and one opens the pane: test_module_pane.py has both.
        if path.stem in ("ask", "xp"):
            continue
        client.send(f"/xptally:{path.stem}")
        client.wait(lambda screen, name=path.stem: re.search(rf"∷ /xptally:{name}\n(.*\n)+─+\n❯\s*\n─", screen))
    assert "blocked by hook" not in client.screen() and len(client.mock.requests) == requests
    assert "<html" in Path((home.path / "opened").read_text().strip()).read_text()


def test_doctor_is_right_that_a_project_can_switch_everything_off(home, client):
    set_for_project(client, {"disableAllHooks": True})
    client.start()
    client.send("DO:text")
    client.wait_for("FINAL-")
    time.sleep(3)
    assert "Lv " not in client.screen()
    assert [finding(home, client, check)["status"] for check in ("hooks", "status_line")] == ["action"] * 2


@pytest.mark.parametrize(
    ("name", "replies", "status"), [("settings.json", 0, "action"), ("settings.local.json", 1, "ok")]
)
def test_doctor_is_right_about_which_file_can_switch_hooks_on_again(home, client, name, replies, status):
    (home.config / "settings.json").write_text(json.dumps(home.settings() | {"disableAllHooks": True}))
    (client.project / ".claude").mkdir()
    (client.project / ".claude" / name).write_text(json.dumps({"disableAllHooks": False}))
    client.cli("-p", "DO:text")
    counted = json.loads(home.run(home.binary, "report", "--no-sync", "--json"))["totals"]["replies"]
    assert (counted, finding(home, client, "hooks")["status"]) == (replies, status)


def test_it_fits_the_types_that_the_client_declares(home, client):
    """The client writes them beside a plugin that it loads with --plugin-dir."""
    plugin = shutil.copytree(home.config / "xptally-plugin", home.path / "plugin", symlinks=True)
    home.run(home.binary, "uninstall")
    client.start("--plugin-dir", str(plugin))
    client.wait_for(BADGE)
    client.quit()
    listed = home.run(os.environ["TSC_BIN"], "--project", plugin, "--listFiles")
    assert "hooks/register.ts" in listed
