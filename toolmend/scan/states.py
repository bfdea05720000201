"""The scanner's decisions. It is always at one of six places, and each has a method that moves on from there.

    at the start    only reasoning has come: invented results and whole-reply calls count here
    in prose        skims to the next marker, then reads a block, or enters a quote or reasoning
    after a block   its result, another block or prose may follow, and may take the block back
    in a quote      waits for the end of a fence, a block quote or a marked result
    in reasoning    waits for its closer
    past the end    the model went on after a call with a result or a turn of its own, and all of it is dropped

A step that runs out of text raises NeedMore, and is taken again from its beginning once more has come.
"""

import math
from typing import NamedTuple

from toolmend.rules.dialect import Region
from toolmend.scan import fake_results, mentions, reasoning
from toolmend.scan.blocks import Block, BlockReader, Failure
from toolmend.scan.budget import WorkBudget
from toolmend.scan.buffer import Buffer
from toolmend.scan.config import Refusal, ScanConfig
from toolmend.scan.cursor import LOOKBEHIND, Cursor, NeedMore
from toolmend.scan.edits import Cut, Edits
from toolmend.scan.index import Kind
from toolmend.scan.lead import Lead
from toolmend.scan.prose import LOOK_CLOSER, Prose
from toolmend.scan.quoting import CODE_FENCE, Quotations, Quoted, enclosed, quoted_at, rest_of_line
from toolmend.scan.sentences import is_named, is_unfinished, last_line
from toolmend.scan.vetoes import Vetoes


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


class _PastTheEnd:
    pass


type _Place = _PastTheEnd | _Plain | _AfterBlock | _InReasoning | Quoted

_AT_START, _IN_PROSE = _Plain(first=True), _Plain(first=False)


