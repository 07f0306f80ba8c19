"""Kills Postern at random moments of a landing, a merge, a comment, `task add` and a run, and checks what is left.

Half of the kills take Postern alone, and half all that it has started too, as a power cut would. Linux only.
"""

import argparse
import json
import random
import time
from collections import Counter
from collections.abc import Iterator

from postern_dev.harness import BRANCH, World, postern, request, require, scratch
from postern_dev.killing import FIRST_FILES, begin_own_work, has_only_own_work, kill, next_work, require_own_work
from postern_dev.trials.run_kills import runs


def landings(world: World, dice: random.Random, kills: int) -> Iterator[str]:
    owner = world.repository(FIRST_FILES)
    duration = 0.2
    owner.git("switch", "-q", BRANCH)
    agent = world.clone(owner.path)
    begin_own_work(owner)
    for turn in range(kills):
        old = owner.id()
        new = next_work(agent, turn)
        series = agent.series(old)
        relay = owner.relay()
        relay.call("get_head", {})
        relay.send(request("tools/call", {"name": "apply_patch_series", "arguments": series}))
        time.sleep(dice.uniform(0, duration * 1.3))
        kill(relay.process, with_descendants=turn % 2 == 1)
        was_acknowledged = b'"newHead"' in relay.receive()
        if not has_only_own_work(owner):
            yield "cut short with files half written"

        log = json.loads(owner.postern("log", "--json", "-n1"))
        has_landed = owner.id() == new
        require(has_landed or owner.id() == old, f"turn {turn}: half-landed")
        require(has_landed or not was_acknowledged, f"turn {turn}: acknowledged and lost")
        require(has_landed == any(entry["new"] == new for entry in log), f"turn {turn}: the journal disagrees")
        require_own_work(owner, turn)
        yield "acknowledged" if was_acknowledged else "finished" if has_landed else "undone or not begun"

        relay = owner.relay()
        while True:
            started = time.monotonic()
            reply = relay.call("apply_patch_series", series)
            if reply.get("code") != "locked":
                break
            yield "left a Git lock, which was named"
            (owner.path / ".git" / reply["message"].split()[0]).unlink()
        require(reply.get("newHead") == new, f"turn {turn}: sent again, {reply}")
        duration = duration if has_landed else time.monotonic() - started
        world.close_servers()
    owner.git("fsck", "--strict")


def merges(world: World, dice: random.Random, kills: int) -> Iterator[str]:
    owner = world.repository(FIRST_FILES)
    duration = 0.2
    share = owner.share("--read", "main")
    agent = world.clone(share.git_url)
    begin_own_work(owner)
    for turn in range(kills):
        name = f"turn-{turn}"
        method = dice.choice(["--no-edit", "--squash", "--rebase"])
        branch = owner.add_task(name, "Work")["branch"]
        agent.git("fetch", "-q")
        agent.git("switch", "-q", branch)
        next_work(agent, turn)
        agent.git("push", "-q")
        owner.git("commit", "-q", "--allow-empty", "--only", "-m", "Go on")
        old = owner.id()
        merging = world.start(postern(), "merge", name, method, cwd=owner.path)
        time.sleep(dice.uniform(0, duration * 1.3))
        kill(merging, with_descendants=turn % 2 == 1)
        was_acknowledged = merging.returncode == 0
        if not has_only_own_work(owner):
            yield "cut short with files half written"

        owner.postern("status")
        is_merged = owner.id("HEAD^{tree}") == agent.id("HEAD^{tree}")
        require(is_merged or owner.id() == old, f"turn {turn}: half merged")
        require(is_merged or not was_acknowledged, f"turn {turn}: acknowledged and lost")
        require(is_merged == (owner.task(name)["state"] == "merged"), f"turn {turn}: the task disagrees")
        require_own_work(owner, turn)
        yield "acknowledged" if was_acknowledged else "finished" if is_merged else "undone or not begun"

        started = time.monotonic()
        while (again := owner.try_postern("merge", name, method)).returncode != 0:
            require(b"exists in the Git directory" in again.stderr, f"turn {turn}: merged again, {again.stderr!r}")
            yield "left a Git lock, which was named"
            (owner.path / ".git" / again.stderr.decode().split()[1]).unlink()
            started = time.monotonic()
        duration = duration if is_merged else time.monotonic() - started
        kinds = [event["kind"] for event in owner.task(name)["events"]]
        require(kinds == ["landed", "merged"], f"turn {turn}: the task has {kinds}")
        if (lock := owner.path / ".git/HEAD.lock").exists():
            yield "left HEAD.lock, for the owner's next commit to name"
            lock.unlink()
        owner.postern("prune")
    owner.git("fsck", "--strict")


