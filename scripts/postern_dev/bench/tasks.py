"""`status` with many tasks, against the same with two."""

import json
from functools import partial

from postern_dev.bench.measure import Race
from postern_dev.harness import Repo, World, require

FEW = 2
MANY = 200


def with_tasks(world: World, count: int) -> Repo:
    """Each task is ready, and has a commit, an unread comment and a check's result. The base has moved since."""
    owner = world.repository({f"src/{n}.txt": f"{n}\n" for n in range(MANY)})
    owner.configure('[[check]]\nname = "tests"\nrun = "true"\n')
    share = owner.share("--read", "main")
    for n in range(count):
        task = owner.add_task(f"task-{n}", f"Change file {n}")
        change = {"path": f"src/{n}.txt", "content": "changed\n"}
        share.call(
            "commit_files",
            {"branch": task["branch"], "baseCommit": task["head"], "message": "Work", "changes": [change]},
        )
        share.call("update_task", {"branch": task["branch"], "comment": "Done", "ready": True})
    owner.commit("Go on", {"src/0.txt": "in conflict\n"})
    for n in range(1, count):
        owner.postern("check", f"task-{n}")
    # Postern watches each landing for a minute, which is a cost of landings and not of tasks.
    owner.raw("update-ref", "--stdin", stdin=owner.raw("for-each-ref", "--format=delete %(refname)", "refs/postern"))
    tasks = json.loads(owner.postern("status", "--json"))["tasks"]
    require(sum(task["state"] == "ready" for task in tasks) == count, "the tasks are not all ready")
    return owner


def measure(world: World, runs: int) -> None:
    few = with_tasks(world, FEW)
    many = with_tasks(world, MANY)
    seen = Race()
    moved = Race()
    for _ in range(runs + 1):
        seen.run(partial(few.postern, "status"), partial(many.postern, "status"))
    seen.report(f"`status`, {MANY} tasks against {FEW}, once seen")
    for run in range(runs + 1):
        for owner in (few, many):
            owner.commit("Go on", {"later.txt": f"{run}\n"})
        moved.run(partial(few.postern, "status"), partial(many.postern, "status"))
    moved.report("the same, first after the base has moved")
