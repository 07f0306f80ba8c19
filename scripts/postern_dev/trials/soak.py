"""Four agents land submissions while the owner runs random Git commands and the server is killed at random.

Every acknowledged commit must stay, the owner's uncommitted edits must not change, and `git fsck` must be clean.
The seed fixes each party's choices. The order in which they meet is the machine's.
"""

import argparse
import json
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPException

from postern_dev.harness import Repo, Share, check, free_port, require, scratch

AGENTS = [f"agent/{name}" for name in "abcd"]
UPKEEP = [
    "gc -q",
    "gc -q --prune=now",
    "repack -adq",
    "repack -Adq",
    "repack -dq --geometric=2",
    "prune",
    "pack-refs --all",
    "reflog expire --expire=now --all",
    "maintenance run --quiet",
    "maintenance run --quiet --task=loose-objects --task=incremental-repack --task=commit-graph",
]
# No branch changes these files, so they go along with every switch.
EDITS = {"staged.txt": "staged\n", "edited.txt": "edited\n", "untracked.txt": "mine\n", "local.cfg": "ignored\n"}


@dataclass
class Trial:
    """What the parties share."""

    owner: Repo
    share: Share
    wanted: int
    deadline: float
    # Each acknowledged commit, with its branch.
    landed: dict[str, str] = field(default_factory=dict)
    held: set[str] = field(default_factory=set)
    tally: Counter[str] = field(default_factory=Counter)
    failed: threading.Event = field(default_factory=threading.Event)

    def goes_on(self) -> bool:
        return len(self.landed) < self.wanted and time.monotonic() < self.deadline and not self.failed.is_set()

    def play(self, step: Callable[[], None]) -> None:
        try:
            while self.goes_on():
                step()
        except BaseException:
            self.failed.set()
            raise


class Agent:
    """Works on a branch of its own, by `git push` and `commit_files`. Now and then a push is held."""

    def __init__(self, trial: Trial, branch: str, seed: int) -> None:
        self.trial = trial
        self.branch = branch
        self.dice = random.Random(f"{seed} {branch}")
        self.clone = trial.owner.world.clone(trial.share.git_url, "-b", branch)
        self.turn = 0

    def step(self) -> None:
        self.turn += 1
        if self.clone.attempt("fetch", "-q", "origin", self.branch).returncode != 0:
            time.sleep(0.1)
            return
        self.clone.git("reset", "-q", "--hard", "FETCH_HEAD")
        count = self.dice.choice([1, 1, 1, 3, 40])
        files = {f"work/{self.branch}/{self.dice.randrange(80)}": f"{self.turn} {n}\n" for n in range(count)}
        way = self.dice.random()
        if way < 0.4:
            self.commit_files(files)
        else:
            self.push(files | ({".envrc": f"{self.turn}\n"} if way > 0.97 else {}))

    def push(self, files: dict[str, str]) -> None:
        commit = self.clone.commit(f"Turn {self.turn}", files)
        push = self.clone.attempt("push", "-q", "origin", f"HEAD:{self.branch}")
        if push.returncode == 0:
            self.trial.landed[commit] = self.branch
        elif b"is held for" in push.stderr:
            self.trial.held.add(commit)

    def commit_files(self, files: dict[str, str]) -> None:
        changes = [{"path": path, "content": content} for path, content in files.items()]
        call = {"baseCommit": self.clone.id(), "message": f"Turn {self.turn}", "changes": changes}
        try:
            reply = self.trial.share.call("commit_files", call | {"branch": self.branch})
        except (OSError, HTTPException, ValueError):
            return
        if "newHead" in reply:
            self.trial.landed[reply["newHead"]] = self.branch
        else:
            self.trial.tally[f"commit_files answered {reply['code']}"] += 1


