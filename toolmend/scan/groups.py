"""Lift the blocks that the state machine finds, and take them back if what follows shows them to be no calls.

Blocks with no prose between them form a group. Each is lifted provisionally. The table in `mentions.py` is applied in
two steps: its first row when the group ends, and the others when the reply does. Until then the text from the first
call on is held, so that a call which stays text stays in its place.

Positions named `at` and `end` are the cursor's. A `position` counts from the start of the reply.
"""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass, field

from toolmend.scan import fake_results, mentions, sentences
from toolmend.scan.blocks import NOT_THE_WHOLE_REPLY, CallBlock, Failure, Wrapper
from toolmend.scan.buffer import Buffer
from toolmend.scan.config import NotLifted, ScanConfig, UnknownTool
from toolmend.scan.containers import ContainerTracker, PrecedingText, inside_tags
from toolmend.scan.cursor import CUT_OFF, Cursor
from toolmend.scan.edits import Cut, Edits, FailedAttempt
from toolmend.scan.values import as_written

# More prose than this is no lead-in to another call. So an explanation streams on after its example.
_LONGEST_LEAD_IN = 2000


@dataclass
class Vetoes:
    """What the text so far gives against a later block that is well formed in itself.

    `broken` are the wrappers in which a call broke off. `holes` are positions at which text was lost.
    """

    broken: tuple[Wrapper, ...] = ()
    holes: list[int] = field(default_factory=list)
    called: bool = False  # The model has made a call, whether or not it was lifted.
    turn_over: bool = False  # The model has gone on to make up a result or a turn.
    shown: str = ""  # Why the calls so far were not made, which holds for the later ones too.
    maybe_code: bool = False  # A backtick is open, which a reply that is cut off might have closed.

    def forget_calls(self) -> None:
        """All that came so far turned out to be reasoning."""
        self.broken = ()
        self.called = False
        self.turn_over = False
        self.shown = ""

    def pass_closer(self, cursor: Cursor, at: int) -> None:
        """Note if the broken call ends at `at`."""
        if self.broken and any(cursor.match(closer, at) for wrapper in self.broken for closer in wrapper.closers):
            self.broken = ()

    def against(self, block: CallBlock, cursor: Cursor, at: int, *, base: int, sent: int) -> str:
        """Why the block at `at` must stay text, if so. The cursor's text starts at `base`; `sent` has gone out."""
        if self.broken:
            # Up to a broken call's closer, what looks like another call may be part of its arguments.
            if not any(cursor.match(each.open, at) for wrapper in self.broken for each in wrapper.dialects):
                return "it may be part of the broken call before it"
            self.broken = ()
        if block.objection:
            return block.objection
        if base + at < sent:
            return "its start has gone out as text already"
        if self.turn_over:
            return "it follows a result or a turn that the model made up"
        if bisect_right(self.holes, base + at) < bisect_right(self.holes, base + block.end - 1):
            return "an event in the middle of it was unreadable"
        return self.shown


@dataclass
class CallGroup:
    """`cuts` are its lifted blocks. `last_cut` is None if the `last` block was refused.

    `tags` are the unknown ones that open just before it. Its first block starts at `start`, after them.
    """

    before: PrecedingText
    last: CallBlock
    start: int
    tags: tuple[str, ...]
    last_cut: Cut | None = None
    cuts: list[Cut] = field(default_factory=list)
    refused: bool = False  # Any of its blocks.


@dataclass(frozen=True)
class Sequel:
    """What follows a group, from `end` on. That lies past the closers of its tags, if they hold nothing else."""

    end: int
    verdict: mentions.Verdict
    failure: Failure | None
    runs_on: bool  # A marked result or a turn's token, which is dropped with all that follows.
    invented: bool  # That, or a result or turn with no marker, which stays.
    fenced: bool  # A code fence, which may or may not be a result.


@dataclass
class _Undecided:
    """The calls that have passed the table's first row, and the prose after the last of them."""

    read_to: float  # Infinite during reasoning, which is no prose.
    introduced: bool
    deadline: float = math.inf
    prose: str = ""
    closers: tuple[re.Pattern[str], ...] = ()  # The last call is broken, and one of these ends it.


