"""Where tools, calls and results sit in a Responses request."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, is_our_id
from toolmend.jsonio import Json
from toolmend.wire.history import Field, History, Item, Side, first_text, plain
from toolmend.wire.layout import Layout, Piece
from toolmend.wire.responses import ids
from toolmend.wire.responses.events import call_item
from toolmend.wire.responses.ids import kind_of
from toolmend.wire.tools import ToolEntry, ToolKind

_ADD_TOOLS = ("additional_tools", "tool_search_output")
_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")


def tool_entries(body: Json) -> Iterator[ToolEntry]:
    """From `tools`, and from the input items that add some."""
    items = [each for each in jsonio.objects(body.get("input")) if each.get("type") in _ADD_TOOLS]
    for holder in (body, *items):
        yield from _entries(holder)


def _entries(holder: Json, namespace: str | None = None) -> Iterator[ToolEntry]:
    for tool in jsonio.objects(holder.get("tools")):
        kind = tool.get("type", "function")
        name = jsonio.string(tool, "name")
        if kind == "namespace" and namespace is None:
            yield from _entries(tool, name)
        elif kind not in ("function", "custom"):
            yield ToolEntry(ToolKind.HOSTED, str(kind), tool, namespace or "")
        elif name and kind == "custom":  # Its call streams past unheld, so its name could not be changed back.
            yield ToolEntry(ToolKind.FIXED, name, tool, namespace or "")
        elif name:
            yield ToolEntry(ToolKind.FUNCTION, name, tool, namespace or "")


class ResponsesHistory(History):
    key = "input"
    arguments_as_text = True
    needs_ids = True
    others_may_precede_results = True
    reasoning_types = ("reasoning",)

    @property
    def starts_elsewhere(self) -> bool:
        refers = any(kind_of(item.node) == "item_reference" for item in self.items)
        return refers or bool(self.body.get("previous_response_id") or self.body.get("conversation"))

    def read(self, message: Any, place: int) -> list[Item]:
        kind = kind_of(message)
        if kind in _CALLS:
            arguments = Field(message, "arguments") if kind == "function_call" else None
            name = jsonio.string(message, "name")
            return [Item("call", "model", message, message, place, name, Field(message, "call_id"), arguments)]
        if kind in _RESULTS and jsonio.string(message, "call_id") not in self._searches:
            return [Item("result", "user", message, message, place, "", Field(message, "call_id"))]
        if kind == "message":
            side: Side = "model" if message.get("role") == "assistant" else "user"
            return [Item("text", side, message, message, place)]
        by_model = kind in ("reasoning", "item_reference", "mcp_list_tools") or kind.endswith(("_call", "_request"))
        return [Item("other", "model" if by_model else "user", message, message, place)]

    def answer(self, call: Item, text: str) -> Item:
        return self.read({"type": call.node["type"] + "_output", "call_id": call.id, "output": text}, call.place)[0]

    def as_text(self, result: Item, label: str) -> list[Item]:
        output = self.content(result)
        parts = output if isinstance(output, list) else []
        text = label if parts else f"{label}\n{plain(output)}"
        message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}, *parts]}
        return self.read(message, result.place)

    def content(self, result: Item) -> Any:
        return result.node.get("output")

    def model_texts(self) -> Iterator[Field]:
        for item in self.items:
            if item.side == "model" and item.kind == "text":
                yield from first_text(item.node)

    def may_wait(self, call: Item) -> bool:
        return call.node.get("async") is True

    def needs_no_call(self, result: Item) -> bool:
        return result.node["type"] == "function_call_output" and result.node.get("call_id") is None

    def restore(self, call: Call) -> Item | None:
        return self.read({key: value for key, value in call_item(call).items() if key not in ("id", "status")}, 0)[0]

    def forget_stored_ids(self) -> int:
        with_ids = [item for item in self.items if isinstance(item.node, dict) and "id" in item.node]
        ours = [item for item in with_ids if _is_our_item(item.node["id"])]
        for item in ours:
            if item.kind == "call":
                del item.node["id"]
        references = {item for item in ours if kind_of(item.node) == "item_reference"}
        if references:
            self.items = [item for item in self.items if item not in references]
            self.write(self.items)
        return len(ours)

    def forget_refused_ids(self) -> int:
        return self._forget(ids.refused(self.items, stored=self._stored))

    def forget_unpaired_ids(self) -> int:
        continues = bool(self.body.get("previous_response_id") or self.body.get("conversation"))
        count = 0
        # Reasoning that goes leaves the item after it unpaired in turn.
        for _ in range(2):
            count += self._forget(ids.unpaired(self.items, stored=self._stored, continues=continues))
        return count

    @cached_property
    def _searches(self) -> set[str]:
        """The ids of searches for tools, which a client may answer as it would a function."""
        searches = (each for each in jsonio.objects(self.body[self.key]) if each.get("type") == "tool_search_call")
        return {jsonio.string(each, "call_id") for each in searches} - {""}

    @property
    def _stored(self) -> bool:
        return self.body.get("store") is not False

    def _forget(self, items: Iterable[Item]) -> int:
        """An item that is nothing without its id goes with it."""
        found = set(items)
        empty = {item for item in found if not ids.can_do_without_id(item)}
        for item in found - empty:
            del item.node["id"]
        if empty:
            self.items = [item for item in self.items if item not in empty]
            self.write(self.items)
        return len(found)


def _is_our_item(item_id: Any) -> bool:
    return isinstance(item_id, str) and item_id.startswith(("fc_", "ctc_")) and is_our_id(item_id.partition("_")[2])


class ResponsesLayout(Layout):
    tool_fields = (*Layout.tool_fields, "max_tool_calls")
    system_field = "instructions"  # Unlike a message, it is not carried into the next response.
    text_types = ("input_text", "output_text", "text")
    _TOOL_ITEMS = ("additional_tools", "tool_search_call", "tool_search_output")

    def has_conversation(self, key: str) -> bool:
        return isinstance(self.body.get(key), list | str | None)

    def remove_tools(self) -> list[str]:
        if items := {id(each): each["type"] for each in self._tool_items()}:
            self.body["input"] = [each for each in self.body["input"] if id(each) not in items]
        return [*super().remove_tools(), *dict.fromkeys(items.values())]

    def add_system(self, text: str) -> None:
        self.body[self.system_field] = self._appended(self.body.get(self.system_field), text)

    def arguments(self, call: Item) -> Any:
        return call.arguments.get() if call.arguments else {"input": call.node.get("input")}

    def message(self, side: Side, pieces: list[Piece], sources: list[Json]) -> Json:
        """It has no id, under which the provider would look for the message that it stored."""
        if side == "model":
            pieces = [each if isinstance(each, str) else f"{plain(each.get('refusal', each))}\n" for each in pieces]
        return {"type": "message", **super().message(side, pieces, [])}

    def _tool_items(self) -> list[Json]:
        return [each for each in jsonio.objects(self.body.get("input")) if each.get("type") in self._TOOL_ITEMS]
