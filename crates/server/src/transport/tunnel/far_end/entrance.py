"""How programs in the sandbox get in: an address and a token, kept in the clone's `.git/postern/`.

Git, curl and MCP clients each read the token from a file there, so that it is on no command line and in no URL.
"""

from __future__ import annotations

import errno
import fcntl
import json
import os
import re
import tempfile
import time
from pathlib import Path
from typing import Any, Dict, NamedTuple

from remote_error import RemoteError

FOLDER = ".git/postern"
# Relative to `.git`, as Git's `include.path` is.
GIT_SETTINGS = "postern/gitconfig"
VERSION = 1
# In seconds. The last far end may be just leaving.
LOCK_TIMEOUT = 3
# What a clone is for, as messages.rs has it.
Purpose = Dict[str, Any]


class Entrance(NamedTuple):
    port: int
    name: str
    token: str
    purpose: Purpose

    @property
    def site(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def git_url(self) -> str:
        return f"{self.site}/{self.name}.git"

    def git_settings(self, print_token: str) -> list[tuple[str, str]]:
        """Keys with their values. `print_token` is a shell command."""
        helper = f'!f() {{ test "$1" != get || {{ echo username=agent; echo "password=$({print_token})"; }}; }}; f'
        return [
            # An empty helper turns off the others, which might store the token.
            (f"credential.{self.site}.helper", ""),
            (f"credential.{self.site}.helper", helper),
            # An empty header drops any others, which might be another `Authorization`.
            (f"http.{self.site}.extraHeader", ""),
            # A proxy could not reach this loopback.
            (f"http.{self.site}.proxy", ""),
            # These win over a committed `.lfsconfig`. Content that the owner lacks stays a pointer, and fails no checkout.
            ("lfs.url", f"{self.git_url}/info/lfs"),
            ("lfs.pushurl", f"{self.git_url}/info/lfs"),
            ("lfs.skipdownloaderrors", "true"),
            # Postern serves no locks, so a lockable file would stay read-only.
            ("lfs.setlockablereadonly", "false"),
        ]

    def store(self, clone: Path) -> None:
        folder = clone / FOLDER
        settings = self.git_settings('cat "$(git rev-parse --git-common-dir)/postern/token"')
        # Some agents turn credential helpers off. Only this file may have the header, since it holds the token itself.
        settings.append((f"http.{self.site}.extraHeader", f"Authorization: Bearer {self.token}"))
        server = {"type": "http", "url": f"{self.site}/mcp", "headers": {"Authorization": f"Bearer {self.token}"}}
        files = {
            "token": f"{self.token}\n",
            "gitconfig": "".join(as_lines(key, value) for key, value in settings),
            "curlrc": f'user = "agent:{self.token}"\nnoproxy = "127.0.0.1"\n',
            "mcp.json": json.dumps({"mcpServers": {"postern": server}}) + "\n",
            "link.json": json.dumps({"version": VERSION, "entrance": self._asdict()}) + "\n",
        }
        for name, text in files.items():
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
                draft.write(text)
            Path(draft.name).replace(folder / name)


def as_lines(key: str, value: str) -> str:
    """One setting, as a file of Git's has it."""
    path, name = key.rsplit(".", 1)
    section, _, subsection = path.partition(".")
    header = f'{section} "{subsection}"' if subsection else section
    return f"[{header}]\n{name} = {json.dumps(value)}\n"


def last_used(clone: Path) -> Entrance | None:
    """One that can't be read is as good as none: the clone is then taken for one that was made by hand.

    One of a newer version is refused, since going on would overwrite it.
    """
    try:
        stored = json.loads((clone / FOLDER / "link.json").read_text())
        if stored["version"] > VERSION:
            raise RemoteError("newer", folder=str(clone))
        last = Entrance(**stored["entrance"])
        is_sound = 0 < last.port < 1 << 16 and re.fullmatch("pstn_[0-9a-f]{48}", last.token) and last.purpose["branch"]
    except (OSError, ValueError, TypeError, KeyError):
        return None
    return last if is_sound else None


def claim(clone: Path) -> None:
    """Makes this process the clone's only far end, until it exits."""
    (clone / FOLDER).mkdir(mode=0o700, exist_ok=True)
    lock = os.open(clone / FOLDER / "link.lock", os.O_RDWR | os.O_CREAT)
    deadline = time.monotonic() + LOCK_TIMEOUT
    while True:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except OSError as error:
            # Any other error is from a file system that has no locks.
            if error.errno not in (errno.EACCES, errno.EAGAIN):
                return
            if time.monotonic() > deadline:
                raise RemoteError("connected", folder=str(clone)) from None
            time.sleep(0.05)
