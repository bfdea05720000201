"""Where tools, calls and results sit in a Messages request."""

from collections.abc import Iterator
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.history import BlockHistory, Field, Item, Side, first_text, plain
from toolmend.wire.layout import Layout
from toolmend.wire.tools import ToolEntry, ToolKind

# Tools that Anthropic defines and the client runs. They come without a schema.
_CLIENT_RUN = ("bash_", "text_editor_", "computer_", "memory_")
_TOOL_CHANGES = ("tool_addition", "tool_removal")


def tool_entries(body: Json) -> Iterator[ToolEntry]:
    """From `tools`, and then from the blocks that define one in the conversation."""
    for tool in jsonio.objects(body.get("tools")):
        yield _entry(tool, ToolKind.FUNCTION)
    yield from added_tools(body)


def added_tools(body: Json) -> Iterator[ToolEntry]:
    for change, kind in _tool_changes(body):
        if definition := jsonio.child(jsonio.child(change, "tool"), "definition"):
            yield _entry(definition, kind)


def withdrawn_tools(body: Json) -> set[str]:
    withdrawn = set[str]()
    for change, _ in _tool_changes(body):
        tool = jsonio.child(change, "tool")
        name = jsonio.string(_reference_in(change) or jsonio.child(tool, "definition"), "name")
        if change["type"] == "tool_removal":
            withdrawn.add(name)
        else:
            withdrawn.discard(name)
    return withdrawn - {""}


def is_tool_change(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in _TOOL_CHANGES


def _tool_changes(body: Json) -> Iterator[tuple[Json, ToolKind]]:
    """Each with the kind of the tool that it may define.

    They stand in system messages, and in compaction blocks, which must go back unchanged.
    """
    for message in jsonio.objects(body.get("messages")):
        content = message.get("content")
        if not isinstance(content, list) or not content:
            continue
        if message.get("role") == "system":
            yield from ((each, ToolKind.FUNCTION) for each in content if is_tool_change(each))
        elif message.get("role") == "assistant":
            for block in content:
                if isinstance(block, dict) and "tool_changes" in block:
                    changes = jsonio.objects(block["tool_changes"])
                    yield from ((each, ToolKind.FIXED) for each in changes if is_tool_change(each))


def _reference_in(change: Json) -> Json:
    tool = jsonio.child(change, "tool")
    return tool if tool.get("type") == "tool_reference" else {}


def _entry(tool: Json, kind_with_schema: ToolKind) -> ToolEntry:
    name = jsonio.string(tool, "name")
    if name and "input_schema" in tool:
        return ToolEntry(kind_with_schema, name, tool)
    if name and jsonio.string(tool, "type").startswith(_CLIENT_RUN):
        return ToolEntry(ToolKind.FIXED, name, tool)
    return ToolEntry(ToolKind.HOSTED, str(tool.get("type")), tool)


def allowed(choice: Json) -> frozenset[str] | None:
    """The tools that a tool choice names. None allows all."""
    if choice.get("type") == "none":
        return frozenset()
    if choice.get("type") == "tool":
        return frozenset([jsonio.string(choice, "name")])
    return None


class AnthropicHistory(BlockHistory):
    key = "messages"
    blocks_key = "content"
    reasoning_types = ("thinking", "redacted_thinking")
    arguments_as_text = False
    needs_ids = True

    def read(self, message: Any, place: int) -> list[Item]:
        content = message.get("content") if isinstance(message, dict) else None
        side: Side = "model" if content is not None and message.get("role") == "assistant" else "user"
        if not isinstance(content, list) or not content:
            return [Item("text" if isinstance(content, str) else "other", side, message, message, place)]
        return [_block(block, side, message, place) for block in content]

    def answer(self, call: Item, text: str) -> Item:
        block = {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": True}
        if toolset := self.namespace(call):
            block["toolset_name"] = toolset
        return self.read({"role": "user", "content": [block]}, len(self.body[self.key]))[0]

    def as_text(self, result: Item, label: str) -> list[Item]:
        content = result.node.get("content")
        inner = content if isinstance(content, list) else []
        blocks = [
            {"type": "text", "text": label if inner else f"{label}\n{plain(content or None)}"},
            *map(_sayable, inner),
        ]
        if "cache_control" in result.node:
            blocks[-1] = {**blocks[-1], "cache_control": result.node["cache_control"]}
        return [_block(block, "user", result.message, result.place) for block in blocks]

    def content(self, result: Item) -> Any:
        return result.node.get("content")

    def model_texts(self) -> Iterator[Field]:
        for message in jsonio.objects(self.body[self.key]):
            if message.get("role") == "assistant":
                yield from first_text(message)

    def tool_names(self, item: Item) -> list[Field]:
        if is_tool_change(item.node):
            return [Field(_reference_in(item.node), "name")]
        if item.kind == "call" and self.namespace(item):
            return []
        if item.kind != "result":
            return super().tool_names(item)
        blocks = jsonio.objects(self.content(item))
        return [Field(each, "tool_name") for each in blocks if each.get("type") == "tool_reference"]

    def namespace(self, call: Item) -> str:
        return jsonio.string(call.node, "toolset_name")

    def block_of(self, item: Item) -> Any:
        if item.node is item.message:
            return {"type": "text", "text": plain(item.node.get("content"))}
        return item.node


def _block(block: Any, side: Side, message: Json, place: int) -> Item:
    kind = block.get("type") if isinstance(block, dict) else None
    if kind == "tool_use" and side == "model":
        name = jsonio.string(block, "name")
        return Item("call", side, block, message, place, name, Field(block, "id"), Field(block, "input"))
    if kind == "tool_result" and side == "user":
        return Item("result", side, block, message, place, "", Field(block, "tool_use_id"))
    return Item("text" if kind == "text" else "other", side, block, message, place)


def _sayable(block: Any) -> Json:
    """Some blocks are valid only inside a result."""
    if isinstance(block, dict) and block.get("type") in ("text", "image", "document", "search_result"):
        return block
    return {"type": "text", "text": plain(block)}


class AnthropicLayout(Layout):
    tool_fields = ("tools", "tool_choice", "mcp_servers")
    system_field = "system"

    def remove_tools(self) -> list[str]:
        removed = super().remove_tools()
        for message in jsonio.objects(self.body["messages"]):
            changes = [each for each in jsonio.objects(message.get("content")) if is_tool_change(each)]
            if changes:
                removed += [each["type"] for each in changes]
                message["content"] = [each for each in message["content"] if not is_tool_change(each)]
                if not message["content"]:
                    self.body["messages"].remove(message)
        return list(dict.fromkeys(removed))

    def add_system(self, text: str) -> None:
        self.body[self.system_field] = self._appended(self.body.get(self.system_field), text)
