"""A Responses request under `tools: prompt`."""

from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.history import Item, Side, plain
from toolmend.wire.layout import Layout, Piece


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
