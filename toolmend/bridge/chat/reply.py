"""Read a Chat Completions reply, and write one."""

from collections.abc import Iterator

from toolmend import jsonio
from toolmend.bridge.errors import Broken, read_error
from toolmend.bridge.events import Allowance, Outcome, Reader, Reason, Text, Thought, ToolCall, Usage, Writer, count
from toolmend.bridge.neutral import NeutralRequest, signed
from toolmend.bridge.signatures import REASONING
from toolmend.jsonio import Json
from toolmend.wire.chat.deltas import Assembly
from toolmend.wire.chat.request import signature_of

_STOPS = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls", "tool_call", "tool_use")
_REASONS: dict[str, Reason] = {
    **dict.fromkeys((*_STOPS, "function_call"), "stop"),
    **dict.fromkeys(("length", "model_length", "max_tokens"), "length"),
    **dict.fromkeys(("content_filter", "sensitive"), "content_filter"),
}


class ChatReader(Reader):
    def __init__(self, neutral: NeutralRequest, allowance: Allowance) -> None:
        super().__init__(neutral, allowance)
        self._assembly = Assembly()
        self._answered = self._refused = False

    def read(self, data: Json) -> Iterator[Text | Thought]:
        if usage := jsonio.child(data, "usage"):
            self.outcome.usage = _usage(usage)
        for choice in jsonio.objects(data.get("choices"))[:1]:
            if choice.get("error"):
                raise read_error(choice)
            if usage := jsonio.child(choice, "usage"):  # Moonshot's place for it.
                self.outcome.usage = _usage(usage)
            self._answered = True
            message = jsonio.child(choice, "delta") or jsonio.child(choice, "message")
            yield from self._said(message)
            for call in jsonio.objects(message.get("tool_calls")):
                self.allowance.spend(len(jsonio.dumps(call)))
                if message is choice.get("delta"):
                    self._assembly.add(call)
                else:
                    self.outcome.calls.append(_call(call))
            if reason := jsonio.string(choice, "finish_reason"):
                if reason.lower() not in _REASONS:
                    raise Broken(f"the upstream stopped with the finish reason {reason[:64]!r}")
                self.outcome.reason = _REASONS[reason.lower()]
                self.outcome.stop_sequence = jsonio.string(choice, "stop_reason") or None  # Only vLLM names it.

    def end(self, *, whole: bool) -> Outcome:
        outcome = self.outcome
        outcome.calls += [_call(each) for each, _ in self._assembly.calls()]
        if (
            not outcome.reason
            and whole
            and self._answered
            and all(each.arguments is not None for each in outcome.calls)
        ):
            outcome.reason = "stop"
        if outcome.reason and self._refused:
            outcome.reason = "content_filter"
        return outcome

    def _said(self, message: Json) -> Iterator[Text | Thought]:
        self.neutral.losses.others(message, "reply", "role", "content", "tool_calls", "refusal", REASONING, "reasoning")
        if key := next((each for each in (REASONING, "reasoning") if jsonio.string(message, each)), ""):
            yield Thought(message[key], key)
        self._refused |= bool(message.get("refusal"))
        if text := jsonio.string(message, "content") + jsonio.string(message, "refusal"):
            yield Text(text)
        for part in jsonio.objects(message.get("content")):
            if part.get("type") not in ("text", "thinking"):
                self.neutral.losses.add(f"a part of the reply of type {jsonio.string(part, 'type')}")
            elif text := jsonio.string(part, "text"):
                yield Text(text)
            elif text := "".join(jsonio.string(each, "text") for each in jsonio.objects(part.get("thinking"))):
                yield Thought(text)


def _call(node: Json) -> ToolCall:
    function = jsonio.child(node, "function")
    arguments = function.get("arguments")
    written = arguments if isinstance(arguments, str) else "" if arguments is None else jsonio.text(arguments)
    return ToolCall(jsonio.string(node, "id"), jsonio.string(function, "name"), written, signature_of(node))


def _usage(usage: Json) -> Usage:
    cached = count(jsonio.child(usage, "prompt_tokens_details"), "cached_tokens")
    reasoning = count(jsonio.child(usage, "completion_tokens_details"), "reasoning_tokens")
    prompt = count(usage, "prompt_tokens")
    # xAI and Google count reasoning in the total only.
    output = max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt if prompt else 0)
    return Usage(prompt, output, cached, reasoning)


class ChatWriter(Writer):
    protocol = "openai-chat"

    def __init__(self, document: Json, neutral: NeutralRequest, allowance: Allowance) -> None:
        super().__init__(document, neutral, allowance)
        self._pieces: dict[str, list[str]] = {}

    def begin(self, reply_id: str, created: int) -> None:
        super().begin(reply_id, created)
        self._delta({"role": "assistant", "content": ""})

    def text(self, text: str) -> None:
        self._grow("content", text)

    def thought(self, thought: Thought) -> None:
        self._grow(REASONING, thought.text)

    def finish(self, outcome: Outcome) -> None:
        calls = [
            {"id": each.id, "type": "function", "function": {"name": each.name, "arguments": each.written}}
            | ({"extra_content": signed(each.signature)} if each.signature else {})
            for each in outcome.calls
        ]
        reason = "tool_calls" if calls and outcome.reason == "stop" else outcome.reason
        usage = {
            "prompt_tokens": outcome.usage.input,
            "completion_tokens": outcome.usage.output,
            "total_tokens": outcome.usage.input + outcome.usage.output,
            "prompt_tokens_details": {"cached_tokens": outcome.usage.cached},
            "completion_tokens_details": {"reasoning_tokens": outcome.usage.reasoning},
        }
        if not self.neutral.streams:
            said = {key: "".join(pieces) for key, pieces in self._pieces.items()}
            message = {"role": "assistant", "content": None if calls else "", **said}
            choice = {
                "index": 0,
                "message": message | ({"tool_calls": calls} if calls else {}),
                "finish_reason": reason,
            }
            self.out.append(jsonio.dumps(self._envelope("chat.completion", choices=[choice], usage=usage)))
            return
        for index, call in enumerate(calls):
            self._delta({"tool_calls": [{"index": index, **call}]})
        self._delta({}, reason)
        if jsonio.child(self.document, "stream_options").get("include_usage"):
            self.send(self._envelope("chat.completion.chunk", choices=[], usage=usage))
        self.out.append(b"data: [DONE]\n\n")

    def _grow(self, key: str, piece: str) -> None:
        if self.neutral.streams:
            self._delta({key: piece})
        else:
            self.keep(self._pieces.setdefault(key, []), piece)

    def _delta(self, delta: Json, reason: str | None = None) -> None:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        self.send(self._envelope("chat.completion.chunk", choices=[choice]))

    def _envelope(self, kind: str, **fields: object) -> Json:
        return {"id": f"chatcmpl-{self.id}", "object": kind, "created": self.created, "model": self.model, **fields}
