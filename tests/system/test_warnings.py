"""What the real client shows at 80 columns before money is spent, and that an ordinary day shows none of it."""

import json
import re
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import mock_api

WARNINGS = ("cache cold", "Cache cold", "re-reads", "xptally:advise")


def start_narrow(client, *words: str) -> None:
    client.launch(*words, columns=80)
    client.settle()


def has_line(client, pattern: str) -> None:
    """Waits for a pattern that ends a line, so that neither a cut nor a wrap passes."""
    print(client.wait(lambda screen: re.search(pattern + "$", screen, re.MULTILINE)))


def age(transcript: Path, by: timedelta) -> None:
    records = [json.loads(line) for line in transcript.read_text().splitlines()]
    for record in records:
        if "timestamp" in record:
            time = datetime.fromisoformat(record["timestamp"]) - by
            record["timestamp"] = time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    transcript.write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))


def set_badges_clock(home, command: str, ahead: timedelta) -> None:
    """The client's own clock cannot be moved, so the status line's is."""
    settings = home.settings()
    settings["statusLine"]["command"] = f"XPTALLY_NOW={(datetime.now(UTC) + ahead).isoformat()} {command}"
    (home.config / "settings.json").write_text(json.dumps(settings))


def test_a_long_context_is_priced_at_stop_as_its_cache_cools_and_on_resuming(home, client, built):
    home.add_binary(built)
    home.run(home.binary, "install")
    command = home.settings()["statusLine"]["command"]
    start_narrow(client)
    client.send("DO:text")
    client.wait_for("XP this turn")
    client.send("DO:big")
    has_line(client, r"Each reply re-reads 330k for ≈\$0\.\d\d; /compact pays off after ≈\d+ replies")
    assert "cache cold" not in client.wait_for("ctx 83%")

    # With an API key the cache lasts five minutes.
    set_badges_clock(home, command, timedelta(minutes=4))
    has_line(client, r"Lv \d.* cache cold in \dm, then next prompt ≈\$\d\.\d\d")
    set_badges_clock(home, command, timedelta(minutes=6))
    has_line(client, r"Lv \d.* cache cold: next prompt ≈\$\d\.\d\d")
    client.quit()

    (transcript,) = home.config.glob("projects/*/*.jsonl")
    age(transcript, timedelta(hours=2))
    client.launch("--resume", transcript.stem, columns=80)
    has_line(client, r"Cache cold: the next prompt writes 33\dk of context again, ≈\$\d\.\d\d")
    assert not any(warning in request for request in client.mock.requests for warning in WARNINGS)


def test_the_greeting_mentions_advice(home, client, built):
    folder = home.config / "projects/earlier"
    folder.mkdir(parents=True)
    for session in range(6):
        with (folder / f"s{session}.jsonl").open("w") as file:
            for number in range(60):
                usage = {"output_tokens": 100, "cache_read_input_tokens": 20_000 + 60_000 * min(number, 7)}
                message = {"id": f"{session}-{number}", "model": "claude-opus-4-6", "stop_reason": "end_turn"}
                at = datetime.now(UTC) - timedelta(days=1, minutes=-number)
                record = {"type": "assistant", "cwd": "/work/shop", "timestamp": at.isoformat()}
                print(json.dumps(record | {"message": message | {"usage": usage}}), file=file)
    home.add_binary(built)
    home.run(home.binary, "install")
    home.run(home.binary, "background")
    client.launch(columns=80)
    has_line(client, r"One change would have saved ≈\d\d% of the last 30 days: /xptally:advise")


def test_thirty_ordinary_turns_bring_no_warning(home, client, built, monkeypatch):
    monkeypatch.setattr(mock_api, "SECONDS_BETWEEN_BLOCKS", 0)
    home.add_binary(built)
    home.run(home.binary, "install")
    start_narrow(client)
    screens = []
    for turn in range(1, 31):
        client.mock.usage = {"cache_read_input_tokens": 20_000 + 5_000 * turn}
        client.send("DO:text")
        screens.append(client.wait_for("XP this turn", turn))
    time.sleep(0.5)
    screens.append(client.wait_for("Lv "))
    assert [warning for warning in WARNINGS if any(warning in screen for screen in screens)] == []
