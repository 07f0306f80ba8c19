"""The kill trial of `postern run`: a comment's delivery, the agent's turn, the push and the concluding comment.

Postern stores a turn's end before it pushes or comments. So a turn is acknowledged once its commit is on the owner's branch or
its answer is in the conversation, and only a turn with neither may be told again. The agent's own journal is the witness.
"""

import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from postern_dev.agent_runs import AGENT, Run, define_agent
from postern_dev.harness import Repo, World, postern, require
from postern_dev.killing import FIRST_FILES, adopting_orphans, kill, require_no_orphans

TASK = "fix"
TASK_BRANCH = f"agent/{TASK}"
# A conversation has a limited length.
MAX_KILLS_IN_TASK = 100
# Each step is in the journal only once it is done. The draft and the edit of README.md are never committed. Like any agent,
# it removes the locks that keep it from committing.
TURN = f"""
set -e
turn=$(date +%s%N)
printf 'told %s %s\\n' "$turn" "$request" >>~/journal
case $request in *"# Your task"*) echo uncommitted >>README.md ;; esac
mkdir -p work
echo "$turn" >>draft.txt
echo "$turn" >"work/$turn"
echo "wrote $turn" >>~/journal
sleep 0.02
rm -f .git/index.lock .git/HEAD.lock .git/refs/heads/{TASK_BRANCH}.lock
git add work
git commit -qm "Turn $turn"
commit=$(git rev-parse HEAD)
echo "committed $turn $commit" >>~/journal
echo "Answer $turn"
"""


@dataclass
class Turn:
    answer: str
    prompt: str
    file: str | None = None
    commit: str | None = None

    def comments(self) -> list[str]:
        return re.findall(r"Remark \d+\.", self.prompt)


