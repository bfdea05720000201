"""Make tool calling work between any LLM client and any model.

The proxy is `mitmdump -s addon.py`. `Mender` makes the same repairs without one.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from toolmend.calls import Call, Tool
    from toolmend.mend.exchange import Exchange
    from toolmend.mend.explain import MendedText
    from toolmend.mend.mender import Mender
    from toolmend.mend.refusals import ErrorReply
    from toolmend.mend.reply.stream import ReplyStream
    from toolmend.report import Repair, Report
    from toolmend.rules.source import RuleError

__all__ = [
    "Call",
    "ErrorReply",
    "Exchange",
    "MendedText",
    "Mender",
    "Repair",
    "ReplyStream",
    "Report",
    "RuleError",
    "Tool",
]

_HOMES = {
    "Call": "calls",
    "ErrorReply": "mend.refusals",
    "Exchange": "mend.exchange",
    "MendedText": "mend.explain",
    "Mender": "mend.mender",
    "Repair": "report",
    "ReplyStream": "mend.reply",
    "Report": "report",
    "RuleError": "rules.source",
    "Tool": "calls",
}


def __getattr__(name: str) -> Any:
    """The names load on first use, since pytest imports this package for its plugin in every project."""
    if name not in _HOMES:
        raise AttributeError(f"module 'toolmend' has no attribute '{name}'")
    return getattr(import_module(f"toolmend.{_HOMES[name]}"), name)
