"""The scripted model: it writes one call as text, and never a structured one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain
from threading import Thread
from urllib.parse import urlsplit

from agents.protocols import Protocol
from agents.streams import Json

CLOSING_WORDS = "That is all."


class Upstream(ThreadingHTTPServer):
    planned_refusal: str | None = None  # A run must meet this one, and fails at any other.
    content_type = "text/event-stream"

    def __init__(self, protocol: Protocol, call: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.protocol = protocol
        self.call = call
        self.requests: list[Json] = []
        self.refused: list[tuple[str, Json]] = []
        self.upgrades = 0

    @contextmanager
    def running(self) -> Iterator[str]:
        """Serve in a thread, and give the URL."""
        Thread(target=self.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{self.server_port}"
        finally:
            self.shutdown()
            self.server_close()

    def is_authentic(self, path: str, headers: Message, body: bytes) -> bool:
        return True

    def frame(self, event: str) -> bytes:
        """How a server-sent event goes over the wire."""
        return event.encode()

    def refusal(self, path: str, headers: Message, request: Json) -> str | None:
        """Why the request gets a 400, if it does."""
        return None

    def missed(self) -> str | None:
        """What the script was to bring about and did not."""
        if self.planned_refusal and not self.refused:
            return "no request was refused"
        return None

    def answer(self, request: Json) -> Iterator[str]:
        """Write the call until some result has come back. Requests without tools, as for a title, get no call."""
        self.requests.append(request)
        answered = any(any(self.protocol.results(each)) for each in self.requests)
        text = self.call if offers_tools(request) and not answered else CLOSING_WORDS
        return self.protocol.stream(text, len(self.requests))


def offers_tools(request: Json) -> bool:
    return any(holder.get("tools") for holder in [request, *request.get("input", [])])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Upstream

    def do_GET(self) -> None:
        # Refusing the upgrade lets an agent go on over HTTP in the run without the addon as well.
        upgrade = "Upgrade" in self.headers
        self.server.upgrades += upgrade
        self.send_error(HTTPStatus.UPGRADE_REQUIRED if upgrade else HTTPStatus.NOT_FOUND)

    do_HEAD = do_GET

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not urlsplit(self.path).path.endswith(self.server.protocol.path_ending):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        request = json.loads(body)
        refusal = self.server.refusal(self.path, self.headers, request)
        if not self.server.is_authentic(self.path, self.headers, body):
            refusal = "The signature does not match."
        if refusal:
            self.server.refused.append((refusal, request))
            self._refuse(refusal)
            return
        events = self.server.answer(request)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", self.server.content_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chain(map(self.server.frame, events), [b""]):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    def _refuse(self, message: str) -> None:
        body = json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": message}}).encode()
        self.send_response(HTTPStatus.BAD_REQUEST)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
