"""For models that refuse a message with both text and calls, which lifting a call makes out of one reply."""

from itertools import groupby

from toolmend.mend.plan import Plan
from toolmend.wire.history import BlockHistory, History, Item

RULE = "split_text_from_calls"
_GO_ON = "[Go on.]"


def split_text_from_calls(history: History, plan: Plan) -> None:
    """The text gets a message of its own, and a short user turn keeps the roles alternating."""
    if not isinstance(history, BlockHistory):
        return
    items: list[Item] = []
    for _, grouped in groupby(history.items, lambda item: id(item.message)):
        blocks = list(grouped)
        texts = [item for item in blocks if item.kind == "text"]
        if texts and any(item.kind == "call" for item in blocks):
            message = dict(texts[0].message)
            for item in texts:
                item.message = message
            blocks = [*texts, history.say("user", _GO_ON), *(item for item in blocks if item.kind != "text")]
            plan.report.repaired(
                RULE, f"{history.key}[{texts[0].place}]", "text was moved before the message with calls"
            )
        items += blocks
    if len(items) > len(history.items):
        history.write(items)
