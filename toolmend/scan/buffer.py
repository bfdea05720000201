"""The text that the scanner has yet to decide on, when reading it again is worth the cost, and when to give up."""

import re
from collections import deque

from toolmend.calls import LimitExceeded
from toolmend.scan.cursor import LOOKBEHIND, NeedMore

_REREAD_AT_FIRST = 32_000
_REREAD_PER_CHARACTER = 3
_LONGEST_WAKE = 256
_MOST_PROSE = 65_536
_CONTEXT = 2  # How far a wake may look behind.

_MOST_FAILURES = 5000
_USUAL_LOOK_AHEAD = 256
_IN_VAIN_AT_FIRST = 100_000
_IN_VAIN_PER_CHARACTER = 8


class Buffer:
    """`text` starts at `base` in the reply and is decided up to `at`. `later` has come since it was last read.

    A line break stands before the reply, so that it starts a line.
    """

    def __init__(self) -> None:
        self.text = "\n"
        self.base = -1
        self.at = 1
        self.clear = 0  # In the reply: no undecided call starts before this.
        self.later: list[str] = []
        self.wake: re.Pattern[str] | None = None
        self.flowing = False  # Until the wake, new text is known to hold no call.
        self._reread = 0
        self._passed: deque[str] = deque()  # The text just before `base`.
        self._passed_length = 0
        self._recent = ""  # The end of the text.
        self._reach = 0  # How much of `_recent` a match of the wake may cover.

    def wait_for(self, more: NeedMore) -> None:
        end = len(self.text)
        self.wake = more.wake
        self.flowing = bool(more.wake) and more.safe == end
        self._reach = 0
        since = end
        if more.since is not None:
            self._reach = _LONGEST_WAKE
            since = max(more.since, end - _LONGEST_WAKE)
        self._recent = self.text[max(0, since - _CONTEXT) :]

    def add(self, piece: str, length: int, limit: int) -> bool:
        """Whether to read now. `length` is the reply's with `piece`; past `limit` there is no more waiting.

        The budget for reading text again grows with the reply, which keeps the whole scan linear.
        """
        self.later.append(piece)
        again = max(0, length - len(piece) - self.base - self.at - 2 * LOOKBEHIND)
        if again <= limit:
            if self.wake and not self.wake.search(recent := self._recent + piece, _CONTEXT):
                self._recent = recent[-_CONTEXT - self._reach :]
                return False
            self.wake = None
            self.flowing = False
            if self._reread + again > _REREAD_AT_FIRST + _REREAD_PER_CHARACTER * length:
                return False
        self._reread += again
        return True

    def gather(self) -> str:
        """All of the text, to be read now."""
        if self.later:
            self.text = "".join([self.text, *self.later])
            self.later = []
        self.wake = None
        self.flowing = False
        return self.text

    def between(self, start: int, end: int) -> str:
        """The reply from `start` to `end`, or the last part of that if it is very long. `end` lies in `text`."""
        wanted = min(end - start, _MOST_PROSE)
        pieces = [self.text[max(0, end - self.base - wanted) : end - self.base]]
        wanted -= len(pieces[0])
        for piece in reversed(self._passed):
            if wanted <= 0:
                break
            pieces.append(piece[-wanted:])
            wanted -= len(piece)
        return "".join(reversed(pieces))

    def forget(self) -> None:
        """Set aside what is decided, but for the little that the grammars look back on."""
        passed = self.at - LOOKBEHIND
        if passed <= 0:
            return
        self._passed.append(self.text[:passed])
        self._passed_length += passed
        while self._passed_length - len(self._passed[0]) > _MOST_PROSE:
            self._passed_length -= len(self._passed.popleft())
        self.text = self.text[passed:]
        self.base += passed
        self.at = LOOKBEHIND


class WorkBudget:
    """Keeps a scan's time and memory in proportion to its text. Each method may raise LimitExceeded.

    Only finished decisions are counted, so it makes no difference how the text was cut.
    """

    def __init__(self, held_bytes: int) -> None:
        self._held_bytes = held_bytes
        self._failures = self._in_vain = 0

    def hold(self, size: int) -> None:
        if size > self._held_bytes:
            raise LimitExceeded(f"limits.held_bytes: what may be a call is longer than {self._held_bytes} characters")

    def fail(self) -> None:
        if self._failures == _MOST_FAILURES:
            raise LimitExceeded(f"more than {_MOST_FAILURES} spans started like a call and were none")
        self._failures += 1

    def look_ahead(self, resume: int, furthest: int) -> None:
        """A decision read as far as `furthest`, and what lies past `resume` will be read again."""
        if furthest - resume > _USUAL_LOOK_AHEAD:
            self._in_vain += furthest - resume
            if self._in_vain > _IN_VAIN_AT_FIRST + _IN_VAIN_PER_CHARACTER * furthest:
                raise LimitExceeded(f"unclosed markup had the text read more than {_IN_VAIN_PER_CHARACTER} times over")
