"""Why a model stopped, whatever its protocol calls that."""

from collections.abc import Mapping, Sequence
from enum import Enum

from toolmend.calls import Ending


class FinishReason(Enum):
    STOP = "stop"
    LENGTH = "length"
    CONTENT_FILTER = "content_filter"
    ERROR = "error"


class FinishNames:
    """One protocol's names for each kind of finish. Servers differ in case, so it is ignored."""

    def __init__(self, names: Mapping[FinishReason, Sequence[str]]) -> None:
        self._names = names
        self._finishes = {name.lower(): finish for finish in names for name in names[finish]}

    def read(self, reason: object) -> FinishReason | None:
        """None for a reason that is not known."""
        if not isinstance(reason, str):
            return None
        return self._finishes.get(reason.lower())

    def write(self, finish: FinishReason) -> str:
        """The protocol's own name, which is listed first."""
        return self._names[finish][0]

    def ending(self, reason: object) -> Ending:
        """A complete reply with no reason ended normally. An unknown reason may have cut it short."""
        finish = self.read(reason)
        if reason is None or finish is FinishReason.STOP:
            return Ending.NORMAL
        if finish is FinishReason.ERROR:
            return Ending.BROKEN
        return Ending.CUT
