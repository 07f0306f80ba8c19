"""What the kill trials share: an owner with uncommitted work, and ending a process as a crash would. Linux only."""

import contextlib
import ctypes
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from postern_dev.harness import Failure, Repo, require

FIRST_FILES = {"README.md": "# Shop\n", ".gitignore": "*.cfg\n"}
OWNERS_WORK = "MM README.md\n?? notes.txt\n!! local.cfg"
PR_SET_CHILD_SUBREAPER = 36
ORPHAN_TIMEOUT_SECONDS = 10


def children_of(pid: int) -> list[int]:
    found: list[int] = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            found += map(int, (thread / "children").read_text().split())
    return found


def freeze(pid: int) -> list[int]:
    """Stops a process and its descendants, and returns their ids."""
    found = [pid]
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGSTOP)
        for child in children_of(pid):
            found += freeze(child)
    return found


def kill(process: subprocess.Popen[bytes], with_descendants: bool) -> None:
    if process.poll() is None:
        for pid in freeze(process.pid) if with_descendants else [process.pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def adopting_orphans() -> Iterator[None]:
    """Whatever outlives a process that was started here becomes a child of this one, even from a sandbox or a new session."""
    prctl = ctypes.CDLL(None).prctl
    require(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "cannot adopt orphans")
    try:
        yield
    finally:
        prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def require_no_orphans(where: str) -> None:
    """Every child must end by itself, and soon. It is for use within `adopting_orphans`, when no server is running."""
    deadline = time.monotonic() + ORPHAN_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            ended, _ = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return
        if not ended:
            time.sleep(0.005)
    orphans = [pid for child in children_of(os.getpid()) for pid in freeze(child)]
    commands = [Path(f"/proc/{pid}/cmdline").read_bytes().replace(b"\0", b" ")[:200] for pid in orphans]
    for pid in orphans:
        os.kill(pid, signal.SIGKILL)
    raise Failure(f"{where}: left running, {commands}")


def begin_own_work(owner: Repo) -> None:
    """Leaves something staged, unstaged, untracked and ignored."""
    owner.write({"README.md": "staged\n"})
    owner.git("add", "README.md")
    owner.write(dict.fromkeys(["README.md", "notes.txt", "local.cfg"], "mine\n"))


def has_only_own_work(owner: Repo) -> bool:
    return owner.git("--no-optional-locks", "status", "--porcelain", "--ignored") == OWNERS_WORK


def require_own_work(owner: Repo, turn: int) -> None:
    require(has_only_own_work(owner), f"turn {turn}: the work tree is not the owner's")
    edits = (owner.path / "README.md").read_text() + owner.git("show", ":README.md")
    require(edits == "mine\nstaged", f"turn {turn}: edits lost")


def next_work(agent: Repo, turn: int) -> str:
    for step in range(3):
        agent.git("rm", "-rq", "--ignore-unmatch", f"only-{turn - 1}-{step}")
        files = {f"dir{step}/file{n}": f"turn {turn}\n" * 2000 for n in range(10)}
        agent.commit(f"Turn {turn}.{step}", files | {f"only-{turn}-{step}/file": "x\n"})
    return agent.id()
