"""What the scanner has decided about a text: the spans to cut, and the near misses.

A call's span is provisional, because what follows may show it to be none. The text from there on is held, so taking the
call back leaves the text as it was. Once scanning is over the text is released, and a call can only be put back later.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import Any

from toolmend.calls import Call
from toolmend.scan.containers import PrecedingText

_MOST_MISSES = 50
_MOST_DROPPED = 20_000  # Characters kept for the report.


@dataclass(eq=False)
class Cut:
    """A span of the text that gives way to `replacement`. With no `calls`, it is an invented result."""

    start: int
    end: int
    text: str
    rule: str
    calls: list[Call] = field(default_factory=list)
    replacement: str = ""
    closed: bool = True


@dataclass(frozen=True)
class Miss:
    """A span that looked like a call and stays text. `was_read` says that its calls were understood, and refused."""

    start: int
    end: int
    dialect: str
    reason: str
    was_read: bool = True


@dataclass(eq=False)
class FailedAttempt:
    """A marked call that stays text, because it names an `unknown_tool` or cannot be read for `reason`.

    Reading an unreadable one went as far as `stopped_at`. Its `end` is not known yet; one of `closers` would show it.
    """

    start: int
    stopped_at: int
    before: PrecedingText
    end: int | None = None
    closers: tuple[re.Pattern[str], ...] = ()
    reason: str = ""
    unknown_tool: str = ""
    arguments: dict[str, Any] | None = None  # Of the call to an unknown tool.


class Edits:
    def __init__(self) -> None:
        self.cuts: list[Cut] = []
        self.lifted: list[Cut] = []
        self.stripped: list[Cut] = []
        self.misses: list[Miss] = []
        self.attempts: list[FailedAttempt] = []
        self.failed: list[FailedAttempt] = []  # Those of them that may still end the reply.
        self.provisional: list[Cut] = []

    def release(self) -> None:
        """No more text will be scanned. A call that counts only after a normal finish still has to wait for that."""
        if all(cut.closed for cut in self.provisional):
            self.provisional.clear()

    def lift(self, cut: Cut) -> None:
        self.cuts.append(cut)
        self.lifted.append(cut)
        self.provisional.append(cut)

    def strip(self, cut: Cut) -> None:
        self.cuts.append(cut)
        self.stripped.append(cut)

    def drop_rest(self, start: int, text: str) -> None:
        """Strip `text`, the next piece of what the model made up after its call."""
        if not self.stripped or self.stripped[-1].end != start:
            self.strip(Cut(start, start, "", "fake_results"))
        cut = self.stripped[-1]
        cut.end += len(text)
        cut.text += text[: _MOST_DROPPED - len(cut.text)]

    def miss(self, start: int, end: int, dialect: str, reason: str, *, was_read: bool = True) -> None:
        if len(self.misses) < _MOST_MISSES:
            self.misses.append(Miss(start, end, dialect, reason, was_read))

    def fail(self, attempt: FailedAttempt) -> None:
        if len(self.attempts) < _MOST_MISSES:
            self.attempts.append(attempt)
        if len(self.failed) < _MOST_MISSES:
            self.failed.append(attempt)

    def lifted_since(self, position: int) -> list[Cut]:
        return self.lifted[_first_from(self.lifted, position) :]

    def take_back(self, taken: list[Cut], reason: str) -> str:
        """Make calls text again. Returns the text of those that can no longer stand in their place."""
        if not taken:
            return ""
        for cut in taken:
            self.miss(cut.start, cut.end, cut.rule, reason)
        taken = list(taken)  # It may be `lifted` itself.
        since = min(cut.start for cut in taken)
        in_place = _remove(self.provisional, set(taken), since)
        _remove(self.lifted, set(taken), since)
        _remove(self.cuts, in_place, since)
        return "".join(cut.text for cut in taken if cut not in in_place and not cut.replacement)

    def edit(self, start: int, text: str) -> str:
        """What is left of `text`, a piece that begins at `start`."""
        cuts = self.cuts
        if not cuts or cuts[-1].end <= start:
            return text
        parts = []
        at = start
        end = start + len(text)
        for index in range(bisect_right(cuts, start, key=lambda cut: cut.end), len(cuts)):
            cut = cuts[index]
            if cut.start >= end:
                break
            if cut.start >= start:
                parts += [text[at - start : cut.start - start], cut.replacement]
            at = cut.end
        return "".join(parts) + text[at - start :]


def _first_from(cuts: list[Cut], position: int) -> int:
    return bisect_left(cuts, position, key=lambda cut: cut.start)


def _remove(cuts: list[Cut], gone: set[Cut], since: int) -> set[Cut]:
    """Returns those that were there. None starts before `since`, so only the end of the list is touched."""
    first = _first_from(cuts, since)
    tail = cuts[first:]
    cuts[first:] = [cut for cut in tail if cut not in gone]
    return gone.intersection(tail)
