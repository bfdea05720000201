"""Amazon Bedrock's Converse, ConverseStream and CountTokens."""

import re
from collections.abc import Callable, Iterator
from types import MappingProxyType
from urllib.parse import unquote

from toolmend import jsonio
from toolmend.calls import Tool, ToolConfig
from toolmend.jsonio import Json
from toolmend.wire import framing
from toolmend.wire.bedrock import events, eventstream, request
from toolmend.wire.bedrock.reasoning import BedrockReasoningMover
from toolmend.wire.bedrock.reply import BedrockEditor
from toolmend.wire.errors import ApiError
from toolmend.wire.history import Field
from toolmend.wire.media import Medium
from toolmend.wire.output import OutputFormat
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.retry import RetrySupport
from toolmend.wire.tools import Declaration, ToolEntry
from toolmend.wire.usage import UsageKeys

_PLAIN_BLOCKS = {"text", "reasoningContent", "toolUse"}


class BedrockRetrySupport(RetrySupport):
    answer_key = "output"

    def constrain(self, body: Json, schema: Json) -> bool:
        structure = {"jsonSchema": {"name": "tool_call", "schema": jsonio.text(schema)}}
        text_format = {"type": "json_schema", "structure": structure}
        body["outputConfig"] = jsonio.child(body, "outputConfig") | {"textFormat": text_format}
        return True

    def normal_end(self, first_event: Json) -> Json:
        return {"messageStop": {"stopReason": "end_turn"}}

    def has_other_output(self, event: Json) -> bool:
        message = jsonio.child(jsonio.child(event, "output"), "message")
        start = jsonio.child(jsonio.child(event, "contentBlockStart"), "start")
        blocks = [*jsonio.objects(message.get("content")), start]
        if any("toolUse" in block and not request.client_call(block) for block in blocks):
            return True
        blocks.append(jsonio.child(jsonio.child(event, "contentBlockDelta"), "delta"))
        return any(block.keys() - _PLAIN_BLOCKS for block in blocks)


class Bedrock(WireProtocol):
    name = "bedrock"
    path = re.compile(r"/model/(?P<model>.{1,6144})/(?:converse|converse-stream|count-tokens)\Z")
    history = request.BedrockHistory
    layout = request.BedrockLayout
    editor = BedrockEditor
    reasoning_mover = BedrockReasoningMover
    retry_support = BedrockRetrySupport()
    output_format = OutputFormat(
        ("outputConfig.textFormat",),
        ("outputConfig.textFormat.structure.jsonSchema.schema",),
        always_strict=True,
        schema_as_text=True,
    )
    finish_names = events.FINISH_NAMES
    usage_keys = UsageKeys(
        input=("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
        output=("outputTokens",),
        total="totalTokens",
        cached=("cacheReadInputTokens",),
        cache_writes=("cacheWriteInputTokens",),
    )
    setting_paths = MappingProxyType(
        {
            "max_tokens": ("inferenceConfig.maxTokens",),
            "temperature": ("inferenceConfig.temperature",),
            "top_p": ("inferenceConfig.topP",),
            "stop": ("inferenceConfig.stopSequences",),
            "reasoning_effort": ("outputConfig.effort",),
            "tool_choice": ("toolConfig.toolChoice",),
            "parallel_tool_calls": (),
        }
    )

    def model(self, document: Json, path: str) -> str:
        in_path = self.path.search(path.rstrip("/"))
        return unquote(in_path["model"]) if in_path else ""

    def body(self, document: Json) -> Json:
        """CountTokens puts the request in an envelope."""
        return jsonio.child(jsonio.child(document, "input"), "converse") or document

    def media(self, body: Json) -> Iterator[Medium]:
        return request.media(body)

    def tool_entries(self, body: Json) -> Iterator[ToolEntry]:
        return request.tool_entries(body)

    def tool(self, entry: ToolEntry) -> Tool:
        schema = jsonio.child(entry.node, "inputSchema").get("json")
        return Tool(entry.name, schema, description=entry.node.get("description"))

    def declaration(self, entry: ToolEntry) -> Declaration | None:
        holder = jsonio.child(entry.node, "inputSchema")
        if not isinstance(holder.get("json"), dict):
            return None
        return Declaration(entry.name, holder["json"], holder, "json", tool=entry.node)

    def tool_config(self, body: Json) -> ToolConfig:
        chosen = jsonio.string(jsonio.child(request.tool_choice(body), "tool"), "name")
        return ToolConfig(
            self.tools(body),
            allowed=frozenset([chosen]) if chosen else None,
            required=bool(request.tool_choice(body).keys() & {"any", "tool"}),
            json_output="textFormat" in jsonio.child(body, "outputConfig"),
        )

    def remove_tools(self, body: Json, nodes: set[int]) -> None:
        config = body["toolConfig"]
        config["tools"] = [each for each in jsonio.objects(config["tools"]) if id(each.get("toolSpec")) not in nodes]

    def chosen_tools(self, body: Json) -> list[Field]:
        return [Field(jsonio.child(request.tool_choice(body), "tool"), "name")]

    def relax_choice(self, body: Json, *, required: bool) -> None:
        config = jsonio.child(body, "toolConfig")
        if not required:
            config.pop("toolChoice", None)
        elif "tool" in request.tool_choice(body):
            config["toolChoice"] = {"any": {}}

    def framer(self, start: bytes, content_type: str, *, lines: bool = False) -> framing.Framer | None:
        if not start:
            return None
        return eventstream.EventStream() if eventstream.is_event_stream(start) else framing.Document()

    def edit_binary(self, body: bytes, edit: Callable[[bytes], bytes]) -> bytes | None:
        return eventstream.edit_payloads(body, edit) if eventstream.is_event_stream(body) else None

    def error_body(self, error: ApiError) -> Json:
        return {"message": error.message}


BEDROCK = Bedrock()
