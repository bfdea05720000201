"""Fit the settings that a client chose for another provider's model to this one, as `upstream.translated` says."""

from collections.abc import Mapping, Sequence

from toolmend import jsonio
from toolmend.bridge.losses import Losses
from toolmend.bridge.neutral import BUDGETS, NeutralRequest
from toolmend.jsonio import Json
from toolmend.mend.request.settings import fit_settings
from toolmend.report import Report
from toolmend.rules.family import model_matches
from toolmend.rules.fitting import Fitting
from toolmend.rules.loader import shipped_translated
from toolmend.wire.protocol import WireProtocol

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def fit_for(patterns: Mapping[str, Json], model: str) -> Json:
    """Every pattern that matches counts, and a later one's key wins."""
    matching = (fit for pattern, fit in patterns.items() if model_matches(model, pattern))
    return {key: value for fit in matching for key, value in fit.items()}


def shipped_fit(provider: str, model: str) -> Json:
    """What a shipped file says of a model. A protocol's translator uses it for all upstreams, beneath their own."""
    return fit_for(shipped_translated(provider), model)


def protocol_for(client: str, spoken: Sequence[str], fit: Json) -> str:
    """The client's own if the upstream speaks it, else the one that suits the model, else the upstream's first."""
    for protocol in (client, fit.get("protocol")):
        if protocol in spoken:
            return str(protocol)
    return spoken[0]


def omit_and_cap(fit: Json, protocol: WireProtocol, body: Json, losses: Losses) -> None:
    """Fit a translated request as an entry under `request.settings` would.

    It is a part of the translation, so it is done in observe mode too, and is reported as a loss.
    """
    cap = {"max_tokens": fit["max_tokens"]} if fit.get("max_tokens") else {}
    omitted = [each for each in fit.get("omit", ()) if each not in fit.get("thinking_off", ())]
    changes = Report()
    fit_settings(protocol, body, (Fitting("upstream.translated", omit=omitted, cap=cap),), changes)
    for each in changes.repairs:
        losses.add(f"{each.place}, which was {each.summary}")


def omit_from_neutral(neutral: NeutralRequest) -> None:
    """The settings that are more than one field: thinking takes several forms, and Gemini's calls are limited by us."""
    omitted = neutral.fit.get("omit", ())
    has_switch = thinking_is_off(neutral) and neutral.fit.get("thinking_off")  # That is no amount of thinking.
    if "reasoning_effort" in omitted and not has_switch:
        if neutral.settings.pop("reasoning_effort", None) or neutral.thinking_budget is not None:
            neutral.losses.add("the amount of thinking, as upstream.translated omits reasoning_effort")
        neutral.thinking_budget = None
    if "parallel_tool_calls" in omitted and not neutral.parallel:
        neutral.losses.add("parallel_tool_calls, which upstream.translated omits")
        neutral.parallel = True


def thinking_is_off(neutral: NeutralRequest) -> bool:
    return neutral.thinking_budget == 0 or neutral.settings.get("reasoning_effort") == "none"


def effort(neutral: NeutralRequest, taken: Sequence[str]) -> str:
    """The least of the `taken` efforts that is no less than the client asks for, or else the highest.

    It is empty if the client asks for nothing. With `taken` empty, it is the client's own.
    """
    asked = _asked_effort(neutral)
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


def _asked_effort(neutral: NeutralRequest) -> str:
    named = jsonio.string(neutral.settings, "reasoning_effort")
    budget = neutral.thinking_budget
    if budget is None:
        return named
    if budget == 0:
        return "none"
    asked = named or next((each for each in ("low", "medium") if budget <= BUDGETS[each]), "high")
    neutral.losses.add(f"the thinking budget, in place of the effort {asked}")
    return asked
