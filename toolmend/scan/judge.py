"""The scanner's decisions. It is always at one of five places, and each has a method that moves on from there.

    at the start    only reasoning has come: invented results and whole-reply calls count here
    in prose        skims to the next marker, then reads a block, or enters a quote or reasoning
    after a block   its result, another block or prose may follow, and may take the block back
    in a quote      waits for the end of a fence, a block quote or a marked result
    in reasoning    waits for its closer

A step that runs out of text raises NeedMore, and is taken again from its beginning once more has come.
"""

import math
from typing import NamedTuple

from toolmend.rules.dialect import Region
from toolmend.scan import invented, reasoning
from toolmend.scan.backlog import Backlog
from toolmend.scan.blocks import Block, BlockReader, Failure
from toolmend.scan.brief import Brief, Refusal
from toolmend.scan.cursor import LOOKBEHIND, Cursor, NeedMore
from toolmend.scan.doubts import Doubts
from toolmend.scan.effort import Effort
from toolmend.scan.index import Kind
from toolmend.scan.ledger import Cut, Ledger
from toolmend.scan.prose import LOOK_CLOSER, Prose
from toolmend.scan.quoting import Quotations, Quoted, enclosed_at, quoted_at, rest_of_line


class _Plain(NamedTuple):
    """`first` says that nothing but reasoning has come yet."""

    first: bool


class _AfterBlock(NamedTuple):
    """`cut` is the block's span, if it was lifted."""

    block: Block
    cut: Cut | None


class _InReasoning(NamedTuple):
    region: Region
    then: _Plain


type _Place = _Plain | _AfterBlock | _InReasoning | Quoted

_AT_START, _IN_PROSE = _Plain(first=True), _Plain(first=False)


