"""A made-up history of four months, for the page's test and its picture. The same names give the same bytes."""

import json
import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from home import Home

NOW = datetime(2026, 11, 19, 17, 30, tzinfo=UTC)
DAYS = 120
SEED = 7
COMPACTS_AT = 300_000
START_UP = 24_000


@dataclass(frozen=True)
class Names:
    folders: tuple[str, ...] = ("shop", "shop", "shop", "site", "billing", "infra")
    branches: tuple[str, ...] = ("main", "refunds", "search", "checkout-v2", "tax")
    titles: tuple[str, ...] = (
        "Speed up the product search",
        "Add partial refunds",
        "Fix tax on refunds",
        "Rewrite the pricing page",
        "Upgrade the payment client",
        "Add an RSS feed",
        "Find the slow checkout query",
        "Move the nightly jobs to a queue",
        "Test the invoice export",
    )
    tools: tuple[str, ...] = ("Read", "Read", "Read", "Bash", "Bash", "Edit", "Grep", "mcp__docs__search")
    files: tuple[str, ...] = ("src/cart.ts", "src/cart.ts", "src/tax.ts", "db/schema.sql", "package.json", "README.md")
    commands: tuple[str, ...] = ("npm test", "npm test", "git diff", "psql shop", "docker logs web")
    models: tuple[str, ...] = ("claude-opus-4-6",) * 3 + ("claude-sonnet-4-6",)
    agent: str = "Explore"
    hook: str = "UserPromptSubmit"
    prompt: str = "Go on with the next step."


class Thread:
    """The records of a session's main transcript, or of one subagent's."""

    def __init__(self, dice: random.Random, names: Names, time: datetime, model: str, common: dict[str, Any]) -> None:
        self.dice, self.names, self.time, self.model, self.common = dice, names, time, model, common
        self.records: list[dict[str, Any]] = []
        self.cached, self.context = 0, START_UP

    def new_id(self) -> str:
        return f"{self.dice.getrandbits(64):016x}"

    def add(self, kind: str, **fields: Any) -> None:
        self.time += timedelta(seconds=self.dice.randrange(2, 18))
        self.records.append({"type": kind, "uuid": self.new_id(), "timestamp": self.time.isoformat()} | self.common)
        self.records[-1] |= fields

    def reply(self, block: dict[str, Any], stop_reason: str) -> None:
        output = self.dice.randrange(100, 1200)
        usage = {"input_tokens": 3, "output_tokens": output, "cache_read_input_tokens": self.cached}
        usage["cache_creation_input_tokens"] = self.context - self.cached
        message = {"id": f"msg_{self.new_id()}", "model": self.model, "content": [block], "stop_reason": stop_reason}
        self.add("assistant", message=message | {"role": "assistant", "usage": usage})
        self.cached, self.context = self.context, self.context + output

    def work(self) -> None:
        for _ in range(self.dice.randrange(2, 7)):
            call, size = self.new_id(), self.dice.randrange(300, 12_000)
            tool, file = (
                self.dice.choice(self.names.tools),
                f"{self.common['cwd']}/{self.dice.choice(self.names.files)}",
            )
            command = self.dice.choice(self.names.commands)
            given = {"Bash": {"command": command}, "Read": {"file_path": file}, "Edit": {"file_path": file}}
            self.reply({"type": "tool_use", "id": call, "name": tool, "input": given.get(tool, {})}, "tool_use")
            result = {"type": "tool_result", "tool_use_id": call, "content": "x" * size}
            self.add("user", message={"role": "user", "content": [result]}, toolUseResult={})
            self.context += size * 2 // 5
        self.reply({"type": "text", "text": "Done."}, "end_turn")

    def turn(self, after_a_break: bool) -> None:
        if after_a_break:
            self.time, self.cached = self.time + timedelta(minutes=25), 0
        self.add("user", message={"role": "user", "content": self.names.prompt}, promptId=self.new_id())
        reminder = f"<system-reminder>\n{'Keep to the house style. ' * 100}\n</system-reminder>"
        hook = {"type": "hook_additional_context", "hookName": self.names.hook}
        self.add("attachment", attachment=hook, rendered=[{"content": reminder}])
        self.context += 1300
        self.work()
        if self.context > COMPACTS_AT:
            sizes = {"trigger": "auto", "preTokens": self.context, "postTokens": 9000}
            self.add("system", subtype="compact_boundary", compactMetadata=sizes)
            self.cached, self.context = 0, START_UP + 18_000

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in self.records))


