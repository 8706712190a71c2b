"""Budgets in the real client, against a mock that never stops calling tools. Each of its replies costs $1."""

import json
import re
import subprocess
import time

import pytest
from mock_api import Handler, blocks_of, say
from test_client import watch_hooks

STOPPED = "xptally stopped Claude"
WRAP_UP = "The user set a spending limit"
WORKFLOW = """export const meta = { name: "many", description: "Nine agents in a row" }
for (let n = 0; n < 9; n++) await agent(`Job ${n}. DO:text`)"""
# A failed stop ends here, and not in a test that runs for ever.
MOST_REPLIES = 40


def content_for(request, number):
    """The last `DO:word` in the conversation decides. `loop` calls a tool every time, the others once."""
    asked = [message for message in request["messages"] if message["role"] == "user"]
    texts = ["\n".join(block.get("text", "") for block in blocks_of(message)) for message in asked]
    word = (re.findall(r"DO:(\w+)", "\n".join(texts)) or ["text"])[-1]
    job = {"description": "Mock job", "prompt": "DO:loop", "subagent_type": "general-purpose"}
    calls = {
        "loop": [("Bash", {"command": "echo hello"})],
        "agent": [("Agent", job | {"run_in_background": False})],
        "background": [("Agent", job | {"run_in_background": True})] * 2,
        "workflow": [("Workflow", {"script": WORKFLOW})],
        "schedule": [("CronCreate", {"cron": "* * * * *", "prompt": "Scheduled. DO:loop"})],
    }.get(word, [])
    if number > MOST_REPLIES or not calls or (word != "loop" and f"DO:{word}" not in texts[-1]):
        return [say(f"FINAL-{number}")]
    return [
        {"type": "tool_use", "id": f"toolu_loop_{number}_{index}", "name": name, "input": arguments}
        for index, (name, arguments) in enumerate(calls)
    ]


class Looping(Handler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        if self.path.split("?")[0] != "/v1/messages":
            return self.answer(404, {})
        request = json.loads(body)
        usage = {"input_tokens": 0, "output_tokens": 40_000}
        with self.server.lock:
            if "SUGGESTION MODE" in body or not request.get("tools"):
                content, usage, name = [say('{"title": "Mock title"}')], usage | {"output_tokens": 1}, "msg_side"
            else:
                self.server.requests.append(body)
                number = len(self.server.requests)
                content, name = content_for(request, number), f"msg_loop_{number}"
        message = {"id": name, "type": "message", "role": "assistant", "model": "claude-opus-4-6"}
        stop = "tool_use" if content[-1]["type"] == "tool_use" else "end_turn"
        if not request.get("stream"):
            return self.answer(200, message | {"content": content, "stop_reason": stop, "usage": usage})
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        if self.server.week_used is not None:
            limits = {"status": "allowed", "7d-reset": self.server.week_resets}
            limits["7d-utilization"] = (self.server.week_used + len(self.server.requests)) / 100
            for header, value in limits.items():
                self.send_header(f"anthropic-ratelimit-unified-{header}", str(value))
        self.end_headers()
        opening = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        self.event("message_start", message=message | opening)
        # After the blocks, a pause would let an old client log the reply without its final usage.
        time.sleep(0.1)
        for index, block in enumerate(content):
            self.stream_block(index, block)
        self.event("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": usage["output_tokens"]})
        self.event("message_stop")


@pytest.fixture(autouse=True)
def installed(home, client, built):
    home.add_binary(built)
    home.run(home.binary, "install")
    client.mock.RequestHandlerClass, client.mock.week_used = Looping, None
    settings = home.settings()
    settings["permissions"]["allow"] += ["Workflow", "CronCreate"]
    (home.config / "settings.json").write_text(json.dumps(settings))


@pytest.fixture(params=["module", "hooks"])
def way(request, client):
    if request.param == "hooks":
        client.use_oldest()
    return request.param


def budget(home, *words):
    return home.run(home.binary, "budget", *words)


def made(client):
    return len(client.mock.requests)


def settled(client, seconds=3):
    """The number of requests, once none has come for a while."""
    before = -1
    while before != (before := made(client)):
        time.sleep(seconds)
    return before


