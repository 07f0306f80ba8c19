"""The round trip through other people's MCP clients, then Inspector's and the conformance suite's checks."""

import base64
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from remote import nginx

from harness import BRANCH, Json, Repo, Stdio, World, await_port, check, free_port, require, scratch

NODE = Path(os.environ["INTEROP_TOOLS"]) / "relay/node"
BIN = NODE / "node_modules/.bin"
Call = Callable[[str, Json], Json]


def round_trip(name: str, owner: Repo, call: Call) -> None:
    """Every relay tool, and a failure."""
    archive, folder = call("clone_tar", {}), owner.world.folder()
    owner.world.run("tar", "x", cwd=folder, stdin=base64.b64decode(archive["archiveData"]))
    agent, base = Repo(owner.world, folder / archive["suggestedDirectoryName"]), call("get_head", {})["headCommit"]
    first = agent.commit(f"Patch through {name}", {"patch.txt": name})
    require(call("apply_patch_series", agent.series(base))["newHead"] == first, f"{name}: a patch keeps its id")
    second = agent.commit(f"Bundle through {name}", {"bundle.txt": name})
    require(call("apply_patch_series", agent.series(base))["code"] == "stale_head", f"{name}: a failure has its code")
    bundle = base64.b64encode(agent.raw("bundle", "create", "-q", "-", f"{first}..HEAD")).decode()
    number = call("apply_bundle", {"bundleData": bundle})["number"]
    call("commit_files", {"baseCommit": second, "message": "Edit", "changes": [{"path": "files.txt", "content": name}]})
    (folder / "new.bundle").write_bytes(base64.b64decode(call("get_bundle", {"have": [second]})["bundleData"]))
    agent.git("pull", "-q", str(folder / "new.bundle"), BRANCH)
    reads: list[tuple[str, Json, str]] = [
        ("get_submission", {"number": number}, "landed"),
        ("list_files", {}, "files.txt"),
        ("read_file", {"path": "files.txt"}, name),
        ("search_code", {"query": name}, "patch.txt"),
        ("get_log", {}, second),
        ("get_diff", {}, f"+{name}"),
    ]
    for tool, arguments, expected in reads:
        require(expected in json.dumps(call(tool, arguments)), f"{name}: {tool}")
    check(agent.id() == owner.id(BRANCH) != second, f"round trip through {name}")


def typescript(world: World, *target: str) -> Call:
    script = shutil.copy(Path(__file__).with_name("sdk_client.mjs"), NODE)
    return Stdio(world.start("node", script, *target)).call


@contextmanager
def python(server: str | StdioServerParameters, mode: Any) -> Iterator[Call]:
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, mode=mode)) as client:
        portal.call(client.list_tools)
        yield lambda tool, arguments: dict(portal.call(client.call_tool, tool, arguments).structured_content or {})


def conformance(world: World, url: str) -> None:
    scenarios = {
        "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
        "2026-07-28": [
            "tools-list",
            "dns-rebinding-protection",
            "http-header-validation",
            "server-sse-multiple-streams",
            "server-stateless",
        ],
    }
    for version, names in scenarios.items():
        for name in names:
            results = world.folder()
            world.attempt(
                BIN / "conformance",
                "server",
                "--url",
                url,
                "--scenario",
                name,
                "--spec-version",
                version,
                "-o",
                results,
            )
            checks = [it for file in results.rglob("checks.json") for it in json.loads(file.read_text())]
            failed = [it for it in checks if it["status"] == "FAILURE"]
            # Some checks call tools that only the suite's own server has.
            real = [it for it in failed if not re.search(r"\btest_[a-z_]+", json.dumps(it))]
            passed = sum(it["status"] == "SUCCESS" for it in checks)
            require(passed and not real, f"conformance {version} {name}: {json.dumps(real, indent=1)}")
            print(f"ok   conformance {version} {name}: {passed} passed, {len(failed)} need the suite's own tools")


def main() -> None:
    with scratch() as world:
        # An archive over 1 MiB is more than Python's client takes in one event.
        owner = world.repository({"README.md": "# Shop\n", "large.txt": os.urandom(600_000).hex()})
        share, (program, *args) = owner.share(), owner.relay_command()
        # It adds the token for the clients that can't.
        front = free_port()
        nginx(
            world,
            f"""listen 127.0.0.1:{front}; location / {{ proxy_pass http://{share.address}; proxy_http_version 1.1;
            proxy_set_header Host $http_host; proxy_set_header Authorization "Bearer {share.token}"; }}""",
            front,
        )
        open_url = f"http://127.0.0.1:{front}/mcp"

        round_trip("the TypeScript SDK on stdio", owner, typescript(world, program, *args))
        round_trip("the TypeScript SDK over HTTP", owner, typescript(world, share.mcp_url, share.token))
        port = free_port()
        world.start(BIN / "mcp-proxy", "--host", "127.0.0.1", "--port", str(port), "--", program, *args)
        await_port(port)
        round_trip("mcp-proxy", owner, typescript(world, f"http://127.0.0.1:{port}/mcp", "unused"))
        os.environ.clear()
        stdio = StdioServerParameters(command=program, args=args, env=world.env)
        for mode in ("legacy", "2026-07-28", "auto"):
            for way, server in (("on stdio", stdio), ("over HTTP", open_url)):
                with python(server, mode) as call:
                    round_trip(f"Python's mcp {way}, {mode}", owner, call)

        config = world.top / "inspector.json"
        for era in ("legacy", "modern"):
            servers: dict[str, Json] = {
                "relay": {"command": program, "args": args},
                "starter": {"command": program, "args": ["serve", "starter"]},
                "share": {"type": "http", "url": open_url},
            }
            config.write_text(
                json.dumps({"mcpServers": {name: it | {"protocolEra": era} for name, it in servers.items()}})
            )
            for name in servers:
                done = world.attempt(
                    BIN / "mcp-inspector",
                    "--cli",
                    "--config",
                    config,
                    "--server",
                    name,
                    "--method",
                    "tools/list",
                    "--strict",
                )
                require(done.returncode == 0 and b"arning" not in done.stderr, f"Inspector: {done.stderr.decode()}")
                check(json.loads(done.stdout)["tools"], f"Inspector's strict schema check of {name}, {era}")
        conformance(world, open_url)


if __name__ == "__main__":
    main()
