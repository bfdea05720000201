"""The limits that keep a scan's time and memory in proportion to the text. Each raises LimitExceeded."""

from toolmend.calls import LimitExceeded

_MOST_FAILURES = 5000
_USUAL_LOOK_AHEAD = 256
_IN_VAIN_AT_FIRST = 100_000
_IN_VAIN_PER_CHARACTER = 8


class WorkBudget:
    """For one text. Only finished decisions are counted, so it makes no difference how the text was cut."""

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
