"""The scanner's state machine.

Theory of operation
-------------------
The machine is always in one of six states, and each has a method that takes one step from there.

    state          what it does                                      goes on to
    at the start   looks for invented results and whole-reply calls  any
    in prose       skims to the next marker                          any but the start
    after a block  adds the next block to the row, or ends the row   after a block, in prose, past the end
    in a quote     waits for the end of a fence, a quote or result   in prose
    in reasoning   waits for its closer                              where it came from
    past the end   drops what the model made up after its call       nothing

A reasoning closer with no opener leads from prose back to the start, since all before it was reasoning.

A step that runs out of text raises NeedMore, and is taken again from its beginning once more has come. So no step
may change anything before its last chance of NeedMore has passed. That is why chunk boundaries never matter.
"""

import math
import re
from dataclasses import dataclass
from enum import Enum, auto

from toolmend.rules.dialect import Region
from toolmend.scan import fake_results, reasoning
from toolmend.scan.blocks import Block, BlockReader, Failure
from toolmend.scan.budget import WorkBudget
from toolmend.scan.buffer import Buffer
from toolmend.scan.config import ScanConfig
from toolmend.scan.cursor import LOOKBEHIND, Cursor, NeedMore
from toolmend.scan.edits import Cut, Edits
from toolmend.scan.index import Kind
from toolmend.scan.lead import Lead
from toolmend.scan.prose import LOOK_CLOSER, Prose
from toolmend.scan.quoting import CODE_FENCE, Quotations, Quoted, enclosed, quoted_at, rest_of_line
from toolmend.scan.rows import Row, Rows
from toolmend.scan.sentences import is_named
from toolmend.scan.vetoes import Vetoes


class _Plain(Enum):
    AT_START = auto()
    IN_PROSE = auto()
    PAST_THE_END = auto()


_AT_START = _Plain.AT_START
_IN_PROSE = _Plain.IN_PROSE


@dataclass(frozen=True)
class _InReasoning:
    region: Region
    then: _Plain


type _State = _Plain | Row | Quoted | _InReasoning


