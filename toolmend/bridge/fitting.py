"""Fit the settings that a client chose for another provider's model to this one, as `upstream.translated` says."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from toolmend.bridge.neutral import NeutralRequest
from toolmend.jsonio import Json

_NAMED = {
    "max_tokens": re.compile(r"max_?(?:completion_?|output_?)?tokens", re.IGNORECASE),
    "reasoning_effort": re.compile(r"reasoning[_.]?effort|thinking[_ ]?budget|not support thinking", re.IGNORECASE),
    "parallel_tool_calls": re.compile("parallel_tool_calls"),
    "stream_options": re.compile("stream_options"),
    "temperature": re.compile(r"\btemperature\b"),
    "top_p": re.compile(r"\btop_?p\b", re.IGNORECASE),
}


def fit_for(patterns: Mapping[str, Json], model: str) -> Json:
    """Every pattern that matches counts, and a later one's key wins."""
    matching = (fit for pattern, fit in patterns.items() if fnmatchcase(model.lower(), pattern.lower()))
    return {key: value for fit in matching for key, value in fit.items()}


def apply(fit: Json, neutral: NeutralRequest) -> None:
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
    if most := fit.get("max_tokens"):
        neutral.cap_output(most)


def pointer(message: str, provider: str) -> str:
    """What to add to an upstream's refusal of a setting that a rule can fit, or nothing."""
    if not (name := next((name for name, pattern in _NAMED.items() if pattern.search(message)), "")):
        return ""
    fit = "max_tokens: LIMIT" if name == "max_tokens" else f"omit: [{name}]"
    rule = f'upstream: {{translated: {{"*": {{{fit}}}}}}}'
    return f"[toolmend] If the client cannot change this setting, put {rule} in {provider}.yaml and restart toolmend."
