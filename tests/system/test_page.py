"""The page in Chromium, through every control. Each test fails if the page logs, throws or asks for anything."""

import json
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
    folders=("hush-shop", "hush-site", "hush <b>&'x"),
    branches=("main", "hush-refunds", f"hush{MARKUP}"),
    titles=("Hush plans", "Hush\ttabs and\nlines", f"Hush {MARKUP}", "Hush way home"),
    tools=("Read", "Bash", f"hush{MARKUP}"),
    files=tuple(f"hush<b>{number}.rs" for number in range(12)),
    commands=("hush-tool run",),
    models=("claude-opus-4-6", "claude-opus-4-6", "claude-sonnet-4-6", f"hush\t{MARKUP}"),
    agent=f"hush{MARKUP}",
    hook=f"hush{MARKUP}",
    prompt=f"Hush <!-- {MARKUP}",
)
PHONE = {"width": 390, "has_touch": True, "is_mobile": True}


@dataclass
class Written:
    home: Home
    path: Path

    def report(self, *flags: str):
        return self.home.json("report", "--no-sync", *flags)

    def again(self, *flags: str) -> Path:
        self.home.run(self.home.binary, "page", "--no-sync", "--out", "again.html", *flags)
        return self.home.path / "again.html"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def written(built, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("page"))
    home.binary = built
    write_history(home, HOSTILE)
    home.run(built, "budget", "month", "500")
    home.run(built, "page", "--out", "page.html")
    return Written(home, home.path / "page.html")


@pytest.fixture
def page(browser, written):
    with opened(browser, written.path) as page:
        yield page


def dollars(text: str) -> float:
    return 0 if text in ("<$0.01", "unpriced") else float(text.strip("$+").replace(",", ""))


def about(usd: float | None):
    """To the cent that is shown."""
    return pytest.approx(usd or 0, abs=0.0051)


