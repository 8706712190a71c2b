#!/usr/bin/env python3
"""Draws docs/screenshot.png from what the binary prints for a generated history; `--light` picks a light theme.

Needs `rich` from PyPI, `rsvg-convert`, `script` from util-linux, and the DejaVu fonts.
XPTALLY_BIN names a binary to use in place of a release build.
"""

import io
import json
import os
import shlex
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME, MONOKAI
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent


def output(*argv: str | Path, env: dict[str, str] | None = None, stdin: str = "") -> str:
    return subprocess.run(argv, env=env, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def add_reply(transcript: Path) -> None:
    usage = {"input_tokens": 6, "output_tokens": 912, "cache_creation_input_tokens": 2310}
    message: dict[str, object] = {"id": "last", "model": "claude-opus-4-6", "stop_reason": "end_turn"}
    message["usage"] = usage | {"cache_read_input_tokens": 80_000}
    with transcript.open("a") as file:
        print(
            json.dumps({"type": "assistant", "timestamp": datetime.now(UTC).isoformat(), "message": message}), file=file
        )


def play(home: Path) -> list[tuple[str, str]]:
    """One turn on top of a year's history: each output, with its caption."""
    binary = os.environ.get("XPTALLY_BIN") or output(ROOT / "scripts/build.sh").strip()
    output(sys.executable, ROOT / "benches/corpus.py", home, "--replies", "24000", "--lean", "--days", "330")
    env = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home), "XPTALLY_HOME": str(home / "tally")}
    env |= {"PATH": "/usr/bin:/bin", "TERM": "xterm", "COLUMNS": "90", "TZ": "UTC"}
    output(binary, "backfill", env=env)
    transcript = home / json.loads((home / "truth.json").read_text())["active"]
    window = {"context_window_size": 200_000}
    payload = json.dumps({"hook_event_name": "Stop", "transcript_path": str(transcript), "context_window": window})
    # A first Stop takes the backfill's achievements, which would otherwise stand under this turn's summary.
    output(binary, "hook", env=env, stdin=payload)
    add_reply(transcript)
    summary = json.loads(output(binary, "hook", env=env, stdin=payload))["systemMessage"]
    return [
        ("the status line", output(binary, "statusline", env=env, stdin=payload)),
        ("after each turn", summary),
        ("$ xptally", output("script", "--quiet", "--command", shlex.quote(binary), "/dev/null", env=env)),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        parts = [f"\x1b[2;3m{caption}\x1b[0m\n{text.rstrip()}" for caption, text in play(Path(home))]
    console = Console(record=True, width=90, file=io.StringIO(), color_system="standard")
    console.print(Text.from_ansi("\n\n".join(parts)))
    theme = DEFAULT_TERMINAL_THEME if "--light" in sys.argv else MONOKAI
    svg = console.export_svg(title="xptally", theme=theme, font_aspect_ratio=0.602)
    svg = svg.replace("Fira Code,", "DejaVu Sans Mono,").replace("<text ", '<text xml:space="preserve" ')
    output("rsvg-convert", "--output", ROOT / "docs/screenshot.png", stdin=svg.replace("&#160;", " "))


if __name__ == "__main__":
    main()
