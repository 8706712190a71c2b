"""Sources and what-ifs on real transcripts, against a second implementation that works from an export."""

import json
import sys

import pytest
from home import COUNTERS
from test_data import FOLDERS, SHARED

HISTORIES = [folder for folder in FOLDERS if folder.parent.name == "transcripts"]


def context_size(line):
    """A resumed copy can give replies one time. The smaller context came first, and the reference keeps their order."""
    row = json.loads(line)
    return sum(row.get(name) or 0 for name in COUNTERS if name != "output_tokens")


def figures(advice):
    """The savings under the reference's names."""
    saved = {}
    for item in advice["advice"] + advice["rejected"]:
        if item["basis"] == "same_work":
            saved |= {f"{item['id']}_{end}": usd for end, usd in item["saved_usd"].items()}
        elif "cache" in item["id"]:
            saved[item["id"]] = item["saved_usd"]["low"]
    return saved


@pytest.mark.parametrize("folder", HISTORIES, ids=lambda folder: folder.name)
def test_sources_and_savings_agree_with_the_reference(home, built, folder):
    home.binary = built
    home.json("backfill", folder / "projects")
    export = "\n".join(sorted(home.run(home.binary, "export").splitlines(), key=context_size))
    reference = json.loads(home.run(sys.executable, "-B", SHARED / "harness/costs.py", stdin=export))
    advice = home.json("advise", "--since", "2020")
    assert advice["cost_usd"] == pytest.approx(home.json("report")["cost_usd"], rel=1e-9)
    rows = home.json("report", "--by", "source")["rows"]
    assert {row["key"]: row["cost_usd"] for row in rows} == pytest.approx(advice["sources"], rel=1e-9)

    for name in advice["sources"].keys() | reference["sources"].keys():
        assert advice["sources"].get(name, 0) == pytest.approx(reference["sources"].get(name, 0), abs=1e-3), name

    ours, theirs = figures(advice), reference["saved"]
    for name in ours.keys() | theirs.keys():
        share = ours.get(name, 0) / advice["cost_usd"]
        assert share == pytest.approx(theirs.get(name, 0) / reference["bill"], abs=0.01), name
