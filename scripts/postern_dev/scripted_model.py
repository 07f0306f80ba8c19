"""A model on loopback that runs a given command when a prompt has given words in it, and keeps all that it is sent."""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from postern_dev.harness import Json
from postern_dev.model_apis import Api, Reply, ToolCall

KEY = "made-up-key-of-the-owner"


@dataclass
class Step:
    cue: str
    # A command for the agent's shell, or a call to another of its tools.
    command: str | ToolCall
    # What the model says once the command has run.
    answer: str


@dataclass
class ModelRequest:
    path: str
    headers: dict[str, str]
    body: str


class ScriptedModel:
    def __init__(self, api: Api, steps: list[Step]) -> None:
        self.api = api
        self.requests: list[ModelRequest] = []
        self.tokens = {"input": 0, "output": 0}
        # The newest request that was part of the conversation.
        self.conversation: Json = {}
        self._steps_left = list(steps)
        self._answer = "There is nothing to do."
        self._lock = threading.Lock()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
                headers = {name.lower(): value for name, value in self.headers.items()}
                with model._lock:
                    status, text = model._respond(ModelRequest(self.path, headers, body))
                self.send_response(status)
                self.send_header("content-type", "application/json" if text.startswith("{") else "text/event-stream")
                self.end_headers()
                self.wfile.write(text.encode())

            do_GET = do_POST

            def log_message(self, format: str, *args: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def variables(self) -> dict[str, str]:
        address = f"http://127.0.0.1:{self._server.server_port}{self.api.address_path}"
        return {self.api.address_variable: address, self.api.key_variable: KEY}

    def times_told(self, words: str) -> int:
        return "\n".join(self.api.prompts(self.conversation)).count(words)

    def has_only_the_key(self, request: ModelRequest) -> bool:
        offered = {name: value for name, value in request.headers.items() if re.search("key|auth|cookie", name)}
        return offered == {self.api.key_header: self.api.key_scheme + KEY}

    def _respond(self, request: ModelRequest) -> tuple[int, str]:
        self.requests.append(request)
        if not self.has_only_the_key(request):
            return 401, json.dumps({"error": {"message": "Incorrect API key"}})
        if not re.fullmatch(self.api.path, request.path):
            return 404, json.dumps({"error": {"message": "No such path"}})
        body = json.loads(request.body)
        if not self.api.has_needed_headers(body, request.headers):
            return 400, json.dumps({"error": {"message": "A header is missing"}})
        # No two replies have the same counts, so that a lost one can't be made up for by another.
        number = len(self.requests)
        reply = Reply(number, "Rounding prices", None, input_tokens=1000 + number, output_tokens=20 + number)
        if self.api.is_conversation(body):
            self.conversation = body
            reply.command = self._next_command()
            reply.text = self._answer
        self.tokens["input"] += reply.input_tokens
        self.tokens["output"] += reply.output_tokens
        return 200, self.api.encode(body, reply)

    def _next_command(self) -> str | ToolCall | None:
        if not self._steps_left or not self.times_told(self._steps_left[0].cue):
            return None
        step = self._steps_left.pop(0)
        self._answer = step.answer
        return step.command
