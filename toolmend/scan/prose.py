"""Passing over prose, which is nearly all that the scanner ever sees.

Most starts open with punctuation, which one expression finds quickly. Those that open with a word are costly to look
for, since any letter may begin one. So in a long text they are sought only in the few words before a landmark.
"""

import re
from functools import cached_property

from toolmend.scan.index import TRIGGER_LENGTH, Kind, Trigger
from toolmend.scan.lexicon import Lexicon
from toolmend.scan.names import Names
from toolmend.scan.quoting import INLINE_CODE, Quotations

SHORT = 200
LOOK_CLOSER = -1

_OPEN_CODE = re.compile(rf"(?<!\\)`[^`\n]{{1,{SHORT}}}+`?\Z")


class Prose:
    """For one text. Inline code that it passes goes into `quotations`."""

    def __init__(self, lexicon: Lexicon, names: Names, quotations: Quotations) -> None:
        self._lexicon, self._gate, self._names, self._quotations = lexicon, lexicon.gate, names, quotations
        self._text = ""
        self._landmarks: dict[str, int] = {}
        self._words_from = self._words_until = -1

    @cached_property
    def trigger(self) -> Trigger:
        return self._lexicon.trigger(self._names.starts)

    def skim(self, text: str, at: int, base: int, final: bool) -> tuple[int, int]:
        """Where to go on from, and up to where the text is prose whatever follows. `text` starts at `base`.

        The second is LOOK_CLOSER if something starts at the first that only the grammars can judge.
        """
        end = len(text)
        while True:
            if final or end - at > SHORT:
                at = self._leap(text, at, final)
            else:
                at = hit.start() if (hit := self.trigger.first_letters.search(text, at)) else end
            if at == end:
                return end, end
            if start := self._gate.match(text, at):
                kind, undecided = start.lastindex, not final and start.end() == end and end - at <= SHORT
                if kind == Kind.QUOTE and (code := INLINE_CODE.match(text, at)):
                    self._quotations.inline_code(base + at, code[0])
                    at = code.end()
                    continue
                if kind == Kind.QUOTE and not final and _OPEN_CODE.match(text, at):
                    return at, self.trigger.find(text, at + 1)
                if kind != Kind.NAME or self._names.may_stand_at(text, at):
                    surely = undecided and (text[at - 1] in " \n" or not text[at].isalnum())
                    if surely and (kind == Kind.MARKER or (kind == Kind.NAME and self._names.begins(text[at:]))):
                        return at, at
                    return at, LOOK_CLOSER
            at += 1

    def _leap(self, text: str, at: int, final: bool) -> int:
        """The next position at which something may start."""
        if text is not self._text:
            self._text, self._landmarks, self._words_until = text, dict.fromkeys(self._lexicon.landmarks, -1), -1
        while at < len(text):
            if at > self._words_until:
                self._next_landmark(text, at, final)
            if at < self._words_from:
                plain = self._lexicon.plain.match(text, at, self._words_from)
                if (at := plain.end() if plain else at) < self._words_from or at == len(text):
                    return at
            hit = self.trigger.first_letters.search(text, at, self._words_until + TRIGGER_LENGTH + 1)
            if hit and hit.start() <= self._words_until:
                return hit.start()
            at = self._words_until + 1
        return len(text)

    def _next_landmark(self, text: str, at: int, final: bool) -> None:
        """While more text may come, its end counts as one."""
        nearest = len(text)
        for landmark, position in self._landmarks.items():
            if position < at:
                position = self._landmarks[landmark] = found if (found := text.find(landmark, at)) >= 0 else len(text)
            nearest = min(nearest, position)
        self._words_from = self._words_until = nearest
        if nearest < len(text) or not final:
            words = text[at:nearest].rsplit(None, self._lexicon.most_words)
            self._words_from = at + len(words[0]) if len(words) > self._lexicon.most_words else at
