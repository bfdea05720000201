"""A stand-in model on loopback. It answers an agent's request, or plays the scene that a message names."""

import json
import re
import sys
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from bench.agent_traffic import CHAT, PAUSE, RESULT_MARK, TURNS, AgentProtocol
from bench.traffic import ABANDONED, SCENES, Scene

_SCENE = re.compile(rb"scene=\(([^)]+)\)")
_ENVELOPE = {"id": "chatcmpl-bench", "created": 1, "model": "m"}
_STREAM_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: %s\r\ntransfer-encoding: chunked\r\n\r\n"
_USAGE = {"prompt_tokens": 9, "completion_tokens": 30, "total_tokens": 39}


class Upstream(ThreadingHTTPServer):
    """`stalled` is released when an abandoned stream has sent all it will, and `hung_up` when the proxy closes it.

    An agent's request is answered only if it comes in `agent_protocol`, with its whole history. `agent_request` is
    the last of those.
    """

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_port
        self.requests = 0
        self.agent_protocol: AgentProtocol = CHAT
        self.agent_request = b""
        self.stalled = threading.Semaphore(0)
        self.hung_up = threading.Semaphore(0)
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Upstream

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        protocol = self.server.agent_protocol
        is_whole = body.count(RESULT_MARK.encode()) == TURNS
        if self.path == protocol.path and is_whole and protocol.is_authentic(self.headers, body):
            self.server.agent_request = body
            self._stream(_agent_chunks(protocol), PAUSE, protocol.content_type)
            return
        named = _SCENE.search(body)
        if not named:
            self.send_error(404)
            return
        self.server.requests += 1
        scene = SCENES[named[1].decode()]
        if not re.search(rb'"stream": ?true', body):
            # A proxy that asks for a stream's reply whole waits as long as the model takes to write it.
            time.sleep(scene.pause * len(scene.deltas) if scene.streams else 0)
            self.wfile.write(_whole(scene))
        elif scene is ABANDONED:
            self._stall(scene)
        else:
            self._stream(_chunks(scene), scene.pause)

    def _stream(self, chunks: list[bytes], pause: float, content_type: str = CHAT.content_type) -> None:
        self.wfile.write(_STREAM_HEAD % content_type.encode())
        for chunk in chunks:
            self.wfile.write(chunk)
            time.sleep(pause)
        self.wfile.write(b"0\r\n\r\n")

    def _stall(self, scene: Scene) -> None:
        """A word of prose, then all but the end of a long call, then silence."""
        unfinished = "Wait.\n\n" + scene.text[:-20]
        self.close_connection = True
        try:
            self.wfile.write(_STREAM_HEAD % CHAT.content_type.encode())
            for at in range(0, len(unfinished), 4000):
                self.wfile.write(_delta({"content": unfinished[at : at + 4000]}))
            self.server.stalled.release()
            self.rfile.read()
        finally:
            self.server.hung_up.release()

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


@cache
def _whole(scene: Scene) -> bytes:
    choice = {"index": 0, "message": {"role": "assistant", "content": scene.text}, "finish_reason": "stop"}
    body = json.dumps(_ENVELOPE | {"object": "chat.completion", "choices": [choice], "usage": _USAGE}).encode()
    return b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body)


@cache
def _chunks(scene: Scene) -> list[bytes]:
    first, *rest = scene.deltas
    return [
        _delta({"role": "assistant", "content": first}),
        *(_delta({"content": each}) for each in rest),
        _delta({}, "stop"),
        _event(_chunk(choices=[], usage=_USAGE)),
        _event("[DONE]"),
    ]


@cache
def _agent_chunks(protocol: AgentProtocol) -> list[bytes]:
    return [_http_chunk(protocol.frame(event)) for event in protocol.events()]


def _delta(delta: dict[str, str], finish: str | None = None) -> bytes:
    return _event(_chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish}]))


def _chunk(**fields: Any) -> str:
    return json.dumps(_ENVELOPE | {"object": "chat.completion.chunk"} | fields, separators=(",", ":"))


def _event(data: str) -> bytes:
    return _http_chunk(f"data: {data}\n\n".encode())


def _http_chunk(event: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(event), event)
