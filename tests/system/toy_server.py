"""An MCP server on stdio with one tool, `ping`."""

import json
import sys

for line in sys.stdin:
    call = json.loads(line)
    if "id" not in call:
        continue
    greeting = {"capabilities": {"tools": {}}, "serverInfo": {"name": "toy", "version": "1"}}
    results = {
        "initialize": greeting | {"protocolVersion": call.get("params", {}).get("protocolVersion")},
        "tools/list": {"tools": [{"name": "ping", "description": "Answers", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "pong"}]},
    }
    if call["method"] in results:
        answer = {"result": results[call["method"]]}
    else:
        answer = {"error": {"code": -32601, "message": "no such method"}}
    print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}), flush=True)
