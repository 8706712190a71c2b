#!/usr/bin/env python3
"""Generates a Claude Code history of any size, with known totals in OUT/truth.json.

It has the shapes that trip counters up: usage repeated on every block's line, partial output counts, forks that
copy replies, subagents, and errors logged as replies. It has the facts that the ledger keeps: turns, tool calls,
branches, types of agent, cache misses and the client's own meter. The proportions are guesses, so it is for speed and
scale. The same arguments give the same bytes.
"""

import argparse
import json
import os
import random
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

COUNTERS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
METER_COUNTERS = ("inputTokens", "outputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
# What naming a session uses. It is on the client's meter and in no reply.
TITLE_USAGE = (400, 12, 0, 0)
MAIN_MODELS = ["claude-opus-4-6"] * 3 + ["claude-sonnet-4-6"] * 2 + ["claude-sonnet-4-5-20250929"]
SUBAGENT_MODELS = ["claude-haiku-4-5-20251001", "claude-sonnet-4-6"]
REMINDER = "\\n<system-reminder>\\nA note for the model.\\n</system-reminder>\\n"
CODE = (
    'fn let mut self impl return match Some(x) None => { } "path" \\ Result<T> error '
    "value index buffer the of and // é → 日本 0x1f test assert_eq!(a, b); if else for"
)
LEAN_SHARE = 0.2
TOOLS = ["Read"] * 4 + ["Bash"] * 4 + ["Edit"] * 2 + ["Grep", "Glob", "Write", "mcp__docs__search"]
COMMANDS = ["cargo test", "cargo build", "git diff", "git status", "ls -la", "npm run lint", "rg todo"]
FILES_A_PROJECT = 300
AGENT_TYPES = ["Explore", "general-purpose", "Plan"]
MISS_RATE = 0.02
REPEATED = 4

Usage = tuple[int, ...]


@dataclass(frozen=True)
class Row:
    line: str
    seconds: float
    uuid: str
    reminder: bool
    reply: tuple[str, str, Usage] | None


class Dice(random.Random):
    def __init__(self, seed: int, lean: bool, progress: bool) -> None:
        super().__init__(seed)
        self.lean, self.progress = lean, progress
        lines = (" ".join(self.choices(CODE.split(), k=12)) + "\n" for _ in range(20_000))
        self.escaped_lines = [json.dumps(line, ensure_ascii=False)[1:-1] for line in lines]

    def text(self, size: int) -> str:
        count = 1 if self.lean else max(1, size // 65)
        start = self.randrange(len(self.escaped_lines) - count + 1)
        return "".join(self.escaped_lines[start : start + count])

    def hex(self, digits: int) -> str:
        return f"{self.getrandbits(4 * digits):0{digits}x}"

    def uuid(self) -> str:
        h = self.hex(32)
        return f"{h[:8]}-{h[8:12]}-4{h[13:16]}-a{h[17:20]}-{h[20:]}"


class Conversation:
    """The rows of one transcript, timed from 0."""

    def __init__(self, dice: Dice, size: int, session: str, cwd: str, model: str, agent: str = "") -> None:
        self.dice, self.cwd, self.model, self.agent = dice, cwd, model, agent
        self.rows: list[Row] = []
        self.size, self.clock, self.context = 0, 0.0, 0
        self.session, self.start_time = session, 1_700_000_000_000 + dice.getrandbits(36)
        self.used: Usage = TITLE_USAGE
        branch = dice.choice(("main", "main", f"feature/{dice.randrange(40)}"))
        self.common = (
            f'"isSidechain":{json.dumps(bool(agent))},"userType":"external","cwd":"{cwd}","sessionId":"{session}",'
            f'"version":"2.1.100","entrypoint":"cli","gitBranch":"{branch}"'
        )
        if agent:
            self.common += f',"agentId":"{agent}","attributionAgent":"{dice.choice(AGENT_TYPES)}"'
        turn_ended = True
        while self.size < size:
            if turn_ended:
                prompt = f'"message":{{"role":"user","content":"{dice.text(200)}"}}'
                self.add(f'"type":"user","promptId":"{dice.uuid()}",{prompt}')
            if dice.random() < 0.01:
                block = '{"type":"text","text":"No response requested."}'
                self.add_block(dice.uuid(), "<synthetic>", block, (0, 0, 0, 0), '"stop_sequence"')
            turn_ended = dice.random() < 0.12
            calls = [] if turn_ended else ["toolu_01" + dice.hex(22) for _ in range(dice.choice((1, 1, 1, 2, 3)))]
            self.add_reply(calls)
            for call in calls:
                self.add_result(call)
            if turn_ended and not agent:
                self.add_meter()

    def add(self, body: str, reminder: bool = False, reply: tuple[str, str, Usage] | None = None) -> None:
        uuid, parent = self.dice.uuid(), f'"{self.rows[-1].uuid}"' if self.rows else "null"
        line = f'{{"parentUuid":{parent},{self.common},"uuid":"{uuid}","timestamp":"@TIME@",{body}}}\n'
        self.clock += self.dice.uniform(0.2, 4)
        self.size += len(line)
        self.rows.append(Row(line, self.clock, uuid, reminder, reply))

    def add_block(self, key: str, model: str, block: str, usage: Usage, stop: str) -> None:
        fresh, output, write, read = usage
        short, long = (write, 0) if self.agent else (0, write)
        self.add(
            f'"type":"assistant","requestId":"req_011C{key[-20:]}","message":{{"model":"{model}","id":"{key}",'
            f'"type":"message","role":"assistant","content":[{block}],"stop_reason":{stop},"stop_sequence":null,'
            f'"usage":{{"input_tokens":{fresh},"cache_creation_input_tokens":{write},"cache_read_input_tokens":{read},'
            f'"cache_creation":{{"ephemeral_5m_input_tokens":{short},"ephemeral_1h_input_tokens":{long}}},'
            f'"output_tokens":{output},"service_tier":"standard"}}}}',
            reply=(key, model, usage),
        )

    def add_reply(self, calls: list[str]) -> None:
        dice = self.dice
        read = self.context if self.context <= 170_000 else 0
        write = dice.randint(100, 4000) if read else dice.randint(12_000, 25_000)
        if read and dice.random() < MISS_RATE:
            self.clock += dice.choice((0, 4000))
            read, write = 0, read + write
        fresh, output = dice.randint(1, 12), int(dice.lognormvariate(5.8, 1)) + 20
        self.context = read + write
        self.spend((fresh, output, write, read))
        blocks = []
        if dice.random() < 0.5:
            blocks.append(f'{{"type":"thinking","thinking":"{dice.text(600)}","signature":"{dice.hex(200)}"}}')
        if not calls or dice.random() < 0.6:
            blocks.append(f'{{"type":"text","text":"{dice.text(300)}"}}')
        blocks += [self.tool_use(call) for call in calls]
        earlier, shape = len(blocks) - 1, dice.random()
        if earlier and shape < 0.03:
            outputs = [output] * earlier + [8]
        else:
            outputs = [7 if shape < 0.6 else output] * earlier + [output]
        key, stop = "msg_01" + dice.hex(22), '"tool_use"' if calls else '"end_turn"'
        for block, so_far in zip(blocks, outputs, strict=True):
            self.add_block(key, self.model, block, (fresh, so_far, write, read), stop if so_far == output else "null")

    def tool_use(self, call: str) -> str:
        tool = self.dice.choice(TOOLS)
        if tool == "Bash":
            given = f'"command":"{self.dice.choice(COMMANDS)}"'
        else:
            # A few files are read often, and many now and then.
            given = f'"file_path":"{self.cwd}/src/f{int(FILES_A_PROJECT * self.dice.random() ** 3)}.rs"'
        return f'{{"type":"tool_use","id":"{call}","name":"{tool}","input":{{{given}}}}}'

    def spend(self, usage: Usage) -> None:
        self.used = tuple(before + more for before, more in zip(self.used, usage, strict=True))

    def add_meter(self) -> None:
        """A `cost-state` record has no id and no time, so it takes those of the row before it."""
        usage = {self.model: dict(zip(METER_COUNTERS, self.used, strict=True))}
        record = {"type": "cost-state", "sessionId": self.session, "startTime": self.start_time, "modelUsage": usage}
        line = json.dumps(record, separators=(",", ":")) + "\n"
        self.size += len(line)
        self.rows.append(replace(self.rows[-1], line=line, reminder=False, reply=None))

    def add_result(self, call: str) -> None:
        text, reminder = (
            self.dice.text(min(400_000, int(self.dice.lognormvariate(7.6, 1.3)))),
            self.dice.random() < 0.15,
        )
        self.add(
            f'"type":"user","message":{{"role":"user","content":[{{"tool_use_id":"{call}","type":"tool_result",'
            f'"content":"{text}{REMINDER * reminder}"}}]}},'
            f'"toolUseResult":{{"type":"text","file":{{"filePath":"{self.cwd}/src/a.rs","content":"{text}"}}}}',
            reminder,
        )

    def relay(self, agent: "Conversation") -> None:
        """Repeats each of a subagent's records in a progress record, with those before it, as clients of 2.1 did."""
        inner = [row.line.replace('"timestamp":"@TIME@",', "").rstrip() for row in agent.rows]
        for number, row in enumerate(agent.rows):
            earlier = ",".join(inner[max(0, number - REPEATED) : number])
            data = f'"type":"agent_progress","agentId":"{agent.agent}","message":{inner[number]}'
            self.add(f'"type":"progress","data":{{{data},"normalizedMessages":[{earlier}]}}', reply=row.reply)

    def ending_at(self, end: float) -> list[Row]:
        return [replace(row, seconds=row.seconds - self.clock + end) for row in self.rows]


class History:
    def __init__(self, out: Path, dice: Dice) -> None:
        self.out, self.dice, self.bytes = out, dice, 0
        # By id: the largest usage, the day of the first line, and the day of the line with that usage.
        self.replies: dict[str, tuple[Usage, str, str]] = {}
        self.reminders: set[str] = set()

    def write(self, path: Path, rows: list[Row]) -> None:
        lines = []
        for row in rows:
            stamp = datetime.fromtimestamp(row.seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            lines.append(row.line.replace("@TIME@", stamp, 1))
            if row.reminder:
                self.reminders.add(row.uuid)
            if row.reply and any(row.reply[2]):
                key, _, usage = row.reply
                best, day, best_day = self.replies.get(key, (usage, stamp[:10], stamp[:10]))
                if sum(usage) > sum(best):
                    best, best_day = usage, stamp[:10]
                self.replies[key] = (best, min(day, stamp[:10]), best_day)
        path.parent.mkdir(parents=True, exist_ok=True)
        self.bytes += path.write_bytes("".join(lines).encode())
        os.utime(path, (rows[-1].seconds, rows[-1].seconds))

    def add_session(self, size: int, project: int, end: float, subagents: int, fork: bool = False) -> Path:
        dice, cwd = self.dice, f"/home/dev/proj{project}"
        session, model, folder = dice.uuid(), dice.choice(MAIN_MODELS), self.out / "projects" / cwd.replace("/", "-")
        share = LEAN_SHARE if dice.lean else 1
        main = Conversation(dice, int(size * share), session, cwd, model)
        for _ in range(subagents):
            agent, own_size = "a" + dice.hex(16), int(min(size // 5, dice.randint(50_000, 600_000)) * share)
            talk = Conversation(dice, own_size, session, cwd, dice.choice(SUBAGENT_MODELS), agent)
            self.write(folder / session / "subagents" / f"agent-{agent}.jsonl", talk.ending_at(end))
            main.spend(talk.used)
            if dice.progress:
                main.relay(talk)
        main.add_meter()
        rows = main.ending_at(end)
        self.write(folder / f"{session}.jsonl", rows)
        if fork:
            new = dice.uuid()
            copied = [
                replace(row, line=row.line.replace(session, new, 1)) for row in rows[: dice.randint(1, len(rows))]
            ]
            talk = Conversation(dice, int(size * share) // 3, new, cwd, model)
            self.write(folder / f"{new}.jsonl", copied + talk.ending_at(end + talk.clock))
        return folder / f"{session}.jsonl"

    def truth(self) -> dict[str, object]:
        tags = {"reminders": {"system-reminder": len(self.reminders)}, "mentions": {}}
        return {
            "totals": totals(usage for usage, _, _ in self.replies.values()) | tags,
            "by_day_utc": by_day((day, usage) for usage, day, _ in self.replies.values()),
            "by_day_of_largest_line": by_day((day, usage) for usage, _, day in self.replies.values()),
        }


def by_day(replies: Iterable[tuple[str, Usage]]) -> dict[str, dict[str, int]]:
    days: dict[str, list[Usage]] = defaultdict(list)
    for day, usage in replies:
        days[day].append(usage)
    return {day: totals(usages) for day, usages in sorted(days.items())}


def totals(usages: Iterable[Usage]) -> dict[str, int]:
    columns = list(zip(*usages, strict=True))
    sums = [sum(column) for column in columns]
    return {"replies": len(columns[0]), **dict(zip(COUNTERS, sums, strict=True)), "xp": sum(sums[:3])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--mb", type=float, default=0, help="add past sessions up to this size")
    parser.add_argument("--replies", type=int, default=0, help="add past sessions up to this many replies")
    parser.add_argument("--active-mb", type=float, default=1, help="the size of the newest session's transcript")
    parser.add_argument("--subagents", type=int, default=2, help="the newest session's subagents")
    parser.add_argument("--lean", action="store_true", help="little text, for many replies in few bytes")
    parser.add_argument("--progress", action="store_true", help="repeat subagents' records in progress records")
    parser.add_argument("--files", type=int, default=0, help="add sessions of one turn, a file each")
    parser.add_argument("--days", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--end", type=int, default=int(time.time()), help="the Unix time of the newest line")
    args = parser.parse_args()
    if (args.out / "projects").exists():
        parser.error("OUT/projects already exists")
    dice = Dice(args.seed, args.lean, args.progress)
    history, target = History(args.out, dice), int(args.mb * 1e6)
    active = history.add_session(int(args.active_mb * 1e6), 0, args.end, args.subagents)
    while history.bytes < target or len(history.replies) < args.replies:
        size = min(int(dice.lognormvariate(13.2, 1.2)), 40_000_000) + 5000
        end = args.end - 7200 - dice.uniform(0, args.days * 86_400)
        history.add_session(size, dice.randrange(12), end, dice.choice((0, 0, 1, 2, 4)), fork=dice.random() < 0.1)
    for number in range(args.files):
        history.add_session(5, number % 200, args.end - 7200 - dice.uniform(0, args.days * 86_400), 0)
    truth = history.truth() | {"bytes": history.bytes, "active": str(active.relative_to(args.out))}
    (args.out / "truth.json").write_text(json.dumps(truth, indent=1))


if __name__ == "__main__":
    main()
