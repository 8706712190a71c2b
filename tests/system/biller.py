"""Makes the mock follow a script, and bill each request by its real size, with a prompt cache."""

import json
from pathlib import Path

import mock_api
import pytest
from client import Client
from mock_api import SUMMARY, Json, say

BYTES_PER_TOKEN = 2.5
PROMPT = "Follow the script."
# Each call of this command is billed as this much output, which then stays in the context.
GROW, GROWTH = "echo grow", 10_000
# A summary is billed as a real one is, and so are what it leaves and the work that is then done again.
SUMMARY_TOKENS, AFTER_SUMMARY, REWORK = 5_000, 18_000, 20_000


def call(name: str, **arguments: object) -> Json:
    return {"type": "tool_use", "name": name, "input": arguments}


class Biller:
    def __init__(self, client: Client, monkeypatch: pytest.MonkeyPatch) -> None:
        self.client, self.usual_plan = client, mock_api.plan
        self.script: list[Json] = []
        self.requests: dict[int, Json] = {}
        self.cached: dict[str, int] = {}
        self.compactions = 0
        monkeypatch.setattr(mock_api, "plan", self.plan)
        monkeypatch.setattr(mock_api, "usage_for", self.usage_for)
        monkeypatch.setattr(mock_api, "SECONDS_BETWEEN_BLOCKS", 0)

    def run(self, *script: Json, flags: tuple[str, ...] = ()) -> float:
        """Runs one session on a cold cache, and returns what the client says that it cost."""
        self.script, self.requests, self.cached, self.compactions = list(script), {}, {}, 0
        result = json.loads(self.client.cli("-p", PROMPT, "--output-format", "json", *flags))
        assert not self.script and not result["is_error"], result
        return float(result["total_cost_usd"])

    def threads(self) -> list[Json]:
        """The first request of the main thread, and then of each subagent."""
        firsts: dict[str, Json] = {}
        for request in self.requests.values():
            if request.get("tools"):
                firsts.setdefault(thread_of(request), request)
        return list(firsts.values())

    def plan(self, request: Json, number: int, notes: Path) -> tuple[str, list[Json]]:
        self.requests[number] = request
        kind, content = self.usual_plan(request, number, notes)
        if SUMMARY in json.dumps(content):
            self.compactions += 1
            return "summary", content
        is_main = any(text in thread_of(request) for text in (PROMPT, SUMMARY))
        if kind != "unlogged" and is_main and self.script:
            step = self.script.pop(0)
            return "grow" if GROW in json.dumps(step) else "scripted", [step | {"id": f"toolu_mock_{number}"}]
        return kind, content if kind == "unlogged" else [say("Finished.")]

    def usage_for(self, number: int, kind: str) -> Json:
        request = self.requests[number]
        text = json.dumps([request.get(part) for part in ("tools", "system", "messages")], ensure_ascii=False)
        context = round(len(text.encode()) / BYTES_PER_TOKEN)
        context += GROWTH * text.count(f'"command": "{GROW}"') + AFTER_SUMMARY * (SUMMARY in text)
        thread = thread_of(request)
        if SUMMARY in text and self.cached.get(thread):
            context += REWORK
        read = min(context, self.cached.get(thread, 0))
        if SUMMARY in text and not read:
            read = round(len(json.dumps(request["tools"])) / BYTES_PER_TOKEN)
        self.cached[thread] = 0 if kind == "summary" else context
        lifetime = "1h" if '"ttl": "1h"' in text else "5m"
        written = dict.fromkeys(("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"), 0)
        return {
            "input_tokens": 0,
            "output_tokens": {"summary": SUMMARY_TOKENS, "grow": GROWTH}.get(kind, 50),
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": context - read,
            "cache_creation": written | {f"ephemeral_{lifetime}_input_tokens": context - read},
            "speed": request.get("speed", "standard"),
        }


def thread_of(request: Json) -> str:
    blocks = mock_api.blocks_of(request["messages"][0])
    return "\n".join(block.get("text", "") for block in blocks)
