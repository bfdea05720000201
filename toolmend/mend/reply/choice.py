"""The repairs of one choice of a reply: its text is scanned, its calls are checked, and at the end both are weighed."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, Ending, make_id
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.reply.lifting import calls_ending, note_quoted_calls, read_attempt, reply_scanner
from toolmend.mend.reply.output import OutputMender
from toolmend.mend.reply.structured import RULE, CallMender, Copies
from toolmend.mend.reply.unknown_markup import UnknownMarkup, unknown_markup
from toolmend.report import Kind, clipped
from toolmend.scan import mentions
from toolmend.scan.config import NotLifted
from toolmend.scan.cursor import Cursor
from toolmend.scan.edits import Cut
from toolmend.scan.sentences import is_unfinished, last_line
from toolmend.schema.nodes import types
from toolmend.schema.validate.check import Checker
from toolmend.wire.editor import CallFormat, Pending, WireCall

_CLOSER = re.compile(r"\A[<\[◁][^\s]{0,40}?[>\]▷](?:\w*<\|\w+\|>)?")  # Of reasoning, in any dialect.
_TAG = re.compile(r"<[^<>\s]{1,40}>|\[/?[A-Z_]{1,30}\]")


type ChoiceMaker = Callable[[ReplyRepairs, int], ChoiceMender]


class ReplyRepairs:
    """What a protocol's editor works with. `whole` says that the reply is one document."""

    def __init__(self, plan: Plan, *, whole: bool, choices: ChoiceMaker | None = None) -> None:
        self._make_choice = choices or ChoiceMender
        self.plan = plan
        self.whole = whole
        self.report = plan.report
        self.reply_id = ""
        self.choices: dict[int, ChoiceMender] = {}
        self._begun = set[str]()  # The ids of the structured calls so far.

    @property
    def mends_calls(self) -> bool:
        return self.plan.rules.mend_calls or self.plan.tools_rewritten

    def holds_call(self, name: Any) -> bool:
        """Under `stream_arguments`, only a call to a declared tool whose parameters are all strings streams."""
        plan = self.plan
        if not self.mends_calls:
            return False
        if self.whole or plan.tools_rewritten or not plan.rules.stream_arguments:
            return True
        tool = plan.names.resolve(name) if isinstance(name, str) else None
        return bool(name) and not (tool and tool.name == name and _takes_only_strings(plan.checker(tool)))

    def may_drop_call(self, call_id: Any) -> bool:
        is_one_too_many = bool(self._begun) and not self.plan.tool_config.parallel
        is_known = str(call_id) in self._begun
        self._begun.add(str(call_id))
        return self.mends_calls and (is_one_too_many or is_known)

    @property
    def forced(self) -> bool:
        return self.plan.rules.stream_arguments and len(self.plan.tool_config.allowed or ()) == 1

    def is_custom(self, call: WireCall) -> bool:
        return (call.namespace, call.name) in self.plan.rewrites.custom

    def restore_echo(self, response: Json) -> bool:
        return self.plan.rewrites.restore_echo(response)

    def choice(self, index: int = 0) -> "ChoiceMender":
        if index not in self.choices:
            self.choices[index] = self._make_choice(self, index)
        return self.choices[index]


