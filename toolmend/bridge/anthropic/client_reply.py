"""Write a Messages reply."""

from toolmend import jsonio
from toolmend.bridge.events import Allowance, ReplyTail, ReplyWriter
from toolmend.bridge.neutral import NeutralRequest
from toolmend.bridge.signatures import Seal
from toolmend.jsonio import Json
from toolmend.wire.anthropic import ANTHROPIC, events
from toolmend.wire.finish import FinishReason
from toolmend.wire.framing import Framer
from toolmend.wire.usage import Usage


class AnthropicWriter(ReplyWriter):
    protocol = ANTHROPIC

    def __init__(self, neutral: NeutralRequest, allowance: Allowance, framer: Framer) -> None:
        super().__init__(neutral, allowance, framer)
        self._blocks: list[Json] = []
        self._open = self._key = ""  # The type of the open block, and its reasoning's name upstream.
        self._pieces: list[str] = []
        self._blank: list[str] = []
        self._refuses_thoughts = jsonio.child(neutral.document, "thinking").get("type") == "disabled"

    def begin(self, reply_id: str, created: int) -> None:
        super().begin(reply_id, created)
        self.send({"type": "message_start", "message": self._message({"stop_reason": None}, Usage())})

    def keep_alive(self) -> bytes:
        return self.render({"type": "ping"})

    def text(self, text: str) -> None:
        if self._open != "text":
            self.keep(self._blank, text)
            if text.isspace():  # The API refuses a blank block when the client sends it back.
                return
            self._start(events.text_block(""))
            text = "".join(self._blank)
            self._blank = []
        self._grow(text)

    def thought(self, text: str, key: str = "") -> None:
        if self._refuses_thoughts:
            self.neutral.losses.add("the reply's reasoning, as the client turned thinking off")
            return
        if self._open != "thinking":
            self._start({"type": "thinking", "thinking": "", "signature": ""})
            self._key = key
        if text:
            self._grow(text)

    def finish(self, tail: ReplyTail) -> None:
        for call in tail.calls:
            if call.signature and self.neutral.keeps_thoughts:
                self.thought("")
            self._stop(call.signature)
            self._start(events.tool_use(call.id, call.name, {}))
            self._delta(events.arguments_delta(call.written))
            self._blocks[-1]["input"] = call.arguments
        self._stop()
        ending = {"stop_reason": ANTHROPIC.finish_names.write(tail.reason or FinishReason.STOP)}
        if tail.reason is FinishReason.STOP and tail.calls:
            ending = {"stop_reason": "tool_use"}
        elif tail.stop_sequence and tail.stop_sequence in self.neutral.settings.get("stop", ()):
            ending = {"stop_reason": "stop_sequence", "stop_sequence": tail.stop_sequence}
        self.send({"type": "message_delta", "delta": {"stop_sequence": None, **ending}, "usage": _usage(tail.usage)})
        self.send({"type": "message_stop"})
        if not self.neutral.streams:
            self.out.append(jsonio.dumps(self._message(ending, tail.usage)))

    def _message(self, ending: Json, usage: Usage) -> Json:
        head = {"id": f"msg_{self.id}", "type": "message", "role": "assistant", "model": self.model}
        return {**head, "content": self._blocks, "stop_sequence": None, **ending, "usage": _usage(usage)}

    def _start(self, block: Json) -> None:
        self._stop()
        self.allowance.spend(len(jsonio.dumps(block)))
        self.send(events.block_start(len(self._blocks), block))
        self._blocks.append(block)
        self._open = block["type"]

    def _grow(self, piece: str) -> None:
        if self.neutral.streams:
            self._delta({"type": f"{self._open}_delta", self._open: piece})
        else:
            self.keep(self._pieces, piece)

    def _delta(self, delta: Json) -> None:
        self.send(events.block_delta(len(self._blocks) - 1, delta))

    def _stop(self, signature: str = "") -> None:
        """Close the open block. If it is reasoning, it carries the signature of the call that follows."""
        if not self._open:
            return
        block = self._blocks[-1]
        if self._pieces:
            block[self._open] = "".join(self._pieces)
            self._pieces = []
        if self._open == "thinking":
            block["signature"] = self.neutral.signatures.write(Seal(self._key, signature))
            self._delta({"type": "signature_delta", "signature": block["signature"]})
        self.send(events.block_stop(len(self._blocks) - 1))
        self._open = ""


def _usage(usage: Usage) -> Json:
    """Anthropic counts cached input apart from the rest."""
    return {
        "input_tokens": max(0, usage.input - usage.cached - usage.cache_writes),
        "cache_creation_input_tokens": usage.cache_writes,
        "cache_read_input_tokens": usage.cached,
        "output_tokens": usage.output,
    }
