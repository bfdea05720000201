"""Amazon Bedrock's Converse, ConverseStream and CountTokens."""

import re
from collections.abc import Callable, Iterator
from types import MappingProxyType
from urllib.parse import unquote

from toolmend import jsonio
from toolmend.calls import Offer, Tool
from toolmend.jsonio import Json
from toolmend.wire import framing
from toolmend.wire.bedrock import events, eventstream, request
from toolmend.wire.bedrock.asking import BedrockAsking
from toolmend.wire.bedrock.layout import BedrockLayout
from toolmend.wire.bedrock.media import media
from toolmend.wire.bedrock.reasoning import BedrockReasoningMover
from toolmend.wire.bedrock.reply import BedrockEditor
from toolmend.wire.errors import ApiError
from toolmend.wire.history import Field
from toolmend.wire.media import Medium
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.tools import Declaration, ToolEntry


class Bedrock(WireProtocol):
    name = "bedrock"
    path = re.compile(r"/model/(?P<model>.{1,6144})/(?:converse|converse-stream|count-tokens)\Z")
    history = request.BedrockHistory
    layout = BedrockLayout
    editor = BedrockEditor
    reasoning_mover = BedrockReasoningMover
    asking = BedrockAsking()
    finish_reasons = events.FINISH_REASONS
    input_tokens_key = "inputTokens"
    output_tokens_key = "outputTokens"
    setting_paths = MappingProxyType(
        {
            "max_tokens": ("inferenceConfig.maxTokens",),
            "temperature": ("inferenceConfig.temperature",),
            "top_p": ("inferenceConfig.topP",),
            "stop": ("inferenceConfig.stopSequences",),
            "reasoning_effort": ("outputConfig.effort",),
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
        return media(body)

    def tool_entries(self, body: Json) -> Iterator[ToolEntry]:
        return request.tool_entries(body)

    def tool(self, entry: ToolEntry) -> Tool:
        return Tool(entry.name, jsonio.child(entry.node, "inputSchema").get("json"))

    def declaration(self, entry: ToolEntry) -> Declaration | None:
        holder = jsonio.child(entry.node, "inputSchema")
        if not isinstance(holder.get("json"), dict):
            return None
        return Declaration(entry.name, holder["json"], holder, "json", tool=entry.node)

    def offer(self, body: Json) -> Offer:
        chosen = jsonio.string(jsonio.child(request.tool_choice(body), "tool"), "name")
        return Offer(
            self.tools(body),
            allowed=frozenset([chosen]) if chosen else None,
            json_output="textFormat" in jsonio.child(body, "outputConfig"),
        )

    def remove_tools(self, body: Json, nodes: set[int]) -> None:
        config = body["toolConfig"]
        config["tools"] = [each for each in jsonio.objects(config["tools"]) if id(each.get("toolSpec")) not in nodes]

    def chosen_tools(self, body: Json) -> list[Field]:
        return [Field(jsonio.child(request.tool_choice(body), "tool"), "name")]

    def forces_call(self, body: Json) -> bool:
        return request.forces_call(body)

    def framer(self, start: bytes, content_type: str, *, lines: bool = False) -> framing.Framer | None:
        if not start:
            return None
        return eventstream.EventStream() if eventstream.is_event_stream(start) else framing.Document()

    def edit_binary(self, body: bytes, edit: Callable[[bytes], bytes]) -> bytes | None:
        return eventstream.edit_payloads(body, edit) if eventstream.is_event_stream(body) else None

    def error_body(self, error: ApiError) -> Json:
        return {"message": error.message}


BEDROCK = Bedrock()
