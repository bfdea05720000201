"""A provider's error reply: what would have prevented it, and how the client is told."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from toolmend import jsonio
from toolmend.mend.hints import SentRequest, hint_for
from toolmend.mend.plan import Plan
from toolmend.oauth.remedy import with_remedy
from toolmend.report import Kind, Report, printable
from toolmend.rules.errors import Cause, Diagnosis
from toolmend.rules.provider import Provider

HINT_HEADER = "x-toolmend-hint"
POINTER = (
    "[toolmend: to describe the tools in the prompt instead, set `tools: prompt` under `request` in the rule file for "
    "this provider or model, or choose the provider `prompt`. See docs/prompt.md.]"
)

_LONGEST_BODY = 64 << 10
# Some providers answer 422, and a local server 500 when its grammar fails.
_REFUSAL_STATUSES = (400, 422, 500)
_NO_TOOLS_STATUSES = (*_REFUSAL_STATUSES, 404, 501)
_REPAIRABLE = (Cause.SCHEMAS, Cause.STRICT, Cause.HISTORY, Cause.TOOL_NAMES)


@dataclass(frozen=True)
class ErrorReply:
    """The body for the client, and the headers to add."""

    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)


def diagnose(plan: Plan, status: int, body: bytes) -> Diagnosis | None:
    """What the known errors say would help. Nothing is changed or reported, and the remedy may be on already."""
    known = plan.rules.known_errors
    if status in _NO_TOOLS_STATUSES and plan.offer.tools and not plan.rules.tools_by_prompt:
        no_tools = known.diagnose(body[:_LONGEST_BODY].decode(errors="replace"), [Cause.TOOLS])
        if no_tools:
            return no_tools
    if status not in _REFUSAL_STATUSES:
        return None
    message = _message_in(body)
    diagnosis = known.diagnose(message, _REPAIRABLE)
    if not diagnosis:
        return known.diagnose(message, [Cause.CONTEXT]) or known.diagnose(message, [Cause.SETTING])
    if diagnosis.cause is Cause.SCHEMAS:
        sent = SentRequest(plan)
        return replace(diagnosis, in_json_schema=sent.has_json_schema(sent.tools_meant(message, diagnosis)))
    return diagnosis


def mend_error(
    provider: Provider, plan: Plan | None, report: Report, status: int, headers: Mapping[str, str], body: bytes
) -> ErrorReply:
    if status == 403:
        return ErrorReply(with_remedy(provider, headers, body, report))
    if not plan:
        return ErrorReply(body)
    diagnosis = diagnose(plan, status, body)
    if diagnosis and diagnosis.cause is Cause.TOOLS:
        pointed = _with_pointer(body)
        if pointed != body:
            report.error("the provider says that this model does not support tools", Kind.REFUSED)
            report.repaired("tools_by_prompt_pointer", "error", "a pointer to tools: prompt was added", None, POINTER)
            return ErrorReply(pointed)
    if diagnosis and diagnosis.cause not in _REPAIRABLE:
        diagnosis = None
    if status not in _REFUSAL_STATUSES or (status == 500 and not diagnosis):
        return ErrorReply(body)
    hint = hint_for(plan, _message_in(body), diagnosis)
    if not hint:
        return ErrorReply(body)
    report.error(hint, Kind.REFUSED)
    return ErrorReply(body, {HINT_HEADER: printable(hint).encode("ascii", "backslashreplace").decode()})


def _message_in(body: bytes) -> str:
    """All the text of an error, which a gateway may have wrapped in layers of JSON."""
    start = body[:_LONGEST_BODY]
    with suppress(ValueError, RecursionError):
        return " ".join(_strings(jsonio.loads(start)))
    return start.decode(errors="replace")


def _strings(value: Any) -> list[str]:
    if isinstance(value, str) and value.startswith(("{", "[")):
        return [_message_in(value.encode(errors="replace"))]
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict):
        return [text for each in value.values() for text in _strings(each)]
    if not isinstance(value, list):
        return []
    if all(isinstance(each, str | int) for each in value):
        return [".".join(map(str, value))]  # The path in a validation error.
    return [text for each in value for text in _strings(each)]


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
