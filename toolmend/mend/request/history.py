"""Mend the shape of a conversation: every call answered, every result after its call, and no content lost."""

from collections.abc import Container, Iterable, Iterator
from itertools import groupby, pairwise, takewhile
from operator import attrgetter

from toolmend.calls import is_our_id
from toolmend.mend.plan import Plan
from toolmend.mend.request import past_calls
from toolmend.mend.request.loops import note_loop
from toolmend.mend.request.pairing import Pairing, Turn, plain_answers, split_turns
from toolmend.mend.request.turns import OPENING
from toolmend.report import Kind, tool_name
from toolmend.wire.history import History, Item

NO_RESULT = "No result was recorded for this call."
_ACKNOWLEDGEMENT = "[Results received.]"


def mend_history(history: History, plan: Plan) -> None:
    """Count calls and answered calls, and apply the repairs that the rules choose."""
    past_calls.mend_replies(history, plan)
    if plan.rules.history and (count := history.forget_stored_ids()):
        plan.report.repaired("lifted_calls", history.key, f"{count} item ids removed that the provider never stored")
    if "item_ids" in plan.rules.history and (count := history.forget_refused_ids()):
        plan.report.repaired("item_ids", history.key, f"{count} item ids removed that the provider would refuse")
    if "pair_reasoning" in plan.rules.history and (count := history.forget_unpaired_ids()):
        plan.report.repaired("pair_reasoning", history.key, f"{count} item ids removed that call for a missing item")
    if not history.uses_tools:
        return
    answers = plain_answers(history)
    if answers is None or _wants_more_turns(history.items, plan.rules.history):
        _Mender(history, plan).run()
    else:
        _mend_values(history, list(answers), answers, _runs_of_calls(history.items), plan)


def _wants_more_turns(items: list[Item], repairs: Container[str]) -> bool:
    """Whether a repair may put a turn into a history that is otherwise in shape."""
    if "open_with_user" in repairs and not any(map(_is_said, takewhile(lambda item: item.kind != "call", items))):
        return True
    return ("reply_after_results" in repairs or "split_results_from_text" in repairs) and any(
        before.kind == "result" and item.side == "user" and item.kind != "result" for before, item in pairwise(items)
    )


def _runs_of_calls(items: list[Item]) -> Iterator[list[Item]]:
    yield from (list(run) for kind, run in groupby(items, attrgetter("kind")) if kind == "call")


def _mend_values(
    history: History, calls: list[Item], answers: dict[Item, Item], steps: Iterable[list[Item]], plan: Plan
) -> None:
    plan.report.tool_call_count = len(calls)
    plan.report.responded_tool_call_count = len(answers)
    note_loop(history, calls, answers, plan.report)
    past_calls.mend_arguments(history, calls, plan)
    if not plan.rules.tools_by_prompt:
        past_calls.sign(history, steps, plan)
    past_calls.mend_ids(history, calls, answers, plan)


