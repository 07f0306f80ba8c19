"""Each test installs a real toolchain in a scratch home as its manager would, with made-up credentials beside it.

Programs must then work in the sandbox, projects must pass and fail there, and no credential may be readable.
"""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from postern_dev import tools
from postern_dev.harness import Repo, World

from .projects import (
    GO,
    NODE,
    PYTHON,
    RUST,
    Project,
    bad_task_fails,
    changes_are_noticed,
    check_ends,
    commit_to_task,
    good_task_passes,
    take_offer,
)

pytestmark = pytest.mark.needs("bwrap", "micromamba")

CANARY = "canary-7f3a91"
NPMRC = f"//registry.example.invalid/:_authToken={CANARY}\n"
PIP_CONF = f"[global]\nindex-url = https://owner:{CANARY}@index.example.invalid/simple\n"


@pytest.fixture(autouse=True)
def only_system_programs(world):
    world.env["PATH"] = "/usr/bin:/bin"


def output_of(*command: str | Path) -> str:
    """Asks one of this machine's own programs, in the real environment."""
    return subprocess.check_output(command, text=True).strip()


def link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def install(source: Path, target: Path, *parts: str) -> None:
    """Takes only the named folders, so no settings of this machine's. The files are hard links: never write to one."""
    for part in parts:
        shutil.copytree(source / part, target / part, symlinks=True, copy_function=link_or_copy)


def plant(files: dict[Path, str]) -> list[Path]:
    for path, text in files.items():
        assert CANARY in text
        assert not path.exists()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return list(files)


def inside(owner: Repo, script: str, *arguments: str | Path) -> str:
    return owner.postern("shell", "good", "--", "sh", "-c", script, "sh", *map(str, arguments))


def runs_inside(owner: Repo, script: str) -> None:
    """The script must print what it prints for the owner."""
    outside = owner.world.run("sh", "-c", script, cwd=owner.path).decode().strip()
    assert outside
    assert inside(owner, script) == outside


def leaks(owner: Repo, planted: list[Path], *telling_commands: str) -> list[str]:
    """The lines with the canary in the planted files, the variables, Postern's own files, and the commands' output."""
    commands = ['cat "$@" /proc/[0-9]*/environ', "env", 'grep -rI "" /run', *telling_commands, "echo looked"]
    seen = inside(owner, "; ".join(commands), *planted)
    assert seen.endswith("looked"), f"the search for credentials ran to its end\n{seen}"
    return [line for line in seen.splitlines() if CANARY in line]


def doctor_reports(owner: Repo, managers: set[str], caches: set[str], programs: set[str]) -> None:
    printed = owner.postern("doctor", "--json")
    report = json.loads(printed)
    assert managers <= set(report["toolchains"]["managers"])
    assert caches <= set(report["toolchains"]["caches"])
    assert programs <= {program["name"] for program in report["programs"] if program["ok"]}
    assert CANARY not in printed


def offered_lines_work(owner: Repo, project: Project) -> None:
    take_offer(owner, project)
    good_task_passes(owner, project)
    changes_are_noticed(owner, project)
    bad_task_fails(owner, project)


@pytest.mark.needs("rustup")
def test_rustup(world):
    cargo = world.top / ".cargo"
    toolchain = Path(output_of("rustc", "--print", "sysroot"))
    install(toolchain, world.top / ".rustup/toolchains" / toolchain.name, "bin", "lib")
    install(tools.cargo_home(), cargo, "registry")
    (cargo / "bin").mkdir()
    shutil.copy(output_of("sh", "-c", "command -v rustup"), cargo / "bin")
    for proxy in ("cargo", "rustc", "rustdoc"):
        (cargo / "bin" / proxy).symlink_to("rustup")
    (world.top / ".rustup/settings.toml").write_text(f'version = "12"\ndefault_toolchain = "{toolchain.name}"\n')
    world.put_on_path(cargo / "bin")
    world.env["RUSTUP_AUTO_INSTALL"] = "0"
    planted = plant(
        {
            cargo / "credentials.toml": f'[registry]\ntoken = "{CANARY}"\n',
            cargo / "config.toml": f'[env]\nSHOP_TOKEN = "{CANARY}"\n',
        }
    )
    world.env["CARGO_REGISTRY_TOKEN"] = CANARY

    owner = RUST.check_out(world)
    world.run("cargo", "fetch", "--offline", cwd=owner.path)
    owner.commit("Lock", {"Cargo.lock": (owner.path / "Cargo.lock").read_text()})
    offered_lines_work(owner, RUST)
    runs_inside(owner, "rustup which rustc")
    assert leaks(owner, planted) == []
    doctor_reports(owner, managers={"rustup", "Cargo"}, caches={"Cargo"}, programs={"cargo"})


