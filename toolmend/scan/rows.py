"""Lift the blocks that the state machine finds, and take them back if what follows shows them to be no calls.

Blocks with no prose between them form a row. Each is lifted provisionally, and the row is judged when it ends.
Positions are the cursor's, unless they are added to `buffer.base`.
"""

import math
from dataclasses import dataclass, field

from toolmend.scan import fake_results, mentions
from toolmend.scan.blocks import Block, Failure
from toolmend.scan.buffer import Buffer
from toolmend.scan.config import Refusal, ScanConfig, UnknownTool
from toolmend.scan.cursor import Cursor
from toolmend.scan.edits import Cut, Edits, FailedAttempt
from toolmend.scan.lead import Lead
from toolmend.scan.sentences import is_unfinished, last_line
from toolmend.scan.vetoes import Vetoes


@dataclass
class Row:
    """`cuts` are its lifted blocks. `last_cut` is None if the `last` block was refused."""

    around: mentions.Surroundings
    last: Block
    draft_window: int
    last_cut: Cut | None = None
    cuts: list[Cut] = field(default_factory=list)


@dataclass(frozen=True)
class Sequel:
    """What follows a row. `runs_on` is for a marked result or a turn's token; `shows_result`, for JSON or a fence."""

    verdict: mentions.Verdict
    failure: Failure | None
    runs_on: bool
    shows_result: bool


class Rows:
    def __init__(self, config: ScanConfig, buffer: Buffer, edits: Edits, vetoes: Vetoes, lead: Lead) -> None:
        self._config = config
        self._buffer = buffer
        self._edits = edits
        self._vetoes = vetoes
        self._lead = lead

    def begin(self, at: int, block: Block, draft_window: int) -> Row:
        position = self._buffer.base + at
        around = self._lead.surroundings(position, marked=block.marked)
        if self._vetoes.called:
            markers = self._config.markers
            prose = self._lead.since_last_block(position)
            result_ends = [each.close.finder() for each in around.named if each in markers.results]
            self._vetoes.turn_over |= any(sign.search(prose) for sign in [markers.turn_label, *result_ends])
        return Row(around, block, draft_window)

    def add(self, row: Row, cursor: Cursor, block: Block, *, at: int, cut_from: int) -> None:
        """Lift the block at `at`, with the blank text from `cut_from` on, or note why it stays text."""
        base = self._buffer.base
        previous = row.last_cut
        if previous and row.last.opened and not block.opened and block.bodies == row.last.bodies:
            self._extend(previous, cursor, block.end)  # The model echoes the body, and does not call again.
        else:
            row.last_cut = self._lifted(row, cursor, block, at, cut_from)
            row.cuts += filter(None, [row.last_cut])
        row.last = block
        if previous:
            previous.closed = not self._vetoes.maybe_code
        if row.cuts:
            self._edits.hold_until(base + block.following)

    def sequel(self, row: Row, cursor: Cursor, failure: Failure | None) -> Sequel:
        """Read what follows the row, and change nothing. Raises NeedMore."""
        markers = self._config.markers
        end = self._buffer.at
        at = cursor.skip_space(end)
        if is_unfinished(last_line(row.around.prose)):  # The sentence may go on after the call's result.
            end = fake_results.marked_result(cursor, at, markers.results) or end
        runs_on = fake_results.ends_with_turn_token(row.last, markers)
        runs_on = runs_on or bool(fake_results.turn_marker_end(cursor, at, markers))
        shows_result = not failure and (cursor.has("```", at) or fake_results.is_data(cursor, at))
        if failure and (failure.broken or not row.around.prose.strip()):
            return Sequel(mentions.Verdict(), failure, runs_on, shows_result)  # Another call follows, and no sentence.
        return Sequel(mentions.judge(row.around, cursor, end), failure, runs_on, shows_result)

    def end(self, row: Row, cursor: Cursor, end: int, sequel: Sequel) -> bool:
        """Keep the calls of the row that ends at `end`, or take them back. Returns whether any is kept."""
        base = self._buffer.base
        at = cursor.skip_space(end)
        line_goes_on = at < len(cursor.text) and "\n" not in cursor.text[end:at]
        if row.last_cut and not row.last.sealed and line_goes_on and not (sequel.failure or sequel.runs_on):
            self._edits.take_back([row.cuts.pop()], "its closer is missing, and the line goes on")
            row.last_cut = None
        if sequel.verdict.reason:
            self._edits.take_back(row.cuts, sequel.verdict.reason)
            self._lead.pass_mention(row.around, base + end)
            return False
        self._lead.pass_call(base + end)
        self._vetoes.called |= row.last.marked or bool(row.cuts)
        if not row.cuts:
            return False
        self._vetoes.turn_over |= sequel.shows_result
        if row.last_cut and (sequel.runs_on or (sequel.failure and sequel.failure.broken)):
            row.last_cut.closed = not self._vetoes.maybe_code
        if row.last_cut and at == len(cursor.text) and not sequel.runs_on:
            self._extend(row.last_cut, cursor, at)
        for cut in row.cuts:
            cut.closed &= not sequel.verdict.provisional
        self._edits.hold_until(base + at + row.draft_window if row.cuts[-1].closed else math.inf)
        return True

    def fail(self, at: int, failure: Failure) -> None:
        """Note the markup at `at`, which starts like a call and cannot be read."""
        base = self._buffer.base
        stopped_at = base + max(failure.at, at + 1)
        self._edits.miss(base + at, stopped_at, failure.dialect, failure.reason)
        if failure.marked and not self._vetoes.turn_over:
            around = self._lead.surroundings(base + at, marked=True)
            closers = tuple(closer.finder() for wrapper in failure.broken for closer in wrapper.closers)
            self._note(FailedAttempt(base + at, stopped_at, around, None, closers, failure.reason), failure.dialect)

    def _note(self, attempt: FailedAttempt, dialect: str) -> None:
        """Not if words run into it: it may be only mentioned."""
        line = last_line(attempt.around.prose).rstrip()
        stands_apart = not is_unfinished(line) or line.endswith((":", ">"))
        is_whole = attempt.start >= self._buffer.clear and not self._vetoes.holes
        if stands_apart and is_whole and dialect in self._config.markers.on and not self._vetoes.maybe_code:
            self._edits.fail(attempt)

    def _lifted(self, row: Row, cursor: Cursor, block: Block, at: int, cut_from: int) -> Cut | None:
        base = self._buffer.base
        try:
            if reason := self._vetoes.against(block, cursor, at, base=base, sent=self._buffer.clear):
                raise Refusal(reason)
            calls = self._config.admit(block, len(self._edits.lifted))
        except Refusal as refusal:
            self._edits.miss(base + at, base + block.end, block.dialect.name, str(refusal))
            if isinstance(refusal, UnknownTool) and block.marked and not block.doubtful:
                end = base + block.end
                self._note(
                    FailedAttempt(base + at, end, row.around, end, unknown_tool=refusal.name), block.dialect.name
                )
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