class ChoiceMender:
    def __init__(self, reply: ReplyRepairs, index: int) -> None:
        self._reply = reply
        self._plan = reply.plan
        self._index = index
        self._place = f"reply {index}" if index else "reply"
        self.scanner = reply_scanner(reply.plan, streaming=not reply.whole)
        self.output: OutputMender | None = None
        if reply.plan.output:
            self.output = OutputMender(reply.plan, self.scanner, self._place, whole=reply.whole)
        self.length = 0
        self.finished = False
        self.calls = 0
        self.ends_in_cut_call = False
        self._unknown_markup: UnknownMarkup | None = None  # Known once the reply has finished.
        self._made: list[Call] = []  # The structured calls.
        self._has_structured_calls = False  # Sound or not.
        self._cut_off: set[int] = set()  # Where the calls start that the token limit has left as text.
        self._ids: set[str] = set()
        self._copies = Copies()
        self._recovered: list[Cut] = []
        self._thoughts: list[str] = []

    @property
    def settled(self) -> int:
        if self.finished:
            return self.scanner.length
        if self.output and self.output.held_from is not None:
            return min(self.output.held_from, self.scanner.settled)
        return self.scanner.settled

    @property
    def is_empty(self) -> bool:
        """Whether the client gets no call, and no text but reasoning."""
        if self.calls or self._has_structured_calls or (self.output and self.output.answer):
            return False
        return not self._visible_text(self.scanner.length)

    def text(self, piece: str) -> bool:
        self.length += len(piece)
        if self.length <= self.scanner.length:
            return False  # A `TextRun` has scanned it already.
        is_plain = self.scanner.feed(piece)
        return (not self.output or self.output.passes(piece)) and is_plain

    def edit(self, start: int, piece: str) -> str:
        return self.scanner.edits.edit(start, piece)

    def moved(self, offset: int, start: int = 0, *, in_bytes: bool = False) -> int:
        if not self.scanner.edits.cuts:
            return offset
        before = self.scanner.text[start : start + offset]
        if not in_bytes:
            return offset + len(self.edit(start, before)) - len(before)
        before = before.encode(errors="replace")[:offset].decode(errors="ignore")
        return offset + len(self.edit(start, before).encode(errors="replace")) - len(before.encode())

    def reasoning(self, piece: str) -> None:
        if piece:
            self._thoughts.append(piece)

    def pause(self) -> None:
        self.scanner.flush()
        if self.output:
            self.output.begin_anew()

    def structured(
        self, call: WireCall, call_format: CallFormat, *, cut: bool, sent: bool = False
    ) -> list[WireCall] | str:
        self._has_structured_calls = True
        frozen = sent or not self._reply.mends_calls
        place = f"{self._place}, call {self.calls}"
        mender = CallMender(self._plan, call, call_format, place, cut=cut, frozen=frozen)
        is_copy = self._copies.see(call)
        if is_copy and not frozen:
            return mender.drop("it repeats an earlier call, id and all")
        if self.calls and not (frozen or self._plan.tool_config.parallel):
            mender.warn_of_extra_call()
            return mender.drop("the request allows only one call")
        mended = self._mend(mender)
        self.ends_in_cut_call = self._reply.mends_calls and mender.is_cut_in(mended)
        self._made += mender.made
        if isinstance(mended, str):
            return mended
        for at, each in enumerate(mended):
            usable = isinstance(each.id, str) and each.id and each.id not in self._ids
            if not frozen and not usable and (call_format.needs_id or (at and each.id)):
                mended[at] = replace(each, id=self._new_id())
                self._plan.report.repaired(RULE, place, "the call got an id of its own", each.id, mended[at].id)
            self._ids.add(str(mended[at].id))
            self.calls += 1
        self._plan.report.valid_calls_before += bool(mender.valid) and mended == [call]
        self._plan.report.valid_calls_after += mender.valid
        return mended

    def signature(self, call: WireCall, signature: str) -> None:
        self._plan.memory.keep_signature(self._plan.host, call.id or "", call.name, call.arguments, signature)

    def recover(self, attempt: str) -> bool:
        self._has_structured_calls = True
        try:
            dialect, calls = read_attempt(self._plan, attempt)
        except NotLifted as refusal:
            self._plan.report.unparsed(self._place, "a malformed call", attempt, str(refusal))
            return False
        self._recovered.append(Cut(0, 0, attempt, dialect, calls))
        return True

    def finish(self, ending: Ending, *, announced: bool = False) -> Pending:
        return self._commit(self._decide(ending, announced), ending)

    def _mend(self, mender: CallMender) -> list[WireCall] | str:
        return mender.mend()

    def _decide(self, ending: Ending, announced: bool) -> str:
        """Take back the calls that the end of the reply rules out. Returns their text, if its place has gone out."""
        self.scanner.finish()
        edits = self.scanner.edits
        text = ""
        if ending is Ending.BROKEN:
            if not self._plan.report.has_error(Kind.PROVIDER_ERROR):
                self._plan.report.error("it broke off before its finish reason", Kind.BROKEN_OFF, self._place)
            text = edits.take_back(edits.lifted, "the reply broke off")
        elif ending is Ending.CUT:
            unclosed = [cut for cut in edits.lifted if not cut.closed]
            self._cut_off = {cut.start for cut in unclosed}
            text = edits.take_back(unclosed, "it counts only after a normal finish, and the reply was cut off")
        if announced and self._reply.whole:
            twins = [cut for cut in edits.lifted if all(map(self._has_twin, cut.calls))]
            edits.take_back(twins, "the reply has the same call as a structured one, and needs no repair")
        if self.calls and not self._plan.tool_config.parallel:
            extra = [cut for cut in edits.lifted if not self._has_twin(cut.calls[0])]
            text += edits.take_back(extra, "the request allows only one call")
        return text

    def _commit(self, text: str, ending: Ending) -> Pending:
        """Give the lifted calls their ids, and report all that was done."""
        lifted = self.scanner.edits.lifted
        outside = self._recovered
        if not (lifted or outside or self.calls) and ending is Ending.NORMAL:
            outside = self._from_reasoning()
        calls = [call for cut in lifted for call in self._lift(cut, in_text=True)]
        calls += [call for cut in outside for call in self._lift(cut, in_text=False)]
        if self._plan.tool_config.tools:
            self._report_text()
        if self.output and not (self.calls or self._has_structured_calls or self.scanner.edits.attempts):
            text += self.output.finish(ending, "".join(self._thoughts))
        if self._plan.tool_config.required and not self.calls and ending is Ending.NORMAL:
            self._plan.report.error("the tool choice requires a call, and none came", Kind.NO_CALL, self._place)
        self._plan.report.reply_tool_call_count += self.calls
        self.finished = True
        return Pending(calls, text)

    def _from_reasoning(self) -> list[Cut]:
        plan = self._plan
        reasoning = "".join(self._thoughts)
        text = answer = self.scanner.text
        if self.scanner.reasoning:
            start, end = self.scanner.reasoning[-1]
            end = int(min(end, len(text)))
            reasoning = text[start:end]
            answer = _CLOSER.sub("", text[end:], count=1)
        is_empty = not answer.strip()
        if not reasoning or not (is_empty or plan.rules.scan_reasoning is True):
            return []
        cuts = calls_ending(plan, reasoning)
        if cuts and not plan.rules.scan_reasoning:
            message = "not lifted: its reasoning ends with a call, and scan_reasoning is off"
            plan.report.warn(message, Kind.NOT_LIFTED, self._place)
            return []
        # "Or maybe CALL" is a thought. A call that was meant for the reply stands apart.
        is_in_a_sentence = cuts and is_unfinished(last_line(reasoning[: cuts[0].start]))
        return [] if is_in_a_sentence and plan.rules.scan_reasoning is not True else cuts

    def _visible_text(self, end: int) -> str:
        """The text up to `end` as the client gets it, or nothing if it is all reasoning."""
        text = self.scanner.text[:end]
        edited = self.scanner.edits.edit(0, text)
        outside = edited
        if self.scanner.reasoning:
            stretches = self.scanner.reasoning
            starts = [0, *(int(min(each.end, len(text))) for each in stretches)]
            ends = [*(each.start for each in stretches), len(text)]
            parts = [self.scanner.edits.edit(start, text[start:stop]) for start, stop in zip(starts, ends, strict=True)]
            outside = _TAG.sub("", "".join(parts))
        return edited if outside.strip() else ""

    @cached_property
    def _twins(self) -> Counter[Hashable]:
        """The structured calls by `_identity`, which copies their arguments. Only lifted calls need it."""
        return Counter(_identity(each.tool.name, each.arguments) for each in self._made)

    def _has_twin(self, call: Call) -> bool:
        return bool(self._made) and self._twins[_identity(call.tool.name, call.arguments)] > 0

    def _new_id(self) -> str:
        return make_id(self._plan.digest, self._reply.reply_id, self._index, self.calls)

    def _lift(self, cut: Cut, *, in_text: bool) -> list[Call]:
        plan = self._plan
        calls = []
        place = self._span(cut.start, cut.end) if in_text else f"{self._place}, outside its text"
        for call in cut.calls:
            if self._has_twin(call):
                self._twins[_identity(call.tool.name, call.arguments)] -= 1
                continue
            calls.append(replace(call, id=self._new_id()))
            self.calls += 1
            plan.report.valid_calls_after += not call.faults
            plan.note(call, place)
            if call.argument_fixes:
                plan.report.repaired("near_misses", place, "; ".join(call.argument_fixes[:10]))
            if plan.stored_upstream:
                plan.memory.keep_call(calls[-1])
        names = ", ".join(call.tool.name for call in calls)
        summary = "text that repeats a structured call was removed"
        if calls:
            summary = f"text became a call to {names}"
        shown = [
            {"id": each.id, "name": each.tool.name, "arguments": clipped(jsonio.text(each.arguments))} for each in calls
        ]
        plan.report.repaired(cut.rule, place, summary, clipped(cut.text), shown)
        return calls

    def _report_text(self) -> None:
        report = self._plan.report
        edits = self.scanner.edits
        for cut in edits.stripped:
            report.repaired(cut.rule, self._span(cut.start, cut.end), "an invented result was removed", cut.text, "")
        text = self.scanner.text
        note_quoted_calls(self._plan, self.scanner, text)
        if not self.calls and (unknown := unknown_markup(self._plan, self.scanner, text)):
            self._unknown_markup = unknown
            if unknown.calls or not edits.misses:
                advice = "try 'toolmend learn', or see docs/add-a-dialect.md"
                message = f"not lifted: {unknown.name} stands in markup that no dialect describes; {advice}"
                report.error(message, Kind.NOT_LIFTED, f"{self._place}, character {unknown.start}")
        lost = self._lost_calls(text)
        for miss in edits.misses:
            note = report.error if miss.start in lost else report.warn
            note(f"not lifted as {miss.dialect}: {miss.reason}", Kind.NOT_LIFTED, self._span(miss.start, miss.end))
        if self.scanner.stopped:
            report.error(f"the rest of the text passed unscanned: {self.scanner.stopped}", Kind.LIMIT, self._place)

    def _lost_calls(self, text: str) -> set[int]:
        """Where the spans start that stay text, and were plainly meant as calls. Any other may be only a mention."""
        if self._has_structured_calls:  # The server may have left their text behind.
            return set()
        lost = set(self._cut_off)
        for attempt in self.scanner.edits.attempts:
            end = min(attempt.end or len(text), len(text))
            is_mention = mentions.judge(attempt.before, Cursor(text), end).reason
            if not is_mention and text[attempt.start : end].strip() not in self._plan.echoes:
                lost.add(attempt.start)
        return lost

    def _span(self, start: int, end: int) -> str:
        return f"{self._place}, characters {start}-{end}"


def _takes_only_strings(checker: Checker) -> bool:
    branches = checker.branches(checker.root)
    parameters = [each for branch in branches for each in jsonio.child(branch, "properties").values()]
    return all(types(option) == ["string"] for each in parameters for option in checker.branches(each))


def _identity(name: str, arguments: Json) -> Hashable:
    """Equal for equal calls, whatever the order of their keys."""
    return name, _frozen(arguments)


def _frozen(value: object) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _frozen(each)) for key, each in value.items())
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
