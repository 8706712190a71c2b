"""Holds our daily rows and cost to the generator's and to ccusage's."""

import json
import math
import sys

from corpus import COUNTERS
from machine import Machine, truth
from timing import Case

CCUSAGE_COUNTERS = ("inputTokens", "outputTokens", "cacheCreationTokens", "cacheReadTokens")


def check_days(machine: Machine, ccusage: Case) -> None:
    """Our days and costs must be ccusage's, except that it dates a reply by its largest line and we by its first."""
    report, theirs, known = (
        machine.json("report", "--by", "day"),
        json.loads(ccusage.output()),
        truth(machine.histories[0]),
    )
    our_days, their_days = {row["key"]: row for row in report["rows"]}, {row["date"]: row for row in theirs["daily"]}
    costs = [(report["cost_usd"], theirs["totals"]["totalCost"])]
    for day, by_first in known["by_day_utc"].items():
        our_day, their_day, by_largest = our_days[day], their_days[day], known["by_day_of_largest_line"][day]
        for name, their_name in zip(COUNTERS, CCUSAGE_COUNTERS, strict=True):
            if (our_day[name], their_day[their_name]) != (by_first[name], by_largest[name]):
                raise SystemExit(f"{day} differs from the generator: ours is {our_day}, ccusage's {their_day}")
        if by_first == by_largest:
            costs.append((our_day["cost_usd"], their_day["totalCost"]))
    if not all(math.isclose(ours, other, rel_tol=1e-9) for ours, other in costs):
        raise SystemExit(f"costs differ from ccusage's: {costs}")
    days = f"{len(costs) - 1} of {len(their_days)} days"
    print(f"Total cost and {days} equal ccusage's (any others share a reply).", file=sys.stderr)
