"""Read a Chat Completions reply, and write one."""

from typing import Any

from toolmend import jsonio
from toolmend.bridge.errors import Broken
from toolmend.bridge.events import Allowance, ReplyReader, ReplyTail, ReplyWriter, ToolCall
from toolmend.bridge.neutral import NeutralRequest, signed
from toolmend.bridge.signatures import REASONING, pack
from toolmend.jsonio import Json
from toolmend.wire.chat import CHAT, events
from toolmend.wire.chat.deltas import Assembly
from toolmend.wire.chat.request import signature_of
from toolmend.wire.finish import FinishReason
from toolmend.wire.framing import Framer

_CARRIED = {"role", "content", "tool_calls", "refusal", REASONING, "reasoning", "reasoning_details"}
_TEXT_KEYS = {"reasoning.text": "text", "reasoning.summary": "summary"}


class ChatReader(ReplyReader):
    def __init__(self, writer: ReplyWriter) -> None:
        super().__init__(writer)
        self._assembly = Assembly()
        self._details: list[Json] = []
        self._answered = self._refused = False

    def read(self, data: Json) -> None:
        if data.get("usage") or ("x_groq" in data and CHAT.usage_keys.counts_in(data)):
            self.counted = data
        for choice in jsonio.objects(data.get("choices"))[:1]:
            self._answered = True
            if choice.get("usage"):
                self.counted = data
            delta = jsonio.child(choice, "delta")
            self._message(delta or jsonio.child(choice, "message"), is_delta=bool(delta))
            if choice.get("finish_reason"):
                self._finish(choice)

    def end(self, *, whole: bool) -> ReplyTail:
        tail = self.tail
        tail.usage = CHAT.usage(self.counted)
        tail.calls += [_call(each) for each, _ in self._assembly.calls()]
        if tail.calls and self._details:
            tail.calls[0].signature = pack(_assembled(self._details))
        if not tail.reason and whole and self._answered and all(each.arguments is not None for each in tail.calls):
            tail.reason = FinishReason.STOP
        if tail.reason and self._refused:
            tail.reason = FinishReason.CONTENT_FILTER
        return tail

    def _message(self, message: Json, *, is_delta: bool) -> None:
        if not message.keys() <= _CARRIED:
            self.losses.others(message, "reply", *_CARRIED)
        key = REASONING if message.get(REASONING) else "reasoning"
        if (thought := message.get(key)) and isinstance(thought, str):
            self.writer.thought(thought, key)
        if content := message.get("content"):
            self._content(content)
        if refusal := message.get("refusal"):
            self._refused = True
            self._content(refusal)
        if details := message.get("reasoning_details"):
            self.allowance.spend(len(jsonio.dumps(details)))
            self._details += jsonio.objects(details)
        if calls := message.get("tool_calls"):
            self.allowance.spend(len(jsonio.dumps(calls)))
            for call in jsonio.objects(calls):
                if is_delta:
                    self._assembly.add(call)
                else:
                    self.tail.calls.append(_call(call))

    def _content(self, content: Any) -> None:
        if isinstance(content, str):
            self.writer.text(content)
            return
        for part in jsonio.objects(content):
            if part.get("type") not in ("text", "thinking"):
                self.losses.add(f"a part of the reply of type {jsonio.string(part, 'type')}")
            elif text := jsonio.string(part, "text"):
                self.writer.text(text)
            elif text := "".join(jsonio.string(each, "text") for each in jsonio.objects(part.get("thinking"))):
                self.writer.thought(text)

    def _finish(self, choice: Json) -> None:
        reason = jsonio.string(choice, "finish_reason")
        if not reason:
            return
        finish = CHAT.finish_names.read(reason)
        if finish in (None, FinishReason.ERROR):
            raise Broken(f"the upstream stopped with the finish reason {reason[:64]!r}")
        self.tail.reason = finish
        self.tail.stop_sequence = jsonio.string(choice, "stop_reason") or None  # Only vLLM names it.


