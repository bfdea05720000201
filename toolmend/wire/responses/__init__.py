"""OpenAI Responses."""

import re
from collections.abc import Iterator
from types import MappingProxyType

from toolmend import jsonio
from toolmend.calls import Tool, ToolConfig
from toolmend.jsonio import Json
from toolmend.wire.chat.request import allowed, chosen_tools
from toolmend.wire.framing import Events, Framer
from toolmend.wire.history import Field, History, Side
from toolmend.wire.media import MediaKind, Medium, typed_media
from toolmend.wire.output import OutputFormat
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.responses import custom, events, request
from toolmend.wire.responses.progress import ResponsesEvents
from toolmend.wire.responses.reasoning import ResponsesReasoningMover
from toolmend.wire.responses.reply import ResponsesEditor
from toolmend.wire.retry import RetrySupport
from toolmend.wire.tools import ToolEntry, ToolKind, forces_call

_ONE_STRING = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}

_MEDIA: dict[str, MediaKind] = {"input_image": "image", "input_audio": "audio", "input_file": "file"}


class ResponsesRetrySupport(RetrySupport):
    def is_stored(self, body: Json) -> bool:
        return body.get("store") is not False or bool(body.get("conversation"))

    def constrain(self, body: Json, schema: Json) -> bool:
        output_format = {"type": "json_schema", "name": "tool_call", "schema": schema, "strict": False}
        body["text"] = jsonio.child(body, "text") | {"format": output_format}
        return True

    def add_turn(self, history: History, side: Side, text: str) -> None:
        given = history.body.get(history.key)
        if not isinstance(given, list):
            history.body[history.key] = [history.say("user", given).message] if given else []
        super().add_turn(history, side, text)

    def is_answer(self, document: Json) -> bool:
        """One that runs in the background has no output yet."""
        return "output" in document and document.get("status") not in ("queued", "in_progress")

    def has_other_output(self, event: Json) -> bool:
        items = jsonio.objects(_response_in(event).get("output") or [event.get("item")])
        return not all(map(_is_plain, items))


def _response_in(event: Json) -> Json:
    return jsonio.child(event, "response") or event


def _is_plain(item: Json) -> bool:
    if item.get("type") == "message":
        return all(part.get("type") == "output_text" for part in jsonio.objects(item.get("content")))
    return item.get("type") in ("reasoning", "function_call")


class Responses(WireProtocol):
    name = "openai-responses"
    path = re.compile(r"/responses(?:/compact|/input_tokens)?\Z")
    history = request.ResponsesHistory
    layout = request.ResponsesLayout
    editor = ResponsesEditor
    reasoning_mover = ResponsesReasoningMover
    retry_support = ResponsesRetrySupport()
    output_format = OutputFormat(("text.format",), ("text.format.schema",), {"text.format.type": "json_object"})
    finish_names = events.FINISH_NAMES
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
        return super().tool(entry)

    def tool_config(self, body: Json) -> ToolConfig:
        output_format = jsonio.child(jsonio.child(body, "text"), "format")
        return ToolConfig(
            self.tools(body),
            allowed=allowed(body.get("tool_choice")),
            required=forces_call(body.get("tool_choice")),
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
