"""Whether a second reply puts right all the defects of the first."""

from toolmend import jsonio
from toolmend.calls import Call, Ending
from toolmend.mend.plan import Plan
from toolmend.mend.reply.admission import forbidden
from toolmend.mend.reply.resolving import resolve_call
from toolmend.mend.retry.defects import Corrections, Defect, RetryReason
from toolmend.mend.retry.review import Review, faults_of_form
from toolmend.mend.retry.same_values import has_same_values


def corrections_from(plan: Plan, first: Review, second: Review, *, constrained: bool) -> Corrections | None:
    """None means that it does not help."""
    if second.ending is not Ending.NORMAL or second.beyond_help:
        return None
    calls = second.well_formed
    if constrained and not calls:
        calls = _constrained_call(plan, second.text)
    allowed = plan.tool_config.allowed
    calls = [each for each in calls if allowed is None or each.tool.name in allowed]
    if any(each.place is not None for each in first.defects):
        calls = [each for each in calls if not each.tool.freeform]  # It cannot stand in a function call's place.
    if first.defects[0].is_faulty_call:
        fresh = [call for call in calls if not any(_is_same(call, each) for each in first.well_formed)]
        return _call_for_call(plan, first.defects, fresh)
    if any(each.is_faulty_call for each in second.defects):
        return None
    if first.defects[0].reason is RetryReason.NO_OUTPUT or (plan.output and not calls):
        is_answer = second.output and not plan.tool_config.required
        return Corrections(output=second.output) if is_answer else None
    if calls:
        return Corrections(added=calls if plan.tool_config.parallel else calls[:1])
    may_be_prose = not (first.text or second.well_formed or plan.tool_config.required)
    return Corrections(text=second.text) if may_be_prose and second.text else None


def why_no_help(second: Review) -> str:
    """For a reply that gives no corrections."""
    if second.ending is not Ending.NORMAL:
        return "the new reply was cut off"
    if second.defects:
        return f"the model sent {second.defects[0].reason}"
    if second.well_formed:
        return "the model made another call, or changed its values"
    return "the model made no usable call"


def _constrained_call(plan: Plan, text: str) -> list[Call]:
    """The JSON that was asked for is a call even where the rules lift none without a marker."""
    written = jsonio.parsed(text)
    if not isinstance(written, dict) or not isinstance(written.get("arguments"), dict):
        return []
    call = resolve_call(plan, jsonio.string(written, "name"), written["arguments"], exact_names=True)
    if not call or faults_of_form(plan, call) or forbidden(plan, call.tool) or text.strip() in plan.echoes:
        return []
    return [call]


def _call_for_call(plan: Plan, defects: list[Defect], fresh: list[Call]) -> Corrections | None:
    """Those whose tool is known choose first, since a call to any tool could stand for one to an unknown tool."""
    corrections = Corrections()
    for defect in sorted(defects, key=lambda each: each.reason is RetryReason.UNKNOWN_TOOL):
        call = next((each for each in fresh if _corrects(plan, defect, each)), None)
        if not call:
            return None
        fresh.remove(call)
        if defect.place is None:
            corrections.added.append(call)
        else:
            corrections.replaced[defect.place] = call
    return corrections


def _corrects(plan: Plan, defect: Defect, call: Call) -> bool:
    if defect.tool and defect.tool is not call.tool:
        return False
    if defect.reason is RetryReason.OTHER_TOOL:
        return True  # It is another call, and not a form of the first.
    return has_same_values(plan.checker(call.tool).form, defect, call.arguments)


def _is_same(one: Call, other: Call) -> bool:
    return one.tool is other.tool and one.arguments == other.arguments
