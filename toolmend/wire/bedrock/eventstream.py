"""AWS's binary event stream. A frame is two lengths, their checksum, headers, a payload and a checksum of it all."""

import binascii
import re
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from zlib import crc32

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.framing import Frame, Framer

FAILURE = "error"  # The name under which any exception or error frame is decoded.

_LENGTHS = struct.Struct(">II")  # Of the frame, and of its headers.
_CHECKSUM = 4
_PRELUDE = _LENGTHS.size + _CHECKSUM
_STRING = 7
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}  # By a header's type. The others state their size.


def _pack(head: bytes, payload: bytes) -> bytes:
    lengths = _LENGTHS.pack(_PRELUDE + len(head) + len(payload) + _CHECKSUM, len(head))
    return _with_checksum(_with_checksum(lengths) + head + payload)


def _with_checksum(data: bytes) -> bytes:
    return data + crc32(data).to_bytes(_CHECKSUM)


def _is_intact(data: bytes | bytearray) -> bool:
    return crc32(data[:-_CHECKSUM]) == int.from_bytes(data[-_CHECKSUM:])


def _head(message_type: str, name: str) -> bytes:
    headers = {f":{message_type}-type": name, ":content-type": "application/json", ":message-type": message_type}
    return b"".join(_header(key.encode(), value.encode()) for key, value in headers.items())


def _header(name: bytes, value: bytes) -> bytes:
    return bytes([len(name)]) + name + struct.pack(">BH", _STRING, len(value)) + value


@lru_cache(maxsize=16)  # The frames of a stream have the same few.
def _headers(head: bytes) -> dict[bytes, bytes]:
    """Raises IndexError if they stop short."""
    headers = {}
    at = 0
    while at < len(head):
        name_end = at + 1 + head[at]
        start = name_end + 1
        size = _FIXED_SIZES.get(head[name_end])
        if size is None:
            size = int.from_bytes(head[start : start + 2])
            start += 2
        headers[head[at + 1 : name_end]] = head[start : start + size]
        at = start + size
    return headers


class EventStream(Framer):
    """A frame's `data` is `{event type: payload}`, as AWS's SDKs show it.

    After a wrong checksum nothing can be trusted, so all that follows counts as one torn frame.
    """

    expected = "an intact frame of an event stream"
    filler = _pack(_head("event", "keepAlive"), b"{}")  # A client skips an event whose type it does not know.

    def __init__(self) -> None:
        super().__init__()
        self._damaged = False

    def close(self) -> list[Frame]:
        rest = bytes(self.pending)
        self.pending = bytearray()
        return [Frame(rest, payload=rest)] if rest else []

    def decode(self, frame: Frame) -> bool:
        try:
            headers = _headers(frame.head)
        except IndexError:
            return False
        if headers.get(b":message-type") in (b"exception", b"error"):
            frame.data = {FAILURE: {"message": frame.payload.decode(errors="replace")}}
            return True
        if b":event-type" not in headers or not super().decode(frame):
            return False
        frame.data = {headers[b":event-type"].decode(errors="replace"): frame.data}
        return True

    def is_silent(self, frame: Frame) -> bool:
        return not frame.payload

    def is_torn(self, frame: Frame) -> bool:
        return True

    def render(self, frame: Frame) -> bytes:
        if not frame.changed:
            return frame.raw
        (payload,) = frame.data.values()
        return _pack(frame.head, jsonio.dumps(payload))

    def new(self, data: Any, event: str = "") -> Frame:
        (name,) = data
        message_type = "exception" if name.endswith("Exception") else "event"
        return Frame(head=_head(message_type, name), data=data, changed=True)

    def _next_end(self) -> int:
        start = self._searched
        if self._damaged or len(self.pending) < start + _PRELUDE:
            return 0
        length, head_length = _LENGTHS.unpack_from(self.pending, start)
        end = start + length
        if not _is_intact(self.pending[start : start + _PRELUDE]) or length < _PRELUDE + head_length + _CHECKSUM:
            self._damaged = True
        elif end > len(self.pending):
            return 0
        else:
            self._damaged = not _is_intact(self.pending[start:end])
        return 0 if self._damaged else end

    def _parse(self, raw: bytes) -> Frame:
        _, head_length = _LENGTHS.unpack_from(raw)
        payload_start = _PRELUDE + head_length
        return Frame(raw, raw[_PRELUDE:payload_start], raw[payload_start:-_CHECKSUM])


def is_event_stream(start: bytes) -> bool:
    """A frame is smaller than 16 MB, so its length starts with a zero, which no JSON does."""
    return start.startswith(b"\0")


def unwrapped(chunk: Json) -> bytes:
    """InvokeModel sends each of the model's own events as base64. Empty for any other payload."""
    try:
        return binascii.a2b_base64(chunk["bytes"])
    except (KeyError, TypeError, ValueError):
        return b""


def wrapped(event: bytes) -> Json:
    return {"bytes": binascii.b2a_base64(event, newline=False).decode()}


class ChunkWrapping:
    """For InvokeModel's frames as Bedrock writes them, in which "p" is padding."""

    _HEAD = _head("event", "chunk")
    _USUAL = re.compile(
        rb'(?s:.{%d})%s\{"bytes": ?"([^"]*+)"(?:, ?"p": ?"\w*+")?\}(?s:.{%d})' % (_PRELUDE, re.escape(_HEAD), _CHECKSUM)
    )

    def unwrap(self, chunk: bytes) -> bytes:
        usual = self._USUAL.fullmatch(chunk)
        if not usual or _LENGTHS.unpack_from(chunk) != (len(chunk), len(self._HEAD)) or not _is_intact(chunk):
            return b""
        try:
            return binascii.a2b_base64(usual[1]) + b"\n"
        except ValueError:
            return b""

    def wrap(self, line: bytes) -> bytes:
        return _pack(self._HEAD, jsonio.dumps(wrapped(line)))


def edit_payloads(body: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """With new lengths and checksums. What follows the last intact frame is edited as it is."""
    framer = EventStream()
    frames = [_pack(_edited_head(frame.head, edit), _edited(frame.payload, edit)) for frame in framer.feed(body)]
    return b"".join(frames) + edit(bytes(framer.pending))


def _edited(payload: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    chunk = jsonio.parsed(payload)
    event = unwrapped(chunk)
    if not event:
        return edit(payload)
    edited = edit(event)
    return payload if edited == event else jsonio.dumps(chunk | wrapped(edited))


def _edited_head(head: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """An error frame has its message in a header."""
    if edit(head) == head:
        return head
    try:
        return b"".join(_header(name, edit(value)) for name, value in _headers(head).items())
    except IndexError:
        return edit(head)
