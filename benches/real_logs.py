"""Real logs in a size that can be timed: the histories of ../shared/transcripts, many times over with new ids."""

import json
import os
import re
from pathlib import Path

from corpus import COUNTERS

SOURCE = Path(os.environ.get("SHARED_DATA", Path(__file__).resolve().parents[2] / "shared")) / "transcripts"
COPIES = 20
# The id of a record, a session, a reply, a request or a tool call.
ID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b(?:msg|req|toolu)_\w{16,}")


def with_new_ids(text: bytes, copy: int) -> bytes:
    return ID.sub(lambda found: found[0][:-2] + b"%02x" % copy, text)


def multiply(out: Path) -> None:
    """Writes the copies, and their known totals in truth.json."""
    totals = dict.fromkeys(("replies", *COUNTERS, "xp"), 0)
    for expected in sorted(SOURCE.glob("*/expected.json")):
        known, projects = json.loads(expected.read_text())["totals"], expected.parent / "projects"
        totals = {name: total + COPIES * known[name] for name, total in totals.items()}
        for path in filter(Path.is_file, projects.rglob("*")):
            name, content = os.fsencode(path.relative_to(projects)), path.read_bytes()
            for copy in range(COPIES):
                target = out / "projects" / f"{copy}-{expected.parent.name}{os.fsdecode(with_new_ids(name, copy))}"
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(with_new_ids(content, copy))
    (out / "truth.json").write_text(json.dumps({"totals": totals}))
