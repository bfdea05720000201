"""Ollama's native chat."""

import re
from collections.abc import Iterator
from types import MappingProxyType

from toolmend import jsonio
from toolmend.calls import ToolConfig
from toolmend.jsonio import Json
from toolmend.wire.chat.request import tool_entries
from toolmend.wire.media import Medium
from toolmend.wire.ollama import request
from toolmend.wire.ollama.reasoning import OllamaReasoningMover
from toolmend.wire.ollama.reply import FINISH_NAMES, OllamaEditor
from toolmend.wire.output import OutputFormat
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.retry import RetrySupport
from toolmend.wire.tools import ToolEntry, forces_call
from toolmend.wire.usage import UsageKeys


class OllamaRetrySupport(RetrySupport):
    def constrain(self, body: Json, schema: Json) -> bool:
        body["format"] = schema
        return True

    def is_answer(self, document: Json) -> bool:
        return "message" in document

    def has_other_output(self, event: Json) -> bool:
        only_loads = event.get("done_reason") in ("load", "unload")
        return only_loads or bool(jsonio.child(event, "message").get("images"))

    def normal_end(self, first_event: Json) -> Json:
        envelope: Json = {key: first_event[key] for key in ("model", "created_at") if key in first_event}
        return {**envelope, "message": {"role": "assistant", "content": ""}, "done": True, "done_reason": "stop"}


class Ollama(WireProtocol):
    name = "ollama"
    path = re.compile(r"/api/chat\Z")
    history = request.OllamaHistory
    editor = OllamaEditor
    reasoning_mover = OllamaReasoningMover
    retry_support = OllamaRetrySupport()
    output_format = OutputFormat(("format",), ("format",), {"format": "json"})
    finish_names = FINISH_NAMES
    usage_keys = UsageKeys(input=("prompt_eval_count",), output=("eval_count",), holder="")
    setting_paths = MappingProxyType(
        {
            "max_tokens": ("options.num_predict",),
            "temperature": ("options.temperature",),
            "top_p": ("options.top_p",),
            "top_k": ("options.top_k",),
            "stop": ("options.stop",),
            "seed": ("options.seed",),
            "frequency_penalty": ("options.frequency_penalty",),
            "presence_penalty": ("options.presence_penalty",),
            "reasoning_effort": ("think",),
            "parallel_tool_calls": (),
        }
    )
    takes_comments = False

    def recognises(self, body: Json) -> bool:
        return "model" in body  # Many web applications have an /api/chat of their own.

    def lines(self, body: Json) -> bool:
        return body.get("stream") is not False

    def tool_entries(self, body: Json) -> Iterator[ToolEntry]:
        return tool_entries(body)

    def tool_config(self, body: Json) -> ToolConfig:
        return ToolConfig(
            self.tools(body), required=forces_call(body.get("tool_choice")), json_output=bool(body.get("format"))
        )

    def media(self, body: Json) -> Iterator[Medium]:
        return request.media(body)

    def generate_path(self, model: str, *, streams: bool) -> str:
        return "/api/chat"

    def url(self, base: str, path: str) -> str:
        return base.removesuffix("/v1") + path


OLLAMA = Ollama()
