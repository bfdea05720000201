"""Watch one reply while it is mended: note its sound calls and its setbacks, or put corrections in their places."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from toolmend import jsonio
from toolmend.calls import Call, Ending
from toolmend.mend.again.failed_attempts import FailedAttempts
from toolmend.mend.again.loops import is_looping
from toolmend.mend.again.setbacks import Corrections, Reason, Setback
from toolmend.mend.reply.choice import ChoiceMender, ReplyRepairs
from toolmend.mend.reply.structured import CallMender
from toolmend.scan.edits import FailedAttempt
from toolmend.wire.editor import Pending, WireCall

_NAME = re.compile(r"[\w.-]+")
_NAME_REACH = 200


@dataclass
class Review:
    """What one reply turned out to hold. `on_setback` is called before the frame that shows one can go out.

    `may_ask` says whether withholding text could be of use. `text` is what the client gets as text, and is empty if
    that is only reasoning. `ending` is None until the reply has finished. `beyond_help` says that a faulty call
    cannot or may not be taken back.
    """

    on_setback: Callable[[], None] = lambda: None
    may_ask: Callable[[], bool] = lambda: True
    corrections: Corrections | None = None
    setbacks: list[Setback] = field(default_factory=list)
    sound: list[Call] = field(default_factory=list)
    text: str = ""
    ending: Ending | None = None
    beyond_help: bool = False

    def note(self, setback: Setback) -> None:
        self.setbacks.append(setback)
        self.on_setback()

    def stop_telling(self) -> None:
        """The listener and the review are in a cycle, and would keep the request until a full collection."""
        self.on_setback = lambda: None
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
        self._answer = self._corrections.text  # Until it has found its place.
        self._attempts = FailedAttempts(self.scanner)
        self._failed = self.scanner.edits.failed
        self._places = 0
        self._malformed = False

    @property
    def settled(self) -> int:
        if self.finished:
            return self.scanner.length
        if self._failed and self._review.may_ask():
            start = self._attempts.withheld_from()
            if start is not None:
                return min(start, self.scanner.settled)
        return self.scanner.settled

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
        calls = [each for call in pending.calls for each in self._lifted(call)]
        attempts = [] if has_structured_calls else self._attempts.ending_the_reply()
        for attempt, written in attempts:
            self._note_attempt(attempt, written)
        if attempts and review.corrections:
            self._attempts.remove()
        review.ending = Ending.NORMAL if self._malformed else ending
        review.text = self._visible_text(self._failed[0].start if attempts else self.scanner.length)
        self._note_what_is_missing()
        if self._places > 1 or attempts:
            review.setbacks = [each for each in review.setbacks if each.reason is not Reason.LOOP]
        self.calls -= len(pending.calls)
        numbered = []
        for call in [*calls, *self._corrections.added]:
            numbered.append(replace(call, id=self._new_id()) if review.corrections else call)
            self.calls += 1
        return Pending(numbered, pending.text + self._answer)

    def _mend(self, mender: CallMender) -> list[WireCall] | str:
        mended = mender.mend()
        place = self._next_place()
        if mender.is_sound:
            self._note_sound(mender.made, None if mender.frozen else place)
        elif mender.frozen or len(mender.made) > 1 or not (mender.made or mender.unreadable):
            self._review.beyond_help = True
        else:
            self._review.note(_setback_of(mender, place))
        if place not in self._corrections.replaced:
            return mended
        calls = self._corrections.replaced[place]
        if not calls and mender.format.needs_object:  # Such a protocol's editor takes text in place of a call.
            answer = self._answer
            self._answer = ""
            return answer
        return [mender.carrying(each) for each in calls]

    def _lifted(self, call: Call) -> list[Call]:
        place = self._next_place()
        if call.faults:
            self._review.note(Setback(Reason.INVALID_CALL, place, call.tool, call))
        else:
            self._note_sound([call], place)
        return self._corrections.replaced.get(place, [call])

    def _next_place(self) -> int:
        self._places += 1
        return self._places - 1

    def _note_sound(self, calls: list[Call], place: int | None) -> None:
        self._review.sound += calls
        if place == 0 and len(calls) == 1 and is_looping(self._plan, calls[0]):
            self._review.note(Setback(Reason.LOOP, place, calls[0].tool, calls[0]))

    def _note_attempt(self, attempt: FailedAttempt, written: str) -> None:
        plan = self._plan
        shown = next(filter(None, map(plan.names.resolve, _NAME.findall(written[:_NAME_REACH]))), None)
        if written.strip() in plan.echoes:  # The model is quoting a tool's result.
            self._review.beyond_help = True
        elif attempt.unknown_tool:
            self._review.note(Setback(Reason.UNKNOWN_TOOL, name=attempt.unknown_tool, written=written))
        elif shown:
            self._review.note(
                Setback(Reason.UNREADABLE_CALL, tool=plan.own(shown), written=written, error=attempt.reason)
            )
        else:
            self._review.beyond_help = True

    def _note_what_is_missing(self) -> None:
        review = self._review
        if review.setbacks or self._places:
            return
        if self._malformed or review.ending is Ending.BROKEN:
            review.note(Setback(Reason.UNPARSED))
        elif self._plan.call_required:
            review.note(Setback(Reason.NO_CALL))
        elif not review.text:
            review.note(Setback(Reason.EMPTY))


def _setback_of(mender: CallMender, place: int) -> Setback:
    call = mender.call
    if mender.made and mender.made[0].faults:
        return Setback(Reason.INVALID_CALL, place, mender.made[0].tool, mender.made[0])
    written = jsonio.text({"name": call.name, "arguments": call.arguments})
    if mender.tool:
        return Setback(Reason.UNREADABLE_CALL, place, mender.tool, written=written, error=mender.unreadable)
    return Setback(Reason.UNKNOWN_TOOL, place, name=str(call.name or ""), written=written)
