"""Where tools, calls and results sit in a generateContent request."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from toolmend import jsonio
from toolmend.cache import PARSED, Cache
from toolmend.jsonio import Json
from toolmend.wire.gemini import spelling
from toolmend.wire.history import BlockHistory, Field, History, Item, Side, first_text, plain
from toolmend.wire.layout import Layout, Piece
from toolmend.wire.media import MediaKind, Medium
from toolmend.wire.tools import Declaration, ToolEntry, ToolKind

# Agents send the same tools on every turn, and a schema's spelling depends on no rule.
_RESPELLED = Cache(4 << 20)
_MEDIA_KEYS = ("inlineData", "inline_data", "fileData", "file_data")
_MEDIA_KINDS: dict[str, MediaKind] = {"image": "image", "audio": "audio", "video": "video"}


def tool_entries(body: Json) -> Iterator[ToolEntry]:
    for tool in spelling.several(body, "tools"):
        for function in spelling.several(tool, "functionDeclarations"):
            if name := jsonio.string(function, "name"):
                yield ToolEntry(ToolKind.FUNCTION, name, function)
        for key in tool:
            if key != spelling.key(tool, "functionDeclarations"):
                yield ToolEntry(ToolKind.HOSTED, key, tool)


def declaration(name: str, holder: Json, schema_key: str, json_schema_key: str) -> Declaration | None:
    """A schema stands in one of two fields: as Google's `Schema`, or as full JSON Schema."""
    own = spelling.key(holder, schema_key)
    full = spelling.key(holder, json_schema_key)
    if isinstance(holder.get(full), dict):
        return Declaration(name, holder[full], holder, full, full_json_schema=True, other_key=own)
    if isinstance(holder.get(own), dict):
        return Declaration(name, _respelled(holder[own]), holder, own, other_key=full)
    return None


def _respelled(schema: Json) -> Json:
    """The result is shared between requests."""
    encoded = jsonio.dumps(schema)
    known: Json | None = _RESPELLED.get(encoded)
    return known or _RESPELLED.put(encoded, spelling.as_json_schema(schema), PARSED * len(encoded))


def calling_config(body: Json) -> Json:
    return spelling.child(spelling.child(body, "toolConfig"), "functionCallingConfig")


def allowed(body: Json) -> frozenset[str] | None:
    """The tools that the tool choice names. None allows all."""
    config = calling_config(body)
    if jsonio.string(config, "mode").upper() == "NONE":
        return frozenset()
    names = spelling.get(config, "allowedFunctionNames")
    if isinstance(names, list) and names:
        return frozenset(map(str, names))
    return None


def wants_json(body: Json) -> bool:
    config = spelling.child(body, "generationConfig")
    if mime_type := spelling.get(config, "responseMimeType"):
        return bool(mime_type == "application/json")
    return any(spelling.get(config, each) for each in ("responseSchema", "responseJsonSchema"))


class GeminiHistory(BlockHistory):
    key = "contents"
    blocks_key = "parts"
    signature_keys = ("thoughtSignature", "thought_signature")
    arguments_as_text = False
    needs_ids = False

    @property
    def starts_elsewhere(self) -> bool:
        return bool(spelling.get(self.body, "cachedContent"))

    def read(self, message: Any, place: int) -> list[Item]:
        if not isinstance(message, dict):
            return [Item("other", "user", message, message, place)]
        side: Side = "model" if message.get("role") in ("model", "assistant") else "user"
        parts = message.get("parts")
        if not isinstance(parts, list):
            parts = spelling.several(message, "parts")
        return [_part(part, side, message, place) for part in parts] or [Item("other", side, message, message, place)]

    def answer(self, call: Item, text: str) -> Item:
        response = {"name": call.name, "response": {"error": text}}
        if call.id:
            response["id"] = call.id
        return self.read({"role": "user", "parts": [{"functionResponse": response}]}, len(self.body[self.key]))[0]

    def as_text(self, result: Item, label: str) -> list[Item]:
        media = spelling.several(spelling.child(result.node, "functionResponse"), "parts")
        home = result.message if result.message.get("role") == "user" else {"role": "user"}
        parts = [{"text": f"{label}\n{plain(self.content(result))}"}, *media]
        return [_part(part, "user", home, result.place) for part in parts]

    def content(self, result: Item) -> Any:
        return spelling.child(result.node, "functionResponse").get("response")

    def model_texts(self) -> Iterator[Field]:
        for message in jsonio.objects(self.body[self.key]):
            if message.get("role") == "model":
                yield from first_text(message, "parts")

    def tool_names(self, item: Item) -> list[Field]:
        return [Field(item.id_field.holder, "name")] if item.id_field else []

    def say(self, side: Side, text: str) -> Item:
        return self.read({"role": side, "parts": [{"text": text}]}, 0)[0]

    def gather(self, step: list[Item], results: list[Item]) -> bool:
        """A turn with calls may not follow another model turn, so the whole step becomes one."""
        moved = any(item.message is not step[0].message for item in step)
        home = next(item.message for item in step if item.kind == "call")
        for item in step:
            item.message = home
        return super().gather(step, results) or moved

    def write(self, items: list[Item]) -> None:
        # An empty turn that was merged into another leaves nothing behind.
        super().write([item for item in items if item.node is item.message or not _is_turn(item.node)])

    def is_signed(self, call: Item) -> bool:
        return bool(spelling.get(call.node, "thoughtSignature"))

    def signature(self, call: Item) -> Field | None:
        return Field(call.node, spelling.key(call.node, "thoughtSignature"))


def _is_turn(node: Any) -> bool:
    return isinstance(node, dict) and "role" in node


def _part(part: Any, side: Side, message: Json, place: int) -> Item:
    if not isinstance(part, dict):
        return Item("other", side, part, message, place)
    if side == "model" and (call := spelling.child(part, "functionCall")):
        return Item(
            "call", side, part, message, place, jsonio.string(call, "name"), Field(call, "id"), Field(call, "args")
        )
    if side == "user" and (response := spelling.child(part, "functionResponse")):
        return Item("result", side, part, message, place, jsonio.string(response, "name"), Field(response, "id"))
    return Item("text" if "text" in part else "other", side, part, message, place)


class GeminiLayout(Layout):
    tool_fields = ("tools", "toolConfig", "tool_config")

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


def media(body: Json) -> Iterator[Medium]:
    for place, content in enumerate(jsonio.objects(body.get("contents"))):
        for part in jsonio.objects(content.get("parts")):
            if kind := _media_kind(part):
                yield Medium(kind, place, part, partial(_become_text, part))
            result = spelling.child(part, "functionResponse")
            for inner in jsonio.objects(result.get("parts")):
                if kind := _media_kind(inner):
                    yield Medium(kind, place, inner, partial(_leave_result, content, result, inner), in_result=True)


def _media_kind(part: Json) -> MediaKind | None:
    data = next((jsonio.child(part, key) for key in _MEDIA_KEYS if part.get(key)), None)
    if not data:
        return None
    mime_type = jsonio.string(data, "mimeType") or jsonio.string(data, "mime_type")
    return _MEDIA_KINDS.get(mime_type.partition("/")[0], "file")


def _leave_result(content: Json, result: Json, part: Json, text: str) -> None:
    """A result's parts can only be media, so the text follows it."""
    result["parts"].remove(part)
    if not result["parts"]:
        del result["parts"]
    content["parts"].append({"text": text})


def _become_text(part: Json, text: str) -> None:
    part.clear()
    part["text"] = text
