"""Runs Postern and plain Git in turn on the same work, checks that they agree, and prints median wall-time ratios.

With no arguments it makes repositories of 250, 5,000 and 25,000 files. Linux only. docs/performance.md has the method.
"""

import argparse
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from postern_dev.bench import checks, growth, owner_work, reach, relay_work, runs, stacks, starting, tasks
from postern_dev.bench.measure import HEADING
from postern_dev.bench.repositories import copy_of, invented
from postern_dev.harness import PROJECT, Repo, World, scratch

RELAY_WORK: dict[str, Callable[[Repo, int], dict[str, float] | None]] = {
    "apply": relay_work.apply,
    "snapshot": relay_work.snapshot,
    "http": relay_work.http,
    "head": relay_work.head,
    "read": relay_work.read,
    "connect": reach.clone,
}


def start_table(title: str) -> None:
    print(f"\n{title}\n\n{HEADING}")


def each_in_a_new_world(runs: int, *measurements: Callable[[World, int], None]) -> None:
    for measure in measurements:
        with scratch() as world:
            measure(world, runs)


def invented_sizes(args: argparse.Namespace) -> list[int]:
    return [int(source) for source in args.repositories if source.isdigit()]


def measure_relay(args: argparse.Namespace, names: list[str]) -> None:
    by_size: dict[int, dict[str, float]] = {}
    for source in args.repositories or ["250", "5000", "25000"]:
        with scratch() as world:
            owner = invented(world, int(source)) if source.isdigit() else copy_of(world, Path(source), args.exempt)
            files = len(owner.git("ls-files").splitlines())
            commits = int(owner.git("rev-list", "--count", "HEAD"))
            start_table(f"{'Invented' if source.isdigit() else source}: {files:,} files, {commits:,} commits")
            for name in names:
                if times := RELAY_WORK[name](owner, args.runs):
                    by_size[files] = times
                world.close_servers()
    if len(by_size) > 1:
        print(f"\nPostern's time on {max(by_size):,} files, against its own on {min(by_size):,}\n")
        for name, time in by_size[max(by_size)].items():
            print(f"- {name}: {time / by_size[min(by_size)][name]:.2f} times as long")


def measure_reach(args: argparse.Namespace) -> None:
    start_table("A large clone, and many repositories")
    each_in_a_new_world(args.runs, reach.large_clone)
    with scratch() as world:
        reach.idle(world)


def measure_owner(args: argparse.Namespace) -> None:
    for files in owner_work.SIZES:
        start_table(f"The owner's commands, on {files:,} files")
        with scratch() as world:
            owner_work.measure(world, files, args.runs)


def measure_growth(args: argparse.Namespace) -> None:
    start_table("At unusual sizes")
    each_in_a_new_world(args.runs, growth.measure)


def measure_tasks(args: argparse.Namespace) -> None:
    start_table("With many tasks")
    each_in_a_new_world(args.runs, tasks.measure)


def measure_stacks(args: argparse.Namespace) -> None:
    start_table("With tasks that come after each other")
    each_in_a_new_world(args.runs, stacks.status, stacks.merge)


def measure_start(args: argparse.Namespace) -> None:
    start_table("Starting up")
    each_in_a_new_world(args.runs, starting.against_git, starting.measure)


def measure_checks(args: argparse.Namespace) -> None:
    start_table("Checks in the sandbox")
    each_in_a_new_world(args.runs, checks.start)
    for files in invented_sizes(args) or checks.SIZES:
        with scratch() as world:
            checks.against_worktree(world, files, args.runs)
    if args.rust:
        with scratch() as world:
            checks.rebuild(world, Path(args.rust[0]), args.rust[1], args.exempt, args.runs)


def measure_runs(args: argparse.Namespace) -> None:
    start_table("Running an agent")
    runs.measure(invented_sizes(args) or runs.SIZES, args.runs)


OTHER_WORK = {
    "reach": measure_reach,
    "owner": measure_owner,
    "growth": measure_growth,
    "tasks": measure_tasks,
    "stacks": measure_stacks,
    "start": measure_start,
    "checks": measure_checks,
    "runs": measure_runs,
}


def main() -> None:
    everything = [*RELAY_WORK, *OTHER_WORK]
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
    parser.add_argument("--only", choices=everything, action="append")
    args = parser.parse_args()
    if "POSTERN" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=PROJECT, check=True)

    chosen = args.only or everything
    if names := [name for name in RELAY_WORK if name in chosen]:
        measure_relay(args, names)
    for name, measure in OTHER_WORK.items():
        if name in chosen:
            measure(args)


if __name__ == "__main__":
    main()
