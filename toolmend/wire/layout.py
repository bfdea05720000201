"""How a request is rewritten for `tools: prompt`: where its tools and system text sit, and how plain text looks."""

from typing import Any, ClassVar

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.history import History, Item, Side, plain

# Text, or a block of the protocol that goes out as it came.
type Piece = str | Json

_MEDIA = ("image", "image_url", "input_image", "input_audio", "file", "input_file", "document")


class Layout:
    """That of Chat Completions and Ollama, and the base of the others."""

    tool_fields: ClassVar[tuple[str, ...]] = ("tools", "tool_choice", "parallel_tool_calls")
    system_field: ClassVar[str] = ""
    text_types: ClassVar[tuple[str, ...]] = ("text",)

    def __init__(self, body: Json) -> None:
        self.body = body

    def has_conversation(self, key: str) -> bool:
        """Whether what stands under the history's `key` can be rewritten."""
        return isinstance(self.body.get(key), list)

    def remove_tools(self) -> list[str]:
        """Returns the names of what was taken out."""
        present = [field for field in self.tool_fields if field in self.body]
        for field in present:
            del self.body[field]
        return present

    def add_system(self, text: str) -> None:
        """Many chat templates take one system message only, so the text joins the client's own."""
        messages = self.body["messages"]
        if not (messages and is_system(messages[0])):
            messages.insert(0, {"role": "system"})
        messages[0]["content"] = self._appended(messages[0].get("content"), text)

    def take_system(self) -> list[Piece]:
        """Remove the system text that stands before the conversation."""
        pieces = self.pieces(self.body.pop(self.system_field, None))
        messages = self.body.get("messages")
        while isinstance(messages, list) and messages and is_system(messages[0]):
            pieces += self.pieces(messages.pop(0).get("content"))
        return pieces

    def said(self, item: Item) -> list[Piece]:
        return self.pieces(item.node.get("content") if item.node is item.message else [item.node])

    def returned(self, history: History, result: Item) -> list[Piece]:
        """A result's content. Only media stay blocks, so all of its words can be escaped."""
        content = history.content(result)
        if not isinstance(content, list):
            return [plain(content)]
        return [each if _is_media(each) else self._text_of(each) for each in content]

    def failed(self, result: Item) -> bool:
        return result.node.get("is_error") is True

    def arguments(self, call: Item) -> Any:
        if call.arguments:
            return call.arguments.get()
        return {"input": jsonio.child(call.node, "custom").get("input")}

    def message(self, side: Side, pieces: list[Piece], sources: list[Json]) -> Json:
        """One message in place of `sources`, with those of their fields that have nothing to do with tools."""
        message: Json = {"role": "assistant" if side == "model" else "user", "content": self.content(pieces)}
        for source in sources:
            if source.get("role") != "tool":
                message |= {key: source[key] for key in source if key not in (*message, "tool_calls", "images")}
            if isinstance(images := source.get("images"), list):
                message.setdefault("images", []).extend(images)
        return message

    def pieces(self, content: Any) -> list[Piece]:
        if not isinstance(content, list):
            return [plain(content)]
        return [self._text_of(each) if self._is_bare_text(each) else each for each in content]

    def content(self, pieces: list[Piece]) -> Any:
        """A string where that can hold all, as the simplest servers take nothing else."""
        texts = [each for each in pieces if isinstance(each, str)]
        return "".join(texts) if len(texts) == len(pieces) else self.blocks(pieces)

    def blocks(self, pieces: list[Piece]) -> list[Json]:
        return [self.block(each) if isinstance(each, str) else each for each in pieces]

    def block(self, text: str) -> Json:
        return {"type": self.text_types[0], "text": text}

    def _appended(self, content: Any, text: str) -> Any:
        if isinstance(content, list):
            return [*content, self.block(text)]
        return f"{plain(content)}\n\n{text}" if content else text

    def _is_bare_text(self, block: Any) -> bool:
        return not isinstance(block, dict) or (block.get("type") in self.text_types and "cache_control" not in block)

    def _text_of(self, block: Any) -> str:
        if isinstance(block, dict) and block.get("type") in self.text_types:
            return plain(block.get("text"))
        return plain(block)


def is_system(message: Any) -> bool:
    return isinstance(message, dict) and message.get("role") in ("system", "developer")


def _is_media(block: Any) -> bool:
    if not isinstance(block, dict) or block.get("type") not in _MEDIA:
        return False
    return jsonio.child(block, "source").get("type") not in ("text", "content")
