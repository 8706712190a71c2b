"""What a user sees all day in the real client: the badge, the summary, the limits and the card."""

import json
import re
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from mock_api import Handler


class Subscription(Handler):
    """Answers with a subscription's limits, as the server's `limits` has them."""

    def end_headers(self) -> None:
        for name, value in self.server.limits.items():
            self.send_header(f"anthropic-ratelimit-unified-{name}", str(value))
        super().end_headers()


def subscribe(client, used: float, reset: int) -> None:
    client.subscribe()
    client.mock.RequestHandlerClass = Subscription
    client.mock.limits = {"status": "allowed", "reset": reset, "representative-claim": "five_hour"}
    client.mock.limits |= {"5h-status": "allowed", "5h-utilization": used, "5h-reset": reset}


def add_reply(transcript: Path, project: Path, ago: timedelta) -> None:
    message = {"id": str(ago), "model": "claude-opus-4-6", "stop_reason": "end_turn"}
    message["usage"] = {"input_tokens": 10, "output_tokens": 40_000}
    record = {"type": "assistant", "sessionId": "earlier", "cwd": str(project), "message": message}
    with transcript.open("a") as file:
        print(json.dumps(record | {"timestamp": (datetime.now(UTC) - ago).isoformat()}), file=file)


def add_earlier_session(home, client, reset: int) -> None:
    """Three days in a row, and a window that has filled by 1% a minute for the last half hour."""
    transcript = home.config / "projects/earlier/earlier.jsonl"
    transcript.parent.mkdir(parents=True)
    for days in (3, 2, 1):
        add_reply(transcript, client.project, timedelta(days=days))
    for minutes in (30, 20, 10):
        add_reply(transcript, client.project, timedelta(minutes=minutes))
        limits = {"five_hour": {"used_percentage": 60 - minutes, "resets_at": reset}}
        payload = {"transcript_path": str(transcript), "rate_limits": limits}
        home.run(home.binary, "statusline", stdin=json.dumps(payload))
    typed = {"display": "hello", "timestamp": int(time.time() - 4 * 86_400) * 1000}
    (home.config / "history.jsonl").write_text(json.dumps(typed) + "\n")
    home.run(home.binary, "backfill")


@pytest.mark.parametrize("columns", [80, 130])
def test_a_day_with_a_subscription(home, client, built, columns):
    home.add_binary(built)
    home.run(home.binary, "install")
    reset = int(time.time()) + 7200
    add_earlier_session(home, client, reset)
    (client.project / ".git").mkdir()
    (client.project / ".git/HEAD").write_text("ref: refs/heads/topic\n")
    subscribe(client, 0.6, reset)
    client.launch(columns=columns)
    client.settle()
    greeting = client.wait_for("Last session here: +240k XP, $6.00, 6 replies")
    assert "Achievement: Hat Trick (3 days in a row)" in greeting

    for turn in (1, 2, 3):
        client.send("DO:text")
        client.wait_for("XP this turn", turn)
    screen = client.wait(lambda screen: re.search(r"Lv 7 .* 5h 60% full in ≈\d+m ↻ \dh\d\dm", screen))
    assert screen.count("5-hour limit: full at about") == 1, screen
    assert len(re.findall(r"XP this turn, <?\$[\d.]+ │ session \S+, <?\$[\d.]+, reminders \d+", screen)) == 3, screen

    client.send("/xptally:limits")
    assert "full at about" in client.wait_for("Counted ").split("60% used")[-1]
    client.send("/xptally:card")
    assert "before the logs" in client.wait_for("Earned")

    (home.path / "tally/config.toml").write_text('segments = ["level", "cache", "burn", "folder", "branch"]')
    client.send("DO:text")
    print(client.wait(lambda screen: re.search(r"cache \w+ \(\S+\) │ burn \S+/h │ project │ on topic", screen)))
