"""A clone, a push that lands and one that is held, through Git libraries that aren't Git.

Each client takes a URL with a token in it, and a clone's folder. Its `push` returns why it was refused, or nothing.
"""

import io
import os
from pathlib import Path

import pygit2
import pytest
from dulwich import porcelain

from postern_dev.harness import BRANCH, Repo, World
from postern_dev.node import Node

REFERENCE = f"refs/heads/{BRANCH}"


class Libgit2(pygit2.RemoteCallbacks):
    def clone(self, url: str, folder: Path) -> None:
        pygit2.clone_repository(url, str(folder))

    def push(self, url: str, folder: Path) -> str:
        self.refusals: list[str] = []
        pygit2.Repository(str(folder)).remotes["origin"].push([REFERENCE], callbacks=self)
        return self.refusals.pop()

    def push_update_reference(self, refname: str, message: str) -> None:
        self.refusals.append(message or "")


class Dulwich:
    def clone(self, url: str, folder: Path) -> None:
        porcelain.clone(url, str(folder), errstream=io.BytesIO())

    def push(self, url: str, folder: Path) -> str:
        result = porcelain.push(str(folder), url, REFERENCE, outstream=io.BytesIO(), errstream=io.BytesIO())
        return (result.ref_status or {}).get(REFERENCE.encode()) or ""


class IsomorphicGit:
    def __init__(self, node: Node) -> None:
        self.world = node.world
        self.command = node.command(Path(__file__).with_name("isomorphic.mjs"))

    def clone(self, url: str, folder: Path) -> None:
        self.world.run(*self.command, "clone", url, folder)

    def push(self, url: str, folder: Path) -> str:
        return self.world.run(*self.command, "push", url, folder).decode()


def round_trip(world: World, client: Libgit2 | Dulwich | IsomorphicGit) -> None:
    owner = world.repository({"README.md": "# Shop\n"})
    owner.git("tag", "-am", "First", "v1")
    owner.commit("Go on", {"later.txt": "l\n"})
    owner.git("branch", "-f", BRANCH)
    url = owner.share("--tags").git_url

    agent = Repo(world, world.folder() / "shop")
    client.clone(url, agent.path)
    assert agent.git("describe").startswith("v1-1-"), "the clone has the branch and its tag"

    commit = agent.commit("Work", {"noise.txt": os.urandom(1_000_000).hex()})
    assert client.push(url, agent.path) == ""
    assert owner.id(BRANCH) == commit

    agent.commit("Guarded", {".envrc": "x\n"})
    assert "is held" in client.push(url, agent.path)


@pytest.mark.usefixtures("worlds_environment")
def test_libgit2_clones_pushes_and_is_told_of_a_hold(world):
    round_trip(world, Libgit2())


@pytest.mark.usefixtures("worlds_environment")
def test_dulwich_clones_pushes_and_is_told_of_a_hold(world):
    round_trip(world, Dulwich())


def test_isomorphic_git_clones_pushes_and_is_told_of_a_hold(world, node):
    round_trip(world, IsomorphicGit(node))
