"""The incremental scanner. Feed it a reply's text in any pieces: its edits come out the same.

This file says when to read and how much may go out; `states.py` says what the text means. Prose is passed over once.
At a marker, the grammars read on as far as the text goes; if that is not far enough they are run again later, when
the buffer says so.
"""

import re

from toolmend.calls import LimitExceeded
from toolmend.scan.buffer import Buffer, WorkBudget
from toolmend.scan.config import ScanConfig
from toolmend.scan.cursor import Cursor, NeedMore
from toolmend.scan.edits import Edits
from toolmend.scan.prose import LOOK_CLOSER, SHORT
from toolmend.scan.reasoning import Stretch
from toolmend.scan.states import StateMachine

ALWAYS = re.compile("")


class Scanner:
    """All positions that it gives out count characters from the start of the text.

    With `streaming` off, nothing is read before `flush`. `stopped` names the limit past which the rest is not read.
    """

    def __init__(self, config: ScanConfig, *, streaming: bool = True) -> None:
        self.edits = Edits()
        self.length = 0
        self.stopped = ""
        self._config = config
        self._streaming = streaming
        self._pieces: list[str] = []
        self._most_kept = config.limits.held_bytes
        self._buffer = Buffer()
        self._budget = WorkBudget(config.limits.held_bytes)
        self._states = StateMachine(config, self._buffer, self.edits, self._budget, streaming=streaming)
        self._skim = self._states.prose.skim
        self._skimming = False  # In prose, with next to nothing buffered.

    @property
    def text(self) -> str:
        """All that was fed, up to about `limits.held_bytes`."""
        self._pieces = ["".join(self._pieces)]
        return self._pieces[0]

    @property
    def settled(self) -> int:
        """The text before this position is final, as `edits` changes it."""
        held = self.edits.provisional
        return min(self._buffer.clear, held[0].start) if held else self._buffer.clear

    @property
    def quoted(self) -> list[tuple[int, float, str]]:
        """The start, end and kind of each quotation that may hold something like a call."""
        return self._states.quotations.spans

    @property
    def reasoning(self) -> list[Stretch]:
        """The start and end of each stretch of reasoning in the text."""
        return self._states.reasoning

    def is_plain_from(self, start: int) -> bool:
        """A quick and partial test: all the text is settled, and nothing is cut or in doubt from `start` on."""
        edits = self.edits
        if self._buffer.clear < self.length or edits.provisional or edits.failed:
            return False
        return not edits.cuts or edits.cuts[-1].end <= start

    def alarm(self) -> re.Pattern[str]:
        """Until the next `feed`, each further piece in which this finds nothing is plain, and may be fed later."""
        is_idle = self._skimming and self._buffer.at == len(self._buffer.text)
        if is_idle and not (self.edits.provisional or self.edits.failed):
            return self._states.prose.trigger.first_letters
        return ALWAYS

    def feed(self, text: str) -> bool:
        """Returns whether the text is plain from the start of this piece on."""
        start = self.length
        self.length += len(text)
        if start < self._most_kept:
            self._pieces.append(text)
        buffer = self._buffer
        if self._skimming:
            buffer.text += text
            buffer.at, clear = self._skim(buffer.text, buffer.at, buffer.base, False)
            if clear == LOOK_CLOSER:
                self._run(final=False)
            else:
                self._release(buffer.base + clear)
                if buffer.at > SHORT:
                    buffer.forget()
        elif self.stopped:
            self._release(self.length)
        elif not self._streaming:
            buffer.later.append(text)
        elif buffer.add(text, self.length, self._most_kept):
            self._run(final=False)
        elif buffer.flowing:
            self._release(self.length)
        return self.is_plain_from(start)

    def flush(self) -> None:
        """Decide what is undecided, as at the end of the text. More text may follow all the same."""
        if not self.stopped:
            self._run(final=True)

    def finish(self) -> None:
        """No more text will come, so it is known whether its calls are made or only shown."""
        self.flush()
        self._states.groups.end_reply(self.length)

    def hole(self) -> None:
        """Note that some text was lost here, so that no call is read across it."""
        self._states.vetoes.holes.append(self.length)

    def _release(self, position: int) -> None:
        if position > self._buffer.clear:
            self._buffer.clear = position
        if self.edits.provisional:
            self._states.groups.reach(self._buffer.clear)

    def _run(self, final: bool) -> None:
        buffer = self._buffer
        self._skimming = False
        text = buffer.gather()
        config = self._config
        cursor = Cursor(text, final, config.names, config.limits.depth, config.forced)
        try:
            self._release(buffer.base + self._read(cursor))
        except LimitExceeded as limit:
            self.stopped = str(limit)
            self._states.stop()
            buffer.text = ""
            self._release(self.length)
            return
        short = not buffer.wake and len(text) - buffer.at <= SHORT
        self._skimming = self._streaming and short and self._states.in_prose
        buffer.forget()

    def _read(self, cursor: Cursor) -> int:
        """Returns how much of the cursor's text can hold no call that is still undecided."""
        buffer = self._buffer
        end = len(cursor.text)
        try:
            self._states.read(cursor)
        except NeedMore as more:
            self._budget.hold(end - buffer.at)
            buffer.wait_for(more)
            return max(buffer.at, more.safe)
        return end
