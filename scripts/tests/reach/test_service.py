"""The service's files: systemd checks its unit, and the command in launchd's is run as launchd would run it."""

import plistlib
import shutil
from pathlib import Path

import pytest

from postern_dev.harness import await_port, free_port, postern


@pytest.fixture
def owner(world):
    return world.repository({"README.md": "# Shop\n"})


@pytest.fixture
def token(owner):
    """The repository is saved, and its share has ended."""
    token = owner.share("--save").token
    owner.world.close_servers()
    return token


@pytest.fixture
def program(world):
    """A copy of Postern whose path needs quoting, as the PATH then does."""
    folder = world.top / "100% <odd> & $strange"
    folder.mkdir()
    world.env["PATH"] += f':{folder}/"quoted"'
    return shutil.copy(postern(), folder)


@pytest.mark.needs("systemd-analyze")
@pytest.mark.usefixtures("token")
def test_systemd_accepts_the_unit(world, program):
    world.run(program, "service", "install")

    unit = world.top / ".config/systemd/user/postern.service"
    verdict = world.attempt("env", f"XDG_RUNTIME_DIR={world.folder()}", "systemd-analyze", "--user", "verify", unit)
    assert verdict.stderr == b""
    assert verdict.returncode == 0


def test_command_in_launchds_file_shares_the_saved_repository(world, owner, token, program):
    port = free_port()
    with (world.top / ".config/postern/repositories.toml").open("a") as file:
        file.write(f'[share]\nlisten = "127.0.0.1:{port}"\n')
    world.run(program, "service", "install", "--manager", "launchd")

    agent = plistlib.loads((world.top / "Library/LaunchAgents/local.postern.plist").read_bytes())
    variables = [f"{name}={value}" for name, value in agent["EnvironmentVariables"].items()]
    world.start("env", "-i", f"HOME={world.top}", *variables, *agent["ProgramArguments"], cwd=Path("/"))
    await_port(port)
    assert world.clone(f"http://agent:{token}@127.0.0.1:{port}/shop.git").id() == owner.id()
