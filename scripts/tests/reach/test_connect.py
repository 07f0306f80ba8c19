"""`connect` over a real OpenSSH server, into a network namespace that has only loopback."""

import json
import os
import pty
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from postern_dev import openssh, tools
from postern_dev.harness import Stdio, World, postern, wait_until
from postern_dev.network import start_namespace
from postern_dev.node import SDK_CLIENT

from .cable import Cable

pytestmark = pytest.mark.needs("curl", "ip", "micromamba", "ssh", "sshd", root=True)

FIX = "agent/fix"


class Sandbox:
    """Its PATH has only sh, Git and Python 3.8, with the `cat` that every sh comes with."""

    def __init__(self, world: World) -> None:
        self.world = world
        home = world.folder()
        programs = world.folder()
        for name in ("sh", "git", "cat"):
            (programs / name).symlink_to(str(shutil.which(name)))
        (programs / "python3").symlink_to(tools.oldest_python() / "bin/python3")
        self._holder = start_namespace(world)
        variables = [f"PATH={programs}", f"HOME={home}", "GIT_CONFIG_NOSYSTEM=1", "http_proxy=http://127.0.0.1:9"]
        self.enter = ["nsenter", f"--target={self._holder}", "--net", "env", "-i", f"-C{home}", *variables]

    def shell(self, line: str) -> str:
        """Runs a line in the clone, with this machine's other programs too."""
        return self.world.run(*self._in_clone(line)).decode().strip()

    def fails(self, line: str) -> bool:
        return self.world.attempt(*self._in_clone(line)).returncode != 0

    def _in_clone(self, line: str) -> list[str]:
        return [*self.enter, f"PATH={self.world.env['PATH']}", "sh", "-ec", f"cd shop-fix; {line}"]

    def processes(self) -> list[str]:
        """The command lines of all that is running in it."""
        own = os.readlink(f"/proc/{self._holder}/ns/net")
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if int(process.name) != self._holder and os.readlink(process / "ns/net") == own:
                    found.append((process / "cmdline").read_text())
        return found


@pytest.fixture
def owner(world):
    owner = world.repository({"cart.txt": "nothing yet\n"})
    owner.add_task("fix", "Round prices half up")
    return owner


@pytest.fixture
def sandbox(world):
    return Sandbox(world)


@pytest.fixture
def sshd(world, sandbox):
    """It leads into the sandbox, by way of a banner and a login script that clears the screen."""
    (world.top / "banner").write_text("Authorised use only\n")
    (world.top / "login").write_text('printf "Welcome\\033[2J, no line break"; exec "$@"\n')
    entering = " ".join(["sh", str(world.top / "login"), *sandbox.enter])
    return openssh.start(world, f"Banner={world.top}/banner", before_command=entering)


def test_banners_do_no_harm_and_curl_reads_the_task(world, owner, sandbox, sshd):
    _, inside = owner.connect("fix", *sshd.ssh())
    assert "| Authorised use only" in world.log()
    assert "\x1b" not in world.log()
    assert "pstn_" not in "".join(sandbox.processes()), "the token is on no command line"
    curl = re.findall(r"`(curl .*?)`", inside["prompt"])[0]
    assert "Round prices half up" in sandbox.shell(curl)


def test_link_that_is_cut_and_later_freezes_in_the_middle_of_a_push_loses_nothing(world, owner, sandbox, sshd):
    cable = Cable(sshd.port)
    owner.connect("fix", *sshd.ssh(port=cable.port))

    def push_through(fault):
        earlier_reconnections = world.log().count("Reconnected")
        before = owner.id(FIX)
        sandbox.shell("head -c 9000000 /dev/urandom >noise; git add noise; git commit -qm Noise; echo kept >draft")

        cable.fail_after(3_000_000, fault)
        assert sandbox.fails("git push")
        assert owner.id(FIX) == before

        wait_until(lambda: world.log().count("Reconnected") > earlier_reconnections, "it reconnects")
        sandbox.shell("git push -q")
        owner.git("fsck", "--strict")
        assert list((owner.path / ".git/postern/quarantine").iterdir()) == []
        assert len(sandbox.processes()) == 1, "one far end is left"
        assert owner.id(FIX) == sandbox.shell("git rev-parse HEAD")
        assert sandbox.shell("cat draft") == "kept"

    push_through("cut")
    push_through("freeze")


