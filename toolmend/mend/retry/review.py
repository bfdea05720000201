"""Watch one reply while it is mended: note its calls and its defects, or put corrections in their places."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from toolmend import jsonio
from toolmend.calls import Call, Ending, Fault
from toolmend.mend.plan import Plan
from toolmend.mend.reply.choice import ChoiceMender, ReplyRepairs
from toolmend.mend.reply.structured import CallMender
from toolmend.mend.reply.unknown_markup import UnknownMarkup
from toolmend.mend.retry.defects import Corrections, Defect, RetryReason
from toolmend.mend.retry.failed_attempts import FailedAttempts
from toolmend.report import Kind
from toolmend.scan.edits import FailedAttempt
from toolmend.wire.editor import Pending, WireCall

_NAME = re.compile(r"[\w.-]+")
_NAME_REACH = 200
_MOST_FAULTS = 10


@dataclass
class Review:
    """What one reply turned out to hold. `on_defect` is called before the frame that shows one can go out.

    A `well_formed` call may still have a value that its schema refuses. The client gets it as it is.

    `may_ask` says whether withholding text could be of use. `text` is what the client gets as text, and is empty if
    that is only reasoning. `output` is the JSON that was asked for, if it came.
    `ending` is None until the reply has finished. `beyond_help` says that a faulty call
    cannot or may not be taken back.
    """

    on_defect: Callable[[], None] = lambda: None
    may_ask: Callable[[], bool] = lambda: True
    corrections: Corrections | None = None
    defects: list[Defect] = field(default_factory=list)
    well_formed: list[Call] = field(default_factory=list)
    text: str = ""
    output: str = ""
    ending: Ending | None = None
    beyond_help: bool = False

    def note(self, defect: Defect) -> None:
        self.defects.append(defect)
        self.on_defect()

    def stop_telling(self) -> None:
        """The listener and the review are in a cycle, and would keep the request until a full collection."""
        self.on_defect = lambda: None
        self.may_ask = lambda: False

    def choice(self, reply: ReplyRepairs, index: int) -> ChoiceMender:
        if index:
            self.beyond_help = True
            return ChoiceMender(reply, index)
        return _ReviewedChoice(reply, self)


class _ReviewedChoice(ChoiceMender):
    def __init__(self, reply: ReplyRepairs, review: Review) -> None:
        super().__init__(reply, 0)
        self._review = review
        self._corrections = review.corrections or Corrections()
        if self.output:
            self.output.correction = self._corrections.output
        self._attempts = FailedAttempts(self.scanner)
        self._failed = self.scanner.edits.failed
        self._places = 0
        self._malformed = False

    @property
    def settled(self) -> int:
        settled = super().settled
        if self._failed and not self.finished and self._review.may_ask():
            start = self._attempts.withheld_from()
            if start is not None:
                return min(start, settled)
        return settled

    def pause(self) -> None:
        super().pause()
        self._failed.clear()

    def recover(self, attempt: str) -> bool:
        if super().recover(attempt):
            return True
        self._malformed = True
        return self._review.corrections is not None

    def finish(self, ending: Ending, *, announced: bool = False) -> Pending:
        review = self._review
        has_structured_calls = bool(self._places)
        pending = super().finish(ending, announced=announced)
        calls = [self._lifted(call) for call in pending.calls]
        attempts = [] if has_structured_calls else self._attempts.ending_the_reply()
        for attempt, written in attempts:
            self._note_attempt(attempt, written)
        text_end = self.scanner.length
        if attempts:
            text_end = self._failed[0].start
        elif not self._places and self._unknown_markup and self._unknown_markup.calls:
            text_end = self._unknown_markup.start
            self._note_unknown_markup(self._unknown_markup)
        # A stream does not hold unknown markup, which may be prose until its very end. So that text stays.
        if review.corrections and (attempts or self._reply.whole):
            self._attempts.remove_from(text_end)
        review.ending = Ending.NORMAL if self._malformed else ending
        review.text = self._visible_text(text_end)
        review.output = self.output.answer if self.output else ""
        self._note_what_is_missing()
        self.calls -= len(pending.calls)
        numbered = []
        for call in [*calls, *self._corrections.added]:
            numbered.append(replace(call, id=self._new_id()) if review.corrections else call)
            self.calls += 1
        return Pending(numbered, pending.text + self._corrections.text)

    def _mend(self, mender: CallMender) -> list[WireCall] | str:
        mended = mender.mend()
        place = self._next_place()
        defects = _defects_of(self._plan, mender, place)
        if mender.made and not defects:
            self._review.well_formed += mender.made
        elif mender.frozen or len(mender.made) > 1 or not defects:
            self._review.beyond_help = True
        else:
            self._review.note(defects[0])
        if correction := self._corrections.replaced.get(place):
            return [mender.carrying(correction)]
        return mended

    def _lifted(self, call: Call) -> Call:
        place = self._next_place()
        if defect := _defect_in_form(self._plan, call, place):
            self._review.note(defect)
        else:
            self._review.well_formed.append(call)
        return self._corrections.replaced.get(place, call)

    def _next_place(self) -> int:
        self._places += 1
        return self._places - 1

    def _note_attempt(self, attempt: FailedAttempt, written: str) -> None:
        plan = self._plan
        shown = next(filter(None, map(plan.names.resolve, _NAME.findall(written[:_NAME_REACH]))), None)
        if written.strip() in plan.echoes:  # The model is quoting a tool's result.
            self._review.beyond_help = True
        elif attempt.unknown_tool:
            name = attempt.unknown_tool
            self._review.note(Defect(RetryReason.UNKNOWN_TOOL, arguments=attempt.arguments, name=name, written=written))
        elif shown:
            self._review.note(
                Defect(
                    RetryReason.UNREADABLE_CALL,
                    tool=plan.own(shown),
                    name=shown.name,
                    written=written,
                    error=attempt.reason,
                )
            )
        else:
            self._review.beyond_help = True

    def _note_unknown_markup(self, markup: UnknownMarkup) -> None:
        for call in markup.calls:
            tool = self._plan.own(call.tool)
            error = "it is not in the form that calls take here"
            self._review.note(
                Defect(RetryReason.UNREADABLE_CALL, None, tool, None, call.tool.name, call.written, error)
            )

    def _note_what_is_missing(self) -> None:
        review = self._review
        if review.defects or self._places:
            return
        if self._malformed or review.ending is Ending.BROKEN:
            review.note(Defect(RetryReason.UNPARSED))
        elif self._plan.tool_config.required:
            review.note(Defect(RetryReason.NO_CALL))
        elif not (review.text or review.output):
            review.note(Defect(RetryReason.EMPTY))
        elif self.output and self.output.is_missing:
            review.note(Defect(RetryReason.NO_OUTPUT))


def faults_of_form(plan: Plan, call: Call) -> list[Fault]:
    """Those of a call's faults that a retry may mend."""
    if not call.faults:
        return []
    return plan.checker(call.tool).form.faults(call.arguments)


