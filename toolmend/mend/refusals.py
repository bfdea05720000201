"""A provider's error reply: how the client is told what would have prevented it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from toolmend import jsonio
from toolmend.mend.hints import hint_for
from toolmend.mend.retry.remedies import Refusal
from toolmend.report import Kind, printable
from toolmend.rules.errors import Cause

HINT_HEADER = "x-toolmend-hint"
REMOVED_HEADER = "x-toolmend-removed"
POINTER = (
    "[toolmend: to describe the tools in the prompt instead, set `tools: prompt` under `request` in the rule file for "
    "this provider or model, or choose the provider `prompt`. See docs/guides/prompt.md.]"
)

_LONGEST_BODY = 64 << 10
# Some providers answer 422, and a local server 500 when its grammar fails.
_REFUSAL_STATUSES = (400, 422, 500)
_NO_TOOLS_STATUSES = (*_REFUSAL_STATUSES, 404, 501)


@dataclass(frozen=True)
class ErrorReply:
    """The body for the client, and the headers to add. One that `supersedes` goes out in place of earlier errors."""

    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)
    supersedes: bool = False


def explained(refusal: Refusal) -> ErrorReply:
    """The error, with a pointer or a hint if there is one to give."""
    plan = refusal.plan
    report = plan.report
    status = refusal.status
    body = refusal.body
    has_native_tools = plan.tool_config.tools and not plan.rules.tools_by_prompt
    if status in _NO_TOOLS_STATUSES and has_native_tools and refusal.says(Cause.TOOLS):
        pointed = _with_pointer(body)
        if pointed != body:
            report.error("the provider says that this model does not support tools", Kind.REFUSED)
            report.repaired("tools_by_prompt_pointer", "error", "a pointer to tools: prompt was added", None, POINTER)
            return ErrorReply(pointed)
    hint = hint_for(refusal) if status in _REFUSAL_STATUSES else ""
    if not hint:
        return ErrorReply(body)
    report.error(hint, Kind.REFUSED)
    return ErrorReply(body, {HINT_HEADER: header_value(hint)})


def header_value(text: str) -> str:
    return printable(text).encode("ascii", "backslashreplace").decode()


def _with_pointer(body: bytes) -> bytes:
    """The body with a pointer to `tools: prompt`, if it has a message to take one."""
    if len(body) > _LONGEST_BODY or POINTER.encode() in body:
        return body
    try:
        document = jsonio.loads(body)
    except ValueError:
        return b"%s %s" % (body.rstrip(), POINTER.encode())
    error = document[0] if isinstance(document, list) and document else document
    if _add_pointer(error):
        return jsonio.dumps(document)
    return body


def _add_pointer(error: Any) -> bool:
    """Add the pointer to the message that an SDK shows."""
    if not isinstance(error, dict):
        return False
    for key in ("message", "error", "detail"):
        if isinstance(error.get(key), str):
            error[key] += f" {POINTER}"
            return True
        if _add_pointer(error.get(key)):
            return True
    return False
