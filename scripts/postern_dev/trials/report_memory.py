"""Reports on an invented history of 50,000 items, all of them in the window, and fails at 150 MB of memory."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from postern_dev.harness import postern

ITEMS = 50_000
LIMIT_MB = 150
WEB = "https://github.com/example-organisation/example-project"


def item(number: int) -> dict[str, Any]:
    """Half are open, so both lists return them: issues, with an overdue milestone. The rest are merged."""
    at = f"2025-{number % 12 + 1:02}-{number % 28 + 1:02}T12:00:00Z"
    fields = {
        "number": number,
        "title": f"Change number {number}, with a title about as long as most people's are",
        "body": "A paragraph of text. " * 100,
        "html_url": f"{WEB}/issues/{number}",
        "user": {"login": f"developer-{number % 300}", "type": "User"},
        "labels": [{"name": f"area/{number % 20}"}, {"name": "enhancement"}],
        "created_at": at,
        "updated_at": at,
    }
    if number % 2:
        return fields | {"state": "closed", "closed_at": at, "pull_request": {"merged_at": at}}
    return fields | {"state": "open", "milestone": {"title": "Version 2", "due_on": at}}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body: Any = {"full_name": "a/b", "html_url": WEB}
        self.send_response(200)
        if url.path.endswith("/issues"):
            page = int(query.get("page", 1))
            numbers = range(ITEMS, 0, -2 if query["state"] == "open" else -1)
            body = [item(number) for number in numbers[(page - 1) * 100 : page * 100]]
            if page * 100 < len(numbers):
                self.send_header("Link", f'<?{urlencode(query | {"page": page + 1})}>; rel="next"')
        self.send_header("ETag", '"only"')
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def peak_mb(port: int, form: str) -> float:
    command = [postern(), "report", "a/b", "--period", "2025", "--format", form]
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as output:
        env = {"PATH": os.environ["PATH"], "HOME": home, "TZ": "UTC", "GITHUB_TOKEN": "none-needed"}
        env["GITHUB_API_URL"] = f"http://127.0.0.1:{port}"
        child = subprocess.Popen(command, cwd=home, env=env, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        start = output.read(50_000).decode(errors="replace")
    expected = '"pulls_merged":[{' if form == "json" else f"{ITEMS // 2} pull requests merged"
    if status or expected not in start:
        sys.exit(f"the {form} report failed: {start[-2000:]}")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> int:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    peaks = {form: peak_mb(server.server_port, form) for form in ("markdown", "json", "html")}
    print(", ".join(f"{form} {peak:.0f} MB" for form, peak in peaks.items()))
    return int(max(peaks.values()) >= LIMIT_MB)


if __name__ == "__main__":
    sys.exit(main())
