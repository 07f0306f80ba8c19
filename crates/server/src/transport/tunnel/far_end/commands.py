"""Running the near end's commands in the clone, each on a stream of its own, as commands.rs describes."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from git import HIDDEN_VARIABLES
from link import Stream

# In seconds. A process that has left the command's session may keep its output open.
LAST_OUTPUT_TIMEOUT = 1


class Commands:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running: set[int] = set()

    def serve(self, stream: Stream) -> None:
        """Runs one command, until it ends or the near end closes the stream."""
        received = b""
        while b"\n" not in received:
            if not (data := stream.read()):
                return
            received += data
        line, _, first_input = received.partition(b"\n")
        try:
            self._run(json.loads(line), first_input, stream)
        except OSError as error:
            stream.write(f"#{error}\n".encode(errors="replace"))
        stream.finish()

    def end_all(self) -> None:
        for leader in list(self._running):
            end_family(leader)

    def _run(self, command: dict[str, Any], first_input: bytes, stream: Stream) -> None:
        environment = {name: value for name, value in os.environ.items() if name not in HIDDEN_VARIABLES}
        environment.update(command["variables"])
        process = subprocess.Popen(
            ["sh", "-c", *command["words"]],
            cwd=self._folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        self._running.add(process.pid)
        writing = threading.Lock()
        copiers = [
            threading.Thread(target=copy_lines, args=(pipe, mark, stream, writing), daemon=True)
            for pipe, mark in ((process.stdout, b""), (process.stderr, b"#"))
        ]
        for thread in (*copiers, threading.Thread(target=feed, args=(process, first_input, stream), daemon=True)):
            thread.start()
        process.wait()
        end_family(process.pid)
        self._running.discard(process.pid)
        for copier in copiers:
            copier.join(LAST_OUTPUT_TIMEOUT)


def copy_lines(pipe: IO[bytes], mark: bytes, stream: Stream, writing: threading.Lock) -> None:
    with pipe:
        for line in pipe:
            with writing:
                stream.write(mark + line)


def feed(process: subprocess.Popen[bytes], data: bytes, stream: Stream) -> None:
    assert process.stdin
    with suppress(OSError), process.stdin:
        while data or (data := stream.read()):
            process.stdin.write(data)
            process.stdin.flush()
            data = b""
        if process.poll() is None:
            end_family(process.pid)


def end_family(leader: int) -> None:
    """Ends a group and, where /proc shows them, its leader's descendants. Agents give their commands groups of their own."""
    family = [leader]
    for member in family:
        with suppress(OSError):
            for children in Path(f"/proc/{member}/task").glob("*/children"):
                family += map(int, children.read_text().split())
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    for member in family[1:]:
        with suppress(OSError):
            os.kill(member, signal.SIGKILL)
