"""Whether a second reply puts right all the setbacks of the first."""

from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, Ending
from toolmend.mend.again.review import Review
from toolmend.mend.again.setbacks import Corrections, Reason, Setback
from toolmend.mend.plan import Plan
from toolmend.mend.reply.admission import forbidden
from toolmend.mend.reply.resolving import resolve_call
from toolmend.schema.validate.check import Checker


def corrections_from(plan: Plan, first: Review, second: Review, *, constrained: bool) -> Corrections | None:
    """None means that it does not help."""
    if second.ending is not Ending.NORMAL or second.beyond_help:
        return None
    calls = second.sound
    if constrained and not calls:
        calls = _constrained_call(plan, second.text)
    allowed = plan.offer.allowed
    calls = [each for each in calls if allowed is None or each.tool.name in allowed]
    if any(each.place is not None for each in first.setbacks):
        calls = [each for each in calls if not each.tool.freeform]  # It cannot stand in a function call's place.
    fresh = [call for call in calls if not any(_is_same(call, each) for each in first.sound)]
    setback = first.setbacks[0]
    if setback.is_faulty_call:
        return _call_for_call(plan, first.setbacks, fresh)
    if any(each.is_faulty_call for each in second.setbacks) or len(fresh) < len(calls):
        return None
    if not plan.offer.parallel:
        fresh = fresh[:1]
    may_be_prose = not (first.text or second.sound or plan.call_required)
    if not fresh and not (may_be_prose and second.text):
        return None
    corrections = Corrections(text="" if fresh else second.text)
    if setback.place is None:
        corrections.added = fresh
    else:
        corrections.replaced[setback.place] = fresh
    return corrections


def _constrained_call(plan: Plan, text: str) -> list[Call]:
    """The JSON that was asked for is a call even where the rules lift none without a marker."""
    written = jsonio.parsed(text)
    if not isinstance(written, dict) or not isinstance(written.get("arguments"), dict):
        return []
    call = resolve_call(plan, jsonio.string(written, "name"), written["arguments"], exact_names=True)
    if not call or call.faults or forbidden(plan, call.tool) or text.strip() in plan.echoes:
        return []
    return [call]


def _call_for_call(plan: Plan, setbacks: list[Setback], fresh: list[Call]) -> Corrections | None:
    """Those whose tool is known choose first, since any call could stand for one to an unknown tool."""
    corrections = Corrections()
    for setback in sorted(setbacks, key=lambda each: each.reason is Reason.UNKNOWN_TOOL):
        call = next((each for each in fresh if _corrects(plan, setback, each)), None)
        if not call:
            return None
        fresh.remove(call)
        if setback.place is None:
            corrections.added.append(call)
        else:
            corrections.replaced[setback.place] = [call]
    return corrections


def _corrects(plan: Plan, setback: Setback, call: Call) -> bool:
    if setback.tool and setback.tool is not call.tool:
        return False
    if not setback.call:
        return True
    checker = plan.checker(call.tool)
    return _keeps_members(checker, setback.call.arguments, call.arguments, checker.root)


def _keeps_sound_values(checker: Checker, before: Any, after: Any, node: Any) -> bool:
    if checker.accepts(before, node):
        return bool(before == after)
    return _keeps_members(checker, before, after, node)


def _keeps_members(checker: Checker, before: Any, after: Any, node: Any) -> bool:
    """For a value that `node` refuses. A key that the schema does not declare may go."""
    for branch in checker.branches(node):
        if isinstance(before, dict) and isinstance(after, dict | None):
            declared = jsonio.child(branch, "properties")
            members = [(before[key], (after or {}).get(key), declared[key]) for key in before if key in declared]
        elif isinstance(before, list) and isinstance(after, list) and not _is_too_long(before, branch):
            padded = after + [None] * len(before)
            members = [(each, padded[at], branch.get("items", True)) for at, each in enumerate(before)]
        else:
            continue
        if not all(_keeps_sound_values(checker, *member) for member in members):
            return False
    return True


def _is_too_long(items: list[Any], branch: jsonio.Json) -> bool:
    most = branch.get("maxItems")
    return isinstance(most, int) and len(items) > most


def _is_same(one: Call, other: Call) -> bool:
    return one.tool is other.tool and one.arguments == other.arguments
