"""`postern run`: its start against a worktree and sandbox-runtime, a comment's way in, a model's reply, and idle runs."""

import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

from postern_dev.agent_runs import AGENT, Run, define_agent
from postern_dev.bench import model
from postern_dev.bench.checks import SRT_SETTINGS
from postern_dev.bench.measure import Race, seconds
from postern_dev.bench.repositories import invented
from postern_dev.harness import Repo, World, require, scratch, wait_until
from postern_dev.killing import children_of

SIZES = (250, 25000)
IDLE_RUNS = 20
IDLE_SECONDS = 30
# A sandbox has the machine's clock, so the agent itself can say when a prompt came.
TELL_TIME = 'date "+prompted at %s.%N"'
# It hashes the reply only afterwards, which would otherwise slow both sides and hide a difference.
ASK_MODEL = """
times=$(curl -sS --no-buffer -o "$HOME/reply" -w '%{time_starttransfer} %{time_total}' \
    -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' -d '{"model":"any","stream":true}' \
    "$ANTHROPIC_BASE_URL/v1/messages")
echo "replied $times $(sha256sum <"$HOME/reply")"
rm "$HOME/reply"
"""


def find_once(pattern: str, output: str) -> re.Match[str]:
    matches = list(re.finditer(pattern, output))
    require(len(matches) == 1, f"expected {pattern!r} once in:\n{output[-3000:]}")
    return matches[0]


def time_of_prompt(run: Run) -> float:
    return float(find_once(r"prompted at ([\d.]+)", run.wait_until_idle())[1])


def start_in_worktree(owner: Repo, name: str) -> None:
    worktree = owner.world.top / name
    owner.raw("worktree", "add", "-q", "-b", name, str(worktree), "main")
    owner.world.run("srt", "true", cwd=worktree)


def seconds_to_first_prompt(owner: Repo, name: str) -> float:
    os.sync()
    started = time.time()
    run = Run(owner, name, "Start", "--agent", AGENT)
    prompted = time_of_prompt(run)
    owner.world.close_servers()
    return prompted - started


def start(world: World, files: int, runs: int) -> None:
    name = f"to the first prompt, against a worktree and `srt true`, {files:,} files"
    if not shutil.which("srt"):
        print(f"| {name} | | | | skipped: `srt`, of the npm package @anthropic-ai/sandbox-runtime, isn't on the PATH |")
        return
    (world.top / ".srt-settings.json").write_text(json.dumps(SRT_SETTINGS))
    owner = invented(world, files)
    define_agent(owner, TELL_TIME)
    race = Race()
    for number in range(runs + 1):
        race.run_self_timed(
            partial(seconds, partial(start_in_worktree, owner, f"worktree-{number}")),
            partial(seconds_to_first_prompt, owner, f"task-{number}"),
        )
    in_worktree = world.run("git", "ls-files", cwd=world.top / "worktree-0").decode().split()
    in_clone = owner.postern("shell", "task-0", "--", "sh", "-c", "find * -type f").split()
    require(sorted(in_clone) == sorted(in_worktree), "the agent's clone and the worktree have different files")
    race.report(name, f"the repository's first run, which isn't counted: {race.times[1][0] * 1000:,.0f} ms")


def comment(world: World, runs: int) -> None:
    owner = invented(world, SIZES[0])
    define_agent(owner, f'case $request in *"Ping"*) {TELL_TIME} ;; esac')
    run = Run(owner, "talk", "Talk", "--agent", AGENT)
    run.wait_until_idle()
    times = []
    for number in range(runs * 5):
        os.sync()
        started = time.time()
        owner.postern("comment", "talk", f"Ping {number}")
        times.append((time_of_prompt(run) - started) * 1000)
    note = f"the worst of {len(times)}: {max(times):,.1f} ms"
    print(f"| from `postern comment` to the prompt | | {median(times):,.1f} ms | | {note} |", flush=True)


