"""Make tool calling work between any LLM client and any model.

The proxy is `mitmdump -s addon.py`. `http_client()` gives an SDK the same repairs without one, and `Mender` makes
them on bytes or text.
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
    from toolmend.transport import AsyncTransport, Transport, async_http_client, http_client

__all__ = [
    "AsyncTransport",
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
    "Transport",
    "async_http_client",
    "http_client",
]

_HOMES = {
    "AsyncTransport": "transport",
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
    "Transport": "transport",
    "async_http_client": "transport",
    "http_client": "transport",
}


def __getattr__(name: str) -> Any:
    """The names load on first use, since pytest imports this package for its plugin in every project."""
    if name not in _HOMES:
        raise AttributeError(f"module 'toolmend' has no attribute '{name}'")
    return getattr(import_module(f"toolmend.{_HOMES[name]}"), name)
