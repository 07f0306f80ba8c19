"""Listing, calling, testing and checking servers, from scripts and at a terminal."""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from postern_dev import tools
from postern_dev.harness import World, postern

HERE = Path(__file__).parent
LEGACY = "2025-11-25"
MODERN = "2026-07-28"
PYTHON_STUDIO = [sys.executable, str(HERE / "studio.py")]


@dataclass
class Server:
    world: World
    # The arguments that name it. They come last.
    target: list[str]

    def mcp(self, *arguments: str | Path) -> str:
        """Runs `postern mcp`, which must succeed, and returns all that it has printed."""
        done = self.world.attempt(postern(), "mcp", *arguments, *self.target)
        output = (done.stdout + done.stderr).decode()
        assert done.returncode == 0, output
        return output

    def mcp_at_a_terminal(self, *arguments: str, typed: str) -> str:
        command = shlex.join([postern(), "mcp", *arguments, *self.target])
        done = self.world.attempt("env", "TERM=xterm", "script", "-qec", command, "/dev/null", stdin=typed.encode())
        return done.stdout.decode()


def on_stdio(world: World, command: list[str], *flags: str) -> Server:
    return Server(world, [*flags, "--", *command])


def on_http(world: World, command: list[str], *flags: str) -> Server:
    """Starts a server that prints "port N"."""
    process = world.start(*command)
    assert process.stdout
    for line in process.stdout:
        if line.startswith(b"port "):
            return Server(world, [*flags, "--url", f"http://127.0.0.1:{int(line.split()[1])}/mcp"])
    pytest.fail(f"the server has ended:\n{world.log()}")


@pytest.fixture(autouse=True)
def painter(world):
    world.env["PAINTER"] = "Ada"


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_server_everything(world, node, transport):
    program = str(node.packages / "@modelcontextprotocol/server-everything/dist/index.js")
    if transport == "stdio":
        server = on_stdio(world, ["node", program, "stdio"])
    else:
        server = on_http(world, ["node", "--require", str(HERE / "loopback.cjs"), program, "streamableHttp"])
    assert 'location: "New York"' in server.mcp("list")
    assert "is 5.5" in server.mcp("call", "get-sum", "a=2", "b=3.5")
    assert "5 steps passed" in server.mcp("test", HERE / "everything.toml")
    assert "ok: 1 warning" in server.mcp("check")


def test_mcp_server_git(world):
    world.run("git", "init", "--quiet")
    world.run("git", "commit", "--quiet", "--allow-empty", "-m", "First commit")
    server = on_stdio(world, [str(Path(sys.executable).with_name("mcp-server-git"))])
    assert "files: string[]" in server.mcp("list")
    assert "First commit" in server.mcp("call", "git_log", "repo_path=.", "max_count=1")
    assert "2 steps passed" in server.mcp("test", HERE / "git.toml")
    assert "git_log: inputSchema.start_timestamp" in server.mcp("check")


def test_fastmcp_on_version_1_of_the_python_sdk(world):
    server = on_stdio(world, [str(tools.old_mcp() / "bin/python"), str(HERE / "arithmetic.py")])
    assert "Subtract b from a" in server.mcp("list")
    assert '{"result":6}' in server.mcp("call", "add", "a=2", "b=4", "--json")
    assert "2 steps passed" in server.mcp("test", HERE / "arithmetic.toml")
    assert "replies are lost when input ends" in server.mcp("check")


@pytest.fixture
def studio_command(request, sdk):
    if sdk == "python":
        return PYTHON_STUDIO
    return request.getfixturevalue("node").command(HERE / "studio.mjs")


@pytest.fixture(params=["stdio", "http"])
def studio(request, world, studio_command, protocol):
    flags = ["--protocol", protocol] if protocol else []
    if request.param == "stdio":
        return on_stdio(world, studio_command, *flags)
    return on_http(world, [*studio_command, "http"], *flags)


in_each_sdk_and_era = pytest.mark.parametrize(
    ("sdk", "protocol"), [("python", LEGACY), ("python", MODERN), ("typescript", None)]
)


@in_each_sdk_and_era
def test_tools_resources_and_prompts_work_with_scripted_answers(studio):
    assert "          width: number" in studio.mcp("list")
    assert "6 steps passed" in studio.mcp("test", HERE / "studio.toml")
    assert "[progress] 1 of 2  coat 1" in studio.mcp("call", "dry")
    assert "the autumn palette" in studio.mcp("read", "studio://palettes/autumn")
    assert "Criticise 007" in studio.mcp("prompt", "critique", "subject=007")
    assert "/attic" in studio.mcp("call", "store", "--root", "attic")


@pytest.mark.needs("script")
@in_each_sdk_and_era
def test_terminal_shows_progress_and_takes_answers(studio):
    assert "3 signed by Grace" in studio.mcp_at_a_terminal("call", "sign", typed="y\nGrace\nmany\n3\n")
    assert "█░" in studio.mcp_at_a_terminal("call", "dry", typed="")
    assert "titled Dawn" in studio.mcp_at_a_terminal("call", "title", typed="Dawn\n")
    assert "/cellar" in studio.mcp_at_a_terminal("call", "store", typed="cellar\n\n")


@in_each_sdk_and_era
def test_check_only_warns_and_not_of_the_tool_that_follows_its_advice(world, studio):
    findings = json.loads(world.run(postern(), "mcp", "check", "--json", *studio.target))["findings"]
    evidence = [line for finding in findings for line in finding["evidence"]]
    assert any(line.startswith("canvas.make") for line in evidence)
    assert not any(line.startswith("cured") for line in evidence)


@pytest.mark.parametrize(("sdk", "protocol"), [("python", "modern"), ("typescript", None)])
def test_script_hears_of_a_change_to_a_resource(studio):
    assert "1 step passed" in studio.mcp("test", HERE / "updates.toml")


@pytest.mark.parametrize(("sdk", "flags"), [("python", ["--protocol", "2024-11-05"]), ("typescript", [])])
def test_flag_sets_a_variable_of_the_server(world, studio_command, flags):
    assert "Grace" in on_stdio(world, studio_command, *flags).mcp("call", "painter", "-e", "PAINTER=Grace")


@pytest.mark.parametrize("sdk", ["python", "typescript"])
def test_entry_in_vs_codes_file_runs_with_its_env_file(world, studio_command):
    world.run("git", "init", "--quiet")
    world.run(postern(), "install", "vscode", "--name", "studio", "--replace", "--", *studio_command)
    (world.top / ".env").write_text("PAINTER=Hilma\n")
    file = world.top / ".vscode/mcp.json"
    entries = json.loads(file.read_text())
    entries["servers"]["studio"]["envFile"] = ".env"
    file.write_text(json.dumps(entries))

    assert "Hilma" in Server(world, ["--server", "studio"]).mcp("call", "painter")


def test_call_is_resumed_when_its_stream_ends_early(world, node):
    server = on_http(world, [*node.command(HERE / "studio.mjs"), "http"])
    assert "resumed" in server.mcp("call", "pause")
