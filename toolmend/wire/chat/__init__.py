"""OpenAI Chat Completions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType

from toolmend import jsonio
from toolmend.calls import Offer
from toolmend.jsonio import Json
from toolmend.wire.chat import events, functions, request
from toolmend.wire.chat.asking import ChatAsking
from toolmend.wire.chat.reasoning import ChatReasoningMover
from toolmend.wire.chat.reply import ChatEditor
from toolmend.wire.history import Field
from toolmend.wire.media import MediaKind, Medium, typed_media
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.tools import ToolEntry

_MEDIA: dict[str, MediaKind] = {
    "image_url": "image",
    "input_audio": "audio",
    "audio_url": "audio",
    "video_url": "video",
    "file": "file",
}


class Chat(WireProtocol):
    name = "openai-chat"
    path = re.compile(r"/chat/completions\Z")
    history = request.ChatHistory
    editor = ChatEditor
    reasoning_mover = ChatReasoningMover
    asking = ChatAsking()
    finish_reasons = events.FINISH_REASONS
    input_tokens_key = "prompt_tokens"
    output_tokens_key = "completion_tokens"
    end_mark = b"data: [DONE]\n\n"
    setting_paths = MappingProxyType({"max_tokens": ("max_tokens", "max_completion_tokens")})
    gateway_paths = ("/chat/completions",)
    client_headers = ("openai-beta",)

    def variant(self, document: Json) -> WireProtocol:
        return _FUNCTIONS if functions.uses_functions(document) else self

    def tool_entries(self, body: Json) -> Iterator[ToolEntry]:
        return request.tool_entries(body)

    def offer(self, body: Json) -> Offer:
        return Offer(
            self.tools(body),
            allowed=request.allowed(body.get("tool_choice")),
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

    def offer(self, body: Json) -> Offer:
        return replace(super().offer(body), allowed=functions.allowed(body.get("function_call")), parallel=False)

    def remove_tools(self, body: Json, nodes: set[int]) -> None:
        body["functions"] = [each for each in body["functions"] if id(each) not in nodes]

    def chosen_tools(self, body: Json) -> list[Field]:
        return [Field(jsonio.child(body, "function_call"), "name")]


CHAT = Chat()
_FUNCTIONS = ChatWithFunctions()
