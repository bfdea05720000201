"""The ids of input items, which OpenAI checks and looks up. Any item but reasoning is complete without its id."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

from toolmend import jsonio
from toolmend.wire.history import Item

_ID = re.compile(r"[A-Za-z0-9_-]{0,63}[A-Za-z0-9]")
_PREFIXES = {
    "message": "msg",
    "reasoning": "rs",
    "function_call": "fc",
    "function_call_output": "fc",
    "custom_tool_call": "ctc",
    "custom_tool_call_output": "ctc",
}


def kind_of(node: Any) -> str:
    if not isinstance(node, dict):
        return ""
    if kind := jsonio.string(node, "type"):
        return kind
    if "role" in node:
        return "message"
    return "item_reference" if "id" in node else ""


def refused(items: list[Item], *, stored: bool) -> Iterator[Item]:
    """Those whose id is malformed or repeated, or names reasoning that was never stored."""
    seen = set[str]()
    for item in items:
        prefix = _PREFIXES.get(kind_of(item.node))
        if _is_reasoning(item) and not stored and not item.node.get("encrypted_content"):
            if _has_id(item):
                yield item
        elif prefix and _has_id(item):
            item_id = str(item.node["id"])
            if item_id in seen or not item_id.startswith(prefix) or not _ID.fullmatch(item_id):
                yield item
            seen.add(item_id)


def unpaired(items: list[Item], *, stored: bool, continues: bool) -> Iterator[Item]:
    """Those whose id ties them to a missing item: reasoning and what followed it are only taken together.

    With `continues`, the provider keeps what came before the first item.
    """
    for side, grouped in groupby(items, lambda item: item.side):
        if side != "model":
            continue
        turn = list(grouped)
        if not (continues and turn[0] is items[0]):
            yield from _before_any_reasoning(turn)
        yield from _unfollowed_reasoning(turn, stored)


def can_do_without_id(item: Item) -> bool:
    return not _is_reasoning(item) or bool(item.node.get("encrypted_content"))


def _before_any_reasoning(turn: list[Item]) -> Iterator[Item]:
    for item in turn:
        if _is_reasoning(item) and (_has_id(item) or item.node.get("encrypted_content")):
            return
        if item.kind in ("call", "text") and _has_id(item):
            yield item


def _unfollowed_reasoning(turn: list[Item], stored: bool) -> Iterator[Item]:
    """A stored item's follower is known by its id."""
    is_followed = False
    for item, following in reversed(list(pairwise([*turn, None]))):
        if not item or not _is_reasoning(item):
            continue
        if not following or not _is_reasoning(following):
            is_followed = bool(following and (_has_id(following) or not stored))
        if _has_id(item) and not is_followed:
            yield item


def _is_reasoning(item: Item) -> bool:
    kind = kind_of(item.node)
    return kind == "reasoning" or (kind == "item_reference" and jsonio.string(item.node, "id").startswith("rs_"))


def _has_id(item: Item) -> bool:
    return isinstance(item.node, dict) and item.node.get("id") is not None
