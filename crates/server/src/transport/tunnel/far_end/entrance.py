"""How programs in the sandbox get in: an address and a token, kept in the clone's `.git/postern/`.

Git, curl and MCP clients each read the token from a file there, so that it is on no command line and in no URL.
"""

from __future__ import annotations

import json
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

# Relative to `.git`, as Git's `include.path` is.
GIT_SETTINGS = "postern/gitconfig"


class Entrance(NamedTuple):
    port: int
    token: str

    @property
    def site(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def git_settings(self, git_url: str, print_token: str) -> list[tuple[str, str]]:
        """Keys with their values. `print_token` is a shell command."""
        helper = f'!f() {{ test "$1" != get || {{ echo username=agent; echo "password=$({print_token})"; }}; }}; f'
        return [
            # An empty helper turns off the others, which might store the token.
            (f"credential.{self.site}.helper", ""),
            (f"credential.{self.site}.helper", helper),
            # A proxy could not reach this loopback.
            (f"http.{self.site}.proxy", ""),
            # These win over a committed `.lfsconfig`. Content that the owner lacks stays a pointer, and fails no checkout.
            ("lfs.url", f"{git_url}/info/lfs"),
            ("lfs.pushurl", f"{git_url}/info/lfs"),
            ("lfs.skipdownloaderrors", "true"),
        ]

    def store(self, clone: Path, git_url: str) -> None:
        folder = clone / ".git/postern"
        folder.mkdir(mode=0o700, exist_ok=True)
        settings = self.git_settings(git_url, 'cat "$(git rev-parse --git-common-dir)/postern/token"')
        server = {"type": "http", "url": f"{self.site}/mcp", "headers": {"Authorization": f"Bearer {self.token}"}}
        files = {
            "token": f"{self.token}\n",
            "port": f"{self.port}\n",
            "gitconfig": "".join(as_lines(key, value) for key, value in settings),
            "curlrc": f'user = "agent:{self.token}"\nnoproxy = "127.0.0.1"\n',
            "mcp.json": json.dumps({"mcpServers": {"postern": server}}) + "\n",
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
    try:
        port, token = ((clone / ".git/postern" / name).read_text().strip() for name in ("port", "token"))
        is_sound = 0 < int(port) < 1 << 16 and re.fullmatch("pstn_[0-9a-f]{48}", token)
    except (OSError, ValueError):
        return None
    return Entrance(int(port), token) if is_sound else None
