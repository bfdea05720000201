"""Reasoning in a reply's text: where it ends, and how to part it from the answer as the text streams."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from toolmend.rules.dialect import Region
from toolmend.scan.cursor import Cursor, NeedMore, first_of

_REACH = 512  # No marker is longer.


class Stretch(NamedTuple):
    """Reasoning in the reply's text. `end` is infinite until its closer has come."""

    start: int
    end: float


def end_of(region: Region, cursor: Cursor, at: int) -> tuple[int, int | None]:
    """Where the reasoning ends, and where the text goes on. If that is not known yet: where it may end, and None."""
    text = cursor.text
    end = _ending(region, partial=False).search(text, at)
    if not cursor.final:
        since = max(at, min(end.start() if end else len(text), len(text) - _REACH))
        end = _ending(region, partial=True).search(text, since)
    if not end or (end.end() == len(text) and not cursor.final):
        return end.start() if end else len(text), None
    closer = region.close.finder().match(text, end.start())
    return end.start(), closer.end() if closer else end.start()


def waiting(region: Region, cursor: Cursor, at: int) -> NeedMore:
    """For reasoning that may end at `at`. Its closer stays text, so only what would begin something else is held."""
    following = region.until.finder(partial=True).search(cursor.text, at)
    wake = first_of(region.close, region.until) if at == len(cursor.text) else None
    return NeedMore(following.start() if following else len(cursor.text), wake)


@lru_cache(maxsize=64)
def _ending(region: Region, *, partial: bool) -> re.Pattern[str]:
    return re.compile("|".join(each.source(partial=partial) for each in (region.close, region.until) if each) or "(?!)")


class Split(NamedTuple):
    reasoning: str = ""
    answer: str = ""


class SplitStage(Enum):
    UNDECIDED = auto()
    REASONING = auto()
    AFTER_REASONING = auto()  # Only white space has followed the closer.
    ANSWER = auto()


class ReasoningSplitter:
    """For one text. The tags themselves are dropped. `found` says that the text opened with reasoning."""

    def __init__(self, regions: Iterable[Region]) -> None:
        self.stage = SplitStage.UNDECIDED
        self.found = False
        self._regions = [each for each in regions if each.close and not each.until]
        self._closer = self._partial_closer = re.compile("")
        self._held = ""

    def feed(self, text: str, *, last: bool = False) -> Split:
        text = self._held + text
        self._held = ""
        reasoning = ""
        if self.stage is SplitStage.UNDECIDED:
            text = self._past_opener(text, last)
        if self.stage is SplitStage.REASONING:
            reasoning, text = self._up_to_closer(text, last)
        if self.stage is SplitStage.AFTER_REASONING and (text := text.lstrip()):
            self.stage = SplitStage.ANSWER
        return Split(reasoning, text)

    def _past_opener(self, text: str, last: bool) -> str:
        cursor = Cursor(text, final=last)
        try:
            at = cursor.skip_space(0)
            for region in self._regions:
                if opener := cursor.match(region.open, at):
                    self.stage = SplitStage.REASONING
                    self.found = True
                    self._closer = region.close.finder()
                    self._partial_closer = region.close.finder(partial=True)
                    return text[opener.end() :]
        except NeedMore:
            self._held = text
            return ""
        self.stage = SplitStage.ANSWER
        return text

    def _up_to_closer(self, text: str, last: bool) -> Split:
        if closer := self._closer.search(text):
            self.stage = SplitStage.AFTER_REASONING
            return Split(text[: closer.start()], text[closer.end() :])
        start = None if last else self._partial_closer.search(text)
        if not start:
            return Split(text)
        self._held = text[start.start() :]
        return Split(text[: start.start()])