def press(page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def column(table, title: str) -> list[str]:
    place = table.locator("th").all_text_contents().index(title)
    return table.locator(f"tbody td:nth-child({place + 1})").all_text_contents()


def tip_of(page) -> dict[str, float]:
    lines = page.locator("#time .tip div").all_inner_texts()
    return {name: dollars(value) for name, value in (line.split("\n") for line in lines)}


def tip_for(written, label: str, *flags: str):
    report = written.report(*flags, "--by", "source")
    rows = [row for row in report["rows"] if row["cost_usd"]]
    return {row["key"]: about(row["cost_usd"]) for row in rows} | {label: about(report["cost_usd"])}


def test_the_first_screen_has_the_answer(page, written):
    expect(page.locator("#headline h2")).to_have_text("Oct 21 – Nov 19, 2026")
    expect(page.locator("#headline")).to_contain_text("No price is known for hush")
    expect(page.locator("#headline .figure span")).to_have_text(f"${written.report('30d')['cost_usd']:,.2f}+")
    expect(page.locator("#level")).to_contain_text(f"Level {written.report()['level']['level']} ")
    expect(page.locator("#saving")).to_contain_text("in the last 30 days")
    expect(page.locator("#limits .meter")).to_contain_text(["38% used", "71% used"])
    expect(page.locator("#limits .nearly-full")).to_have_text("7-day limit 71% used")
    expect(page.locator("#budgets")).to_contain_text("of $500")
    for part in ("#saving", "#limits", "#budgets"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    press(page, "See what to change")
    expect(page.locator("#advice h2")).to_be_in_viewport()


def test_a_period_is_set_against_the_usual_or_the_one_before(browser, written):
    with opened(browser, written.again("--model", "claude")) as page:
        pair = page.locator("#headline .pair > :nth-child(3n)")
        before = written.report("--model", "claude", "--since", "2026-09-21", "--until", "2026-10-20")
        assert dollars(pair.last.inner_text()) == about(before["cost_usd"])
        press(page, "This month")
        month = written.report("--model", "claude", "month")
        assert list(map(dollars, pair.all_inner_texts())) == [
            about(month["cost_usd"]),
            about(month["usual"]["cost_usd"]),
        ]


@pytest.mark.parametrize(
    ("span", "period", "first", "bars"),
    [
        ("week", "Nov 16 – Nov 19, 2026", "Mon, Nov 16, 2026", 4),
        ("last-month", "October 2026", "Thu, Oct 1, 2026", 31),
        ("2026", "Jan 1 – Nov 19, 2026", "Jan 1 – Jan 4, 2026", 47),
    ],
)
def test_a_page_of_a_span_shows_all_of_it_and_no_other_day(browser, written, span, period, first, bars):
    with opened(browser, written.again(span)) as page:
        expect(page.locator("#headline h2")).to_have_text(period)
        assert dollars(page.locator("#headline .figure span").inner_text()) == about(written.report(span)["cost_usd"])
        assert page.locator("#time svg").get_attribute("viewBox").split()[2] == str(bars)
        page.locator("#time .plot").press("Home")
        assert first in tip_of(page)
        page.goto(f"{page.url}#from=2020-01-01&to=2030-01-01")
        expect(page.locator("#headline h2")).to_have_text(period)


def test_a_bar_gives_its_values_to_the_pointer_and_the_keyboard(page, written):
    plot = page.locator("#time .plot")
    plot.hover(position={"x": 5, "y": 50})
    assert tip_of(page) == tip_for(written, "Wed, Oct 21, 2026", "2026-10-21")
    press(page, "Months")
    page.keyboard.press("Tab")
    assert tip_of(page) == tip_for(written, "Nov 1 – Nov 19, 2026", "month")
    page.keyboard.press("ArrowLeft")
    assert tip_of(page) == tip_for(written, "Oct 21 – Oct 31, 2026", "--since", "30d", "--until", "2026-10")
    page.keyboard.press("Enter")
    expect(page.locator(".chip .name")).to_have_text("Oct 21 – Oct 31, 2026")
    expect(plot).to_be_focused()


def test_dates_are_typed(page):
    page.get_by_label("From", exact=True).press_sequentially("09032026")
    page.get_by_label("To", exact=True).fill("2026-09-30")
    expect(page.locator("#headline h2")).to_have_text("Sep 3 – Sep 30, 2026")
    page.get_by_label("To", exact=True).fill("2026-08-15")
    expect(page.locator("#headline h2")).to_have_text("Sat, Aug 15, 2026")


def test_on_a_phone_each_tap_shows_a_bar_and_a_second_narrows(browser, written):
    with opened(browser, written.path, **PHONE) as page:
        press(page, "This week")
        plot = page.locator("#time .plot")
        for x, label, day in ((10, "Mon, Nov 16, 2026", "2026-11-16"), (280, "Thu, Nov 19, 2026", "today")):
            plot.tap(position={"x": x, "y": 100})
            assert tip_of(page) == tip_for(written, label, day)
            assert (
                page.locator("#time .tip").bounding_box()["y"]
                > plot.bounding_box()["y"] + plot.bounding_box()["height"]
            )
        plot.tap(position={"x": 280, "y": 100})
        expect(page.locator(".chip .name")).to_have_text("Thu, Nov 19, 2026")


@pytest.mark.parametrize("width", [390, 960, 1000, 1100, 1440])
def test_labels_are_on_their_lines_and_nothing_is_out_of_view(browser, written, width):
    with opened(browser, written.path, width=width) as page:
        tallest = max(row["cost_usd"] or 0 for row in written.report("30d", "--by", "day")["rows"])
        labels = page.locator("#time .line span")
        (low, high), top = (label.bounding_box() for label in (labels.first, labels.last)), labels.last.inner_text()
        bars = [path.bounding_box() for path in page.locator("#time path").all()]
        height = max(bar["y"] + bar["height"] for bar in bars) - min(bar["y"] for bar in bars)
        assert height / (low["y"] - high["y"]) * dollars(top) == pytest.approx(tallest, rel=0.01)
        assert low["y"] == pytest.approx(max(bar["y"] + bar["height"] for bar in bars), abs=2)
        assert page.evaluate("document.documentElement.scrollWidth") == width

        expect(page.locator("#sessions tbody td:nth-child(4)").first).to_be_visible()
        page.locator("#sessions tbody tr").first.click()
        turn = page.locator("dialog table", has_text="Costliest turns").locator("tbody tr").first
        turn.scroll_into_view_if_needed()
        expect(turn.locator("small")).to_have_text(HOSTILE.prompt)
        for part in (turn.locator("small"), turn.locator("td").last):
            expect(part).to_be_in_viewport(ratio=0.99)
        assert page.locator("dialog").evaluate("dialog => dialog.scrollWidth - dialog.clientWidth") == 0


def test_a_model_keeps_its_colour(page):
    def colours():
        entries = page.locator("#time .legend button").all()
        colour = "swatch => getComputedStyle(swatch).backgroundColor"
        return {one.locator(".name").inner_text(): one.locator(".swatch").evaluate(colour) for one in entries}

    press(page, "All")
    page.get_by_label("Split by").get_by_text("Model").click()
    everything = colours()
    assert len(set(everything.values())) == 3
    page.locator("#time .legend").get_by_text("Sonnet 4.6").click()
    assert colours() == {"Sonnet 4.6": everything["Sonnet 4.6"]}


def test_a_table_sorts_searches_and_folds_in_its_place(page, written):
    press(page, "Files")
    panel, rows = page.locator("#money"), written.report("30d", "--by", "file")["rows"]
    rows = [row for row in rows if row["key"][0] != "("]
    expect(panel.locator("[aria-sort=descending]")).to_have_text("≈ Cost")
    panel.get_by_role("button", name="Show all").click()
    for is_descending in (True, False):
        panel.get_by_role("button", name="Calls").press("Enter")
        assert column(panel, "Calls") == list(map(str, sorted((row["calls"] for row in rows), reverse=is_descending)))
    expect(panel.get_by_role("button", name="Calls")).to_be_focused()
    panel.get_by_label("Search files").fill("7.RS")
    expect(panel.locator("tbody tr")).to_have_count(sum(row["key"].endswith("7.rs") for row in rows))

    press(page, "Pull requests")
    bars = page.locator("#detail tbody tr").evaluate_all(
        "rows => rows.map(row => row.querySelector('.bar')?.style.cssText)"
    )
    assert bars[:2] == [None, "--share: 100%;"]

    press(page, "All")
    sessions = page.locator("#sessions")
    sessions.get_by_role("button", name="Show 100 more").click()
    expect(sessions.locator("tbody tr")).to_have_count(110)
    sessions.get_by_role("button", name="Show fewer").click()
    expect(sessions.locator("table")).to_be_in_viewport(ratio=0.99)


def test_a_row_stays_under_the_pointer(browser, written):
    with opened(browser, written.path, **PHONE) as page:
        row = page.locator("#detail tbody tr").first
        row.scroll_into_view_if_needed()
        before = page.locator("#detail").bounding_box()["y"]
        row.tap()
        expect(page.locator(".chip")).to_be_in_viewport()
        assert page.locator("#detail").bounding_box()["y"] == pytest.approx(before, abs=1)


@pytest.mark.parametrize("day", ["Sep 8", "8 september", "2026-09-08", "Sep 8, 2026"])
def test_a_search_for_a_day_gives_its_sessions_and_their_cost_on_it(page, written, day):
    page.locator("#sessions input").fill(day)
    rows = written.report("2026-09-08", "--by", "session")["rows"]
    assert list(map(dollars, column(page.locator("#sessions"), "Cost"))) == [about(row["cost_usd"]) for row in rows]
    expect(page.locator("#sessions .period")).to_contain_text("Tue, Sep 8, 2026")


def test_a_search_goes_by_what_is_shown(page, written):
    search, period = page.locator("#sessions input"), page.locator("#sessions .period")
    rows = written.report("30d", "--by", "session")["rows"]
    # Every session's folder is under /home.
    search.fill("home")
    expect(period).to_contain_text(f" {sum(row['title'] == 'Hush way home' for row in rows)} sessions")
    search.fill("PLANS refunds")
    found = sum((row["title"], row["branch"]) == ("Hush plans", "hush-refunds") for row in rows)
    expect(period).to_contain_text(f" {found} session")
    search.fill(written.report("2026-08", "--by", "session")["rows"][0]["key"])
    press(page, "Show the 1 session of other days")
    expect(page.locator("#sessions tbody tr")).to_have_count(1)


def test_every_session_opens(page, written):
    press(page, "All")
    dialog, costliest = page.get_by_role("dialog"), written.report("--by", "session")["rows"][0]
    opener = page.locator("#sessions tbody button").first
    opener.press("Enter")
    expect(dialog.locator(".figure span")).to_have_text(f"${costliest['cost_usd']:.2f}")
    expect(dialog.locator(".paste code").last).to_have_text(f"claude --resume {costliest['key']}")
    dialog.locator(".plot").hover()
    expect(dialog.locator(".tip")).to_contain_text("tool results")
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    expect(opener).to_be_focused()

    old = written.report("2026-08", "--by", "session")["rows"]
    cheap = next(row for row in reversed(old) if row["cost_usd"] and not row["unpriced_models"])
    page.locator("#sessions input").fill(cheap["key"])
    opener.click()
    expect(dialog.locator("h2")).to_have_text(cheap["title"])
    expect(dialog).to_contain_text(f"2026, {cheap['first_at'][11:16]} to")
    expect(dialog.locator(".paste code").last).to_have_text(f"claude --resume {cheap['key']}")
    sources = dict(
        zip(dialog.locator("tbody .name").all_inner_texts(), map(dollars, column(dialog, "Cost")), strict=True)
    )
    rows = written.report("--session", cheap["key"], "--by", "source")["rows"]
    assert sources == {row["key"]: about(row["cost_usd"]) for row in rows}


def test_a_cheap_session_of_today_is_listed_among_very_many(browser, home, built):
    def reply(number: int) -> str:
        at = "2026-11-19T10:00:00Z" if number == 1 else "2026-11-02T10:00:00Z"
        message = {"id": f"m{number}", "model": "claude-opus-4-6", "usage": {"output_tokens": 1000 * number}}
        return json.dumps({"type": "assistant", "sessionId": f"s{number}", "timestamp": at, "message": message}) + "\n"

    (home.config / "projects/p").mkdir(parents=True)
    (home.config / "projects/p/all.jsonl").write_text("".join(map(reply, range(1, 1101))))
    home.env["XPTALLY_NOW"] = "2026-11-19T12:00:00Z"
    home.run(built, "page", "--out", "page.html")
    with opened(browser, home.path / "page.html") as page:
        expect(page.locator("#sessions tfoot tr").first).to_contain_text("1,090 more")
        press(page, "Date")
        expect(page.locator("#sessions tbody small").first).to_have_text("s1")


def test_a_line_is_copied(browser, written):
    with opened(browser, written.path, permissions=["clipboard-read", "clipboard-write"]) as page:
        page.locator("#sessions tbody tr").first.click()
        line = page.locator("dialog .paste").first
        line.get_by_role("button", name="Copy").click()
        expect(line.get_by_role("button")).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == line.locator("code").inner_text()


def test_the_card_is_saved_as_a_png(page):
    with page.expect_download() as download:
        press(page, "Save as PNG")
    picture = download.value.path().read_bytes()
    assert download.value.suggested_filename == "xptally-card.png"
    assert (picture[1:4], struct.unpack(">I", picture[16:20])) == (b"PNG", (1680,))
    # An empty canvas of this size is far smaller.
    assert len(picture) > 60_000


def test_names_stay_text_and_a_wrong_address_does_no_harm(page):
    for tab in page.locator("#money .choices button, #detail .choices button").all():
        tab.click()
        assert page.locator("img, b").count() == 0
    expect(page.locator("#sessions")).to_contain_text(f"Hush {MARKUP}")
    page.goto(f"{page.url.partition('#')[0]}#range=x&from=2026-13-45&split=%&bars=0&money=day&open=no&repo=<b>gone")
    expect(page.locator(".chip .name")).to_have_text("<b>gone")
    expect(page.locator("#headline .figure span")).to_have_text("$0.00")
    assert (page.locator("img, b").count(), page.locator("script").count()) == (0, 2)


def test_the_policy_allows_no_other_script(browser, written, tmp_path):
    changed = tmp_path / "changed.html"
    changed.write_text(written.path.read_text().replace('<script type="module">', '<script type="module"> '))
    with pytest.raises(AssertionError, match="Content Security Policy"), opened(browser, changed) as page:
        page.wait_for_load_state()


def test_a_private_page_has_no_name_or_dollar_in_its_bytes(browser, written):
    path = written.again("--private")
    text = path.read_text()
    machine, session = (written.report("--by", key)["rows"][0]["key"] for key in ("machine", "session"))
    content = text[text.index("<body>") : text.index('<script type="module">')]
    assert [word for word in ("hush", "/home", "acme", "hostile", session[:8]) if word in text.lower()] == []
    assert [word for word in ("$", "usd", f">{machine}<", f'"{machine}"') if word in content] == []
    with opened(browser, path) as page:
        press(page, "90 days")
        report = written.report("90d", "--by", "source")
        expect(page.locator("#time .legend")).to_contain_text("Opus 4.6")
        expect(page.locator("#headline")).to_contain_text(f"Replies{report['totals']['replies']:,}")
        share = float(column(page.locator("#money"), "Share")[0].strip("%")) / 100
        assert share == pytest.approx(report["rows"][0]["cost_usd"] / report["cost_usd"], abs=0.0006)
        assert "$" not in page.locator("main").inner_text()


def test_it_starts_the_browser_and_does_not_wait_for_it(home, built):
    """The stand-in for a browser stays open until the command has ended."""
    opener, asked, closed = (home.path / name for name in ("xdg-open", "asked", "closed"))
    os.mkfifo(closed)
    opener.write_text('#!/bin/sh\necho "$1" >"$HOME/asked"\nread -r _ <"$HOME/closed"\n')
    opener.chmod(0o700)
    home.env |= {"PATH": str(home.path), "DISPLAY": "none"}
    said = home.run(built, "page")
    closed.write_text("\n")
    assert said.splitlines() == ["Opening the page in your browser:", str(home.path / "xptally-page.html")]
    assert asked.read_text().strip() == said.splitlines()[1]
