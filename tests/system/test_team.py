"""A team's month: the command and the DuckDB queries of docs/machines.md, as they stand there."""

import contextlib
import csv
import json
import random
import re
import runpy
from collections import Counter
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import duckdb
import pytest
from history import NOW, Names, write_session
from home import ROOT, Home

MANUAL = (ROOT / "docs/machines.md").read_text().split("## A team's month\n")[1].split("### A larger company")[0]
(COMMAND,) = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)
VIEW, BY_PERSON, BY_REPOSITORY, BY_MODEL = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)

SHOP, SITE, UNPRICED = "git.example/acme/shop", "git.example/acme/site", "a-gateways-own-model"
ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123"
# Each folder's origin. The last but one is a repository without any, and the last is no repository.
ORIGINS = {
    "private-clone": "git@git.example:acme/shop.git",
    "private-second-clone": "https://private-user:private-password@git.example/Acme/Shop",
    "private-site": "https://git.example/acme/site.git",
    "private-hobby": "git@git.example:private-person/private-hobby.git",
    "private-lookalike": "git@git.example:acme-private/shop.git",
    "private-over-ssh": "me@git.example:/acme/private-folder.git",
    "private-local-origin": "/srv/private-origin.git",
    "private-no-origin": "",
    "private-notes": None,
}
NAMES = Names(branches=("private-branch",), titles=("A private title",), prompt="A private prompt")
# What each sender works in and with. Their files are named for them, and one name has a dot.
TEAM = {
    "a": (tuple(ORIGINS), "claude-opus-4-6"),
    "b.c": (("private-second-clone", "private-no-origin"), "claude-sonnet-4-6"),
    "bedrock": (("private-clone", "private-site"), "us.anthropic.claude-opus-4-6-v1"),
    "profile": (("private-clone",), ARN),
    "gateway": (("private-site",), UNPRICED),
    "on-leave": (("private-clone",), "claude-opus-4-6"),
}
MONTHS = {"2026-09": NOW - timedelta(days=31), "2026-10": NOW}


@dataclass
class Sent:
    month: str
    person: str
    home: Home
    text: str
    # The sender's own reports of that month, by their keys.
    reports: dict[str, Any]