def comments(world: World, dice: random.Random, kills: int) -> Iterator[str]:
    """The owner's comments take turns with an agent's, which also mark the task ready."""
    owner = world.repository(FIRST_FILES)
    durations = [0.0, 0.0]
    kept = list[str]()
    for turn in range(-2, kills):
        text = f"Turn {turn}: " + "x" * 10_000
        is_agent = turn % 2
        if len(kept) > 400:
            owner = world.repository(FIRST_FILES)
            kept = []
        if is_agent:
            relay = owner.relay()
            owner.postern("comment", BRANCH, f"Not ready {turn}")
            kept.append(f"Not ready {turn}")
            relay.call("get_head", {})
            relay.send(request("tools/call", {"name": "update_task", "arguments": {"comment": text, "ready": True}}))
        process = relay.process if is_agent else world.start(postern(), "comment", BRANCH, text, cwd=owner.path)
        assert process.stdout
        started = time.monotonic()
        # The first of each kind runs to its end, to show how long that takes.
        if turn >= 0:
            time.sleep(dice.uniform(0, durations[is_agent] * 1.3))
            kill(process, with_descendants=False)
        was_acknowledged = (b"commentId" if is_agent else b"wrote comment") in process.stdout.readline()
        durations[is_agent] = durations[is_agent] or time.monotonic() - started

        task = owner.task(BRANCH)
        texts = [comment["text"] for comment in task["comments"]]
        is_saved = texts == [*kept, text]
        require(is_saved or texts == kept, f"turn {turn}: the comments have changed")
        require(is_saved or not was_acknowledged, f"turn {turn}: acknowledged and lost")
        require(not is_agent or is_saved == (task["state"] == "ready"), f"turn {turn}: half of the update was made")
        kept = texts
        if turn >= 0:
            yield "acknowledged" if was_acknowledged else "saved" if is_saved else "not saved"
        world.close_servers()


def new_tasks(world: World, dice: random.Random, kills: int) -> Iterator[str]:
    """A whole task has its branch, its record with the base that was named, its token and the base by which the gate keeps it private."""
    owner = world.repository(FIRST_FILES)
    duration = 0.0
    owner.git("branch", "release")
    for turn in range(-1, kills):
        name = f"turn{turn}"
        command = ("task", "add", name, "Work", "--base", "release", "--json")
        started = time.monotonic()
        adding = world.start(postern(), *command, cwd=owner.path)
        # The first runs to its end, to show how long that takes.
        if turn < 0:
            adding.communicate()
            duration = time.monotonic() - started
            continue
        time.sleep(dice.uniform(0, duration * 1.3))
        kill(adding, with_descendants=turn % 2 == 1)
        assert adding.stdout
        was_acknowledged = b'"token"' in adding.stdout.read()

        tasks = [task for task in json.loads(owner.postern("task", "list", "--json")) if task["name"] == name]
        parts = {
            "record": any(task["base"] == "release" and task["title"] == "Work" for task in tasks),
            "branch": bool(owner.git("branch", "--list", f"agent/{name}")),
            "token": any(token["name"] == name for token in json.loads(owner.postern("token", "list", "--json"))),
            "base": bool(owner.sql("SELECT 1 FROM task_bases WHERE branch = ?", f"agent/{name}")),
        }
        is_whole = all(parts.values())
        require(is_whole or not (tasks or any(parts.values())), f"turn {turn}: half made, {parts}")
        require(is_whole or not was_acknowledged, f"turn {turn}: acknowledged and lost")
        yield "acknowledged" if was_acknowledged else "finished" if is_whole else "undone or not begun"

        while not is_whole and (again := owner.try_postern(*command)).returncode != 0:
            require(b"exists in the Git directory" in again.stderr, f"turn {turn}: added again, {again.stderr!r}")
            yield "left a Git lock, which was named"
            (owner.path / ".git" / again.stderr.decode().split()[1]).unlink()
        owner.postern("task", "close", name)
        owner.git("branch", "-qD", f"agent/{name}")
        owner.postern("prune")
        world.close_servers()
    owner.git("fsck", "--strict")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    trials = {trial.__name__: trial for trial in (landings, merges, comments, new_tasks, runs)}
    parser.add_argument("--only", choices=list(trials), action="append")
    args = parser.parse_args()
    for trial in (trials[name] for name in args.only or trials):
        with scratch() as world:
            tally = Counter(trial(world, random.Random(args.seed), args.kills))
        print(f"{args.kills} kills of {trial.__name__}: 0 half done, 0 acknowledged and lost")
        for outcome, count in sorted(tally.items()):
            print(f"{count:6} {outcome}")


if __name__ == "__main__":
    main()
