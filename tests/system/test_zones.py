"""Days begin where the user is, also in a container that has no files of time zones."""

import json


def test_a_zone_is_known_without_the_systems_files(home, built):
    usage = {"input_tokens": 100}
    message = {"id": "msg_1", "role": "assistant", "model": "claude-opus-5", "usage": usage}
    record = {"type": "assistant", "sessionId": "s1", "timestamp": "2026-10-06T23:30:00Z", "message": message}
    (home.config / "projects/app").mkdir(parents=True)
    (home.config / "projects/app/s1.jsonl").write_text(json.dumps(record) + "\n")
    hide = 'mount -t tmpfs none /usr/share/zoneinfo && TZ=Asia/Tokyo exec "$@"'
    said = home.run("unshare", "-rm", "sh", "-c", hide, "sh", built, "report", "--by", "day", "--json")
    assert [row["key"] for row in json.loads(said)["rows"]] == ["2026-10-07"]