def _defect_in_form(plan: Plan, call: Call, place: int) -> Defect | None:
    faults = faults_of_form(plan, call)
    if not faults:
        return None
    reason = RetryReason.WRONG_SHAPE
    if any(each.lacks_value for each in faults):
        reason = RetryReason.MISSING_ARGUMENT
    name = plan.rewrites.shown([call.tool])[-1].shown.name
    written = jsonio.text({"name": name, "arguments": call.arguments})
    error = "; ".join(f"at {each.path}, {each.message}" for each in faults[:_MOST_FAULTS])
    return Defect(reason, place, call.tool, call.arguments, name, written, error)


def _defects_of(plan: Plan, mender: CallMender, place: int) -> list[Defect]:
    """For a structured call, which may have been split into several."""
    allowed = plan.tool_config.allowed
    if plan.enforces_choice and allowed and mender.tool and mender.tool.name not in allowed:
        plan.report.error(f"the tool choice does not allow {mender.tool.name}", Kind.NO_CALL, "reply")
        return [Defect(RetryReason.OTHER_TOOL, place, name=mender.tool.name, written=_written(mender))]
    if mender.is_sound:
        return []
    if mender.made and all(any(each.tool is tool for tool in plan.tool_config.tools) for each in mender.made):
        return list(filter(None, (_defect_in_form(plan, each, place) for each in mender.made)))
    name = str(mender.call.name or "")
    written = _written(mender)
    if mender.tool and mender.unreadable:
        return [Defect(RetryReason.UNREADABLE_CALL, place, mender.tool, None, name, written, mender.unreadable)]
    if mender.made:
        return [Defect(RetryReason.UNKNOWN_TOOL, place, None, mender.made[0].arguments, name, written)]
    if mender.unreadable:
        return [Defect(RetryReason.UNKNOWN_TOOL, place, name=name, written=written)]
    return []


def _written(mender: CallMender) -> str:
    return jsonio.text({"name": mender.call.name, "arguments": mender.call.arguments})
