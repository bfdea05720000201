"""Cut a body into frames that keep their bytes: server-sent events, JSON lines, a JSON array, or one document."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from toolmend import jsonio

COMMENT = b": toolmend is holding a call\n\n"

_BOM = b"\xef\xbb\xbf"


@dataclass(slots=True, eq=False)
class Frame:
    """`raw` is `head`, `payload` and `tail` as they came. A changed frame is written from `data` instead."""

    raw: bytes = b""
    head: bytes = b""
    payload: bytes = b""
    tail: bytes = b""
    data: Any = None
    changed: bool = False


class Framer(ABC):
    """`pending` holds the bytes of the frame that is not complete yet.

    `filler` is what a reader skips between frames, `gap` ends a frame that lacks its end, and `closer` ends the body.
    """

    filler = gap = closer = b""

    def __init__(self) -> None:
        self.pending = bytearray()
        self._searched = 0

    def feed(self, chunk: bytes) -> list[Frame]:
        self.pending += chunk
        frames, start = [], 0
        while end := self._next_end():
            frames.append(self._parse(bytes(self.pending[start:end])))
            start = self._searched = end
        del self.pending[:start]
        self._searched -= start
        return frames

    def close(self) -> list[Frame]:
        frames = [self._parse(bytes(self.pending))] if self.pending else []
        self.pending = bytearray()
        return frames

    def render(self, frame: Frame) -> bytes:
        return frame.head + jsonio.dumps(frame.data) + frame.tail if frame.changed else frame.raw

    def written(self, frame: Frame, text: bytes) -> bytes:
        """What goes out next for `frame`, which reads `text`."""
        return text

    def new(self, data: Any, event: str = "") -> Frame:
        return Frame(data=data, changed=True)

    @abstractmethod
    def _next_end(self) -> int:
        """The end of the first frame from `_searched` on. If there is none, move `_searched` up and return 0."""

    def _parse(self, raw: bytes) -> Frame:
        payload = raw.rstrip()
        return Frame(raw, b"", payload.removeprefix(_BOM), raw[len(payload) :])


class Document(Framer):
    def _next_end(self) -> int:
        return 0


class Lines(Framer):
    filler, gap = b" ", b"\n"  # An empty line makes Ollama's SDK fail.

    def new(self, data: Any, event: str = "") -> Frame:
        return Frame(tail=b"\n", data=data, changed=True)

    def _next_end(self) -> int:
        end = self.pending.find(b"\n", self._searched) + 1
        self._searched = end or len(self.pending)
        return end


class Events(Framer):
    filler = gap = b"\n\n"
    _BLANK_LINE = re.compile(rb"\n\n|\n\r\n|\r\r(?=[^\n])")

    def feed(self, chunk: bytes) -> list[Frame]:
        is_one_line = chunk.find(b"\n") == len(chunk) - 2 and chunk[-1] == 10 and b"\r" not in chunk
        if is_one_line and chunk.startswith(b"data: ") and not self.pending:  # As nearly all chunks are.
            return [Frame(chunk, b"data: ", chunk[6:-2], b"\n\n")]
        return super().feed(chunk)

    def new(self, data: Any, event: str = "") -> Frame:
        head = (b"event: " + event.encode() + b"\n" if event else b"") + b"data: "
        return Frame(head=head, tail=b"\n\n", data=data, changed=True)

    def _next_end(self) -> int:
        if blank := self._BLANK_LINE.search(self.pending, self._searched):
            return blank.end()
        self._searched = max(self._searched, len(self.pending) - 2)
        return 0

    def _parse(self, raw: bytes) -> Frame:
        if raw.startswith(b"data: ") and raw.find(b"\n") == len(raw) - 2:
            return Frame(raw, b"data: ", raw[6:-2], b"\n\n")
        lines = raw.removeprefix(_BOM).splitlines()
        data = [line[5:].removeprefix(b" ") for line in lines if line.startswith(b"data:")]
        newline = b"\r\n" if b"\r\n" in raw else b"\n"
        others = b"".join(line + newline for line in lines if line and not line.startswith(b"data:"))
        return Frame(raw, others + b"data: ", b"\n".join(data), newline * 2)


class Array(Framer):
    """A frame is one element, with the bracket or comma before it as its head."""

    filler, closer = b"\n", b"]"
    _STRUCTURE = re.compile(rb'["{}]')
    _IN_STRING = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)

    def __init__(self) -> None:
        super().__init__()
        self._depth, self._in_string, self._opened = 0, False, False

    def new(self, data: Any, event: str = "") -> Frame:
        return Frame(head=b",\r\n", data=data, changed=True)

    def render(self, frame: Frame) -> bytes:
        return self.written(frame, super().render(frame))

    def written(self, frame: Frame, text: bytes) -> bytes:
        if self._opened:
            return text
        self._opened = True
        return text if b"[" in frame.head or not frame.head else b"[" + text[len(frame.head) :]

    def _next_end(self) -> int:
        text, at = self.pending, self._searched
        while True:
            if self._in_string:
                match = self._IN_STRING.match(text, at)
                at = match.end() if match else at
                if text[at : at + 1] != b'"':
                    break
                at, self._in_string = at + 1, False
            if not (token := self._STRUCTURE.search(text, at)):
                at = len(text)
                break
            at, self._in_string = token.end(), token[0] == b'"'
            self._depth += (token[0] == b"{") - (token[0] == b"}")
            if token[0] == b"}" and not self._depth:
                return at
        self._searched = at
        return 0

    def _parse(self, raw: bytes) -> Frame:
        start = raw.find(b"{")
        return Frame(raw, raw[:start], raw[start:]) if start >= 0 else Frame(raw)


def leading_space(start: bytes) -> bytes:
    """Servers send white space to keep a client waiting for a whole reply."""
    return start[: len(start) - len(start.lstrip())]


def framer_for(start: bytes, content_type: str, lines: bool) -> Framer | None:
    """Choose by the first bytes, since servers mislabel. None means that there are too few of them yet."""
    first = start.removeprefix(_BOM).lstrip()[:1]
    if not first or _BOM.startswith(start):
        return None
    if first == b"{":
        return Lines() if lines or "ndjson" in content_type else Document()
    if first == b"[":
        return Array()
    return Events() if first in b"de:" or "event-stream" in content_type else Document()
