"""One exchange between two protocols: the request on its way to the upstream, and the reply on its way back."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from toolmend import jsonio
from toolmend.bridge import fitting
from toolmend.bridge.anthropic import client_request as from_anthropic
from toolmend.bridge.anthropic import upstream_request as to_anthropic
from toolmend.bridge.anthropic.client_reply import AnthropicWriter
from toolmend.bridge.anthropic.upstream_reply import AnthropicReader
from toolmend.bridge.chat import request as chat
from toolmend.bridge.chat.reply import ChatReader, ChatWriter
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.events import Allowance, ReplyReader, ReplyWriter
from toolmend.bridge.gemini import client_request as from_gemini
from toolmend.bridge.gemini import upstream_request as to_gemini
from toolmend.bridge.gemini.client_reply import GeminiWriter
from toolmend.bridge.gemini.upstream_reply import GeminiReader
from toolmend.bridge.losses import Losses
from toolmend.bridge.neutral import NeutralRequest
from toolmend.bridge.ollama import upstream_request as to_ollama
from toolmend.bridge.ollama.upstream_reply import OllamaReader
from toolmend.bridge.reply import TranslatedReply
from toolmend.bridge.responses import request as responses
from toolmend.bridge.responses.compaction import writer_for
from toolmend.bridge.responses.reply import ResponsesReader
from toolmend.bridge.signatures import Signatures
from toolmend.jsonio import Json
from toolmend.mend.memory import Memory
from toolmend.mend.reply.pipeline import ENVELOPE_FACTOR
from toolmend.report import Report
from toolmend.rules.errors import KnownErrors
from toolmend.rules.provider import Limits
from toolmend.wire.framing import Array, Document, Events, Framer
from toolmend.wire.protocols import PROTOCOLS

# The driver holds a reply of the plain type application/json whole, so the array has the label that Google gives it.
_CONTENT_TYPES = {Document: "application/json", Events: "text/event-stream", Array: "application/json; charset=UTF-8"}


def _framing_by_body(document: Json, target: str) -> type[Framer]:
    return Events if document.get("stream") is True else Document


class _Client(NamedTuple):
    """`framing` says from a request and its path in what form the client wants its reply."""

    read: Callable[[Json, NeutralRequest], None]
    writer: Callable[[NeutralRequest, Allowance, Framer], ReplyWriter]
    framing: Callable[[Json, str], type[Framer]] = _framing_by_body


_CLIENTS = {
    "anthropic": _Client(from_anthropic.read, AnthropicWriter),
    "gemini": _Client(from_gemini.read, GeminiWriter, from_gemini.framing),
    "openai-chat": _Client(chat.read, ChatWriter),
    "openai-responses": _Client(responses.read, writer_for),
}
_UPSTREAMS: dict[str, tuple[Callable[[NeutralRequest, str], Json], type[ReplyReader]]] = {
    "anthropic": (to_anthropic.write, AnthropicReader),
    "gemini": (to_gemini.write, GeminiReader),
    "ollama": (to_ollama.write, OllamaReader),
    "openai-chat": (chat.write, ChatReader),
    "openai-responses": (responses.write, ResponsesReader),
}


class Translation:
    """Making one translates the request, or raises Untranslatable.

    `model` is the upstream's name for the model, and `target` the path that the client asked for.
    """

    def __init__(
        self,
        client: str,
        upstream: str,
        document: Json,
        model: str,
        report: Report,
        *,
        target: str = "",
        memory: Memory | None = None,
        host: str = "",
        held_bytes: int = Limits.held_bytes,
        fit: Json | None = None,
        known_errors: KnownErrors | None = None,
    ) -> None:
        if client not in _CLIENTS or upstream not in _UPSTREAMS:
            raise Untranslatable(
                f"toolmend does not translate {client} to {upstream}. "
                f"It translates from {', '.join(_CLIENTS)} to {', '.join(_UPSTREAMS)}."
            )
        read, self._writer, framing = _CLIENTS[client]
        write, self._reader = _UPSTREAMS[upstream]
        self._known_errors = known_errors
        self._framing = framing(document, target)
        self.content_type = _CONTENT_TYPES[self._framing]
        self.streams = not self._framing.whole
        self._held_bytes = held_bytes
        signatures = Signatures(memory or Memory(), host)
        self._neutral = NeutralRequest(document, self.streams, Losses(report), signatures, fit or {})
        self._neutral.takes_late_system = self._reader.takes_late_system
        self._neutral.model = self._neutral.model or model
        try:
            read(document, self._neutral)
            if not self._neutral.messages and not self._neutral.system:
                raise Untranslatable("The request has no message that can be translated.")
            if self._neutral.messages and self._neutral.messages[-1]["role"] == "assistant":
                self._neutral.losses.add("a prefill, which was sent as a finished message of the model's")
            fitting.omit_from_neutral(self._neutral)
            body = self.body = write(self._neutral, model)
            self._neutral.losses.others(self._neutral.extras, "")
            fitting.omit_and_cap(self._neutral.fit, PROTOCOLS[upstream], body, self._neutral.losses)
            self.request = jsonio.dumps(body)
        except RecursionError:
            raise Untranslatable("The request is nested too deeply.") from None

    def reply(self, content_type: str) -> TranslatedReply:
        """What turns the upstream's successful reply into the client's: events if `streams`, else one document."""
        allowance = Allowance(ENVELOPE_FACTOR * self._held_bytes)
        reader = self._reader(self._writer(self._neutral, allowance, self._framing()))
        seed = hashlib.sha256(self.request).hexdigest()
        return TranslatedReply(reader, content_type, seed, self._held_bytes, self._known_errors)
