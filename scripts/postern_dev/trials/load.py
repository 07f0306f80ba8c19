"""Many agents cloning, reading and pushing on one share, among clients that stall or vanish. Linux only."""

import argparse
import contextlib
import json
import os
import random
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from pathlib import Path
from shutil import rmtree
from statistics import median, quantiles

from postern_dev.harness import BRANCH, Repo, Share, check, peak_megabytes, request, require, scratch

# A minute of silence, then the time for which the rest of a failed push is read.
STALL_TIMEOUT_SECONDS = 60 + 20


def children(pid: int) -> list[str]:
    """The command line of each process that `pid` has started. It is empty if only the exit status is left."""
    commands = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):  # The thread or the process has ended.
            for child in (thread / "children").read_text().split():
                commands.append(Path(f"/proc/{child}/cmdline").read_text().replace("\0", " "))
    return commands


def sockets(pid: int) -> int:
    return sum(os.readlink(file).startswith("socket:") for file in Path(f"/proc/{pid}/fd").iterdir())


def work(owner: Repo, share: Share, number: int, until: float) -> Counter[str]:
    world = owner.world
    dice = random.Random(number)
    tally = Counter[str]()
    while time.monotonic() < until:
        agent = world.clone(share.git_url, "--single-branch")
        tally["clones"] += 1
        for turn in range(5):
            for tool, arguments in (("read_file", {"path": "README.md"}), ("search_code", {"query": "Shop"})):
                require("Shop" in json.dumps(share.call(tool, arguments)), f"{tool} failed")
                tally["reads"] += 1
            agent.commit(f"Agent {number}, {turn}", {f"agents/{number}": str(dice.random())})
            agent.git("pull", "-q", "--rebase")
            target = ["HEAD"] if dice.random() < 0.5 else [f"HEAD:refs/heads/agent/{number}-{tally['clones']}-{turn}"]
            push = world.attempt("git", "push", "-q", "origin", *target, cwd=agent.path)
            require(
                push.returncode == 0 or b"stale_head" in push.stderr or b"fetch first" in push.stderr,
                push.stderr.decode(),
            )
            tally["stale heads" if push.returncode else "pushes landed"] += 1
            if time.monotonic() > until:
                break
        rmtree(agent.path)
    return tally


def stall(share: Share, path: str, body: bytes, declared: int) -> socket.socket:
    """Sends a request, or part of one, and then neither writes nor reads."""
    host, port = share.address.split(":")
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.connect((host, int(port)))
    head = [
        f"POST {path} HTTP/1.1",
        f"Host: {host}",
        f"Authorization: Bearer {share.token}",
        f"Content-Length: {declared}",
    ]
    head += ["Content-Type: application/json", "Accept: application/json, text/event-stream", "", ""]
    client.sendall("\r\n".join(head).encode() + body)
    return client


def pkt(line: str) -> bytes:
    return f"{len(line) + 4:04x}{line}".encode()


def await_settling(pid: int) -> list[str]:
    """Returns the commands that `pid` runs, once they have been the same for a while and no archive is being made."""
    # The server cuts off a client that has been silent for a minute, so this must end well before that.
    deadline = time.monotonic() + 35
    earlier = None
    while True:
        # A push reads Git's settings while its pack arrives, and collects that process afterwards.
        running = sorted(command for command in children(pid) if command)
        is_archiving = any("cat-file" in command for command in running)
        if (running == earlier and not is_archiving) or time.monotonic() > deadline:
            return running
        earlier = running
        time.sleep(2)


def misbehave(owner: Repo, share: Share) -> None:
    large = owner.commit("Large", {"large": os.urandom(20_000_000).hex()})
    owner.git("branch", "agent/large")
    # Otherwise, on a slow machine, the transfers would still be waiting for the mirror when they are counted.
    rmtree(owner.world.clone(share.git_url, "--bare").path)
    fetch = pkt(f"want {large} side-band-64k\n") + b"0000" + pkt("done\n")
    push = pkt(f"{large} {'1' * 40} refs/heads/agent/large\0report-status") + b"0000PACK\0\0\0\2\0\0\0\1"
    call = request("tools/call", {"name": "clone_tar", "arguments": {"branch": "agent/large", "offset": 0}})
    requests = [
        ("/shop.git/git-upload-pack", fetch, len(fetch)),
        ("/shop.git/git-receive-pack", push, 10_000),
        ("/mcp", call, len(call)),
        ("/mcp", call, 10_000),
    ]
    idle = sockets(share.process.pid)
    with contextlib.ExitStack() as stalled:
        for _ in range(3):
            for path, body, declared in requests:
                stalled.enter_context(stall(share, path, body, declared))
                with stall(share, path, body, declared):
                    time.sleep(0.5)
        running = await_settling(share.process.pid)
        require(len(running) == 6, f"the stalled transfers, and only they, should each have a Git process: {running}")
        require(sockets(share.process.pid) == idle + 12, "the stalled clients, and only they, should be connected")
        with stall(share, "/mcp", call, len(call)) as slow:
            reply = HTTPResponse(slow)
            reply.begin()
            for _ in range(STALL_TIMEOUT_SECONDS + 5):
                reply.read(8000)
                time.sleep(1)
            check(reply.read().endswith(b"}"), "a client that reads 8 KB a second is not cut off")
        time.sleep(1)
        left = list((owner.path / ".git/postern/quarantine").iterdir())
        check(
            not children(share.process.pid) and sockets(share.process.pid) == idle and not left,
            "12 stalled and 12 vanished clients left no process, connection or quarantine",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=64)
    parser.add_argument("--seconds", type=int, default=300)
    args = parser.parse_args()
    with scratch() as world, ThreadPoolExecutor(args.agents) as pool:
        owner = world.repository(
            {"README.md": "# Shop\n"} | {f"src/{n % 10}/{n}": f"line {n}\n" * 200 for n in range(250)}
        )
        share = owner.share()
        until = time.monotonic() + args.seconds
        agents = [pool.submit(work, owner, share, number, until) for number in range(args.agents)]
        waits = []
        most_children = 0
        while not all(agent.done() for agent in agents):
            started = time.perf_counter()
            require("headCommit" in share.call("get_head", {}), "get_head failed")
            waits.append((time.perf_counter() - started) * 1000)
            most_children = max(most_children, len(children(share.process.pid)))
            time.sleep(0.2)
        tally = sum((agent.result() for agent in agents), Counter[str]())
        owner.git("fsck", "--strict")
        log = json.loads(owner.postern("log", "--json"))
        on_branch = {entry["new"] for entry in log if entry["branch"] == BRANCH} <= set(
            owner.git("rev-list", BRANCH).split()
        )
        check(
            len(log) == tally["pushes landed"] and on_branch,
            f"{args.agents} agents for {args.seconds} s: {dict(tally)}",
        )
        print(f"     get_head: median {median(waits):.0f} ms, 99th percentile {quantiles(waits, n=100)[98]:.0f} ms")
        print(f"     at most {most_children} Git processes seen at once; {peak_megabytes(share.process):.0f} MB peak")
        misbehave(owner, share)


if __name__ == "__main__":
    main()
