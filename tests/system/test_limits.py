"""A subscription's limits in the real client, while the main thread waits for a subagent."""

import json
import re
import time
from datetime import timedelta

from test_daily import add_reply, subscribe


def test_limits_rise_and_get_a_forecast_while_only_a_subagent_works(home, client, built):
    home.add_binary(built)
    home.run(home.binary, "install")
    reset = int(time.time()) + 7200
    other = home.config / "projects/earlier/earlier.jsonl"
    other.parent.mkdir(parents=True)
    limits = {"five_hour": {"used_percentage": 5, "resets_at": reset}}

    def other_terminal() -> str:
        payload = {"transcript_path": str(other), "rate_limits": limits}
        return home.run(home.binary, "statusline", stdin=json.dumps(payload))

    add_reply(other, client.project, timedelta(minutes=20))
    other_terminal()
    subscribe(client, 0.05, reset)
    client.start()
    client.send("DO:errand")
    assert "full in" not in client.wait(lambda screen: "5h 5%" in screen and "FINAL-" in screen)

    # The other terminal's reading is now later than any reply of the main thread.
    add_reply(other, client.project, timedelta(0))
    other_terminal()
    for used in (45, 70):
        client.mock.limits["5h-utilization"] = used / 100
        client.mock.steps.release()
        client.wait(lambda screen, used=used: re.search(rf"5h {used}% full in ≈\d", screen))
    assert "5h 70%" in other_terminal()
    (window,) = home.json("limits")["windows"]
    assert (window["used_percentage"], window["forecast"]) == (70, "fills")
    assert {agent["key"]: agent["replies"] for agent in window["agents"]}["general-purpose"] == 2
