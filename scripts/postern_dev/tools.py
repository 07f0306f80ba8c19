"""Other people's programs, at pinned versions. Each function installs its tool if need be, and returns the tool's folder.

They go in target/interop, or in the folder that INTEROP_TOOLS names. Only this module downloads anything.
As a program, it installs the tools that are named, or all that the tests need, and prints their folders.
"""

import argparse
import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path

from postern_dev.harness import PROJECT

FOLDER = Path(os.environ.get("INTEROP_TOOLS", PROJECT / "target/interop")).resolve()
TYPESCRIPT_SDK = "@modelcontextprotocol/sdk@1.32.3"
ISOMORPHIC_GIT = "isomorphic-git@1.45.16"


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), stdout=sys.stderr, check=True)


def install(name: str, contents: str, fill: Callable[[Path], None]) -> Path:
    """Has `fill` make the folder, unless it holds these very contents. Several processes may ask at once."""
    folder = FOLDER / name
    record = folder / "installed"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / f"{name.replace('/', '-')}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not record.exists() or record.read_text() != f"{contents}\n":
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            record.write_text(f"{contents}\n")
    return folder


def from_conda(name: str, *packages: str) -> Path:
    def fill(folder: Path) -> None:
        run("micromamba", "create", "--quiet", "--yes", "--prefix", folder, "--channel", "conda-forge", *packages)

    return install(name, " ".join(packages), fill)


def npm(*arguments: str | Path, cwd: Path | None = None) -> None:
    run("npm", *arguments, "--loglevel=error", cwd=cwd, env={"PATH": f"{node()}/bin:{os.environ['PATH']}"})


def from_npm(name: str, *packages: str) -> Path:
    def fill(folder: Path) -> None:
        npm("install", "--no-audit", "--no-fund", "--prefix", folder, *packages)

    return install(name, " ".join(packages), fill)


def from_pypi(name: str, *packages: str) -> Path:
    def fill(folder: Path) -> None:
        run(sys.executable, "-m", "venv", "--without-pip", folder)
        run(sys.executable, "-m", "pip", "--python", folder, "install", "-q", "--disable-pip-version-check", *packages)

    return install(name, " ".join(packages), fill)


def node() -> Path:
    return from_conda("node", "nodejs=22")


def node_packages() -> Path:
    """Clients, servers and checkers that are written in JavaScript."""
    return from_npm(
        "packages",
        TYPESCRIPT_SDK,
        ISOMORPHIC_GIT,
        "@modelcontextprotocol/conformance@0.2.0-alpha.12",
        "@modelcontextprotocol/inspector@2.12.0",
        "@modelcontextprotocol/server-everything@2026.8.31",
        "axe-core@4.14.1",
        "mcp-proxy@6.7.19",
    )


def node_linters() -> Path:
    linters = ["@eslint/js@10.0.1", "eslint@10.17.0", "globals@17.15.1", "typescript@7.1.2", "@types/node@22"]
    return from_npm("lint/node", *linters, TYPESCRIPT_SDK, ISOMORPHIC_GIT)


def agents() -> Path:
    """Real coding agents. Run them only within `network.only_loopback`."""
    return from_npm(
        "agents",
        "@openai/codex@0.177.4",
        "@agentclientprotocol/codex-acp@2.14.1",
        "@google/gemini-cli@0.72.0",
        "opencode-ai@1.19.5",
        "@github/copilot@1.0.102",
    )


def newest_git() -> Path:
    """The one tool that is not pinned, since it stands for whatever Git a user has just installed."""
    return from_conda("git", "git")


def gitea() -> Path:
    return from_conda("gitea", "gitea=1.25.5")


def oldest_python() -> Path:
    """The oldest that the far end of `postern connect` supports."""
    return from_conda("oldest-python", "python=3.8")


def old_mcp() -> Path:
    """A Python environment with version 1 of `mcp`. The project's own has version 2."""
    return from_pypi("old-mcp", "mcp==1.30.0")


def toolchain_managers() -> Path:
    return from_conda("sandbox/managers", "uv=0.12.21", "mise=2026.4.3")


def go() -> Path:
    return from_conda("sandbox/go", "go-nocgo=1.26.3")


def python() -> Path:
    """A Python for pyenv and uv to manage."""
    return from_conda("sandbox/python", "python=3.12")


def wheels() -> Path:
    """Packages for the sandbox's Python project, in `wheels`."""
    packages = ["pytest==8.4.2", "flit-core==3.12.0", "pyflakes==3.4.0", "colorama==0.4.6"]

    def fill(folder: Path) -> None:
        download = ["-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
        run(python() / "bin/python3", *download, "--dest", folder / "wheels", *packages)

    return install("sandbox/wheels", " ".join(packages), fill)


def npm_archive() -> Path:
    """The package that the sandbox's Node project depends on."""
    package = "is-number@7.0.0"

    def fill(folder: Path) -> None:
        folder.mkdir(parents=True)
        npm("pack", package, cwd=folder)

    return install("sandbox/npm", package, fill)


def cargo_home() -> Path:
    """A home of Cargo's, with the crate that the sandbox's Rust project depends on."""
    dependency = 'itoa = "=1.0.15"'

    def fill(folder: Path) -> None:
        crate = folder / "crate"
        (crate / "src").mkdir(parents=True)
        (crate / "src/lib.rs").touch()
        manifest = f'[package]\nname = "shop"\nedition = "2021"\n[workspace]\n[dependencies]\n{dependency}\n'
        (crate / "Cargo.toml").write_text(manifest)
        cargo = subprocess.check_output(["rustup", "which", "cargo"], text=True).strip()
        run(cargo, "fetch", "--quiet", cwd=crate, env={"CARGO_HOME": str(folder)})

    return install("sandbox/cargo", dependency, fill)


def patch_playwright() -> Path:
    """Lets this environment's Playwright drive a stock Firefox. The original is kept, so that a changed patch applies too."""
    playwright = distribution("playwright")
    driver = Path(str(playwright.locate_file("playwright/driver/package/lib/coreBundle.js")))
    original = driver.with_name(f"{driver.name}.{playwright.version}")
    patch = Path(__file__).with_name("page") / "playwright.patch"

    def fill(folder: Path) -> None:
        if not original.exists():
            shutil.copy(driver, original)
        folder.mkdir()
        run("patch", "--quiet", "--fuzz=0", "--output", folder / driver.name, original, patch)
        (folder / driver.name).replace(driver)

    # The record is inside the environment, so that it goes when that does.
    return install("python/playwright-patch", f"{playwright.version}\n{patch.read_text()}", fill)


def wheel_tools() -> Path:
    return from_pypi("release/wheel", "maturin==1.17.3", "pipx==1.22.0", "uv==0.14.0")


def cargo_deb() -> Path:
    package = "cargo-deb@3.8.0"

    def fill(folder: Path) -> None:
        run("cargo", "install", "--quiet", "--locked", "--debug", "--root", folder, package)

    return install("release/deb", package, fill)


FOR_RELEASES = [wheel_tools, cargo_deb]
FOR_TESTS = [
    newest_git,
    node,
    node_packages,
    node_linters,
    agents,
    gitea,
    oldest_python,
    old_mcp,
    toolchain_managers,
    go,
    python,
    wheels,
    npm_archive,
    cargo_home,
    patch_playwright,
]


def main() -> None:
    by_name = {tool.__name__: tool for tool in FOR_TESTS + FOR_RELEASES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(by_name), action="append")
    for name in parser.parse_args().only or [tool.__name__ for tool in FOR_TESTS]:
        print(by_name[name](), flush=True)


if __name__ == "__main__":
    main()
