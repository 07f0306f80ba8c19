"""A real OpenSSH server on loopback, with keys of its own."""

import getpass
import os
from dataclasses import dataclass
from pathlib import Path

from postern_dev.harness import World, await_port, free_port


@dataclass
class Sshd:
    world: World
    keys: Path
    port: int

    def ssh(self, *flags: str, port: int | None = None) -> list[str]:
        """The command that logs in. `port` is that of something in front of the server."""
        known = ["-oHostKeyAlias=box", f"-oUserKnownHostsFile={self.keys}/known"]
        key = ["-i", f"{self.keys}/user", "-oIdentitiesOnly=yes"]
        where = ["-p", str(port or self.port), f"{getpass.getuser()}@127.0.0.1"]
        return ["ssh", "-F", "/dev/null", *known, *key, *flags, *where]

    def forward(self, address: str) -> str:
        """The address at which `ssh -R` offers this one."""
        port = free_port()
        self.world.start(*self.ssh("-N", "-R", f"{port}:{address}"))
        await_port(port)
        return f"127.0.0.1:{port}"


def start(world: World, *options: str, before_command: str = "") -> Sshd:
    """A command runs in the world's folder, with its environment, after the words in `before_command`."""
    keys = world.folder()
    port = free_port()
    for key in ("host", "user"):
        world.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / key)
    (keys / "known").write_text(f"box {(keys / 'host.pub').read_text()}")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    variables = " ".join(f"'{name}={value}'" for name, value in world.env.items())
    usual = [
        f"ListenAddress=127.0.0.1:{port}",
        f"AuthorizedKeysFile={keys}/user.pub",
        "StrictModes=no",
        "PidFile=none",
        "UsePAM=yes",
        f"SetEnv=HOME={world.top}",
        f"ForceCommand=cd {world.top} && exec env -i {variables} {before_command} $SSH_ORIGINAL_COMMAND",
    ]
    world.start(
        "/usr/sbin/sshd",
        "-D",
        "-e",
        "-f",
        "/dev/null",
        "-h",
        keys / "host",
        *(f"-o{option}" for option in [*usual, *options]),
    )
    await_port(port)
    return Sshd(world, keys, port)
