"""A protocol is known only to its own package: its tables hold everywhere, and a new one needs no change elsewhere."""

import json
import re

import pytest

from tests.support.exchanges import MENDER, exchange
from tests.support.replies import chunk, sse
from tests.support.tools import LS_TEXT, TOOLS
from toolmend.calls import Ending, ToolConfig
from toolmend.scan.scanner import Scanner
from toolmend.wire.chat.request import ChatHistory
from toolmend.wire.editor import Editor, QueuedFrame, TextRef
from toolmend.wire.finish import FinishNames, FinishReason
from toolmend.wire.framing import Frame, Framer
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.protocols import PROTOCOLS, gateway_endpoint
from toolmend.wire.tools import ToolEntry, ToolKind


@pytest.mark.parametrize(
    ("reason", "expected"),
    [("stop", "tool_calls"), ("EOS", "tool_calls"), ("End_Turn", "tool_calls"), ("length", "length"), ("odd", "odd")],
)
def test_only_a_normal_stop_in_any_case_becomes_tool_calls(reason, expected):
    body = b"".join(sse([chunk({"content": LS_TEXT}), chunk({}, reason)]))
    assert re.findall(rb'"finish_reason": ?"(\w+)"', exchange("openai-chat").mend_reply(body)) == [expected.encode()]


@pytest.mark.parametrize(
    ("target", "protocol", "generates", "forwarded"),
    [
        ("/v1/chat/completions/", "openai-chat", True, "/chat/completions"),
        ("/v1/messages/count_tokens?beta=true", "anthropic", False, "/messages/count_tokens"),
        ("/v1/responses/compact", "openai-responses", False, "/responses/compact"),
        ("/v1beta/models/a/b%3AgenerateContent", "gemini", True, "/models/..%2Fm:generateContent"),
    ],
)
def test_the_gateways_paths(target, protocol, generates, forwarded):
    endpoint = gateway_endpoint(target)
    path, _ = endpoint.protocol.forwarded(endpoint, "../m", {}, b"{}")
    assert (endpoint.protocol.name, endpoint.generates, path) == (protocol, generates, forwarded)


def packet(kind, text):
    """A byte of length, a letter for the kind, and the text."""
    payload = (kind + text).encode()
    return bytes([len(payload)]) + payload


class Packets(Framer):
    def decode(self, frame):
        frame.data = {"kind": chr(frame.payload[0]), "text": frame.payload[1:].decode()}
        return True

    def is_torn(self, frame):
        return True

    def render(self, frame):
        return packet(**frame.data) if frame.changed else frame.raw

    def _next_end(self):
        rest = self.pending[self._searched :]
        return self._searched + rest[0] + 1 if rest and len(rest) > rest[0] else 0

    def _parse(self, raw):
        return Frame(raw, payload=raw[1:])


class PacketEditor(Editor):
    def read(self, frame):
        mender = self.repairs.choice()
        if frame.data["kind"] == "F":
            calls = mender.finish(Binary.finish_names.ending(frame.data["text"])).calls
            made = [self.framer.new({"kind": "C", "text": call.tool.name}) for call in calls]
            return QueuedFrame(frame, write=lambda: [*made, frame])
        piece = TextRef(mender, frame.data, "text")

        def write():
            frame.changed = piece.write()
            return [frame] if frame.data["text"] else []

        return QueuedFrame(frame, lambda: piece.ready, write)

    def end(self):
        self.unfinished = not self.repairs.choice().finished
        if self.unfinished:
            self.repairs.choice().finish(Ending.BROKEN)
        return []

    def error(self, message):
        return self.framer.new({"kind": "E", "text": message})


class Binary(WireProtocol):
    name = "binary"
    path = re.compile(r"/talk\Z")
    history = ChatHistory
    editor = PacketEditor
    finish_names = FinishNames({FinishReason.STOP: ("over",)})

    def tool_entries(self, body):
        return (ToolEntry(ToolKind.FUNCTION, each["name"], each) for each in body["config"]["specs"])

    def tool_config(self, body):
        return ToolConfig(self.tools(body))

    def padding(self, start):
        return b""

    def framer(self, start, content_type, *, lines=False):
        return Packets()


# Its length is 32, so the reply starts with the byte of a space.
OPENING = packet("T", "I will list the files for you.\n")
CALL = packet("T", LS_TEXT[:20]) + packet("T", LS_TEXT[20:])
FINISH = packet("F", "over")


@pytest.fixture
def talk(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, Binary.name, Binary())

    def talk(body):
        begun = MENDER.exchange("https://llm.example/talk", json.dumps({"config": {"specs": TOOLS}}).encode())
        stream = begun.reply_stream()
        return b"".join(stream.feed(bytes([byte])) for byte in body) + stream.close()

    return talk


def test_a_binary_protocol_passes_prose_and_gets_its_call_lifted(talk):
    assert OPENING.startswith(b" ")
    assert talk(OPENING + FINISH) == OPENING + FINISH
    assert talk(OPENING + CALL + FINISH) == OPENING + packet("C", "Bash") + FINISH


def test_a_binary_protocol_gets_its_own_error_in_place_of_a_torn_frame(talk):
    error = packet("E", "toolmend: the upstream ended its reply before it was complete")
    assert talk(OPENING + CALL + FINISH[:3]) == OPENING + CALL + error


def test_a_binary_protocol_fails_open(talk, monkeypatch):
    monkeypatch.setattr(Scanner, "flush", lambda self: 1 / 0)
    assert talk(OPENING + CALL + FINISH) == OPENING + CALL + FINISH
