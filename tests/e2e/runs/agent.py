"""An agent that speaks the Agent Client Protocol, and does whatever its model says. The test is that model."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from typing import Any

Fields = dict[str, Any]


def send(message: Fields) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def report(update: Fields) -> None:
    send({"method": "session/update", "params": {"sessionId": "the-session", "update": update}})


def ask_model(question: Fields) -> Fields:
    request = urllib.request.Request(
        os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages",
        json.dumps(question).encode(),
        {"x-api-key": os.environ["ANTHROPIC_API_KEY"]},
    )
    try:
        with urllib.request.urlopen(request) as reply:
            order: Fields = json.load(reply)
            return order
    except urllib.error.HTTPError as error:
        return {"say": f"My model answered {error.code}."}


def run(command: str) -> Fields:
    report({"sessionUpdate": "tool_call", "toolCallId": os.urandom(8).hex(), "title": command, "kind": "execute"})
    ran = subprocess.run(["sh", "-ec", command], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    return {"output": ran.stdout + ran.stderr, "code": ran.returncode}


def take_turn(prompt: str, opened_by: str) -> None:
    order = ask_model({"prompt": prompt, "openedBy": opened_by})
    while "say" not in order:
        if "report" in order:
            for update in order["report"]:
                report(update)
            order = ask_model({})
        else:
            order = ask_model(run(order["run"]))
    report({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": order["say"]}})


def main() -> None:
    opened_by = ""
    for line in sys.stdin:
        message = json.loads(line)
        method = message.get("method")
        if method == "initialize":
            result: Fields = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
        elif method == "session/load" and "FORGETS" in os.environ:
            send({"id": message["id"], "error": {"code": -32602, "message": "no such session"}})
            continue
        elif method in ("session/new", "session/load"):
            os.chdir(message["params"]["cwd"])
            opened_by = method
            result = {"sessionId": "the-session"}
        elif method == "session/prompt":
            take_turn(message["params"]["prompt"][0]["text"], opened_by)
            result = {"stopReason": "end_turn"}
        else:
            continue
        send({"id": message["id"], "result": result})


main()
