"""A Converse request under `tools: prompt`."""

from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.bedrock.request import forces_call, role_of
from toolmend.wire.history import History, Item, Side, plain
from toolmend.wire.layout import Layout, Piece


class BedrockLayout(Layout):
    tool_fields = ("toolConfig",)
    system_field = "system"

    def call_required(self) -> bool:
        return forces_call(self.body)

    def add_system(self, text: str) -> None:
        self.body["system"] = [*jsonio.objects(self.body.get("system")), self.block(text)]

    def returned(self, history: History, result: Item) -> list[Piece]:
        return [each if _is_media(each) else self._text_of(each) for each in jsonio.objects(history.content(result))]

    def failed(self, result: Item) -> bool:
        return bool(result.node["toolResult"].get("status") == "error")

    def message(self, side: Side, pieces: list[Piece], sources: list[Json]) -> Json:
        return {"role": role_of(side), "content": self.blocks(pieces)}

    def block(self, text: str) -> Json:
        return {"text": text}

    def _is_bare_text(self, block: Any) -> bool:
        return not isinstance(block, dict) or "text" in block

    def _text_of(self, block: Any) -> str:
        if not isinstance(block, dict):
            return plain(block)
        return plain(block.get("text", block.get("json", block)))


def _is_media(block: Json) -> bool:
    """A document that is given as text is not, since its words must be escaped."""
    source = jsonio.child(jsonio.child(block, "document"), "source")
    return "image" in block or "video" in block or "bytes" in source or "s3Location" in source
