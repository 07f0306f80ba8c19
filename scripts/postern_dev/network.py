"""Network namespaces that have only loopback. They need root, on Linux."""

import ctypes
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

from postern_dev import openssh
from postern_dev.harness import World, postern, require

CLONE_NEWNET = 0x40000000
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin"


@contextmanager
def only_loopback() -> Iterator[None]:
    """Cuts this thread off from the network and from this machine's keys and proxies, with all that it starts.

    Nothing can be downloaded meanwhile, so install any tools first.
    """
    libc = ctypes.CDLL(None)
    variables = {"PATH": SYSTEM_PATH, "POSTERN": postern()}
    with open("/proc/thread-self/ns/net", "rb") as outside, mock.patch.dict(os.environ, variables, clear=True):
        require(libc.unshare(CLONE_NEWNET) == 0, "cannot make a network namespace")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            require(has_only_loopback(), "the network namespace has more than loopback")
            yield
        finally:
            require(libc.setns(outside.fileno(), CLONE_NEWNET) == 0, "cannot leave the network namespace")


def has_only_loopback() -> bool:
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def start_namespace(world: World) -> int:
    """Makes a namespace that lasts as long as the world's servers, and returns the id of a process in it."""
    holder = world.start("unshare", "--net", "sh", "-c", "ip link set lo up && echo && exec cat")
    require(holder.stdout and holder.stdout.readline(), f"no network namespace:\n{world.log()}")
    return holder.pid


def ssh_box(world: World) -> list[str]:
    """Puts a namespace behind a real OpenSSH server, and returns the command that logs in.

    The box has an empty home, and none of the owner's variables.
    """
    home = world.folder()
    enter = f"nsenter --target={start_namespace(world)} --net env -i -C{home} HOME={home} PATH={world.env['PATH']}"
    return openssh.start(world, before_command=enter).ssh()