class _Mender:
    def __init__(self, history: History, plan: Plan) -> None:
        self._history = history
        self._plan = plan
        self._repairs = plan.rules.history
        self._elsewhere = history.starts_elsewhere
        self._turns = split_turns(history.items)
        self._reshaped = False
        if self._elsewhere and self._repairs and not plan.rules.tools_by_prompt:
            self._restore_lifted_calls()
        self._pairing = Pairing(history, self._turns, guess="pair_results" in self._repairs)

    def run(self) -> None:
        history = self._history
        report = self._plan.report
        answers = self._pairing.answers
        calls = [call for turn in self._turns for call in turn.calls]
        for call in self._pairing.guessed:
            result = answers[call]
            if call.id and result.id_field:
                report.repaired(
                    "pair_results",
                    self._place(result),
                    f"paired with the call to {tool_name(call.name)}",
                    result.id,
                    call.id,
                )
                result.id_field.set(call.id)
        _mend_values(history, calls, answers, (step for turn in self._turns for step in self._steps(turn)), self._plan)
        items: list[Item] = []
        for turn in self._turns:
            if (
                turn.calls
                and "open_with_user" in self._repairs
                and not self._elsewhere
                and not any(map(_is_said, items))
            ):
                items.append(history.say("user", OPENING))
                self._note("open_with_user", turn.model[0], "a user message was put before the first call")
            items += self._arrange(turn)
        if self._reshaped:
            history.write(items)

    def _restore_lifted_calls(self) -> None:
        """The provider stored a lifted call as text, so the call itself must come with its result."""
        present = {item.id for item in self._history.items if item.kind == "call"}
        for turn in self._turns:
            for result in turn.results:
                call = None if result.id in present else self._plan.memory.call(result.id)
                if call and (item := self._history.restore(call)):
                    present.add(result.id)
                    turn.model.append(item)
                    self._note("lifted_calls", result, f"the lifted call to {call.tool.name} was put before its result")

    def _steps(self, turn: Turn) -> list[list[Item]]:
        if self._history.step_per_message:
            return [list(step) for _, step in groupby(turn.model, lambda item: id(item.message))]
        return [turn.model]

    def _arrange(self, turn: Turn) -> list[Item]:
        """The turn's items, with each step's results straight after it."""
        if "adjacent_results" in self._repairs and self._history.others_may_precede_results:
            self._put_calls_last(turn)
        positions = {item: at for at, item in enumerate(turn.user)}
        ordered = "order_results" in self._repairs and self._order_matters(turn)
        items: list[Item] = []
        moved = False
        for step in self._steps(turn):
            items += step
            calls = [item for item in step if item.kind == "call"]
            if not calls:
                continue
            answers = {call: self._pairing.answers.get(call) for call in calls}
            found = {call: each for call, each in answers.items() if ordered and each and each in positions}
            moved |= ordered and self._history.gather(step, list(found.values()))
            added = {call: self._answer(call) for call in calls if not answers[call]}
            results = list(filter(None, (found.get(call) or added.get(call) for call in calls)))
            if len(results) > len(found):
                self._history.gather(step, results)
            elif self._history.needs_ids:
                results.sort(key=positions.__getitem__)
            items += results
        placed = set(items)
        rest = [item for item in turn.user if item not in placed]
        new_order = [item for item in [*items, *rest] if item in positions or item.side == "model"]
        if moved or new_order != [*turn.model, *turn.user]:
            self._note("order_results", turn.model[0], "results were put straight after their calls")
        rest = [each for item in rest for each in self._kept(item)]
        return items + self._separated(items, rest)

    def _put_calls_last(self, turn: Turn) -> None:
        ordered = sorted(turn.model, key=lambda item: item.kind == "call")
        if ordered != turn.model:
            self._note("adjacent_results", turn.calls[0], "what the model said after a call was put before it")
            turn.model = ordered

    def _is_stray(self, item: Item) -> bool:
        """Whether it is a result that the provider would refuse for lack of a call."""
        if not self._pairing.is_orphan(item):
            return False
        return "adjacent_results" in self._repairs or not self._history.needs_no_call(item)

    def _order_matters(self, turn: Turn) -> bool:
        """Where items of other kinds may come first, only a message before a result is out of order."""
        if not self._history.others_may_precede_results or "adjacent_results" in self._repairs:
            return True
        kinds = ["text" if self._is_stray(item) else item.kind for item in turn.user]
        return "text" in kinds and "result" in kinds[kinds.index("text") :]

    def _answer(self, call: Item) -> Item | None:
        if self._history.may_wait(call):
            return None
        if "answer_calls" not in self._repairs:
            self._plan.report.error(
                f"the call to {tool_name(call.name)} has no result", Kind.HISTORY, self._place(call)
            )
            return None
        self._note(
            "answer_calls", call, f"the call to {tool_name(call.name)} got a result saying that none was recorded"
        )
        return self._history.answer(call, NO_RESULT)

    def _kept(self, item: Item) -> list[Item]:
        if self._plan.rules.tools_by_prompt:  # The prompt wraps every result, so that none can forge a call.
            return [item]
        if not self._is_stray(item) or (self._elsewhere and not is_our_id(item.id)):
            return [item]
        if "keep_orphans" not in self._repairs:
            self._plan.report.error("the result answers no call", Kind.HISTORY, self._place(item))
            return [item]
        self._note("keep_orphans", item, "a result that answers no call was kept as text")
        return self._history.as_text(
            item, f"[Result of {' '.join(filter(None, ('the tool call', item.name, item.id)))}]"
        )

    def _separated(self, before: list[Item], rest: list[Item]) -> list[Item]:
        """`rest`, with a short model turn in it where what the user says may not follow results."""
        if not before or before[-1].kind != "result" or not rest:
            return rest
        if "reply_after_results" in self._repairs:
            rule = "reply_after_results"
            at = 0
        else:
            beside = (at for at, item in enumerate(rest) if item.kind == "text" and item.message is before[-1].message)
            rule = "split_results_from_text"
            at = next(beside, -1)
        if rule not in self._repairs or at < 0:
            return rest
        self._note(rule, rest[at], "a short model turn was put between results and text")
        return [*rest[:at], self._history.say("model", _ACKNOWLEDGEMENT), *rest[at:]]

    def _note(self, rule: str, item: Item, summary: str) -> None:
        self._reshaped = True
        self._plan.report.repaired(rule, self._place(item), summary, item.id or None)

    def _place(self, item: Item) -> str:
        return f"{self._history.key}[{item.place}]"


def _is_said(item: Item) -> bool:
    """Whether the user sent it, as opposed to the model or the system."""
    return item.side == "user" and not (
        isinstance(item.message, dict) and item.message.get("role") in ("system", "developer")
    )