def stream(world: World, name: str, reply: model.Reply, runs: int) -> None:
    """The same curl command asks the same model, from the agent's sandbox and from outside it."""
    body = b"".join(reply.chunks)
    digest = hashlib.sha256(body).hexdigest()
    direct_waits: list[float] = []
    postern_waits: list[float] = []

    def read_seconds(output: str, waits: list[float]) -> float:
        found = find_once(r"replied ([\d.]+) ([\d.]+) (\w+)", output)
        require(found[3] == digest, "the reply is not what the model sent")
        waits.append(float(found[1]) * 1000)
        return float(found[2])

    def ask_directly() -> float:
        return read_seconds(world.run("sh", "-c", ASK_MODEL).decode(), direct_waits)

    def ask_through_postern() -> float:
        owner.postern("comment", "ask", "Ask again")
        return read_seconds(run.wait_until_idle(), postern_waits)

    with model.serving(reply) as url:
        world.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": model.KEY}
        owner = world.repository({"a.txt": "a\n"})
        define_agent(owner, ASK_MODEL, "api = 'anthropic'\n")
        run = Run(owner, "ask", "Ask", "--agent", AGENT)
        run.wait_until_idle()
        race = Race()
        for _ in range(runs + 1):
            race.run_self_timed(ask_directly, ask_through_postern)
    require(owner.task("ask")["run"]["tokens"]["output"], "the replies didn't pass through Postern")
    first_byte = f"first byte after {median(postern_waits[1:]):.1f} ms, against {median(direct_waits[1:]):.1f} ms"
    race.report(f"{name}, against going direct", f"{len(body) / 1e6:.2f} MB; {first_byte}")


def command_of(pid: int) -> list[str]:
    return Path(f"/proc/{pid}/cmdline").read_text(errors="replace").split("\0")


def detached_runs(owner: Repo) -> list[int]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = command_of(int(process.name))
            if command[1:2] == ["run"] and str(owner.path) in command:
                found.append(int(process.name))
    return found


def processes_without_agent(pid: int) -> list[int]:
    command = command_of(pid)
    if command[0] == "sh" and AGENT in command:
        return []
    found = [pid]
    for child in children_of(pid):
        found += processes_without_agent(child)
    return found


def megabytes(processes: list[int], kind: str) -> float:
    """`kind` is Rss, or Pss, which divides each shared page among those that share it."""
    total = 0
    for pid in processes:
        total += int(find_once(rf"\n{kind}: +(\d+) kB", Path(f"/proc/{pid}/smaps_rollup").read_text())[1])
    return total * 1024 / 1e6


def seconds_of_cpu(processes: list[int]) -> float:
    """Their own to the nanosecond, since clock ticks would round brief wakings away, and that of their ended children."""
    total = 0.0
    for pid in processes:
        # This is Linux's `clock_getcpuclockid`, which Python lacks.
        total += time.clock_gettime(~pid << 3 | 2)
        fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
        total += (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return total


def report_idle_runs(owner: Repo) -> None:
    by_run = [processes_without_agent(pid) for pid in detached_runs(owner)]
    require(len(by_run) == IDLE_RUNS, f"{len(by_run)} runs are going")
    everything = [pid for processes in by_run for pid in processes]
    before = seconds_of_cpu(everything)
    time.sleep(IDLE_SECONDS)
    used = seconds_of_cpu(everything) - before
    print(f"\n{IDLE_RUNS} idle runs, which are {len(everything)} processes without their agents\n")
    for kind in ("Pss", "Rss"):
        sizes = [megabytes(processes, kind) for processes in by_run]
        print(f"- {kind.upper()} of each: {median(sizes):.1f} MB, and at most {max(sizes):.1f} MB")
    print(f"- CPU of all together: {used * 1000:,.1f} ms in {IDLE_SECONDS} s, {used / IDLE_SECONDS:.3%} of one core")


def is_waiting(owner: Repo, name: str) -> bool:
    task = owner.task(name)
    return bool(task["state"] == "ready" and task["run"]["state"] == "waiting")


def idle(world: World) -> None:
    """Before the rest begins, each agent has asked its model once, and has had a commit pushed."""
    owner = invented(world, SIZES[0])
    commit = "echo done >done.txt && git add done.txt && git commit -qm Work"
    define_agent(owner, ASK_MODEL + commit, "api = 'anthropic'\n")
    names = [f"idle-{number}" for number in range(IDLE_RUNS)]
    with model.serving(model.unpaced_reply(300)) as url:
        world.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": model.KEY}
        try:
            for name in names:
                owner.postern("run", name, "Rest", "--agent", AGENT, "--detach")
                wait_until(partial(is_waiting, owner, name), f"{name} has not finished its turn")
            time.sleep(2)
            report_idle_runs(owner)
        finally:
            for name in names:
                owner.try_postern("stop", name)


def measure(sizes: Sequence[int], runs: int) -> None:
    for files in sizes:
        with scratch() as world:
            start(world, files, runs)
    with scratch() as world:
        comment(world, runs)
    with scratch() as world:
        stream(world, "a reply of 300 events at 100 a second", model.paced_reply(300, 100), runs)
    with scratch() as world:
        stream(world, "a reply of 250,000 events at full speed", model.unpaced_reply(250_000), runs)
    with scratch() as world:
        idle(world)
