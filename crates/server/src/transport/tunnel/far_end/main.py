"""The far end of `postern connect`. It listens on loopback, prepares the clone, and ends when the link does."""

from __future__ import annotations

import json
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Callable

import cautions
from clone import Clone
from commands import Commands
from entrance import FOLDER, Entrance, claim, last_used
from link import Link, Stream
from remote_error import RemoteError
from wire import Wire, say

USUAL_PORT = 7878
MAX_CONNECTIONS = 64
# These are in seconds.
HEARTBEAT_INTERVAL = 3
SILENCE_TIMEOUT = 20
PORT_TIMEOUT = 1
CLEAN_UP_TIMEOUT = 30


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    probe = sys.stdin.buffer.readline()
    folder = Path(os.path.abspath(os.path.expanduser(request["folder"])))
    try:
        if (folder / FOLDER).is_dir():
            claim(folder)
        last = last_used(folder)
        listener = listen(request["port"], last.port if last else None, request["is_port_fixed"])
    except RemoteError as error:
        return say(error.message)
    except OSError as error:
        return say(RemoteError("failed", cause=str(error)).message)
    is_same_token = last and last.purpose.get("token_id") == request["purpose"]["token_id"]
    token = last.token if last and is_same_token else request["token"]
    entrance = Entrance(listener.getsockname()[1], request["name"], token, request["purpose"])
    say({"Ok": {"port": entrance.port, "token": token}})

    wire = Wire(probe)
    clone = Clone(folder, entrance, last)
    # start.sh set this alarm, in case the link should die before it had heartbeats.
    signal.alarm(0)
    link = Link(wire)
    report = link.open()
    # A signal handler may put into this queue, where setting an event could deadlock.
    stopping: SimpleQueue[None] = SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.put(None))
    commands = Commands(folder)
    start(receive, link, commands, stopping)
    start(accept, listener, link)
    start(exchange_heartbeats, report)
    preparing = start(prepare, clone, folder, request, report)
    while time.monotonic() - wire.heard_at < SILENCE_TIMEOUT:
        with suppress(Empty):
            stopping.get(timeout=1)
            break
    commands.end_all()
    # The port is kept until the folder is at rest, so that the next far end waits for this one.
    clone.git.abandon()
    preparing.join(CLEAN_UP_TIMEOUT)
    # Python's own exit would wait for the thread that is reading stdin.
    os._exit(0)


def start(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def receive(link: Link, commands: Commands, stopping: SimpleQueue[None]) -> None:
    try:
        link.receive(commands.serve)
    finally:
        stopping.put(None)


def listen(chosen: int | None, last: int | None, is_fixed: bool) -> socket.socket:
    """A port that was in use before is waited for a moment, since the last far end may be just leaving it."""
    check_loopback()
    port = (last or USUAL_PORT) if chosen is None else chosen
    deadline = time.monotonic() + (PORT_TIMEOUT if chosen or last else 0)
    while True:
        try:
            return socket.create_server(("127.0.0.1", port), backlog=1024)
        except OSError as error:
            if time.monotonic() < deadline:
                time.sleep(0.05)
            elif not is_fixed and port != 0:
                port = 0
            else:
                raise RemoteError("cannot_listen", port=port, cause=os.strerror(error.errno or 0)) from None


def check_loopback() -> None:
    """In a new network namespace it is down, and then listening works but connecting doesn't."""
    try:
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname(), timeout=5).close()
    except OSError:
        raise RemoteError("no_loopback") from None


def prepare(clone: Clone, folder: Path, request: dict[str, Any], report: Stream) -> None:
    message: object
    try:
        found = clone.prepare(request["agent"], request["is_resuming"])
        message = {"Ok": {"folder": str(folder), "clone": found, "cautions": cautions.find(clone.git)}}
    except RemoteError as error:
        message = error.message
    except Exception as error:  # noqa: BLE001 - whatever it is, the near end must not be left waiting.
        message = RemoteError("failed", cause=str(error)).message
    # On a thread, so that a dead link can't hold up the exit.
    if not clone.git.is_abandoned:
        start(report.write, json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n")


def exchange_heartbeats(report: Stream) -> None:
    """The near end's heartbeats are all that comes on this stream."""
    start(discard, report)
    while True:
        time.sleep(HEARTBEAT_INTERVAL)
        report.show_life()


def discard(stream: Stream) -> None:
    while stream.read():
        pass


def accept(listener: socket.socket, link: Link) -> None:
    """Connections past the limit wait in the listener's queue."""
    slots = threading.Semaphore(MAX_CONNECTIONS)

    def carry(client: socket.socket) -> None:
        try:
            with client:
                link.open().carry(client)
        finally:
            slots.release()

    while slots.acquire():
        try:
            client, _ = listener.accept()
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            start(carry, client)
        except (OSError, RuntimeError):
            # The sandbox has run out of descriptors or threads for now.
            slots.release()
            time.sleep(0.1)
