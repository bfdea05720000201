"""A provider's error reply: what toolmend can add to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from toolmend.mend.hints import hint_for
from toolmend.mend.plan import Plan
from toolmend.oauth.remedy import with_remedy
from toolmend.prompt import with_pointer
from toolmend.report import Report, printable
from toolmend.rules.provider import Provider

HINT_HEADER = "x-toolmend-hint"


@dataclass(frozen=True)
class ErrorReply:
    """The body for the client, and the headers to add."""

    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)


def mend_error(
    provider: Provider, plan: Plan | None, report: Report, status: int, headers: Mapping[str, str], body: bytes
) -> ErrorReply:
    if status == 403:
        return ErrorReply(with_remedy(provider, headers, body, report))
    if not plan:
        return ErrorReply(body)
    if plan.offer.tools and (pointed := with_pointer(plan.rules, status, body, report)) != body:
        return ErrorReply(pointed)
    if hint := hint_for(plan, status, body):
        report.error(hint)
        return ErrorReply(body, {HINT_HEADER: printable(hint).encode("ascii", "backslashreplace").decode()})
    return ErrorReply(body)
