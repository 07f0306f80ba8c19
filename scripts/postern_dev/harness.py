"""A scratch world with a cleared environment, repositories, and Postern's servers. It needs only the standard library."""

import base64
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[2]
BRANCH = "agent/work"
Json = dict[str, Any]


class Failure(Exception):
    """Something that must hold does not."""


def postern() -> str:
    return str(Path(os.environ.get("POSTERN", PROJECT / "target/release/postern")).resolve())


def require(condition: object, what: str) -> None:
    if not condition:
        raise Failure(f"{what}")


def check(condition: object, what: str) -> None:
    require(condition, what)
    print(f"ok   {what}", flush=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def await_port(port: int) -> None:
    for _ in range(300):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise Failure(f"nothing listens on port {port}")


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        require(time.monotonic() < deadline, what)
        time.sleep(0.05)


class World:
    """A folder that is also the home of everything started here. Use it through `scratch()`."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.servers: list[subprocess.Popen[bytes]] = []
        # The repositories that may have runs in the background, which are stopped with the servers.
        self.run_owners: list[Repo] = []
        (top / ".gitconfig").write_text("[user]\nname = Agent\nemail = agent@example.invalid\n[gc]\nauto = 0\n")
        (top / "servers.log").touch()
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(top),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
        }

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.top))

    def put_on_path(self, *folders: Path) -> None:
        self.env["PATH"] = ":".join([*map(str, folders), self.env["PATH"]])

    def attempt(
        self, *command: str | Path, cwd: Path | None = None, stdin: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            command, cwd=cwd or self.top, env=self.env, input=stdin, capture_output=True, timeout=900, check=False
        )

    def run(self, *command: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
        done = self.attempt(*command, cwd=cwd, stdin=stdin)
        if done.returncode != 0:
            raise Failure(f"{command}\n{(done.stdout[-3000:] + done.stderr[-3000:]).decode(errors='replace')}")
        return done.stdout

    def start(self, *command: str | Path, cwd: Path | None = None) -> subprocess.Popen[bytes]:
        """A server that is ended with the world. Its stderr goes to `servers.log`."""
        with (self.top / "servers.log").open("ab") as log:
            process = subprocess.Popen(
                command,
                bufsize=1 << 20,
                cwd=cwd or self.top,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self.servers.append(process)
        return process

    def log(self) -> str:
        return (self.top / "servers.log").read_text(errors="replace")

    def close_servers(self) -> None:
        while self.run_owners:
            self.run_owners.pop().stop_runs()
        while self.servers:
            process = self.servers.pop()
            process.terminate()
            with suppress(BrokenPipeError), process:
                pass

    def repository(self, files: Mapping[str, str | bytes], path: Path | None = None) -> "Repo":
        """One commit on `main`, which is checked out, and BRANCH at it."""
        repo = Repo(self, path or self.folder() / "shop")
        self.run("git", "init", "-q", "-b", "main", repo.path)
        repo.commit("Start", files)
        repo.git("branch", BRANCH)
        return repo

    def clone(self, source: str | Path, *flags: str) -> "Repo":
        repo = Repo(self, self.folder() / "shop")
        self.run("git", "clone", "-q", *flags, source, repo.path)
        return repo


@contextmanager
def scratch() -> Iterator[World]:
    world = World(Path(tempfile.mkdtemp(prefix="postern-")).resolve())
    try:
        yield world
    finally:
        world.close_servers()
        shutil.rmtree(world.top, ignore_errors=True)


@dataclass
class Repo:
    world: World
    path: Path

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        return self.world.run("git", *args, cwd=self.path, stdin=stdin)

    def attempt(self, *args: str) -> subprocess.CompletedProcess[bytes]:
        return self.world.attempt("git", *args, cwd=self.path)

    def git(self, *args: str) -> str:
        return self.raw(*args).decode(errors="replace").rstrip()

    def id(self, revision: str = "HEAD") -> str:
        return self.git("rev-parse", revision)

    def write(self, files: Mapping[str, str | bytes]) -> None:
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, message: str, files: Mapping[str, str | bytes]) -> str:
        self.write(files)
        self.raw("update-index", "--add", "-z", "--stdin", stdin="".join(f"{name}\0" for name in files).encode())
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.id()

    def configure(self, settings: str) -> None:
        """Replaces Postern's settings for this repository."""
        self.write({".git/postern/config.toml": settings})

    def series(self, base: str, tip: str = "HEAD") -> Json:
        """The arguments of `apply_patch_series`."""
        text = self.raw("format-patch", "--stdout", "--always", f"{base}..{tip}")
        return {"expectedHead": base, "patchContent": base64.b64encode(text).decode(), "patchEncoding": "base64"}

    def postern(self, *args: str) -> str:
        return self.world.run(postern(), *args, cwd=self.path).decode().strip()

    def try_postern(self, *args: str) -> subprocess.CompletedProcess[bytes]:
        return self.world.attempt(postern(), *args, cwd=self.path)

    def add_task(self, name: str, title: str, *flags: str) -> Json:
        return dict(json.loads(self.postern("task", "add", name, title, "--json", *flags)))

    def task(self, name: str) -> Json:
        return dict(json.loads(self.postern("task", "show", name, "--json")))

    def stop_runs(self) -> None:
        for task in json.loads(self.postern("status", "--json"))["tasks"]:
            if task["run"] and task["run"]["state"] in ("working", "waiting"):
                self.postern("stop", task["name"])

    def sql(self, statement: str, *parameters: str) -> list[tuple[object, ...]]:
        """Runs one statement on Postern's database, and returns its rows."""
        with closing(sqlite3.connect(self.path / ".git/postern/state.sqlite", isolation_level=None)) as database:
            return database.execute(statement, parameters).fetchall()

    def relay_command(self) -> Sequence[str]:
        return [postern(), "--repo", str(self.path), "--branch", BRANCH]

    def relay(self) -> "Stdio":
        return Stdio(self.world.start(*self.relay_command()))

    def share(self, *flags: str, listen: str = "127.0.0.1:0") -> "Share":
        process = self.world.start(postern(), "share", "--listen", listen, "--json", *flags, cwd=self.path)
        assert process.stdout
        entrance = json.loads(process.stdout.readline())
        token = entrance.get("token") or self.postern("token", "add", f"t{process.pid}")
        return Share(
            process,
            entrance["gitUrl"].replace("://", f"://agent:{token}@"),
            entrance["mcpUrl"],
            token,
            entrance["listen"],
        )

    def connect(self, task: str, *way_in: str, flags: Sequence[str] = ()) -> tuple[subprocess.Popen[bytes], Json]:
        """The process, and what it printed once the clone was ready."""
        process = self.world.start(
            postern(), "connect", task, "--port", "0", "--json", *flags, "--", *way_in, cwd=self.path
        )
        assert process.stdout
        line = process.stdout.readline()
        require(line, f"connect ended:\n{self.world.log()}")
        return process, dict(json.loads(line))


@dataclass
class Share:
    process: subprocess.Popen[bytes]
    git_url: str
    mcp_url: str
    token: str
    address: str

    def call(self, tool: str, arguments: Json) -> Json:
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": "2025-11-25",
        }
        with closing(HTTPConnection(self.address, timeout=300)) as connection:
            connection.request("POST", "/mcp", request("tools/call", {"name": tool, "arguments": arguments}), headers)
            return dict(json.load(connection.getresponse())["result"]["structuredContent"])


def request(method: str, params: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"


@dataclass
class Stdio:
    process: subprocess.Popen[bytes]

    def send(self, line: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(line)
        self.process.stdin.flush()

    def receive(self) -> bytes:
        assert self.process.stdout
        return self.process.stdout.readline()

    def call(self, tool: str, arguments: Json) -> Json:
        """The structured result. A failure has a `code`."""
        self.send(request("tools/call", {"name": tool, "arguments": arguments}))
        return dict(json.loads(self.receive())["result"]["structuredContent"])


def peak_megabytes(process: subprocess.Popen[bytes] | int) -> float:
    """The most that a living process has had resident, without its children. Linux only."""
    pid = process if isinstance(process, int) else process.pid
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
