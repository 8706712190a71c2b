"""The pane, the other surfaces and `/xptally:ask`, in the real client."""

import json
import os
import re
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta

import mock_api
import pytest
from home import ROOT
from test_client import turn

CLIENTS = ["CLAUDE_BIN", "FIRST_MODULE_CLAUDE_BIN"]


@pytest.fixture(autouse=True)
def installed(home, client, built):
    home.add_binary(built)
    home.run(home.binary, "install")


def keys(client, *names):
    client.tmux("send-keys", *names)


@pytest.mark.parametrize("binary", CLIENTS)
def test_rows_open_and_the_pane_leaves_no_trace_in_a_request(home, client, binary):
    client.binary = os.environ[binary]
    home.run("git", "init", "--quiet", "--initial-branch", "work", client.project)
    settings = home.settings()
    del settings["statusLine"]
    (home.config / "settings.json").write_text(json.dumps(settings))
    client.start()
    client.wait(lambda screen: len(re.findall(r"Lv 1 .*│ Opus", screen)) == 1)
    client.send("/xp")
    client.wait_for("This session has no reply yet.")
    keys(client, "Escape")
    client.wait(lambda screen: "Where it went" not in screen)
    turn(client, "DO:text")

    requests = len(client.mock.requests)
    client.send("/xptally:xp")
    client.wait_for("cache read")
    keys(client, "3")
    client.wait(lambda screen: re.search(r"day +replies", screen))
    keys(client, "Enter")
    client.wait(lambda screen: re.search(r"session +date", screen))
    keys(client, "Enter")
    client.wait(lambda screen: re.search(r"Session +\w{8}-", screen))
    keys(client, "b")
    client.wait(lambda screen: re.search(r"session +date", screen))
    # The branches' screen has fewer buttons above its first row than the one before it.
    for name, heading in [("3", "day"), ("r", "repo"), ("Enter", "branch")]:
        keys(client, name)
        client.wait(lambda screen, heading=heading: re.search(rf"{heading} +(replies|XP)", screen))
        time.sleep(0.5)
    keys(client, "Enter")
    client.wait(lambda screen: re.search(r"session +date", screen))
    keys(client, "Escape")
    client.wait(lambda screen: "Where it went" not in screen)
    assert len(client.mock.requests) == requests
    client.send("DO:text")
    client.wait_for("FINAL-", times=2)
    assert not [request for request in client.mock.requests if re.search(r"/xp\b|xptally:|Where it went", request)]


def test_apply_asks_first_and_enter_alone_says_no(home, client):
    log, began = home.add_history(), datetime.now(UTC) - timedelta(days=1)
    record = json.loads(log.read_text().splitlines()[0])
    with log.open("w") as file:
        for number in range(180):
            usage = {"output_tokens": 9, "cache_creation_input_tokens": 5000, "cache_read_input_tokens": 5000 * number}
            record["message"] |= {"id": f"msg_{number}", "usage": usage}
            record |= {"requestId": f"req_{number}", "timestamp": (began + timedelta(seconds=number)).isoformat()}
            print(json.dumps(record), file=file)
    client.start()
    client.send("/xp")
    client.wait_for("Where it went")
    keys(client, "4")
    client.wait_for("[ Apply ]")
    # Past the tabs, Back and the spans.
    for _ in range(10):
        keys(client, "Tab")
        time.sleep(0.2)
    # To the question, No, and from the same button to the question again.
    for text in ("[ Yes ]", "[ Apply ]", "[ Yes ]"):
        keys(client, "Enter")
        client.wait_for(text)
        time.sleep(1)
    assert "autoCompactWindow" not in home.settings()
    keys(client, "Tab")
    time.sleep(0.5)
    keys(client, "Enter")
    client.wait_for("Done.")
    assert "autoCompactWindow" in home.settings() and not client.mock.requests


def test_a_running_subagent_shows_its_cost(client):
    client.mock.usage = {"output_tokens": 100_000}
    client.start()
    client.send("DO:errand")
    client.mock.steps.release()
    client.wait(lambda screen: re.search(r"general-purpose +\$[1-9]\.\d\d · ", screen))


def test_it_draws_on_all_four_surfaces(home, client):
    log = home.add_history()
    log.write_text(
        re.sub(r"\d{4}-\d\d-\d\dT", (datetime.now(UTC) - timedelta(days=2)).strftime("%Y-%m-%dT"), log.read_text())
    )
    home.run(home.binary, "backfill")
    answers = {"badge": home.run(home.binary, "statusline", stdin="{}")}
    for is_terminal in (True, False):
        day = {"tab": "report", "trail": [{"button": "", "name": "a day", "link": ["report", "--by=session"]}]}
        for name, place in {"session 0": {}, "report 0": {"tab": "report"}, "report 1": day}.items():
            request = {"session": "s1", "place": place, "columns": 71, "is_terminal": is_terminal}
            answers[f"{json.dumps(is_terminal)} {name}"] = home.run(home.binary, "pane", stdin=json.dumps(request))
    plugin = shutil.copytree(home.config / "xptally-plugin", home.path / "plugin")
    shutil.copytree(ROOT / "tests/module", plugin / "tests")
    (plugin / "tests/answers.ts").write_text(f"export default {json.dumps(answers)};")
    ran = subprocess.run(client.argv("plugin", "test", str(plugin)), capture_output=True, text=True)
    assert ran.returncode == 0 and "8 pass" in ran.stdout + ran.stderr, ran.stdout + ran.stderr


