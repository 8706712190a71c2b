"""In each browser: the page's figures are those of `report`, whatever is chosen, and clicks choose what they say."""

import random
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode

import pytest
from browser import ENGINES, walk
from history import DAYS, NOW, Names, write_history
from home import Home

# In each, midnight falls within the history's working hours, and two change their clocks. The browser is in another.
ZONES = dict(zip(ENGINES, ("Pacific/Chatham", "America/Anchorage", "Pacific/Marquesas"), strict=True))
BROWSERS_ZONE = "Asia/Kathmandu"
CHOICES = 16
FLAGS = {"repo": "--project", "branch": "--branch", "pr": "--pr", "model": "--model", "agent": "--agent"}
FLAGS |= {"session": "--session"}
PARTS = ("source", "tool", "file", "command", "hook")
READ = """async () => {
    // The script may still be to run after a reload, and the address follows a dialog that closes.
    do await new Promise((done) => setTimeout(done, 50));
    while (!document.querySelector("#headline h2") || document.querySelector("dialog").open !== /open=/.test(location));
    const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
    const texts = (selector, parent) => all(selector, parent).map((one) => one.textContent);
    const line = (row) => ({
        ...Object.fromEntries(texts("th", row.closest("table")).map((title, at) => [title, texts("td", row)[at]])),
        id: row.querySelector(".label").dataset.focus,
        name: texts(".name", row)[0],
        under: texts("small", row)[0],
    });
    const table = (id) => ({
        rows: all(`#${id} tbody tr`).map(line),
        sums: all(`#${id} tfoot tr`).map((row) => texts("td", row)),
    });
    return {
        fragment: location.hash.slice(1),
        headline: texts("#headline .figure span")[0],
        periods: texts(".period").map((text) => text.split(" · ")[0]),
        chips: texts(".chip .name"),
        legend: texts("#time .legend .quiet"),
        tiles: texts("#totals dd"),
        tokens: texts("#totals tbody td:nth-child(2)"),
        money: table("money"), detail: table("detail"), sessions: table("sessions"),
        open: texts("dialog[open] h2")[0] ?? null,
    };
}"""


@pytest.fixture(scope="module")
def home(built, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("figures"))
    home.binary = built
    write_history(home, Names(branches=("main", "refunds", "search", "tax", "a&b=c #1")))
    home.run(built, "backfill")
    return home


def usd(amount):
    """As the terminal writes it."""
    cents = int(round(amount or 0, 10) * 100 + 0.5)
    return "<$0.01" if amount and not cents else f"${cents / 100:,.2f}"


def generated_choices(home, dice):
    """Each has filters that some work meets, in a range that has at least one of its days."""
    keys = ("day,repo,branch,model", "day,agent,pr,session")
    rows = [
        (each.split(","), row["keys"]) for each in keys for row in report(home, "--by", each)["rows"] if row["replies"]
    ]
    parts = [(key, row["key"]) for key in PARTS for row in report(home, "--by", key)["rows"] if row["key"][0] != "("]
    for _ in range(CHOICES):
        values = dict(zip(*dice.choice(rows), strict=True))
        day = NOW.date().fromisoformat(values.pop("day"))
        first = max(day - timedelta(days=dice.choice((0, 1, 9, 50))), NOW.date() - timedelta(days=DAYS - 3))
        last = min(day + timedelta(days=dice.choice((0, 1, 9, 50))), NOW.date())
        choice = {"from": str(min(first, day)), "to": str(max(last, day))}
        if dice.random() < 0.3:
            choice = {"range": dice.choice(("today", "7d", "30d", "90d", "week", "month", "last-month", "all"))}
        choice |= {key: name for key, name in values.items() if dice.random() < 0.35 and name != "(none)"}
        # `report` has no tool for a model.
        if "model" not in choice and dice.random() < 0.3:
            choice |= [dice.choice(parts)]
        part = next((key for key in PARTS if key in choice), None)
        choice["money"] = part or ("source" if "model" in choice else dice.choice(PARTS))
        choice["detail"] = dice.choice(["repo", "pr", "agent", "machine"] + ([] if part else ["model"]))
        choice["split"] = dice.choice(["repo", "agent"] + ([] if part else ["source", "model"]))
        yield choice | {"bars": dice.choice(("day", "week", "month"))}


def report(home, *flags):
    return home.json("report", "--no-sync", *flags)


