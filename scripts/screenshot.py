#!/usr/bin/env python3
"""Draws the manual's pictures from made-up histories: docs/screenshot.png, card.svg and page.png.

Needs `rich` and `playwright` from PyPI, `chromium`, `tmux`, the DejaVu fonts, and Claude Code as CLAUDE_BIN. Run it as
root and without a network: `unshare -n sh -c 'ip link set lo up && scripts/screenshot.py'`.
`card`, `terminal` or `page` draws only that one, and `--light` picks light themes.
XPTALLY_BIN names a binary to use in place of a release build.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from playwright.sync_api import Browser
from rich.console import Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME, MONOKAI
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests/system"))

from browser import chromium, opened  # noqa: E402
from client import Client  # noqa: E402
from history import Names, write_history  # noqa: E402
from home import Home  # noqa: E402
from mock_api import say  # noqa: E402

IS_LIGHT = "--light" in sys.argv
# At this width the client docks the pane at 71 columns.
COLUMNS, ROWS = 160, 36
PROMPT = "Why is the tax on a partial refund off by a cent?"
ANSWER = "Each line is rounded before the refund's share is taken. Round once, at the end."


def output(*argv: str | Path, env: dict[str, str] | None = None) -> str:
    return subprocess.run(argv, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout


def draw_card(binary: str, folder: Path, _browser: Browser) -> None:
    output(sys.executable, ROOT / "benches/corpus.py", folder, "--replies", "24000", "--lean", "--days", "330")
    env = {"HOME": str(folder), "CLAUDE_CONFIG_DIR": str(folder), "XPTALLY_HOME": str(folder / "tally"), "TZ": "UTC"}
    output(binary, "card", "--svg", ROOT / "docs/card.svg", env=env)


def client_screen(binary: str, folder: Path) -> str:
    """The real client after one turn with the mock API, with the pane open, as text with colour codes."""
    home = Home(folder)
    client = Client(home)
    home.add_binary(Path(binary))
    # The client goes by the real clock.
    with patch("history.NOW", datetime.now(UTC)):
        write_history(home, Names())
    del home.env["XPTALLY_NOW"]
    home.run(home.binary, "backfill")
    home.run(home.binary, "install")
    state = home.config / ".claude.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"theme": "light" if IS_LIGHT else "dark"}))
    client.env["CLAUDE_CODE_NO_FLICKER"] = "1"
    client.mock.usage = {"output_tokens": 912, "cache_read_input_tokens": 80_000}
    try:
        # A first session takes the news of the history, which would otherwise fill the screen.
        client.cli("-p", "Hello")
        client.launch(columns=COLUMNS)
        client.tmux("resize-window", "-x", str(COLUMNS), "-y", str(ROWS))
        client.settle()
        with patch("mock_api.plan", return_value=("text", [say(ANSWER)])):
            client.send(PROMPT)
            client.wait_for("XP this turn")
        client.send("/xp")
        client.wait_for("Where it went")
        client.tmux("send-keys", "4")
        client.wait_for("[ Apply ]")
        return client.tmux("capture-pane", "-p", "-e", "-N")
    finally:
        client.stop()
        client.mock.shutdown()


def draw_terminal(binary: str, folder: Path, browser: Browser) -> None:
    screen = client_screen(binary, folder)
    assert str(folder) not in screen
    # The font lacks two of the client's marks.
    screen = screen.replace("⎿", "└").replace("⏸", "‖")
    console = Console(record=True, width=COLUMNS, file=io.StringIO(), color_system="256")
    console.print(Text.from_ansi(screen.rstrip("\n")), no_wrap=True)
    theme = DEFAULT_TERMINAL_THEME if IS_LIGHT else MONOKAI
    svg = console.export_svg(title="Claude Code", theme=theme, font_aspect_ratio=0.602)
    page = browser.new_page(viewport={"width": 1600, "height": 1100})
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
    pictures = {"card": draw_card, "terminal": draw_terminal, "page": draw_page}
    with chromium() as browser:
        for name in [name for name in pictures if name in sys.argv] or pictures:
            with tempfile.TemporaryDirectory() as folder:
                pictures[name](binary, Path(folder), browser)


if __name__ == "__main__":
    main()