class StateMachine:
    """Moves `buffer.at` through the text, and writes what it decides into `edits`."""

    def __init__(self, config: ScanConfig, buffer: Buffer, edits: Edits, budget: WorkBudget) -> None:
        self.vetoes = Vetoes()
        self.quotations = Quotations()
        self.prose = Prose(config.markers, config.names, self.quotations, self.vetoes)
        self.reasoning: list[reasoning.Stretch] = []
        self.reasoned = False
        self._config = config
        self._markers = config.markers
        self._buffer = buffer
        self._edits = edits
        self._budget = budget
        self._lead = Lead(buffer, self.quotations)
        self._rows = Rows(config, buffer, edits, self.vetoes, self._lead)
        self._state: _State = _AT_START
        self._prose_seen = False

    @property
    def in_prose(self) -> bool:
        return self._state is _IN_PROSE

    def read(self, cursor: Cursor) -> None:
        """Decide on all of the cursor's text. Raises NeedMore and LimitExceeded."""
        buffer = self._buffer
        while buffer.at < len(cursor.text) or (cursor.final and isinstance(self._state, Row)):
            cursor.furthest = 0
            self._step(cursor)
            self._budget.look_ahead(buffer.base + buffer.at, buffer.base + cursor.furthest)

    def _step(self, cursor: Cursor) -> None:
        state = self._state
        self._edits.reach(self._buffer.base + self._buffer.at)
        if state is _IN_PROSE:
            self._in_prose(cursor)
        elif isinstance(state, Quoted):
            self._in_quote(cursor, state)
        elif isinstance(state, _InReasoning):
            self._in_reasoning(cursor, state)
        elif state is _Plain.PAST_THE_END:
            self._past_the_end(cursor)
        else:
            try:
                if isinstance(state, Row):
                    self._after_block(cursor, state)
                else:
                    self._at_start(cursor)
            except NeedMore as more:
                more.safe = 0  # All that stands here may yet be cut.
                raise

    def _move(self, at: int, state: _State) -> None:
        self._buffer.at = at
        self._state = state
        self._prose_seen |= state is _IN_PROSE

    # The states

    def _at_start(self, cursor: Cursor) -> None:
        start = self._buffer.at
        at = cursor.skip_space(start)
        rest = fake_results.leading_results(cursor, at, self._config.fake_results, self._markers)
        if rest > at:
            self._edits.strip(self._cut(cursor, start, rest, "fake_results"))
            self._lead.restart(self._buffer.base + rest)
            self._move(rest, _AT_START)
        elif at < len(cursor.text) and (found := BlockReader(self._markers, cursor).read(at, first=True)):
            self._begin_row(cursor, found, at=at, cut_from=start)
        elif not self._reasoning_at(cursor, at, _AT_START):
            self._move(at, _IN_PROSE)

    def _in_prose(self, cursor: Cursor) -> None:
        buffer = self._buffer
        at, clear = self.prose.skim(cursor.text, buffer.at, buffer.base, cursor.final)
        buffer.at = at
        if at == len(cursor.text):
            return
        if clear != LOOK_CLOSER:
            raise NeedMore(clear)
        self._edits.reach(buffer.base + at)
        start = self._markers.gate.match(cursor.text, at)
        is_markup = not start or start.lastindex not in (Kind.CLOSER, Kind.QUOTE)
        try:
            self.vetoes.pass_closer(cursor, at)
            if is_markup and (self._reasoning_at(cursor, at, _IN_PROSE) or self._markup_at(cursor, at)):
                return
        except NeedMore as more:
            more.safe = 0  # All that stands here may yet be cut.
            raise
        self._skip(cursor, at, quoted_at(cursor, at, self.prose.trigger) or Quoted("", at + 1))

    def _after_block(self, cursor: Cursor, row: Row) -> None:
        end = self._buffer.at
        following = at = cursor.skip_space(end)
        if cursor.peek(following) in (",", ";"):
            at = cursor.skip_space(following + 1)
        found = None
        if at < len(cursor.text) and not fake_results.ends_with_turn_token(row.last, self._markers):
            found = BlockReader(self._markers, cursor).read(at, inside=row.last.left_open)
        if isinstance(found, Block):
            self._add(row, cursor, found, at=at, cut_from=end if row.last_cut else at)
            return
        failure = found if at == following else None
        sequel = self._rows.sequel(row, cursor, failure)
        if failure:
            self._fail(cursor, at, failure)
        else:
            self._move(following, _IN_PROSE)
        if self._rows.end(row, cursor, end, sequel) and sequel.runs_on:
            self._move(end, _Plain.PAST_THE_END)

    def _in_quote(self, cursor: Cursor, quoted: Quoted) -> None:
        buffer = self._buffer
        text = cursor.text
        end = quoted.until.search(text, buffer.at) if quoted.until else None
        if end and (cursor.final or end.end() < len(text)):
            buffer.at = end.end()
            self._state = self._past_closer(quoted, end)
        elif cursor.final:
            buffer.at = len(text)
        else:
            buffer.at = max(buffer.at, len(text) - LOOKBEHIND)
            raise NeedMore(len(text), None if quoted.wake.search(text, buffer.at) else quoted.wake)

    def _in_reasoning(self, cursor: Cursor, state: _InReasoning) -> None:
        buffer = self._buffer
        buffer.at, resume = reasoning.end_of(state.region, cursor, buffer.at)
        if resume is not None:
            self.reasoning[-1] = self.reasoning[-1]._replace(end=buffer.base + buffer.at)
            self.reasoned = True
            self._lead.restart(buffer.base + resume)
            self._move(resume, state.then)
        elif not cursor.final:
            raise reasoning.waiting(state.region, cursor, buffer.at)

    def _past_the_end(self, cursor: Cursor) -> None:
        buffer = self._buffer
        self._edits.drop_rest(buffer.base + buffer.at, cursor.text[buffer.at :])
        buffer.at = len(cursor.text)

    # The transitions

    def _markup_at(self, cursor: Cursor, at: int) -> bool:
        """Move past the block, the turn's token or the result that starts at `at`, if one does."""
        marker_end = fake_results.turn_marker_end(cursor, at, self._markers)
        ends_turn = bool(marker_end) and not is_named(cursor, at, marker_end)
        if ends_turn and self._edits.lifted:
            self._move(at, _Plain.PAST_THE_END)
            return True
        found = BlockReader(self._markers, cursor).read(at)
        if isinstance(found, Block) or (found and not marker_end):
            self._begin_row(cursor, found, at=at, cut_from=at)
            return True
        for region in self._markers.unscanned.at(cursor.text, at):
            opener = cursor.match(region.open, at)
            if opener and not self._passes_named(cursor, region, opener):
                self.vetoes.turn_over |= ends_turn and self.vetoes.called
                self._skip(cursor, at, enclosed(region, opener.end()))
            if opener:
                return True
        if ends_turn:
            self.vetoes.turn_over |= self.vetoes.called or self._lead.has_words(self._buffer.base + at)
        return False

    def _reasoning_at(self, cursor: Cursor, at: int, state: _Plain) -> bool:
        """Enter the reasoning that opens at `at`, or leave the one that ends there with no opener."""
        for region in self._markers.reasoning.at(cursor.text, at):
            may_open = state is _AT_START or not region.at_start
            if may_open and (opener := cursor.match(region.open, at)):
                if region.at_start or not self._passes_named(cursor, region, opener):
                    self.reasoning.append(reasoning.Stretch(self._buffer.base + opener.end(), math.inf))
                    self._move(opener.end(), _InReasoning(region, state))
                return True
            if region.opener_optional and (closer := cursor.match(region.close, at)):
                if is_named(cursor, at, closer.end(), closer=True):
                    self._move(closer.end(), _IN_PROSE)
                else:
                    self._take_back_drafts(cursor, at, closer.end())
                return True
        return False

    def _passes_named(self, cursor: Cursor, region: Region, opener: re.Match[str]) -> bool:
        """Move past an opener that a sentence only names."""
        if not is_named(cursor, opener.start(), opener.end()):
            return False
        self._lead.name(region)
        self._move(opener.end(), _IN_PROSE)
        return True

    def _take_back_drafts(self, cursor: Cursor, at: int, end: int) -> None:
        since = int(self.reasoning[-1].end) if self.reasoning else 0
        drafts = self._edits.lifted_since(since)
        if late := self._edits.take_back(drafts, "it is a draft in the model's reasoning"):
            restored = self._cut(cursor, at, end, "drafts")
            restored.replacement = late + restored.text
            self._edits.cuts.append(restored)
        self.reasoning.append(reasoning.Stretch(since, self._buffer.base + at))
        self.reasoned = True
        self.vetoes.forget_calls()
        self._edits.failed.clear()
        self._lead.restart(self._buffer.base + end)
        self._move(end, _AT_START)

    def _begin_row(self, cursor: Cursor, found: Block | Failure, *, at: int, cut_from: int) -> None:
        if isinstance(found, Failure):
            self._fail(cursor, at, found)
            return
        may_be_a_draft = self._prose_seen and not self.reasoned
        row = self._rows.begin(at, found, self._config.draft_window if may_be_a_draft else 0)
        self._add(row, cursor, found, at=at, cut_from=cut_from)

    def _add(self, row: Row, cursor: Cursor, block: Block, *, at: int, cut_from: int) -> None:
        self._budget.hold(block.end - at)
        self._rows.add(row, cursor, block, at=at, cut_from=cut_from)
        self._move(block.end, row)

    def _fail(self, cursor: Cursor, at: int, failure: Failure) -> None:
        self._budget.hold(failure.at - at)
        quoted = rest_of_line(failure.at) if failure.in_string else None
        if failure.fence:
            quoted = quoted_at(cursor, failure.at, self.prose.trigger)
        self._budget.fail()
        self._rows.fail(at, failure)
        self.vetoes.broken = failure.broken or self.vetoes.broken
        self._move(max(failure.at, at + 1), _IN_PROSE)
        if quoted:
            self._skip(cursor, failure.at, quoted)

    def _skip(self, cursor: Cursor, at: int, quoted: Quoted) -> None:
        base = self._buffer.base
        if quoted.until:
            self.quotations.open(base + quoted.resume, quoted.what)
        elif quoted.what:
            self.quotations.inline_code(base + at, cursor.text[at : quoted.resume])
        self.vetoes.maybe_code |= quoted.maybe
        self._move(quoted.resume, quoted if quoted.until else _IN_PROSE)

    def _past_closer(self, quoted: Quoted, closer: re.Match[str]) -> _State:
        base = self._buffer.base
        if quoted.what == CODE_FENCE:
            if closer["label"]:
                return quoted._replace(inner_fences=quoted.inner_fences + 1)
            if quoted.inner_fences:
                return quoted._replace(inner_fences=quoted.inner_fences - 1)
            self.quotations.pass_fence(quoted.label, base + closer.end())
        self.quotations.close(base + closer.start())
        return _IN_PROSE

    def _cut(self, cursor: Cursor, start: int, end: int, rule: str) -> Cut:
        return Cut(self._buffer.base + start, self._buffer.base + end, cursor.text[start:end], rule)
