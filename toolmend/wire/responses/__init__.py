"""OpenAI Responses."""

import re
from collections.abc import Iterator
from types import MappingProxyType

from toolmend import jsonio
from toolmend.calls import Offer, Tool
from toolmend.jsonio import Json
from toolmend.wire.chat.request import allowed, chosen_tools
from toolmend.wire.framing import Events, Framer
from toolmend.wire.history import Field
from toolmend.wire.media import MediaKind, Medium, typed_media
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.responses import custom, events, request
from toolmend.wire.responses.asking import ResponsesAsking
from toolmend.wire.responses.layout import ResponsesLayout
from toolmend.wire.responses.progress import ResponsesEvents
from toolmend.wire.responses.reasoning import ResponsesReasoningMover
from toolmend.wire.responses.reply import ResponsesEditor
from toolmend.wire.tools import ToolEntry, ToolKind

_ONE_STRING = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}

_MEDIA: dict[str, MediaKind] = {"input_image": "image", "input_audio": "audio", "input_file": "file"}


class Responses(WireProtocol):
    name = "openai-responses"
    path = re.compile(r"/responses(?:/compact|/input_tokens)?\Z")
    history = request.ResponsesHistory
    layout = ResponsesLayout
    editor = ResponsesEditor
    reasoning_mover = ResponsesReasoningMover
    asking = ResponsesAsking()
    finish_reasons = events.FINISH_REASONS
    has_websocket = True
    setting_paths = MappingProxyType({"max_tokens": ("max_output_tokens",), "reasoning_effort": ("reasoning.effort",)})
    gateway_paths = ("/responses", "/responses/input_tokens", "/responses/compact")
    client_headers = ("openai-beta",)

    def stores_replies(self, body: Json) -> bool:
        return body.get("store") is not False

    def tool_entries(self, body: Json) -> Iterator[ToolEntry]:
        return request.tool_entries(body)

    def tool(self, entry: ToolEntry) -> Tool:
        if entry.kind is ToolKind.FIXED:
            return Tool(entry.name, _ONE_STRING, entry.namespace, freeform=True)
        return Tool(entry.name, entry.node.get(self.schema_key), entry.namespace)

    def offer(self, body: Json) -> Offer:
        output_format = jsonio.child(jsonio.child(body, "text"), "format")
        return Offer(
            self.tools(body),
            allowed=allowed(body.get("tool_choice")),
            parallel=body.get("parallel_tool_calls") is not False,
            json_output=jsonio.string(output_format, "type").startswith("json"),
        )

    def declare_as_function(self, entry: ToolEntry) -> bool:
        if entry.kind is not ToolKind.FIXED:
            return False
        custom.declare_as_function(entry)
        return True

    def uses_as_functions(self, body: Json) -> int:
        return custom.uses_as_functions(body)

    def chosen_tools(self, body: Json) -> list[Field]:
        return chosen_tools(body)

    def media(self, body: Json) -> Iterator[Medium]:
        return typed_media(body.get("input"), _MEDIA, "input_text")

    def framer(self, start: bytes, content_type: str, *, lines: bool = False) -> Framer | None:
        framer = super().framer(start, content_type, lines=lines)
        return ResponsesEvents() if isinstance(framer, Events) else framer


RESPONSES = Responses()
