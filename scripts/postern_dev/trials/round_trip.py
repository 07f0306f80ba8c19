"""The main job, by the binary that POSTERN names, in a new repository with an empty home."""

from postern_dev.harness import BRANCH, check, postern, scratch


def main() -> None:
    with scratch() as world:
        owner = world.repository({"README.md": "# Shop\n"})
        agent = world.clone(owner.share().git_url)
        commit = agent.commit("Work", {"work.txt": "done\n"})
        agent.git("push", "-q")
        check(owner.id(BRANCH) == commit, f"round trip by {postern()}")


if __name__ == "__main__":
    main()
