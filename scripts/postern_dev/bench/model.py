"""A model on loopback that streams the same replies every time, in the form of Anthropic's Messages API."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "made-up-key"


@dataclass
class Reply:
    chunks: list[bytes]
    seconds_between_chunks: float


def event(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def events(words: int) -> list[bytes]:
    found = [event("message_start", message={"role": "assistant", "usage": {"input_tokens": 10, "output_tokens": 1}})]
    for number in range(words):
        found.append(event("content_block_delta", index=0, delta={"type": "text_delta", "text": f" word{number}"}))
    # The count is small whatever the size, so that no number of runs spends the task's budget.
    found.append(event("message_delta", delta={"stop_reason": "end_turn"}, usage={"output_tokens": 100}))
    found.append(event("message_stop"))
    return found


def paced_reply(words: int, words_a_second: int) -> Reply:
    return Reply(events(words), 1 / words_a_second)


def unpaced_reply(words: int) -> Reply:
    """It is written 64 KiB at a time, since Python would be the bottleneck at one event a time."""
    body = b"".join(events(words))
    size = 64 << 10
    return Reply([body[start : start + size] for start in range(0, len(body), size)], 0)


@contextmanager
def serving(reply: Reply) -> Iterator[str]:
    """Yields the model's base URL."""
    framed = [b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in reply.chunks]

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            if self.headers["x-api-key"] != KEY:
                self.send_error(401)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            for chunk in framed:
                if reply.seconds_between_chunks:
                    time.sleep(reply.seconds_between_chunks)
                self.wfile.write(chunk)
            self.wfile.write(b"0\r\n\r\n")

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
