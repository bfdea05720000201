"""Cut a body into frames that keep their bytes: server-sent events, JSON lines, a JSON array, or one document."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

from toolmend import jsonio

COMMENT = b": toolmend is holding a call\n\n"

_DONE = b"[DONE]"  # It ends a Chat stream, and some gateways add it to other protocols.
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


class Wrapping(Protocol):
    """Converts between a binary frame and the event in it, as a line of JSON."""

    def unwrap(self, chunk: bytes) -> bytes:
        """Empty unless `chunk` is one whole frame of the usual kind."""

    def wrap(self, line: bytes) -> bytes: ...


class Framer(ABC):
    """`pending` holds the bytes of the frame that is not complete yet.

    The defaults are for JSON text. A binary format overrides how frames are parsed, judged and rendered.
    """

    whole = False  # Whether the body is one document, and not a stream.
    expected = "a JSON object"  # What `decode` reads, as the report names it.
    filler = b""  # What any reader skips between frames.
    comment = b""  # The same, for a reader that takes comments.
    gap = b""  # Ends a frame that lacks its end.
    closer = b""  # Ends the body.
    wrapping: Wrapping | None = None  # With it, a binary stream's text takes the short way too.

    def __init__(self) -> None:
        self.pending = bytearray()
        self._searched = 0

    def feed(self, chunk: bytes) -> list[Frame]:
        self.pending += chunk
        frames = []
        start = 0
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

    def decode(self, frame: Frame) -> bool:
        """Give the frame its `data`. Returns whether it has any."""
        if not frame.payload:
            return False
        try:
            data = jsonio.loads(frame.payload)
        except ValueError:
            return False
        if not isinstance(data, dict):
            return False
        frame.data = data
        return True

    def is_end_mark(self, frame: Frame) -> bool:
        return frame.payload.strip() == _DONE

    def is_silent(self, frame: Frame) -> bool:
        """Whether it is right for this frame to have no data."""
        return not frame.payload.strip() or self.is_end_mark(frame)

    def may_hold_text(self, frame: Frame) -> bool:
        """Whether some of the model's text may be lost in a frame that could not be decoded."""
        return frame.payload.lstrip().startswith(b"{")

    def is_torn(self, frame: Frame) -> bool:
        """Whether the bytes after a stream's last complete frame are the start of another."""
        if self.whole or frame.raw.strip() in (b"", b"]") or self.is_end_mark(frame):
            return False
        return not isinstance(jsonio.parsed(frame.payload or frame.raw), dict)  # Gemini's error is bare JSON.

    def render(self, frame: Frame) -> bytes:
        """The bytes of the frame that goes out next."""
        if frame.changed:
            return frame.head + jsonio.dumps(frame.data) + frame.tail
        return frame.raw

    def original(self, frame: Frame) -> bytes:
        """As `render`, for a frame that goes out as it came after a failure, which may have been in `render`."""
        return frame.raw

    def new(self, data: Any, event: str = "") -> Frame:
        return Frame(data=data, changed=True)

    @abstractmethod
    def _next_end(self) -> int:
        """The end of the first frame from `_searched` on. If there is none, move `_searched` up and return 0."""

    def _parse(self, raw: bytes) -> Frame:
        payload = raw.rstrip()
        return Frame(raw, b"", payload.removeprefix(_BOM), raw[len(payload) :])


class Document(Framer):
    whole = True

    def _next_end(self) -> int:
        return 0


class Lines(Framer):
    filler = b" "  # An empty line makes Ollama's SDK fail.
    gap = b"\n"

    def new(self, data: Any, event: str = "") -> Frame:
        return Frame(tail=b"\n", data=data, changed=True)

    def _next_end(self) -> int:
        end = self.pending.find(b"\n", self._searched) + 1
        self._searched = end or len(self.pending)
        return end


class Events(Framer):
    filler = gap = b"\n\n"
    comment = COMMENT
    # Any two line ends. Only the next byte shows whether the second is \r or \r\n.
    _BLANK_LINE = re.compile(rb"\n\n|[\n\r]\r(?:\n|(?=[^\n]))")
    # Nearly every event has this form, and nearly every chunk is one event.
    _USUAL = re.compile(rb"((?:event: [\w.]++\n)?data: )([^\r\n]*+)(\n\n|\r\n\r\n)")

    def feed(self, chunk: bytes) -> list[Frame]:
        usual = self._USUAL.fullmatch(chunk)
        if usual and not self.pending:
            return [Frame(chunk, usual[1], usual[2], usual[3])]
        return super().feed(chunk)

    def new(self, data: Any, event: str = "") -> Frame:
        head = b"data: "
        if event:
            head = b"event: %s\ndata: " % event.encode()
        return Frame(head=head, tail=b"\n\n", data=data, changed=True)

    def _next_end(self) -> int:
        if blank := self._BLANK_LINE.search(self.pending, self._searched):
            return blank.end()
        self._searched = max(self._searched, len(self.pending) - 2)
        return 0

    def _parse(self, raw: bytes) -> Frame:
        if usual := self._USUAL.fullmatch(raw):
            return Frame(raw, usual[1], usual[2], usual[3])
        lines = raw.removeprefix(_BOM).splitlines()
        data = [line[5:].removeprefix(b" ") for line in lines if line.startswith(b"data:")]
        newline = b"\r\n" if b"\r\n" in raw else b"\n"
        others = b"".join(line + newline for line in lines if line and not line.startswith(b"data:"))
        return Frame(raw, others + b"data: ", b"\n".join(data), newline * 2)


class Array(Framer):
    """A frame is one element, with the bracket or comma before it as its head."""

    filler = b"\n"
    closer = b"]"
    _STRUCTURE = re.compile(rb'["{}]')
    _IN_STRING = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)

    def __init__(self) -> None:
        super().__init__()
        self._depth = 0
        self._in_string = False
        self._opened = False

    def new(self, data: Any, event: str = "") -> Frame:
        return Frame(head=b",\r\n", data=data, changed=True)

    def render(self, frame: Frame) -> bytes:
        return self._opening(frame, super().render(frame))

    def original(self, frame: Frame) -> bytes:
        return self._opening(frame, frame.raw)

    def _opening(self, frame: Frame, text: bytes) -> bytes:
        """If the first element was dropped, the next one gets its bracket."""
        if self._opened:
            return text
        self._opened = True
        if b"[" in frame.head or not frame.head:
            return text
        return b"[" + text[len(frame.head) :]

    def _next_end(self) -> int:
        text = self.pending
        at = self._searched
        while True:
            if self._in_string:
                match = self._IN_STRING.match(text, at)
                at = match.end() if match else at
                if text[at : at + 1] != b'"':
                    break
                at = at + 1
                self._in_string = False
            token = self._STRUCTURE.search(text, at)
            if not token:
                at = len(text)
                break
            at = token.end()
            self._in_string = token[0] == b'"'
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
