"""Read a Messages reply."""

from toolmend import jsonio
from toolmend.bridge.anthropic.upstream_request import THINKING_BLOCKS
from toolmend.bridge.errors import Broken
from toolmend.bridge.events import ReplyReader, ReplyTail, ReplyWriter, ToolCall
from toolmend.bridge.signatures import pack
from toolmend.jsonio import Json
from toolmend.wire.anthropic import ANTHROPIC
from toolmend.wire.finish import FinishReason

_GROWING = ("thinking", "signature", "partial_json")


class AnthropicReader(ReplyReader):
    def __init__(self, writer: ReplyWriter) -> None:
        super().__init__(writer)
        self._blocks: dict[int, tuple[Json, dict[str, list[str]]]] = {}  # Calls and reasoning, with their deltas.
        self._counts: Json = {}

    def read(self, data: Json) -> None:
        index = data.get("index")
        index = index if isinstance(index, int) else 0
        match data.get("type"):
            case "content_block_delta":
                self._grow(index, jsonio.child(data, "delta"))
            case "content_block_start":
                self._start(index, jsonio.child(data, "content_block"))
            case "message_start":
                self._count(jsonio.child(data, "message"))
            case "message_delta":
                self._count(data)
                self._finish(jsonio.child(data, "delta"))
            case "message" | None:
                for at, block in enumerate(jsonio.objects(data.get("content"))):
                    self._start(at, block)
                self._count(data)
                self._finish(data)

    def end(self, *, whole: bool) -> ReplyTail:
        """Each block of reasoning goes back with the call that follows it."""
        self.tail.usage = ANTHROPIC.usage({"usage": self._counts})
        reasoning = []
        for block, deltas in self._blocks.values():
            grown = {key: jsonio.string(block, key) + "".join(pieces) for key, pieces in deltas.items()}
            if block["type"] in THINKING_BLOCKS:
                reasoning.append(block | grown)
                continue
            written = grown.get("partial_json", "")
            if not written and (block.get("input") or self.tail.reason is FinishReason.STOP):
                written = jsonio.text(block.get("input") or {})
            call = ToolCall(jsonio.string(block, "id"), jsonio.string(block, "name"), written, pack(reasoning))
            self.tail.calls.append(call)
            reasoning = []
        return self.tail

    def _start(self, index: int, block: Json) -> None:
        kind = jsonio.string(block, "type")
        if kind == "tool_use" or kind in THINKING_BLOCKS:
            self.allowance.spend(len(jsonio.dumps(block)))
            self._blocks[index] = block, {}
        elif kind != "text":
            self.losses.add(f"a block of the reply of type {kind}")
        self._show(block)

    def _grow(self, index: int, delta: Json) -> None:
        self._show(delta)
        if index not in self._blocks:
            return
        _, deltas = self._blocks[index]
        for key in _GROWING:
            if piece := jsonio.string(delta, key):
                self.writer.keep(deltas.setdefault(key, []), piece)

    def _show(self, piece: Json) -> None:
        if text := jsonio.string(piece, "text"):
            self.writer.text(text)
        elif thought := jsonio.string(piece, "thinking"):
            self.writer.thought(thought)

    def _count(self, holder: Json) -> None:
        """A later event has only the counts that changed."""
        self._counts |= {key: value for key, value in jsonio.child(holder, "usage").items() if value}

    def _finish(self, ending: Json) -> None:
        reason = jsonio.string(ending, "stop_reason")
        if not reason:
            return
        self.tail.reason = ANTHROPIC.finish_names.read(reason)
        if reason == "model_context_window_exceeded":
            self.tail.reason = FinishReason.LENGTH
        if not self.tail.reason:
            raise Broken(f"the upstream stopped with the stop reason {reason[:64]!r}")
        self.tail.stop_sequence = jsonio.string(ending, "stop_sequence") or None