def test_a_loop_stops_and_goes_on_by_the_line_that_the_stop_gives(home, client, way):
    client.start()
    if way == "hooks":
        # An old client takes up a new plugin in the background, and has its commands only then.
        known = home.config / "plugins/known_marketplaces.json"
        client.wait(lambda _: known.exists() and "xptally" in known.read_text())
        client.start()
    client.send("/xptally:budget session 10 --stop")
    client.wait_for("set to stop Claude")
    client.send("Remember the walrus. DO:loop")
    screen = client.wait_for("To lift it")
    assert settled(client) == 10
    assert "$10.00 of $10" in screen
    client.wait_for("session $10.00/$10!")
    assert [body.count(WRAP_UP) for body in client.mock.requests] == [0] * 9 + [1]
    assert "$1.00 is left" in client.mock.requests[-1]

    client.send("Are you there? DO:loop")
    client.wait_for("To lift it", 2)
    client.send(re.findall(r"To raise it: (.*\S)", screen)[-1])
    client.wait_for("$10.00 of $15")
    assert made(client) == 10
    client.send("Go on. DO:loop")
    client.wait_for("$15.00 of $15")
    assert settled(client) == 15
    assert "walrus" in client.mock.requests[10] and "toolu_loop_10_0" in client.mock.requests[10]

    client.send("/xptally:budget session off")
    client.wait_for("There is no budget")
    client.send("DO:text")
    client.wait_for("FINAL-16")
    client.wait_for("│ $16.00")
    assert "hooks" not in home.settings()
    assert home.json("report")["cost_usd"] == 16
    assert "without any usage" not in home.run(home.binary, "report")
    assert not (home.path / "tally/errors.log").exists()


def test_subagents_stop_in_the_foreground_and_the_background(home, client, way):
    budget(home, "session", "4", "--stop")
    said = client.cli("-p", "DO:agent")
    assert made(client) == 4
    assert (STOPPED in said) == (way == "module")

    client.start()
    client.send("DO:background")
    client.wait_for(STOPPED)
    # The main thread and two subagents may each have a request under way.
    assert 4 <= settled(client) - 4 <= 4 + 2


def test_a_workflow_stops(home, client):
    budget(home, "day", "4", "--stop")
    client.start()
    client.send("Use a workflow. DO:workflow")
    client.wait_for(STOPPED)
    assert 4 <= settled(client) <= 4 + 1
    assert any("Job 0" in json.dumps(json.loads(body)["messages"][0]) for body in client.mock.requests)


def test_a_scheduled_prompt_makes_no_request(home, client, way):
    budget(home, "day", "2", "--stop")
    client.start()
    client.send("DO:schedule")
    client.wait_for("You have reached today's budget")
    deadline = time.monotonic() + 120
    time.sleep(2)
    stops = client.screen().count(STOPPED)
    while client.screen().count(STOPPED) == stops:
        assert time.monotonic() < deadline, client.screen()
        time.sleep(1)
    assert made(client) == 2


def test_two_sessions_share_a_day_and_midnight_begins_the_next(home, client, way):
    def zone_where_it_is(seconds_after_midnight):
        behind = (int(time.time()) - seconds_after_midnight) % 86_400
        return f"XXX{behind // 3600}:{behind // 60 % 60:02}:{behind % 60:02}"

    client.env["TZ"] = home.env["TZ"] = zone_where_it_is(12 * 3600)
    budget(home, "day", "8", "--stop")
    argv, quiet = client.argv("-p", "DO:loop"), subprocess.DEVNULL
    both = [subprocess.Popen(argv, cwd=client.project, stdin=quiet, stdout=quiet) for _ in range(2)]
    assert [each.wait(120) for each in both] == [0, 0]
    yesterday = made(client)
    assert 8 <= yesterday <= 8 + 1
    client.cli("-p", "DO:loop")
    assert made(client) == yesterday

    client.env["TZ"] = home.env["TZ"] = zone_where_it_is(0)
    client.cli("-p", "--continue", "DO:loop")
    assert made(client) == yesterday + 8


def test_a_share_of_the_week_stops_a_subscriber(home, client):
    client.subscribe()
    client.mock.week_used, client.mock.week_resets = 86, int(time.time()) + 86_400
    budget(home, "week", "90%", "--stop")
    assert "/xptally:budget week 95% --stop" in client.cli("-p", "DO:loop")
    assert made(client) == 4
    assert home.json("budget")["budgets"][0]["used"] == 90


def test_it_fails_open(home, client, way):
    budget(home, "day", "1", "--stop")
    client.cli("-p", "DO:text")
    assert "FINAL" not in client.cli("-p", "DO:text")
    aside = home.binary.rename(home.path / "aside")
    assert "FINAL-2" in client.cli("-p", "DO:text")
    home.binary.write_text("#!/bin/sh\ngrep -q 'UserPromptSubmit\\|ModuleStep' && exec sleep 30\n")
    home.binary.chmod(0o755)
    assert "FINAL-3" in client.cli("-p", "DO:text")
    aside.rename(home.binary)
    for path in (home.path / "tally").glob("ledger.db*"):
        path.write_bytes(b"damaged " * 1000)
    assert "FINAL-4" in client.cli("-p", "DO:text")


def test_without_a_stopping_budget_no_process_starts_for_a_step(home, client):
    budget(home, "day", "1")
    events = watch_hooks(home)
    client.cli("-p", "DO:loop")
    assert made(client) == MOST_REPLIES + 1
    assert sorted(events(with_module=True)) == ["ModuleStart", "SessionEnd", "SessionStart", "Stop"]
    assert not any(WRAP_UP in body for body in client.mock.requests)
