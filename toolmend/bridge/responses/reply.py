"""Read a Responses reply, and write one."""

from functools import cached_property

from toolmend import jsonio
from toolmend.bridge.errors import Broken
from toolmend.bridge.events import Allowance, ReplyReader, ReplyTail, ReplyWriter, ToolCall
from toolmend.bridge.neutral import NeutralRequest
from toolmend.bridge.responses.tools import Toolbox
from toolmend.bridge.signatures import Seal, pack
from toolmend.calls import Call, is_our_id, make_id
from toolmend.jsonio import Json
from toolmend.wire.errors import ApiError
from toolmend.wire.finish import FinishReason
from toolmend.wire.framing import Framer
from toolmend.wire.responses import RESPONSES
from toolmend.wire.responses.events import FINISH_NAMES, call_item, item_events, text_part
from toolmend.wire.usage import Usage

_ECHOED: Json = {
    **dict.fromkeys(("instructions", "max_output_tokens", "metadata", "reasoning", "temperature", "text", "top_p")),
    "parallel_tool_calls": True,
    "tool_choice": "auto",
    "tools": [],
}
_INCOMPLETE = {FinishReason.LENGTH: "max_output_tokens", FinishReason.CONTENT_FILTER: "content_filter"}
# For each item that streams text: the list of its parts, and the stems of a part's events and of its text's.
_STREAMED = {
    "message": ("content", "content_part", "output_text"),
    "reasoning": ("summary", "reasoning_summary_part", "reasoning_summary_text"),
}
_TEXT = ("response.output_text.delta", "response.refusal.delta")
_THOUGHT = ("response.reasoning_text.delta", "response.reasoning_summary_text.delta")


class ResponsesReader(ReplyReader):
    takes_late_system = True

    def __init__(self, writer: ReplyWriter) -> None:
        super().__init__(writer)
        self._reasoning: list[Json] = []  # The items that go back with the next call.
        self._had_deltas = False  # Of the item that is open.
        self._had_items = False
        self._refused = False

    def read(self, data: Json) -> None:
        kind = jsonio.string(data, "type")
        delta = jsonio.string(data, "delta")
        if delta and kind in _TEXT:
            self._had_deltas = True
            self.writer.text(delta)
        elif delta and kind in _THOUGHT:
            self._had_deltas = True
            self.writer.thought(delta)
        elif kind == "response.output_item.done":
            self._had_items = True
            self._item(jsonio.child(data, "item"))
        elif not kind:
            self._finish(data, jsonio.string(data, "status"))
        elif FINISH_NAMES.read(kind.removeprefix("response.")):
            self._finish(jsonio.child(data, "response"), kind.removeprefix("response."))

    def end(self, *, whole: bool) -> ReplyTail:
        self.tail.usage = RESPONSES.usage(self.counted)
        return self.tail

    def _finish(self, response: Json, status: str) -> None:
        reason = FINISH_NAMES.read(status)
        if reason in (None, FinishReason.ERROR):
            raise Broken(f"the upstream stopped with the status {status[:64]!r}")
        if not self._had_items:
            for item in jsonio.objects(response.get("output")):
                self._item(item)
        if self._refused or jsonio.child(response, "incomplete_details").get("reason") == "content_filter":
            reason = FinishReason.CONTENT_FILTER
        self.tail.reason = reason
        self.counted = response

    def _item(self, item: Json) -> None:
        kind = jsonio.string(item, "type")
        parts = jsonio.objects(item.get("content")) or jsonio.objects(item.get("summary"))
        unsent = "".join(jsonio.string(each, "text") + jsonio.string(each, "refusal") for each in parts)
        if self._had_deltas:
            unsent = ""
        self._had_deltas = False
        if kind == "message":
            self._refused |= any(each.get("refusal") for each in parts)
            if unsent:
                self.writer.text(unsent)
        elif kind == "reasoning":
            self._keep_reasoning(jsonio.string(item, "encrypted_content"))
            if unsent:
                self.writer.thought(unsent)
        elif kind == "function_call":
            self._keep_call(item)
        else:
            self.losses.add(f"an item of the reply of type {kind}")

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
        self.tail.calls.append(call)