class StateMachine:
    """Moves `backlog.at` through the text, and writes what it decides into `ledger`."""

    def __init__(self, config: ScanConfig, buffer: Buffer, edits: Edits, budget: WorkBudget) -> None:
        self.edits, self.vetoes, self.quotations = edits, Vetoes(), Quotations()
        self.prose = Prose(config.markers, config.names, self.quotations, self.vetoes)
        self.reasoning: list[tuple[int, float]] = []
        self.reasoned = False
        self._config, self._buffer, self._budget = config, buffer, budget
        self._place: _Place = _AT_START
        self._prose_seen = self._prose_seen_before_row = False
        self._lead = Lead(buffer, self.quotations)
        self._row: list[Cut] = []  # The lifted blocks since the last prose.
        self._around = mentions.Surroundings()  # What came before them.

    @property
    def in_prose(self) -> bool:
        return self._place is _IN_PROSE

    def read(self, cursor: Cursor) -> None:
        """Decide on all of the cursor's text. Raises NeedMore and LimitExceeded."""
        buffer = self._buffer
        while buffer.at < len(cursor.text) or (cursor.final and isinstance(self._place, _AfterBlock)):
            cursor.furthest = 0
            self._step(cursor)
            self._budget.look_ahead(buffer.base + buffer.at, buffer.base + cursor.furthest)

    def _step(self, cursor: Cursor) -> None:
        """Move on by one decision. Nothing changes before the last chance of NeedMore has passed."""
        place = self._place
        self.edits.reach(self._buffer.base + self._buffer.at)
        if place is _IN_PROSE:
            self._in_prose(cursor)
        elif isinstance(place, Quoted):
            self._in_quote(cursor, place)
        elif isinstance(place, _InReasoning):
            self._in_reasoning(cursor, place)
        elif isinstance(place, _PastTheEnd):
            self.edits.drop_rest(self._buffer.base + self._buffer.at, cursor.text[self._buffer.at :])
            self._buffer.at = len(cursor.text)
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
        self._buffer.at, self._place = at, place
        self._prose_seen |= place is _IN_PROSE

    def _at_start(self, cursor: Cursor) -> None:
        markers = self._config.markers
        at = cursor.skip_space(self._buffer.at)
        rest = fake_results.leading_results(cursor, at, self._config.fake_results, markers)
        if rest > at:
            self.edits.strip(self._cut(cursor, self._buffer.at, rest, "fake_results"))
            self._lead.restart(self._buffer.base + rest)
            self._move(rest, _AT_START)
            return
        found = BlockReader(markers, cursor).read(at, first=True) if at < len(cursor.text) else None
        if found:
            self._begin_row(cursor, at, found, joined=True)
        elif not self._reasoning_at(cursor, at, _AT_START):
            self._move(at, _IN_PROSE)

    def _after_block(self, cursor: Cursor, block: Block, cut: Cut | None) -> None:
        """Another block may continue the row. Otherwise what follows tells whether its calls were made."""
        at = cursor.skip_space(self._buffer.at)
        next_at = cursor.skip_space(at + 1) if cursor.peek(at) in (",", ";") else at
        found = None
        if next_at < len(cursor.text) and not self._ends_with_turn_token(block):
            found = BlockReader(self._config.markers, cursor).read(next_at, inside=block.left_open)
        if not isinstance(found, Block):
            self._end_row(cursor, block, cut, found if next_at == at else None)
            return
        if cut and block.opened and not found.opened and found.bodies == block.bodies:
            self._extend(cursor, cut, found.end)  # The model repeats the body, and does not call again.
            self._move(found.end, _AfterBlock(found, cut))
        else:
            self._settle(cursor, next_at, found, joined=cut is not None)
        if cut:
            cut.closed = not self.vetoes.maybe_code

    def _end_row(self, cursor: Cursor, block: Block, cut: Cut | None, failure: Failure | None) -> None:
        base, end = self._buffer.base, self._buffer.at
        at = cursor.skip_space(end)
        result_end = None
        if is_unfinished(last_line(self._around.prose)):  # The sentence may go on after the call's result.
            result_end = fake_results.marked_result(cursor, at, self._config.markers.results)
        runs_on = self._ends_with_turn_token(block) or bool(self._turn_marker_end(cursor, at))
        shows_result = not failure and (cursor.has("```", at) or fake_results.is_data(cursor, at))
        verdict = mentions.Verdict()
        if not failure or (self._around.prose.strip() and not failure.broken):
            verdict = mentions.judge(self._around, cursor, result_end or end)
        line_goes_on = at < len(cursor.text) and "\n" not in cursor.text[end:at]
        if failure:
            self._fail(cursor, at, failure)
        else:
            self._move(at, _IN_PROSE)

        row, self._row = self._row, []
        if cut and not block.sealed and line_goes_on and not (failure or runs_on):
            self.edits.take_back([row.pop()], "its closer is missing, and the line goes on")
            cut = None
        if verdict.reason:
            self.edits.take_back(row, verdict.reason)
            self._lead.pass_mention(self._around, base + end)
            return
        self._lead.pass_call(base + end)
        self.vetoes.called |= block.marked or bool(row)
        self.vetoes.turn_over |= shows_result and bool(row)
        if cut and (runs_on or (failure and failure.broken)):
            cut.closed = not self.vetoes.maybe_code
        for each in row:
            each.closed &= not verdict.provisional
        if runs_on and row:
            self._drop_rest(end)
        elif cut and at == len(cursor.text):
            cut.text += cursor.text[end:]
            cut.end = base + at
        if row:
            window = self._config.draft_window if self._prose_seen_before_row and not self.reasoned else 0
            self.edits.hold_until(base + at + window if row[-1].closed else math.inf)

    def _ends_with_turn_token(self, block: Block) -> bool:
        """Some tokens that end a turn also close a call."""
        tail = block.text[-LOOKBEHIND:]
        start = max(0, tail.rfind("<"))
        tokens = self._config.markers.turn_tokens.at(tail, start)
        return any(each.finder().fullmatch(tail, start) for each in tokens)

    def _turn_marker_end(self, cursor: Cursor, at: int) -> int:
        """The end of the turn's token or the result's opener at `at`, or 0."""
        markers = self._config.markers
        results = [each.open for each in markers.unscanned.at(cursor.text, at) if each in markers.results]
        for template in [*markers.turn_tokens.at(cursor.text, at), *results]:
            if marker := cursor.match(template, at):
                return marker.end()
        return 0

    def _drop_rest(self, at: int) -> None:
        self._move(at, _PastTheEnd())

    def _in_prose(self, cursor: Cursor) -> None:
        buffer, markers = self._buffer, self._config.markers
        at, clear = self.prose.skim(cursor.text, buffer.at, buffer.base, cursor.final)
        buffer.at = at
        if at == len(cursor.text):
            return
        if clear != LOOK_CLOSER:
            raise NeedMore(clear)
        self.edits.reach(buffer.base + at)
        start = markers.gate.match(cursor.text, at)
        is_markup = not start or start.lastindex not in (Kind.CLOSER, Kind.QUOTE)
        try:
            self.vetoes.pass_closer(cursor, at)
            if is_markup and self._markup_at(cursor, at):
                return
        except NeedMore as more:
            more.safe = 0  # All that stands here may yet be cut.
            raise
        self._skip(cursor, at, quoted_at(cursor, at, self.prose.trigger) or Quoted("", at + 1))

    def _markup_at(self, cursor: Cursor, at: int) -> bool:
        """Move past the reasoning, the block, the turn's token or the result that starts at `at`, if one does."""
        markers = self._config.markers
        if self._reasoning_at(cursor, at, _IN_PROSE):
            return True
        marker_end = self._turn_marker_end(cursor, at)
        ends_turn = marker_end and not is_named(cursor, at, marker_end)
        if ends_turn and self.edits.lifted:
            self._drop_rest(at)
            return True
        if found := BlockReader(markers, cursor).read(at):
            self._begin_row(cursor, at, found, joined=False)
            return True
        for region in markers.unscanned.at(cursor.text, at):
            if opener := cursor.match(region.open, at):
                if is_named(cursor, at, opener.end()):
                    self._lead.name(region)
                    self._move(opener.end(), _IN_PROSE)
                else:
                    self.vetoes.turn_over |= bool(ends_turn) and self.vetoes.called
                    self._skip(cursor, at, enclosed(region, opener.end()))
                return True
        if ends_turn:
            self.vetoes.turn_over |= self.vetoes.called or self._lead.has_words(self._buffer.base + at)
        return False

    def _skip(self, cursor: Cursor, at: int, quoted: Quoted) -> None:
        base = self._buffer.base
        if quoted.until:
            self.quotations.open(base + quoted.resume, quoted.what)
        elif quoted.what:
            self.quotations.inline_code(base + at, cursor.text[at : quoted.resume])
        self.vetoes.maybe_code |= quoted.maybe
        self._buffer.at, self._place = quoted.resume, quoted if quoted.until else _IN_PROSE

    def _in_quote(self, cursor: Cursor, quoted: Quoted) -> None:
        buffer, text = self._buffer, cursor.text
        end = quoted.until.search(text, buffer.at) if quoted.until else None
        if end and (cursor.final or end.end() < len(text)):
            buffer.at = end.end()
            if quoted.what == CODE_FENCE and (end["label"] or quoted.inner_fences):
                self._place = quoted._replace(inner_fences=quoted.inner_fences + (1 if end["label"] else -1))
                return
            self.quotations.close(buffer.base + end.start())
            if quoted.what == CODE_FENCE:
                self.quotations.pass_fence(quoted.label, buffer.base + end.end())
            self._place = _IN_PROSE
        elif cursor.final:
            buffer.at = len(text)
        else:
            buffer.at = max(buffer.at, len(text) - LOOKBEHIND)
            raise NeedMore(len(text), None if quoted.wake.search(text, buffer.at) else quoted.wake)

    def _begin_row(self, cursor: Cursor, at: int, found: Block | Failure, *, joined: bool) -> None:
        if isinstance(found, Failure):
            self._fail(cursor, at, found)
            return
        position = self._buffer.base + at
        if self.vetoes.called and self._config.markers.turn_label.search(self._lead.since_last_block(position)):
            self.vetoes.turn_over = True
        self._around = self._lead.surroundings(position, marked=found.marked)
        self._prose_seen_before_row = self._prose_seen
        self._settle(cursor, at, found, joined=joined)

    def _settle(self, cursor: Cursor, at: int, found: Block, *, joined: bool) -> None:
        """Record what was found at `at`. With `joined`, a call takes the blank text before it along."""
        self._budget.hold(found.end - at)
        base, cut = self._buffer.base, None
        try:
            if reason := self.vetoes.against(found, cursor, at, base=base, sent=self._buffer.clear):
                raise Refusal(reason)
            calls = self._config.admit(found, len(self.edits.lifted))
        except Refusal as refusal:
            self.edits.miss(base + at, base + found.end, found.dialect.name, str(refusal))
            self._prose_seen = True
        else:
            cut = self._cut(cursor, self._buffer.at if joined else at, found.end, found.dialect.name)
            cut.calls, cut.closed = calls, found.closed and not self.vetoes.maybe_code
            # Where only some of a block's calls are admitted, its text stays, so that the others are not lost.
            cut.replacement = cut.text if len(calls) < len(found.calls) else ""
            self.edits.lift(cut)
            self._row.append(cut)
        if self._row:
            self.edits.hold_until(base + found.following)
        self._move(found.end, _AfterBlock(found, cut))

    def _fail(self, cursor: Cursor, at: int, failure: Failure) -> None:
        self._budget.hold(failure.at - at)
        quoted = rest_of_line(failure.at) if failure.in_string else None
        if failure.fence:
            quoted = quoted_at(cursor, failure.at, self.prose.trigger)
        self._budget.fail()
        base, resume = self._buffer.base, max(failure.at, at + 1)
        self.edits.miss(base + at, base + resume, failure.dialect, failure.reason)
        self.vetoes.broken = failure.broken or self.vetoes.broken
        self._move(resume, _IN_PROSE)
        if quoted:
            self._skip(cursor, failure.at, quoted)

    def _cut(self, cursor: Cursor, start: int, end: int, rule: str) -> Cut:
        return Cut(self._buffer.base + start, self._buffer.base + end, cursor.text[start:end], rule)

    def _extend(self, cursor: Cursor, cut: Cut, end: int) -> None:
        cut.text += cursor.text[self._buffer.at : end]
        cut.end, self._buffer.at = self._buffer.base + end, end
        self.edits.hold_until(cut.end)

    def _reasoning_at(self, cursor: Cursor, at: int, place: _Plain) -> bool:
        """Enter the reasoning that opens at `at`, or leave the one that ends there with no opener."""
        for region in self._config.markers.reasoning.at(cursor.text, at):
            if (place.first or not region.at_start) and (opener := cursor.match(region.open, at)):
                if not region.at_start and is_named(cursor, at, opener.end()):
                    self._lead.name(region)
                    self._move(opener.end(), _IN_PROSE)
                    return True
                self.reasoning.append((self._buffer.base + opener.end(), math.inf))
                self._move(opener.end(), _InReasoning(region, place))
                return True
            if region.opener_optional and (closer := cursor.match(region.close, at)):
                if is_named(cursor, at, closer.end(), closer=True):
                    self._move(closer.end(), _IN_PROSE)
                else:
                    self._take_back_drafts(cursor, at, closer.end())
                return True
        return False

    def _take_back_drafts(self, cursor: Cursor, at: int, end: int) -> None:
        since = int(self.reasoning[-1][1]) if self.reasoning else 0
        drafts = self.edits.lifted_since(since)
        if drafts and (late := self.edits.take_back(drafts, "it is a draft in the model's reasoning")):
            restored = self._cut(cursor, at, end, "drafts")
            restored.replacement = late + restored.text
            self.edits.cuts.append(restored)
        self.reasoning.append((since, self._buffer.base + at))
        self.reasoned = True
        self.vetoes.broken = ()
        self.vetoes.called = self.vetoes.turn_over = False
        self._lead.restart(self._buffer.base + end)
        self._move(end, _AT_START)

    def _in_reasoning(self, cursor: Cursor, place: _InReasoning) -> None:
        buffer = self._buffer
        buffer.at, resume = reasoning.end_of(place.region, cursor, buffer.at)
        if resume is not None:
            self.reasoning[-1] = (self.reasoning[-1][0], buffer.base + buffer.at)
            buffer.at, self._place, self.reasoned = resume, place.then, True
            self._lead.restart(buffer.base + resume)
        elif not cursor.final:
            raise reasoning.waiting(place.region, cursor, buffer.at)
