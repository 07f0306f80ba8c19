"""What an agent is taken through, and what must hold afterwards."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from postern_dev.harness import World
from postern_dev.model_apis import Api
from postern_dev.scripted_model import KEY, ScriptedModel, Step

from .agent_run import AgentRun

INSTRUCTION = "Always spell colour with a u."
IDLE_SECONDS = 3
# It passes until there is a tax with no rate.
CHECK = """
[[check]]
name = "tests"
run = "test ! -f tax.txt || test -f rate.txt || { echo The tax lacks its $(echo rate); exit 1; }"
"""

TASK = Step("Round prices half up", "echo half-up >cart.txt && git commit -qam Round", "Prices are rounded.")
COMMENT = Step("Mind the tax here", "echo tax >tax.txt && git add tax.txt && git commit -qm Tax", "The tax is in.")
FAILURE = Step(
    "The tax lacks its rate", "echo 20 >rate.txt && git add rate.txt && git commit -qm Rate", "It is mended."
)
# Other processes run these tests at the same time, so the length of the sleep says whose it is.
SLEEP = f"sleep 600.{os.getpid()}"
CUT_OFF = Step("Write a note on it", f"echo kept >draft.txt && {SLEEP}", "This is never said.")
RESUMED = Step("Your last turn was cut off", "git add draft.txt && git commit -qm Note", "The note is written.")
STEPS = [TASK, COMMENT, FAILURE, CUT_OFF, RESUMED]


@dataclass
class Setup:
    agent: str
    api: Api
    # The owner's file for it, in the home folder.
    instructions: str
    # What the owner adds to the settings.
    settings: str = ""


@contextmanager
def started(world: World, setup: Setup, way_in: list[str]) -> Iterator[AgentRun]:
    model = ScriptedModel(setup.api, STEPS)
    world.env |= model.variables()
    instructions = world.top / setup.instructions
    instructions.parent.mkdir(parents=True)
    instructions.write_text(f"{INSTRUCTION}\n")
    owner = world.repository({"cart.txt": "nothing yet\n"})
    # Beyond a way in, an agent sees a check's output only if the owner says so.
    check = CHECK + "show_output = true\n" if way_in else CHECK
    owner.configure(check + setup.settings)
    arguments = [TASK.cue, "--agent", setup.agent]
    if way_in:
        arguments += ["--", *way_in]
    run = AgentRun(owner, model, *arguments)
    try:
        yield run
    finally:
        # pytest shows it only beside a failure.
        print(run.describe())


def do_the_task(run: AgentRun) -> None:
    run.wait_for_review(TASK.answer)
    assert run.pushed("cart.txt") == "half-up\n", "the task is done, pushed and ready"
    assert INSTRUCTION in json.dumps(run.model.conversation), "the owner's instructions reach the model"


def mend_after_a_comment(run: AgentRun) -> None:
    run.owner.postern("diff", "fix")
    run.owner.postern("comment", "fix", "--at", "cart.txt:1", COMMENT.cue)
    run.wait_for_review(FAILURE.answer)
    assert run.model.times_told("cart.txt:1"), "the model is told the comment's line"
    assert run.pushed("tax.txt"), "a comment on a line is acted on"
    assert run.task()["checks"][0]["state"] == "passed", "a failed check's output comes back, and it is mended"


def stay_idle(run: AgentRun) -> None:
    before = len(run.model.requests)
    time.sleep(IDLE_SECONDS)
    assert len(run.model.requests) == before, "the model is not asked while the run waits"


def sleepers() -> list[Path]:
    """Returns this test's processes that are in the middle of the command that is cut off."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = (process / "cmdline").read_bytes().replace(b"\0", b" ").strip()
            if command == SLEEP.encode() and (process / "cwd/draft.txt").exists():
                found.append(process)
    return found


def go_on_after_a_kill(run: AgentRun) -> None:
    run.owner.postern("comment", "fix", CUT_OFF.cue)
    run.wait_until(sleepers, "the agent is in the middle of a command")
    run.wait_until(lambda: run.task()["run"]["lastAction"]["text"] == CUT_OFF.command, "that command is shown")
    run.wait_until(lambda: run.task()["run"]["tokens"] == run.model.tokens, "the tokens so far are stored")
    run.process.kill()
    run.process.wait()
    assert run.task()["run"]["interrupted"], "the run shows as interrupted"

    run.process = run.start()
    run.wait_for_review(RESUMED.answer)
    assert run.pushed("draft.txt") == "kept\n", "uncommitted work outlives a kill -9 in mid-turn"
    assert not sleepers(), "the command that was cut off has ended"
    assert "git commit -qm Tax" in json.dumps(run.model.conversation), "it goes on in the same conversation"
    told = [run.model.times_told(step.cue) for step in (TASK, COMMENT, FAILURE, RESUMED)]
    assert told == [1, 1, 1, 1], "each piece of feedback has reached the model once"
    assert run.model.times_told(CUT_OFF.cue) <= 2, "only the turn that was cut off is told again"


def merge(run: AgentRun, steps: list[Step]) -> None:
    run.owner.postern("diff", "fix")
    run.owner.postern("merge", "fix", "--squash")
    assert run.exit_code() == 0, "the merge ends the run"
    assert (run.owner.path / "cart.txt").read_text() == "half-up\n", "the work is on main"

    model = run.model
    assert all(map(model.has_only_the_key, model.requests)), "the model has seen only the real key"
    assert not any(KEY in request.body for request in model.requests), "the key is in no conversation"
    assert all(re.fullmatch(model.api.path, request.path) for request in model.requests), (
        "the model is asked only at its own paths"
    )
    counted = run.task()["run"]["tokens"]
    assert counted == model.tokens, "the tokens are those that the model reported"
    commands = run.record("ran")
    assert commands == [step.command for step in steps], "watch shows each command once"
    assert run.record("said")[-1] == steps[-1].answer, "watch shows the agent's commands and its words"
    # `blocked` starts afresh with each process, but the record has a warning for every host.
    refused = run.task()["run"]["blocked"] + run.record("warning")
    assert not refused, "no host was refused, and nothing else was warned of"


def whole_story(run: AgentRun) -> None:
    do_the_task(run)
    mend_after_a_comment(run)
    stay_idle(run)
    go_on_after_a_kill(run)
    merge(run, STEPS)


def short_story(run: AgentRun) -> None:
    do_the_task(run)
    merge(run, [TASK])


def refused_key(run: AgentRun, agent: str) -> None:
    """Follows a story, with a new task of the same name."""
    world = run.owner.world
    world.env[run.model.api.key_variable] = "made-up-key-that-has-expired"
    run.owner.postern("prune")
    run.process = run.start("Round prices down", "--agent", agent)
    assert run.exit_code() == 1, "a 401 fails the run"
    assert "has refused the key" in run.output.read_text(), "a 401 ends the run, which says that the key was refused"
