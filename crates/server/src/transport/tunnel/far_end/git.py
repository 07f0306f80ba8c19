"""Running Git in the clone, in such a way that the end of the link can end it."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from entrance import Entrance
from remote_error import RemoteError

# These would point Git at another repository.
HIDDEN_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
MAX_CAUSE_LENGTH = 2000


class Git:
    def __init__(self, folder: Path, entrance: Entrance) -> None:
        self._folder = folder
        self._command = ["git"]
        for key, value in entrance.git_settings('echo "$POSTERN_TOKEN"'):
            self._command += ["-c", f"{key}={value}"]
        self._environment = {name: value for name, value in os.environ.items() if name not in HIDDEN_VARIABLES}
        self._environment.update(GIT_TERMINAL_PROMPT="0", POSTERN_TOKEN=entrance.token)
        self._starting = threading.Lock()
        self._running: subprocess.Popen[bytes] | None = None
        self.is_abandoned = False

    def run(self, *arguments: str, may_fail: bool = False) -> str:
        """`may_fail` allows for exit code 1, by which Git says that there is no such thing."""
        with self._starting:
            if self.is_abandoned:
                raise RemoteError("failed", cause="the link has ended")
            self._running = git = subprocess.Popen(
                [*self._command, *arguments],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        output, complaint = (stream.decode(errors="replace").rstrip() for stream in git.communicate())
        if git.returncode != 0 and not (may_fail and git.returncode == 1):
            raise RemoteError("failed", cause=complaint[-MAX_CAUSE_LENGTH:] or f"git {arguments[0]} failed")
        return output

    def setting(self, key: str) -> str:
        return self.run("config", "--get-all", key, may_fail=True)

    def set(self, key: str, value: str) -> None:
        if self.setting(key) != value:
            self.run("config", "--replace-all", key, value)

    def branches(self) -> list[str]:
        return self.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines()

    def abandon(self) -> None:
        """Ends the process that is running, and lets no other start."""
        with self._starting, suppress(OSError):
            self.is_abandoned = True
            if self._running and self._running.returncode is None:
                os.killpg(self._running.pid, signal.SIGTERM)

    def was_ended(self) -> bool:
        return self._running is not None and self._running.returncode == -signal.SIGTERM
