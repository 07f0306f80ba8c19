"""Tasks that come after each other: `status` against as many separate tasks, and `merge` against plain Git."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count

from postern_dev.bench.measure import Race
from postern_dev.harness import Repo, World, require

STACKS = 20
TASKS_IN_STACK = 5
TASKS = STACKS * TASKS_IN_STACK
# The first task of each group changes the top of this file, and the owner changes its end.
COMMON_FILE = "CHANGES.txt"
LINES_IN_FILE = 100
LINES_IN_NEW_FILE = 40


def numbered_lines(label: str, lines: int) -> str:
    return "".join(f"{label}, line {number}\n" for number in range(lines))


@dataclass
class SentTask:
    name: str
    after: str | None
    start: str
    head: str
    size: dict[str, int]


class Workshop:
    """An owner's repository with a share, whose tasks come in groups. A group is either a stack or separate tasks."""

    def __init__(self, world: World, groups: int, *, is_stacked: bool) -> None:
        paths = [COMMON_FILE, *(f"src/{group}/module.txt" for group in range(groups))]
        self.owner = world.repository({path: numbered_lines(path, LINES_IN_FILE) for path in paths})
        self.share = self.owner.share("--read", "main")
        self.is_stacked = is_stacked
        self.tasks: list[SentTask] = []
        self.owner_commits = count()

    def send_group(self, group: int) -> list[SentTask]:
        tasks: list[SentTask] = []
        for place in range(TASKS_IN_STACK):
            after = tasks[-1].name if tasks and self.is_stacked else None
            tasks.append(self.send_task(group, place, after))
        self.tasks += tasks
        return tasks

    def send_task(self, group: int, place: int, after: str | None) -> SentTask:
        """The task's one commit adds a file, and changes a line of the module that its whole group changes."""
        name = f"task-{group}-{place}"
        flags = ["--after", after] if after else []
        task = self.owner.add_task(name, f"Work on {name}", *flags)

        changed_lines = {f"src/{group}/module.txt": 10 * place}
        if place == 0:
            changed_lines[COMMON_FILE] = 0
        changes = [{"path": f"src/{group}/{name}.txt", "content": numbered_lines(name, LINES_IN_NEW_FILE)}]
        for path, line in changed_lines.items():
            lines = self.owner.raw("show", f"{task['head']}:{path}").decode().splitlines(keepends=True)
            lines[line] = f"From {name}\n"
            changes.append({"path": path, "content": "".join(lines)})

        branch = task["branch"]
        self.share.call(
            "commit_files", {"branch": branch, "baseCommit": task["head"], "message": "Work", "changes": changes}
        )
        self.share.call("update_task", {"branch": branch, "ready": True})
        size = {
            "files": len(changes),
            "additions": LINES_IN_NEW_FILE + len(changed_lines),
            "deletions": len(changed_lines),
        }
        return SentTask(name, after, task["head"], self.owner.id(branch), size)

    def forget_landings(self) -> None:
        """Postern watches each landing for a minute, which is a cost of landings and not of tasks."""
        deletions = self.owner.raw("for-each-ref", "--format=delete %(refname)", "refs/postern")
        self.owner.raw("update-ref", "--stdin", stdin=deletions)

    def commit_elsewhere(self) -> None:
        self.owner.commit("Go on", {"later.txt": f"{next(self.owner_commits)}\n"})

    def commit_to_common_file(self) -> None:
        text = (self.owner.path / COMMON_FILE).read_text()
        self.owner.commit("Go on", {COMMON_FILE: f"{text}From the owner, {next(self.owner_commits)}\n"})

    def require_right_status(self) -> None:
        shown = {task["name"]: task for task in json.loads(self.owner.postern("status", "--json"))["tasks"]}
        for task in self.tasks:
            expected = {"state": "ready", "after": task.after, "commits": 1, "size": task.size, "conflicts": False}
            found = {field: shown[task.name][field] for field in expected}
            require(found == expected, f"{task.name} has {found}, and not {expected}")


def status(world: World, runs: int) -> None:
    separate = Workshop(world, STACKS, is_stacked=False)
    stacked = Workshop(world, STACKS, is_stacked=True)
    for shop in (separate, stacked):
        for group in range(STACKS):
            shop.send_group(group)
        shop.forget_landings()
        shop.require_right_status()

    cases: dict[str, Callable[[Workshop], None] | None] = {
        f"`status`, {STACKS} stacks of {TASKS_IN_STACK} against {TASKS} separate tasks, once seen": None,
        "the same, first after a commit on the base to none of their files": Workshop.commit_elsewhere,
        "the same, first after a commit to a file of each stack's first task": Workshop.commit_to_common_file,
    }
    for name, move_base in cases.items():
        race = Race()
        for _ in range(runs + 1):
            if move_base:
                move_base(separate)
                move_base(stacked)
            race.run(partial(separate.owner.postern, "status"), partial(stacked.owner.postern, "status"))
            separate.require_right_status()
            stacked.require_right_status()
        race.report(name, "the target is 0.5 or more")


def squash_with_git(plain: Repo, stack: list[SentTask]) -> None:
    """Picks only each task's own commits, since `git merge --squash` would merge its parent's again."""
    for task in stack:
        plain.raw("cherry-pick", "--no-commit", f"{task.start}..{task.head}")
        plain.raw("commit", "-q", "-m", f"Work on {task.name}")


def trees_since(repo: Repo, start: str) -> list[str]:
    return repo.git("log", "--format=%T", f"{start}..main").splitlines()


def merge(world: World, runs: int) -> None:
    """The base has moved since the stack began, and is checked out on both sides."""
    shop = Workshop(world, runs + 1, is_stacked=True)
    owner = shop.owner
    plain = world.clone(owner.path)
    race = Race()
    for group in range(runs + 1):
        stack = shop.send_group(group)
        names = [task.name for task in stack]
        shop.commit_to_common_file()
        for name in names:
            owner.postern("diff", name)
        start = owner.id("main")
        plain.git("fetch", "-q")
        plain.git("reset", "-q", "--hard", start)

        race.run(partial(squash_with_git, plain, stack), partial(owner.postern, "merge", *names, "--squash"))
        require(trees_since(owner, start) == trees_since(plain, start), "the merges differ")
        require(all(owner.task(name)["state"] == "merged" for name in names), "the tasks are not all merged")
        owner.postern("prune")
    race.report(f"`merge --squash` of a stack of {TASKS_IN_STACK}")
