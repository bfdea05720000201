"""The incremental scanner. Feed it a reply's text in any pieces: its ledger comes out the same.

This file says when to read and how much may go out; `judge.py` says what the text means. Prose is passed over once.
At a marker, the grammars read on as far as the text goes; if that is not far enough they are run again later, when
the backlog says so.
"""

from toolmend.calls import LimitExceeded
from toolmend.scan.backlog import Backlog
from toolmend.scan.brief import Brief, Refusal
from toolmend.scan.cursor import Cursor, NeedMore
from toolmend.scan.effort import Effort
from toolmend.scan.judge import Judge
from toolmend.scan.ledger import Ledger
from toolmend.scan.prose import LOOK_CLOSER, SHORT

__all__ = ["Brief", "Refusal", "Scanner"]


class Scanner:
    """All positions that it gives out count characters from the start of the text.

    With `streaming` off, nothing is read before `flush`. `stopped` names the limit past which the rest is not read.
    """

    def __init__(self, brief: Brief, *, streaming: bool = True) -> None:
        self.ledger = Ledger(streaming)
        self.length = 0
        self.stopped = ""
        self._brief, self._streaming = brief, streaming
        self._backlog, self._effort = Backlog(), Effort(brief.limits.held_bytes)
        self._judge = Judge(brief, self._backlog, self.ledger, self._effort)
        self._skim = self._judge.prose.skim
        self._skimming = False  # In prose, with next to no backlog.

    @property
    def settled(self) -> int:
        """The text before this position is final, as the ledger edits it."""
        held = self.ledger.provisional
        return min(self._backlog.clear, held[0].start) if held else self._backlog.clear

    @property
    def quoted(self) -> list[tuple[int, float, str]]:
        """The start, end and kind of each quotation that may hold something like a call."""
        return self._judge.quotations.spans

    @property
    def reasoning(self) -> list[tuple[int, float]]:
        """The start and end of each stretch of reasoning in the text."""
        return self._judge.reasoning

    @property
    def reasoned(self) -> bool:
        """Whether the model has done its reasoning. Set it if that came apart from the text."""
        return self._judge.reasoned

    @reasoned.setter
    def reasoned(self, value: bool) -> None:
        self._judge.reasoned = value

    def feed(self, text: str) -> None:
        self.length += len(text)
        backlog = self._backlog
        if self._skimming:
            backlog.text += text
            backlog.at, clear = self._skim(backlog.text, backlog.at, backlog.base, False)
            if clear != LOOK_CLOSER:
                self._release(backlog.base + clear)
                if backlog.at > SHORT:
                    backlog.forget()
                return
            self._run(final=False)
        elif self.stopped:
            self._release(self.length)
        elif not self._streaming:
            backlog.later.append(text)
        elif backlog.add(text, self.length, self._brief.limits.held_bytes):
            self._run(final=False)
        elif backlog.flowing:
            self._release(self.length)

    def flush(self) -> None:
        """Decide what is undecided, as at the end of the text. More text may follow all the same."""
        if not self.stopped:
            self._run(final=True)

    def hole(self) -> None:
        """Note that some text was lost here, so that no call is read across it."""
        self._judge.doubts.holes.append(self.length)

    def _release(self, position: int) -> None:
        if position > self._backlog.clear:
            self._backlog.clear = position
        if self.ledger.provisional:
            self.ledger.reach(self._backlog.clear)

    def _run(self, final: bool) -> None:
        backlog, self._skimming = self._backlog, False
        text = backlog.gather()
        try:
            self._release(backlog.base + self._read(Cursor(text, final, self._brief.names, self._brief.limits.depth)))
        except LimitExceeded as limit:
            self.stopped, backlog.text = str(limit), ""
            self._release(self.length)
            return
        short = not backlog.wake and len(text) - backlog.at <= SHORT
        self._skimming = self._streaming and short and self._judge.in_prose
        backlog.forget()

    def _read(self, cursor: Cursor) -> int:
        """Returns how much of the cursor's text can hold no call that is still undecided."""
        backlog, end = self._backlog, len(cursor.text)
        try:
            self._judge.read(cursor)
        except NeedMore as more:
            self._effort.hold(end - backlog.at)
            backlog.wait_for(more)
            return max(backlog.at, more.safe)
        return end