def _assembled(fragments: list[Json]) -> list[Json]:
    """OpenRouter streams its `reasoning_details` in fragments, and wants them back whole.

    A signature is for a block's whole text, and comes in its last fragment.
    """
    blocks: list[list[Json]] = []
    for fragment in fragments:
        if blocks and _continues(blocks[-1][-1], fragment):
            blocks[-1].append(fragment)
        else:
            blocks.append([fragment])
    return [_joined(block) for block in blocks]


def _continues(last: Json, fragment: Json) -> bool:
    if jsonio.string(fragment, "type") not in _TEXT_KEYS or last.get("signature"):
        return False
    return all(last.get(key) == fragment.get(key) for key in ("type", "index"))


def _joined(fragments: list[Json]) -> Json:
    first, *rest = fragments
    if not rest:
        return first
    block = first | {key: value for each in rest for key, value in each.items() if value}
    key = _TEXT_KEYS[first["type"]]
    block[key] = "".join(jsonio.string(each, key) for each in fragments)
    return block


def _call(node: Json) -> ToolCall:
    function = jsonio.child(node, "function")
    arguments = function.get("arguments")
    written = jsonio.string(function, "arguments")
    if not isinstance(arguments, str | None):
        written = jsonio.text(arguments)
    return ToolCall(jsonio.string(node, "id"), jsonio.string(function, "name"), written, signature_of(node))


class ChatWriter(ReplyWriter):
    protocol = CHAT

    def __init__(self, neutral: NeutralRequest, allowance: Allowance, framer: Framer) -> None:
        super().__init__(neutral, allowance, framer)
        self._pieces: dict[str, list[str]] = {}
        self._envelope: Json = {}

    def begin(self, reply_id: str, created: int) -> None:
        super().begin(reply_id, created)
        kind = "chat.completion.chunk" if self.neutral.streams else "chat.completion"
        self._envelope = {"id": f"chatcmpl-{reply_id}", "object": kind, "created": created, "model": self.model}
        self._delta({"role": "assistant", "content": ""})

    def text(self, text: str) -> None:
        self._grow("content", text)

    def thought(self, text: str, key: str = "") -> None:
        self._grow(REASONING, text)

    def finish(self, tail: ReplyTail) -> None:
        calls = []
        for each in tail.calls:
            call = events.tool_call(each.id, each.name, each.written)
            if each.signature:
                call["extra_content"] = signed(each.signature)
            calls.append(call)
        reason = CHAT.finish_names.write(tail.reason or FinishReason.STOP)
        if calls and tail.reason is FinishReason.STOP:
            reason = "tool_calls"
        usage = {
            "prompt_tokens": tail.usage.input,
            "completion_tokens": tail.usage.output,
            "total_tokens": tail.usage.input + tail.usage.output,
            "prompt_tokens_details": {"cached_tokens": tail.usage.cached},
            "completion_tokens_details": {"reasoning_tokens": tail.usage.reasoning},
        }
        if not self.neutral.streams:
            said = {key: "".join(pieces) for key, pieces in self._pieces.items()}
            message: Json = {"role": "assistant", "content": None if calls else "", **said}
            if calls:
                message["tool_calls"] = calls
            choice = {"index": 0, "message": message, "finish_reason": reason}
            self.out.append(jsonio.dumps(self._envelope | {"choices": [choice], "usage": usage}))
            return
        for index, call in enumerate(calls):
            self._delta({"tool_calls": [{"index": index, **call}]})
        self._delta({}, reason)
        if jsonio.child(self.neutral.document, "stream_options").get("include_usage"):
            self.send(self._envelope | {"choices": [], "usage": usage})
        self.out.append(CHAT.end_mark)

    def _grow(self, key: str, piece: str) -> None:
        if self.neutral.streams:
            self._delta({key: piece})
        else:
            self.keep(self._pieces.setdefault(key, []), piece)

    def _delta(self, delta: Json, reason: str | None = None) -> None:
        self.send(events.chunk(self._envelope, 0, delta, reason))
