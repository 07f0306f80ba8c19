"""A clone through `connect` against one through `ssh -R`, each end's memory, and many idle repositories."""

import json
import os
import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from postern_dev import openssh
from postern_dev.bench.measure import Race
from postern_dev.harness import BRANCH, Repo, World, peak_megabytes, postern, require
from postern_dev.trials.memory import add_noise

IDLE_REPOSITORIES = 50
IDLE_SECONDS = 120


def far_end(world: World) -> int:
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if b"far end of postern" in (process / "cmdline").read_bytes() and (process / "cwd").resolve() == world.top:
                return int(process.name)
    raise SystemExit("FAIL no far end is running")


def clone(owner: Repo, runs: int, name: str = "`git clone`") -> None:
    """Both go through the same OpenSSH server, to the same mirror."""
    world = owner.world
    share = owner.share()
    sshd = openssh.start(owner.world)
    forwarded = share.git_url.replace(share.address, sshd.forward(share.address))
    near_end, inside = owner.connect(BRANCH, *sshd.ssh(), flags=["--dir", str(world.folder())])
    connected = inside["gitUrl"].replace("://", f"://agent:{inside['token']}@")
    race = Race()
    copy = Repo(world, world.top / "copy")

    def clear() -> None:
        require(copy.id() == owner.id(BRANCH), "the clone differs")
        shutil.rmtree(copy.path)

    # With no checkout, which is the same work on both sides and would hide a difference.
    sides = [
        partial(world.run, "git", "clone", "-q", "--no-checkout", url, copy.path) for url in (forwarded, connected)
    ]
    for _ in range(runs + 1):
        race.run(sides[0], sides[1], untimed=(clear, clear))
    memory = f"near end {peak_megabytes(near_end):.0f} MB, far end {peak_megabytes(far_end(world)):.0f} MB"
    race.report(f"{name} through `connect`, against `ssh -R`", memory)


def large_clone(world: World, runs: int) -> None:
    owner = world.repository({"README.md": "# Shop\n"})
    add_noise(owner, "large", 100)
    owner.git("-c", "core.compression=0", "repack", "-adq", "--window=0")
    owner.git("branch", "-f", BRANCH)
    clone(owner, runs, "a clone of 1 GB")


def seconds_on_a_core(pid: int) -> float:
    """Its own and its children's, to the nearest clock tick."""
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def idle(world: World) -> None:
    """Each repository has been cloned once before the rest begins."""
    tokens = {}
    for n in range(IDLE_REPOSITORIES):
        owner = world.repository({"README.md": f"# {n}\n"}, world.top / f"project-{n}")
        tokens[owner.path.name] = owner.share("--save").token
        world.close_servers()
    server = world.start(postern(), "share", "--all", "--listen", "127.0.0.1:0", "--json")
    assert server.stdout
    shared = json.loads(server.stdout.readline())["repositories"]
    require(len(shared) == IDLE_REPOSITORIES, "not every repository is shared")
    for repository in shared:
        world.clone(repository["gitUrl"].replace("://", f"://agent:{tokens[repository['name']]}@"))
    time.sleep(1)
    before = seconds_on_a_core(server.pid)
    time.sleep(IDLE_SECONDS)
    used = seconds_on_a_core(server.pid) - before
    memory = peak_megabytes(server)
    print(f"\n{IDLE_REPOSITORIES} idle repositories: {memory:.0f} MB, and {used:.2f} s of CPU in {IDLE_SECONDS} s")