@pytest.mark.needs("pyenv")
def test_pyenv(world):
    root = world.top / ".pyenv"
    program = Path(output_of("sh", "-c", "command -v pyenv")).resolve()
    install(program.parent.parent, root, "bin", "libexec", "pyenv.d")
    install(tools.python(), root / "versions/3.12.0", "bin", "lib")
    world.put_on_path(root / "shims", root / "bin")
    world.run("pyenv", "global", "3.12.0")
    world.run("pyenv", "rehash")

    owner = PYTHON.check_out(world)
    world.run("python3", "-m", "venv", "--without-pip", ".venv", cwd=owner.path)
    pip = ["python3", "-m", "pip", "--python", ".venv", "install", "--no-compile", "--no-index"]
    world.run(*pip, "--find-links", tools.wheels() / "wheels", "--editable", ".", "pytest", cwd=owner.path)
    # Leaves the owner's compiled files, of the good code.
    world.run(".venv/bin/python", "-m", "pytest", cwd=owner.path)
    planted = plant(
        {
            root / "versions/3.12.0/pip.conf": PIP_CONF,
            world.top / ".config/pip/pip.conf": PIP_CONF,
            world.top / ".pypirc": f"[pypi]\npassword = {CANARY}\n",
            world.top / ".netrc": f"machine index.example.invalid password {CANARY}\n",
        }
    )
    offered_lines_work(owner, PYTHON)
    runs_inside(owner, "python3 -c 'import ssl, sys; print(sys.prefix)'")
    assert leaks(owner, planted, "python3 -m pip config list") == []
    doctor_reports(owner, managers={"pyenv"}, caches=set(), programs={"python3"})


def test_uv(world):
    data = world.top / ".local/share/uv"
    programs = world.top / ".local/bin"
    version = output_of(tools.python() / "bin/python3", "-c", "import platform; print(platform.python_version())")
    python = data / f"python/cpython-{version}-linux-{os.uname().machine}-gnu"
    install(tools.python(), python, "bin", "lib")
    programs.mkdir()
    (programs / "uv").symlink_to(tools.toolchain_managers() / "bin/uv")
    world.put_on_path(programs)
    offline = ["--offline", "--managed-python", "--no-index", "--find-links", str(tools.wheels() / "wheels")]
    world.run("uv", "tool", "install", *offline, "pyflakes")

    # In place of an index, the project has its wheels, so that its lock file holds inside too.
    owner = PYTHON.check_out(world, {"uv.toml": 'no-index = true\nfind-links = ["wheels"]\n'})
    owner.commit(
        "Add wheels", {f"wheels/{wheel.name}": wheel.read_bytes() for wheel in (tools.wheels() / "wheels").iterdir()}
    )
    world.run("uv", "sync", "--offline", cwd=owner.path)
    owner.commit("Lock", {"uv.lock": (owner.path / "uv.lock").read_text()})
    planted = plant(
        {
            data / "credentials/credentials.toml": f'[[credential]]\npassword = "{CANARY}"\n',
            world.top / ".config/uv/uv.toml": f'publish-url = "https://owner:{CANARY}@index.example.invalid"\n',
            python / "pip.conf": PIP_CONF,
            programs / "secrets.env": f"TOKEN={CANARY}\n",
        }
    )
    # uv records the options of an install, and an index's URL may have a password.
    receipt = data / "tools/pyflakes/uv-receipt.toml"
    receipt.write_text(f"{receipt.read_text()}# {CANARY}\n")

    offered_lines_work(owner, PYTHON)
    runs_inside(owner, "pyflakes --version")
    assert leaks(owner, [*planted, receipt]) == []
    doctor_reports(owner, managers={"uv"}, caches={"uv"}, programs={"uv"})

    run = '[[check]]\nname = "tests"\nrun = "uv run --offline pytest"\n'
    for settings in (run + '[sandbox]\ncopy = [".venv"]\n', run):
        owner.configure(settings)
        check_ends(owner, "good", "passed", PYTHON.passed)
        check_ends(owner, "bad", "failed", PYTHON.failed)


def install_node(target: Path) -> None:
    install(tools.node(), target, "bin", "lib")


def node_version() -> str:
    return output_of(tools.node() / "bin/node", "--version").removeprefix("v")


