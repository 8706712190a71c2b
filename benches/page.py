"""The page of a million replies: how long it takes to write, to open and to answer a click, and its size."""

import statistics
import sys
from pathlib import Path

from machine import ROOT, Machine
from table import Table
from timing import race

sys.path.append(str(ROOT / "tests/system"))

from browser import chromium, opened

ROUNDS = 5
# Each is made with all days chosen.
CLICKS = {
    "a range": '[data-focus="Range 90d"]',
    "the bars' length": '[data-focus="Bars week"]',
    "a repository": "#detail tbody tr",
    "a source": "#money tbody tr",
    "a session": "#sessions tbody tr",
    "a table's heading": '#sessions [data-focus="sort Date"]',
}
# A task that is queued from a frame's callback runs once that frame is painted.
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
CLICK = f"""async (selector) => {{
    const began = await {PAINTED};
    document.querySelector(selector).click();
    return await {PAINTED} - began;
}}"""


def measure(table: Table, million: Machine, scratch: Path) -> None:
    file = scratch / "page.html"
    write = million.xptally("page", "--out", str(file))
    race([write], 3)
    table.heading("The page of 1M replies, in Chromium")
    table.at_most("written in", write.median, "s", 2)
    table.at_most("its peak memory", write.peak_mb(), "MB", 120)
    table.at_most("its file", file.stat().st_size / 1e6, "MB", 10)

    usable: list[float] = []
    clicks: dict[str, list[float]] = {name: [] for name in CLICKS}
    with chromium() as browser:
        for _ in range(ROUNDS):
            with opened(browser, file) as page:
                page.wait_for_selector("#sessions tbody tr")
                usable.append(page.evaluate(PAINTED) / 1000)
                for name, selector in CLICKS.items():
                    page.goto(f"{file.as_uri()}#range=all")
                    clicks[name].append(page.evaluate(CLICK, selector))
    table.at_most("usable after", statistics.median(usable), "s", 2)
    slowest = max(clicks, key=lambda name: statistics.median(clicks[name]))
    table.at_most(f"the slowest of {len(clicks)} clicks, on {slowest}", statistics.median(clicks[slowest]), "ms", 100)
    file.unlink()
