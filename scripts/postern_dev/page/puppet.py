"""An agent for `postern run` that does what it is told to, when it is told: the end-to-end tests' agent, and a model for it."""

import json
import queue
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from postern_dev.harness import PROJECT, Json, Repo

NAME = "scout"
COMMAND = ["/usr/bin/python3", "-c", (PROJECT / "tests/e2e/runs/agent.py").read_text()]
SETTINGS = f'[agent.{NAME}]\ncommand = {json.dumps(COMMAND)}\napi = "anthropic"\n'


def words(text: str) -> Json:
    return {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": f"{text}\n\n"}}


def command(line: str) -> Json:
    """The agent only says that it runs this."""
    return {"sessionUpdate": "tool_call", "toolCallId": "call", "title": line, "kind": "execute"}


def plan(done: list[str], to_do: list[str]) -> Json:
    entries = [{"content": step, "status": "completed" if step in done else "pending"} for step in done + to_do]
    return {"sessionUpdate": "plan", "entries": entries}


class Puppet(ThreadingHTTPServer):
    """Whatever the owner's Postern starts from now on gets its orders from this. Each order costs `tokens`."""

    def __init__(self, owner: Repo, tokens: int = 1000) -> None:
        orders: queue.Queue[Json] = queue.Queue()
        prompts: list[str] = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if "prompt" in question:
                    prompts.append(question["prompt"])
                usage = {"input_tokens": tokens * 9 // 10, "output_tokens": tokens // 10}
                reply = json.dumps({**orders.get(), "usage": usage})
                with suppress(ConnectionError):
                    self.send_response(200)
                    self.send_header("Content-Type", "application/json")
                    self.end_headers()
                    self.wfile.write(reply.encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.orders = orders
        self.prompts = prompts
        threading.Thread(target=self.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{self.server_port}"
        owner.world.env |= {"ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": "made-up-key"}
        owner.world.run_owners.append(owner)

    def report(self, *updates: Json) -> None:
        self.orders.put({"report": updates})

    def run(self, line: str) -> None:
        self.orders.put({"run": line})

    def end_turn(self, message: str) -> None:
        self.orders.put({"say": message})
