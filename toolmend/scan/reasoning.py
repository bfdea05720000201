"""Where a model's reasoning ends."""

import re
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