def write_session(
    home: Home, dice: random.Random, names: Names, began: datetime, turns: int, breaks: float = 0.07
) -> Path:
    session = "-".join(f"{dice.getrandbits(4 * digits):0{digits}x}" for digits in (8, 4, 4, 4, 12))
    folder, branch = dice.choice(names.folders), dice.choice(names.branches)
    common = {"sessionId": session, "cwd": f"/home/me/{folder}", "gitBranch": branch, "version": "2.1.358"}
    path = home.config / "projects/-home-me" / f"{session}.jsonl"
    main = Thread(dice, names, began, dice.choice(names.models), common)
    for turn in range(turns):
        main.turn(after_a_break=dice.random() < breaks)
        if turn % 8 == 3:
            agent = {"isSidechain": True, "agentId": main.new_id(), "attributionAgent": names.agent}
            subagent = Thread(dice, names, main.time, "claude-haiku-4-5", common | agent)
            subagent.work()
            subagent.write(path.with_suffix("") / f"subagents/agent-{agent['agentId']}.jsonl")
    if branch != "main" and dice.random() < 0.3:
        number, repository = dice.randrange(100, 999), f"acme/{folder}"
        main.add("pr-link", prNumber=number, prRepository=repository, prUrl=f"https://host/{repository}/pull/{number}")
    main.records.append({"type": "ai-title", "aiTitle": dice.choice(names.titles), "sessionId": session})
    main.write(path)
    return path


def read_limits(home: Home, transcript: Path, **used: int) -> None:
    """Runs a status line just after the transcript's last reply."""
    home.env["XPTALLY_NOW"] = json.loads(transcript.read_text().splitlines()[-2])["timestamp"]
    resets = {"five_hour": NOW + timedelta(hours=2, minutes=30), "seven_day": NOW + timedelta(days=2, hours=15)}
    limits = {name: {"used_percentage": used[name], "resets_at": int(resets[name].timestamp())} for name in used}
    payload = {"session_id": transcript.stem, "transcript_path": str(transcript), "rate_limits": limits}
    # On a busy machine the status line would not read all of the transcript in its time, and so not know the reply.
    home.run(home.binary, "backfill")
    home.run(home.binary, "statusline", stdin=json.dumps(payload))


def write_history(home: Home, names: Names) -> None:
    """It leaves the home's clock at the history's end."""
    dice = random.Random(SEED)
    for ago in range(DAYS, 0, -1):
        day = NOW.replace(hour=8) - timedelta(days=ago)
        for number in range(dice.choice((0, 0, 1) if day.weekday() >= 5 else (1, 2, 2) if ago < 20 else (1, 1, 2))):
            turns = dice.choice((10, 14, 18, 24) if ago < 20 else (8, 12, 16, 20))
            began = day + timedelta(hours=4 * number, minutes=dice.randrange(120))
            transcript = write_session(home, dice, names, began, turns)
            if ago < 4:
                read_limits(home, transcript, seven_day=68 - 17 * ago + 5 * number)
    for minutes, five_hour, seven_day in ((115, 14, 68), (70, 26, 70), (25, 38, 71)):
        transcript = write_session(home, dice, names, NOW - timedelta(minutes=minutes), 10, breaks=0)
        read_limits(home, transcript, five_hour=five_hour, seven_day=seven_day)
    home.env["XPTALLY_NOW"] = NOW.isoformat()
