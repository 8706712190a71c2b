"""Debian's browsers, each without a network. Playwright drives Chromium, and WebDriver the other two."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright
from selenium import webdriver
from selenium.webdriver.remote.webdriver import WebDriver

ENGINES = ("chromium", "firefox", "webkit")
# ("go", fragment), ("click", selector),  ("back",) or ("reload",).
Step = Sequence[str]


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


def walk(engine: str, path: Path, steps: Sequence[Step], function: str, zone: str) -> Any:
    """What a JavaScript function gives after each step, in a browser whose own time zone is `zone`."""
    reading = f"({function})()"
    if engine == "chromium":
        with chromium() as browser, opened(browser, path, timezone_id=zone) as page:
            return [step_in_chromium(page, step, reading) for step in steps]
    # WebDriver talks over the loopback, so it runs in the browser's own network namespace.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        cut_off = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        argv = [*cut_off, "xvfb-run", "--auto-servernum", sys.executable, __file__]
        env = {name: os.environ[name] for name in ("PATH", "GECKODRIVER_BIN")}
        asked = json.dumps([engine, path.as_uri(), steps, reading])
        env |= {"HOME": folder, "TMPDIR": folder, "TZ": zone}
        return json.loads(subprocess.check_output(argv, env=env, input=asked, text=True, timeout=300))


def step_in_chromium(page: Page, step: Step, reading: str) -> Any:
    match step:
        case ["go", fragment]:
            page.goto(f"{page.url.partition('#')[0]}#{fragment}")
        case ["click", selector]:
            page.locator(selector).first.click()
        case ["back"]:
            page.go_back()
        case ["reload"]:
            page.reload()
    return page.evaluate(reading)


def step_by_webdriver(driver: WebDriver, step: Step, reading: str) -> Any:
    match step:
        case ["go", fragment]:
            driver.get(f"{driver.current_url.partition('#')[0]}#{fragment}")
        case ["click", selector]:
            element = driver.find_element("css selector", selector)
            # WebDriver would scroll it to the edge, under the bar that stays at the top.
            driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
            element.click()
        case ["back"]:
            driver.back()
        case ["reload"]:
            driver.refresh()
    return driver.execute_script(f"return {reading}")


def start(engine: str) -> WebDriver:
    if engine == "firefox":
        firefox = webdriver.FirefoxOptions()
        firefox.binary_location = "/usr/bin/firefox-esr"
        return webdriver.Firefox(firefox, webdriver.FirefoxService(os.environ["GECKODRIVER_BIN"]))
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), webdriver.WebKitGTKService("/usr/bin/WebKitWebDriver"))


def main() -> None:
    engine, address, steps, reading = json.load(sys.stdin)
    with start(engine) as driver:
        driver.set_window_size(1200, 950)
        driver.implicitly_wait(30)
        driver.get(address)
        json.dump([step_by_webdriver(driver, step, reading) for step in steps], sys.stdout)


if __name__ == "__main__":
    main()
