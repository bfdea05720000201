"""The finish reasons of Chat Completions, and the parts of a reply that toolmend writes."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.finish import FinishNames, FinishReason

FINISH_NAMES = FinishNames(
    {
        FinishReason.STOP: (
            *("stop", "", "eos", "eos_token", "end_turn", "stop_sequence"),
            *("tool_calls", "tool_call", "function_call", "tool_use"),
        ),
        FinishReason.LENGTH: ("length", "model_length", "max_tokens"),
        FinishReason.CONTENT_FILTER: ("content_filter", "sensitive"),
        FinishReason.ERROR: ("error",),
    }
)


def chunk(envelope: Json, index: int, delta: Json, reason: str | None = None) -> Json:
    choice = {"index": index, "delta": delta, "finish_reason": reason}
    return {**envelope, "object": "chat.completion.chunk", "choices": [choice]}


def tool_call(call_id: str, name: str, arguments: str) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def completion(request: Json, text: str) -> Json:
    """A whole reply of our own making. No tokens were counted for it, but clients expect a usage."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    return {**_envelope(request), "object": "chat.completion", "choices": [choice], "usage": usage}


def text_chunks(request: Json, text: str) -> list[Json]:
    envelope = _envelope(request)
    return [chunk(envelope, 0, {"role": "assistant", "content": text}), chunk(envelope, 0, {}, "stop")]


def _envelope(request: Json) -> Json:
    return {"id": "chatcmpl-toolmend", "created": 0, "model": jsonio.string(request, "model")}
