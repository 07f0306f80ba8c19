"""The client's side of yamux, and carrying connections over it: https://github.com/hashicorp/yamux/blob/master/spec.md"""

from __future__ import annotations

import itertools
import queue
import socket
import struct
import threading
from contextlib import suppress
from typing import Callable

from wire import Wire

# Version, type, flags, stream and length.
HEADER = struct.Struct(">BBHII")
DATA, WINDOW_UPDATE, PING, GO_AWAY = range(4)
SYN, ACK, FIN, RST = 1, 2, 4, 8
FIRST_WINDOW = 256 << 10
# What may be on its way to one connection. It is as much as OpenSSH allows a channel.
RECEIVE_WINDOW = 2 << 20
CHUNK = 64 << 10
# A client that reads nothing for this many seconds loses its connection.
STALL_TIMEOUT = 60


class Link:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._streams: dict[int, Stream] = {}
        self._numbers = itertools.count(1, 2)

    def send(self, kind: int, flags: int, number: int, length: int, body: bytes = b"") -> None:
        # If the pipe is closed, `receive` is about to find out.
        with suppress(OSError):
            self._wire.write(HEADER.pack(0, kind, flags, number, length) + body)

    def open(self) -> Stream:
        number = next(self._numbers)
        stream = self._streams[number] = Stream(self, number)
        self.send(WINDOW_UPDATE, SYN, number, RECEIVE_WINDOW - FIRST_WINDOW)
        return stream

    def receive(self, serve: Callable[[Stream], None]) -> None:
        """Hands each frame to its stream, until the near end has gone. `serve` gets each stream that the near end opens."""
        with suppress(EOFError, OSError):
            while True:
                _, kind, flags, number, length = HEADER.unpack(self._wire.read(HEADER.size))
                body = self._wire.read(length) if kind == DATA else b""
                if kind == GO_AWAY:
                    return
                if kind != PING and flags & SYN:
                    self._streams[number] = Stream(self, number)
                    threading.Thread(target=self._accept, args=(number, serve), daemon=True).start()
                if kind == PING:
                    # On a thread, since this one must go on reading even while the way out is full.
                    threading.Thread(target=self.send, args=(PING, ACK, 0, length), daemon=True).start()
                elif stream := self._streams.get(number):
                    if body:
                        stream.inbox.put(body)
                    elif kind == WINDOW_UPDATE:
                        stream.allow(length)
                    # The near end never closes just one direction.
                    if flags & (FIN | RST):
                        self._streams.pop(number).close()

    def _accept(self, number: int, serve: Callable[[Stream], None]) -> None:
        if stream := self._streams.get(number):
            self.send(WINDOW_UPDATE, ACK, number, RECEIVE_WINDOW - FIRST_WINDOW)
            serve(stream)


class Stream:
    def __init__(self, link: Link, number: int) -> None:
        self._link = link
        self._number = number
        self.inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._changed = threading.Condition()
        self._may_send = FIRST_WINDOW
        self._is_closed = False
        self._consumed = 0

    def allow(self, count: int) -> None:
        with self._changed:
            self._may_send += count
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self.inbox.put(b"")

    def write(self, data: bytes) -> None:
        """Waits for the near end to have room. Once it has closed the stream, the data is thrown away."""
        while data:
            with self._changed:
                self._changed.wait_for(lambda: self._may_send or self._is_closed)
                if self._is_closed:
                    return
                count = min(self._may_send, len(data), CHUNK)
                self._may_send -= count
            self._link.send(DATA, 0, self._number, count, data[:count])
            data = data[count:]

    def read(self) -> bytes:
        """The next part, or nothing at the end. Asking for it shows that there is room for more."""
        if self._consumed >= RECEIVE_WINDOW // 8:
            self._link.send(WINDOW_UPDATE, 0, self._number, self._consumed)
            self._consumed = 0
        data = self.inbox.get()
        self._consumed += len(data)
        return data

    def finish(self) -> None:
        """Says that nothing more will be written."""
        self._link.send(WINDOW_UPDATE, FIN, self._number, 0)

    def show_life(self) -> None:
        self._link.send(WINDOW_UPDATE, 0, self._number, 0)

    def carry(self, client: socket.socket) -> None:
        """Copies both ways, until the near end closes the stream. It does that soon after the client has gone."""
        client.settimeout(STALL_TIMEOUT)
        requests = threading.Thread(target=self._carry_requests, args=(client,), daemon=True)
        requests.start()
        while data := self.read():
            try:
                client.sendall(data)
            except OSError:
                hang_up(client)
        hang_up(client)
        requests.join()

    def _carry_requests(self, client: socket.socket) -> None:
        with suppress(OSError):
            while True:
                # A client is silent for as long as a reply takes.
                with suppress(socket.timeout):
                    if not (data := client.recv(CHUNK)):
                        break
                    self.write(data)
        self.finish()


def hang_up(client: socket.socket) -> None:
    with suppress(OSError):
        client.shutdown(socket.SHUT_RDWR)
