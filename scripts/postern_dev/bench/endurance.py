"""Lands many submissions, then races that repository against a fresh one, and counts its packs."""

import argparse
import time
from functools import partial

from postern_dev.bench.measure import HEADING, Race
from postern_dev.harness import Repo, Stdio, check, require, scratch


class Lander:
    def __init__(self, owner: Repo) -> None:
        self.relay: Stdio = owner.relay()
        self.head = self.relay.call("get_head", {})["headCommit"]
        self.turn = 0

    def land(self, files: int = 1) -> None:
        self.turn += 1
        changes = [
            {"path": f"{'many' if files > 1 else 'src'}/{n}", "content": f"{self.head} {n}\n"} for n in range(files)
        ]
        reply = self.relay.call(
            "commit_files", {"baseCommit": self.head, "message": f"Turn {self.turn}", "changes": changes}
        )
        require("newHead" in reply, str(reply))
        self.head = reply["newHead"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=10_000)
    args = parser.parse_args()
    with scratch() as world:
        (world.top / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.invalid\n")
        fresh = world.repository({"README.md": "# Shop\n"})
        worn = world.repository({"README.md": "# Shop\n"})
        landers = Lander(fresh), Lander(worn)
        for turn in range(args.submissions):
            landers[1].land(120 if turn % 50 == 0 else 1)
        print(f"After {args.submissions:,} submissions, with a fresh repository as the baseline\n\n{HEADING}")
        landing = Race()
        log = Race()
        status = Race()
        first = Race()
        for _ in range(100):
            landing.run(landers[0].land, landers[1].land)
        # Each landing is watched for a minute, and no agent really lands thousands within one.
        time.sleep(60)
        for _ in range(100):
            log.run(partial(fresh.postern, "log"), partial(worn.postern, "log"))
        for _ in range(20):
            status.run(partial(fresh.postern, "status"), partial(worn.postern, "status"))
            first.run(lambda: Lander(fresh).land(), lambda: Lander(worn).land())
        landing.report("landing")
        log.report("`postern log`")
        status.report("`postern status`")
        first.report("starting a relay, and its first landing")
        worn.git("fsck", "--strict")
        for name, pattern in (
            ("the owner's repository", "objects/pack/*.pack"),
            ("the mirror", "postern/mirrors/*/objects/pack/*.pack"),
        ):
            packs = len(list((worn.path / ".git").glob(pattern)))
            check(1 <= packs <= 25, f"{packs} packs in {name}")


if __name__ == "__main__":
    main()
