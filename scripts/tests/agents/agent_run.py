"""An owner's view of one task's `postern run`."""

import json
import subprocess
import time
from collections.abc import Callable

from postern_dev.harness import Json, Repo, postern
from postern_dev.scripted_model import ScriptedModel

TIMEOUT_SECONDS = 120


class AgentRun:
    """It makes the task `fix`, and starts its run."""

    def __init__(self, owner: Repo, model: ScriptedModel, *arguments: str) -> None:
        self.owner = owner
        self.model = model
        self.output = owner.world.top / "run.log"
        self.process = self.start(*arguments)

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        world = self.owner.world
        with self.output.open("ab") as output:
            process = subprocess.Popen(
                [postern(), "run", "fix", *arguments],
                cwd=self.owner.path,
                env=world.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        world.servers.append(process)
        return process

    def task(self) -> Json:
        return self.owner.task("fix")

    def pushed(self, path: str) -> str:
        return self.owner.attempt("show", f"agent/fix:{path}").stdout.decode()

    def record(self, kind: str) -> list[str]:
        """Returns the lines of one kind from `postern watch`, which ends only once the run has."""
        lines = map(json.loads, self.owner.postern("watch", "fix", "--all", "--json").splitlines())
        return [line["text"] for line in lines if line["kind"] == kind]

    def describe(self) -> str:
        paths = [request.path for request in self.model.requests]
        return f"{self.output.read_text()}\nThe model was asked at {paths}"

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert self.process.poll() is None, f"the run has ended before {what}"
            assert time.monotonic() < deadline, f"the time is up before {what}"
            time.sleep(0.2)

    def wait_for_review(self, answer: str) -> None:
        """Waits until the agent's answer is the last comment, the checks have ended, and the task is ready."""

        def has_answered() -> bool:
            shown = self.owner.try_postern("task", "show", "fix", "--json")
            task = json.loads(shown.stdout) if shown.returncode == 0 else {}
            if not task.get("run") or task["run"]["state"] != "waiting" or task["state"] != "ready":
                return False
            return bool(task["comments"]) and task["comments"][-1]["text"] == answer

        self.wait_until(has_answered, f"the task is ready with the answer {answer!r}")

    def exit_code(self) -> int | None:
        try:
            return self.process.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            return None
