"""Read a Chat Completions reply, and write one."""

from collections.abc import Iterator

from toolmend import jsonio
from toolmend.bridge.chat import details
from toolmend.bridge.errors import Broken
from toolmend.bridge.events import Allowance, Outcome, Reader, Text, Thought, ToolCall, Usage, Writer, count
from toolmend.bridge.neutral import NeutralRequest, signed
from toolmend.bridge.signatures import REASONING, pack
from toolmend.jsonio import Json
from toolmend.wire.chat import CHAT, events
from toolmend.wire.chat.deltas import Assembly
from toolmend.wire.chat.request import signature_of
from toolmend.wire.finish import Finish

_CARRIED = ("role", "content", "tool_calls", "refusal", REASONING, "reasoning", "reasoning_details")
_CACHED = ("cached_tokens", "num_cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
_CACHE_WRITES = ("cache_write_tokens", "cache_creation_input_tokens")


class ChatReader(Reader):
    def __init__(self, neutral: NeutralRequest, allowance: Allowance) -> None:
        super().__init__(neutral, allowance)
        self._assembly = Assembly()
        self._details: list[Json] = []
        self._answered = self._refused = False

    def read(self, data: Json) -> Iterator[Text | Thought]:
        usage = jsonio.child(data, "usage") or jsonio.child(jsonio.child(data, "x_groq"), "usage")
        if usage:
            self.outcome.usage = _usage(usage)
        for choice in jsonio.objects(data.get("choices"))[:1]:
            if usage := jsonio.child(choice, "usage"):  # Moonshot's place for it.
                self.outcome.usage = _usage(usage)
            self._answered = True
            message = jsonio.child(choice, "delta") or jsonio.child(choice, "message")
            yield from self._said(message)
            for fragment in jsonio.objects(message.get("reasoning_details")):
                self.allowance.spend(len(jsonio.dumps(fragment)))
                self._details.append(fragment)
            for call in jsonio.objects(message.get("tool_calls")):
                self.allowance.spend(len(jsonio.dumps(call)))
                if message is choice.get("delta"):
                    self._assembly.add(call)
                else:
                    self.outcome.calls.append(_call(call))
            if reason := jsonio.string(choice, "finish_reason"):
                finish = CHAT.finish_reasons.read(reason)
                if finish in (None, Finish.ERROR):
                    raise Broken(f"the upstream stopped with the finish reason {reason[:64]!r}")
                self.outcome.reason = finish
                self.outcome.stop_sequence = jsonio.string(choice, "stop_reason") or None  # Only vLLM names it.

    def end(self, *, whole: bool) -> Outcome:
        outcome = self.outcome
        outcome.calls += [_call(each) for each, _ in self._assembly.calls()]
        if outcome.calls and self._details:
            outcome.calls[0].signature = pack(details.assembled(self._details))
        if (
            not outcome.reason
            and whole
            and self._answered
            and all(each.arguments is not None for each in outcome.calls)
        ):
            outcome.reason = Finish.STOP
        if outcome.reason and self._refused:
            outcome.reason = Finish.CONTENT_FILTER
        return outcome

    def _said(self, message: Json) -> Iterator[Text | Thought]:
        self.neutral.losses.others(message, "reply", *_CARRIED)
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
    written = jsonio.string(function, "arguments")
    if not isinstance(arguments, str | None):
        written = jsonio.text(arguments)
    return ToolCall(jsonio.string(node, "id"), jsonio.string(function, "name"), written, signature_of(node))


def _usage(usage: Json) -> Usage:
    of_prompt = jsonio.child(usage, "prompt_tokens_details")
    cached = max(count(holder, key) for holder in (of_prompt, usage) for key in _CACHED)
    cache_writes = max(count(holder, key) for holder in (of_prompt, usage) for key in _CACHE_WRITES)
    reasoning = count(jsonio.child(usage, "completion_tokens_details"), "reasoning_tokens")
    prompt = count(usage, "prompt_tokens")
    # xAI and Google count reasoning in the total only.
    output = max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt if prompt else 0)
    return Usage(prompt, output, cached, reasoning, cache_writes)


class ChatWriter(Writer):
    protocol = CHAT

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
        calls = []
        for each in outcome.calls:
            call = events.tool_call(each.id, each.name, each.written)
            if each.signature:
                call["extra_content"] = signed(each.signature)
            calls.append(call)
        reason = CHAT.finish_reasons.write(outcome.reason or Finish.STOP)
        if calls and outcome.reason is Finish.STOP:
            reason = "tool_calls"
        usage = {
            "prompt_tokens": outcome.usage.input,
            "completion_tokens": outcome.usage.output,
            "total_tokens": outcome.usage.input + outcome.usage.output,
            "prompt_tokens_details": {"cached_tokens": outcome.usage.cached},
            "completion_tokens_details": {"reasoning_tokens": outcome.usage.reasoning},
        }
        if not self.neutral.streams:
            said = {key: "".join(pieces) for key, pieces in self._pieces.items()}
            message: Json = {"role": "assistant", "content": None if calls else "", **said}
            if calls:
                message["tool_calls"] = calls
            choice = {"index": 0, "message": message, "finish_reason": reason}
            self.out.append(jsonio.dumps(self._envelope("chat.completion", choices=[choice], usage=usage)))
            return
        for index, call in enumerate(calls):
            self._delta({"tool_calls": [{"index": index, **call}]})
        self._delta({}, reason)
        if jsonio.child(self.document, "stream_options").get("include_usage"):
            self.send(self._envelope("chat.completion.chunk", choices=[], usage=usage))
        self.out.append(CHAT.end_mark)

    def _grow(self, key: str, piece: str) -> None:
        if self.neutral.streams:
            self._delta({key: piece})
        else:
            self.keep(self._pieces.setdefault(key, []), piece)

    def _delta(self, delta: Json, reason: str | None = None) -> None:
        self.send(events.chunk(self._envelope("chat.completion.chunk"), 0, delta, reason))

    def _envelope(self, kind: str, **fields: object) -> Json:
        return {"id": f"chatcmpl-{self.id}", "object": kind, "created": self.created, "model": self.model, **fields}
