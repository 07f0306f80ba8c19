"""Starting Postern against starting Git, and a server and one call against the TypeScript SDK and Inspector."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from postern_dev.bench.measure import Race
from postern_dev.harness import Stdio, World, peak_megabytes, postern, request, require
from postern_dev.node import Node

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}


def list_tools(world: World, command: Sequence[str], peaks: list[float]) -> None:
    server = Stdio(world.start(*command))
    for method, params in (("initialize", HELLO), ("tools/list", {})):
        server.send(request(method, params))
        reply = server.receive()
    require(b"inputSchema" in reply, "no tools were listed")
    peaks.append(peak_megabytes(server.process))


def add(world: World, *command: str) -> None:
    require(b"12345" in world.run(*command), "the sum is wrong")


def against_git(world: World, runs: int) -> None:
    race = Race()
    for _ in range(runs * 20):
        race.run(partial(world.run, "git", "--version"), partial(world.run, postern(), "--version"))
    race.report("`postern --version`, against Git's")


def measure(world: World, runs: int) -> None:
    node = Node(world)
    typescript = node.command(Path(__file__).with_name("server.mjs"))
    starter = [postern(), "serve", "starter"]
    for name, command in (("starter", starter), ("relay", world.repository({"a": "a"}).relay_command())):
        race = Race()
        theirs = list[float]()
        ours = list[float]()
        for _ in range(runs * 3):
            race.run(partial(list_tools, world, typescript, theirs), partial(list_tools, world, command, ours))
            world.close_servers()
        race.report(
            f"spawn to `tools/list`, {name}", f"{max(ours):.0f} MB peak, {max(ours) / max(theirs):.2f} of the memory"
        )

    race = Race()
    inspector = [
        node.program("mcp-inspector"),
        "--cli",
        *starter,
        "--method",
        "tools/call",
        "--tool-name",
        "add",
    ]
    for _ in range(runs + 1):
        race.run(
            partial(add, world, *inspector, "--tool-arg", "a=12000", "b=345"),
            partial(add, world, postern(), "mcp", "call", "add", "a=12000", "b=345", "--", *starter),
        )
    race.report("`postern mcp call`")
