"""A scripted model server on loopback."""

import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    """Bytes go out with a length; anything else is iterated, chunk by chunk."""

    body: object
    content_type: str = "application/json"
    status: int = 200
    headers: dict = field(default_factory=dict)
    complete: bool = True
    old: bool = False  # HTTP/1.0, where closing the connection ends the body.


@dataclass
class Received:
    path: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = Received(self.path, self.headers, self.rfile.read(int(self.headers.get("content-length", 0))))
        self.server.requests.append(request)
        answer = self.server.answer(request) if callable(self.server.answer) else self.server.answer
        if answer.old:
            self.wfile.write(
                b"HTTP/1.0 200 OK\r\ncontent-type: %s\r\n\r\n" % answer.content_type.encode() + answer.body
            )
            self.close_connection = True
            return
        whole = isinstance(answer.body, bytes)
        framing = {"content-length": len(answer.body)} if whole else {"transfer-encoding": "chunked"}
        self.send_response(answer.status)
        for name, value in {"content-type": answer.content_type, **framing, **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if whole:
            self.wfile.write(answer.body)
            return
        for chunk in answer.body:
            self.wfile.write(f"{len(chunk):x}\r\n".encode() + chunk + b"\r\n")
        self.wfile.write(b"0\r\n\r\n" if answer.complete else b"")
        self.close_connection = not answer.complete

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Upstream(ThreadingHTTPServer):
    """`answer` is an Answer, or a function from the request to one."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https://localhost' if tls else 'http://127.0.0.1'}:{self.server_port}"
        self.answer, self.requests = Answer(b"{}"), []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Many tests hang up on purpose."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def __exit__(self, *arguments):
        self.shutdown()
        self.server_close()
