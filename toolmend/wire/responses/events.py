"""The final statuses of a response, the output items that toolmend makes, and the events that stream them."""

from collections.abc import Iterator

from toolmend import jsonio
from toolmend.calls import Call
from toolmend.jsonio import Json
from toolmend.wire.editor import Pending
from toolmend.wire.finish import FinishNames, FinishReason

FINISH_NAMES = FinishNames(
    {
        FinishReason.STOP: ("completed",),
        FinishReason.LENGTH: ("incomplete",),
        FinishReason.ERROR: ("failed", "cancelled"),
    }
)
_ARGUMENT_EVENTS = {"input": "response.custom_tool_call_input", "arguments": "response.function_call_arguments"}


def text_part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}


def call_item(call: Call) -> Json:
    tool = call.tool
    if tool.freeform:
        item = {"id": f"ctc_{call.id}", "type": "custom_tool_call", "input": next(iter(call.arguments.values()))}
    else:
        item = {"id": f"fc_{call.id}", "type": "function_call", "arguments": jsonio.text(call.arguments)}
    namespace = {"namespace": tool.namespace} if tool.namespace else {}
    return {**item, "status": "completed", "call_id": call.id, "name": tool.name, **namespace}


def owed_items(pending: Pending, reply_id: str) -> list[Json]:
    message = {
        "id": f"msg_tm{reply_id[-24:]}",
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [text_part(pending.text)],
    }
    calls = [call_item(each) for each in pending.calls]
    return [message, *calls] if pending.text else calls


def item_events(item: Json, index: int) -> Iterator[Json]:
    """All the events of one item, without sequence numbers."""
    where = {"item_id": item.get("id"), "output_index": index}
    key = {"message": "content", "custom_tool_call": "input"}.get(item["type"], "arguments")
    opened = {**item, "status": "in_progress", key: [] if key == "content" else ""}
    yield {"type": "response.output_item.added", "output_index": index, "item": opened}
    if key == "content":
        part = item[key][0]
        where["content_index"] = 0
        yield {"type": "response.content_part.added", **where, "part": {**part, "text": ""}}
        yield {"type": "response.output_text.delta", **where, "delta": part["text"], "logprobs": []}
        yield {"type": "response.output_text.done", **where, "text": part["text"], "logprobs": []}
        yield {"type": "response.content_part.done", **where, "part": part}
        yield _item_done(item, index)
    else:
        yield {"type": f"{_ARGUMENT_EVENTS[key]}.delta", **where, "delta": item[key]}
        yield from closing_events(item, index)


def closing_events(call: Json, index: int) -> list[Json]:
    """The one that ends a call's arguments, and the one that ends the call."""
    key = "input" if call["type"] == "custom_tool_call" else "arguments"
    fields = {"item_id": call.get("id"), "output_index": index, "name": call.get("name"), key: call.get(key)}
    return [{"type": f"{_ARGUMENT_EVENTS[key]}.done", **fields}, _item_done(call, index)]


def _item_done(item: Json, index: int) -> Json:
    return {"type": "response.output_item.done", "output_index": index, "item": item}
