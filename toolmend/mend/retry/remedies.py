"""From a refusal to the rules that might get the request accepted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, reduce

from toolmend.jsonio import Json
from toolmend.mend.hints import SentRequest
from toolmend.mend.plan import Plan
from toolmend.mend.retry.error_text import own_text
from toolmend.mend.retry.learned import losses, merged
from toolmend.rules.errors import Cause, Diagnosis

# Some providers answer 422, a router 404, and a local server 500 when its grammar fails.
_REFITTED_STATUSES = (400, 404, 415, 422, 500, 501)
ABOUT_TOOLS = (Cause.SCHEMAS, Cause.STRICT, Cause.HISTORY, Cause.TOOL_NAMES)
_REMEDY_ORDER = ((Cause.TOOLS,), (Cause.REQUEST,), ABOUT_TOOLS, (Cause.SETTING,))
_MOST_LINES = 100


class Scope(Enum):
    """The requests for which a remedy is remembered."""

    MODEL = auto()
    SAME_SETTINGS = auto()
    REQUEST = auto()  # It is not remembered.


@dataclass(frozen=True)
class Remedy:
    """`rules` are as under `request` in a rule file. With `once`, the error says that they suit no other request."""

    rules: Json
    once: bool = False

    @property
    def scope(self) -> Scope:
        lost = list(losses(self.rules))
        if self.once or any(each.for_one_request for each in lost):
            return Scope.REQUEST
        return Scope.SAME_SETTINGS if lost else Scope.MODEL


@dataclass(frozen=True)
class Refusal:
    """An error reply to the request of `plan`."""

    plan: Plan
    status: int
    body: bytes

    @cached_property
    def text(self) -> str:
        return own_text(self.body, self.plan.sent or self.plan.request)

    @cached_property
    def sent(self) -> SentRequest:
        return SentRequest(self.plan)

    @property
    def is_about_form(self) -> bool:
        """Whether it may be about the request's form, and not about the key, the load or the context's size."""
        return self.status in _REFITTED_STATUSES and not self.says(Cause.CONTEXT, Cause.MODEL_OUTPUT)

    def says(self, *causes: Cause) -> Diagnosis | None:
        """By the first known wording with one of these causes."""
        diagnosis = self.plan.rules.known_errors.diagnose(self.text, causes)
        return diagnosis and self.located(diagnosis)

    def located(self, diagnosis: Diagnosis) -> Diagnosis:
        if diagnosis.cause is not Cause.SCHEMAS:
            return diagnosis
        return replace(diagnosis, in_json_schema=self.sent.has_json_schema(self.sent.tools_meant(self.text, diagnosis)))


def remedies(refusal: Refusal) -> Iterator[Remedy]:
    """All that the known errors suggest, the likeliest first. They may be on already, or change nothing."""
    if refusal.status not in _REFITTED_STATUSES or refusal.says(Cause.MODEL_OUTPUT):
        return  # The second quotes the model, whose words may be any.
    lines = refusal.text.splitlines()[:_MOST_LINES]  # An error may have a line for each keyword that it refuses.
    overflows = bool(refusal.says(Cause.CONTEXT))
    about_a_value = bool(refusal.says(Cause.VALUE))
    order = [(Cause.REQUEST,)] if overflows else _REMEDY_ORDER
    for causes in order:
        for entry in (each for each in refusal.plan.rules.known_errors.entries if each.cause in causes):
            first = entry.diagnose(refusal.text)
            if not first or (
                first.cause is Cause.SETTING and refusal.status >= 500
            ):  # A setting's name is a weak sign.
                continue
            in_json_schema = refusal.located(first).in_json_schema
            found = [first, *filter(None, map(entry.diagnose, lines))]
            rules = [replace(each, in_json_schema=in_json_schema).request_rule for each in found]
            yield Remedy(reduce(merged, rules), once=overflows or (first.cause is Cause.SETTING and about_a_value))
