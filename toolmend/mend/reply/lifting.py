"""Scan a text for one request: a reply as it arrives, or a finished text such as reasoning."""

from functools import partial

from toolmend.calls import Call, LimitExceeded
from toolmend.mend.plan import Plan
from toolmend.mend.reply.admission import admit, stands_in
from toolmend.rules.provider import FakeResults
from toolmend.scan.blocks import BlockReader, CallBlock, Wrapper
from toolmend.scan.config import NotLifted, ScanConfig
from toolmend.scan.cursor import Cursor
from toolmend.scan.edits import Cut
from toolmend.scan.markers import markers_for
from toolmend.scan.scanner import Scanner

_MOST_QUOTED_TEXT = 8000
# Each quotation is searched for every tool's name.
_MOST_SEARCHED_TEXT = 32_000
_LEAST_SEARCHED = 100


def reply_scanner(plan: Plan, *, streaming: bool) -> Scanner:
    rules = plan.rules
    fake_results = rules.fake_results if plan.tool_config.tools and not plan.tool_config.json_output else FakeResults()

    def is_the_users(call: Call) -> bool:
        return stands_in(plan, plan.user_echoes, call)

    admits = partial(admit, plan)
    config = ScanConfig(plan.markers, plan.names, admits, rules.limits, fake_results, is_the_users, _forced(plan))
    return Scanner(config, streaming=streaming)


def _forced(plan: Plan) -> str:
    """The name by which the model knows the one tool that it must call."""
    config = plan.tool_config
    if not config.required:
        return ""
    allowed = [tool for tool in config.tools if config.allowed is None or tool.name in config.allowed]
    if len(allowed) != 1:
        return ""
    return plan.rewrites.shown(allowed)[-1].shown.name


def calls_in(plan: Plan, text: str, *, markerless: bool) -> list[Cut]:
    """The calls in a finished text that is not the reply's own, such as reasoning or a quoted example."""
    markers = plan.markers if markerless else markers_for(plan.rules.known, plan.rules.dialects, False)
    config = ScanConfig(markers, plan.names, lambda block, earlier: admit(plan, block, 0), plan.rules.limits)
    scanner = Scanner(config, streaming=False)
    scanner.feed(text)
    scanner.flush()
    return scanner.edits.lifted


def note_quoted_calls(plan: Plan, scanner: Scanner, text: str) -> None:
    """Add the calls that stand in code, quotes and reasoning to the near misses, as far as a small budget goes."""
    budget = _MOST_QUOTED_TEXT
    unsearched = _MOST_SEARCHED_TEXT
    for start, end, what in [*scanner.quoted, *((*each, "reasoning") for each in scanner.reasoning)]:
        inner = text[start : int(min(end, len(text)))]
        if what == "a code fence":
            label, newline, inner = inner.partition("\n")
            start += len(label + newline)
        elif what == "inline code":
            start = start + len(inner) - len(inner.lstrip("`"))
            inner = inner.strip("`")
        if len(inner) > budget:
            continue
        if (unsearched := unsearched - max(len(inner), _LEAST_SEARCHED)) < 0:
            break
        if plan.names.named_in(inner):
            budget -= len(inner)
            for cut in calls_in(plan, inner, markerless=True):
                scanner.edits.miss(start + cut.start, start + cut.end, cut.rule, f"it stands in {what}")


def calls_ending(plan: Plan, reasoning: str) -> list[Cut]:
    """The marked calls with which `reasoning` ends. One that the model thought on from is a draft."""
    last: list[Cut] = []
    for cut in reversed(calls_in(plan, reasoning, markerless=False)):
        following = last[-1].start if last else len(reasoning)
        if cut.end != following:
            break
        last.append(cut)
    return last[::-1][: None if plan.tool_config.parallel else 1]


def read_attempt(plan: Plan, attempt: str) -> tuple[str, list[Call]]:
    """The dialect and calls of a text that is known to be meant as calls and nothing else. Raises NotLifted."""
    cursor = Cursor(attempt.strip(), True, plan.names, plan.rules.limits.depth)
    try:
        block = BlockReader(plan.markers, cursor).read(0, inside=(Wrapper(),)) if cursor.text else None
    except LimitExceeded as limit:
        raise NotLifted(str(limit)) from None
    if not isinstance(block, CallBlock):
        raise NotLifted(block.reason if block else "it holds no call")
    if block.objection or not block.sealed or block.following < len(cursor.text):
        raise NotLifted(block.objection or "it is not just a complete call")
    return block.dialect.name, admit(plan, block, 0)