class Judge:
    """Moves `backlog.at` through the text, and writes what it decides into `ledger`."""

    def __init__(self, brief: Brief, backlog: Backlog, ledger: Ledger, effort: Effort) -> None:
        self.ledger, self.doubts, self.quotations = ledger, Doubts(), Quotations()
        self.prose = Prose(brief.lexicon, brief.names, self.quotations, self.doubts)
        self.reasoning: list[tuple[int, float]] = []
        self.reasoned = False
        self._brief, self._backlog, self._effort = brief, backlog, effort
        self._place: _Place = _AT_START
        self._prose_seen = False

    @property
    def in_prose(self) -> bool:
        return self._place is _IN_PROSE

    def read(self, cursor: Cursor) -> None:
        """Decide on all of the cursor's text. Raises NeedMore and LimitExceeded."""
        backlog = self._backlog
        while backlog.at < len(cursor.text) or (cursor.final and isinstance(self._place, _AfterBlock)):
            cursor.furthest = 0
            self._step(cursor)
            self._effort.look_ahead(backlog.base + backlog.at, backlog.base + cursor.furthest)

    def _step(self, cursor: Cursor) -> None:
        """Move on by one decision. Nothing changes before the last chance of NeedMore has passed."""
        place = self._place
        self.ledger.reach(self._backlog.base + self._backlog.at)
        if place is _IN_PROSE:
            self._in_prose(cursor)
        elif isinstance(place, Quoted):
            self._in_quote(cursor, place)
        elif isinstance(place, _InReasoning):
            self._in_reasoning(cursor, place)
        else:
            try:
                if isinstance(place, _AfterBlock):
                    self._after_block(cursor, *place)
                else:
                    self._at_start(cursor)
            except NeedMore as more:
                more.safe = 0  # All that stands here may yet be cut.
                raise

    def _move(self, at: int, place: _Place) -> None:
        self._backlog.at, self._place = at, place
        self._prose_seen |= place is _IN_PROSE

    def _at_start(self, cursor: Cursor) -> None:
        at = cursor.skip_space(self._backlog.at)
        reader = BlockReader(self._brief.lexicon, cursor)
        rest = invented.leading_results(cursor, at, self._brief.result_keys)
        found = reader.read(rest, first=True) if rest < len(cursor.text) else None
        is_call = isinstance(found, Block) and not found.objection
        if rest > at and (is_call or not invented.is_data(cursor, rest)):
            self.ledger.strip(self._cut(cursor, self._backlog.at, rest, "fake_results"))
            self._move(rest, _AT_START)
        elif rest == at and found:
            self._settle(cursor, at, found)
        elif not self._reasoning_at(cursor, at, _AT_START):
            self._move(at, _IN_PROSE)

    def _after_block(self, cursor: Cursor, block: Block, cut: Cut | None) -> None:
        """Look at what stands straight after a block: its result, another block, or prose."""
        lexicon, base, since = self._brief.lexicon, self._backlog.base, self._backlog.at
        at = cursor.skip_space(since)
        if cut and (end := invented.marked_result(cursor, at, lexicon.results)):
            cut.results.append(cursor.text[at:end])
            self.doubts.turn_over |= self._brief.result_ends_turn
            self._extend(cursor, cut, end)
            return
        if at == len(cursor.text):
            if cut:
                self._extend(cursor, cut, at)
                self.ledger.hold_until(base + at if cut.closed else math.inf)
            self._backlog.at, self._place = at, _IN_PROSE
            return
        found = BlockReader(lexicon, cursor).read(at, inside=block.left_open)
        if cut:
            self.doubts.turn_over |= bool(cursor.match(block.dialect.ends_turn, at))
            if isinstance(found, Block) or (found and found.broken):
                cut.closed = not self.doubts.maybe_code
            if not found and not block.sealed and "\n" not in cursor.text[since:at]:
                self.ledger.take_back([cut], "its closer is missing, and the line goes on")
            else:
                window = self._brief.draft_window if self._prose_seen and not self.reasoned else 0
                self.ledger.hold_until(base + at + window if cut.closed else math.inf)
        if found:
            self._settle(cursor, at, found, joined=cut is not None)
        else:
            self._move(at, _IN_PROSE)

    def _in_prose(self, cursor: Cursor) -> None:
        backlog, lexicon = self._backlog, self._brief.lexicon
        at, clear = self.prose.skim(cursor.text, backlog.at, backlog.base, cursor.final)
        backlog.at = at
        if at == len(cursor.text):
            return
        if clear != LOOK_CLOSER:
            raise NeedMore(clear)
        self.ledger.reach(backlog.base + at)
        start = lexicon.gate.match(cursor.text, at)
        is_markup = not start or start.lastindex not in (Kind.CLOSER, Kind.QUOTE)
        try:
            self.doubts.pass_closer(cursor, at)
            if is_markup and self._reasoning_at(cursor, at, _IN_PROSE):
                return
            found = BlockReader(lexicon, cursor).read(at) if is_markup else None
        except NeedMore as more:
            more.safe = 0  # All that stands here may yet be cut.
            raise
        if found:
            self._settle(cursor, at, found)
        else:
            enclosed = enclosed_at(cursor, at, lexicon.unscanned.at(cursor.text, at)) if is_markup else None
            self._skip(cursor, at, enclosed or quoted_at(cursor, at, self.prose.trigger) or Quoted("", at + 1))

    def _skip(self, cursor: Cursor, at: int, quoted: Quoted) -> None:
        base = self._backlog.base
        if quoted.until:
            self.quotations.open(base + quoted.resume, quoted.what)
        elif quoted.what:
            self.quotations.inline_code(base + at, cursor.text[at : quoted.resume])
        self.doubts.maybe_code |= quoted.maybe
        self._backlog.at, self._place = quoted.resume, quoted if quoted.until else _IN_PROSE

    def _in_quote(self, cursor: Cursor, quoted: Quoted) -> None:
        backlog, text = self._backlog, cursor.text
        end = quoted.until.search(text, backlog.at) if quoted.until else None
        if end and (cursor.final or end.end() < len(text)):
            self.quotations.close(backlog.base + end.start())
            backlog.at, self._place = end.end(), _IN_PROSE
        elif cursor.final:
            backlog.at = len(text)
        else:
            backlog.at = max(backlog.at, len(text) - LOOKBEHIND)
            raise NeedMore(len(text), None if quoted.wake.search(text, backlog.at) else quoted.wake)

    def _settle(self, cursor: Cursor, at: int, found: Block | Failure, *, joined: bool = True) -> None:
        """Record what was found at `at`. With `joined`, a call takes the blank text before it along."""
        if isinstance(found, Failure):
            self._fail(cursor, at, found)
            return
        self._effort.hold(found.end - at)
        base, cut = self._backlog.base, None
        try:
            if reason := self.doubts.against(found, cursor, at, base=base, sent=self._backlog.clear):
                raise Refusal(reason)
            calls = self._brief.admit(found, len(self.ledger.lifted))
        except Refusal as refusal:
            self.ledger.miss(base + at, base + found.end, found.dialect.name, str(refusal))
            self._prose_seen = True
        else:
            cut = self._cut(cursor, self._backlog.at if joined else at, found.end, found.dialect.name)
            cut.calls, cut.closed = calls, found.closed and not self.doubts.maybe_code
            # Where only some of a block's calls are admitted, its text stays, so that the others are not lost.
            cut.replacement = cut.text if len(calls) < len(found.calls) else ""
            self.ledger.lift(cut)
            self.ledger.hold_until(base + found.following)
        self._move(found.end, _AfterBlock(found, cut))

    def _fail(self, cursor: Cursor, at: int, failure: Failure) -> None:
        self._effort.hold(failure.at - at)
        quoted = rest_of_line(failure.at) if failure.in_string else None
        if failure.fence:
            quoted = quoted_at(cursor, failure.at, self.prose.trigger)
        self._effort.fail()
        base, resume = self._backlog.base, max(failure.at, at + 1)
        self.ledger.miss(base + at, base + resume, failure.dialect, failure.reason)
        self.doubts.broken = failure.broken or self.doubts.broken
        self._move(resume, _IN_PROSE)
        if quoted:
            self._skip(cursor, failure.at, quoted)

    def _cut(self, cursor: Cursor, start: int, end: int, rule: str) -> Cut:
        return Cut(self._backlog.base + start, self._backlog.base + end, cursor.text[start:end], rule)

    def _extend(self, cursor: Cursor, cut: Cut, end: int) -> None:
        cut.text += cursor.text[self._backlog.at : end]
        cut.end, self._backlog.at = self._backlog.base + end, end
        self.ledger.hold_until(cut.end)

    def _reasoning_at(self, cursor: Cursor, at: int, place: _Plain) -> bool:
        """Enter the reasoning that opens at `at`, or leave the one that ends there with no opener."""
        for region in self._brief.lexicon.reasoning.at(cursor.text, at):
            if (place.first or not region.at_start) and (opener := cursor.match(region.open, at)):
                self.reasoning.append((self._backlog.base + opener.end(), math.inf))
                self._move(opener.end(), _InReasoning(region, place))
                return True
            if region.opener_optional and (closer := cursor.match(region.close, at)):
                self._take_back_drafts(cursor, at, closer.end())
                return True
        return False

    def _take_back_drafts(self, cursor: Cursor, at: int, end: int) -> None:
        since = int(self.reasoning[-1][1]) if self.reasoning else 0
        drafts = self.ledger.lifted_since(since)
        if drafts and (late := self.ledger.take_back(drafts, "it is a draft in the model's reasoning")):
            restored = self._cut(cursor, at, end, "drafts")
            restored.replacement = late + restored.text
            self.ledger.cuts.append(restored)
        self.reasoning.append((since, self._backlog.base + at))
        self.reasoned, self.doubts.broken, self.doubts.turn_over = True, (), False
        self._move(end, _AT_START)

    def _in_reasoning(self, cursor: Cursor, place: _InReasoning) -> None:
        backlog = self._backlog
        backlog.at, resume = reasoning.end_of(place.region, cursor, backlog.at)
        if resume is not None:
            self.reasoning[-1] = (self.reasoning[-1][0], backlog.base + backlog.at)
            backlog.at, self._place, self.reasoned = resume, place.then, True
        elif not cursor.final:
            raise reasoning.waiting(place.region, cursor, backlog.at)
