"""Debian's Chromium, without a network, and a page in it whose errors and requests are noted."""

import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, sync_playwright() as playwright:
        launcher = Path(folder) / "chromium"
        launcher.write_text(f'#!/bin/sh\nexec unshare -n {shlex.quote(program)} "$@"\n')
        launcher.chmod(0o700)
        browser = playwright.chromium.launch(executable_path=launcher, env={"HOME": folder, "PATH": "/usr/bin:/bin"})
        yield browser
        browser.close()


@contextmanager
def opened(browser: Browser, path: Path, width: int = 1400, **options: Any) -> Iterator[Page]:
    """Fails at the end if the page logged, threw or asked for anything."""
    trouble: list[str] = []
    with browser.new_context(viewport={"width": width, "height": 900}, **options) as context:
        page = context.new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("request", lambda request: None if request.url == path.as_uri() else trouble.append(request.url))
        page.goto(path.as_uri())
        yield page
    assert not trouble, trouble
