"""Anthropic Messages, on Anthropic's own paths and on Vertex."""

import re
from collections.abc import Iterator
from types import MappingProxyType
from typing import ClassVar

from toolmend import jsonio
from toolmend.calls import Tool, ToolConfig
from toolmend.jsonio import Json
from toolmend.wire.anthropic import events, request
from toolmend.wire.anthropic.reasoning import AnthropicReasoningMover
from toolmend.wire.anthropic.reply import AnthropicEditor
from toolmend.wire.chat.request import chosen_tools
from toolmend.wire.errors import ApiError
from toolmend.wire.history import Field
from toolmend.wire.media import MediaKind, Medium, typed_media
from toolmend.wire.output import OutputFormat
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.retry import RetrySupport
from toolmend.wire.tools import ToolEntry, ToolKind, forces_call
from toolmend.wire.usage import UsageKeys

_MODEL_IN_PATH = re.compile(r"/models/([^/:]+):")

_MEDIA: dict[str, MediaKind] = {"image": "image", "document": "file"}
_PLAIN_BLOCKS = ("text", "thinking", "redacted_thinking", "tool_use")


class AnthropicRetrySupport(RetrySupport):
    def constrain(self, body: Json, schema: Json) -> bool:
        output_format = {"type": "json_schema", "schema": schema}
        body["output_config"] = jsonio.child(body, "output_config") | {"format": output_format}
        return True

    def has_other_output(self, event: Json) -> bool:
        blocks = jsonio.objects(event.get("content") or [event.get("content_block")])
        return any(block.get("type") not in _PLAIN_BLOCKS for block in blocks)


class Anthropic(WireProtocol):
    name = "anthropic"
    path = re.compile(
        r"(?:/v1/messages(?:/count_tokens)?|/publishers/anthropic/models/[^/]+:(?:raw|streamRaw)Predict)\Z"
    )
    history = request.AnthropicHistory
    layout = request.AnthropicLayout
    editor = AnthropicEditor
    reasoning_mover = AnthropicReasoningMover
    retry_support = AnthropicRetrySupport()
    output_format = OutputFormat(
        ("output_config.format", "output_format"),
        ("output_config.format.schema", "output_format.schema"),
        always_strict=True,
    )
    finish_names = events.FINISH_NAMES
    usage_keys = UsageKeys(
        input=("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
        cached=("cache_read_input_tokens",),
        cache_writes=("cache_creation_input_tokens",),
    )
    schema_key = "input_schema"
    setting_paths = MappingProxyType(
        {"stop": ("stop_sequences",), "reasoning_effort": ("output_config.effort",), "parallel_tool_calls": ()}
    )
    gateway_paths: ClassVar[tuple[str, ...]] = ("/messages", "/messages/count_tokens")
    key_header = "x-api-key"
    default_headers = MappingProxyType({"anthropic-version": "2023-06-01"})
    client_headers = ("anthropic-version", "anthropic-beta")

    def model(self, document: Json, path: str) -> str:
        if named := jsonio.string(document, "model"):
            return named
        in_path = _MODEL_IN_PATH.search(path)
        return in_path[1] if in_path else ""

    def tool_entries(self, body: Json) -> Iterator[ToolEntry]:
        return request.tool_entries(body)

    def tools(self, body: Json) -> tuple[Tool, ...]:
        """A definition in the conversation replaces the earlier ones of its name."""
        latest = {each.name: each.node for each in request.added_tools(body)}
        current = (each for each in self.tool_entries(body) if latest.get(each.name, each.node) is each.node)
        return tuple([self.tool(each) for each in current if each.kind is not ToolKind.HOSTED])

    def tool_config(self, body: Json) -> ToolConfig:
        choice = jsonio.child(body, "tool_choice")
        tools = self.tools(body)
        allowed = request.allowed(choice)
        if allowed is None and (withdrawn := request.withdrawn_tools(body)):
            allowed = frozenset(tool.name for tool in tools) - withdrawn
        return ToolConfig(
            tools,
            allowed=allowed,
            required=forces_call(body.get("tool_choice")),
            parallel=not choice.get("disable_parallel_tool_use"),
            json_output=bool(body.get("output_format") or jsonio.child(body, "output_config").get("format")),
        )

    def chosen_tools(self, body: Json) -> list[Field]:
        return chosen_tools(body)

    def relax_choice(self, body: Json, *, required: bool) -> None:
        choice = jsonio.child(body, "tool_choice")
        if choice.get("type") in ("tool", "any"):
            choice["type"] = "any" if required else "auto"
            choice.pop("name", None)

    def error_body(self, error: ApiError) -> Json:
        fields = error.common_fields()
        if error.overflow:
            fields["message"] = f"prompt is too long: {error.message}"
        if error.code:
            fields["code"] = error.code
        return {"type": "error", "error": fields | error.details}

    def media(self, body: Json) -> Iterator[Medium]:
        return typed_media(body.get("messages"), _MEDIA, "text")


ANTHROPIC = Anthropic()