class Host:
    """A program that runs the client as the desktop app does, and attaches as a surface."""

    def __init__(self, client):
        formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        argv = ["timeout", "100", *client.argv("-p", *formats)]
        self.process = subprocess.Popen(argv, cwd=client.project, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def exchange(self, message, answer):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        return next(each for each in map(json.loads, self.process.stdout) if each["type"] == answer)

    def prompt(self, text):
        return self.exchange({"type": "user", "message": {"role": "user", "content": text}}, "result")

    def control(self, subtype, **fields):
        request = {"subtype": subtype, "surface": "desktop", "client_id": "app", **fields}
        message = {"type": "control_request", "request_id": subtype, "request": request}
        response = self.exchange(message, "control_response")["response"]
        assert response["subtype"] == "success", response
        return response.get("response")

    def drawing(self, component, instance, text):
        """The first drawing that has this text."""
        props = {"bodyColumns": 80, "scroll": {"offset": 0, "bodyRows": 30}, "view": {}}
        props |= {"title": "xptally", "isFocused": True, "placement": "dock"} if component == "Pane" else {}
        props |= {"hasSurvey": False, "isWorking": False, "maxRows": 5} if component == "AbovePrompt" else {}
        for _ in range(400):
            drawn = self.control("ui_render", component=component, instance_id=instance, props=props)
            if text in json.dumps(drawn):
                return drawn
            time.sleep(0.1)
        raise AssertionError(drawn)

    def press(self, drawn, key):
        button = next(each for each in elements(drawn) if each.get("props", {}).get("key") == key)
        self.control("ui_press", **button["press"], key=key)


def elements(tree):
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for child in tree:
            yield from elements(child)


@pytest.mark.parametrize("binary", CLIENTS)
def test_a_host_that_attaches_gets_the_badge_and_the_pane(client, binary):
    client.binary = os.environ[binary]
    host = Host(client)
    with host.process:
        host.control("initialize")
        host.control("ui_attach")
        host.prompt("DO:text")
        host.press(host.drawing("AbovePrompt", "band", "Lv 1"), "open")
        host.press(host.drawing("Pane", "xp", "cache read"), "Where it went")
        host.drawing("Pane", "xp", "by day")
        requests = len(client.mock.requests)
        for command in ("/xptally:xp", "/xp"):
            assert "The pane is open." in host.prompt(command)["result"]
        assert len(client.mock.requests) == requests
        host.prompt("DO:text")
    assert not [request for request in client.mock.requests if re.search(r"/xp\b|xptally:|Where it went", request)]


@pytest.mark.parametrize("route", ["install", "marketplace"])
def test_ask_lets_the_model_read_and_nothing_else(home, client, monkeypatch, route):
    if route == "marketplace":
        home.run(home.binary, "uninstall")
        source = home.path / "source"
        for folder in (".claude-plugin", "hooks", "plugin"):
            shutil.copytree(ROOT / folder, source / folder)
        client.cli("plugin", "marketplace", "add", str(source))
        client.cli("plugin", "install", "xptally@xptally")
    home.add_history()
    client.cli("-p", "DO:text")
    assert not [request for request in client.mock.requests if "xptally:ask" in request]

    def plan(request, number, _notes):
        if "tool_result" in json.dumps(request["messages"]) or not request.get("tools"):
            return "text", [mock_api.say("Done.")]
        guide = "".join(block.get("text", "") for each in request["messages"] for block in mock_api.blocks_of(each))
        program = re.search(r"^ +(.*) read COMMAND$", guide, re.MULTILINE)[1]
        verbs = ["read report --by model", "read advise --apply 1 --yes", "config summary never"]
        calls = [{"name": "Bash", "input": {"command": f"{program} {verb}"}} for verb in verbs]
        calls.append({"name": "Write", "input": {"file_path": str(client.project / "new.txt"), "content": "x"}})
        return "tools", [{"type": "tool_use", "id": f"toolu_{number}_{at}", **call} for at, call in enumerate(calls)]

    monkeypatch.setattr(mock_api, "plan", plan)
    client.cli("-p", "/xptally:ask why so much?", "--permission-mode", "acceptEdits")
    last = json.loads(next(request for request in reversed(client.mock.requests) if "tool_result" in request))
    blocks = [block for message in last["messages"] for block in mock_api.blocks_of(message)]
    read, applied, configured, written = (block for block in blocks if block["type"] == "tool_result")
    assert "why so much?" in json.dumps(last) and '"cost_usd"' in read["content"]
    assert applied["is_error"] and "changes nothing" in applied["content"]
    assert configured["is_error"] and not (home.path / "tally/config.toml").exists()
    assert written["is_error"] and not (client.project / "new.txt").exists()
