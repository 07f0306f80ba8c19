"""The task's clone: making it, or taking up one that is there without touching its work."""

from __future__ import annotations

import itertools
import os
import re
import shutil
from pathlib import Path

from entrance import FOLDER, GIT_SETTINGS, Entrance, claim
from git import Git
from remote_error import RemoteError

# That of a clone from `connect`, or of one that was made by hand through `ssh -R`.
POSTERNS_URL = re.compile(r"http://([^/]*@)?(127\.0\.0\.1|localhost):\d+/[^/]+\.git/?")
OPERATIONS = ("rebase-merge", "rebase-apply", "sequencer", "MERGE_HEAD", "CHERRY_PICK_HEAD", "BISECT_LOG")


class Clone:
    def __init__(self, folder: Path, entrance: Entrance, last: Entrance | None) -> None:
        self._folder = folder
        self._entrance = entrance
        self._last = last
        self._branch: str = entrance.purpose["branch"]
        self.git = Git(folder, entrance)

    def prepare(self, agent: str, is_resuming: bool) -> object:
        """Returns what was found, as messages.rs has it."""
        self._folder.mkdir(parents=True, exist_ok=True)
        if self._folder.stat().st_uid != os.geteuid() and not any(self._folder.iterdir()):
            self._require_trusted()
        found: object
        if not any(self._folder.iterdir()):
            self._create()
            found = "cloned"
        elif is_resuming and self._is_for_this_task():
            found = "left_alone"
        else:
            self._check_is_posterns()
            found = {"kept": self._take_up(may_switch=not is_resuming)}
        claim(self._folder)
        self._entrance.store(self._folder)
        for key in self._remote_keys():
            self.git.set(key, self._entrance.git_url)
        if GIT_SETTINGS not in self.git.setting("include.path").splitlines():
            self.git.run("config", "--add", "include.path", GIT_SETTINGS)
        if not self.git.setting("user.name"):
            self.git.set("user.name", agent)
        if not self.git.setting("user.email") and not os.environ.get("EMAIL"):
            self.git.set("user.email", f"{agent}@postern.invalid")
        return found

    def _folder_error(self, kind: str) -> RemoteError:
        return RemoteError(kind, folder=str(self._folder))

    def _require_trusted(self) -> None:
        """Git would clone into another user's folder, and then refuse to work there."""
        if not {"*", str(self._folder)} & set(self.git.setting("safe.directory").splitlines()):
            raise self._folder_error("other_owner")

    def _create(self) -> None:
        try:
            self.git.run(
                "clone", "--quiet", "--origin", "origin", "--branch", self._branch, self._entrance.git_url, "."
            )
        except RemoteError:
            # Git leaves a clone that it was stopped from checking out. The folder was empty, so all of it is Git's.
            if self.git.was_ended():
                self._empty_folder()
            raise

    def _empty_folder(self) -> None:
        for path in self._folder.iterdir():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()

    def _remote_keys(self) -> list[str]:
        """The URLs to mend: whichever remote has the last address, under any name, or else a hand-made origin."""
        urls = self.git.run("config", "--get-regexp", r"^remote\..*\.url$", may_fail=True).splitlines()
        remotes = {key: url for key, _, url in (line.partition(" ") for line in urls)}
        known = [key for key, url in remotes.items() if self._last and url == self._last.git_url]
        return known or [key for key in ["remote.origin.url"] if POSTERNS_URL.fullmatch(remotes.get(key, ""))]

    def _is_for_this_task(self) -> bool:
        if not self._last:
            return False
        then = self._last.purpose
        now = self._entrance.purpose
        serials = {then.get("task_serial"), now["task_serial"]} - {None}
        return len(serials) < 2 and all(then.get(key) == now[key] for key in ("repository_id", "branch"))

    def _check_is_posterns(self) -> None:
        if self._last:
            if self._last.purpose.get("repository_id") != self._entrance.purpose["repository_id"]:
                raise self._folder_error("unrelated")
        elif not (self._folder / ".git").is_dir() or not self._remote_keys():
            raise self._folder_error("occupied")
        elif not (self._folder / ".git/index").exists() and not (self._folder / FOLDER).exists():
            raise self._folder_error("cut_short")

    def _take_up(self, may_switch: bool) -> dict[str, object]:
        """It moves no branch of the clone's."""
        git = self.git
        own = f"refs/heads/{self._branch}"
        git.run("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", self._entrance.git_url, own)
        tip = git.run("rev-parse", "FETCH_HEAD")
        if not self._last and not git.run("merge-base", tip, "HEAD", may_fail=True):
            raise self._folder_error("unrelated")
        # One that the clone has under the same name stays as it is.
        git.run(
            "fetch",
            "--quiet",
            "--no-recurse-submodules",
            self._entrance.git_url,
            "refs/tags/*:refs/tags/*",
            may_fail=True,
        )
        current = git.run("symbolic-ref", "--quiet", "HEAD", may_fail=True)[len("refs/heads/") :]
        uncommitted = len(git.run("--no-optional-locks", "status", "--porcelain").splitlines())
        switched_from = None
        if not (self._is_for_this_task() if self._last else current == self._branch):
            is_mid_operation = any((self._folder / ".git" / name).exists() for name in OPERATIONS)
            if not may_switch or uncommitted or not current or is_mid_operation:
                raise self._folder_error("in_use")
            switched_from = self._switch(current, tip)
            current = self._branch
        local = own if self._branch in git.branches() else "HEAD"
        ahead, behind = map(int, git.run("rev-list", "--left-right", "--count", f"{local}...{tip}").split())
        return {
            "is_on_branch": current == self._branch,
            "uncommitted": uncommitted,
            "ahead": ahead,
            "behind": behind,
            "switched_from": switched_from,
        }

    def _switch(self, current: str, tip: str) -> str:
        """Checks out the task's branch, and returns the name of the one that has the clone's earlier work."""
        git = self.git
        branch = self._branch
        branches = git.branches()
        # The name has been used again, for a new task.
        is_outdated = branch in branches and self._last and self._last.purpose["branch"] == branch
        if branch in branches and not is_outdated:
            git.run("checkout", "--quiet", "--no-overwrite-ignore", branch, "--")
            return current
        git.run("checkout", "--quiet", "--no-overwrite-ignore", "--detach", tip)
        if is_outdated:
            names = (f"{branch}-earlier-{number}" for number in itertools.count(1))
            current = next(name for name in names if name not in branches)
            git.run("branch", "--move", branch, current)
            if git.setting(f"branch.{current}.merge"):
                git.run("branch", "--unset-upstream", current)
        remote = next((key[len("remote.") : -len(".url")] for key in self._remote_keys()), "origin")
        git.run("update-ref", f"refs/remotes/{remote}/{branch}", tip)
        git.run("checkout", "--quiet", "--track", "-b", branch, f"refs/remotes/{remote}/{branch}")
        return current
