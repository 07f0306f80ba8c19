"""A sandbox of the owner's own: a network namespace that has only loopback, behind a real OpenSSH server."""

import os

import openssh
from harness import World, require


def way_in(world: World) -> list[str]:
    """Returns the command that logs in. The box has an empty home, and none of the owner's variables."""
    holder = world.start("unshare", "--net", "sh", "-c", "ip link set lo up && echo && exec cat")
    require(holder.stdout and holder.stdout.readline(), f"no network namespace:\n{world.log()}")
    home = world.folder()
    enter = f"nsenter --target={holder.pid} --net env -i -C{home} HOME={home} PATH={os.environ['PATH']}"
    return openssh.start(world, before_command=enter).ssh()