def test_typescript_sdk_works_on_the_task_from_inside_after_a_reconnection(world, owner, sandbox, sshd, node):
    cable = Cable(sshd.port)
    owner.connect("fix", *sshd.ssh(port=cable.port))
    cable.fail_after(0, "cut")
    assert sandbox.fails("git fetch")
    wait_until(lambda: "Reconnected" in world.log(), "it reconnects")

    entry = json.loads(sandbox.shell("cat .git/postern/mcp.json"))["mcpServers"]["postern"]
    token = entry["headers"]["Authorization"].split()[1]
    call = Stdio(world.start(*sandbox.enter, *node.command(SDK_CLIENT), entry["url"], token)).call
    task = call("get_task", {})
    owner.postern("comment", "fix", "Round half up")
    assert call("get_task", {"after": task["cursor"], "wait": 50})["comments"][0]["text"] == "Round half up"

    change = {"path": "cart.txt", "content": "rounding\n"}
    call("commit_files", {"baseCommit": call("get_head", {})["headCommit"], "message": "Round", "changes": [change]})
    call("update_task", {"ready": True})
    assert owner.task("fix")["state"] == "ready"


def test_killed_near_end_leaves_no_process(owner, sandbox, sshd):
    process, _ = owner.connect("fix", *sshd.ssh())
    assert sandbox.processes()
    process.kill()
    wait_until(lambda: not sandbox.processes(), "the far end ends")


def test_ssh_with_a_terminal_is_refused_with_the_cure(owner, sshd):
    assert b"leave out -t" in owner.try_postern("connect", "fix", "--", *sshd.ssh("-tt")).stderr


def test_namespace_whose_loopback_is_down_is_refused_with_the_cure(world, owner):
    refused = owner.try_postern("connect", "fix", "--dir", str(world.folder()), "--", "unshare", "--net")
    assert b"loopback is down" in refused.stderr


def test_ssh_can_ask_for_a_passphrase_and_ctrl_c_leaves_no_process(world, owner, sandbox, sshd):
    earlier, _ = owner.connect("fix", *sshd.ssh())
    sandbox.shell("echo kept >draft")
    earlier.kill()
    wait_until(lambda: not sandbox.processes(), "the earlier far end ends")
    owner.git("switch", "-q", FIX)
    owner.commit("Round", {"cart.txt": "rounding\n"})
    owner.git("switch", "-q", "main")

    world.run("ssh-keygen", "-q", "-p", "-P", "", "-N", "sesame", "-f", sshd.keys / "user")
    keyboard, terminal = pty.openpty()
    line = f'exec setsid --ctty --wait "$@" <>{os.ttyname(terminal)} >&0 2>&0'
    process = world.start("sh", "-c", line, "sh", postern(), "connect", "fix", "--", *sshd.ssh(), cwd=owner.path)
    screen = b""
    os.set_blocking(keyboard, False)

    def shows(words: bytes) -> bool:
        nonlocal screen
        with suppress(BlockingIOError):
            screen += os.read(keyboard, 4096)
        return words in screen

    wait_until(lambda: shows(b"passphrase"), "ssh asks for the passphrase")
    os.write(keyboard, b"sesame\n")
    wait_until(lambda: shows(b"Ctrl-C stops"), "it connects after the prompt")
    assert b"1 uncommitted file, 1 commit to pull" in screen

    os.write(keyboard, b"\x03")
    assert process.wait() == 0, screen
    assert not shows(b"link is down"), screen
    assert b"sesame" not in screen
    wait_until(lambda: not sandbox.processes(), "the far end ends")


def test_through_nsenter_alone_the_agent_learns_of_the_merge_and_pruning_ends_both_ends(owner, sandbox):
    process, _ = owner.connect("fix", *sandbox.enter)
    sandbox.shell("echo rounding >cart.txt; git commit -qam Round; git push -q; git pull -q")
    owner.postern("merge", "fix", "--squash")
    assert "State: merged" in sandbox.shell("curl -K .git/postern/curlrc $(git remote get-url origin)/task")

    owner.postern("prune")
    assert process.wait() == 0
    assert sandbox.processes() == []
