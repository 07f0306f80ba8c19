"""The relay against the plain-Git recipe: clone, tar and base64 out; `git am --3way` back."""

import base64
import json
import shutil
from functools import partial
from pathlib import Path

from postern_dev.bench.http_backend import serving
from postern_dev.bench.measure import Line, Race
from postern_dev.bench.repositories import EDITED, add_commits
from postern_dev.harness import BRANCH, Json, Repo, Stdio, peak_megabytes, request, require

RECIPE = (
    'git clone -q --depth 1 -b "$1" "file://$0" shop && git -C shop remote remove origin && tar c shop | base64 -w0'
    " && echo"
)


def exchange(relay: Stdio, call: bytes, reply: Line) -> None:
    relay.send(call)
    reply.read(relay.process)


def recipe(owner: Repo, folder: Path, archive: Line) -> None:
    archive.read(owner.world.start("sh", "-c", RECIPE, owner.path, BRANCH, cwd=folder))


def tool_call(tool: str, arguments: Json) -> bytes:
    return request("tools/call", {"name": tool, "arguments": arguments})


def twin(owner: Repo, *flags: str) -> Repo:
    return owner.world.clone(owner.path, "-b", BRANCH, *flags)


def apply(owner: Repo, runs: int) -> dict[str, float]:
    """Returns Postern's time for each case."""
    times = {}
    own_branch = owner.git("branch", "--show-current")
    agent = twin(owner, "--bare")
    plain = twin(owner)
    relay = owner.relay()
    reply = Line()
    for count, is_checked_out in ((10, False), (100, False), (10, True), (100, True)):
        race = Race()
        owner.git("switch", "-q", BRANCH if is_checked_out else own_branch)
        for _ in range(runs + 1):
            old, new = add_commits(agent, count)
            series = agent.series(old, new)
            text = base64.b64decode(series["patchContent"])
            line = tool_call("apply_patch_series", series)
            race.run(partial(plain.raw, "am", "-q", "--3way", stdin=text), partial(exchange, relay, line, reply))
            require(
                owner.id(BRANCH) == new and plain.id("HEAD^{tree}") == agent.id(f"{new}^{{tree}}"), "the results differ"
            )
        name = f"apply {count} commits{', branch checked out' if is_checked_out else ''}"
        times[name] = race.report(name, f"{peak_megabytes(relay.process):.0f} MB peak")
    owner.git("switch", "-q", own_branch)
    return times


def snapshot(owner: Repo, runs: int) -> None:
    world = owner.world
    archive = Line()
    reply = Line()
    cases: list[tuple[str, Json, bool]] = [
        ("the first `clone_tar`", {}, True),
        ("`clone_tar` of a new head", {}, False),
        ("the same with zstd", {"compression": "zstd"}, False),
    ]
    for name, arguments, is_first in cases:
        race = Race()
        relay = owner.relay()
        for _ in range(runs + 1):
            _, head = add_commits(owner, 1)
            if is_first:
                shutil.rmtree(owner.path / ".git/postern/mirrors", ignore_errors=True)
                owner.sql("DELETE FROM served_commits")
            folder = world.folder()
            call = tool_call("clone_tar", arguments)
            race.run(partial(recipe, owner, folder, archive), partial(exchange, relay, call, reply))
            shutil.rmtree(folder)
        data = json.loads(reply.text())["result"]["structuredContent"]["archiveData"]
        agent = Repo(world, world.folder() / "shop")
        world.run("tar", "x", *(["--zstd"] if arguments else []), cwd=agent.path.parent, stdin=base64.b64decode(data))
        require(agent.id() == head and not agent.git("status", "--porcelain"), "the archive is not a clean clone")
        shutil.rmtree(agent.path)
        sizes = f"{len(data) / 1e6:.1f} MB, {len(data) / archive.length:.2f} of the bytes"
        race.report(name, f"{sizes}; {peak_megabytes(relay.process):.0f} MB peak")


def http(owner: Repo, runs: int) -> None:
    world = owner.world
    plain = twin(owner, "--bare", "--single-branch", "--no-tags")
    # As a well-kept server has it: one pack, with a bitmap.
    plain.git("repack", "-adq")
    share = owner.share()
    agent = twin(owner, "--bare")
    with serving(plain) as plain_url:
        race = Race()
        for _ in range(runs + 1):
            clones = [Repo(world, world.folder()) for _ in range(2)]
            race.run(
                *(
                    partial(clone.git, "clone", "-q", "--bare", url, ".")
                    for clone, url in zip(clones, (plain_url, share.git_url), strict=True)
                )
            )
            require(clones[0].id() == clones[1].id(), "the clones differ")
            for clone in clones:
                shutil.rmtree(clone.path)
        race.report("`git clone`", f"{peak_megabytes(share.process):.0f} MB peak")
        race = Race()
        for _ in range(runs * 3):
            _, new = add_commits(agent, 1)
            race.run(*(partial(agent.git, "push", "-q", url, BRANCH) for url in (plain_url, share.git_url)))
            require(plain.id(BRANCH) == owner.id(BRANCH) == new, "the pushes differ")
        race.report("`git push` of one commit")


def head(owner: Repo, runs: int) -> None:
    relay = owner.relay()
    reply = Line()
    new = ""
    for has_moved in (True, False):
        race = Race()
        for _ in range(runs * 5):
            new = add_commits(owner, 1)[1] if has_moved else new
            race.run(
                partial(owner.git, "log", "-1", BRANCH), partial(exchange, relay, tool_call("get_head", {}), reply)
            )
            require(new.encode() in reply.text(), "the heads differ")
        race.report(f"`get_head` of {'a new' if has_moved else 'the same'} head")


def read_file(owner: Repo, runs: int) -> None:
    relay = owner.relay()
    reply = Line()
    path = f"{EDITED}/0.txt"
    race = Race()
    for _ in range(runs * 5):
        call = tool_call("read_file", {"path": path})
        race.run(partial(owner.git, "show", f"{BRANCH}:{path}"), partial(exchange, relay, call, reply))
    content = json.loads(reply.text())["result"]["structuredContent"]["content"]
    require(content.encode() == owner.raw("show", f"{BRANCH}:{path}"), "the files differ")
    race.report("`read_file`")


def read(owner: Repo, runs: int) -> None:
    read_file(owner, runs)
    relay = owner.relay()
    reply = Line()
    # Both have few matches, so that every file is read.
    for name, flag, query in (("text", "-F", "Note 19"), ("a pattern", "-E", "^Note (17|19)$")):
        race = Race()
        grep = partial(owner.git, "grep", "-In", flag, query, BRANCH)
        call = tool_call("search_code", {"query": query, "regex": flag == "-E"})
        for _ in range(runs + 1):
            race.run(grep, partial(exchange, relay, call, reply))
        matches = json.loads(reply.text())["result"]["structuredContent"]["matches"]
        require(len(matches) == len(grep().splitlines()), "the matches differ")
        race.report(f"`search_code` for {name}", f"{peak_megabytes(relay.process):.0f} MB peak")
