"""The scanner's state machine.

Theory of operation
-------------------
The machine is always in one of six states, and each has a method that takes one step from there.

    state          what it does                                      goes on to
    at the start   looks for invented results and whole-reply calls  any
    in prose       skims to the next marker                          any but the start
    after a block  adds the next block to its group, or ends that    after a block, in prose, past the end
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
from toolmend.scan.blocks import BlockReader, CallBlock, Failure
from toolmend.scan.buffer import Buffer, WorkBudget
from toolmend.scan.config import ScanConfig
from toolmend.scan.containers import SHOWING_TAGS, ContainerTracker
from toolmend.scan.cursor import LOOKBEHIND, Cursor, NeedMore
from toolmend.scan.edits import Cut, Edits
from toolmend.scan.groups import CallGroup, CallGroups, Vetoes
from toolmend.scan.index import StartKind
from toolmend.scan.markers import MOST_TAGS, UNKNOWN_TAG
from toolmend.scan.prose import LOOK_CLOSER, Prose
from toolmend.scan.quoting import CODE_FENCE, Quotations, Quoted, enclosed, quoted_at, rest_of_line
from toolmend.scan.sentences import is_named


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


type _State = _Plain | CallGroup | Quoted | _InReasoning


class StateMachine:
    """Moves `buffer.at` through the text, and writes what it decides into `edits`."""

    def __init__(
        self, config: ScanConfig, buffer: Buffer, edits: Edits, budget: WorkBudget, *, streaming: bool
    ) -> None:
        self.vetoes = Vetoes()
        self.quotations = Quotations()
        self.prose = Prose(config.markers, config.names, self.quotations, self.vetoes)
        self.reasoning: list[reasoning.Stretch] = []
        self._config = config
        self._markers = config.markers
        self._buffer = buffer
        self._edits = edits
        self._budget = budget
        self._tracker = ContainerTracker(buffer, self.quotations)
        self.groups = CallGroups(config, buffer, edits, self.vetoes, self._tracker)
        self._state: _State = _AT_START
        self._streaming = streaming

    @property
    def in_prose(self) -> bool:
        return self._state is _IN_PROSE

    def read(self, cursor: Cursor) -> None:
        """Decide on all of the cursor's text. Raises NeedMore and LimitExceeded."""
        buffer = self._buffer
        while buffer.at < len(cursor.text) or (cursor.final and isinstance(self._state, CallGroup)):
            cursor.furthest = 0
            self._step(cursor)
            self._budget.look_ahead(buffer.base + buffer.at, buffer.base + cursor.furthest)

    def stop(self) -> None:
        """Nothing more will be scanned, so decide on the calls and let their text go."""
        self.groups.end_reply(self._buffer.base + self._buffer.at)
        if self._streaming:
            self._edits.release()

    def _step(self, cursor: Cursor) -> None:
        state = self._state
        self.groups.reach(self._buffer.base + self._buffer.at)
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
                if isinstance(state, CallGroup):
                    self._after_block(cursor, state)
                else:
                    self._at_start(cursor)
            except NeedMore as more:
                more.safe = 0  # All that stands here may yet be cut.
                raise

    def _move(self, at: int, state: _State) -> None:
        self._buffer.at = at
        self._state = state

    # The states

    def _at_start(self, cursor: Cursor) -> None:
        start = self._buffer.at
        at = cursor.skip_space(start)
        rest = fake_results.leading_results(cursor, at, self._config.fake_results, self._markers)
        if rest > at:
            self._edits.strip(self._cut(cursor, start, rest, "fake_results"))
            self._tracker.restart(self._buffer.base + rest)
            self._move(rest, _AT_START)
        elif at < len(cursor.text) and (found := BlockReader(self._markers, cursor).read(at, first=True)):
            self._begin_group(cursor, found, at=at, cut_from=start)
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
        self.groups.reach(buffer.base + at)
        start = self._markers.gate.match(cursor.text, at)
        is_markup = not start or start.lastindex not in (StartKind.CLOSER, StartKind.QUOTE)
        try:
            self.vetoes.pass_closer(cursor, at)
            if is_markup and (self._reasoning_at(cursor, at, _IN_PROSE) or self._markup_at(cursor, at)):
                return
        except NeedMore as more:
            more.safe = 0  # All that stands here may yet be cut.
            raise
        self._skip(cursor, at, quoted_at(cursor, at, self.prose.trigger) or Quoted("", at + 1))

    def _after_block(self, cursor: Cursor, group: CallGroup) -> None:
        end = self._buffer.at
        following = at = cursor.skip_space(end)
        if cursor.peek(following) in (",", ";"):
            at = cursor.skip_space(following + 1)
        found = None
        if at < len(cursor.text) and not fake_results.ends_with_turn_token(group.last, self._markers):
            found = BlockReader(self._markers, cursor).read(at, inside=group.last.left_open)
        if isinstance(found, CallBlock):
            self._add(group, cursor, found, at=at, cut_from=end if group.last_cut else at)
            return
        failure = found if at == following else None
        sequel = self.groups.sequel(group, cursor, failure)
        following = cursor.skip_space(sequel.end)
        self.groups.end(group, cursor, end, sequel)
        if sequel.runs_on and group.cuts and self._edits.lifted[-1:] == group.cuts[-1:]:
            self._move(sequel.end, _Plain.PAST_THE_END)
        elif failure:
            self._fail(cursor, at, failure)
        else:
            self._move(following, _IN_PROSE)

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
            self.groups.resume_prose(buffer.base + resume)
            self._move(resume, state.then)
        elif not cursor.final:
            raise reasoning.waiting(state.region, cursor, buffer.at)

    def _past_the_end(self, cursor: Cursor) -> None:
        buffer = self._buffer
        self.stop()
        self._edits.drop_rest(buffer.base + buffer.at, cursor.text[buffer.at :])
        buffer.at = len(cursor.text)

    # The transitions

    def _markup_at(self, cursor: Cursor, at: int) -> bool:
        """Move past the block, the turn's token or the result that starts at `at`, if one does."""
        marker_end = fake_results.turn_marker_end(cursor, at, self._markers)
        ends_turn = bool(marker_end) and not is_named(cursor, at, marker_end)
        if ends_turn and self._edits.lifted:
            self.groups.end_reply(self._buffer.base + at)
        if ends_turn and self._edits.lifted:
            self._move(at, _Plain.PAST_THE_END)
            return True
        found = BlockReader(self._markers, cursor).read(at)
        if isinstance(found, CallBlock) or (found and not marker_end):
            self._begin_group(cursor, found, at=at, cut_from=at)
            return True
        for region in self._markers.unscanned.at(cursor.text, at):
            opener = cursor.match(region.open, at)
            if opener and not self._passes_named(cursor, region, opener):
                self.vetoes.turn_over |= ends_turn and self.vetoes.called
                self._skip(cursor, at, enclosed(region, opener.end()))
            if opener:
                return True
        if ends_turn:
            self.vetoes.turn_over |= self.vetoes.called or self._tracker.follows_words(self._buffer.base + at)
        return not marker_end and self._wrapped_at(cursor, at)

    def _wrapped_at(self, cursor: Cursor, at: int) -> bool:
        """Begin a group at the unknown tags that start at `at`, if a marked call comes straight after them."""
        if not self._markers.tags_before_marker.match(cursor.text, at):
            return False
        tags: tuple[str, ...] = ()
        start = at
        while len(tags) < MOST_TAGS and (tag := UNKNOWN_TAG.match(cursor.text, start)):
            name = tag[0][1:-1].partition(" ")[0]
            start = cursor.skip_space(tag.end())
            if name.lower() in SHOWING_TAGS or start == len(cursor.text) or self._is_known(cursor, tag):
                break
            tags += (name,)
            if found := BlockReader(self._markers, cursor).read(start):
                if not (isinstance(found, CallBlock) and found.marked):
                    break
                self._begin_group(cursor, found, at=start, cut_from=at, tags=tags)
                return True
            if cursor.peek(start) == "<":
                cursor.peek(start + 1)
        return False

    def _is_known(self, cursor: Cursor, tag: re.Match[str]) -> bool:
        """Whether it opens reasoning, a result or a turn."""
        at = tag.start()
        opens_reasoning = any(cursor.match(each.open, at) for each in self._markers.reasoning.at(cursor.text, at))
        opens_turn = self.vetoes.called and self._markers.turn_label.match(f"\n{tag[0]}")
        return bool(opens_reasoning or opens_turn or fake_results.turn_marker_end(cursor, at, self._markers))

    def _reasoning_at(self, cursor: Cursor, at: int, state: _Plain) -> bool:
        """Enter the reasoning that opens at `at`, or leave the one that ends there with no opener."""
        for region in self._markers.reasoning.at(cursor.text, at):
            may_open = state is _AT_START or not region.at_start
            if may_open and (opener := cursor.match(region.open, at)):
                if region.at_start or not self._passes_named(cursor, region, opener):
                    self.groups.pause_prose(self._buffer.base + at)
                    self.reasoning.append(reasoning.Stretch(self._buffer.base + opener.end(), math.inf))
                    self._move(opener.end(), _InReasoning(region, state))
                return True
            if region.opener_optional and (closer := cursor.match(region.close, at)):
                if is_named(cursor, at, closer.end(), closer=True):
                    self._move(closer.end(), _IN_PROSE)
                else:
                    self._take_back_drafts(at, closer.end())
                return True
        return False

    def _passes_named(self, cursor: Cursor, region: Region, opener: re.Match[str]) -> bool:
        """Move past an opener that a sentence only names."""
        if not is_named(cursor, opener.start(), opener.end()):
            return False
        self._tracker.named[region] = None
        self._move(opener.end(), _IN_PROSE)
        return True

    def _take_back_drafts(self, at: int, end: int) -> None:
        since = int(self.reasoning[-1].end) if self.reasoning else 0
        drafts = self._edits.lifted_since(since)
        self._edits.take_back(drafts, "it is a draft in the model's reasoning")
        self.reasoning.append(reasoning.Stretch(since, self._buffer.base + at))
        self.groups.forget_drafts()
        self._edits.failed.clear()
        self.groups.resume_prose(self._buffer.base + end)
        self._move(end, _AT_START)

    def _begin_group(
        self, cursor: Cursor, found: CallBlock | Failure, *, at: int, cut_from: int, tags: tuple[str, ...] = ()
    ) -> None:
        if isinstance(found, Failure):
            self._fail(cursor, at, found)
            return
        group = self.groups.begin(cut_from if tags else at, found, start=at, tags=tags)
        self._add(group, cursor, found, at=at, cut_from=cut_from)

    def _add(self, group: CallGroup, cursor: Cursor, block: CallBlock, *, at: int, cut_from: int) -> None:
        self._budget.hold(block.end - at)
        self.groups.add(group, cursor, block, at=at, cut_from=cut_from)
        self._move(block.end, group)

    def _fail(self, cursor: Cursor, at: int, failure: Failure) -> None:
        self._budget.hold(failure.at - at)
        quoted = rest_of_line(failure.at) if failure.in_string else None
        if failure.fence:
            quoted = quoted_at(cursor, failure.at, self.prose.trigger)
        self._budget.fail()
        self.groups.fail(at, failure)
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
