"""A scripted Bedrock, which checks each signature and streams in AWS's frames."""

import base64
import json
import struct
from email.message import Message
from zlib import crc32

from agents.aws import is_signed_rightly
from agents.troubles import InvalidCall

_HEADERS = {b":event-type": b"chunk", b":content-type": b"application/json", b":message-type": b"event"}
_STRING = 7
_HEAD = b"".join(bytes([len(name), *name, _STRING, 0, len(value), *value]) for name, value in _HEADERS.items())


def chunk_frame(event: str) -> bytes:
    """One of Anthropic's server-sent events, as InvokeModel sends it."""
    data = event.partition("data: ")[2].strip().encode()
    payload = json.dumps({"bytes": base64.b64encode(data).decode(), "p": "abcdefgh"}, separators=(",", ":")).encode()
    lengths = struct.pack(">II", 16 + len(_HEAD) + len(payload), len(_HEAD))
    frame = lengths + crc32(lengths).to_bytes(4) + _HEAD + payload
    return frame + crc32(frame).to_bytes(4)


class SignedInvalidCall(InvalidCall):
    """The task takes a refit, a retry and a request that is mended at once, each with a signature of its own."""

    content_type = "application/vnd.amazon.eventstream"

    def is_authentic(self, path: str, headers: Message, body: bytes) -> bool:
        return is_signed_rightly(path, headers, body)

    def frame(self, event: str) -> bytes:
        return chunk_frame(event)