class CallGroups:
    def __init__(
        self, config: ScanConfig, buffer: Buffer, edits: Edits, vetoes: Vetoes, tracker: ContainerTracker
    ) -> None:
        self._config = config
        self._buffer = buffer
        self._edits = edits
        self._vetoes = vetoes
        self._tracker = tracker
        self._undecided: _Undecided | None = None
        self._in_group = False

    # One group

    def begin(self, at: int, block: CallBlock, *, start: int, tags: tuple[str, ...]) -> CallGroup:
        """For the block at `start`. Its `tags` open at `at`."""
        position = self._buffer.base + at
        self._read_prose(position)
        self._in_group = True
        before = self._tracker.before(position, marked=block.marked)
        if self._vetoes.called:
            results = (each for each in self._tracker.named if each in self._config.markers.results)
            self._vetoes.turn_over |= any(each.close.finder().search(before.prose) for each in results)
        return CallGroup(before, block, self._buffer.base + start, tags)

    def add(self, group: CallGroup, cursor: Cursor, block: CallBlock, *, at: int, cut_from: int) -> None:
        """Lift the block at `at`, with the text from `cut_from` on, or note why it stays text."""
        previous = group.last_cut
        if previous and group.last.opened and not block.opened and block.bodies == group.last.bodies:
            self._extend(previous, cursor, block.end)  # The model echoes the body, and does not call again.
        else:
            group.last_cut = self._lifted(group, cursor, block, at, cut_from)
            group.cuts += filter(None, [group.last_cut])
            group.refused |= not group.last_cut or bool(group.last_cut.replacement)
        group.last = block
        if previous:
            previous.closed = not self._vetoes.maybe_code

    def sequel(self, group: CallGroup, cursor: Cursor, failure: Failure | None) -> Sequel:
        """Read what follows the group, and change nothing. Raises NeedMore."""
        markers = self._config.markers
        before = group.before
        end = _past_closers(group.tags, cursor, self._buffer.at)
        if group.tags and end == self._buffer.at:
            before = inside_tags(before, group.tags)
        at = cursor.skip_space(end)
        next_line = sentences.line_at(cursor, at) if "\n" in cursor.text[end:at] and not failure else ""
        runs_on = fake_results.ends_with_turn_token(group.last, markers)
        runs_on = runs_on or bool(fake_results.turn_marker_end(cursor, at, markers))
        is_data = not failure and fake_results.is_data(cursor, at)
        invented = runs_on or is_data or bool(markers.turn_label.match(f"\n{next_line}"))
        fenced = not failure and cursor.has("```", at)
        if failure and (failure.broken or not before.prose.strip()):
            verdict = mentions.Verdict()  # Another call follows, and no sentence.
        elif sentences.runs_in(sentences.last_line(before.prose)) and runs_on:
            past_result = fake_results.marked_result(cursor, at, markers.results)
            verdict = mentions.judge(before, cursor, past_result or end)  # The sentence may go on after it.
        else:
            verdict = mentions.judge(before, cursor, end, "" if invented else next_line)
        return Sequel(end, verdict, failure, runs_on, invented, fenced)

    def end(self, group: CallGroup, cursor: Cursor, end: int, sequel: Sequel) -> None:
        """Keep the calls of the group whose last block ends at `end`, or take them back."""
        base = self._buffer.base
        at = cursor.skip_space(end)
        self._in_group = False
        line_goes_on = sequel.end == end and at < len(cursor.text) and "\n" not in cursor.text[end:at]
        if group.last_cut and not group.last.sealed and line_goes_on and not (sequel.failure or sequel.runs_on):
            self._edits.take_back([group.cuts.pop()], "its closer is missing, and the line goes on")
            group.last_cut = None
        if group.tags and group.cuts:
            self._settle_tags(group, cursor, sequel.end if sequel.end > end and not group.refused else 0)
        if sequel.verdict.reason:
            self._edits.take_back(group.cuts, sequel.verdict.reason)
            self._tracker.pass_mention(base + sequel.end)
            if sequel.verdict.reason == mentions.RUNS_ON_BELOW:
                self._vetoes.shown = mentions.RUNS_ON_BELOW  # It may have been a step that the later calls need.
            return
        self._tracker.restart(base + sequel.end)
        if not (group.last.marked or group.cuts):
            return
        self._vetoes.called = True
        self._await_the_end(base + sequel.end, base + at, sentences.introduces(group.before.prose))
        if group.cuts:
            self._close(group, cursor, sequel)
        if sequel.invented and group.cuts:
            self._vetoes.turn_over = True
            self._decide()

    def fail(self, at: int, failure: Failure) -> None:
        """Note the markup at `at`, which starts like a call and cannot be read."""
        position = self._buffer.base + at
        stopped_at = self._buffer.base + max(failure.at, at + 1)
        self._edits.miss(position, stopped_at, failure.dialect, failure.reason, was_read=False)
        if not (failure.marked or failure.reason == CUT_OFF):
            return
        self._read_prose(position)
        before = self._tracker.before(position, marked=True)
        closers = tuple(closer.finder() for wrapper in failure.broken for closer in wrapper.closers)
        if self._undecided and _stands_apart(before):
            self._undecided = _Undecided(stopped_at, self._undecided.introduced, closers=closers)
        if failure.marked and not self._vetoes.turn_over:
            self._note(FailedAttempt(position, stopped_at, before, None, closers, failure.reason), failure.dialect)

    def _close(self, group: CallGroup, cursor: Cursor, sequel: Sequel) -> None:
        """Note which of its calls still count if the reply turns out to be cut off."""
        at = cursor.skip_space(sequel.end)
        self._vetoes.turn_over |= sequel.fenced
        if group.last_cut and (sequel.runs_on or (sequel.failure and sequel.failure.broken)):
            group.last_cut.closed = not self._vetoes.maybe_code
        is_last = group.last_cut and group.last_cut.end == self._buffer.base + sequel.end and at == len(cursor.text)
        if group.last_cut and is_last and not sequel.runs_on:
            self._extend(group.last_cut, cursor, at)
        for cut in group.cuts:
            cut.closed &= not sequel.verdict.provisional

    def _settle_tags(self, group: CallGroup, cursor: Cursor, closers_end: int) -> None:
        """Tags that hold only calls go with them. Any others were cut with the first call too soon."""
        first = group.cuts[0]
        if closers_end:
            self._extend(group.cuts[-1], cursor, closers_end)
        elif first.start < group.start:
            first.text = first.text[group.start - first.start :]
            first.replacement = first.replacement and first.text
            first.start = group.start

    def _note(self, attempt: FailedAttempt, dialect: str) -> None:
        is_whole = attempt.start >= self._buffer.clear and not self._vetoes.holes
        is_meant = _stands_apart(attempt.before) and not (self._vetoes.maybe_code or self._vetoes.shown)
        if is_meant and is_whole and dialect in self._config.markers.on:
            self._edits.fail(attempt)

    def _lifted(self, group: CallGroup, cursor: Cursor, block: CallBlock, at: int, cut_from: int) -> Cut | None:
        base = self._buffer.base
        try:
            if reason := self._vetoes.against(block, cursor, at, base=base, sent=self._buffer.clear):
                raise NotLifted(reason)
            calls = self._config.admit(block, len(self._edits.lifted))
        except NotLifted as refusal:
            end = base + block.end
            was_read = bool(block.calls) and str(refusal) != NOT_THE_WHOLE_REPLY  # Its marker may be an unknown one.
            self._edits.miss(base + at, end, block.dialect.name, str(refusal), was_read=was_read)
            if isinstance(refusal, UnknownTool) and block.marked and not block.doubtful:
                attempt = FailedAttempt(base + at, end, group.before, end, unknown_tool=refusal.call.name)
                if len(block.calls) == 1:
                    attempt.arguments = as_written(refusal.call.arguments)
                self._note(attempt, block.dialect.name)
            return None
        cut = Cut(base + cut_from, base + block.end, cursor.text[cut_from : block.end], block.dialect.name, calls)
        cut.closed = block.closed and not self._vetoes.maybe_code
        if len(calls) < len(block.calls):
            cut.replacement = cut.text  # Its text stays, so that the calls that were not admitted are not lost.
        self._edits.lift(cut)
        return cut

    def _extend(self, cut: Cut, cursor: Cursor, end: int) -> None:
        cut.text += cursor.text[cut.end - self._buffer.base : end]
        cut.end = self._buffer.base + end

    # The reply's calls together

    def reach(self, position: int) -> None:
        """Note that no further call starts before `position`."""
        if self._undecided and position > self._undecided.deadline and not self._in_group:
            self._take_back_all(mentions.EXPLAINS)

    def pause_prose(self, position: int) -> None:
        """Reasoning starts at `position`."""
        self._read_prose(position)
        if self._undecided:
            self._undecided.read_to = self._undecided.deadline = math.inf

    def resume_prose(self, position: int) -> None:
        self._tracker.restart(position)
        if self._undecided:
            self._undecided.read_to = position

    def forget_drafts(self) -> None:
        """All that came so far turned out to be reasoning."""
        self._vetoes.forget_calls()
        self._tracker.has_prose = False
        if not self._edits.lifted:
            self._undecided = None

    def end_reply(self, position: int) -> None:
        """The reply ends at `position`, or what the model made up starts there."""
        if not self._in_group:
            self._read_prose(position)
        self._decide()

    def _await_the_end(self, position: int, following: int, introduced: bool) -> None:
        if self._undecided:
            introduced |= self._undecided.introduced
        self._undecided = _Undecided(position, introduced)
        if introduced and self._edits.lifted:
            self._undecided.deadline = following + _LONGEST_LEAD_IN

    def _read_prose(self, position: int) -> None:
        """Take in what has followed the last call. A line that starts as another speaker's turn ends the reply."""
        self.reach(position)
        undecided = self._undecided
        if not undecided or position <= undecided.read_to:
            return
        prose = self._buffer.between(int(undecided.read_to), position)
        undecided.read_to = position
        if ends := [found.end() for closer in undecided.closers if (found := closer.search(prose))]:
            prose = prose[min(ends) :]
            undecided.prose = ""
            undecided.closers = ()
        turn = self._config.markers.turn_label.search(prose)
        undecided.prose = (undecided.prose + prose[: turn and turn.start()]).rstrip()[-_LONGEST_LEAD_IN:]
        if turn:
            self._vetoes.turn_over = True
            self._decide()

    def _decide(self) -> None:
        undecided = self._undecided
        if undecided and self._edits.lifted:
            if self._tracker.has_prose or sentences.has_words(undecided.prose):
                quoted = [cut for cut in self._edits.lifted if any(map(self._config.is_the_users, cut.calls))]
                self._edits.take_back(quoted, mentions.QUOTES_THE_USER)
            if reason := mentions.why_shown(introduced=undecided.introduced, closing_prose=undecided.prose):
                self._take_back_all(reason)
        self._undecided = None

    def _take_back_all(self, reason: str) -> None:
        self._edits.take_back(self._edits.lifted, reason)
        self._edits.attempts.clear()
        self._edits.failed.clear()
        self._vetoes.shown = reason
        self._undecided = None


def _stands_apart(before: PrecedingText) -> bool:
    """Markup that words run into may be only mentioned."""
    return not sentences.runs_in(sentences.last_line(before.prose))


def _past_closers(tags: tuple[str, ...], cursor: Cursor, end: int) -> int:
    """The end of the closers of `tags`, if they all follow `end`. Else `end`."""
    at = end
    for name in reversed(tags):
        at = cursor.skip_space(at)
        if not cursor.has(f"</{name}>", at):
            return end
        at += len(f"</{name}>")
    return at
