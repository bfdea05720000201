"""What differs between protocols: where the tools and the system text sit, and how a message of plain text looks."""

from collections.abc import Iterator
from typing import Any, ClassVar

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.anthropic import ANTHROPIC
from toolmend.wire.chat import CHAT
from toolmend.wire.chat import request as chat
from toolmend.wire.gemini import GEMINI, spelling
from toolmend.wire.gemini import request as gemini
from toolmend.wire.history import History, Item, Side, plain
from toolmend.wire.ollama import OLLAMA
from toolmend.wire.responses import RESPONSES
from toolmend.wire.responses import request as responses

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

    def declarations(self) -> Iterator[tuple[Json, str]]:
        """The object that declares each tool, with its namespace."""
        return ((each, "") for each in chat.functions(self.body))

    def other_tools(self) -> Iterator[str]:
        """The kinds of tools that only the provider could run or deliver."""
        return (str(each.get("type")) for each in jsonio.objects(self.body.get("tools")) if "function" not in each)

    def call_required(self) -> bool:
        choice = self.body.get("tool_choice")
        if not isinstance(choice, dict):
            return choice in ("required", "any")
        if choice.get("type") == "allowed_tools":
            return (jsonio.child(choice, "allowed_tools") or choice).get("mode") == "required"
        return choice.get("type") not in ("auto", "none")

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
        pieces, messages = self.pieces(self.body.pop(self.system_field, None)), self.body.get("messages")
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
        return call.arguments.get() if call.arguments else {"input": jsonio.child(call.node, "custom").get("input")}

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
        return plain(block.get("text") if isinstance(block, dict) and block.get("type") in self.text_types else block)


class ResponsesLayout(Layout):
    tool_fields = (*Layout.tool_fields, "max_tool_calls")
    system_field = "instructions"  # Unlike a message, it is not carried into the next response.
    text_types = ("input_text", "output_text", "text")
    _TOOL_ITEMS = ("additional_tools", "tool_search_call", "tool_search_output")

    def declarations(self) -> Iterator[tuple[Json, str]]:
        return responses.declared(self.body)

    def other_tools(self) -> Iterator[str]:
        holders = [self.body, *self._tool_items()]
        kinds = (each.get("type", "function") for holder in holders for each in jsonio.objects(holder.get("tools")))
        return (str(kind) for kind in kinds if kind not in ("function", "custom", "namespace"))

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


class AnthropicLayout(Layout):
    tool_fields = ("tools", "tool_choice", "mcp_servers")
    system_field = "system"

    def declarations(self) -> Iterator[tuple[Json, str]]:
        return ((each, "") for each in jsonio.objects(self.body.get("tools")))

    def other_tools(self) -> Iterator[str]:
        offered = [tool.name for tool in ANTHROPIC.offer(self.body).tools]
        return (str(each.get("type")) for each, _ in self.declarations() if each.get("name") not in offered)

    def add_system(self, text: str) -> None:
        self.body[self.system_field] = self._appended(self.body.get(self.system_field), text)


class GeminiLayout(Layout):
    tool_fields = ("tools", "toolConfig", "tool_config")

    def declarations(self) -> Iterator[tuple[Json, str]]:
        return ((each, "") for each in gemini.functions(self.body))

    def other_tools(self) -> Iterator[str]:
        tools = spelling.several(self.body, "tools")
        return (kind for tool in tools for kind in tool if kind != spelling.key(tool, "functionDeclarations"))

    def call_required(self) -> bool:
        calling = spelling.child(spelling.child(self.body, "toolConfig"), "functionCallingConfig")
        return jsonio.string(calling, "mode").upper() == "ANY"

    def add_system(self, text: str) -> None:
        key = spelling.key(self.body, "systemInstruction")
        own = jsonio.child(self.body, key)
        self.body[key] = own | {"parts": self.blocks([*self.take_system(), text])}

    def take_system(self) -> list[Piece]:
        own = self.body.pop(spelling.key(self.body, "systemInstruction"), None)
        return self.pieces(spelling.several(own, "parts")) if isinstance(own, dict) else [plain(own)] if own else []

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


LAYOUTS: dict[str, type[Layout]] = {
    CHAT.name: Layout,
    OLLAMA.name: Layout,
    RESPONSES.name: ResponsesLayout,
    ANTHROPIC.name: AnthropicLayout,
    GEMINI.name: GeminiLayout,
}


def is_system(message: Any) -> bool:
    return isinstance(message, dict) and message.get("role") in ("system", "developer")


def _is_media(block: Any) -> bool:
    if not isinstance(block, dict) or block.get("type") not in _MEDIA:
        return False
    return jsonio.child(block, "source").get("type") not in ("text", "content")
