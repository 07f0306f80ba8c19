"""What is likely to trip an agent in this sandbox. The near end words it."""

from __future__ import annotations

import os
import shutil

from git import Git


def find(git: Git) -> list[str]:
    """Returns those that messages.rs lists."""
    cautions = []
    has_lfs = shutil.which("git-lfs") and git.setting("filter.lfs.process")
    if not has_lfs and git.run("grep", "-l", "--cached", "filter=lfs", "--", "*.gitattributes", may_fail=True):
        cautions.append("no_lfs")
    if os.geteuid() == 0:
        cautions.append("root")
    exempt = {host.strip() for host in variable("no_proxy").split(",")}
    if variable("http_proxy") and not exempt & {"127.0.0.1", "*"}:
        cautions.append("proxy")
    return cautions


def variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.upper(), "")
