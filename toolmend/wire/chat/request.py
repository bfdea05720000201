"""Where tools, calls and results sit in a Chat Completions request."""

from collections.abc import Iterator
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.history import Field, History, Item, first_text, plain
from toolmend.wire.tools import ToolEntry, ToolKind


def tool_entries(body: Json) -> Iterator[ToolEntry]:
    for tool in jsonio.objects(body.get("tools")):
        if "function" not in tool:
            yield ToolEntry(ToolKind.HOSTED, str(tool.get("type")), tool)
            continue
        function = jsonio.child(tool, "function")
        if name := jsonio.string(function, "name"):
            yield ToolEntry(ToolKind.FUNCTION, name, function)


def allowed(choice: Any) -> frozenset[str] | None:
    """The tools that a tool choice names, in the form of Chat Completions or of Responses."""
    if not isinstance(choice, dict):
        return frozenset() if choice == "none" else None
    if choice.get("type") in ("auto", "required", "any"):
        return None
    return frozenset(jsonio.string(each, "name") for each in _named(choice)) - {""}


def _named(choice: Json) -> list[Json]:
    named = jsonio.objects(jsonio.child(choice, "allowed_tools").get("tools") or choice.get("tools")) or [choice]
    return [jsonio.child(each, "function") or each for each in named]


def chosen_tools(body: Json) -> list[Field]:
    return [Field(each, "name") for each in _named(jsonio.child(body, "tool_choice"))]


class ChatHistory(History):
    key = "messages"
    arguments_as_text = True
    needs_ids = True
    step_per_message = True
    signature_keys = ("extra_content", "reasoning_details", "thinking_blocks")

    @property
    def uses_tools(self) -> bool:
        messages = jsonio.objects(self.body[self.key])
        return any("tool_calls" in each or each.get("role") == "tool" for each in messages) and super().uses_tools

    def read(self, message: Any, place: int) -> list[Item]:
        role = message.get("role") if isinstance(message, dict) else None
        if role == "tool":
            name = jsonio.string(message, "name") or jsonio.string(message, "tool_name")
            return [Item("result", "user", message, message, place, name, Field(message, "tool_call_id"))]
        if role != "assistant":
            return [Item("text" if role == "user" else "other", "user", message, message, place)]
        items = [Item("text", "model", message, message, place)]
        for call in jsonio.objects(message.get("tool_calls")):
            function = jsonio.child(call, "function")
            name = jsonio.string(function or jsonio.child(call, "custom"), "name")
            arguments = Field(function, "arguments") if function else None
            items.append(Item("call", "model", call, message, place, name, Field(call, "id"), arguments))
        return items

    def answer(self, call: Item, text: str) -> Item:
        return self.read({"role": "tool", "tool_call_id": call.id, "content": text}, call.place)[0]

    def as_text(self, result: Item, label: str) -> list[Item]:
        content = result.node.get("content")
        said: str | list[Any]
        if isinstance(content, list):
            said = [{"type": "text", "text": label}, *content]
        else:
            said = f"{label}\n{plain(content)}"
        images = {"images": result.node["images"]} if "images" in result.node else {}
        return self.read({"role": "user", "content": said, **images}, result.place)

    def content(self, result: Item) -> Any:
        return result.node.get("content")

    def model_texts(self) -> Iterator[Field]:
        for item in self.items:
            if item.side == "model" and item.kind == "text":
                yield from first_text(item.node)

    def tool_names(self, item: Item) -> list[Field]:
        if item.arguments:
            return [Field(item.arguments.holder, "name")]
        return [Field(item.node, "name"), Field(item.node, "tool_name")] if item.kind == "result" else []

    def chat_messages(self) -> list[Json]:
        messages: list[Json] = self.body[self.key]
        return messages if all(isinstance(each, dict) for each in messages) else []

    def chat_replies(self) -> list[Json]:
        return [each for each in self.body[self.key] if isinstance(each, dict) and each.get("role") == "assistant"]

    def is_signed(self, call: Item) -> bool:
        return bool(signature_of(call.node))

    def signature(self, call: Item) -> Field | None:
        extra = call.node["extra_content"] = jsonio.child(call.node, "extra_content")
        google = extra["google"] = jsonio.child(extra, "google")
        return Field(google, "thought_signature")


def signature_of(call: Json) -> str:
    return jsonio.string(jsonio.child(jsonio.child(call, "extra_content"), "google"), "thought_signature")
