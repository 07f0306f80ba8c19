"""A real Gitea on loopback, in a time zone west of Greenwich."""

import json
import os
import pwd
import shutil
import time
from collections.abc import Callable
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from postern_dev import tools
from postern_dev.harness import Json, World, free_port

SETTINGS = """\
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
"""
# Each token's user and scopes.
TOKENS = {
    "owner": ("owner", "all"),
    "reviewer": ("reviewer", "all"),
    "reader": ("owner", "read:repository,read:issue"),
    "poster": ("owner", "read:repository,write:issue,read:user"),
}


def eventually(attempt: Callable[[], object]) -> None:
    """Gitea starts, indexes and tests for conflicts in the background."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            attempt()
            return
        except (OSError, AssertionError):
            time.sleep(0.25)
    attempt()


def install(world: World, port: int) -> list[str]:
    """Returns the command that runs Gitea, with its files in the world's folder."""
    # Gitea refuses to run as root, and the user that stands in may be unable to reach the installed tools.
    program = shutil.copy(tools.gitea() / "bin/gitea", world.top)
    user = pwd.getpwuid(os.geteuid())
    as_user = []
    if user.pw_uid == 0:
        user = pwd.getpwnam("nobody")
        as_user = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    settings = world.top / "app.ini"
    settings.write_text(SETTINGS.format(user=user.pw_name, port=port))
    world.run("chown", "-R", user.pw_name, world.top)
    variables = ["PATH=/usr/local/bin:/usr/bin:/bin", f"USER={user.pw_name}", "TZ=America/Los_Angeles"]
    return [*as_user, "env", *variables, str(program), "--work-path", str(world.top), "--config", str(settings)]


class Gitea:
    """It has two users, `owner` and `reviewer`, and takes the world for itself."""

    def __init__(self, world: World) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        gitea = install(world, port)
        world.run(*gitea, "migrate")
        for user in ("owner", "reviewer"):
            account = ["--username", user, "--email", f"{user}@example.invalid"]
            world.run(*gitea, "admin", "user", "create", *account, "--random-password", "--must-change-password=false")
        self.tokens = {}
        for name, (user, scopes) in TOKENS.items():
            flags = ["--username", user, "--token-name", name, "--scopes", scopes, "--raw"]
            self.tokens[name] = world.run(*gitea, "admin", "user", "generate-access-token", *flags).decode().strip()
        # It logs every request to stdout, which nothing reads.
        world.start("sh", "-c", 'exec "$@" >&2', "sh", *gitea, "web")
        eventually(lambda: self.api("GET", "version"))

    def send(self, method: str, path: str, token: str, fields: Json) -> str:
        headers = {"Authorization": f"Bearer {self.tokens[token]}", "Content-Type": "application/json"}
        body = json.dumps(fields).encode() if fields else None
        request = Request(f"{self.url}/api/v1/{path}", body, headers, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return str(response.read().decode())

    def api(self, method: str, path: str, token: str = "owner", /, **fields: Any) -> Any:
        return json.loads(self.send(method, path, token, fields) or "null")
