"""Make a reply's text the JSON that the client asked for.

A stream that opens with JSON is not held, since clients show its fields as they come, so it can only be checked. Any
other text is held to its end. Text before a call or a provider's own tool is commentary, and passes.
"""

import re
from collections.abc import Iterable

from toolmend import jsonio
from toolmend.calls import Call, Ending, Fault, LimitExceeded
from toolmend.mend.plan import Plan
from toolmend.report import Kind, clipped
from toolmend.scan.answer import Answer, answers_in_prose, behind_stray_brace, whole_answer
from toolmend.scan.edits import Cut
from toolmend.scan.scanner import Scanner
from toolmend.schema.nodes import types
from toolmend.schema.validate.coerce import typed_call

RULE = "mend_output"

_OPENERS = {"object": "{", "array": "[", "string": '"'}
_CLOSER = re.compile(r"\A\s*[<\[◁][/|][^\s]{0,40}?[>\]▷]")  # Of reasoning.


class OutputMender:
    """For one choice. `held_from` is where the text starts that may still be replaced, or None if there is none.

    Once it has finished, `answer` is the JSON that the client gets, and `is_missing` says that the text held no single
    value. `correction` takes the place of such a text.
    """

    def __init__(self, plan: Plan, scanner: Scanner, place: str, *, whole: bool) -> None:
        assert plan.output
        self._plan = plan
        self._output = plan.output
        self._scanner = scanner
        self._place = place
        self._may_stream = not whole and not plan.output.rewritten
        self.answer = ""
        self.is_missing = False
        self.correction = ""
        self.begin_anew()

    def begin_anew(self) -> None:
        self._start = self._scanner.length
        self.held_from: int | None = self._start
        self._is_undecided = self._may_stream

    def passes(self, piece: str) -> bool:
        """Whether the next piece of text may go out at once."""
        if self._is_undecided and (opening := piece.lstrip()):
            self._is_undecided = False
            if opening[0] in self._openers():
                self.held_from = None
        return self.held_from is None

    def finish(self, ending: Ending, thoughts: str) -> str:
        """For a reply with no call. Returns text that is to be added at its end."""
        text = self._scanner.text[self._start :]
        is_complete = self._start + len(text) == self._scanner.length
        if ending is Ending.BROKEN or not is_complete or (self._start and not text):
            return ""
        try:
            answer = self._answer_in(text, thoughts, may_search=ending is Ending.NORMAL)
        except LimitExceeded as limit:
            self._plan.report.error(f"the output passed unrepaired: {limit}", Kind.LIMIT, self._place)
            return ""
        if not answer:
            return self._without_answer(text, ending)
        typed = self._typed(answer)
        mended = answer.text
        if typed.arguments is not answer.value and jsonio.text(typed.arguments) != jsonio.text(answer.value):
            mended = jsonio.text(typed.arguments)
        if mended != text.strip() and self.held_from is None:
            self._error("the output needs a repair, but had begun to stream")
            return ""
        self.answer = mended
        note_faults(self._plan, typed.faults, self._place)
        if mended == text.strip():
            return ""
        self._plan.report.repaired(RULE, self._place, _summary(text, answer, typed), clipped(text), clipped(mended))
        return self._replace(text, mended)

    def _openers(self) -> str:
        checker = self._plan.checker(self._output.tool)
        kinds = {kind for branch in checker.branches(checker.root) for kind in types(branch)} or {"object"}
        return "".join(_OPENERS.get(kind, "") for kind in kinds)

    def _answer_in(self, text: str, thoughts: str, *, may_search: bool) -> Answer | None:
        depth = self._plan.rules.limits.depth
        answer = whole_answer(text, depth)
        if answer or not may_search:
            return answer
        if not text.strip():  # Some servers constrain the reasoning, and leave the answer there.
            return self._if_it_fits([whole_answer(thoughts, depth)])
        if self._scanner.reasoning and self._scanner.reasoning[-1].end >= self._start:
            after = int(min(self._scanner.reasoning[-1].end, self._scanner.length))
            text = _CLOSER.sub("", self._scanner.text[after:])
        else:
            text = self._past_unopened_reasoning(text)
        if answer := behind_stray_brace(text, depth):
            return self._if_it_fits([answer])
        return whole_answer(text, depth) or self._if_it_fits([*answers_in_prose(text, depth)])

    def _past_unopened_reasoning(self, text: str) -> str:
        """A chat template may write the opener itself. Without tools, the scanner does not look for the closer.

        One at the edge of a line cannot stand in a JSON string.
        """
        for region in self._plan.markers.reasoning.items:
            closer = region.close.finder().search(text) if region.opener_optional else None
            if closer and "\n" in text[max(closer.start() - 1, 0) : closer.end() + 1]:
                return text[closer.end() :]
        return text

    def _if_it_fits(self, found: list[Answer | None]) -> Answer | None:
        """Beside prose, a value is the answer only if it is the only one, and has the answer's shape.

        A list of numbers beside an object may be a citation.
        """
        openers = self._openers()
        answers = [each for each in found if each and (each.text[0] in openers or "{" in each.text)]
        if len(answers) != 1 or answers[0].is_mentioned:
            return None
        form = self._plan.checker(self._output.tool).form
        value = self._typed(answers[0]).arguments
        declared, _ = form.keys
        if declared and value and isinstance(value, dict) and declared.isdisjoint(value):
            return None  # Any object fits a schema whose properties are all optional.
        return answers[0] if form.accepts(value) else None

    def _typed(self, answer: Answer) -> Call:
        plan = self._plan
        tool = self._output.tool
        value = answer.value
        if self._output.rewritten:
            value = self._output.rewritten.undo(value)
        return typed_call(tool, value, plan.checker(tool), plan.rules.limits.depth)

    def _without_answer(self, text: str, ending: Ending) -> str:
        if self.correction:
            return self._replace(text, self.correction)
        if text.strip():  # An empty reply is reported as that.
            self._error("the output was cut off" if ending is Ending.CUT else "the output is not one JSON value")
            self.is_missing = self.held_from is not None
        return ""

    def _replace(self, text: str, mended: str) -> str:
        if not text:
            return mended
        cuts = self._scanner.edits.cuts
        cuts[:] = [cut for cut in cuts if cut.end <= self._start]
        cuts.append(Cut(self._start, self._scanner.length, text, RULE, replacement=mended))
        return ""

    def _error(self, message: str) -> None:
        self._plan.report.error(message, Kind.OUTPUT, self._place)


def note_faults(plan: Plan, faults: Iterable[Fault], place: str) -> None:
    for fault in faults:
        plan.report.error(f"the output at {fault.path}: {fault.message}", Kind.OUTPUT, place)


def _summary(text: str, answer: Answer, typed: Call) -> str:
    done = [f"{each.path} converted from {each.before} to {each.after}" for each in typed.conversions[:10]]
    if not text.strip():
        done.append("taken from the reasoning")
    elif answer.had_prose:
        done.append("taken out of prose")
    elif answer.text != text.strip():
        done.append("unwrapped" if answer.text in text else "rewritten as JSON")
    return "; ".join(done) or "changed back to the client's schema"
