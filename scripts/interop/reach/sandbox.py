"""One task through `connect`: over a real OpenSSH server, into a network namespace that has only loopback."""

import json
import os
import pty
import re
import shutil
from contextlib import suppress
from pathlib import Path

from cable import Cable, Fault

import openssh
from harness import Repo, Stdio, World, check, postern, require, scratch, wait_until

TOOLS = Path(os.environ["INTEROP_TOOLS"]) / "reach"
FIX = "agent/fix"


class Sandbox:
    """Its PATH has only sh, Git and Python 3.8, with the `cat` that every sh comes with."""

    def __init__(self, world: World) -> None:
        self.world, self.home, programs = world, world.folder(), world.folder()
        for name in ("sh", "git", "cat"):
            (programs / name).symlink_to(str(shutil.which(name)))
        (programs / "python3").symlink_to(TOOLS / "python/bin/python3")
        self._holder = world.start("unshare", "--net", "sh", "-c", "ip link set lo up && echo && exec cat")
        require(self._holder.stdout and self._holder.stdout.readline(), f"no network namespace:\n{world.log()}")
        variables = [f"PATH={programs}", f"HOME={self.home}", "GIT_CONFIG_NOSYSTEM=1", "http_proxy=http://127.0.0.1:9"]
        self.enter = ["nsenter", f"--target={self._holder.pid}", "--net", "env", "-i", f"-C{self.home}", *variables]

    def shell(self, line: str) -> str:
        """Runs a line in the clone, with this machine's other programs too."""
        return self.world.run(*self._in_clone(line)).decode().strip()

    def fails(self, line: str) -> bool:
        return self.world.attempt(*self._in_clone(line)).returncode != 0

    def _in_clone(self, line: str) -> list[str]:
        return [*self.enter, f"PATH={os.environ['PATH']}", "sh", "-ec", f"cd shop-fix; {line}"]

    def processes(self) -> list[str]:
        """The command lines of all that is running in it."""
        own, found = os.readlink(f"/proc/{self._holder.pid}/ns/net"), []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if int(process.name) != self._holder.pid and os.readlink(process / "ns/net") == own:
                    found.append((process / "cmdline").read_text())
        return found


def lose_a_push(owner: Repo, sandbox: Sandbox, cable: Cable, fault: Fault) -> None:
    world, before = owner.world, owner.id(FIX)
    reconnections = world.log().count("Reconnected")
    sandbox.shell(f"head -c 9000000 /dev/urandom >{fault}; git add {fault}; git commit -qm Noise; echo {fault} >draft")
    cable.fail_after(3_000_000, fault)
    require(sandbox.fails("git push"), f"{fault}: the push fails")
    require(owner.id(FIX) == before, f"{fault}: nothing has landed")
    wait_until(lambda: world.log().count("Reconnected") > reconnections, f"{fault}: it reconnects")
    sandbox.shell("git push -q")
    owner.git("fsck", "--strict")
    require(not any((owner.path / ".git/postern/quarantine").iterdir()), f"{fault}: no quarantine is left")
    require(len(sandbox.processes()) == 1, f"{fault}: one far end is left")
    is_whole = owner.id(FIX) == sandbox.shell("git rev-parse HEAD") and sandbox.shell("cat draft") == fault
    check(is_whole, f"a {fault} of the link in the middle of a push loses nothing")


def with_the_sdk(owner: Repo, sandbox: Sandbox) -> None:
    entry = json.loads(sandbox.shell("cat .git/postern/mcp.json"))["mcpServers"]["postern"]
    script = shutil.copy(Path(__file__).parent.parent / "relay/sdk_client.mjs", TOOLS / "node")
    token = entry["headers"]["Authorization"].split()[1]
    client = owner.world.start(*sandbox.enter, str(shutil.which("node")), script, entry["url"], token)
    call = Stdio(client).call
    task = call("get_task", {})
    owner.postern("comment", "fix", "Round half up")
    require(call("get_task", {"after": task["cursor"], "wait": 50})["comments"][0]["text"] == "Round half up", "a wait")
    change = {"path": "cart.txt", "content": "rounding\n"}
    call("commit_files", {"baseCommit": call("get_head", {})["headCommit"], "message": "Round", "changes": [change]})
    call("update_task", {"ready": True})
    client.communicate()
    check(owner.task("fix")["state"] == "ready", "the TypeScript SDK works on the task from inside")


def at_a_prompt(owner: Repo, sshd: openssh.Sshd, sandbox: Sandbox) -> None:
    """On a terminal, `ssh` asks for the key's passphrase. Then Ctrl-C is typed."""
    world = owner.world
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
    require(b"1 uncommitted file, 1 commit to pull" in screen, f"it says how the clone stands: {screen!r}")
    os.write(keyboard, b"\x03")
    require(process.wait() == 0 and not shows(b"link is down"), f"Ctrl-C stops it: {screen!r}")
    wait_until(lambda: not sandbox.processes(), "Ctrl-C leaves no process")
    check(b"sesame" not in screen, "a prompt of ssh's works, and Ctrl-C leaves no process")


def main() -> None:
    with scratch() as world:
        owner, sandbox = world.repository({"cart.txt": "nothing yet\n"}), Sandbox(world)
        owner.add_task("fix", "Round prices half up")
        (world.top / "banner").write_text("Authorised use only\n")
        (world.top / "login").write_text('printf "Welcome\\033[2J, no line break"; exec "$@"\n')
        entering = " ".join(["sh", str(world.top / "login"), *sandbox.enter])
        sshd = openssh.start(world, f"Banner={world.top}/banner", before_command=entering)
        cable = Cable(sshd.port)

        process, inside = owner.connect("fix", *sshd.ssh(port=cable.port))
        require("| Authorised use only" in world.log() and "\x1b" not in world.log(), "the banners do no harm")
        require("pstn_" not in "".join(sandbox.processes()), "the token is on no command line")
        curl = re.findall(r"`(curl .*?)`", inside["prompt"])[0]
        check(
            "Round prices half up" in sandbox.shell(curl), "through OpenSSH and into a namespace, curl reads the task"
        )
        lose_a_push(owner, sandbox, cable, "cut")
        lose_a_push(owner, sandbox, cable, "freeze")
        with_the_sdk(owner, sandbox)
        process.kill()
        wait_until(lambda: not sandbox.processes(), "a killed near end leaves no process")

        failed = owner.try_postern("connect", "fix", "--", *sshd.ssh("-tt"))
        check(b"leave out -t" in failed.stderr, "ssh -tt is refused, with the cure")
        failed = owner.try_postern("connect", "fix", "--dir", str(world.folder()), "--", "unshare", "--net")
        check(b"loopback is down" in failed.stderr, "a namespace whose loopback is down is refused, with the cure")
        at_a_prompt(owner, sshd, sandbox)

        process, _ = owner.connect("fix", *sandbox.enter)
        sandbox.shell("git pull -q")
        owner.postern("merge", "fix", "--squash")
        require(
            "State: merged" in sandbox.shell("curl -K .git/postern/curlrc $(git remote get-url origin)/task"), "merged"
        )
        owner.postern("prune")
        check(process.wait() == 0 and not sandbox.processes(), "through nsenter alone, pruning the task ends both ends")


if __name__ == "__main__":
    main()
