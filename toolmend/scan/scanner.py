"""The incremental scanner. Feed it a reply's text in any pieces: its ledger comes out the same.

Prose is passed over once. At a marker, the grammars read on as far as the text goes; if that is not far enough they
are run again later, under a budget that grows with the text and so keeps the whole scan linear.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from toolmend.calls import Call, LimitExceeded
from toolmend.rules.dialect import Region
from toolmend.rules.provider import Limits
from toolmend.scan import invented
from toolmend.scan.blocks import Block, BlockReader, Failure, Wrapper
from toolmend.scan.cursor import LOOKBEHIND, Cursor, NeedMore
from toolmend.scan.ledger import Cut, Ledger
from toolmend.scan.lexicon import Lexicon
from toolmend.scan.names import Names
from toolmend.scan.quoting import Quoted, enclosed_at, quoted_at, rest_of_line, shown_as

_REREAD_AT_FIRST = 32_000
_REREAD_PER_CHARACTER = 3
_MOST_FAILURES = 5000


class Refusal(Exception):
    """Why a well-formed block must stay text."""


@dataclass(frozen=True)
class Brief:
    """What to look for. `admit` turns a block into calls, given how many came before, or raises Refusal."""

    lexicon: Lexicon
    names: Names
    admit: Callable[[Block, int], list[Call]]
    limits: Limits
    result_keys: tuple[str, ...] = ()
    draft_window: int = 0


class Scanner:
    """All positions that it gives out count characters from the start of the text."""

    def __init__(self, brief: Brief, *, streaming: bool = True) -> None:
        self.ledger = Ledger(streaming)
        self.length = 0
        self.reasoning: list[tuple[int, float]] = []
        self.quoted: list[tuple[int, float, str]] = []
        self.stopped = ""
        self.reasoned = False
        self._brief = brief
        self._trigger = brief.lexicon.trigger(brief.names.starts)
        # The buffer starts at `_base`, with a line break before the text so that it starts a line.
        self._pieces, self._base, self._at = ["\n"], -1, 1
        self._clear = 0
        self._wake: re.Pattern[str] | None = None
        self._flowing, self._budget, self._failures = False, _REREAD_AT_FIRST, 0
        self._first, self._prose_seen = True, False
        self._after: tuple[Block, Cut | None] | None = None
        self._inside: Region | re.Pattern[str] | None = None
        self._broken: tuple[Wrapper, ...] = ()
        self._turn_over = self._maybe_code = False
        self._holes: list[int] = []

    @property
    def settled(self) -> int:
        """The text before this position is final, as the ledger edits it."""
        return int(min(self._clear, self.ledger.held_from))

    def feed(self, text: str) -> None:
        self.length += len(text)
        if self.stopped:
            self._release(self.length)
            return
        self._pieces.append(text)
        self._budget += _REREAD_PER_CHARACTER * len(text)
        unread = max(0, self.length - len(text) - self._base - self._at - 2 * LOOKBEHIND)
        if self._wake and self._wake.search(text):
            self._wake, self._flowing = None, False
        if unread > self._brief.limits.held_bytes or (not self._wake and self._budget >= unread):
            self._budget -= unread
            self._run(final=False)
        elif self._flowing:
            self._release(self.length)

    def flush(self) -> None:
        """Decide what is undecided, as at the end of the text. More text may follow all the same."""
        if not self.stopped:
            self._run(final=True)

    def hole(self) -> None:
        """Note that some text was lost here, so that no call is read across it."""
        self._holes.append(self.length)

    def _release(self, position: int) -> None:
        self._clear = max(self._clear, position)
        self.ledger.reach(self._clear)

    def _run(self, final: bool) -> None:
        text = "".join(self._pieces)
        cursor = Cursor(text, final, self._brief.names, self._brief.limits.depth)
        self._wake, self._flowing = None, False
        try:
            try:
                while self._at < len(text) or (final and self._after):
                    self._step(cursor)
                self._release(self._base + len(text))
            except NeedMore as more:
                self._check_size(len(text) - self._at)
                self._wake, self._flowing = more.wake, bool(more.wake) and more.safe == len(text)
                self._release(self._base + max(self._at, more.safe))
        except LimitExceeded as limit:
            self.stopped, self._pieces = str(limit), []
            self._release(self.length)
            return
        passed = max(0, self._at - LOOKBEHIND)
        self._pieces, self._base, self._at = [text[passed:]], self._base + passed, self._at - passed

    def _check_size(self, size: int) -> None:
        if size > (limit := self._brief.limits.held_bytes):
            raise LimitExceeded(f"limits.held_bytes: what may be a call is longer than {limit} characters")

    def _step(self, cursor: Cursor) -> None:
        """Move on by one decision. Nothing changes before the last chance of NeedMore has passed."""
        self.ledger.reach(self._base + self._at)
        if isinstance(self._inside, Region):
            self._in_reasoning(cursor, self._inside)
        elif self._inside:
            self._in_quote(cursor, self._inside)
        elif self._first or self._after:
            try:
                if self._after:
                    self._after_block(cursor, *self._after)
                else:
                    self._at_start(cursor)
            except NeedMore as more:
                raise NeedMore(wake=more.wake) from None
        else:
            self._at = self._trigger.find(cursor.text, self._at)
            if self._at < len(cursor.text):
                self.ledger.reach(self._base + self._at)
                self._at_trigger(cursor, self._at)

    def _at_start(self, cursor: Cursor) -> None:
        at = cursor.skip_space(self._at)
        reader = BlockReader(self._brief.lexicon, cursor)
        rest = invented.leading_results(cursor, at, self._brief.result_keys)
        found = reader.read(rest, first=True) if rest < len(cursor.text) else None
        is_call = isinstance(found, Block) and not found.objection
        if rest > at and (is_call or not invented.is_data(cursor, rest)):
            self.ledger.strip(self._cut(cursor, self._at, rest, "fake_results"))
            self._at = rest
            return
        if rest == at and found:
            self._settle(cursor, at, found)
        elif not self._reasoning_at(cursor, at, first=True):
            self._at, self._first, self._prose_seen = at, False, True

    def _after_block(self, cursor: Cursor, block: Block, cut: Cut | None) -> None:
        """Look at what stands straight after a block: its result, another block, or prose."""
        at, lexicon = cursor.skip_space(self._at), self._brief.lexicon
        if cut and (end := invented.marked_result(cursor, at, lexicon.results)):
            cut.results.append(cursor.text[at:end])
            self._extend(cursor, cut, end)
            return
        if at == len(cursor.text):
            if cut:
                self._extend(cursor, cut, at)
                self.ledger.hold_until(self._base + at if cut.closed else math.inf)
            self._at, self._after = at, None
            return
        found = BlockReader(lexicon, cursor).read(at, inside=block.left_open)
        turn_over = bool(cut and cursor.match(block.dialect.ends_turn, at))
        if cut:
            if isinstance(found, Block) or (found and found.broken):
                cut.closed = not self._maybe_code
            if not found and not block.sealed and "\n" not in cursor.text[self._at : at]:
                self.ledger.take_back([cut], "its closer is missing, and the line goes on")
            else:
                window = self._brief.draft_window if self._prose_seen and not self.reasoned else 0
                self.ledger.hold_until(self._base + at + window if cut.closed else math.inf)
        self._turn_over |= turn_over
        if found:
            self._settle(cursor, at, found, joined=cut is not None)
        else:
            self._at, self._after, self._prose_seen = at, None, True

    def _at_trigger(self, cursor: Cursor, at: int) -> None:
        try:
            if any(cursor.match(closer, at) for wrapper in self._broken for closer in wrapper.closers):
                self._broken = ()
            if self._reasoning_at(cursor, at, first=False):
                return
            found = BlockReader(self._brief.lexicon, cursor).read(at)
        except NeedMore as more:
            raise NeedMore(wake=more.wake) from None
        if found:
            self._settle(cursor, at, found)
        else:
            enclosed = enclosed_at(cursor, at, self._brief.lexicon.unscanned.at(cursor.text, at))
            self._skip(at, enclosed or quoted_at(cursor, at, self._trigger))

    def _skip(self, at: int, quoted: Quoted | None) -> None:
        if quoted and quoted.until:
            self.quoted.append((self._base + quoted.resume, math.inf, quoted.what))
        elif quoted and quoted.what:
            self.quoted.append((self._base + at, self._base + quoted.resume, quoted.what))
        self._maybe_code |= bool(quoted and quoted.maybe)
        self._at, self._inside = (quoted.resume, quoted.until) if quoted else (at + 1, None)

    def _settle(self, cursor: Cursor, at: int, found: Block | Failure, *, joined: bool = True) -> None:
        """Record what was found at `at`. With `joined`, a call takes the blank text before it along."""
        base = self._base
        if isinstance(found, Failure):
            self._check_size(found.at - at)
            quoted = rest_of_line(found.at) if found.in_string else None
            if found.fence:
                quoted = quoted_at(cursor, found.at, self._trigger)
            if self._failures == _MOST_FAILURES:
                raise LimitExceeded(f"more than {_MOST_FAILURES} spans started like a call and were none")
            self._failures += 1
            self.ledger.miss(base + at, base + max(found.at, at + 1), found.dialect, found.reason)
            self._at, self._broken = max(found.at, at + 1), found.broken or self._broken
            self._first, self._after, self._prose_seen = False, None, True
            if quoted:
                self._skip(found.at, quoted)
            return
        self._check_size(found.end - at)
        cut = None
        try:
            calls = self._admit(cursor, at, found)
        except Refusal as refusal:
            self.ledger.miss(base + at, base + found.end, found.dialect.name, str(refusal))
            self._prose_seen = True
        else:
            cut = self._cut(cursor, self._at if joined else at, found.end, found.dialect.name)
            cut.calls, cut.closed = calls, found.closed and not self._maybe_code
            # Where only some of a block's calls are admitted, its text stays, so that the others are not lost.
            cut.replacement = cut.text if len(calls) < len(found.calls) else ""
            self.ledger.lift(cut)
            self.ledger.hold_until(base + found.following)
        self._at, self._first, self._after = found.end, False, (found, cut)

    def _admit(self, cursor: Cursor, at: int, block: Block) -> list[Call]:
        if self._broken:
            # Up to a broken call's closer, what looks like another call may be part of its arguments.
            if not any(cursor.match(each.open, at) for wrapper in self._broken for each in wrapper.dialects):
                raise Refusal("it may be part of the broken call before it")
            self._broken = ()
        if block.objection:
            raise Refusal(block.objection)
        if shown := shown_as(cursor, at, block.end, block.following, marked=block.marked):
            raise Refusal(shown)
        if self._base + at < self._clear:
            raise Refusal("its start has gone out as text already")
        if self._turn_over:
            raise Refusal("it follows a result that the model made up")
        if any(self._base + at < hole < self._base + block.end for hole in self._holes):
            raise Refusal("an event in the middle of it was unreadable")
        return self._brief.admit(block, len(self.ledger.lifted))

    def _cut(self, cursor: Cursor, start: int, end: int, rule: str) -> Cut:
        return Cut(self._base + start, self._base + end, cursor.text[start:end], rule)

    def _extend(self, cursor: Cursor, cut: Cut, end: int) -> None:
        cut.text += cursor.text[self._at : end]
        cut.end, self._at = self._base + end, end
        self.ledger.hold_until(cut.end)

    def _reasoning_at(self, cursor: Cursor, at: int, *, first: bool) -> bool:
        """Enter the reasoning that opens at `at`, or leave the one that ends there with no opener."""
        for region in self._brief.lexicon.reasoning.at(cursor.text, at):
            if (first or not region.at_start) and (opener := cursor.match(region.open, at)):
                self._at, self._inside = opener.end(), region
                self.reasoning.append((self._base + opener.end(), math.inf))
                return True
            if region.opener_optional and (closer := cursor.match(region.close, at)):
                self._take_back_drafts(cursor, at, closer.end())
                return True
        return False

    def _take_back_drafts(self, cursor: Cursor, at: int, end: int) -> None:
        since = int(self.reasoning[-1][1]) if self.reasoning else 0
        drafts = [cut for cut in self.ledger.lifted if cut.start >= since]
        if drafts and (late := self.ledger.take_back(drafts, "it is a draft in the model's reasoning")):
            restored = self._cut(cursor, at, end, "drafts")
            restored.replacement = late + restored.text
            self.ledger.cuts.append(restored)
        self.reasoning.append((since, self._base + at))
        self._at, self._first, self._broken, self._turn_over, self.reasoned = end, True, (), False, True

    def _in_reasoning(self, cursor: Cursor, region: Region) -> None:
        text, partial = cursor.text, not cursor.final
        ends = [template.finder(partial=partial).search(text, self._at) for template in (region.close, region.until)]
        close, until = (end.start() if end else len(text) for end in ends)
        end = ends[0] if close <= until else ends[1]
        self._at = min(close, until)
        if not end or (partial and end.end() == len(text)):
            if self._at < len(text):
                raise NeedMore(until)
            return
        self.reasoning[-1] = (self.reasoning[-1][0], self._base + self._at)
        self._at, self._inside, self.reasoned = end.end() if close <= until else until, None, True

    def _in_quote(self, cursor: Cursor, until: re.Pattern[str]) -> None:
        text = cursor.text
        end = until.search(text, self._at)
        if end and (cursor.final or end.end() < len(text)):
            self._at, self._inside = end.end(), None
            self.quoted[-1] = (self.quoted[-1][0], self._base + end.start(), self.quoted[-1][2])
        elif cursor.final:
            self._at = len(text)
        else:
            self._at = max(self._at, len(text) - LOOKBEHIND)
            raise NeedMore(len(text))