class Trial:
    """One task, whose run is idle between two kills."""

    def __init__(self, world: World) -> None:
        self.owner: Repo = world.repository(FIRST_FILES)
        self.comments: list[str] = []
        define_agent(self.owner, TURN)
        self.run = Run(self.owner, TASK, "Work", "--agent", AGENT)
        self.run.wait_until_idle()

    def turns(self) -> list[Turn]:
        """Reads the journal from outside, so that no sandbox is opened between a kill and the next run."""
        (journal,) = self.owner.path.glob(".git/postern/clones/*/home/journal")
        turns = []
        for line in journal.read_text().splitlines():
            step, name, *rest = line.split(" ", 2)
            if step == "told":
                turns.append(Turn(f"Answer {name}", rest[0]))
            elif step == "wrote":
                turns[-1].file = name
            else:
                turns[-1].commit = rest[0]
        return turns

    def answers(self) -> list[str]:
        """Postern may have added a remark of its own after a blank line."""
        comments = self.owner.task(TASK)["comments"]
        return [comment["text"].split("\n\n")[0] for comment in comments if comment["author"] != "owner"]

    def next_comment(self) -> str:
        self.comments.append(f"Remark {len(self.comments)}.")
        return self.comments[-1]

    def seconds_for_comment(self) -> float:
        started = time.monotonic()
        self.owner.postern("comment", TASK, self.next_comment())
        self.run.wait_until_idle()
        return time.monotonic() - started

    def comment_and_kill(self, delay: float, with_descendants: bool) -> None:
        commenting = self.owner.world.start(postern(), "comment", TASK, self.next_comment(), cwd=self.owner.path)
        time.sleep(delay)
        require(self.run.process.poll() is None, "the run has ended by itself")
        kill(self.run.process, with_descendants)
        require(commenting.wait() == 0, f"the comment failed:\n{self.owner.world.log()}")
        self.owner.world.close_servers()

    def how_far(self, turn: Turn) -> str:
        if self.comments[-1] not in turn.comments():
            return "not yet told"
        if turn.answer in self.answers():
            return "answered"
        if turn.commit == self.owner.id(TASK_BRANCH):
            return "pushed, and not yet answered"
        return "committed, and not yet pushed" if turn.commit else "cut off in the turn"

    def remove_owners_lock(self) -> bool:
        """As after any landing, Postern removes only a lock that is provably its own. Returns whether one was left."""
        lock = self.owner.path / f".git/refs/heads/{TASK_BRANCH}.lock"
        if lock.exists():
            self.owner.postern("status")
        if not lock.exists():
            return False
        lock.unlink()
        return True

    def take_up(self) -> str:
        self.run = Run(self.owner, TASK)
        return self.run.wait_until_idle()

    def require_each_comment_answered_once(self, where: str) -> None:
        turns = self.turns()
        answers = self.answers()
        ended = [turn for turn in turns if turn.answer in answers]
        require(answers == [turn.answer for turn in ended], f"{where}: an answer is repeated, or isn't the agent's")
        require(turns[-1] in ended, f"{where}: the agent's last message is lost")
        answered: set[str] = set()
        for turn in turns:
            told = Counter(turn.comments())
            repeated = [comment for comment in told if comment in answered or told[comment] > 1]
            require(not repeated, f"{where}: told again, {repeated}")
            if turn.answer in answers:
                answered.update(told)
        require(answered == set(self.comments), f"{where}: never answered, {set(self.comments) - answered}")

    def require_all_work(self, where: str) -> None:
        commits = self.owner.git("rev-list", TASK_BRANCH).split()
        files = self.owner.git("ls-tree", "--name-only", f"{TASK_BRANCH}:work").split()
        uncommitted = self.owner.postern("shell", TASK, "--", "cat", "draft.txt", "README.md").split()
        for turn in self.turns():
            require(not turn.commit or turn.commit in commits, f"{where}: the commit {turn.commit} is lost")
            require(not turn.file or turn.file in files, f"{where}: the file work/{turn.file} is lost")
            require(not turn.file or turn.file in uncommitted, f"{where}: a line of the untracked draft is lost")
        require("uncommitted" in uncommitted, f"{where}: an uncommitted edit is lost")
        require(self.owner.task(TASK)["state"] == "ready", f"{where}: the task isn't ready")

    def finish(self) -> None:
        self.owner.postern("merge", TASK, "--squash")
        require(self.run.process.wait(60) == 0, "the run has failed after the merge")
        self.owner.world.close_servers()
        require_no_orphans("after the merge")
        self.owner.git("fsck", "--strict")


def kills_in_one_task(world: World, dice: random.Random, numbers: range) -> Iterator[str]:
    trial = Trial(world)
    duration = median(trial.seconds_for_comment() for _ in range(3))
    for number in numbers:
        where = f"kill {number}"
        trial.comment_and_kill(dice.uniform(0, duration * 1.2), with_descendants=number % 2 == 1)
        require_no_orphans(where)
        turns_before = trial.turns()
        last_turn = turns_before[-1]
        was_pushed = last_turn.commit == trial.owner.id(TASK_BRANCH)
        yield trial.how_far(last_turn)
        if trial.remove_owners_lock():
            yield "left a Git lock, for the owner to remove"

        if dice.random() < 0.25:
            trial.owner.postern("comment", TASK, trial.next_comment())
        output = trial.take_up()
        where += f", taken up with:\n{output}\n"
        require(not was_pushed or last_turn.answer in trial.answers(), f"{where}: a pushed turn's answer is lost")
        for turn in trial.turns()[len(turns_before) :]:
            require(turn.comments(), f"{where}: woken with no comment, by {turn.prompt}")
        trial.require_each_comment_answered_once(where)
        trial.require_all_work(where)
    trial.finish()


def runs(world: World, dice: random.Random, kills: int) -> Iterator[str]:
    with adopting_orphans():
        for first in range(0, kills, MAX_KILLS_IN_TASK):
            yield from kills_in_one_task(world, dice, range(first, min(first + MAX_KILLS_IN_TASK, kills)))