def assert_equals_the_report(home, choice, shown):
    flags = [f"{flag}={choice[key]}" for key, flag in FLAGS.items() if key in choice]
    if "from" in choice:
        flags += ["--since", choice["from"], "--until", choice["to"]]
    elif choice.get("range", "30d") != "all":
        flags.append(choice.get("range", "30d"))
    part = next((key for key in PARTS if key in choice), None)

    def rows_by(key):
        """Under a filter on a part of the cost, they are those of `--by KEY,PART` that have that part."""
        keys = list(dict.fromkeys([key, part or key]))
        field = "cost_usd" if keys[-1] not in PARTS or keys[-1] == "source" else "carried_cost_usd"
        rows = report(home, *flags, "--by", ",".join(keys))["rows"]
        rows = [row | {"keys": row.get("keys") or [row["key"]], "usd": row[field] or 0} for row in rows]
        rows = [row for row in rows if not part or row["keys"][-1] == choice[part]]
        rows = [row for row in rows if row["usd"] or (keys == [key] and row.get("calls"))]
        return {row["keys"][0]: row for row in rows if not row["keys"][0].startswith("(no ")}

    whole = report(home, *flags)
    assert shown["headline"] == usd(sum(row["usd"] for row in rows_by(part).values()) if part else whole["cost_usd"])
    assert len(set(shown["periods"])) == 1
    assert sorted(shown["legend"]) == sorted(usd(row["usd"]) for row in rows_by(choice.get("split", "source")).values())
    for panel, key in (("money", "source"), ("detail", "repo"), ("sessions", "session")):
        key = choice.get(panel, key)
        if key == "branch" or (part and key in PARTS and key != part):
            continue
        rows, table = rows_by(key), shown[panel]
        total = sum(row["usd"] for row in rows.values())
        for line in table["rows"]:
            row = rows.pop(line["id"])
            assert line.get("Cost", line.get("≈ Cost")) == usd(row["usd"]), line
            for title in {"Replies", "Calls"} & set(line):
                assert line[title] == f"{row[title.lower()]:,}", line
        sums = [[f"{len(rows)} more", usd(sum(row["usd"] for row in rows.values()))]] if rows else []
        assert [cells[:2] for cells in table["sums"]] == sums + [["Total", usd(total)]] * (len(table["rows"]) > 1)
    totals, misses = whole["totals"], whole["cache_misses"]
    assert shown["tiles"][:2] == [f"{totals['xp']:,}", f"{totals['replies']:,}"]
    assert shown["tiles"][3] == f"{misses['count']:,} · {usd(misses['cost_usd'])}"
    counters = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    assert shown["tokens"] == [f"{totals[counter]:,}" for counter in counters]


def written_in(home, zone):
    home.env["TZ"] = zone
    home.run(home.binary, "page", "--no-sync", "--out", "page.html")
    return home.path / "page.html"


@pytest.mark.parametrize("engine", ENGINES)
def test_any_range_and_filter_gives_the_reports_figures(home, engine):
    path = written_in(home, ZONES[engine])
    choices = list(generated_choices(home, random.Random(engine)))
    readings = walk(engine, path, [("go", urlencode(choice)) for choice in choices], READ, BROWSERS_ZONE)
    for choice, shown in zip(choices, readings, strict=True):
        print(choice)
        assert_equals_the_report(home, choice, shown)
    assert sum(shown["headline"] != "$0.00" for shown in readings) > CHOICES / 2


@pytest.mark.parametrize("engine", ENGINES)
def test_clicks_narrow_and_back_and_reload_work(home, engine):
    steps_and_keys = [
        (("click", '[data-focus="Range 90d"]'), "range"),
        (("click", '#detail [data-focus="/home/me/shop"]'), "range repo detail"),
        (("click", "#detail tbody .label"), "range repo detail branch"),
        (("click", '[data-focus="series tool results"]'), "range repo detail branch source"),
        (("back",), "range repo detail branch"),
        (("reload",), "range repo detail branch"),
        (("click", '[data-focus="chip Branch"]'), "range repo detail"),
        (("click", "#sessions tbody .label"), "range repo detail open"),
        (("back",), "range repo detail"),
        (("click", "#sessions tbody .label"), "range repo detail open"),
        (("reload",), "range repo detail open"),
        (("click", '[data-focus="close"]'), "range repo detail"),
        (("click", "#time .plot"), "range repo detail from to"),
        (("click", '[data-focus="chip Dates"]'), "range repo detail"),
        (("click", "#sessions tbody .label"), "range repo detail open"),
        (("click", '[data-focus="narrow"]'), "range repo detail session"),
        (("click", '[data-focus="clear"]'), "range detail"),
    ]
    steps = [step for step, _ in steps_and_keys]
    readings = walk(engine, written_in(home, ZONES[engine]), steps, READ, BROWSERS_ZONE)
    for (step, keys), shown in zip(steps_and_keys, readings, strict=True):
        print(step)
        choice = dict(parse_qsl(shown["fragment"]))
        assert " ".join(choice) == keys
        assert len(shown["chips"]) == len(set(choice) - {"range", "detail", "open", "to"})
        assert shown["open"] == (shown["sessions"]["rows"][0]["name"] if "open" in choice else None)
        assert_equals_the_report(home, choice, shown)

    branches = report(home, "90d", "--project", "shop", "--by", "branch")["rows"]
    opened_to = [(line["name"], line["under"], line["Cost"]) for line in readings[1]["detail"]["rows"]]
    assert opened_to == [(row["key"], "shop", usd(row["cost_usd"])) for row in branches]