class ResponsesWriter(ReplyWriter):
    protocol = RESPONSES

    def __init__(self, neutral: NeutralRequest, allowance: Allowance, framer: Framer) -> None:
        super().__init__(neutral, allowance, framer)
        self._sent = 0
        self._items: list[Json] = []  # Those that are done.
        self._open: Json = {}
        self._key = ""  # The name of the open item's reasoning upstream.
        self._pieces: list[str] = []
        self._stores = neutral.document.get("store") is not False

    def begin(self, reply_id: str, created: int) -> None:
        super().begin(reply_id, created)
        for step in ("created", "in_progress"):
            self._event(step, response=self._response("in_progress"))

    def keep_alive(self) -> bytes:
        """Codex ignores comments, and an SDK may replace what it has assembled with this event's response.

        It repeats the last sequence number, so that no other event depends on how long the wait was.
        """
        if not self._sent:
            return super().keep_alive()
        output = list(self._items)
        if self._open:
            output.append(self._open | self._parts())
        response = self._response("in_progress", output=output)
        return self.render({"type": "response.in_progress", "response": response, "sequence_number": self._sent - 1})

    def send(self, data: Json) -> None:
        data["sequence_number"] = self._sent
        self._sent += 1
        super().send(data)

    def text(self, text: str) -> None:
        if self._open.get("type") != "message":
            self._start("msg", {"type": "message", "role": "assistant", "status": "in_progress", "content": []})
        self._grow(text)

    def thought(self, text: str, key: str = "") -> None:
        if self._open.get("type") != "reasoning":
            self._start("rs", {"type": "reasoning", "summary": []})
            self._key = key
        if text:
            self._grow(text)

    def takes(self, call: ToolCall) -> bool:
        """A custom tool's input is the call's one string, under whatever key the model put it."""
        values = (call.arguments or {}).values()
        return not self._toolbox.tool(call.name).freeform or [type(each) for each in values] == [str]

    def finish(self, tail: ReplyTail) -> None:
        for call in tail.calls:
            if call.signature and self.neutral.keeps_thoughts:
                self.thought("")
            self._stop(signature=call.signature)
            self._call(call)
        cut = _INCOMPLETE.get(tail.reason or FinishReason.STOP)
        status = "incomplete" if cut else "completed"
        self._stop(status)
        if self._stores:
            for item in self._items:
                self.neutral.signatures.keep_item(item)
        response = self._response(status, usage=_written_usage(tail.usage), incomplete_details=cut and {"reason": cut})
        self._event(status, response=response)
        if not self.neutral.streams:
            self.out.append(jsonio.dumps(response))

    def fail(self, error: ApiError) -> None:
        """The SDKs raise on the first of the two events, and Codex reads the second."""
        if not self.id:
            self.begin("failed", 0)
        code = "rate_limit_exceeded" if error.status == 429 else error.openai_code or "server_error"
        fields = {"code": code, "message": error.message}
        self.send({"type": "error", **fields, "param": None, **self.protocol.error_body(error)})
        self._event("failed", response=self._response("failed", error=fields))

    @cached_property
    def _toolbox(self) -> Toolbox:
        return Toolbox(self.neutral.document)

    def _call(self, call: ToolCall) -> None:
        tool = self._toolbox.tool(call.name)
        unique = call.id
        if self._stores and not is_our_id(call.id):  # An upstream's ids may recur in other conversations.
            unique = make_id(self.id, call.id, call.name, call.written)
        if self._toolbox.is_search(tool):
            item: Json = {"id": f"tsc_{unique}", "type": "tool_search_call", "execution": "client"}
            item |= {"status": "completed", "call_id": call.id, "arguments": call.arguments}
            self._add_whole(item)
            return
        item = call_item(Call(tool, call.arguments or {}, unique)) | {"call_id": call.id}
        if "arguments" in item:
            item |= {"arguments": call.written}
        for event in item_events(item, len(self._items)):
            self.send(event)
        self._items.append(item)

    def _add_whole(self, item: Json) -> None:
        for step in ("added", "done"):
            self._event(f"output_item.{step}", output_index=len(self._items), item=item)
        self._items.append(item)

    def _response(self, status: str, **fields: object) -> Json:
        head = {"id": f"resp_{self.id}", "object": "response", "created_at": self.created, "model": self.model}
        given = {key: self.neutral.document[key] for key in _ECHOED if self.neutral.document.get(key) is not None}
        echoed = _ECHOED | given
        ending = {"error": None, "incomplete_details": None, "usage": None, **fields}
        return {**head, "status": status, "output": self._items, **echoed, "store": False, **ending}

    def _event(self, step: str, **fields: object) -> None:
        self.send({"type": f"response.{step}", **fields})

    def _start(self, prefix: str, item: Json) -> None:
        self._stop()
        self._open = {"id": f"{prefix}_{self.id}{len(self._items)}", **item}
        self.allowance.spend(len(jsonio.dumps(self._open)))
        self._event("output_item.added", output_index=len(self._items), item=self._open)

    def _grow(self, piece: str) -> None:
        _, part_stem, text_stem = _STREAMED[self._open["type"]]
        if not self._pieces:
            self._inner_event(f"{part_stem}.added", "part", self._part(""))
        self.keep(self._pieces, piece)
        self._inner_event(f"{text_stem}.delta", "delta", piece)

    def _stop(self, status: str = "completed", signature: str = "") -> None:
        """Close the open item. If it is reasoning, it carries the signature of the call that follows."""
        item = self._open
        if not item:
            return
        parts, part_stem, text_stem = _STREAMED[item["type"]]
        if text := "".join(self._pieces):
            item[parts] = [self._part(text)]
            self._inner_event(f"{text_stem}.done", "text", text)
            self._inner_event(f"{part_stem}.done", "part", item[parts][0])
        if item["type"] == "reasoning":
            item["encrypted_content"] = self.neutral.signatures.write(Seal(self._key, signature))
        else:
            item["status"] = status
        self._event("output_item.done", output_index=len(self._items), item=item)
        self._items.append(item)
        self._open = {}
        self._pieces = []

    def _part(self, text: str) -> Json:
        if self._open["type"] == "reasoning":
            return {"type": "summary_text", "text": text}
        return text_part(text)

    def _parts(self) -> Json:
        """The open item's text so far, as its field."""
        if not self._pieces:
            return {}
        return {_STREAMED[self._open["type"]][0]: [self._part("".join(self._pieces))]}

    def _inner_event(self, step: str, key: str, value: object) -> None:
        event = {"type": f"response.{step}", "item_id": self._open["id"], "output_index": len(self._items), key: value}
        if self._open["type"] == "reasoning":
            event["summary_index"] = 0
        else:
            event["content_index"] = 0
        if step.startswith("output_text"):
            event["logprobs"] = []
        self.send(event)


def _written_usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.input,
        "input_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.cache_writes},
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning},
        "total_tokens": usage.input + usage.output,
    }
