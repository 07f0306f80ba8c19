"""What the benchmark and the kill trial of `postern run` share: an agent in sh, and a run in the foreground."""

import json
import os
import select
import subprocess
from pathlib import Path

from postern_dev.harness import Repo, postern, require

AGENT = "sh-agent"
IDLE = b"Waiting for you."
OUT_OF_TURNS = b"a comment lets it go on"
TIMEOUT_SECONDS = 120


def define_agent(owner: Repo, turn: str, more_settings: str = "") -> None:
    """`turn` is the shell code that answers a prompt. What it prints is the agent's message."""
    command = ["sh", "-c", Path(__file__).with_name("shell_agent.sh").read_text(), AGENT, turn]
    settings = owner.path / ".git/postern/config.toml"
    settings.parent.mkdir(exist_ok=True)
    with settings.open("a") as file:
        file.write(f"[agent.{AGENT}]\ncommand = {json.dumps(command)}\n{more_settings}")


class Run:
    """`postern run` with these arguments. It is ended with the world."""

    def __init__(self, owner: Repo, *arguments: str) -> None:
        self.process = subprocess.Popen(
            [postern(), "run", *arguments],
            cwd=owner.path,
            env=owner.world.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        owner.world.servers.append(self.process)

    def wait_until_idle(self) -> str:
        """Blocks until the run next says that it waits for the owner, and returns what it has printed since last time."""
        assert self.process.stdout
        output = b""
        while IDLE not in output:
            is_readable = select.select([self.process.stdout], [], [], TIMEOUT_SECONDS)[0]
            require(is_readable, f"the run is stuck:\n{output.decode(errors='replace')}")
            more = os.read(self.process.stdout.fileno(), 1 << 16)
            require(more, f"the run has ended:\n{output.decode(errors='replace')}")
            output += more
            require(OUT_OF_TURNS not in output, f"the run has given up:\n{output.decode(errors='replace')}")
        return output.decode(errors="replace")
