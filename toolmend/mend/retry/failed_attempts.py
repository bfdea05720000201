"""Which of a text's failed attempts at a call end it. Only those are withheld, so that prose is never delayed."""

import re

from toolmend.scan import mentions
from toolmend.scan.cursor import Cursor
from toolmend.scan.edits import Cut, FailedAttempt
from toolmend.scan.scanner import Scanner

LONGEST_CALL = 100_000  # In characters. A longer one is neither withheld nor asked about.
_LONGEST_CLOSER = 256
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
# White space, closers and a turn's token, of which the last may be incomplete.
_NO_PROSE = re.compile(r"(?:\s|<[^<>\s]{0,40}(?:>|\Z))*+")


class FailedAttempts:
    """Follows the attempts that `scanner` notes."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._noted = scanner.edits.failed
        self._searched = 0  # For the end of the last attempt.

    def withheld_from(self) -> int | None:
        """Where the attempts start that no prose has followed so far."""
        noted = self._noted
        if noted and self._scanner.length - noted[0].start > LONGEST_CALL:
            noted.clear()
        text = self._scanner.text
        if len(text) < self._scanner.length:
            noted.clear()
        at = 0
        while at < len(noted):
            attempt = noted[at]
            end = self._end_of(attempt, text)
            while noted[at + 1 :] and (end is None or noted[at + 1].start < end):
                del noted[at + 1]  # It is part of the arguments.
            at += 1
            following = noted[at].start if at < len(noted) else self._scanner.settled
            if end is not None and self._has_prose(text, end, following):
                del noted[:at]
                at = 0
        return noted[0].start if noted else None

    def ending_the_reply(self) -> list[tuple[FailedAttempt, str]]:
        """Each with its text, once the reply is complete."""
        if self.withheld_from() is None:
            return []
        text = self._scanner.text
        last = self._noted[-1]
        if last.end is None and _BLANK_LINE.search(text.rstrip(), last.stopped_at):
            return []  # Its closer is missing, so what follows may be prose.
        for attempt in self._noted:
            verdict = mentions.judge(attempt.before, Cursor(text), attempt.end or len(text))
            if verdict.reason or verdict.provisional:
                return []
        return [(each, text[each.start : each.end]) for each in self._noted]

    def remove_from(self, start: int) -> None:
        """Cut the attempts that end the reply out of its text."""
        if start == self._scanner.length:
            return
        edits = self._scanner.edits
        before = [cut for cut in edits.cuts if cut.end <= start]
        overlapping = [cut.start for cut in edits.cuts[len(before) :]]
        edits.cuts[:] = [*before, Cut(min([start, *overlapping]), self._scanner.length, "", "ask_again")]

    def _end_of(self, attempt: FailedAttempt, text: str) -> int | None:
        """An unreadable one ends with its closer, or with its paragraph if its dialect has none."""
        if attempt.end is None:
            since = max(attempt.stopped_at, self._searched - _LONGEST_CLOSER)
            found = filter(None, (each.search(text, since) for each in attempt.closers or [_BLANK_LINE]))
            attempt.end = min((each.end() for each in found), default=None)
            self._searched = len(text) if attempt.end is None else 0
        return attempt.end

    def _has_prose(self, text: str, start: int, end: int) -> bool:
        return not _NO_PROSE.fullmatch(self._scanner.edits.edit(start, text[start:end]))
