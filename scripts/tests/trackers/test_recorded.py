"""Has Postern parse every recorded response that is of a kind it reads, in the folder that `--recorded` names.

Each response takes its place in an otherwise minimal tracker on loopback, and Postern is made to ask for it.
"""

import json
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest

from postern_dev.harness import postern, request

DAY = "2020-01-01T00:00:00Z"
MARKER = f"<!-- postern report v1 {DAY} 2020-01-02T00:00:00Z -->"
PULL = {"number": 1, "head": {"sha": "c1"}}
COMMENT = {"id": 1, "created_at": DAY, "body": MARKER}
ITEM = {
    "number": 1, "title": "t", "state": "open", "html_url": "https://forge.example/a/b/pull/1", "pull_request": {},
    "created_at": DAY, "updated_at": DAY, "issue_dependencies_summary": {"blocked_by": 1},
}  # fmt: skip
REPORT = ["report", "a/b", "--period", "2020-01-01", "--tz", "UTC"]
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


def pytest_generate_tests(metafunc):
    cases: list[object] = []
    for name, kind, response in responses(metafunc.config.getoption("recorded")):
        if kind:
            variable = "GITEA_URL" if name.startswith("gitea") else "GITHUB_API_URL"
            cases.append(pytest.param(kind, response, variable, id=f"{len(cases)} {name}"))
    metafunc.parametrize(("kind", "response", "address_variable"), cases)


@pytest.fixture
def tracker(kind, response):
    with Tracker(("127.0.0.1", 0), Handler) as tracker:
        tracker.kind = kind
        tracker.recorded = response
        threading.Thread(target=tracker.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield tracker
        tracker.shutdown()


def expected_code(response: Any) -> str | None:
    status = response.get("status", 200)
    if status == 403 and re.search("rate limit|abuse", response["body"]["message"], re.IGNORECASE):
        return "rate_limited"
    return FAILURES.get(status)


def test_response_is_read(world, tracker, kind, response, address_variable):
    world.env |= {"GITHUB_TOKEN": "none-needed", address_variable: f"http://127.0.0.1:{tracker.server_port}"}
    call = KINDS[kind][2]
    if call:
        reply = json.loads(world.run(postern(), "serve", "tracker", stdin=request("tools/call", call)))
        result = reply["result"]["structuredContent"]
        assert result.get("code") == expected_code(response), result
    elif kind in ("issue-comment", "user"):
        world.run(postern(), *REPORT, "--post-to", "1")
    else:
        world.run(postern(), *REPORT)
    assert tracker.asked
