"""The service's files: systemd checks its unit, and the command in launchd's is run as launchd would run it."""

import plistlib
import shutil
from pathlib import Path

from harness import await_port, check, free_port, postern, scratch


def main() -> None:
    with scratch() as world:
        owner, port = world.repository({"README.md": "# Shop\n"}), free_port()
        token = owner.share("--save").token
        world.close_servers()
        with (world.top / ".config/postern/repositories.toml").open("a") as file:
            file.write(f'[share]\nlisten = "127.0.0.1:{port}"\n')
        folder = world.top / "100% <odd> & $strange"
        folder.mkdir()
        program = shutil.copy(postern(), folder)
        world.env["PATH"] += f':{folder}/"quoted"'

        world.run(program, "service", "install")
        unit = world.top / ".config/systemd/user/postern.service"
        verify = ["env", f"XDG_RUNTIME_DIR={world.folder()}", "systemd-analyze", "--user", "verify", str(unit)]
        verdict = world.attempt(*verify)
        check(
            (verdict.returncode, verdict.stderr) == (0, b""),
            f"systemd-analyze accepts the unit {verdict.stderr.decode()}",
        )

        world.run(program, "service", "install", "--manager", "launchd")
        agent = plistlib.loads((world.top / "Library/LaunchAgents/local.postern.plist").read_bytes())
        variables = [f"{name}={value}" for name, value in agent["EnvironmentVariables"].items()]
        world.start("env", "-i", f"HOME={world.top}", *variables, *agent["ProgramArguments"], cwd=Path("/"))
        await_port(port)
        clone = world.clone(f"http://agent:{token}@127.0.0.1:{port}/shop.git")
        check(clone.id() == owner.id(), "the command in launchd's file shares the saved repository")


if __name__ == "__main__":
    main()
