"""One exchange between two protocols: the request on its way to the upstream, and the reply on its way back."""

import hashlib
from collections.abc import Callable

from toolmend import jsonio
from toolmend.bridge import fitting
from toolmend.bridge.anthropic import request as anthropic
from toolmend.bridge.anthropic.reply import AnthropicWriter
from toolmend.bridge.chat import request as chat
from toolmend.bridge.chat.reply import ChatReader, ChatWriter
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.events import Allowance, ReplyReader, ReplyWriter
from toolmend.bridge.gemini import request as gemini
from toolmend.bridge.gemini.reply import GeminiReader
from toolmend.bridge.losses import Losses
from toolmend.bridge.neutral import NeutralRequest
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
from toolmend.wire.framing import Events, Framer
from toolmend.wire.protocols import PROTOCOLS

type _MakeWriter = Callable[[NeutralRequest, Allowance, Framer], ReplyWriter]

_CLIENTS: dict[str, tuple[Callable[[Json, NeutralRequest], None], _MakeWriter]] = {
    "anthropic": (anthropic.read, AnthropicWriter),
    "openai-chat": (chat.read, ChatWriter),
    "openai-responses": (responses.read, writer_for),
}
_UPSTREAMS: dict[str, tuple[Callable[[NeutralRequest, str], Json], type[ReplyReader]]] = {
    "gemini": (gemini.write, GeminiReader),
    "openai-chat": (chat.write, ChatReader),
    "openai-responses": (responses.write, ResponsesReader),
}


class Translation:
    """Making one translates the request, or raises Untranslatable. `model` is the upstream's name for the model."""

    def __init__(
        self,
        client: str,
        upstream: str,
        document: Json,
        model: str,
        report: Report,
        *,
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
        read, self._writer = _CLIENTS[client]
        write, self._reader = _UPSTREAMS[upstream]
        self._known_errors = known_errors
        self.streams = document.get("stream") is True
        self._held_bytes = held_bytes
        signatures = Signatures(memory or Memory(), host)
        self._neutral = NeutralRequest(document, self.streams, Losses(report), signatures, fit or {})
        try:
            read(document, self._neutral)
            if not self._neutral.messages and not self._neutral.system:
                raise Untranslatable("The request has no message that can be translated.")
            if self._neutral.messages and self._neutral.messages[-1]["role"] == "assistant":
                self._neutral.losses.add("a prefill, which was sent as a finished message of the model's")
            fitting.omit_from_neutral(self._neutral)
            body = write(self._neutral, model)
            fitting.omit_and_cap(self._neutral.fit, PROTOCOLS[upstream], body, self._neutral.losses)
            self.request = jsonio.dumps(body)
        except RecursionError:
            raise Untranslatable("The request is nested too deeply.") from None

    def reply(self, content_type: str) -> TranslatedReply:
        """What turns the upstream's successful reply into the client's: events if `streams`, else one document."""
        allowance = Allowance(ENVELOPE_FACTOR * self._held_bytes)
        reader = self._reader(self._writer(self._neutral, allowance, Events()))
        seed = hashlib.sha256(self.request).hexdigest()
        return TranslatedReply(reader, content_type, seed, self._held_bytes, self._known_errors)
