"""Work at an unusual size, against the Git command that does the same."""

import base64
import shutil
from collections.abc import Iterable, Sequence
from functools import partial

from postern_dev.bench.http_backend import serving
from postern_dev.bench.measure import Race
from postern_dev.harness import BRANCH, Repo, Stdio, World, request, require


def import_commits(repo: Repo, commits: Iterable[tuple[str, Sequence[str], str]]) -> None:
    """Each commit has its branch, its parents as `git fast-import` names them, and one file that it writes."""
    stream = []
    for mark, (branch, parents, path) in enumerate(commits, 1):
        stream.append(f"commit refs/heads/{branch}\nmark :{mark}\ncommitter A <a@example.invalid> now\ndata 4\nWork\n")
        stream.extend(f"{word} {parent}\n" for word, parent in zip(("from", "merge"), parents, strict=False))
        stream.append(f"M 644 inline {path}\ndata 8\n{mark:8}\n")
    repo.raw("fast-import", "--quiet", "--force", "--date-format=now", stdin="".join(stream).encode())


def branches(world: World, count: int, runs: int) -> None:
    owner = world.repository({"README.md": "# Shop\n"})
    base = owner.id()
    names = [f"agent/b{n}" for n in range(count)]
    import_commits(owner, ((name, [base], "work") for name in names))
    share = owner.share()
    status = Race()
    following = Race()
    for _ in range(runs + 1):
        # A new HEAD, so that nothing is remembered from the run before.
        owner.commit("Move on", {})
        status.run(
            partial(owner.git, "for-each-ref", "--format=%(refname) %(ahead-behind:HEAD)"),
            partial(owner.postern, "status"),
        )
    status.report(f"`status`, {count:,} branches")
    half = owner.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads/agent/b*").splitlines()[::2]
    plain = world.clone(owner.path, "--mirror")
    for _ in range(runs + 1):
        for orders in ([f"update {line}\n" for line in half], [f"delete {line}\n" for line in half]):
            share.call("list_files", {})
            plain.git("fetch", "-q", "--prune")
            owner.raw("update-ref", "--stdin", stdin="".join(orders).encode())
        following.run(partial(plain.git, "fetch", "-q", "--prune"), partial(share.call, "list_files", {}))
    following.report(f"following the deletion of {len(half):,} of them")


def merges(world: World, count: int, runs: int) -> None:
    owner = world.repository({"README.md": "# Shop\n"})
    plain = world.clone(owner.path, "--bare")
    agent = world.clone(owner.path)
    share = owner.share()
    race = Race()
    with serving(plain) as plain_url:
        for _ in range(runs + 1):
            marks = [owner.id(BRANCH), *(f":{mark}" for mark in range(1, 2 * count))]
            pairs = ([marks[n], *([marks[n + 1]] * is_merge)] for n in range(0, 2 * count, 2) for is_merge in (0, 1))
            import_commits(agent, ((BRANCH, parents, "work") for parents in pairs))
            # The plain server can't take a request that comes in chunks.
            race.run(
                *(
                    partial(agent.git, "-c", "http.postBuffer=64m", "push", "-q", url, BRANCH)
                    for url in (plain_url, share.git_url)
                )
            )
            require(owner.id(BRANCH) == plain.id(BRANCH), "the pushes differ")
    race.report(f"`git push` of {count:,} merges")


def recovery(world: World, count: int, runs: int) -> None:
    names = [f"{n // 100}/{n}" for n in range(count)]
    owner = world.repository({name: f"old {name}\n" for name in names})
    race = Race()
    owner.git("switch", "-q", BRANCH)
    old = owner.id()
    agent = world.clone(owner.path)
    plain = world.clone(owner.path)
    new_files = {name: f"new {name}\n" for name in names}
    agent.commit("Change", new_files)
    call = {"bundleData": base64.b64encode(agent.raw("bundle", "create", "-q", "-", f"{old}..HEAD")).decode()}
    # A `git` that kills Postern once the files have been written.
    crashing = Repo(world, world.folder())
    crashing.write(
        {
            "git": f'#!/bin/sh\n{shutil.which("git")} "$@" || exit\ncase "$*" in *dry-run*) ;; read-tree*) kill -9 $PPID; esac\n'
        }
    )
    (crashing.path / "git").chmod(0o755)
    for _ in range(runs + 1):
        relay = Stdio(world.start("env", f"PATH={crashing.path}:{world.env['PATH']}", *owner.relay_command()))
        relay.send(request("tools/call", {"name": "apply_bundle", "arguments": call}))
        require(relay.process.wait() == -9, "the landing was not cut short")
        plain.write(new_files)
        race.run(partial(plain.git, "reset", "-q", "--hard"), partial(owner.postern, "status"))
        require(owner.id() == old and not owner.git("status", "--porcelain"), "the files were not put back")
    race.report(f"putting {count:,} files back after a crash")


def measure(world: World, runs: int) -> None:
    for work, count in ((branches, 2000), (merges, 500), (recovery, 2000)):
        for scale in (1, 10):
            work(world, count * scale, runs)
            world.close_servers()
