"""Repositories to measure on, and commits to send to them."""

import json
import random
from pathlib import Path

from postern_dev.harness import BRANCH, Repo, World

EDITED = "src/app/notes"


def source_text(dice: random.Random, words: list[str]) -> str:
    return "".join(f"{'    ' * dice.randrange(3)}{' '.join(dice.choices(words, k=6))}\n" for _ in range(80))


def invented(world: World, files: int) -> Repo:
    """Files of about 4 KB, twenty to a folder, and 200 commits that each rewrite five."""
    dice = random.Random(files)
    words = ["".join(dice.choices("etaoinshrdlu_", k=dice.randrange(3, 11))) for _ in range(800)]
    paths = [f"pkg{n // 400}/mod{n // 20 % 20}/file{n % 20}.txt" for n in range(files)]
    stream = []
    for turn in range(200):
        stream.append(
            f"commit refs/heads/main\ncommitter Owner <owner@example.invalid> {10**9 + turn} +0000\ndata 4\nWork\n"
        )
        for path in dice.sample(paths, 5) if turn else paths:
            text = source_text(dice, words)
            stream.append(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n")
    source = Repo(world, world.folder())
    source.git("init", "-q", "--bare", "-b", "main")
    source.raw("fast-import", "--quiet", stdin="".join(stream).encode())
    return copy_of(world, source.path, exempt_paths=[])


def copy_of(world: World, source: Path, exempt_paths: list[str]) -> Repo:
    """A packed clone, as an owner would have, with the same twenty small files added to every repository."""
    owner = world.clone(source.resolve(), "--no-local", "--single-branch")
    owner.commit("Add notes", {f"{EDITED}/{n}.txt": f"Note {n}\n" * 40 for n in range(20)})
    owner.git("branch", BRANCH)
    settings = f"[limits]\nreply = '2 GiB'\n[policy]\nexempt_paths = {json.dumps(exempt_paths)}\n"
    owner.configure(settings)
    return owner


def add_commits(repo: Repo, count: int) -> tuple[str, str]:
    """Small commits on BRANCH, each adding a line to one file. Returns the old tip and the new."""
    old = repo.id(BRANCH)
    stream = []
    texts = {n: repo.raw("show", f"{old}:{EDITED}/{n}.txt").decode() for n in range(min(count, 20))}
    for turn in range(count):
        texts[turn % 20] += f"After {old:.7}, {turn}\n"
        text = texts[turn % 20]
        message = f"Note {turn}\n"
        stream.append(
            f"commit refs/heads/{BRANCH}\ncommitter Agent <agent@example.invalid> now\ndata {len(message)}\n{message}"
        )
        stream.append(
            f"{'' if turn else f'from {old}'}\nM 100644 inline {EDITED}/{turn % 20}.txt\ndata {len(text)}\n{text}\n".lstrip()
        )
    repo.raw("fast-import", "--quiet", "--date-format=now", stdin="".join(stream).encode())
    return old, repo.id(BRANCH)
