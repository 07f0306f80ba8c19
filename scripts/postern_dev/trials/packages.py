"""Installs each package that scripts/release.sh has built, outside the checkout, and takes tasks to a merge with it."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from postern_dev import tools
from postern_dev.harness import PROJECT, check

MAX_BINARY_BYTES = 30_000_000

# Installs Postern into an empty folder, and returns the program.
Installer = Callable[[Path], Path]


def unpack(archive: Path, folder: Path) -> Path:
    tools.run("tar", "--extract", "--file", archive, "--directory", folder, "--strip-components", "1")
    program = folder / "postern"
    check(program.stat().st_size < MAX_BINARY_BYTES, f"the binary has under {MAX_BINARY_BYTES:,} bytes")
    return program


def install_with_pipx(source: Path | str, folder: Path) -> Path:
    folders = {"PIPX_HOME": str(folder), "PIPX_BIN_DIR": str(folder / "bin"), "PIPX_MAN_DIR": str(folder / "man")}
    tools.run(tools.wheel_tools() / "bin/pipx", "install", "--quiet", source, env=folders)
    return folder / "bin/postern"


def wrap_uvx(source: Path | str, folder: Path) -> Path:
    """uvx installs nothing, so the program is a script that goes through it each time."""
    uvx = [str(tools.wheel_tools() / "bin/uvx"), "--cache-dir", str(folder / "cache"), "--python", sys.executable]
    uvx += ["--from", str(source)]
    # Any build happens here, where Cargo and the network are at hand.
    tools.run(*uvx, "postern", "--version")
    script = folder / "postern"
    script.write_text(f'#!/bin/sh\nexec {shlex.join(uvx)} --offline postern "$@"\n')
    script.chmod(0o755)
    return script


def install_with_dpkg(package: Path, folder: Path) -> Path:
    """The package goes into a root of its own, so apt is asked whether this system has what it depends on."""
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    check("git (>= 1:2.39)" in depends, "the Debian package depends on Git")
    check(output_of("dpkg-deb", "--field", package, "Recommends") == "bubblewrap", "it recommends bubblewrap")
    check("Inst postern" in output_of("apt-get", "install", "--simulate", package), "apt can install it")

    options = [f"--root={folder}", f"--log={folder}/log", "--force-not-root", "--force-bad-path", "--force-depends"]
    output_of("dpkg", *options, "--install", package)
    check((folder / "usr/share/man/man1/postern-run.1.gz").is_file(), "it has man pages")
    return folder / "usr/bin/postern"


def install_with_cargo(url: str, folder: Path) -> Path:
    tools.run("cargo", "install", "--quiet", "--locked", "--git", url, "--root", folder, "postern")
    return folder / "bin/postern"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def installers_of_packages(dist: Path) -> dict[str, Installer]:
    (archive,) = dist.glob("*.tar.gz")
    (wheel,) = dist.glob("*.whl")
    installers: dict[str, Installer] = {
        "the archive": partial(unpack, archive),
        "the wheel, with pipx": partial(install_with_pipx, wheel),
        "the wheel, with uvx": partial(wrap_uvx, wheel),
    }
    for package in dist.glob("*.deb"):
        installers["the Debian package"] = partial(install_with_dpkg, package)
    return installers


def installers_from_git() -> dict[str, Installer]:
    url = PROJECT.as_uri()
    return {
        "a Git URL, with cargo": partial(install_with_cargo, url),
        "a Git URL, with pipx": partial(install_with_pipx, f"git+{url}"),
        "a Git URL, with uvx": partial(wrap_uvx, f"git+{url}"),
    }


def try_each(installers: Mapping[str, Installer]) -> None:
    for name, install in installers.items():
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="postern-package-") as folder:
            program = install(Path(folder))
            round_trip = [sys.executable, "-m", "postern_dev.trials.round_trip"]
            subprocess.run(round_trip, env=os.environ | {"POSTERN": str(program)}, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--from-git", action="store_true", help="install this checkout's last commit instead, which builds it each time"
    )
    if parser.parse_args().from_git:
        try_each(installers_from_git())
    else:
        try_each(installers_of_packages(PROJECT / "target/dist"))


if __name__ == "__main__":
    main()
