"""Passing over prose, which is nearly all that the scanner ever sees.

Most starts open with punctuation, which one expression finds quickly. Those that open with a word are costly to look
for, since any letter may begin one. So in a long text they are sought only in the few words before a landmark.
"""

import re
from functools import cached_property
from typing import NamedTuple

from toolmend.scan.groups import Vetoes
from toolmend.scan.index import TRIGGER_LENGTH, StartKind, Trigger
from toolmend.scan.markers import Markers
from toolmend.scan.quoting import Quotations
from toolmend.scan.tool_names import ToolNames

SHORT = 200
LOOK_CLOSER = -1

_BEFORE_A_WORD = frozenset(" \n\t(\"'*.,:")
_OPEN_CODE = re.compile(rf"(?<!\\)`[^`\n]{{1,{SHORT}}}+`?\Z")


class _Window(NamedTuple):
    """The positions at which a word may open a start."""

    first: int
    last: int


_PASSED = _Window(-1, -1)


class Prose:
    """For one text. What it passes in quotes goes into `quotations`."""

    def __init__(self, markers: Markers, names: ToolNames, quotations: Quotations, vetoes: Vetoes) -> None:
        self._markers = markers
        self._gate = markers.gate
        self._names = names
        self._quotations = quotations
        self._vetoes = vetoes
        self._text = ""
        self._windows: dict[str, _Window] = {}  # The next one of each landmark.
        self._window = _PASSED
        self._last_words = _PASSED

    @cached_property
    def trigger(self) -> Trigger:
        return self._markers.trigger(self._names.starts)

    def skim(self, text: str, at: int, base: int, final: bool) -> tuple[int, int]:
        """Where to go on from, and up to where the text is prose whatever follows. `text` starts at `base`.

        The second is LOOK_CLOSER if something starts at the first that only the grammars can judge.
        """
        end = len(text)
        while True:
            if final or end - at > SHORT:
                at = self._leap(text, at, final)
            elif hit := self.trigger.first_letters.search(text, at):
                at = hit.start()
                if text[at:] in self.trigger.beginnings and text[at - 1] in _BEFORE_A_WORD:
                    return at, at
            else:
                at = end
            if at == end:
                return end, end
            start = self._gate.match(text, at)
            kind = start and start.lastindex
            if not start or (kind == StartKind.NAME and not self._names.may_stand_at(text, at)):
                at += 1
            elif kind == StartKind.QUOTE or (kind == StartKind.CLOSER and not self._vetoes.broken):
                if passed := self._quotations.pass_usual(text, at, base):
                    at = passed
                elif not final and _OPEN_CODE.match(text, at):
                    return at, self.trigger.find(text, at + 1)
                else:
                    return at, LOOK_CLOSER
            elif kind == StartKind.MARKER and not final and _is_unfinished(start):
                return at, at
            else:
                return at, LOOK_CLOSER

    def _leap(self, text: str, at: int, final: bool) -> int:
        """The next position at which something may start."""
        if text is not self._text:
            self._text = text
            self._windows = dict.fromkeys(self._markers.landmarks, _PASSED)
            self._window = _PASSED
            self._last_words = _Window(len(text), len(text))
            if not final:  # While more text may come, its end counts as a landmark.
                self._last_words = _words_before(text, at, len(text), self._markers.most_words)
        while at < len(text):
            if at > self._window.last:
                self._window = self._next_window(text, at)
            first, last = self._window
            if at < first:
                plain = self._markers.plain.match(text, at, first)
                assert plain  # It matches an empty text too.
                at = plain.end()
                if at < first or at == len(text):
                    return at
            hit = self.trigger.first_letters.search(text, at, last + TRIGGER_LENGTH + 1)
            if hit and hit.start() <= last:
                return hit.start()
            at = last + 1
        return len(text)

    def _next_window(self, text: str, at: int) -> _Window:
        for landmark, words in self._markers.landmarks.items():
            if self._windows[landmark].last >= at:
                continue
            found = text.find(landmark, at)
            if found >= 0:
                self._windows[landmark] = _words_before(text, at, found, words)
            else:
                self._windows[landmark] = self._last_words
        return min(self._windows.values(), default=_Window(len(text), len(text)))


def _words_before(text: str, at: int, landmark: int, count: int) -> _Window:
    if not count:
        return _Window(landmark, landmark)
    words = text[at:landmark].rsplit(None, count)
    if len(words) <= count:
        return _Window(at, landmark)
    return _Window(at + len(words[0]), landmark)


def _is_unfinished(marker: re.Match[str]) -> bool:
    text = marker.string
    at = marker.start()
    return marker.end() == len(text) <= at + SHORT and (text[at - 1] in _BEFORE_A_WORD or not text[at].isalnum())
