"""What the kill trials share: an owner with uncommitted work, and ending a process as a crash would. Linux only."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from harness import Repo, require

FIRST_FILES = {"README.md": "# Shop\n", ".gitignore": "*.cfg\n"}
OWNERS_WORK = "MM README.md\n?? notes.txt\n!! local.cfg"


def freeze(pid: int) -> list[int]:
    """Stops a process and its descendants, and returns their ids."""
    found = [pid]
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGSTOP)
        for children in list(Path(f"/proc/{pid}/task").glob("*/children")):
            for child in children.read_text().split():
                found += freeze(int(child))
    return found


def kill(process: subprocess.Popen[bytes], with_descendants: bool) -> None:
    if process.poll() is None:
        for pid in freeze(process.pid) if with_descendants else [process.pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    process.wait()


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
