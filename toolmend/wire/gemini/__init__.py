"""Gemini's generateContent: the Gemini API, Vertex, and Code Assist."""

import re
from collections.abc import Iterator
from types import MappingProxyType
from urllib.parse import quote

from toolmend import jsonio
from toolmend.calls import Tool, ToolConfig
from toolmend.jsonio import Json
from toolmend.wire.errors import ApiError
from toolmend.wire.gemini import events, request, spelling
from toolmend.wire.gemini.reasoning import GeminiReasoningMover
from toolmend.wire.gemini.reply import GeminiEditor, reply_in
from toolmend.wire.history import Field
from toolmend.wire.media import Medium
from toolmend.wire.output import OutputFormat
from toolmend.wire.protocol import Endpoint, WireProtocol
from toolmend.wire.retry import RetrySupport, is_several
from toolmend.wire.settings import RequestSetting
from toolmend.wire.tools import Declaration, ToolEntry
from toolmend.wire.usage import UsageKeys

_ACTIONS = "generateContent|streamGenerateContent|countTokens"
# The Vercel AI SDK leaves out models/ when the name has a slash of its own.
_GATEWAY_PATH = re.compile(rf"/v1(?:alpha|beta)?/(?:models/|(?=[^/]+/))(?P<model>.+):(?P<action>{_ACTIONS})")
_MODEL_IN_PATH = re.compile(r"/models/([^/:%]+)(?::|%3[aA])")
_OUTPUT_SCHEMAS = ("generationConfig.responseSchema", "generationConfig.responseJsonSchema")
_OTHER_OUTPUT = ("inlineData", "fileData", "executableCode", "codeExecutionResult", "toolCall", "toolResponse")


class GeminiRetrySupport(RetrySupport):
    def wants_several(self, body: Json) -> bool:
        return is_several(spelling.get(spelling.child(body, "generationConfig"), "candidateCount"))

    def constrain(self, body: Json, schema: Json) -> bool:
        config = body[spelling.key(body, "generationConfig")] = spelling.child(body, "generationConfig")
        config[spelling.key(config, "responseMimeType")] = "application/json"
        config[spelling.key(config, "responseJsonSchema")] = schema
        return True

    def is_answer(self, document: Json) -> bool:
        return any(spelling.get(reply_in(document), key) is not None for key in ("candidates", "promptFeedback"))

    def has_other_output(self, event: Json) -> bool:
        candidates = jsonio.objects(reply_in(event).get("candidates"))
        parts = [part for each in candidates for part in jsonio.objects(jsonio.child(each, "content").get("parts"))]
        return any(spelling.get(part, key) for part in parts for key in _OTHER_OUTPUT)


