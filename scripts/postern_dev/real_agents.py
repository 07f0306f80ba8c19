"""Giving a world the real coding agents."""

from postern_dev import tools
from postern_dev.harness import World, require
from postern_dev.network import has_only_loopback


def install() -> None:
    """Call it before `only_loopback`."""
    tools.node()
    tools.agents()


def put_on_path(world: World) -> None:
    require(has_only_loopback(), "real agents may run only where there is nothing but loopback")
    world.put_on_path(tools.agents() / "node_modules/.bin", tools.node() / "bin")
