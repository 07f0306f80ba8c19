"""Starting `postern review`, and the Chromium on PATH to open it with."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import Browser, sync_playwright

from harness import Repo, postern, require

# Otherwise Chromium calls home as it starts.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@dataclass
class Review:
    process: subprocess.Popen[bytes]
    url: str


def review(owner: Repo, *flags: str) -> Review:
    process = owner.world.start(postern(), "review", "--no-open", "--json", *flags, cwd=owner.path)
    assert process.stdout
    return Review(process, json.loads(process.stdout.readline())["url"])


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which("chromium")
    require(program, "chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET, env={"PATH": "/usr/bin:/bin"})
