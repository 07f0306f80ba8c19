"""`git http-backend` behind the least HTTP server that will carry it, asking for a password as Postern does."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from postern_dev.harness import Repo


@contextmanager
def serving(repo: Repo) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def log_message(self, format: str, *args: object) -> None:
            pass

        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            if not self.headers["Authorization"]:
                self.wfile.write(b'HTTP/1.1 401 No\r\nWWW-Authenticate: Basic realm="git"\r\nContent-Length: 0\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            env = repo.world.env | {
                "GIT_PROJECT_ROOT": str(repo.path),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REMOTE_USER": "agent",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers["Content-Type"] or "",
                "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
                "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
            }
            with subprocess.Popen(
                ["git", "http-backend"], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
            ) as git:
                assert git.stdin and git.stdout
                git.stdin.write(body)
                git.stdin.close()
                start = b""
                while b"\r\n\r\n" not in start:
                    start += git.stdout.read(65536)
                head, _, chunk = start.partition(b"\r\n\r\n")
                self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n" + head + b"\r\n\r\n")
                while chunk := chunk or git.stdout.read(1 << 20):
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
                    chunk = b""
                self.wfile.write(b"0\r\n\r\n")

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://agent:secret@127.0.0.1:{server.server_port}"
        server.shutdown()
