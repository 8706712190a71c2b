#!/usr/bin/env python3
"""Draws the manual's pictures from made-up histories: docs/screenshot.png, card.svg and page.png.

Needs `rich` and `playwright` from PyPI, `chromium`, `script` and `unshare` from util-linux, and the DejaVu fonts. It
runs as root, to give the browser no network. `--light` picks light themes.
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

from playwright.sync_api import Browser
from rich.console import Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME, MONOKAI
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests/system"))

from browser import chromium, opened  # noqa: E402
from history import Names, write_history  # noqa: E402
from home import Home  # noqa: E402

IS_LIGHT = "--light" in sys.argv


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


def play(binary: str, home: Path) -> list[tuple[str, str]]:
    """One turn on top of a year's history: each output, with its caption."""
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
    output(binary, "card", "--svg", ROOT / "docs/card.svg", env=env)
    return [
        ("the status line", output(binary, "statusline", env=env, stdin=payload)),
        ("after each turn", summary),
        ("$ xptally", output("script", "--quiet", "--command", shlex.quote(binary), "/dev/null", env=env)),
    ]


def draw_terminal(binary: str, folder: Path, browser: Browser) -> None:
    parts = [f"\x1b[2;3m{caption}\x1b[0m\n{text.rstrip()}" for caption, text in play(binary, folder)]
    console = Console(record=True, width=90, file=io.StringIO(), color_system="standard")
    console.print(Text.from_ansi("\n\n".join(parts)))
    theme = DEFAULT_TERMINAL_THEME if IS_LIGHT else MONOKAI
    svg = console.export_svg(title="xptally", theme=theme, font_aspect_ratio=0.602)
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    page.set_content(svg.replace("Fira Code,", "DejaVu Sans Mono,"))
    page.locator("svg").screenshot(path=ROOT / "docs/screenshot.png", omit_background=True)


def draw_page(binary: str, folder: Path, browser: Browser) -> None:
    """From its top to the end of the chart."""
    home = Home(folder)
    home.binary = Path(binary)
    write_history(home, Names())
    home.run(binary, "page", "--out", "page.html")
    with opened(browser, home.path / "page.html", 1240, color_scheme="light" if IS_LIGHT else "dark") as page:
        bottom = page.locator("#time").evaluate("panel => panel.getBoundingClientRect().bottom")
        page.set_viewport_size({"width": 1240, "height": round(bottom) + 15})
        page.screenshot(path=ROOT / "docs/page.png")


def main() -> None:
    binary = os.path.abspath(os.environ.get("XPTALLY_BIN") or output(ROOT / "scripts/build.sh").strip())
    with chromium() as browser:
        for draw in (draw_terminal, draw_page):
            with tempfile.TemporaryDirectory() as folder:
                draw(binary, Path(folder), browser)


if __name__ == "__main__":
    main()
