"""Most servers send the same bytes around each piece of text. Such an event needs no framing and no parsing."""

import re
from collections.abc import Callable

import orjson

from toolmend.wire.editor import ChoiceRepairs, QueuedFrame
from toolmend.wire.framing import Frame

type MakeEntry = Callable[[Frame, ChoiceRepairs, int, str], QueuedFrame]


class Repeats:
    """Takes the events that differ from `model` only in the string at `place`, and hands their text to `lane`.

    `taken` has their bytes until `entries` is called.
    """

    def __init__(self, model: Frame, place: re.Match[bytes], lane: ChoiceRepairs, make_entry: MakeEntry) -> None:
        start, end = place.span(1)
        self._before, self._after = model.raw[: start + 1], model.raw[end - 1 :]
        self._string = slice(start, end - len(model.raw))
        self._head, self._tail, self._lane, self._make_entry = model.head, model.tail, lane, make_entry
        self.taken: list[bytes] = []
        self._texts: list[tuple[int, str]] = []

    @classmethod
    def of(
        cls, model: Frame, key: re.Pattern[bytes], text: str, lane: ChoiceRepairs, make: MakeEntry
    ) -> "Repeats | None":
        """`key` finds the JSON string that holds `text`, as its first group."""
        places = list(key.finditer(model.raw))
        is_simple = model.head == b"data: " and model.raw == model.head + model.payload + model.tail
        if is_simple and len(places) == 1 and _text_of(places[0][1]) == text:
            return cls(model, places[0], lane, make)
        return None

    def take(self, chunk: bytes) -> bool:
        if not (chunk.startswith(self._before) and chunk.endswith(self._after)):
            return False
        if not (text := _text_of(chunk[self._string])):
            return False
        self.taken.append(chunk)
        self._texts.append((self._lane.text(text), text))
        return True

    def entries(self) -> list[QueuedFrame]:
        head, tail, payload = self._head, self._tail, slice(len(self._head), -len(self._tail))
        entries = [
            self._make_entry(Frame(raw, head, raw[payload], tail), self._lane, start, text)
            for raw, (start, text) in zip(self.taken, self._texts, strict=True)
        ]
        self.taken, self._texts = [], []
        return entries


def _text_of(string: bytes) -> str:
    """Anything but one JSON string gives none."""
    try:
        text: str = orjson.loads(string)
    except orjson.JSONDecodeError:
        return ""
    return text
