"""Notice a model that makes the same call over and over, and gets the same result."""

import re

from toolmend import jsonio
from toolmend.calls import Call
from toolmend.mend.plan import Plan
from toolmend.wire.history import Item

REPEATS = 4

_WORD = re.compile(r"[A-Za-z0-9_]{2,}")  # Any JSON writer leaves these as they are.
_MOST_WORDS = 8


def is_looping(plan: Plan, call: Call) -> bool:
    """Whether the conversation ends with exactly four such calls, all with one result.

    After more than four, the model has been told already and has insisted.
    """
    if not plan.protocol or not _may_recur(plan.request, call):
        return False
    history = plan.protocol.history_in(plan.protocol.body(jsonio.loads(plan.request)))
    if not history:
        return False
    results = []
    repeats = 0
    for item in reversed(history.items):
        if item.kind == "result":
            results.append(history.content(item))
        elif item.kind == "call":
            if not _is_same(item, call) or len(results) != repeats + 1 or results[-1] != results[0]:
                break
            repeats += 1
        elif item.kind == "text" and item.side == "user":
            break
    return repeats == REPEATS


def _may_recur(request: bytes, call: Call) -> bool:
    """A quick test, which spares most replies the parsing of their request."""
    values = [each[:200] for each in call.arguments.values() if isinstance(each, str)]
    words = sorted(_WORD.findall(" ".join([call.tool.name, *values])), key=len, reverse=True)
    return all(request.count(word.encode()) >= REPEATS for word in words[:_MOST_WORDS])


def _is_same(item: Item, call: Call) -> bool:
    arguments = item.arguments.get() if item.arguments else None
    if isinstance(arguments, str):
        arguments = jsonio.parsed(arguments)
    return item.name == call.tool.name and (arguments or {}) == call.arguments