class Gemini(WireProtocol):
    name = "gemini"
    path = re.compile(rf":(?:{_ACTIONS})\Z")
    history = request.GeminiHistory
    layout = request.GeminiLayout
    editor = GeminiEditor
    reasoning_mover = GeminiReasoningMover
    retry_support = GeminiRetrySupport()
    output_format = OutputFormat(
        ("generationConfig.responseMimeType", *_OUTPUT_SCHEMAS),
        _OUTPUT_SCHEMAS,
        {"generationConfig.responseMimeType": "application/json"},
    )
    finish_names = events.FINISH_NAMES
    usage_keys = UsageKeys(
        input=("promptTokenCount", "toolUsePromptTokenCount"),
        output=("candidatesTokenCount", "thoughtsTokenCount"),
        total="totalTokenCount",
        reasoning="thoughtsTokenCount",
        cached=("cachedContentTokenCount",),
        holder="usageMetadata",
    )
    takes_comments = False
    setting_paths = MappingProxyType(
        {
            "max_tokens": ("generationConfig.maxOutputTokens",),
            "temperature": ("generationConfig.temperature",),
            "top_p": ("generationConfig.topP",),
            "top_k": ("generationConfig.topK",),
            "stop": ("generationConfig.stopSequences",),
            "seed": ("generationConfig.seed",),
            "frequency_penalty": ("generationConfig.frequencyPenalty",),
            "presence_penalty": ("generationConfig.presencePenalty",),
            "reasoning_effort": ("generationConfig.thinkingConfig.thinkingLevel",),
            "tool_choice": ("toolConfig.functionCallingConfig",),
            "parallel_tool_calls": (),
        }
    )
    default_provider = "gemini"
    key_header = "x-goog-api-key"

    def model(self, document: Json, path: str) -> str:
        in_path = _MODEL_IN_PATH.search(path)
        return in_path[1] if in_path else jsonio.string(document, "model")

    def body(self, document: Json) -> Json:
        """Code Assist and countTokens each put the request in an envelope."""
        return jsonio.child(document, "request") or spelling.child(document, "generateContentRequest") or document

    @property
    def conversation_keys(self) -> tuple[str, ...]:
        return "contents", "systemInstruction", "system_instruction"

    def field(self, body: Json, path: str) -> RequestSetting:
        keys = []
        holder = body
        for camel in path.split("."):
            keys.append(spelling.key(holder, camel))
            holder = spelling.child(holder, camel)
        return RequestSetting(body, tuple(keys))

    def tool_entries(self, body: Json) -> Iterator[ToolEntry]:
        return request.tool_entries(body)

    def tool(self, entry: ToolEntry) -> Tool:
        declared = self.declaration(entry)
        return Tool(entry.name, declared.schema if declared else None, description=entry.node.get("description"))

    def declaration(self, entry: ToolEntry) -> Declaration | None:
        return request.declaration(entry.name, entry.node, "parameters", "parametersJsonSchema")

    def output_declaration(self, body: Json) -> Declaration | None:
        return request.declaration("", spelling.child(body, "generationConfig"), "responseSchema", "responseJsonSchema")

    def tool_config(self, body: Json) -> ToolConfig:
        return ToolConfig(
            self.tools(body),
            allowed=request.allowed(body),
            required=jsonio.string(request.calling_config(body), "mode").upper() == "ANY",
            json_output=request.wants_json(body),
        )

    def media(self, body: Json) -> Iterator[Medium]:
        return request.media(body)

    def chosen_tools(self, body: Json) -> list[Field]:
        config = request.calling_config(body)
        return [Field(config, spelling.key(config, "allowedFunctionNames"))]

    def relax_choice(self, body: Json, *, required: bool) -> None:
        config = request.calling_config(body)
        mode = jsonio.string(config, "mode").upper()
        if mode != "NONE":
            config.pop(spelling.key(config, "allowedFunctionNames"), None)
        if mode in ("ANY", "VALIDATED") and not required:
            config["mode"] = "AUTO"

    def ask_for_whole_calls(self, body: Json) -> bool:
        config = request.calling_config(body)
        return bool(config.pop(spelling.key(config, "streamFunctionCallArguments"), False))

    def error_body(self, error: ApiError) -> Json:
        return events.error_body(error)

    def gateway_endpoint(self, path: str) -> Endpoint | None:
        match = _GATEWAY_PATH.fullmatch(path)
        if not match:
            return None
        return Endpoint(self, match["action"], generates=match["action"] != "countTokens", model=match["model"])

    def forwarded(self, endpoint: Endpoint, model: str, document: Json, body: bytes) -> tuple[str, bytes]:
        return _model_path(model, endpoint.action), body

    def generate_path(self, model: str, *, streams: bool) -> str:
        return _model_path(model, "streamGenerateContent?alt=sse" if streams else "generateContent")


def _model_path(model: str, action: str) -> str:
    """Quoting keeps a model's name from steering the key to another endpoint."""
    return f"/models/{quote(model.removeprefix('models/'), safe='@', errors='replace')}:{action}"


GEMINI = Gemini()
