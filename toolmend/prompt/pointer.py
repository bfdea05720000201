"""An error which says that the model has no tool support gains a pointer to `tools: prompt`."""

import re
from typing import Any

from toolmend import jsonio
from toolmend.report import Report
from toolmend.rules.provider import Rules

POINTER = (
    "[toolmend: to describe the tools in the prompt instead, set `tools: prompt` under `request` in the rule file for "
    "this provider or model, or choose the provider `prompt`. See docs/prompt.md.]"
)

_STATUSES = (400, 404, 422, 500, 501)
_LARGEST = 64 << 10
_TOOLS = rb"(?:tools|tool[ -](?:use|calling)|function[ -]calling)"
_NO_TOOLS = re.compile(
    rb"(?:does not|doesn't|No endpoints found that) support %(tools)s\b(?! (?:with|in|when|while|and)\b)"
    rb"|(?<![\w-])(?<!parallel )(?<!with )%(tools)s[`']? (?:is|are) not (?:enabled|supported)(?! (?:when|while)\b)"
    rb"|requires --(?:enable-auto-tool-choice|tool-call-parser)"
    rb"|tools param requires --jinja|Unsupported param: tools\b" % {b"tools": _TOOLS},
    re.IGNORECASE,
)


def with_pointer(rules: Rules, status: int, body: bytes, report: Report) -> bytes:
    """An error's body for the client: the same bytes, unless it says that the model does not support tools."""
    if rules.tools_by_prompt or status not in _STATUSES or len(body) > _LARGEST:
        return body
    if not _NO_TOOLS.search(body) or POINTER.encode() in body:
        return body
    try:
        document = jsonio.loads(body)
    except ValueError:
        pointed = b"%s %s" % (body.rstrip(), POINTER.encode())
    else:
        if not _point(document[0] if isinstance(document, list) and document else document):
            return body
        pointed = jsonio.dumps(document)
    report.error("the provider says that this model does not support tools")
    report.repaired("tools_by_prompt_pointer", "error", "a pointer to tools: prompt was added", None, POINTER)
    return pointed


def _point(holder: Any) -> bool:
    """Add the pointer to the message that an SDK shows."""
    for key in ("message", "error", "detail") if isinstance(holder, dict) else ():
        if isinstance(holder.get(key), str):
            holder[key] += f" {POINTER}"
            return True
        if _point(holder.get(key)):
            return True
    return False
