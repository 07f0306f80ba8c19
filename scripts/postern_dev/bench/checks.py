"""Checks in the sandbox, against sandbox-runtime's start, a fresh worktree, and a build from nothing."""

import html
import json
import os
import shutil
import time
from functools import partial
from pathlib import Path

from postern_dev.bench.measure import Race, seconds
from postern_dev.bench.owner_work import ReviewPage, Workshop
from postern_dev.bench.repositories import EDITED, copy_of, invented
from postern_dev.harness import Json, Repo, World, postern, require

SIZES = (250, 4000, 25000)
NOTE = f"{EDITED}/0.txt"
# Only the task merged into its base has both: the agent's newest line, and the owner's.
SHOW_NEWEST = f"tail -q -n 1 {NOTE} later.txt"
SRT_SETTINGS = {
    "network": {"allowedDomains": [], "deniedDomains": []},
    "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []},
}
SECONDS_BETWEEN_POLLS = 0.002


def define_check(owner: Repo, command: str, more_settings: str = "") -> None:
    with (owner.path / ".git/postern/config.toml").open("a") as settings:
        settings.write(f"[[check]]\nname = 'tests'\nrun = '{command}'\n{more_settings}")


def add_line(shop: Workshop, task: Json, path: str) -> str:
    """The agent adds a line that no other commit has. It is a comment in Rust."""
    line = f"// {task['name']}, after {task['head']}"
    shop.send(task, {path: shop.owner.git("show", f"{task['head']}:{path}") + f"\n{line}\n"})
    return line


def require_output(output: str, *expected: str) -> None:
    for text in expected:
        require(text in output, f"{text!r} is missing from:\n{output[-3000:]}")


def check(owner: Repo, task: Json, *expected: str) -> None:
    """Runs a task's check, which must pass and print all that is expected."""
    done = owner.try_postern("check", task["name"])
    require_output((done.stdout + done.stderr).decode(errors="replace"), "tests passed", *expected)


def start(world: World, runs: int) -> None:
    name = "starting the sandbox, against `srt true`"
    if not shutil.which("srt"):
        print(f"| {name} | | | | skipped: `srt`, of the npm package @anthropic-ai/sandbox-runtime, isn't on the PATH |")
        return
    (world.top / ".srt-settings.json").write_text(json.dumps(SRT_SETTINGS))
    owner = world.repository({"a.txt": "a\n"})
    owner.add_task("start", "Start")
    theirs = partial(world.run, "srt", cwd=owner.path)
    ours = partial(world.run, postern(), "shell", "start", "--", cwd=owner.path)
    for inside in (theirs, ours):
        for namespace in (f"/proc/self/ns/{kind}" for kind in ("mnt", "net", "pid")):
            require(inside("readlink", namespace).decode().strip() != os.readlink(namespace), "there was no sandbox")
    race = Race()
    for _ in range(runs * 3):
        race.run(partial(theirs, "true"), partial(ours, "true"))
    race.report(name)


def check_in_worktree(owner: Repo, worktree: Path, task: Json, *expected: str) -> None:
    owner.raw("worktree", "add", "-q", "--detach", str(worktree), "main")
    owner.world.run("git", "merge", "-q", "--no-edit", task["branch"], cwd=worktree)
    require_output(owner.world.run("sh", "-c", SHOW_NEWEST, cwd=worktree).decode(), *expected)


def check_on_page(page: ReviewPage, fields: str, *expected: str) -> None:
    """From pressing the button until the task's page has the result."""
    page.ask("POST", f"check?{fields}")
    while "stop-checks" in (shown := page.ask("GET", f"task?{fields}")):
        time.sleep(SECONDS_BETWEEN_POLLS)
    require_output(html.unescape(shown), 'data-state="passed"', *expected)


def race_after_new_line(race: Race, shop: Workshop, task: Json, page: ReviewPage | None = None) -> None:
    owner = shop.owner
    worktree = shop.owner.world.folder()
    expected = add_line(shop, task, NOTE), owner.git("show", "main:later.txt")
    race.run(
        partial(check_in_worktree, owner, worktree, task, *expected),
        partial(check_on_page, page, page.fields_of(task), *expected)
        if page
        else partial(check, owner, task, *expected),
        untimed=(partial(owner.raw, "worktree", "remove", str(worktree)), None),
    )


def against_worktree(world: World, files: int, runs: int) -> None:
    owner = invented(world, files)
    define_check(owner, SHOW_NEWEST)
    shop = Workshop(owner)
    first = Race()
    second = Race()
    for _ in range(runs + 1):
        task = owner.add_task(next(shop.names), "Add lines")
        shop.move_base()
        race_after_new_line(first, shop, task)
        race_after_new_line(second, shop, task)
    first.report(f"a task's first check, {files:,} files")
    second.report("its second check")
    for name, page in (("a later check", None), ("a later check, from the page", ReviewPage(owner))):
        race = Race()
        for _ in range(runs + 1):
            race_after_new_line(race, shop, task, page)
        race.report(name)


def rebuild(world: World, project: Path, edited: str, exempt_paths: list[str], runs: int) -> None:
    """Each task's first check is the baseline for its second. Both follow a new line in `edited`."""
    for variable, folder in (("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")):
        world.env[variable] = os.environ.get(variable, str(Path.home() / folder))
    owner = copy_of(world, project, exempt_paths)
    owner.git("branch", "-M", "main")
    is_lock_ignored = not (owner.path / "Cargo.lock").exists()
    if is_lock_ignored:
        require((project / "Cargo.lock").exists(), f"run `cargo fetch` in {project} first")
        shutil.copy(project / "Cargo.lock", owner.path)
    define_check(owner, "cargo test", "[sandbox]\ncopy = ['Cargo.lock']\n" if is_lock_ignored else "")
    shop = Workshop(owner)
    race = Race()
    # The project's own crates are the ones that Cargo names with a path.
    build_and_test = ("Compiling", f"({owner.path}", "test result: ok")
    for _ in range(runs + 1):
        task = owner.add_task(next(shop.names), "Add lines")
        for times in race.times:
            add_line(shop, task, edited)
            times.append(seconds(partial(check, owner, task, *build_and_test)))
    race.report(f"`cargo test` on {project.resolve().name}, a second check against the first")
