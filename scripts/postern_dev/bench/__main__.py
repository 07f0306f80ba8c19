"""Runs Postern and plain Git in turn on the same work, checks that they agree, and prints median wall-time ratios.

With no arguments it makes repositories of 250, 5,000 and 25,000 files. Linux only. docs/performance.md has the method.
"""

import argparse
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from postern_dev.bench import checks, growth, mcp_start, owner_work, reach, relay_work, runs, stacks, tasks
from postern_dev.bench.measure import HEADING
from postern_dev.bench.repositories import copy_of, invented
from postern_dev.harness import PROJECT, Repo, scratch


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m postern_dev.bench", description=__doc__)
    parser.add_argument("repositories", nargs="*", help="the path of a real repository, or a number of files to invent")
    parser.add_argument("--exempt", action="append", default=[], help="a path whose test keys may be shared")
    parser.add_argument(
        "--rust",
        nargs=2,
        metavar=("PROJECT", "FILE"),
        help="for `checks`: a Rust project in which `cargo fetch` has run, and a source file in it to add lines to",
    )
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument(
        "--only",
        choices=[
            "apply",
            "snapshot",
            "http",
            "head",
            "read",
            "connect",
            "reach",
            "owner",
            "growth",
            "tasks",
            "stacks",
            "start",
            "checks",
            "runs",
        ],
        action="append",
    )
    args = parser.parse_args()
    if "POSTERN" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=PROJECT, check=True)
    works: dict[str, Callable[[Repo, int], dict[str, float] | None]] = {
        "apply": relay_work.apply,
        "snapshot": relay_work.snapshot,
        "http": relay_work.http,
        "head": relay_work.head,
        "read": relay_work.read,
        "connect": reach.clone,
    }
    chosen = [work for name, work in works.items() if not args.only or name in args.only]
    by_size: dict[int, dict[str, float]] = {}
    for source in (args.repositories or ["250", "5000", "25000"]) if chosen else []:
        with scratch() as world:
            owner = invented(world, int(source)) if source.isdigit() else copy_of(world, Path(source), args.exempt)
            files, commits = len(owner.git("ls-files").splitlines()), int(owner.git("rev-list", "--count", "HEAD"))
            print(f"\n{'Invented' if source.isdigit() else source}: {files:,} files, {commits:,} commits\n\n{HEADING}")
            for work in chosen:
                if times := work(owner, args.runs):
                    by_size[files] = times
                world.close_servers()
    if len(by_size) > 1:
        print(f"\nPostern's time on {max(by_size):,} files, against its own on {min(by_size):,}\n")
        for name, time in by_size[max(by_size)].items():
            print(f"- {name}: {time / by_size[min(by_size)][name]:.2f} times as long")
    if not args.only or "reach" in args.only:
        print(f"\nA large clone, and many repositories\n\n{HEADING}")
        with scratch() as world:
            reach.large_clone(world, args.runs)
        with scratch() as world:
            reach.idle(world)
    if not args.only or "owner" in args.only:
        for files in owner_work.SIZES:
            print(f"\nThe owner's commands, on {files:,} files\n\n{HEADING}")
            with scratch() as world:
                owner_work.measure(world, files, args.runs)
    if not args.only or "growth" in args.only:
        print(f"\nAt unusual sizes\n\n{HEADING}")
        with scratch() as world:
            growth.measure(world, args.runs)
    if not args.only or "tasks" in args.only:
        print(f"\nWith many tasks\n\n{HEADING}")
        with scratch() as world:
            tasks.measure(world, args.runs)
    if not args.only or "stacks" in args.only:
        print(f"\nWith tasks that come after each other\n\n{HEADING}")
        with scratch() as world:
            stacks.status(world, args.runs)
        with scratch() as world:
            stacks.merge(world, args.runs)
    if not args.only or "start" in args.only:
        print(f"\nStarting up\n\n{HEADING}")
        with scratch() as world:
            mcp_start.measure(world, args.runs)
    if not args.only or "checks" in args.only:
        print(f"\nChecks in the sandbox\n\n{HEADING}")
        with scratch() as world:
            checks.start(world, args.runs)
        for files in [int(source) for source in args.repositories if source.isdigit()] or checks.SIZES:
            with scratch() as world:
                checks.against_worktree(world, files, args.runs)
        if args.rust:
            with scratch() as world:
                checks.rebuild(world, Path(args.rust[0]), args.rust[1], args.exempt, args.runs)
    if not args.only or "runs" in args.only:
        print(f"\nRunning an agent\n\n{HEADING}")
        runs.measure([int(source) for source in args.repositories if source.isdigit()] or runs.SIZES, args.runs)


if __name__ == "__main__":
    main()
