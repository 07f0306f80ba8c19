"""Running JavaScript that imports the pinned npm packages."""

import shutil
from pathlib import Path

from postern_dev import tools
from postern_dev.harness import Stdio, World

SDK_CLIENT = Path(__file__).with_name("sdk_client.mjs")


class Node:
    """Node and the packages, for one world. It puts Node on that world's PATH."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.executable = tools.node() / "bin/node"
        self.packages = tools.node_packages() / "node_modules"
        self._scripts = world.folder()
        (self._scripts / "node_modules").symlink_to(self.packages)
        world.put_on_path(self.executable.parent)

    def program(self, name: str) -> str:
        return str(self.packages / ".bin" / name)

    def command(self, script: Path) -> list[str]:
        """Returns the command that runs a script. It runs a copy, since Node looks for packages beside a script."""
        return [str(self.executable), str(shutil.copy(script, self._scripts))]

    def sdk_client(self, *target: str) -> Stdio:
        """Starts the TypeScript SDK's client, on a command or on a URL and a token."""
        return Stdio(self.world.start(*self.command(SDK_CLIENT), *target))
