"""Fit the settings that a client chose for another provider's model to this one, as `upstream.translated` says."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from toolmend.bridge.neutral import NeutralRequest
from toolmend.jsonio import Json
from toolmend.rules.errors import Cause, KnownErrors
from toolmend.rules.loader import shipped_translated


def fit_for(patterns: Mapping[str, Json], model: str) -> Json:
    """Every pattern that matches counts, and a later one's key wins."""
    matching = (fit for pattern, fit in patterns.items() if fnmatchcase(model.lower(), pattern.lower()))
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


def apply(fit: Json, neutral: NeutralRequest) -> None:
    neutral.fit = fit
    neutral.omitted = frozenset(fit.get("omit", ()))
    if "reasoning_effort" in neutral.omitted and neutral.thinking_budget is not None:
        neutral.losses.add("the thinking budget, as upstream.translated omits reasoning_effort")
        neutral.thinking_budget = None
    if "parallel_tool_calls" in neutral.omitted and not neutral.parallel:
        neutral.losses.add("parallel_tool_calls, which upstream.translated omits")
        neutral.parallel = True
    for name in sorted(neutral.omitted & neutral.settings.keys()):
        neutral.losses.add(f"{name}, which upstream.translated omits")
        del neutral.settings[name]
    neutral.cap_output(fit.get("max_tokens"))


def pointer(message: str, provider: str, known_errors: KnownErrors) -> str:
    """What to add to an upstream's refusal of a setting that a rule can fit, or nothing."""
    diagnosis = known_errors.diagnose(message, [Cause.SETTING])
    if not diagnosis:
        return ""
    fit = "max_tokens: LIMIT" if diagnosis.remedy == "max_tokens" else f"omit: [{diagnosis.remedy}]"
    rule = f'upstream: {{translated: {{"*": {{{fit}}}}}}}'
    return f"[toolmend] If the client cannot change this setting, put {rule} in {provider}.yaml and restart toolmend."
