"""Stdin and stdout, which lead to the near end."""

from __future__ import annotations

import base64
import json
import os
import sys
import threading
import time


def say(message: object) -> None:
    """One message of the handshake."""
    write_all(f"\npostern-link {json.dumps(message)}\n".encode())


def write_all(data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(sys.stdout.fileno(), rest) :]


class Wire:
    """Bytes both ways. They go as lines of base64 if the way in would change them."""

    def __init__(self, probe: bytes) -> None:
        """Ends the handshake. From what has become of its probe, the near end chooses the encoding."""
        write_all(probe)
        self.is_base64 = sys.stdin.buffer.readline().strip() == b"base64"
        self.heard_at = time.monotonic()
        self._decoded = b""
        self._writing = threading.Lock()

    def read(self, count: int) -> bytes:
        data = self._decode(count) if self.is_base64 else sys.stdin.buffer.read(count)
        if len(data) < count:
            raise EOFError
        self.heard_at = time.monotonic()
        return data

    def _decode(self, count: int) -> bytes:
        while len(self._decoded) < count and (line := sys.stdin.buffer.readline()).endswith(b"\n"):
            self._decoded += base64.b64decode(line)
        data, self._decoded = self._decoded[:count], self._decoded[count:]
        return data

    def write(self, data: bytes) -> None:
        with self._writing:
            write_all(base64.b64encode(data) + b"\n" if self.is_base64 else data)
