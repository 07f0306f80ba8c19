"""The task's clone: making it, or taking up one that is there without touching its work."""

from __future__ import annotations

import os
import re
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from entrance import GIT_SETTINGS, Entrance, last_used

# These would point Git at another repository.
HIDDEN_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
LONGEST_CAUSE = 2000


class Trouble(Exception):
    """One of the kinds that messages.rs lists."""

    def __init__(self, kind: str, **facts: object) -> None:
        self.message = {"Err": {kind: facts}}


class Clone:
    def __init__(self, folder: Path, name: str, branch: str, entrance: Entrance) -> None:
        self._folder, self._branch, self._entrance = folder, branch, entrance
        self._url = f"{entrance.site}/{name}.git"
        self._starting = threading.Lock()
        self._running: subprocess.Popen[bytes] | None = None
        self._is_abandoned = False

    def prepare(self, agent: str, is_resuming: bool) -> dict[str, object] | None:
        """Returns how the clone stands, if it was there already and has been looked at."""
        self._folder.mkdir(parents=True, exist_ok=True)
        is_new = not any(self._folder.iterdir())
        self._create() if is_new else self._check_is_posterns()
        last_task, last = self._setting("postern.branch"), last_used(self._folder)
        if last_task not in ("", self._branch) and (is_resuming or (last and self._is_served_at(last))):
            raise Trouble("in_use", folder=str(self._folder), branch=last_task)
        kept = None if is_new or (is_resuming and last_task) else self._take_up(last_task)
        self._entrance.store(self._folder, self._url)
        self._set("remote.origin.url", self._url)
        self._set("postern.branch", self._branch)
        if GIT_SETTINGS not in self._setting("include.path").splitlines():
            self._git("config", "--add", "include.path", GIT_SETTINGS)
        if not self._setting("user.name"):
            self._set("user.name", agent)
        if not self._setting("user.email") and not os.environ.get("EMAIL"):
            self._set("user.email", f"{agent}@postern.invalid")
        return kept

    def abandon(self) -> None:
        """Ends the Git that is running, and lets no other start."""
        with self._starting, suppress(OSError):
            self._is_abandoned = True
            if self._running and self._running.returncode is None:
                os.killpg(self._running.pid, signal.SIGTERM)

    def _create(self) -> None:
        try:
            self._git("clone", "--quiet", "--origin", "origin", "--branch", self._branch, self._url, ".")
        except Trouble:
            # Git leaves a clone that it was stopped from checking out. The folder was empty, so all of it is Git's.
            if self._running and self._running.returncode == -signal.SIGTERM:
                for path in self._folder.iterdir():
                    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
            raise

    def _check_is_posterns(self) -> None:
        """A clone that was made by hand, through `ssh -R`, counts too."""
        git_folder = self._folder / ".git"
        origin = self._setting("remote.origin.url") if git_folder.is_dir() else ""
        if not re.fullmatch(r"http://([^/]*@)?(127\.0\.0\.1|localhost):\d+/[^/]+\.git/?", origin):
            raise Trouble("occupied", folder=str(self._folder))
        if not (git_folder / "index").exists() and not (git_folder / "postern").exists():
            raise Trouble("cut_short", folder=str(self._folder))

    def _is_served_at(self, last: Entrance) -> bool:
        with socket.socket() as client:
            return last.port != self._entrance.port and client.connect_ex(("127.0.0.1", last.port)) == 0

    def _take_up(self, last_task: str) -> dict[str, object]:
        """Moves no branch of the clone's, and switches to the task's only from another task's, with nothing to lose."""
        own, owners = f"refs/heads/{self._branch}", f"refs/remotes/origin/{self._branch}"
        self._git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", self._url, own)
        tip = self._git("rev-parse", "FETCH_HEAD")
        if not self._git("merge-base", tip, "HEAD", *self._branches(), may_fail=True):
            raise Trouble("unrelated", folder=str(self._folder))
        current = self._git("symbolic-ref", "--quiet", "HEAD", may_fail=True)
        uncommitted = len(self._git("--no-optional-locks", "status", "--porcelain").splitlines())
        if current != own and last_task != self._branch:
            if uncommitted:
                raise Trouble("in_use", folder=str(self._folder), branch=last_task or current or "HEAD")
            if own not in self._branches():
                self._git("update-ref", owners, tip)
                self._git("branch", "--track", self._branch, owners)
            self._git("checkout", "--quiet", self._branch, "--")
            current = own
        local = own if own in self._branches() else "HEAD"
        ahead, behind = map(int, self._git("rev-list", "--left-right", "--count", f"{local}...{tip}").split())
        return {"is_on_branch": current == own, "uncommitted": uncommitted, "ahead": ahead, "behind": behind}

    def _branches(self) -> list[str]:
        return self._git("for-each-ref", "--format=%(refname)", "refs/heads").splitlines()

    def _setting(self, key: str) -> str:
        return self._git("config", "--get-all", key, may_fail=True)

    def _set(self, key: str, value: str) -> None:
        if self._setting(key) != value:
            self._git("config", "--replace-all", key, value)

    def _git(self, *arguments: str, may_fail: bool = False) -> str:
        """`may_fail` allows for exit code 1, by which Git says that there is no such thing."""
        environment = {name: value for name, value in os.environ.items() if name not in HIDDEN_VARIABLES}
        environment.update(GIT_TERMINAL_PROMPT="0", POSTERN_TOKEN=self._entrance.token)
        command = ["git"]
        for key, value in self._entrance.git_settings(self._url, 'echo "$POSTERN_TOKEN"'):
            command += ["-c", f"{key}={value}"]
        with self._starting:
            if self._is_abandoned:
                raise Trouble("failed", cause="the link has ended")
            self._running = git = subprocess.Popen(
                [*command, *arguments],
                cwd=self._folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        output, complaint = (stream.decode(errors="replace").rstrip() for stream in git.communicate())
        if git.returncode != 0 and not (may_fail and git.returncode == 1):
            raise Trouble("failed", cause=complaint[-LONGEST_CAUSE:] or f"git {arguments[0]} failed")
        return output