class Owner:
    """Runs one command after another. Any may fail on a lock, as it would beside a colleague's."""

    def __init__(self, trial: Trial, seed: int) -> None:
        self.trial = trial
        self.repo = trial.owner
        self.dice = random.Random(seed)
        self.turn = 0
        self.second = trial.owner.path.parent / "second"
        self.repo.write(EDITS)
        self.repo.git("add", "staged.txt")

    def step(self) -> None:
        self.turn += 1
        acts = [self.upkeep, self.upkeep, self.switch, self.switch, self.worktree, self.stash, self.commit, self.branch]
        act = self.dice.choice(acts)
        act()
        self.trial.tally[f"owner: {act.__name__}"] += 1
        self.check_edits(act.__name__)
        time.sleep(self.dice.uniform(0, 0.2))

    def insist(self, *args: str) -> None:
        """Tries again while a lock is in the way. After a kill, it stays until Postern is back."""
        for _ in range(600):
            if (done := self.repo.attempt(*args)).returncode == 0:
                return
            time.sleep(0.05)
        require(False, f"git {args}: {done.stderr.decode()}")

    def upkeep(self) -> None:
        self.repo.attempt(*self.dice.choice(UPKEEP).split())

    def switch(self) -> None:
        self.repo.attempt("switch", self.dice.choice(["main", *AGENTS]))

    def worktree(self) -> None:
        if self.second.exists():
            self.repo.attempt("worktree", "remove", str(self.second))
        else:
            self.repo.attempt("worktree", "add", str(self.second), self.dice.choice(AGENTS))

    def stash(self) -> None:
        self.repo.attempt("stash", "push", "-q")
        if self.repo.git("stash", "list"):
            # A stash can be made and then fail to clean up, so the edits are taken from it by name.
            self.insist("checkout", "-q", "stash", "--", "staged.txt", "edited.txt")
            self.insist("restore", "--staged", "edited.txt")
            self.insist("stash", "drop", "-q")

    def commit(self) -> None:
        self.follow_status()
        self.repo.write({"diary.txt": f"{self.turn}\n"})
        if self.repo.attempt("commit", "-qm", f"Diary {self.turn}", "diary.txt").returncode != 0:
            self.insist("checkout", "-q", "HEAD", "--", "diary.txt")

    def branch(self) -> None:
        """Makes, renames or deletes a branch that no agent works on, shared or not."""
        name, other = self.dice.sample(["agent/spare", "agent/old", "topic", "private/plans"], 2)
        start = self.dice.choice(["main", *AGENTS])
        self.repo.attempt("branch", *self.dice.choice([(name, start), ("-m", name, other), ("-D", name)]))

    def check_edits(self, after: str) -> None:
        found = {name: (self.repo.path / name).read_text() for name in EDITS}
        require(found == EDITS, f"after {after}, the edits are {found}")
        require(self.repo.git("show", ":staged.txt") == "staged", f"after {after}, what was staged has changed")

    def follow_status(self) -> None:
        """Does as `postern status` says, where a command has slipped through a window that Git's locks leave."""
        for disturbance in json.loads(self.repo.postern("status", "--json")).get("disturbed", []):
            if disturbance["kind"] == "reverse_staged":
                self.repo.attempt("update-index", "-q", "--refresh")
                is_mended = self.repo.world.attempt("sh", "-c", disturbance["remedy"]).returncode == 0
            else:
                is_mended = (
                    self.repo.attempt("branch", f"rescued/{disturbance['number']}", disturbance["ref"]).returncode == 0
                )
            self.trial.tally[f"named by status and mended: {disturbance['kind']}"] += is_mended


def kill_and_restart(trial: Trial, dice: random.Random, start: Callable[[], Share]) -> None:
    trial.failed.wait(dice.uniform(0.5, 8))
    trial.share.process.kill()
    trial.share.process.wait()
    trial.share.process = start().process
    trial.tally["kills"] += 1


def verify(trial: Trial, owner: Owner) -> None:
    repo = trial.owner
    owner.follow_status()
    check(len(trial.landed) >= trial.wanted, f"{len(trial.landed)} submissions landed and {len(trial.held)} were held")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    fsck = repo.attempt("fsck", "--strict", "--no-dangling")
    check(fsck.returncode == 0 and not fsck.stdout + fsck.stderr, f"git fsck is clean {fsck.stderr.decode()}".strip())

    rescued = set(repo.git("rev-list", "--branches=rescued/*", "main").split())
    kept = {branch: set(repo.git("rev-list", branch).split()) for branch in AGENTS}
    astray = {commit for commit, branch in trial.landed.items() if commit not in kept[branch]}
    require(astray <= rescued, f"acknowledged and lost: {astray - rescued}")
    print(f"ok   no landed commit is lost; {len(astray)} had to be brought back as status said")
    held = set(repo.git("rev-list", "--glob=refs/postern/held/*", *AGENTS).split())
    check(trial.held <= held, "no held commit is lost")
    for branch in AGENTS:
        changed = repo.git("log", "--author=Owner", "--format=", "--name-only", branch).split()
        require(set(changed) <= {"diary.txt"}, f"the owner's commits on {branch} touch {set(changed)}")
    owner.check_edits("the end")
    status = repo.git("status", "--porcelain", "--ignored").splitlines()
    expected = [" M edited.txt", "M  staged.txt", "?? untracked.txt", "!! local.cfg"]
    require(status == expected, f"the work tree has {status[:8]}")
    print("ok   the work tree has the owner's edits, unchanged, and nothing else")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=40, help="fail if it takes longer")
    args = parser.parse_args()
    with scratch() as world:
        files = {"staged.txt": "", "edited.txt": "", "diary.txt": "", ".gitignore": "*.cfg\n"}
        repo = world.repository(files | {f"src/{n}": f"{n}\n" for n in range(200)})
        repo.git("config", "user.name", "Owner")
        for branch in AGENTS:
            repo.git("branch", branch)
        repo.configure("limits.held = 1000\n")
        start = partial(repo.share, listen=f"127.0.0.1:{free_port()}")
        trial = Trial(repo, start(), args.submissions, time.monotonic() + args.minutes * 60)
        owner = Owner(trial, args.seed)
        steps: list[Callable[[], None]] = [Agent(trial, branch, args.seed).step for branch in AGENTS]
        steps += [owner.step, partial(kill_and_restart, trial, random.Random(args.seed), start)]
        with ThreadPoolExecutor(len(steps)) as pool:
            list(pool.map(trial.play, steps))
        world.close_servers()
        # An agent is told only that an error is `internal`. The server prints the cause.
        trial.tally.update(line for line in world.log().splitlines() if "a request failed" in line)
        for what, count in sorted(trial.tally.items()):
            print(f"{count:6} {what}")
        verify(trial, owner)


if __name__ == "__main__":
    main()
