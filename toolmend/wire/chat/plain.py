"""Short ways for most frames and replies: those with one choice's text and no other news."""

import re

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.editor import ChoiceRepairs, QueuedFrame
from toolmend.wire.framing import Frame
from toolmend.wire.repeats import Repeats

_CONTENT = re.compile(rb'"content": ?("(?:[^"\\]++|\\.)*+")')


def plain_text(data: Json) -> tuple[int, str] | None:
    """The choice's index and the text, if this is such a frame."""
    try:
        (node,) = data["choices"]
        delta, index = node["delta"], node["index"]
        text = delta["content"]
    except (KeyError, TypeError, ValueError):
        return None
    if not (text and isinstance(text, str) and isinstance(index, int)):
        return None
    if node.get("finish_reason") or node.get("logprobs") or data.get("usage"):
        return None
    if len(delta) > 1 and any(value for key, value in delta.items() if key not in ("content", "role")):
        return None
    return index, text


def repeats_of(frame: Frame, lane: ChoiceRepairs, text: str) -> Repeats | None:
    return Repeats.of(frame, _CONTENT, text, lane, text_entry)


def text_entry(frame: Frame, lane: ChoiceRepairs, start: int, text: str) -> QueuedFrame:
    if lane.settled >= start + len(text) and lane.edit(start, text) == text:
        return QueuedFrame(frame)
    frame.data = None  # It takes several times the room of its bytes, and is seldom needed again.
    held = _Held(frame, lane, start, text)
    return QueuedFrame(frame, held.ready, held.write)


class _Held:
    __slots__ = ("frame", "lane", "start", "text")

    def __init__(self, frame: Frame, lane: ChoiceRepairs, start: int, text: str) -> None:
        self.frame, self.lane, self.start, self.text = frame, lane, start, text

    def ready(self) -> bool:
        return self.lane.settled >= self.start + len(self.text)

    def write(self) -> list[Frame]:
        frame = self.frame
        if not (edited := self.lane.edit(self.start, self.text)):
            return []
        if edited != self.text:
            frame.data, frame.changed = jsonio.loads(frame.payload), True
            frame.data["choices"][0]["delta"]["content"] = edited
        return [frame]