def work(home, dice, folders, model, is_on_leave):
    for name, origin in ORIGINS.items():
        (home.path / name).mkdir()
        if origin is not None:
            home.run("git", "init", "--quiet", name)
        if origin:
            home.run("git", "-C", name, "remote", "add", "origin", origin)
    for folder in folders:
        # In September, in October, across its last midnight, and in November.
        earlier = (NOW - timedelta(days=60), NOW - timedelta(days=30), NOW - timedelta(days=18, minutes=1053))
        for began in (NOW,) if is_on_leave else (*earlier, NOW):
            write_session(home, dice, replace(NAMES, folders=(folder,), models=(model,)), began, turns=5)
    for transcript in home.config.rglob("*.jsonl"):
        # A linked pull request would give a remote to the folders that must have none.
        text = "".join(line for line in transcript.read_text().splitlines(keepends=True) if '"pr-link"' not in line)
        if ".anthropic." in model or model == ARN:
            text = text.replace('"msg_', '"msg_bdrk_')
        transcript.write_text(text.replace("/home/me/", f"{home.path}/"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lead")


@pytest.fixture(scope="module")
def sent(built, folder, tmp_path_factory):
    files = []
    for person, (folders, model) in TEAM.items():
        home = Home(tmp_path_factory.mktemp("sender"))
        home.add_binary(built)
        home.env["PATH"] += f":{home.binary.parent}"
        (home.path / "tally").mkdir()
        (home.path / "tally/config.toml").write_text("keep_titles = true")
        work(home, random.Random(person), folders, model, person == "on-leave")
        for month, now in MONTHS.items():
            home.env["XPTALLY_NOW"] = now.isoformat()
            home.run("sh", "-ec", COMMAND)
            (folder / "team" / month).mkdir(parents=True, exist_ok=True)
            path = (home.path / "usage.csv").rename(folder / "team" / month / f"{person}.csv")
            span = ("--since", month, "--until", month, "--remote", "git.example/acme")
            reports = {keys: home.json("report", *span, "--by", keys) for keys in ("remote", "model,billing")}
            files.append(Sent(month, person, home, path.read_text(), reports))
    return files


@pytest.fixture
def ask(sent, folder):
    with contextlib.chdir(folder), duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(VIEW)
        yield lambda query: database.execute(query).fetchall()


def to_a_hundredth_of_a_cent(dollars):
    """Each row of a file is rounded to a millionth of a dollar."""
    return pytest.approx(dollars, abs=1e-4)


def rows(sent, keys):
    return [(file.person, row) for file in sent for row in file.reports[keys]["rows"] if row["replies"]]


def test_each_persons_cost_is_what_their_own_report_says(sent, ask):
    own = {(file.month, file.person): file.reports["remote"] for file in sent if file.person != "on-leave"}
    answer = {(month, person): (float(usd), xp) for month, person, usd, xp in ask(BY_PERSON)}
    assert len(own) == 10 and all(report["cost_usd"] > 0 for report in own.values())
    assert answer == {
        key: (to_a_hundredth_of_a_cent(report["cost_usd"]), report["totals"]["xp"]) for key, report in own.items()
    }


def test_everyones_clones_add_up_under_one_repository(sent, ask):
    cost = Counter()
    for _, row in rows(sent, "remote"):
        cost[row["key"]] += row["cost_usd"]
    answer = ask(BY_REPOSITORY)
    assert {name: float(usd) for name, usd, _ in answer} == to_a_hundredth_of_a_cent(cost)
    assert {name: people for name, _, people in answer} == {SHOP: 4, SITE: 3}


def test_models_add_up_and_one_without_a_price_is_not_shown_as_free(sent, ask):
    cost, replies = Counter(), Counter()
    for _, row in rows(sent, "model,billing"):
        replies[tuple(row["keys"])] += row["replies"]
        if row["cost_usd"] is not None:
            cost[tuple(row["keys"])] += row["cost_usd"]
    answer = ask(BY_MODEL)
    assert {(model, billing): count for model, billing, _, count in answer} == replies
    priced = {(model, billing): float(usd) for model, billing, usd, _ in answer if usd is not None}
    assert priced == to_a_hundredth_of_a_cent(cost)
    assert {model for model, _, usd, _ in answer if usd is None} == {UNPRICED, ARN.replace("123456789012", "")}
    assert "bedrock" in {billing for _, billing in priced}


def test_no_path_branch_or_title_is_sent(sent):
    ledger = sent[0].home.run(sent[0].home.binary, "export")
    for private in (*ORIGINS, *NAMES.branches, *NAMES.titles):
        assert private in ledger
    for file in sent:
        assert "private" not in file.text.lower() and file.home.path.name not in file.text
        assert "123456789012" not in file.text
        with_slashes = {
            cell for row in csv.reader(file.text.splitlines()) for cell in row if "/" in cell and "abc123" not in cell
        }
        assert with_slashes <= {SHOP, SITE}


def test_the_benchmark_generates_the_columns_that_are_sent(sent):
    assert {file.text.splitlines()[0] for file in sent} == {runpy.run_path(ROOT / "benches/company.py")["HEADER"]}


def test_the_export_page_names_every_type_and_field():
    page = (ROOT / "docs/export.md").read_text()
    released = max((ROOT / "tests/formats").glob("v*/export.jsonl"))
    header, *others = released.read_text().splitlines()
    assert header in page
    names = {name for row in map(json.loads, others[:-1]) for name in (row["type"], *row)}
    assert {
        name for name in names if f"`{name}`" not in page and f"`{name.removeprefix('meter_')}`" not in page
    } == set()
