"""A relay of TCP on loopback, which can be made to fail partway as a network does."""

import socket
import threading
from contextlib import suppress
from typing import Literal

# After a cut both sides are told. After a freeze neither is, and no byte passes, as when a laptop changes networks.
Fault = Literal["cut", "freeze"]


class Cable:
    def __init__(self, server_port: int) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._server = ("127.0.0.1", server_port)
        self.port = int(self._listener.getsockname()[1])
        self._fault: Fault | None = None
        self._bytes_left = 0
        self._frozen: list[socket.socket] = []
        threading.Thread(target=self._accept, daemon=True).start()

    def fail_after(self, count: int, fault: Fault) -> None:
        """The connection that carries that many more bytes from the server fails. Later ones are sound."""
        self._bytes_left = count
        self._fault = fault

    def _accept(self) -> None:
        while True:
            client = self._listener.accept()[0]
            server = socket.create_connection(self._server)
            for ends in ((client, server, False), (server, client, True)):
                threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source: socket.socket, sink: socket.socket, is_counted: bool) -> None:
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and source not in self._frozen:
                sink.sendall(data)
                self._bytes_left -= len(data) if is_counted else 0
                if is_counted and self._fault and self._bytes_left < 0:
                    self._frozen += [source, sink] if self._fault == "freeze" else []
                    self._fault = None
                    break
        for end in (source, sink):
            with suppress(OSError):
                if end not in self._frozen:
                    end.shutdown(socket.SHUT_RDWR)
