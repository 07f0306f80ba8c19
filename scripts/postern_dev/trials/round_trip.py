"""Takes tasks from start to merge with the binary that POSTERN names, in a new repository with an empty home."""

import sys

from postern_dev.agent_runs import AGENT, Run, define_agent
from postern_dev.harness import Repo, check, postern, scratch

TIMEOUT_SECONDS = 60


def with_an_agent_that_connects(owner: Repo) -> None:
    owner.add_task("notes", "Take notes")
    share = owner.share()
    token = owner.postern("token", "add", "writer", "--write", "agent/notes")
    agent = owner.world.clone(share.git_url.replace(share.token, token), "--branch", "agent/notes")
    commit = agent.commit("Take notes", {"notes.txt": "done\n"})
    agent.git("push", "-q")
    owner.postern("merge", "notes")
    check(commit in owner.git("rev-list", "main"), f"a pushed commit is merged by {postern()}")


def with_run(owner: Repo) -> None:
    define_agent(owner, "echo 3 >prices.txt && git add prices.txt && git commit -qm 'Set a price' && echo Done")
    run = Run(owner, "prices", "Set a price", "--agent", AGENT)
    run.wait_until_idle()
    check("+3" in owner.postern("diff", "prices"), "a run's work can be read")
    owner.postern("merge", "prices")
    check(owner.git("show", "main:prices.txt") == "3", "a run's work is merged")
    check(run.process.wait(TIMEOUT_SECONDS) == 0, "the merge ends the run")


def main() -> None:
    with scratch() as world:
        owner = world.repository({"README.md": "# Shop\n"})
        with_an_agent_that_connects(owner)
        # Only Linux has Postern's own sandbox.
        if sys.platform == "linux":
            with_run(owner)


if __name__ == "__main__":
    main()
