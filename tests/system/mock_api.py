"""A loopback mock of the Anthropic Messages API that keeps every request and what it billed.

The last `DO:<word>` in the user's text scripts the reply:
  text (default)  thinking and text
  tools           two tool calls, then a final text
  agent           a subagent that does `work`, which is `tools` at a pace that outlasts its parent's turn
  background      the same, and the subagent is asked to run in the background
  errand          a subagent in the background that does `step`: a tool call each time that the test allows one
  skill, mcp      one call of the skill kit:tidy, or of the MCP tool mcp__toy__ping
  slow            text, after some seconds
  big             text, on a context of 330k tokens
  full            text, on a context so large that the client compacts before the next turn
"""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# The pace of a real stream, at which Stop fires before the reply is in the transcript.
SECONDS_BETWEEN_BLOCKS = 0.2
CONTEXTS = {"big": 330_000, "full": 990_000}
SUMMARY = "Mock summary. It keeps kept_name."
SLOWER = {"slow": 3, "work": 1.5}


def blocks_of(message: Json) -> list[Json]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def say(text: str) -> Json:
    return {"type": "text", "text": text}


def plan(request: Json, number: int, notes: Path) -> tuple[str, list[Json]]:
    """The kind of a request, and the content that answers it."""
    last = blocks_of([message for message in request["messages"] if message["role"] == "user"][-1])
    text = "\n".join(block.get("text", "") for block in last)
    think = {"type": "thinking", "thinking": "thinking", "signature": "c2ln"}

    def call(index: int, name: str, **arguments: object) -> Json:
        return {"type": "tool_use", "id": f"toolu_mock_{number}_{index}", "name": name, "input": arguments}

    if "<summary>" in text and "summary of" in text:
        return "unlogged", [say(f"<analysis>a</analysis><summary>{SUMMARY}</summary>")]
    if "SUGGESTION MODE" in text or not request.get("tools"):
        return "unlogged", [say('{"title": "Mock title"}')]
    word = (re.findall(r"DO:(\w+)", text) or ["text"])[-1]
    if word in ("tools", "work"):
        return word, [think, call(0, "Bash", command="echo hello"), call(1, "Read", file_path=str(notes))]
    if "DO:step" in json.dumps(request["messages"][0]):
        return "step", [call(0, "Bash", command="echo hello")]
    if word == "skill":
        return word, [call(0, "Skill", skill="kit:tidy")]
    if word == "mcp":
        return word, [call(0, "mcp__toy__ping")]
    if word in ("agent", "background", "errand"):
        task = "DO:step" if word == "errand" else "DO:work"
        job: Json = {"description": "Mock job", "prompt": task, "subagent_type": "general-purpose"}
        if word != "agent":
            job |= {"run_in_background": True}
        return word, [say("Delegating."), call(0, "Agent", **job)]
    return word, [think, say(f"FINAL-{number}")]


def usage_for(number: int, kind: str) -> Json:
    """Different for every request, so that a wrong sum cannot be right by chance."""
    short, long = 100 + number, 200 + 2 * number
    return {
        "input_tokens": 10 + number,
        "output_tokens": 50 + 7 * number,
        "cache_creation_input_tokens": short + long,
        "cache_read_input_tokens": CONTEXTS.get(kind, 1000 + 13 * number),
        "cache_creation": {"ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": long},
    }


class Mock(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, notes: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.notes, self.lock = notes, threading.Lock()
        self.requests: list[str] = []
        # The usage of each reply that the client writes to a transcript.
        self.logged: list[Json] = []
        # Fields to set in every usage, and in every message, from now on.
        self.usage: Json = {}
        self.message: Json = {}
        self.steps = threading.Semaphore(0)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def log_message(self, *_: object) -> None:
        pass

    def begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()

    def answer(self, status: int, body: Json) -> None:
        self.begin(status, "application/json")
        self.wfile.write(json.dumps(body).encode())

    def event(self, kind: str, **fields: object) -> None:
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())

    def do_GET(self) -> None:
        self.answer(404, {})

    do_HEAD = do_GET

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        with self.server.lock:
            self.server.requests.append(body)
            number = len(self.server.requests)
        if self.path.split("?")[0] != "/v1/messages":
            return self.answer(404, {})
        request = json.loads(body)
        kind, content = plan(request, number, self.server.notes)
        if kind == "step":
            self.server.steps.acquire()
        usage = usage_for(number, kind) | self.server.usage
        stop = "tool_use" if content[-1]["type"] == "tool_use" else "end_turn"
        if kind != "unlogged":
            self.server.logged.append(usage)
        message = {"id": f"msg_mock_{number}", "type": "message", "role": "assistant", "model": request["model"]}
        message |= self.server.message
        if not request.get("stream"):
            return self.answer(200, message | {"content": content, "stop_reason": stop, "usage": usage})
        self.begin(200, "text/event-stream")
        opening: Json = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 3}}
        self.event("message_start", message=message | opening)
        for index, block in enumerate(content):
            self.stream_block(index, block)
            time.sleep(SLOWER.get(kind, SECONDS_BETWEEN_BLOCKS))
        self.event("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": usage["output_tokens"]})
        self.event("message_stop")

    def stream_block(self, index: int, block: Json) -> None:
        start: Json
        if block["type"] == "tool_use":
            start, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            fields = [name for name in block if name != "type"]
            start, deltas = dict.fromkeys(fields, ""), [{"type": f"{name}_delta", name: block[name]} for name in fields]
        self.event("content_block_start", index=index, content_block=block | start)
        for delta in deltas:
            self.event("content_block_delta", index=index, delta=delta)
        self.event("content_block_stop", index=index)
