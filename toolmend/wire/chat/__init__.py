"""OpenAI Chat Completions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType

from toolmend import jsonio
from toolmend.calls import ToolConfig
from toolmend.jsonio import Json
from toolmend.wire.chat import events, functions, request
from toolmend.wire.chat.reasoning import ChatReasoningMover
from toolmend.wire.chat.reply import ChatEditor
from toolmend.wire.history import Field
from toolmend.wire.media import MediaKind, Medium, typed_media
from toolmend.wire.output import OutputFormat
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.retry import RetrySupport, is_several
from toolmend.wire.tools import ToolEntry, forces_call
from toolmend.wire.usage import UsageKeys

_MEDIA: dict[str, MediaKind] = {
    "image_url": "image",
    "input_audio": "audio",
    "audio_url": "audio",
    "video_url": "video",
    "file": "file",
}
_OTHER_OUTPUT = ("refusal", "audio", "images", "function_call", "executed_tools")


class ChatRetrySupport(RetrySupport):
    answer_key = "choices"

    def wants_several(self, body: Json) -> bool:
        return is_several(body.get("n"))

    def constrain(self, body: Json, schema: Json) -> bool:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "tool_call", "schema": schema}}
        return True

    def has_other_output(self, event: Json) -> bool:
        choices = jsonio.objects(event.get("choices"))
        return any(_has_other_output(jsonio.child(each, "delta") or jsonio.child(each, "message")) for each in choices)

    def normal_end(self, first_event: Json) -> Json:
        envelope: Json = {key: first_event[key] for key in ("id", "object", "created", "model") if key in first_event}
        return events.chunk(envelope, 0, {}, "stop")


def _has_other_output(message: Json) -> bool:
    if any(message.get(key) for key in _OTHER_OUTPUT):
        return True
    return any(part.get("type") not in ("text", "thinking") for part in jsonio.objects(message.get("content")))


class Chat(WireProtocol):
    name = "openai-chat"
    path = re.compile(r"/chat/completions\Z")
    history = request.ChatHistory
    editor = ChatEditor
    reasoning_mover = ChatReasoningMover
    retry_support = ChatRetrySupport()
    output_format = OutputFormat(
        ("response_format",), ("response_format.json_schema.schema",), {"response_format.type": "json_object"}
    )
    finish_names = events.FINISH_NAMES
    usage_keys = UsageKeys(
        input=("prompt_tokens",),
        output=("completion_tokens",),
        cached=("cached_tokens", "num_cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens"),
        cache_writes=("cache_write_tokens", "cache_creation_input_tokens"),
    )
    end_mark = b"data: [DONE]\n\n"
    setting_paths = MappingProxyType({"max_tokens": ("max_tokens", "max_completion_tokens")})
    gateway_paths = ("/chat/completions",)
    client_headers = ("openai-beta",)

    def variant(self, document: Json) -> WireProtocol:
        return _FUNCTIONS if functions.uses_functions(document) else self

    def tool_entries(self, body: Json) -> Iterator[ToolEntry]:
        return request.tool_entries(body)

    def tool_config(self, body: Json) -> ToolConfig:
        return ToolConfig(
            self.tools(body),
            allowed=request.allowed(body.get("tool_choice")),
            required=forces_call(body.get("tool_choice")),
            parallel=body.get("parallel_tool_calls") is not False,
            json_output=jsonio.string(jsonio.child(body, "response_format"), "type").startswith("json"),
        )

    def chosen_tools(self, body: Json) -> list[Field]:
        return request.chosen_tools(body)

    def media(self, body: Json) -> Iterator[Medium]:
        return typed_media(body.get("messages"), _MEDIA, "text")

    def text_reply(self, body: Json, text: str) -> tuple[str, bytes]:
        if body.get("stream") is True:
            return "text/event-stream", self.text_ending(body, text)
        return "application/json", jsonio.dumps(events.completion(body, text))

    def text_ending(self, body: Json, text: str) -> bytes:
        chunks = events.text_chunks(body, text)
        return b"".join(b"data: %s\n\n" % jsonio.dumps(each) for each in chunks) + self.end_mark


class ChatWithFunctions(Chat):
    """For a request in the older form, which has `functions` in place of `tools`."""

    history = functions.FunctionsHistory
    layout = functions.FunctionsLayout
    editor = functions.FunctionsEditor

    def tool_entries(self, body: Json) -> Iterator[ToolEntry]:
        return functions.tool_entries(body)

    def tool_config(self, body: Json) -> ToolConfig:
        choice = body.get("function_call")
        return replace(
            super().tool_config(body),
            allowed=functions.allowed(choice),
            required=isinstance(choice, dict),
            parallel=False,
        )

    def remove_tools(self, body: Json, nodes: set[int]) -> None:
        body["functions"] = [each for each in body["functions"] if id(each) not in nodes]

    def chosen_tools(self, body: Json) -> list[Field]:
        return [Field(jsonio.child(body, "function_call"), "name")]


CHAT = Chat()
_FUNCTIONS = ChatWithFunctions()
