"""Replays a real repository's last commits as patches, each on its own parent, and compares what lands."""

import argparse
import json
from collections import Counter
from pathlib import Path

from postern_dev.harness import BRANCH, require, scratch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--exempt", action="append", default=[], help="a path whose test keys may be shared")
    args = parser.parse_args()
    tally = Counter[str]()
    with scratch() as world:
        owner = world.clone(args.repository.resolve(), "--shared", "--no-checkout")
        commits = owner.git("rev-list", "--min-parents=1", "--max-parents=1", f"-{args.commits}", "HEAD").split()
        owner.git("branch", BRANCH)
        owner.configure(f"[policy]\nexempt_paths = {json.dumps(args.exempt)}\n")
        relay = owner.relay()
        for commit in reversed(commits):
            parent = owner.id(f"{commit}^")
            owner.git("branch", "-f", BRANCH, parent)
            reply = relay.call("apply_patch_series", owner.series(parent, commit))
            if reply.get("code") == "held":
                tally["held by policy, then accepted"] += 1
                owner.postern("accept")
            else:
                require("newHead" in reply, f"{commit}: {reply}")
            for fact, placeholders in (("tree", "%T"), ("author", "%an %ae %aI"), ("message", "%B")):
                sent, landed = (owner.raw("show", "-s", f"--format={placeholders}", side) for side in (commit, BRANCH))
                require(sent.split() == landed.split(), f"{commit}: the {fact} differs")
                tally[f"same {fact}"] += sent == landed
            tally["same id"] += owner.id(BRANCH) == commit
    print(f"{len(commits)} commits: no tree or author differs, and no message loses a word")
    for outcome, count in sorted(tally.items()):
        print(f"{count:6} {outcome}")


if __name__ == "__main__":
    main()
