#!/usr/bin/env python3
"""Kills Postern at random moments of a landing on a checked-out branch, and checks what the next command leaves.

Half of the kills take Postern alone, and half its Git processes too, as a power cut would. Linux only.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import time
from collections import Counter
from pathlib import Path

from harness import BRANCH, Repo, request, require, scratch

OWNERS_WORK = "MM README.md\n?? notes.txt\n!! local.cfg"


def freeze(pid: int) -> list[int]:
    """Stops a process and its descendants, and returns their ids."""
    found = [pid]
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGSTOP)
        for children in list(Path(f"/proc/{pid}/task").glob("*/children")):
            for child in children.read_text().split():
                found += freeze(int(child))
    return found


def next_work(agent: Repo, turn: int) -> str:
    for step in range(3):
        agent.git("rm", "-rq", "--ignore-unmatch", f"only-{turn - 1}-{step}")
        files = {f"dir{step}/file{n}": f"turn {turn}\n" * 2000 for n in range(10)}
        agent.commit(f"Turn {turn}.{step}", files | {f"only-{turn}-{step}/file": "x\n"})
    return agent.id()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    dice, tally, duration = random.Random(args.seed), Counter[str](), 0.2
    with scratch() as world:
        owner = world.repository({"README.md": "# Shop\n", ".gitignore": "*.cfg\n"})
        owner.git("switch", "-q", BRANCH)
        agent = world.clone(owner.path)
        owner.write({"README.md": "staged\n"})
        owner.git("add", "README.md")
        owner.write(dict.fromkeys(["README.md", "notes.txt", "local.cfg"], "mine\n"))
        for turn in range(args.kills):
            old, new = owner.id(), next_work(agent, turn)
            series, relay = agent.series(old), owner.relay()
            relay.call("get_head", {})
            relay.send(request("tools/call", {"name": "apply_patch_series", "arguments": series}))
            time.sleep(dice.uniform(0, duration * 1.3))
            for pid in freeze(relay.process.pid) if turn % 2 else [relay.process.pid]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            relay.process.wait()
            was_acknowledged = b'"newHead"' in relay.receive()
            tally["cut short with files half written"] += (
                owner.git("--no-optional-locks", "status", "--porcelain", "--ignored") != OWNERS_WORK
            )

            log = json.loads(owner.postern("log", "--json", "-n1"))
            has_landed = owner.id() == new
            require(has_landed or owner.id() == old, f"turn {turn}: half-landed")
            require(has_landed or not was_acknowledged, f"turn {turn}: acknowledged and lost")
            require(has_landed == any(it["new"] == new for it in log), f"turn {turn}: the journal disagrees")
            require(
                owner.git("status", "--porcelain", "--ignored") == OWNERS_WORK,
                f"turn {turn}: the work tree is not the owner's",
            )
            require(
                (owner.path / "README.md").read_text() + owner.git("show", ":README.md") == "mine\nstaged",
                f"turn {turn}: edits lost",
            )
            tally["acknowledged" if was_acknowledged else "finished" if has_landed else "undone or not begun"] += 1

            relay = owner.relay()
            while True:
                started = time.monotonic()
                reply = relay.call("apply_patch_series", series)
                if reply.get("code") != "locked":
                    break
                tally["left a Git lock, which was named"] += 1
                (owner.path / ".git" / reply["message"].split()[0]).unlink()
            require(reply.get("newHead") == new, f"turn {turn}: sent again, {reply}")
            duration = duration if has_landed else time.monotonic() - started
            world.close_servers()
        owner.git("fsck", "--strict")
    print(f"{args.kills} kills: 0 half-landed, 0 acknowledged and lost")
    for outcome, count in sorted(tally.items()):
        print(f"{count:6} {outcome}")


if __name__ == "__main__":
    main()
