"""Run a text through the scanner as a stream would, without a protocol."""

from dataclasses import dataclass, field, replace

from tests.support.tools import TOOLS
from toolmend.calls import Ending
from toolmend.mend.explain import offer_from
from toolmend.mend.plan import Plan
from toolmend.mend.reply.choice import ReplyRepairs
from toolmend.report import Report
from toolmend.rules.loader import load_rules

BOOK = load_rules()
GENERIC = BOOK.provider("generic").rules()


@dataclass
class Scanned:
    text: str
    calls: list
    early: str = field(default="", compare=False)  # The text that went out before the reply finished.
    report: Report = field(default=None, compare=False, repr=False)


def pieces(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


def scan(text, size=0, *, tools=TOOLS, ending=Ending.NORMAL, results=(), tool_config=None, **rules):
    """`text` may be a list of pieces. Keyword arguments override the generic rules."""
    declared = replace(offer_from(tools), **(tool_config or {}))
    plan = Plan(replace(GENERIC, **rules), declared, results=results)
    choice, waiting, out = ReplyRepairs(plan, whole=False).choice(), [], []
    for piece in text if isinstance(text, list) else pieces(text, size or len(text) or 1):
        waiting.append((choice.length, piece))
        choice.text(piece)
        while waiting and waiting[0][0] + len(waiting[0][1]) <= choice.settled:
            out.append(choice.edit(*waiting.pop(0)))
    early, outcome = "".join(out), choice.finish(ending)
    calls = [{"name": each.tool.name, "arguments": each.arguments} for each in outcome.calls]
    return Scanned(early + "".join(choice.edit(*each) for each in waiting) + outcome.text, calls, early, plan.report)


def scan_every_way(text, **settings):
    """The result, which must be the same whole and in pieces."""
    whole = scan(text, **settings)
    for size in (1, 2, 7):
        assert scan(text, size, **settings) == whole
    return whole
