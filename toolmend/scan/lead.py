"""The prose that leads up to the next call, put together only when a call comes."""

from toolmend.rules.dialect import Region
from toolmend.scan.buffer import Buffer
from toolmend.scan.mentions import MENTION, Surroundings
from toolmend.scan.quoting import Quotations

_MOST_CARRIED = 2000
_WORDS_REACH = 32


class Lead:
    """Positions count from the start of the reply."""

    def __init__(self, buffer: Buffer, quotations: Quotations) -> None:
        self._buffer = buffer
        self._quotations = quotations
        self._start = 0
        self._last_block_end = 0
        self._carried = ""  # The prose before `_start`, if only a mention stands between.
        self._named: dict[Region, None] = {}

    def restart(self, position: int) -> None:
        """Nothing before `position` bears on a later call."""
        self._start = position
        self._carried = ""
        self._named.clear()
        self._quotations.fence_label = None

    def pass_call(self, end: int) -> None:
        self.restart(end)
        self._last_block_end = end

    def pass_mention(self, around: Surroundings, end: int) -> None:
        self._carried = around.prose[-_MOST_CARRIED:] + MENTION
        self._start = self._last_block_end = end

    def name(self, region: Region) -> None:
        """Note an opener that seems to be only named."""
        self._named[region] = None

    def since_last_block(self, position: int) -> str:
        return self._buffer.between(self._last_block_end, position)

    def has_words(self, position: int) -> bool:
        """Whether prose, and not only markup, stands just before `position`."""
        before = self._buffer.between(max(self._start, position - _WORDS_REACH), position).rstrip()
        return bool(before) and not before.endswith(">")

    def surroundings(self, position: int, *, marked: bool) -> Surroundings:
        fence_end = self._quotations.fence_end
        if fence_end > self._start:
            prose = "." + self._buffer.between(fence_end, position)  # A fence ends a sentence.
        else:
            prose = self._carried + self._buffer.between(self._start, position)
        return Surroundings(prose, marked, tuple(self._named), self._quotations.fence_label)
