"""Give a conversation's content the form that a server takes. None of its words are lost."""

from collections.abc import Callable, Iterator
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.wire.history import NO_SIGNATURE, History, Item, plain, type_of_block
from toolmend.wire.layout import Layout

_NOTHING = "[No content.]"


def mend_content(history: History, layout: Layout, plan: Plan) -> None:
    repairs = plan.rules.history
    for rule, (repair, summary) in _REPAIRS.items():
        if rule in repairs and (count := repair(type(history)(history.body), layout, repairs[rule])):
            plan.report.repaired(rule, history.key, summary.format(count))


def _contents(history: History) -> Iterator[tuple[Json, str]]:
    """Each object that holds the content of a message or a result, with its key."""
    results = [item.id_field.holder for item in history.items if item.kind == "result" and item.id_field]
    messages = [each for each in jsonio.objects(history.body[history.key]) if "role" in each]
    for holder in {id(each): each for each in (*results, *messages)}.values():
        yield from ((holder, key) for key in ("content", "output", "parts") if key in holder)


def _text_content(history: History, layout: Layout, setting: None) -> int:
    count = 0
    for holder, key in [*_contents(history), (history.body, layout.system_field)]:
        content = holder.get(key)
        if isinstance(content, list) and content and all(map(_is_typed_text, content)):
            holder[key] = "\n".join(part["text"] for part in content)
        elif key in ("content", "output") and isinstance(content, dict | int | float):
            holder[key] = plain(content)
        else:
            continue
        count += 1
    return count


def _is_typed_text(part: Any) -> bool:
    return isinstance(part, dict) and "type" in part and isinstance(part.get("text"), str)


def _parts_as_text(history: History, layout: Layout, types: tuple[str, ...]) -> int:
    lists = (jsonio.objects(holder[key]) for holder, key in _contents(history))
    refused = [part for parts in lists for part in parts if type_of_block(part) in types]
    for part in refused:
        text = plain(part.get("text", part.get(type_of_block(part), part)))
        part.clear()
        part |= layout.block(text)
    return len(refused)


def _fill_empty(history: History, layout: Layout, setting: None) -> int:
    """Blank text goes. A message or a result that is left with nothing gets a note."""
    count = 0
    for holder, key in _contents(history):
        content = holder[key]
        filled: Any = content
        if isinstance(content, list):
            filled = [part for part in content if not _is_blank_part(part)] or [layout.block(_NOTHING)]
        elif not plain(content).strip():
            filled = _NOTHING
        if holder.get("tool_calls") and filled in (_NOTHING, [layout.block(_NOTHING)]):
            filled = None
        count += filled != content
        holder[key] = filled
    return count


def _is_blank_part(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    is_only_text = part.keys() <= {"type", "text", "cache_control", "annotations"}
    return not part or (is_only_text and "text" in part and not plain(part["text"]).strip())


def _name_results(history: History, layout: Layout, setting: None) -> int:
    names = {item.id: item.name for item in history.items if item.kind == "call"}
    results = [item for item in history.items if item.kind == "result" and item.node.get("role") == "tool"]
    nameless = [item for item in results if not item.name and names.get(item.id)]
    for item in nameless:
        item.node["name"] = names[item.id]
    return len(nameless)


def _drop_signed_reasoning(history: History, layout: Layout, turns: str) -> int:
    """Reasoning is signed for one model and key. That of the turn under way is likeliest to be this model's own."""
    items = history.items
    end = len(items)
    if turns == "earlier_turns":
        end = max((at for at, item in enumerate(items) if item.side == "user" and item.kind == "text"), default=0)
    dropped = {item for item in items[:end] if history.is_reasoning(item.node)}
    unsigned = sum(_unsign(history, item) for item in items[:end] if item not in dropped)
    if dropped:
        history.items = [item for item in items if item not in dropped]
        history.write(history.items)
        history.forget_unpaired_ids()
    return len(dropped) + unsigned


def _unsign(history: History, item: Item) -> bool:
    """Google demands a signature on a call, and takes its stand-in."""
    keys = [key for key in history.signature_keys if key in item.node] if isinstance(item.node, dict) else []
    for key in keys:
        del item.node[key]
    if keys and item.kind == "call" and (signature := history.signature(item)):
        signature.set(NO_SIGNATURE)
    return bool(keys)


_REPAIRS: dict[str, tuple[Callable[[History, Layout, Any], int], str]] = {
    "drop_signed_reasoning": (_drop_signed_reasoning, "{} pieces of signed reasoning were left out"),
    "parts_as_text": (_parts_as_text, "{} parts became text"),
    "fill_empty": (_fill_empty, "empty content was removed or filled in {} places"),
    "text_content": (_text_content, "the content of {} messages and results became a string"),
    "name_results": (_name_results, "{} results got the name of their tool"),
}
