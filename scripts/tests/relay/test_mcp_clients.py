"""The round trip through other people's MCP clients, and Inspector's and the conformance suite's checks."""

import base64
import json
import os
import re
from collections.abc import Callable
from typing import Any

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from postern_dev.harness import BRANCH, Json, Repo, await_port, free_port, postern

from .nginx import start_nginx

PYTHON_MODES = ["legacy", "2026-07-28", "auto"]


@pytest.fixture
def owner(world):
    # An archive over 1 MiB is more than Python's client takes in one event.
    return world.repository({"README.md": "# Shop\n", "large.txt": os.urandom(600_000).hex()})


def open_url(owner: Repo) -> str:
    """Starts a share behind an nginx that adds the token, for the clients that can't."""
    share = owner.share()
    port = free_port()
    server = f"""
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass http://{share.address};
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_set_header Authorization "Bearer {share.token}";
        }}
    """
    start_nginx(owner.world, port, server)
    return f"http://127.0.0.1:{port}/mcp"


def round_trip(owner: Repo, call: Callable[[str, Json], Json]) -> None:
    """Calls every relay tool, and once fails."""
    folder = owner.world.folder()
    archive = call("clone_tar", {})
    owner.world.run("tar", "x", cwd=folder, stdin=base64.b64decode(archive["archiveData"]))
    agent = Repo(owner.world, folder / archive["suggestedDirectoryName"])
    base = call("get_head", {})["headCommit"]

    first = agent.commit("Send a patch", {"patch.txt": "needle"})
    assert call("apply_patch_series", agent.series(base))["newHead"] == first
    second = agent.commit("Send a bundle", {"bundle.txt": "needle"})
    assert call("apply_patch_series", agent.series(base))["code"] == "stale_head"
    bundle = base64.b64encode(agent.raw("bundle", "create", "-q", "-", f"{first}..HEAD")).decode()
    number = call("apply_bundle", {"bundleData": bundle})["number"]
    change = {"path": "files.txt", "content": "needle"}
    call("commit_files", {"baseCommit": second, "message": "Edit", "changes": [change]})

    (folder / "new.bundle").write_bytes(base64.b64decode(call("get_bundle", {"have": [second]})["bundleData"]))
    agent.git("pull", "-q", str(folder / "new.bundle"), BRANCH)
    assert agent.id() == owner.id(BRANCH) != second

    assert "landed" in json.dumps(call("get_submission", {"number": number}))
    assert "files.txt" in json.dumps(call("list_files", {}))
    assert "needle" in json.dumps(call("read_file", {"path": "files.txt"}))
    assert "patch.txt" in json.dumps(call("search_code", {"query": "needle"}))
    assert second in json.dumps(call("get_log", {}))
    assert "+needle" in json.dumps(call("get_diff", {}))


def test_typescript_sdk_on_stdio(owner, node):
    round_trip(owner, node.sdk_client(*owner.relay_command()).call)


def test_typescript_sdk_over_http(owner, node):
    share = owner.share()
    round_trip(owner, node.sdk_client(share.mcp_url, share.token).call)


def test_typescript_sdk_through_mcp_proxy(world, owner, node):
    port = free_port()
    world.start(node.program("mcp-proxy"), "--host", "127.0.0.1", "--port", str(port), "--", *owner.relay_command())
    await_port(port)
    round_trip(owner, node.sdk_client(f"http://127.0.0.1:{port}/mcp", "unused").call)


def round_trip_in_python(owner: Repo, server: str | StdioServerParameters, mode: Any) -> None:
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, mode=mode)) as client:

        def call(tool: str, arguments: Json) -> Json:
            return dict(portal.call(client.call_tool, tool, arguments).structured_content or {})

        portal.call(client.list_tools)
        round_trip(owner, call)


@pytest.mark.usefixtures("worlds_environment")
@pytest.mark.parametrize("mode", PYTHON_MODES)
def test_python_sdk_on_stdio(world, owner, mode):
    program, *arguments = owner.relay_command()
    round_trip_in_python(owner, StdioServerParameters(command=program, args=arguments, env=world.env), mode)


@pytest.mark.needs("nginx")
@pytest.mark.usefixtures("worlds_environment")
@pytest.mark.parametrize("mode", PYTHON_MODES)
def test_python_sdk_over_http(owner, mode):
    round_trip_in_python(owner, open_url(owner), mode)


@pytest.mark.parametrize("era", ["legacy", "modern"])
@pytest.mark.parametrize("name", ["relay", "starter", pytest.param("share", marks=pytest.mark.needs("nginx"))])
def test_inspectors_strict_check_accepts_the_schemas(world, owner, node, name, era):
    server: Json
    if name == "share":
        server = {"type": "http", "url": open_url(owner)}
    elif name == "relay":
        server = {"command": postern(), "args": owner.relay_command()[1:]}
    else:
        server = {"command": postern(), "args": ["serve", "starter"]}
    config = world.top / "inspector.json"
    config.write_text(json.dumps({"mcpServers": {name: server | {"protocolEra": era}}}))

    inspector = [node.program("mcp-inspector"), "--cli", "--config", config, "--server", name]
    done = world.attempt(*inspector, "--method", "tools/list", "--strict")
    assert done.returncode == 0, done.stderr.decode()
    assert "warning" not in done.stderr.decode().lower()
    assert json.loads(done.stdout)["tools"]


@pytest.mark.needs("nginx")
@pytest.mark.parametrize(
    ("revision", "scenario"),
    [
        ("2025-11-25", "server-initialize"),
        ("2025-11-25", "ping"),
        ("2025-11-25", "tools-list"),
        ("2025-11-25", "dns-rebinding-protection"),
        ("2026-07-28", "tools-list"),
        ("2026-07-28", "dns-rebinding-protection"),
        ("2026-07-28", "http-header-validation"),
        ("2026-07-28", "server-sse-multiple-streams"),
        ("2026-07-28", "server-stateless"),
    ],
)
def test_share_passes_the_conformance_scenario(world, owner, node, revision, scenario):
    results = world.folder()
    suite = [node.program("conformance"), "server", "--url", open_url(owner)]
    world.attempt(*suite, "--scenario", scenario, "--spec-version", revision, "--output-dir", results)

    checks = [check for file in results.rglob("checks.json") for check in json.loads(file.read_text())]
    assert "SUCCESS" in [check["status"] for check in checks]
    failures = [json.dumps(check) for check in checks if check["status"] == "FAILURE"]
    # Some checks call tools that only the suite's own server has.
    assert [failure for failure in failures if not re.search(r"\btest_[a-z_]+", failure)] == []
