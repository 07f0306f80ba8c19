"""Runs `postern ask` and `report --summary` against a real model in llama.cpp, through each wire format.

It asserts structure and never wording. A small model may well fail the check or repeat itself: that passes,
as long as Postern stops it. A failure of the wire does not.
"""

import argparse
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, build_opener

from postern_dev.harness import Failure, Json, World, await_port, check, free_port, postern, require, scratch

REPO = "acme/shop"
WEB = f"https://github.com/{REPO}"
AT = "2026-07-10T12:00:00Z"
STATES = {1: "merged", 2: "closed", 3: "open"}
TITLES = {1: "Round prices half up", 2: "Rewrite the cart", 3: "Checkout crashes on an empty cart"}
REQUESTS = ("Use get_issue with number 3.", "Which bugs are open?", f"update de {REPO} de julio 2026")
# A small model can write one sentence until its context is full.
LIMITS = ("--max-turns=5", "--max-reply-tokens=150")
GUARDS = re.compile("doesn't support|keeps repeating|at the limit of|was cut off|is empty")


def item(number: int) -> Json:
    fields = {
        "number": number,
        "title": TITLES[number],
        "html_url": f"{WEB}/issues/{number}",
        "repository_url": f"https://api.github.com/repos/{REPO}",
        "user": {"login": "dev", "type": "User"},
        "created_at": AT,
        "updated_at": AT,
    }
    if STATES[number] == "open":
        return fields | {"state": "open", "labels": [{"name": "bug"}]}
    merged_at = AT if STATES[number] == "merged" else None
    return fields | {"state": "closed", "closed_at": AT, "pull_request": {"merged_at": merged_at}}


class GitHub(BaseHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        found = [item(1), item(2)] if "is:pr" in query.get("q", [""])[0] else [item(3)]
        pages = {
            "": {"full_name": REPO, "html_url": WEB},
            "/issues": [item(number) for number in STATES if query.get("state") == ["all"] or number == 3],
            "/issues/3": item(3),
            "/issues/3/comments": [],
            "/pulls": [],
            "/search/issues": {"total_count": len(found), "incomplete_results": False, "items": found},
        }
        page = pages.get(url.path.removeprefix(f"/repos/{REPO}"))
        self.send_response(404 if page is None else 200)
        self.end_headers()
        self.wfile.write(json.dumps({"message": "Not Found"} if page is None else page).encode())


def await_model(port: int) -> None:
    await_port(port)
    for _ in range(600):
        try:
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health").close()
        except HTTPError:
            time.sleep(0.5)
        else:
            return
    raise Failure("the model did not load")


def ask(world: World, backend: str, request: str) -> Json:
    done = world.attempt(postern(), "ask", request, "--allow", REPO, "--backend", backend, *LIMITS, "--json")
    print(f"\n$ postern ask {request!r} --backend {backend}\n{done.stderr.decode()}", end="")
    run: Json = json.loads(done.stdout)
    check(run["usage"]["input_tokens"] > 0 and run["usage"]["output_tokens"] > 0, "tokens are counted")
    if run["answer"] is None:
        check(done.returncode == 1 and GUARDS.search(run["error"]), "a guard stopped the run, and the wire did not")
        return run
    print(run["answer"])
    cited = {citation["url"] for citation in run["citations"] if STATES.get(citation["number"]) == citation["state"]}
    links = set(re.findall(r"(?<!\\)\]\(([^)]*)\)", run["answer"]))
    check(done.returncode == 0 and links == cited, "the answer links only to real items")
    return run


def summarize(world: World, backend: str) -> None:
    done = world.attempt(
        postern(), "report", REPO, "--period=2026-07", "--summary", "--backend", backend, *LIMITS, "--json"
    )
    print(f"\n$ postern report --summary --backend {backend}\n{done.stderr.decode()}", end="")
    report = json.loads(done.stdout)
    print(report.get("summary", "(no summary)"))
    check(done.returncode == 0 and len(report["pulls_merged"]) == 1, "the computed report is printed")
    check(("summary" in report) != bool(GUARDS.search(done.stderr.decode())), "it has a summary, or a guard's warning")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a GGUF file")
    parser.add_argument("--chat-template", type=Path, help="a Jinja template, if the model's own drops tools")
    parser.add_argument("--llama-server", default="llama-server")
    parser.add_argument("--threads", type=int, default=1, help="more is slower on a busy machine")
    args = parser.parse_args()
    require(args.model.is_file(), f"{args.model} is not a file")
    with scratch() as world, ThreadingHTTPServer(("127.0.0.1", 0), GitHub) as github:
        threading.Thread(target=github.serve_forever, daemon=True).start()
        port = free_port()
        flags = f"--host 127.0.0.1 --port {port} -c 8192 -np 1 -fa off -t {args.threads} --jinja --no-webui".split()
        template = ["--chat-template-file", args.chat_template.resolve()] if args.chat_template else []
        world.start(args.llama_server, "-m", args.model.resolve(), *flags, "--temp", "0", *template)
        await_model(port)
        world.env |= {
            "PATH": str(world.folder()),
            "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
            "ANTHROPIC_MODEL": "local",
            "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1",
        }
        for backend, api in (("anthropic", ""), ("openai", "chat"), ("openai", "responses")):
            world.env["POSTERN_OPENAI_API"] = api
            runs = [ask(world, backend, request) for request in REQUESTS]
            answered = [
                run for run in runs if run["usage"]["turns"] > 1 and any("error" not in call for call in run["calls"])
            ]
            check(answered, f"{api or backend}: a tool call succeeded, and the server took its result")
            summarize(world, backend)


if __name__ == "__main__":
    main()
