"""A provider's error reply: what would have prevented it, and how the client is told."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.hints import SentRequest, hint_for
from toolmend.mend.plan import Plan
from toolmend.oauth.remedy import SCOPE_STATUSES, with_remedy
from toolmend.report import Kind, Report, printable
from toolmend.rules.errors import Cause, Diagnosis
from toolmend.rules.provider import Provider

HINT_HEADER = "x-toolmend-hint"
POINTER = (
    "[toolmend: to describe the tools in the prompt instead, set `tools: prompt` under `request` in the rule file for "
    "this provider or model, or choose the provider `prompt`. See docs/guides/prompt.md.]"
)

_LONGEST_BODY = 64 << 10
# Some providers answer 422, and a local server 500 when its grammar fails.
_REFUSAL_STATUSES = (400, 422, 500)
_NO_TOOLS_STATUSES = (*_REFUSAL_STATUSES, 404, 501)
_ABOUT_TOOLS = (Cause.SCHEMAS, Cause.STRICT, Cause.HISTORY, Cause.TOOL_NAMES)
_REPAIRABLE = (Cause.REQUEST, *_ABOUT_TOOLS)
_REFITTED_STATUSES = (*_NO_TOOLS_STATUSES, 415)
_REMEDY_ORDER = ((Cause.TOOLS,), (Cause.REQUEST,), _ABOUT_TOOLS, (Cause.SETTING,))
_MOST_LINES = 100


@dataclass(frozen=True)
class ErrorReply:
    """The body for the client, and the headers to add. One that `supersedes` goes out in place of earlier errors."""

    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)
    supersedes: bool = False


@dataclass(frozen=True)
class Remedy:
    """Rules as under `request`, which one known error calls for. One that `lasts` suits the model's later requests."""

    rules: list[Json]
    lasts: bool = True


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
    return _located(plan, message, diagnosis)


def is_refusal(plan: Plan | None, status: int, body: bytes) -> bool:
    """Whether an error may be about the request's form, and not about the key, the load or the context's size."""
    if not plan or status not in _REFITTED_STATUSES:
        return False
    return not plan.rules.known_errors.diagnose(_message_in(body), [Cause.CONTEXT, Cause.MODEL_OUTPUT])


def remedies(plan: Plan, status: int, body: bytes) -> Iterator[Remedy]:
    """All that the known errors suggest, the likeliest first. They may be on already, or change nothing."""
    if status not in _REFITTED_STATUSES:
        return
    known = plan.rules.known_errors
    message = _message_in(body)
    if known.diagnose(message, [Cause.MODEL_OUTPUT]):
        return  # It quotes the model, whose words may be any.
    lines = message.splitlines()[:_MOST_LINES]  # An error may have a line for each keyword that it refuses.
    overflows = bool(known.diagnose(message, [Cause.CONTEXT]))
    about_a_value = bool(known.diagnose(message, [Cause.VALUE]))
    order = [(Cause.REQUEST,)] if overflows else _REMEDY_ORDER
    for causes in order:
        for entry in (each for each in known.entries if each.cause in causes):
            first = entry.diagnose(message)
            if not first or (first.cause is Cause.SETTING and status >= 500):  # A setting's name is a weak sign.
                continue
            in_json_schema = _located(plan, message, first).in_json_schema
            found = [first, *filter(None, map(entry.diagnose, lines))]
            rules = [replace(each, in_json_schema=in_json_schema).request_rule for each in found]
            omits = first.cause is Cause.SETTING and not first.limit
            yield Remedy(rules, lasts=not overflows and not (omits and about_a_value))


def _located(plan: Plan, message: str, diagnosis: Diagnosis) -> Diagnosis:
    if diagnosis.cause is not Cause.SCHEMAS:
        return diagnosis
    sent = SentRequest(plan)
    return replace(diagnosis, in_json_schema=sent.has_json_schema(sent.tools_meant(message, diagnosis)))


def mend_error(
    provider: Provider, plan: Plan | None, report: Report, status: int, headers: Mapping[str, str], body: bytes
) -> ErrorReply:
    if status in SCOPE_STATUSES:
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
