"""The page in a real browser, through every control. Each test fails if the page logs, throws or asks for anything."""

import os
import struct
from dataclasses import dataclass
from pathlib import Path

import pytest
from browser import chromium, opened
from history import Names, write_history
from home import Home
from playwright.sync_api import expect

MARKUP = "</script><img src=//hostile.invalid onerror=alert(1)>\"'&amp;"
HOSTILE = Names(
    folders=("secret-shop", "secret-site", "secret <b>&'x"),
    branches=("main", "secret-refunds", f"secret{MARKUP}"),
    titles=("Secret plans", "Secret\ttabs and\nlines", f"Secret {MARKUP}"),
    tools=("Read", f"secret{MARKUP}"),
    models=("claude-opus-4-6", "claude-opus-4-6", "claude-sonnet-4-6", f"secret\t{MARKUP}"),
    agent=f"secret{MARKUP}",
    hook=f"secret{MARKUP}",
    prompt=f"Secret <!-- {MARKUP}",
)
TABLES = {
    "Repositories": "repo",
    "Branches": "branch,repo",
    "Pull requests": "pr",
    "Models": "model",
    "Tools": "tool",
    "Agents": "agent",
    "Hooks": "hook",
}


@dataclass
class Written:
    home: Home
    path: Path

    def report(self, *flags: str):
        return self.home.json("report", "--no-sync", *flags)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def written(built, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("page"))
    home.binary = built
    write_history(home, HOSTILE)
    home.run(built, "page", "--out", "page.html")
    return Written(home, home.path / "page.html")


@pytest.fixture
def page(browser, written):
    with opened(browser, written.path) as page:
        yield page


def dollars(text: str) -> float:
    return 0 if text == "<$0.01" else float(text.strip("$+").replace(",", ""))


def about(usd: float):
    """To the cent that is shown."""
    return pytest.approx(usd, abs=0.0051)


def column(table, title: str) -> list[str]:
    place = table.locator("th").all_text_contents().index(title)
    return table.locator(f"tbody td:nth-child({place + 1})").all_text_contents()


def test_the_answer_is_the_commands(page, written):
    month = written.report("month")
    this, usual = page.locator("#month .pair > :nth-child(3n)").all_inner_texts()
    assert (dollars(this), dollars(usual)) == (about(month["cost_usd"]), about(month["usual"]["cost_usd"]))
    expect(page.locator("#level .figure")).to_contain_text(str(month["level"]["level"]))
    expect(page.locator("#limits .meter")).to_contain_text(["38% used", "71% used"])
    expect(page.locator("#totals")).to_contain_text(f"{written.report()['totals']['xp']:,}")
    advice = written.home.json("advise")
    sources = page.locator("#money table")
    names = [cell.split("\n")[0] for cell in sources.locator("td.source").all_inner_texts()]
    shown = dict(zip(names, map(dollars, column(sources, "cost")), strict=True))
    assert shown == {source: about(usd) for source, usd in advice["sources"].items()}


def test_every_chart_has_the_reports_figures(page, written):
    for title, since in {"7 days": "7d", "30 days": "30d", "90 days": "90d", "All": "2026"}.items():
        page.get_by_label(title, exact=True).check()
        for split, key in {"Source": "source", "Model": "model", "Repository": "repo", "Machine": "machine"}.items():
            page.get_by_label(split, exact=True).check()
            rows = written.report("--since", since, "--by", key)["rows"]
            costs = sorted(row["cost_usd"] for row in rows if row["cost_usd"])
            shown = sorted(map(dollars, page.locator("#time .chart:visible .legend .quiet").all_inner_texts()))
            assert shown == [about(usd) for usd in costs], (title, split)


def test_a_bar_gives_its_values_to_the_pointer_and_the_keyboard(page, written):
    plot, tip = page.locator("#time .plot:visible"), page.locator("#time .tip:visible")

    def assert_shows(label: str, day: str):
        report = written.report(day, "--by", "source")
        shown = dict(line.split("\n") for line in tip.locator("div").all_inner_texts())
        wanted = {row["key"]: about(row["cost_usd"]) for row in report["rows"]} | {label: about(report["cost_usd"])}
        assert {name: dollars(value) for name, value in shown.items()} == wanted

    page.get_by_label("30 days").focus()
    page.keyboard.press("Tab")
    assert_shows("Nov 19", "today")
    page.keyboard.press("ArrowLeft")
    assert_shows("Nov 18", "yesterday")
    page.keyboard.press("Tab")
    expect(tip).to_have_count(0)
    plot.hover(position={"x": 5, "y": 50})
    assert_shows("Oct 21", "2026-10-21")


def test_every_table_has_the_reports_figures_and_sorts(page, written):
    for title, key in TABLES.items():
        page.get_by_label(title).check()
        table, rows = page.locator("#detail table:visible"), written.report("--by", key)["rows"]
        cost, field = ("≈ cost", "carried_cost_usd") if key in ("tool", "hook") else ("cost", "cost_usd")
        shown = [dollars(text) for text in column(table, cost) if "$" in text]
        assert shown == [about(usd) for usd in sorted((row[field] for row in rows if row[field]), reverse=True)], title

    page.get_by_label("Branches").check()
    table, replies = page.locator("#detail table:visible"), written.report("--by", "branch,repo")["rows"]
    for is_descending in (True, False):
        table.get_by_role("button", name="replies").press("Enter")
        ordered = sorted((row["replies"] for row in replies), reverse=is_descending)
        assert column(table, "replies") == [f"{count:,}" for count in ordered]
    table.get_by_role("button", name="branch").click()
    names = table.locator("tbody .name").all_text_contents()
    assert list(dict.fromkeys(names)) == ["main", "secret-refunds", f"secret{MARKUP}"]
    assert sorted(column(table, "branch")) == sorted(" ".join(row["keys"]) for row in replies)


