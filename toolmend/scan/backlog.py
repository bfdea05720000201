"""The text that the scanner has yet to decide on, and when reading it again is worth the cost."""

import re

from toolmend.scan.cursor import LOOKBEHIND, NeedMore

_REREAD_AT_FIRST = 32_000
_REREAD_PER_CHARACTER = 3
_LONGEST_WAKE = 256
_CONTEXT = 2  # How far a wake may look behind.


class Backlog:
    """`text` starts at `base` in the reply and is decided up to `at`. `later` has come since it was last read.

    A line break stands before the reply, so that it starts a line.
    """

    def __init__(self) -> None:
        self.text, self.base, self.at = "\n", -1, 1
        self.clear = 0  # In the reply: no undecided call starts before this.
        self.later: list[str] = []
        self.wake: re.Pattern[str] | None = None
        self.flowing = False  # Until the wake, new text is known to hold no call.
        self._reread = 0
        self._recent, self._reach = "", 0  # The end of the text, and how much of it a match of the wake may cover.

    def wait_for(self, more: NeedMore) -> None:
        end = len(self.text)
        self.wake, self.flowing = more.wake, bool(more.wake) and more.safe == end
        self._reach, since = (0, end) if more.since is None else (_LONGEST_WAKE, max(more.since, end - _LONGEST_WAKE))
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
            self.wake, self.flowing = None, False
            if self._reread + again > _REREAD_AT_FIRST + _REREAD_PER_CHARACTER * length:
                return False
        self._reread += again
        return True

    def gather(self) -> str:
        """All of the text, to be read now."""
        if self.later:
            self.text, self.later = "".join([self.text, *self.later]), []
        self.wake, self.flowing = None, False
        return self.text

    def forget(self) -> None:
        """Drop what is decided, but for the little that is needed to judge what follows."""
        if (passed := self.at - LOOKBEHIND) > 0:
            self.text, self.base, self.at = self.text[passed:], self.base + passed, LOOKBEHIND
