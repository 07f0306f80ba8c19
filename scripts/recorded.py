#!/usr/bin/env python3
"""Has Postern parse every recorded response in FOLDER that is of a kind it reads.

Usage: POSTERN=target/debug/postern scripts/recorded.py FOLDER

Each response takes its place in an otherwise minimal tracker on loopback, and Postern is made to ask for it.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

DAY = "2020-01-01T00:00:00Z"
MARKER = f"<!-- postern report v1 {DAY} 2020-01-02T00:00:00Z -->"
PULL = {"number": 1, "head": {"sha": "c1"}}
COMMENT = {"id": 1, "created_at": DAY, "body": MARKER}
ITEM = {
    "number": 1, "title": "t", "state": "open", "html_url": "https://forge.example/a/b/pull/1", "pull_request": {},
    "created_at": DAY, "updated_at": DAY, "issue_dependencies_summary": {"blocked_by": 1},
}  # fmt: skip
REPORT = ["report", "a/b", "--period", "2020-01-01", "--tz", "UTC", "--post-to", "1"]
GET_ISSUE = {"name": "get_issue", "arguments": {"repo": "a/b", "number": 1}}
SEARCH = {"name": "search_issues", "arguments": {"repo": "a/b", "query": "is:pr"}}

# Each kind: its route, a minimal answer, and the tool call that reads it, if a report doesn't.
KINDS: dict[str, tuple[str, Any, Any]] = {
    "repository": ("GET REPO", {"full_name": "a/b", "html_url": "https://forge.example/a/b"}, None),
    "issue-items": ("GET REPO/issues", [ITEM], None),
    "issue": (r"GET REPO/issues/\d+", ITEM, GET_ISSUE),
    "issue-comment-items": (r"GET REPO/issues/\d+/comments", [COMMENT], GET_ISSUE),
    "issue-comment": (r"POST REPO/issues/\d+/comments", COMMENT, None),
    "blockers": (r"GET REPO/issues/\d+/dependencies(/blocked_by)?", [], None),
    "pull-request-simple-items": ("GET REPO/pulls", [PULL], None),
    "pull-request": (r"GET REPO/pulls/\d+", PULL, GET_ISSUE),
    "pull-request-review-items": (r"GET REPO/pulls/\d+/reviews", [], GET_ISSUE),
    "review-comment-items": (r"GET REPO/pulls/\d+/comments", [], GET_ISSUE),
    "check-run-paginated": (r"GET REPO/commits/\w+/check-runs", {}, GET_ISSUE),
    "combined-commit-status": (r"GET REPO/commits/\w+/status", {}, GET_ISSUE),
    "issue-search-result-item-paginated": ("GET /search/issues", None, SEARCH),
    "user": ("GET /user", {"login": "me"}, None),
}
FAILURES = {401: "unauthorized", 403: "forbidden", 404: "not_found", 422: "invalid_input"}


def kind_of(method: str, path: str) -> str | None:
    route = re.sub(r"^(/api/v1)?(/repos/[^/]+/[^/]+|/repositories/\d+)", "REPO", path.split("?")[0])
    route = route.removeprefix("/api/v1")
    return next((kind for kind, (pattern, _, _) in KINDS.items() if re.fullmatch(pattern, f"{method} {route}")), None)


class Tracker(ThreadingHTTPServer):
    kind = ""
    recorded: Any = None
    asked = False


class Handler(BaseHTTPRequestHandler):
    server: Tracker

    def log_message(self, *_: Any) -> None:
        pass

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = kind_of(self.command, self.path)
        assert kind, self.path
        self.server.asked |= kind == self.server.kind
        response = self.server.recorded if kind == self.server.kind else {"body": KINDS[kind][1]}
        self.send_response(response.get("status", 200))
        for name, value in response.get("headers", {}).items():
            if name.startswith(("x-ratelimit", "retry-after")):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(response["body"]).encode())

    do_POST = do_GET


def responses(folder: Path) -> Iterator[tuple[str, str | None, Any]]:
    """Each response: where it is from, its kind, and itself."""
    for file in sorted(folder.glob("*.json")):
        content = json.loads(file.read_text(encoding="utf-8"))
        if isinstance(content, dict):
            yield from (
                (f"{file.name} {name}", name if name in KINDS else None, {"body": body})
                for name, body in content.items()
            )
            continue
        for response in content:
            status = response["status"]
            # Any request can fail. A redirection has no body that Postern reads.
            kind = "issue" if status >= 400 else kind_of(response["method"], response["path"]) if status < 300 else None
            yield f"{file.name} {response['method']} {response['path']}", kind, response


def fault(tracker: Tracker, variable: str) -> str | None:
    """What went wrong when Postern read the tracker's recorded response."""
    call, status = KINDS[tracker.kind][2], tracker.recorded.get("status", 200)
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    report = REPORT if tracker.kind in ("issue-comment", "user") else REPORT[:-2]
    command = [os.path.abspath(os.environ["POSTERN"]), *(["serve", "tracker"] if call else report)]
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "GITHUB_TOKEN": "none-needed"}
        env[variable] = f"http://127.0.0.1:{tracker.server_port}"
        done = subprocess.run(command, cwd=home, env=env, input=request, capture_output=True, text=True, check=False)
    if done.returncode or not tracker.asked:
        return done.stderr or "it was never asked for"
    result = json.loads(done.stdout)["result"]["structuredContent"] if call else {}
    limited = status == 403 and re.search("rate limit|abuse", tracker.recorded["body"]["message"], re.IGNORECASE)
    return None if result.get("code") == ("rate_limited" if limited else FAILURES.get(status)) else str(result)[:300]


def main() -> int:
    tracker = Tracker(("127.0.0.1", 0), Handler)
    threading.Thread(target=tracker.serve_forever, daemon=True).start()
    parsed, failed = 0, 0
    for name, kind, response in responses(Path(sys.argv[1])):
        if kind is None:
            print(f"not read: {name} {response.get('status', '')}")
            continue
        tracker.kind, tracker.recorded, tracker.asked = kind, response, False
        if problem := fault(tracker, "GITEA_URL" if name.startswith("gitea") else "GITHUB_API_URL"):
            print(f"FAILED: {name}: {problem}")
        parsed, failed = parsed + (not problem), failed + bool(problem)
    print(f"{parsed} parsed, {failed} failed")
    return int(failed > 0 or parsed == 0)


if __name__ == "__main__":
    sys.exit(main())
