"""Where tools, calls and results sit in a Converse request."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.history import BlockHistory, Field, History, Item, Side, first_text, plain
from toolmend.wire.layout import Layout, Piece
from toolmend.wire.media import MediaKind, Medium
from toolmend.wire.tools import ToolEntry, ToolKind

_MEDIA_KINDS: dict[str, MediaKind] = {"image": "image", "audio": "audio", "video": "video", "document": "file"}


def tool_entries(body: Json) -> Iterator[ToolEntry]:
    for tool in jsonio.objects(jsonio.child(body, "toolConfig").get("tools")):
        spec = jsonio.child(tool, "toolSpec")
        if name := jsonio.string(spec, "name"):
            yield ToolEntry(ToolKind.FUNCTION, name, spec)
        elif "systemTool" in tool:
            yield ToolEntry(ToolKind.HOSTED, jsonio.string(jsonio.child(tool, "systemTool"), "name"), tool)


def tool_choice(body: Json) -> Json:
    return jsonio.child(jsonio.child(body, "toolConfig"), "toolChoice")


def client_call(block: Json) -> Json:
    """The block's `toolUse`. It is empty if there is none, or if Bedrock runs the tool itself."""
    call = jsonio.child(block, "toolUse")
    return {} if call.get("type") == "server_tool_use" else call


def role_of(side: Side) -> str:
    return "assistant" if side == "model" else "user"


class BedrockHistory(BlockHistory):
    key = "messages"
    blocks_key = "content"
    reasoning_types = ("reasoningContent",)
    arguments_as_text = False
    needs_ids = True

    def read(self, message: Any, place: int) -> list[Item]:
        fields = message if isinstance(message, dict) else {}
        side: Side = "model" if fields.get("role") == "assistant" else "user"
        content = fields.get("content")
        if not isinstance(content, list) or not content:
            return [Item("other", side, message, message, place)]
        return [_item(block, side, message, place) for block in content]

    def answer(self, call: Item, text: str) -> Item:
        """It has no `status`, which most models refuse."""
        block = {"toolResult": {"toolUseId": call.id, "content": [{"text": text}]}}
        return self.read({"role": "user", "content": [block]}, len(self.body[self.key]))[0]

    def as_text(self, result: Item, label: str) -> list[Item]:
        blocks = [{"text": label}, *map(_sayable, jsonio.objects(self.content(result)))]
        return [_item(block, "user", result.message, result.place) for block in blocks]

    def content(self, result: Item) -> Any:
        return result.node["toolResult"].get("content")

    def model_texts(self) -> Iterator[Field]:
        for message in jsonio.objects(self.body[self.key]):
            if message.get("role") == "assistant":
                yield from first_text(message)

    def tool_names(self, item: Item) -> list[Field]:
        return [Field(item.arguments.holder, "name")] if item.arguments else []

    def say(self, side: Side, text: str) -> Item:
        return self.read({"role": role_of(side), "content": [{"text": text}]}, 0)[0]

    def write(self, items: list[Item]) -> None:
        """Roles must alternate, so neighbouring messages with the same role become one."""
        for _, grouped in groupby(items, _role):
            first, *others = grouped
            for item in others:
                item.message = first.message
        super().write(items)


def _role(item: Item) -> object:
    """A message with no blocks joins no other."""
    return item if item.node is item.message else item.message.get("role")


def _item(block: Any, side: Side, message: Json, place: int) -> Item:
    fields = block if isinstance(block, dict) else {}
    call = client_call(fields)
    if call and side == "model":
        name = jsonio.string(call, "name")
        return Item("call", side, block, message, place, name, Field(call, "toolUseId"), Field(call, "input"))
    result = jsonio.child(fields, "toolResult")
    if result and side == "user":
        return Item("result", side, block, message, place, "", Field(result, "toolUseId"))
    return Item("text" if "text" in fields else "other", side, block, message, place)


def _sayable(block: Json) -> Json:
    """A `json` block is valid only inside a result."""
    return {"text": plain(block["json"])} if "json" in block else block


class BedrockLayout(Layout):
    tool_fields = ("toolConfig",)
    system_field = "system"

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


def media(body: Json) -> Iterator[Medium]:
    for place, message in enumerate(jsonio.objects(body.get("messages"))):
        blocks = jsonio.objects(message.get("content"))
        results = [jsonio.child(block, "toolResult") for block in blocks]
        returned = [inner for each in results for inner in jsonio.objects(each.get("content"))]
        for at, block in enumerate([*blocks, *returned]):
            for key in block.keys() & _MEDIA_KINDS.keys():
                yield Medium(_MEDIA_KINDS[key], place, block, partial(_become_text, block), in_result=at >= len(blocks))


def _become_text(block: Json, text: str) -> None:
    block.clear()
    block["text"] = text
