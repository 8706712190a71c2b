#!/usr/bin/env python3
"""Times the ClickHouse statements of docs/machines.md over a generated year of a company's CSV files.

It needs `chdb` from PyPI, which no other check does. It stops unless every sum is the generator's.
"""

import argparse
import contextlib
import csv
import importlib
import io
import os
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

MANUAL = Path(__file__).resolve().parent.parent / "docs/machines.md"
# As `report --by day,remote,model,billing --csv` has them.
HEADER = (
    "day,remote,model,billing,replies,input_tokens,output_tokens,cache_creation_input_tokens,"
    "cache_read_input_tokens,xp,reminders,mentions,subagent_replies,subagent_xp,unfinished_replies,cost_usd,"
    "unpriced_models,cache_misses,cache_miss_tokens,cache_miss_cost_usd,cache_miss_unknown_replies,input_cost_usd,"
    "output_cost_usd,cache_write_cost_usd,cache_read_cost_usd,web_search_cost_usd"
)
# Dollars for a million input tokens. The other prices are multiples of it.
MODELS = {"claude-opus-4-6": 5, "claude-sonnet-4-6": 3, "claude-haiku-4-5": 1}
BILLINGS = ("subscription", "subscription", "api", "bedrock", "vertex")
REPOSITORIES = [f"git.example/acme/service-{number}" for number in range(300)]
YEAR = [date(2026, 1, 1) + timedelta(days=number) for number in range(365)]


@dataclass
class Company:
    files: int = 0
    rows: int = 0
    bytes: int = 0
    # By the name of each person, repository and model.
    micro_usd: Counter[str] = field(default_factory=Counter)


def dollars(micro_usd: int) -> str:
    return f"{micro_usd // 1_000_000}.{micro_usd % 1_000_000:06}"


def figures(dice: random.Random, model: str) -> tuple[dict[str, object], int]:
    """One row's columns other than its keys, and its cost in millionths of a dollar."""
    replies, price = dice.randrange(5, 300), MODELS[model]
    fresh, output = replies * 3, replies * dice.randrange(200, 900)
    written, read = replies * dice.randrange(1000, 6000), replies * dice.randrange(30_000, 150_000)
    parts = {"input": fresh * price, "output": output * price * 5}
    parts |= {"cache_write": written * price * 5 // 4, "cache_read": read * price // 10, "web_search": 0}
    row: dict[str, object] = {f"{name}_cost_usd": dollars(cost) for name, cost in parts.items()}
    row |= {"replies": replies, "input_tokens": fresh, "output_tokens": output, "xp": fresh + output + written}
    row |= {"cache_creation_input_tokens": written, "cache_read_input_tokens": read}
    row |= {"cost_usd": dollars(sum(parts.values())), "unpriced_models": "", "cache_miss_cost_usd": dollars(0)}
    return row, sum(parts.values())


def work(dice: random.Random, days: list[date], repositories: list[str]) -> Iterator[tuple[date, str, str]]:
    """Nine weekdays in ten and one weekend day in ten, each in up to three repositories with up to three models."""
    for day in days:
        if dice.random() < (0.9 if day.weekday() < 5 else 0.1):
            for repository in dice.sample(repositories, dice.randint(1, 3)):
                for model in dice.sample(list(MODELS), dice.randint(1, 3)):
                    yield day, repository, model


def generate(folder: Path, people: int) -> Company:
    company, dice = Company(), random.Random(1)
    for number in range(people):
        person, billing = f"person-{number}", dice.choice(BILLINGS)
        repositories = [*dice.sample(REPOSITORIES, 5), "(none)"]
        for month in range(1, 13):
            text = io.StringIO()
            writer = csv.DictWriter(text, HEADER.split(","), restval=0, lineterminator="\n")
            writer.writeheader()
            for day, repository, model in work(dice, [day for day in YEAR if day.month == month], repositories):
                row, cost = figures(dice, model)
                writer.writerow(row | {"day": day, "remote": repository, "model": model, "billing": billing})
                company.micro_usd.update(dict.fromkeys((person, repository, model), cost))
                company.rows += 1
            path = folder / f"team/{YEAR[0].year}-{month:02}/{person}.csv"
            path.parent.mkdir(parents=True, exist_ok=True)
            company.bytes += path.write_text(text.getvalue())
            company.files += 1
    return company


def statements() -> list[str]:
    section = MANUAL.read_text().split("with ClickHouse\n")[1].split("\n#")[0]
    return re.findall(r"```sql\n(.*?)```", section, re.DOTALL)


def measure(company: Company, runs: int) -> None:
    """Each run loads the files into a new table, and asks it once."""
    load, question = statements()
    session = importlib.import_module("chdb.session").Session("database")
    print(f"ClickHouse {str(session.query('SELECT version()', 'TSV')).strip()}, {os.cpu_count()} cores")
    loads, questions = [], []
    for _ in range(runs):
        session.query("DROP TABLE IF EXISTS usage SYNC")
        began = time.perf_counter()
        session.query(load)
        loaded = time.perf_counter()
        answer = str(session.query(question, "CSV"))
        loads.append(loaded - began)
        questions.append(time.perf_counter() - loaded)
        sums = {"".join(keys): Decimal(usd) * 1_000_000 for *keys, usd in csv.reader(answer.splitlines())}
        if sums != dict(company.micro_usd):
            raise SystemExit("ClickHouse's sums are not the generator's")
    session.close()
    for name, seconds in (("load", loads), ("query", questions)):
        print(f"{name}: best of {runs} {min(seconds):.3f} s, worst {max(seconds):.3f} s")
    print(f"load average over the last minute: {os.getloadavg()[0]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        company = generate(Path(folder), args.people)
        print(f"{args.people:,} people: {company.files:,} files, {company.rows:,} rows, {company.bytes / 1e6:.0f} MB")
        measure(company, args.runs)


if __name__ == "__main__":
    main()
