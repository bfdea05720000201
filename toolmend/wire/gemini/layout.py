"""A generateContent request under `tools: prompt`."""

from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.gemini import spelling
from toolmend.wire.gemini.request import calling_config
from toolmend.wire.history import History, Item, Side, plain
from toolmend.wire.layout import Layout, Piece


class GeminiLayout(Layout):
    tool_fields = ("tools", "toolConfig", "tool_config")

    def call_required(self) -> bool:
        return jsonio.string(calling_config(self.body), "mode").upper() == "ANY"

    def add_system(self, text: str) -> None:
        key = spelling.key(self.body, "systemInstruction")
        own = jsonio.child(self.body, key)
        self.body[key] = own | {"parts": self.blocks([*self.take_system(), text])}

    def take_system(self) -> list[Piece]:
        own = self.body.pop(spelling.key(self.body, "systemInstruction"), None)
        if isinstance(own, dict):
            return self.pieces(spelling.several(own, "parts"))
        return [plain(own)] if own else []

    def said(self, item: Item) -> list[Piece]:
        return [] if item.node is item.message else self.pieces([item.node])

    def returned(self, history: History, result: Item) -> list[Piece]:
        content = history.content(result)
        if isinstance(content, dict) and list(content) in (["output"], ["result"], ["content"], ["error"]):
            (content,) = content.values()  # The protocol wants an object even around plain text.
        parts = spelling.several(spelling.child(result.node, "functionResponse"), "parts")
        return [plain(content), *(plain(each["text"]) if "text" in each else each for each in parts)]

    def failed(self, result: Item) -> bool:
        return list(jsonio.child(spelling.child(result.node, "functionResponse"), "response")) == ["error"]

    def message(self, side: Side, pieces: list[Piece], sources: list[Json]) -> Json:
        return {"role": side, "parts": self.blocks(pieces)}

    def block(self, text: str) -> Json:
        return {"text": text}

    def _is_bare_text(self, block: Any) -> bool:
        return not isinstance(block, dict) or list(block) == ["text"]

    def _text_of(self, block: Any) -> str:
        return plain(block["text"] if isinstance(block, dict) else block)
