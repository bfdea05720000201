"""Read a Responses reply."""

from collections.abc import Iterator

from toolmend import jsonio
from toolmend.bridge.errors import Broken
from toolmend.bridge.events import Allowance, Outcome, Reader, Text, Thought, ToolCall, Usage, count
from toolmend.bridge.neutral import NeutralRequest
from toolmend.bridge.signatures import pack
from toolmend.jsonio import Json
from toolmend.wire.finish import Finish
from toolmend.wire.responses.events import FINISH_REASONS

_TEXT = ("response.output_text.delta", "response.refusal.delta")
_THOUGHT = ("response.reasoning_text.delta", "response.reasoning_summary_text.delta")


class ResponsesReader(Reader):
    def __init__(self, neutral: NeutralRequest, allowance: Allowance) -> None:
        super().__init__(neutral, allowance)
        self._reasoning: list[Json] = []  # The items that go back with the next call.
        self._had_deltas = False  # Of the item that is open.
        self._had_items = False
        self._refused = False

    def read(self, data: Json) -> Iterator[Text | Thought]:
        kind = jsonio.string(data, "type")
        delta = jsonio.string(data, "delta")
        if delta and kind in _TEXT:
            self._had_deltas = True
            yield Text(delta)
        elif delta and kind in _THOUGHT:
            self._had_deltas = True
            yield Thought(delta)
        elif kind == "response.output_item.done":
            self._had_items = True
            yield from self._item(jsonio.child(data, "item"))
        elif not kind:
            yield from self._finish(data, jsonio.string(data, "status"))
        elif FINISH_REASONS.read(kind.removeprefix("response.")):
            yield from self._finish(jsonio.child(data, "response"), kind.removeprefix("response."))

    def end(self, *, whole: bool) -> Outcome:
        return self.outcome

    def _finish(self, response: Json, status: str) -> Iterator[Text | Thought]:
        reason = FINISH_REASONS.read(status)
        if reason in (None, Finish.ERROR):
            raise Broken(f"the upstream stopped with the status {status[:64]!r}")
        if not self._had_items:
            for item in jsonio.objects(response.get("output")):
                yield from self._item(item)
        if self._refused or jsonio.child(response, "incomplete_details").get("reason") == "content_filter":
            reason = Finish.CONTENT_FILTER
        self.outcome.reason = reason
        self.outcome.usage = _usage(jsonio.child(response, "usage"))

    def _item(self, item: Json) -> Iterator[Text | Thought]:
        kind = jsonio.string(item, "type")
        parts = jsonio.objects(item.get("content")) or jsonio.objects(item.get("summary"))
        unsent = "".join(jsonio.string(each, "text") + jsonio.string(each, "refusal") for each in parts)
        if self._had_deltas:
            unsent = ""
        self._had_deltas = False
        if kind == "message":
            self._refused |= any(each.get("refusal") for each in parts)
            if unsent:
                yield Text(unsent)
        elif kind == "reasoning":
            self._keep_reasoning(jsonio.string(item, "encrypted_content"))
            if unsent:
                yield Thought(unsent)
        elif kind == "function_call":
            self._keep_call(item)
        else:
            self.neutral.losses.add(f"an item of the reply of type {kind}")

    def _keep_reasoning(self, encrypted: str) -> None:
        """Without its id, which the upstream has not stored."""
        if encrypted:
            self.allowance.spend(len(encrypted))
            self._reasoning.append({"type": "reasoning", "summary": [], "encrypted_content": encrypted})

    def _keep_call(self, item: Json) -> None:
        self.allowance.spend(len(jsonio.dumps(item)))
        call = ToolCall(jsonio.string(item, "call_id"), jsonio.string(item, "name"), jsonio.string(item, "arguments"))
        call.signature = pack(self._reasoning)
        self._reasoning = []
        self.outcome.calls.append(call)


def _usage(usage: Json) -> Usage:
    of_input = jsonio.child(usage, "input_tokens_details")
    return Usage(
        input=count(usage, "input_tokens"),
        output=count(usage, "output_tokens"),
        cached=count(of_input, "cached_tokens"),
        reasoning=count(jsonio.child(usage, "output_tokens_details"), "reasoning_tokens"),
        cache_writes=count(of_input, "cache_write_tokens"),
    )