def check_out_node_project(world: World, further_files: dict[str, str]) -> Repo:
    owner = NODE.check_out(world, further_files)
    package = tools.npm_archive() / "is-number-7.0.0.tgz"
    world.run("npm", "install", "--offline", "--no-save", "--no-audit", "--no-update-notifier", package, cwd=owner.path)
    return owner


def test_nvm(world):
    """No registry has nvm itself. All that `nvm use` does for a program is to put its folder on the PATH."""
    node = world.top / f".nvm/versions/node/v{node_version()}"
    install_node(node)
    world.put_on_path(node / "bin")
    world.env |= {"NVM_DIR": str(world.top / ".nvm"), "NPM_TOKEN": CANARY}
    planted = plant({world.top / ".npmrc": NPMRC, node / "etc/npmrc": NPMRC})

    owner = check_out_node_project(world, {})
    offered_lines_work(owner, NODE)
    runs_inside(owner, "node -p process.execPath")
    assert leaks(owner, planted) == []
    doctor_reports(owner, managers={"nvm"}, caches={"npm"}, programs={"node", "npm"})

    owner.configure('[sandbox]\nread = ["~/.npmrc"]\n')
    assert leaks(owner, planted) == [NPMRC.strip()], "the same search finds the one credential that `read` shows"


def test_mise(world):
    data = world.top / ".local/share/mise"
    programs = world.top / ".local/bin"
    # One Node under two versions, so that its path shows which settings chose it.
    usual = node_version()
    projects = "20.0.0"
    for version in (usual, projects):
        install_node(data / "installs/node" / version)
    programs.mkdir()
    (programs / "mise").symlink_to(tools.toolchain_managers() / "bin/mise")
    world.put_on_path(data / "shims", programs)
    world.env["MISE_OFFLINE"] = "1"
    planted = plant(
        {
            world.top / ".config/mise/config.toml": f'[tools]\nnode = "{usual}"\n[env]\nSHOP_TOKEN = "{CANARY}"\n',
            world.top / ".config/mise/github_tokens.toml": f'[tokens."example.invalid"]\ntoken = "{CANARY}"\n',
            data / f"installs/node/{usual}/etc/npmrc": NPMRC,
        }
    )
    world.run("mise", "reshim")
    variables = "node -p 'JSON.stringify(process.env)'"
    assert CANARY.encode() in world.run("sh", "-c", variables), "outside, a shim gives its program the secret"

    owner = check_out_node_project(world, {})
    offered_lines_work(owner, NODE)
    runs_inside(owner, "node -p process.execPath")
    assert leaks(owner, planted, variables, "mise env") == []
    doctor_reports(owner, managers={"mise"}, caches=set(), programs={"node", "npm"})

    # mise reads a file that only names versions at once, but one with [env] only after `mise trust`.
    versions = f'[tools]\nnode = "{projects}"\n'
    for settings, subject in ((versions, "mise.toml"), (versions + '[env]\nSHOP = "open"\n', "mise.toml with [env]")):
        owner.commit("Choose a Node", {"mise.toml": settings})
        world.run("mise", "trust", cwd=owner.path)
        commit_to_task(owner, "good", {"NOTES": subject})
        check_ends(owner, "good", "passed", NODE.passed)
        runs_inside(owner, "node -p 'process.execPath + process.env.SHOP'")


def test_go(world):
    world.put_on_path(tools.go() / "bin")
    proxy = world.folder()
    versions = proxy / "example.invalid/percent/@v"
    versions.mkdir(parents=True)
    module = "module example.invalid/percent\n"
    (versions / "v1.0.0.mod").write_text(module)
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        source = "package percent\nfunc Of(whole, rate int) int { return whole * rate / 100 }\n"
        archive.writestr("example.invalid/percent@v1.0.0/go.mod", module)
        archive.writestr("example.invalid/percent@v1.0.0/percent.go", source)

    owner = GO.check_out(world)
    settings = [f"GOPROXY={proxy.as_uri()}", "GOSUMDB=off", "GOFLAGS=-modcacherw"]
    world.run("env", *settings, "go", "mod", "tidy", cwd=owner.path)
    owner.commit("Lock", {"go.sum": (owner.path / "go.sum").read_text()})
    planted = plant({world.top / ".config/go/env": f"GOPROXY=https://owner:{CANARY}@proxy.example.invalid\n"})

    # One task only, since each compiles the standard library.
    take_offer(owner, GO)
    good_task_passes(owner, GO)
    changes_are_noticed(owner, GO)
    assert leaks(owner, planted, "go env") == []
    doctor_reports(owner, managers=set(), caches={"Go"}, programs={"go"})
