"""Make room in a request for a summary. A client asks for one when its conversation is too long, so it may not fit."""

from toolmend import jsonio
from toolmend.jsonio import Json

NOTE = "[Left out, because the conversation is too long.]"


def shortened(document: Json) -> Json | None:
    """The request with half the text of its results and of the model's messages, the longest of which become notes.

    None if it asks for no summary, or has no such text left.
    """
    items = list(jsonio.objects(document.get("input")))
    if not any(item.get("type") == "compaction_trigger" for item in items):
        return None
    savings = [len(jsonio.text(item)) - len(jsonio.text(_as_note(item))) for item in items]
    wanted = sum(each for each in savings if each > 0) / 2
    if not wanted:
        return None
    for at in sorted(range(len(items)), key=lambda at: -savings[at]):
        items[at] = _as_note(items[at])
        wanted -= savings[at]
        if wanted <= 0:
            break
    return document | {"input": items}


def _as_note(item: Json) -> Json:
    """Instructions, calls and earlier summaries stay as they are."""
    if item.get("type") in ("function_call_output", "custom_tool_call_output"):
        return item | {"output": NOTE}
    if item.get("role") == "assistant":
        return item | {"content": NOTE}
    return item
