"""One task's whole life with the TypeScript SDK as the agent, and another's with only Git and curl."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from postern_dev.harness import Json, Repo
from postern_dev.node import Node

pytestmark = pytest.mark.needs("bwrap")

SETTINGS = """[[check]]
name = "tests"
run = "grep -q rounding cart.txt || { echo 'expected rounding'; false; }"
auto = true
show_output = true
"""


@pytest.fixture
def owner(world):
    owner = world.repository({"cart.txt": "nothing yet\n"})
    owner.configure(SETTINGS)
    owner.share("--read", "main")
    return owner


def finish(owner: Repo, name: str) -> None:
    owner.postern("prune")
    assert name not in owner.git("branch")
    assert name not in owner.postern("token", "list")
    assert (owner.path / "cart.txt").read_text() == "rounding\n"


def test_whole_life_with_the_typescript_sdk(owner: Repo, node: Node) -> None:
    given = owner.add_task("tools", "Round prices half up")
    call = node.sdk_client(given["mcpUrl"], given["token"]).call

    def write(text: str) -> None:
        change = {"path": "cart.txt", "content": text}
        call(
            "commit_files", {"baseCommit": call("get_head", {})["headCommit"], "message": "Round", "changes": [change]}
        )

    def wait(last: Json) -> Json:
        return call("get_task", {"after": last["cursor"], "wait": 50})

    assert [task["name"] for task in call("list_tasks", {})["tasks"]] == ["tools"], "the SDK lists its own task"
    task = call("get_task", {})
    assert task["title"] == "Round prices half up", "the SDK reads its task"
    write("rouding\n")
    call("update_task", {"ready": True})
    task = wait(task)
    assert task["checks"] == [{"name": "tests", "state": "failed", "output": "expected rounding\n"}]

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(wait, task)
        owner.postern("diff", "tools")
        owner.postern("comment", "tools", "--at", "cart.txt:1", "A typo")
        task = waiting.result()
    (comment,) = task["comments"]
    assert comment["quote"] == "rouding", "the SDK is woken by a comment, with its line"
    newer = owner.commit("Go on", {"later.txt": "l\n"})
    call("merge_base_branch", {})
    assert owner.id("agent/tools^2") == newer, "the SDK catches up with the base"
    write("rounding\n")
    call("update_task", {"comment": "Mended", "replyTo": comment["id"], "ready": True})
    task = wait(task)
    assert task["checks"][0]["state"] == "passed", "the mended task passes"
    assert "+rounding" in owner.postern("diff", "tools", "--new"), "the owner reads what is new"
    owner.postern("merge", "tools", "--squash")
    assert wait(task)["state"] == "merged", "the SDK learns of the merge"
    finish(owner, "tools")


@pytest.mark.needs("curl")
def test_whole_life_with_only_git_and_curl(owner: Repo) -> None:
    """The agent has only what `task invite` printed."""
    owner.add_task("shell", "Round prices half up")
    printed = owner.postern("task", "invite", "shell")
    agent = owner.world.clone(re.findall(r"git clone (\S+)", printed)[0])
    (address,) = re.findall(r"`curl (\S+) ", printed)

    def curl(query: str, *flags: str) -> str:
        return owner.world.run("curl", "-sSf", address + query, *flags).decode()

    def wait(last: str) -> str:
        return curl(re.findall(r"`(\?after=\S+)`", last)[0])

    page = curl("")
    assert "Round prices half up" in page, "curl reads the task"
    agent.commit("Round", {"cart.txt": "rouding\n"})
    agent.git("push", "-q", "-o", "ready", "-o", "comment=Half up, as asked")
    page = wait(page)
    assert "expected rounding" in page, "curl is woken by a failed check"
    owner.postern("diff", "shell")
    owner.postern("comment", "shell", "--at", "cart.txt:1", "A typo")
    owner.commit("Go on", {"later.txt": "more\n"})

    agent.write({"cart.txt": "rounding\n"})
    agent.git("commit", "-qa", "--amend", "--no-edit")
    agent.git("pull", "-q", "--rebase", "origin", "main")
    pushed = agent.attempt("push", "--force-with-lease")
    assert pushed.returncode == 0, "a rebase lands, and its push shows the comment"
    assert b"A typo" in pushed.stderr, "a rebase lands, and its push shows the comment"
    page = curl("")
    curl("", "-d", "ready=true", "--data-urlencode", "comment=Mended & rebased")
    page = wait(page)
    assert "Check `tests`: passed" in page, "the mended task passes"
    assert owner.try_postern("merge", "shell").returncode == 1, "unread commits stop the merge"
    owner.postern("diff", "shell", "--new")
    owner.postern("merge", "shell")
    assert "State: merged" in wait(page), "curl learns of the merge"
    finish(owner, "shell")
