"""Ollama's native chat."""

import re
from collections.abc import Iterator
from types import MappingProxyType

from toolmend.calls import Offer
from toolmend.jsonio import Json
from toolmend.wire.chat.request import tool_entries
from toolmend.wire.media import Medium
from toolmend.wire.ollama.asking import OllamaAsking
from toolmend.wire.ollama.media import media
from toolmend.wire.ollama.reasoning import OllamaReasoningMover
from toolmend.wire.ollama.reply import FINISH_REASONS, OllamaEditor
from toolmend.wire.ollama.request import OllamaHistory
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.tools import ToolEntry


class Ollama(WireProtocol):
    name = "ollama"
    path = re.compile(r"/api/chat\Z")
    history = OllamaHistory
    editor = OllamaEditor
    reasoning_mover = OllamaReasoningMover
    asking = OllamaAsking()
    finish_reasons = FINISH_REASONS
    input_tokens_key = "prompt_eval_count"
    output_tokens_key = "eval_count"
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

    def offer(self, body: Json) -> Offer:
        return Offer(self.tools(body), json_output=bool(body.get("format")))

    def media(self, body: Json) -> Iterator[Medium]:
        return media(body)


OLLAMA = Ollama()
