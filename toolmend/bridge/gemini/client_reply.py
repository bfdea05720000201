"""Write a generateContent reply."""

from itertools import groupby
from operator import itemgetter

from toolmend import jsonio
from toolmend.bridge.events import Allowance, ReplyTail, ReplyWriter, ToolCall
from toolmend.bridge.gemini import thoughts
from toolmend.bridge.neutral import NeutralRequest
from toolmend.bridge.signatures import Seal
from toolmend.jsonio import Json
from toolmend.wire.errors import ApiError
from toolmend.wire.finish import FinishReason
from toolmend.wire.framing import Array, Framer
from toolmend.wire.gemini import GEMINI
from toolmend.wire.usage import Usage


class GeminiWriter(ReplyWriter):
    protocol = GEMINI

    def __init__(self, neutral: NeutralRequest, allowance: Allowance, framer: Framer) -> None:
        super().__init__(neutral, allowance, framer)
        self._pieces: list[tuple[bool, str]] = []  # Of a whole reply, each with whether it is a thought.
        self._reasoning: list[str] = []  # What the upstream wants back,
        self._key = ""  # and under which name.

    def keep_alive(self) -> bytes:
        """Google's Python SDK fails on a comment."""
        return self._framer.filler

    def text(self, text: str) -> None:
        self._grow(text, is_thought=False)

    def thought(self, text: str, key: str = "") -> None:
        if key:
            self._key = key
            self.keep(self._reasoning, text)
        if self.neutral.shows_thoughts:
            self._grow(text, is_thought=True)

    def finish(self, tail: ReplyTail) -> None:
        runs = groupby(self._pieces, itemgetter(0))
        parts = [_part("".join(text for _, text in run), is_thought) for is_thought, run in runs]
        parts += map(self._call, tail.calls)
        reason = GEMINI.finish_names.write(tail.reason or FinishReason.STOP)
        last = self._response(parts or [{"text": ""}], finishReason=reason) | {"usageMetadata": _usage(tail.usage)}
        self.out += (self.render(last), self._framer.closer)

    def fail(self, error: ApiError) -> None:
        """Among events, Gemini sends bare JSON. The JavaScript SDK would take an error event for an empty reply."""
        body = GEMINI.error_body(error)
        if isinstance(self._framer, Array):
            self.out += (self.render(body), self._framer.closer)
        else:
            self.out.append(jsonio.dumps(body) + b"\n")

    def _grow(self, text: str, *, is_thought: bool) -> None:
        if self.neutral.streams:
            self.send(self._response([_part(text, is_thought)]))
        else:
            self.allowance.spend_on(text)
            self._pieces.append((is_thought, text))

    def _call(self, call: ToolCall) -> Json:
        part: Json = {"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}}
        if call.signature or self._reasoning:
            sealed = self.neutral.signatures.write(Seal(self._key, call.signature))
            part["thoughtSignature"] = thoughts.write("".join(self._reasoning), sealed)
            self._reasoning = []
        return part

    def _response(self, parts: list[Json], **ending: str) -> Json:
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **ending}
        return {"candidates": [candidate], "modelVersion": self.model, "responseId": self.id}


def _part(text: str, is_thought: bool) -> Json:
    return {"text": text, "thought": True} if is_thought else {"text": text}


def _usage(usage: Usage) -> Json:
    """Gemini counts thoughts apart from the answer."""
    return {
        "promptTokenCount": usage.input,
        "cachedContentTokenCount": usage.cached,
        "candidatesTokenCount": max(0, usage.output - usage.reasoning),
        "thoughtsTokenCount": usage.reasoning,
        "totalTokenCount": usage.input + usage.output,
    }
