"""Part the reasoning that opens a reply's text from the answer, as the text streams."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from toolmend.rules.dialect import Region
from toolmend.scan.cursor import Cursor, NeedMore


class Split(NamedTuple):
    reasoning: str = ""
    answer: str = ""


class Stage(Enum):
    UNDECIDED = auto()
    REASONING = auto()
    AFTER_REASONING = auto()  # Only white space has followed the closer.
    ANSWER = auto()


class ReasoningSplitter:
    """For one text. The tags themselves are dropped. `found` says that the text opened with reasoning."""

    def __init__(self, regions: Iterable[Region]) -> None:
        self.stage = Stage.UNDECIDED
        self.found = False
        self._regions = [each for each in regions if each.close and not each.until]
        self._closer = self._partial_closer = re.compile("")
        self._held = ""

    def feed(self, text: str, *, last: bool = False) -> Split:
        text = self._held + text
        self._held = ""
        reasoning = ""
        if self.stage is Stage.UNDECIDED:
            text = self._past_opener(text, last)
        if self.stage is Stage.REASONING:
            reasoning, text = self._up_to_closer(text, last)
        if self.stage is Stage.AFTER_REASONING and (text := text.lstrip()):
            self.stage = Stage.ANSWER
        return Split(reasoning, text)

    def _past_opener(self, text: str, last: bool) -> str:
        cursor = Cursor(text, final=last)
        try:
            at = cursor.skip_space(0)
            for region in self._regions:
                if opener := cursor.match(region.open, at):
                    self.stage = Stage.REASONING
                    self.found = True
                    self._closer = region.close.finder()
                    self._partial_closer = region.close.finder(partial=True)
                    return text[opener.end() :]
        except NeedMore:
            self._held = text
            return ""
        self.stage = Stage.ANSWER
        return text

    def _up_to_closer(self, text: str, last: bool) -> Split:
        if closer := self._closer.search(text):
            self.stage = Stage.AFTER_REASONING
            return Split(text[: closer.start()], text[closer.end() :])
        start = None if last else self._partial_closer.search(text)
        if not start:
            return Split(text)
        self._held = text[start.start() :]
        return Split(text[: start.start()])
