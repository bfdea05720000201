"""The scripted model for frameworks: it answers each question with a call as text, whole or streamed."""

import json
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler

from agents.protocols import RESPONSES, Protocol
from agents.providers import hermes
from agents.streams import Json
from agents.upstream import CLOSING_WORDS, Upstream

TOOL = "read_file"
TOKEN_FILE = "token.txt"


class TurnUpstream(Upstream):
    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol, hermes({"name": TOOL, "arguments": {"path": TOKEN_FILE}}))
        self.RequestHandlerClass = _Handler

    def reply(self, request: Json) -> tuple[str, str]:
        """Give the content type and the body."""
        self.requests.append(request)
        last = (request.get("messages") or request["input"])[-1]
        text = f"Let me look.\n{self.call}" if last.get("role") == "user" else CLOSING_WORDS
        events = list(self.protocol.stream(text, len(self.requests)))
        if request.get("stream"):
            return "text/event-stream", "".join(events)
        if self.protocol is RESPONSES:
            completed = json.loads(events[-1].partition("data: ")[2])
            return "application/json", json.dumps(completed["response"])
        return "application/json", json.dumps(_chat_completion(text, len(self.requests)))


def _chat_completion(text: str, serial: int) -> Json:
    return {
        "id": f"chatcmpl-{serial}",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


class _Handler(BaseHTTPRequestHandler):
    server: TurnUpstream

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != self.server.protocol.path_ending:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        content_type, body = self.server.reply(request)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        if not request.get("stream"):
            self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())