def test_sessions_unfold_are_found_and_open(page, written):
    sessions = sorted(written.report("--by", "session")["rows"], key=lambda row: -(row["cost_usd"] or 0))
    rows = page.locator("#sessions > .table tbody tr:visible")
    expect(rows).to_have_count(10)
    page.get_by_role("button", name=f"Show all {len(sessions)}").click()
    expect(rows).to_have_count(len(sessions))
    expect(rows.locator("button")).to_have_count(50)

    search, costliest = page.get_by_label("Search the sessions"), sessions[0]
    search.fill("PLANS refunds")
    found = [row for row in sessions if (row["title"], row["branch"]) == ("Secret plans", "secret-refunds")]
    expect(rows).to_have_count(len(found))
    expect(page.locator("#found")).to_have_text(f"{len(found)} of {len(sessions)}")
    search.fill("nowhere")
    expect(page.locator("#sessions > .table")).to_be_hidden()
    expect(page.locator("#none-found")).to_be_visible()
    search.fill(costliest["key"])
    rows.get_by_role("button").press("Enter")
    story = page.get_by_role("dialog")
    expect(story).to_contain_text(f"${costliest['cost_usd']:.2f} at the list prices")
    expect(story.locator(".legend")).to_contain_text("cache miss")
    expect(story.locator(".paste code").last).to_have_text(f"claude --resume {costliest['key']}")
    story.locator(".plot").hover()
    expect(story.locator(".tip")).to_contain_text("tool results")
    story.get_by_role("button", name="Close").click()
    expect(story).to_have_count(0)
    expect(rows.get_by_role("button")).to_be_focused()


def test_a_setting_is_copied(browser, written):
    with opened(browser, written.path, permissions=["clipboard-read", "clipboard-write"]) as page:
        setting = page.locator("#advice .paste").first
        setting.get_by_role("button", name="Copy").click()
        expect(setting.get_by_role("button")).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == setting.locator("code").inner_text()


def test_the_card_is_saved_as_a_png(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as PNG").click()
    picture = download.value.path().read_bytes()
    assert download.value.suggested_filename == "xptally-card.png"
    assert (picture[1:4], struct.unpack(">I", picture[16:20])) == (b"PNG", (1680,))
    # An empty canvas of this size is far smaller.
    assert len(picture) > 60_000


def test_names_stay_text_and_links_lead_somewhere(page):
    assert page.locator("img, b").count() == 0
    assert page.locator("script").count() == 1
    expect(page.locator("#sessions")).to_contain_text(f"Secret {MARKUP}")
    for link in page.locator("nav a").all():
        link.click()
        expect(page.locator(":target")).to_be_in_viewport()


def test_the_policy_allows_no_other_script(browser, written, tmp_path):
    changed = tmp_path / "changed.html"
    changed.write_text(written.path.read_text().replace("<script>", "<script> "))
    with pytest.raises(AssertionError, match="Content Security Policy"), opened(browser, changed) as page:
        page.wait_for_load_state()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_nothing_is_wider_than_a_phone(browser, written, scheme):
    with opened(browser, written.path, width=390, color_scheme=scheme) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_without_scripts_the_first_view_reads(browser, written):
    with opened(browser, written.path, java_script_enabled=False) as page:
        for part in ("#month .figure", "#time .chart", "#money table", "#detail table", "#card svg"):
            expect(page.locator(f"{part}:visible")).to_have_count(1)
        expect(page.locator("#sessions > .table tbody tr").last).to_be_visible()
        expect(page.locator(".control:visible")).to_have_count(0)


def test_a_private_page_has_no_name_or_dollar_in_its_bytes(browser, written):
    home, path = written.home, written.home.path / "private.html"
    home.run(home.binary, "page", "--private", "--out", path)
    text = path.read_text()
    machine, session = (written.report("--by", key)["rows"][0]["key"] for key in ("machine", "session"))
    content = text[text.index("<body>") : text.index("<script>")]
    assert [word for word in ("secret", "/home", "acme", "hostile", session[:8]) if word in text.lower()] == []
    assert [word for word in ("$", "usd", 'data-value="1', f">{machine}<") if word in content] == []
    with opened(browser, path) as page:
        page.get_by_label("90 days").check()
        expect(page.locator("#time .legend:visible")).to_contain_text("Opus 4.6")
        expect(page.locator("#money")).to_contain_text("tool results")


def test_it_starts_the_browser_and_does_not_wait_for_it(home, built):
    """The stand-in for a browser stays open until the command has ended."""
    opener, asked, closed = (home.path / name for name in ("xdg-open", "asked", "closed"))
    os.mkfifo(closed)
    opener.write_text('#!/bin/sh\necho "$1" >"$HOME/asked"\nread -r _ <"$HOME/closed"\n')
    opener.chmod(0o700)
    home.env |= {"PATH": str(home.path), "DISPLAY": "none"}
    said = home.run(built, "page")
    closed.write_text("\n")
    assert said.splitlines() == ["Opening the page in your browser:", str(home.path / "tally/cache/page.html")]
    assert asked.read_text().strip() == said.splitlines()[1]
