"""Write a Responses reply."""

from functools import cached_property
from itertools import count

from toolmend import jsonio
from toolmend.bridge.errors import Failure
from toolmend.bridge.events import Allowance, Outcome, Thought, ToolCall, Usage, Writer
from toolmend.bridge.neutral import NeutralRequest
from toolmend.bridge.responses.tools import Toolbox
from toolmend.bridge.signatures import Seal
from toolmend.calls import Call, is_our_id, make_id
from toolmend.jsonio import Json
from toolmend.wire.finish import Finish
from toolmend.wire.responses import RESPONSES
from toolmend.wire.responses.events import call_item, item_events, text_part
from toolmend.wire.responses.progress import Progress

_ECHOED: Json = {
    **dict.fromkeys(("instructions", "max_output_tokens", "metadata", "reasoning", "temperature", "text", "top_p")),
    "parallel_tool_calls": True,
    "tool_choice": "auto",
    "tools": [],
}
_INCOMPLETE = {Finish.LENGTH: "max_output_tokens", Finish.CONTENT_FILTER: "content_filter"}
# For each item that streams text: the list of its parts, and the stems of a part's events and of its text's.
_STREAMED = {
    "message": ("content", "content_part", "output_text"),
    "reasoning": ("summary", "reasoning_summary_part", "reasoning_summary_text"),
}


class ResponsesWriter(Writer):
    protocol = RESPONSES

    def __init__(self, document: Json, neutral: NeutralRequest, allowance: Allowance) -> None:
        super().__init__(document, neutral, allowance)
        self._numbers = count()
        self._items: list[Json] = []  # Those that are done.
        self._open: Json = {}
        self._key = ""  # The name of the open item's reasoning upstream.
        self._pieces: list[str] = []
        self._progress = Progress()
        self._stores = document.get("store") is not False

    def begin(self, reply_id: str, created: int) -> None:
        super().begin(reply_id, created)
        for step in ("created", "in_progress"):
            self._event(step, response=self._response("in_progress"))

    def keep_alive(self) -> bytes:
        event = self._progress.event()
        return self.render(event) if event else super().keep_alive()

    def send(self, data: Json) -> None:
        if self.neutral.streams:
            self._progress.follow(data)
        super().send(data)

    def text(self, text: str) -> None:
        if self._open.get("type") != "message":
            self._start("msg", {"type": "message", "role": "assistant", "status": "in_progress", "content": []})
        self._grow(text)

    def thought(self, thought: Thought) -> None:
        if self._open.get("type") != "reasoning":
            self._start("rs", {"type": "reasoning", "summary": []})
            self._key = thought.key
        if thought.text:
            self._grow(thought.text)

    def takes(self, call: ToolCall) -> bool:
        """A custom tool's input is the call's one string, under whatever key the model put it."""
        values = (call.arguments or {}).values()
        return not self._toolbox.tool(call.name).freeform or [type(each) for each in values] == [str]

    def finish(self, outcome: Outcome) -> None:
        for call in outcome.calls:
            if call.signature and self.neutral.keeps_thoughts:
                self.thought(Thought(""))
            self._stop(signature=call.signature)
            self._call(call)
        cut = _INCOMPLETE.get(outcome.reason or Finish.STOP)
        status = "incomplete" if cut else "completed"
        self._stop(status)
        if self._stores:
            for item in self._items:
                self.neutral.signatures.keep_item(item)
        response = self._response(status, usage=_usage(outcome.usage), incomplete_details=cut and {"reason": cut})
        self._event(status, response=response)
        if not self.neutral.streams:
            self.out.append(jsonio.dumps(response))

    def fail(self, failure: Failure) -> None:
        """The SDKs raise on the first of the two events, and Codex reads the second."""
        if not self.id:
            self.begin("failed", 0)
        code = "rate_limit_exceeded" if failure.status == 429 else failure.openai_code or "server_error"
        error = {"code": code, "message": failure.message}
        shaped = failure.shaped(self.protocol.name, in_stream=True)
        self.send({"type": "error", **error, "param": None, **shaped, "sequence_number": next(self._numbers)})
        self._event("failed", response=self._response("failed", error=error))

    @cached_property
    def _toolbox(self) -> Toolbox:
        return Toolbox(self.document)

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
            self.send({**event, "sequence_number": next(self._numbers)})
        self._items.append(item)

    def _add_whole(self, item: Json) -> None:
        for step in ("added", "done"):
            self._event(f"output_item.{step}", output_index=len(self._items), item=item)
        self._items.append(item)

    def _response(self, status: str, **fields: object) -> Json:
        head = {"id": f"resp_{self.id}", "object": "response", "created_at": self.created, "model": self.model}
        given = {key: self.document[key] for key in _ECHOED if self.document.get(key) is not None}
        echoed = _ECHOED | given
        ending = {"error": None, "incomplete_details": None, "usage": None, **fields}
        return {**head, "status": status, "output": self._items, **echoed, "store": False, **ending}

    def _event(self, step: str, **fields: object) -> None:
        self.send({"type": f"response.{step}", **fields, "sequence_number": next(self._numbers)})

    def _start(self, prefix: str, item: Json) -> None:
        self._stop()
        self._open = {"id": f"{prefix}_{self.id}{len(self._items)}", **item}
        self.allowance.spend(len(jsonio.dumps(self._open)))
        self._event("output_item.added", output_index=len(self._items), item=self._open)

    def _grow(self, piece: str) -> None:
        _, part_stem, text_stem = _STREAMED[self._open["type"]]
        if not self._pieces:
            self._inner_event(f"{part_stem}.added", part=self._part(""))
        self.keep(self._pieces, piece)
        self._inner_event(f"{text_stem}.delta", delta=piece)

    def _stop(self, status: str = "completed", signature: str = "") -> None:
        """Close the open item. If it is reasoning, it carries the signature of the call that follows."""
        item = self._open
        if not item:
            return
        parts, part_stem, text_stem = _STREAMED[item["type"]]
        if text := "".join(self._pieces):
            item[parts] = [self._part(text)]
            self._inner_event(f"{text_stem}.done", text=text)
            self._inner_event(f"{part_stem}.done", part=item[parts][0])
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

    def _inner_event(self, step: str, **fields: object) -> None:
        fields |= {f"{_STREAMED[self._open['type']][0]}_index": 0}
        if step.startswith("output_text"):
            fields |= {"logprobs": []}
        self._event(step, item_id=self._open["id"], output_index=len(self._items), **fields)


def _usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.input,
        "input_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.cache_writes},
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning},
        "total_tokens": usage.input + usage.output,
    }
