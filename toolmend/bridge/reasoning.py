"""How much a model is to think, as an effort that it takes."""

from collections.abc import Sequence

from toolmend import jsonio
from toolmend.bridge.neutral import BUDGETS, NeutralRequest

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def is_off(neutral: NeutralRequest) -> bool:
    return neutral.thinking_budget == 0 or neutral.settings.get("reasoning_effort") == "none"


def effort(neutral: NeutralRequest, taken: Sequence[str]) -> str:
    """The least of the `taken` efforts that is no less than the client asks for, or else the highest.

    It is empty if the client asks for nothing. With `taken` empty, it is the client's own.
    """
    asked = _asked(neutral)
    if not taken and neutral.thinking_budget == 0:
        neutral.losses.add("turning thinking off")
        return ""
    if not asked or not taken or asked in taken:
        return asked
    ranked = sorted(taken, key=_EFFORTS.index)
    enough = [each for each in ranked if asked in _EFFORTS[: _EFFORTS.index(each)]]
    nearest = enough[0] if enough else ranked[-1]
    neutral.losses.add(f"the effort {asked[:16]}, which became {nearest}")
    return nearest


def _asked(neutral: NeutralRequest) -> str:
    named = jsonio.string(neutral.settings, "reasoning_effort")
    budget = neutral.thinking_budget
    if budget is None:
        return named
    if budget == 0:
        return "none"
    asked = named or next((each for each in ("low", "medium") if budget <= BUDGETS[each]), "high")
    neutral.losses.add(f"the thinking budget, in place of the effort {asked}")
    return asked
