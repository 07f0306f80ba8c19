"""A clone, a push that lands and one that is held, through Git libraries that aren't Git."""

import io
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import pygit2
from dulwich import porcelain

from harness import BRANCH, Repo, World, check, require, scratch

REFERENCE = f"refs/heads/{BRANCH}"
# Each takes a URL with a token in it, and a clone's folder. A push returns why it was refused, or nothing.
Client = tuple[Callable[[str, Path], object], Callable[[str, Path], str]]


def libgit2(_: World) -> Client:
    refusals: list[str] = []

    class Callbacks(pygit2.RemoteCallbacks):
        def push_update_reference(self, refname: str, message: str) -> None:
            refusals.append(message or "")

    def push(_: str, folder: Path) -> str:
        pygit2.Repository(str(folder)).remotes["origin"].push([REFERENCE], callbacks=Callbacks())
        return refusals.pop()

    return lambda url, folder: pygit2.clone_repository(url, str(folder)), push


def dulwich(_: World) -> Client:
    def push(url: str, folder: Path) -> str:
        result = porcelain.push(str(folder), url, REFERENCE, outstream=io.BytesIO(), errstream=io.BytesIO())
        return (result.ref_status or {}).get(REFERENCE.encode()) or ""

    return lambda url, folder: porcelain.clone(url, str(folder), errstream=io.BytesIO()), push


def isomorphic_git(world: World) -> Client:
    script = shutil.copy(Path(__file__).with_name("isomorphic.mjs"), Path(os.environ["INTEROP_TOOLS"]) / "relay/node")

    def run(action: str) -> Callable[[str, Path], str]:
        return lambda url, folder: world.run("node", script, action, url, folder).decode()

    return run("clone"), run("push")


def main() -> None:
    for client in (libgit2, dulwich, isomorphic_git):
        with scratch() as world:
            # Two of them run in this process.
            os.environ.update(world.env, no_proxy="*")
            owner = world.repository({"README.md": "# Shop\n"})
            owner.git("tag", "-am", "First", "v1")
            owner.commit("Go on", {"later.txt": "l\n"})
            owner.git("branch", "-f", BRANCH)
            url, agent = owner.share("--tags").git_url, Repo(world, world.folder() / "shop")
            clone, push = client(world)
            clone(url, agent.path)
            require(agent.git("describe").startswith("v1-1-"), f"{client.__name__} clones the branch and its tag")
            commit = agent.commit("Work", {"noise.txt": os.urandom(1_000_000).hex()})
            require(push(url, agent.path) == "" and owner.id(BRANCH) == commit, f"{client.__name__} pushes")
            agent.commit("Guarded", {".envrc": "x\n"})
            check("is held" in push(url, agent.path), f"{client.__name__} clones, pushes, and is told of a hold")


if __name__ == "__main__":
    main()
