"""Lands on a real file system with less and less of it free. Needs root on Linux, to mount a tmpfs."""

import json
import os
from collections import Counter

from postern_dev.harness import BRANCH, require, scratch


def main() -> None:
    tally = Counter[str]()
    for free in range(0, 400 * 1024, 4096):
        with scratch() as world:
            disk = world.folder()
            world.run("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk)
            try:
                owner = world.repository({"README.md": "# Shop\n", "old.txt": "old\n"}, disk / "shop")
                owner.git("switch", "-q", BRANCH)
                owner.write({"README.md": "mine\n"})
                agent = world.clone(owner.path)
                old = owner.id()
                new = agent.commit("Grow", {"old.txt": "new\n" * 10_000, "dir/new.txt": "more\n" * 30_000})
                relay = owner.relay()
                relay.call("list_files", {})
                space = os.statvfs(disk)
                (disk / "ballast").write_bytes(bytes(space.f_bavail * space.f_frsize - free))
                reply = relay.call("apply_patch_series", agent.series(old))
                (disk / "ballast").unlink()

                states = [entry["state"] for entry in json.loads(owner.postern("log", "--json"))]
                require(
                    (owner.id(), states) in ((old, []), (new, ["landed"])), f"{free} bytes free: half-landed, {states}"
                )
                require(
                    reply.get("newHead") == owner.id() or reply["code"] == "internal", f"{free} bytes free: {reply}"
                )
                require(
                    owner.git("status", "--porcelain") == " M README.md",
                    f"{free} bytes free: the work tree is not the owner's",
                )
                tally[
                    "landed"
                    if "newHead" in reply
                    else "failed, and was finished"
                    if states
                    else "failed, and changed nothing"
                ] += 1
                require(
                    relay.call("apply_patch_series", agent.series(old)).get("newHead") == new,
                    f"{free} bytes free: sent again",
                )
                owner.git("fsck", "--strict")
            finally:
                world.close_servers()
                world.run("umount", "--lazy", disk)
    require(len(tally) > 1, "the disk was never full, or always")
    print(dict(tally))


if __name__ == "__main__":
    main()
