"""Timing two ways of doing one thing, in turn."""

import os
import subprocess
import time
from collections.abc import Callable
from statistics import median

from postern_dev.harness import require

HEADING = "| work | baseline | Postern | times as fast | |\n|---|--:|--:|--:|---|"
Work = Callable[[], object]


class Line:
    """A process's next line, in memory that is used again. A fresh buffer would add Python's page faults to the time."""

    def __init__(self) -> None:
        self.buffer = bytearray(1 << 20)
        self.length = 0

    def read(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        self.length = 0
        while self.buffer[max(0, self.length - 1) : self.length] != b"\n":
            if self.length == len(self.buffer):
                self.buffer *= 2
            count = os.readv(process.stdout.fileno(), [memoryview(self.buffer)[self.length :]])
            require(count, f"{process.args!r} ended early")
            self.length += count

    def text(self) -> bytes:
        return bytes(self.buffer[: self.length])


def seconds(work: Work) -> float:
    # Otherwise the side that syncs to disk would pay for what the other has left unwritten.
    os.sync()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Race:
    """The first run of each side warms the caches, and isn't counted."""

    def __init__(self) -> None:
        self.times: tuple[list[float], list[float]] = ([], [])

    def run(self, baseline: Work, postern: Work, *, untimed: tuple[Work | None, Work | None] = (None, None)) -> None:
        """`untimed` has what follows each side's work."""
        sides = list(zip((baseline, postern), untimed, self.times, strict=True))
        for work, afterwards, times in sides if len(self.times[0]) % 2 else reversed(sides):
            times.append(seconds(work))
            if afterwards:
                afterwards()

    def run_self_timed(self, baseline: Callable[[], float], postern: Callable[[], float]) -> None:
        """For work that can't be timed from outside. Each side returns its own seconds."""
        sides = list(zip((baseline, postern), self.times, strict=True))
        for work, times in sides if len(self.times[0]) % 2 else reversed(sides):
            times.append(work())

    def report(self, name: str, note: str = "") -> float:
        """Prints a row, and returns Postern's time."""
        baseline, postern = (median(times[1:]) * 1000 for times in self.times)
        print(f"| {name} | {baseline:,.1f} ms | {postern:,.1f} ms | {baseline / postern:.2f} | {note} |", flush=True)
        return postern
