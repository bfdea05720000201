"""The finish reasons of Chat Completions, and the parts of a reply that toolmend writes."""

from toolmend.jsonio import Json
from toolmend.wire.finish import Finish, FinishReasons

FINISH_REASONS = FinishReasons(
    {
        Finish.STOP: (
            *("stop", "", "eos", "eos_token", "end_turn", "stop_sequence"),
            *("tool_calls", "tool_call", "function_call", "tool_use"),
        ),
        Finish.LENGTH: ("length", "model_length", "max_tokens"),
        Finish.CONTENT_FILTER: ("content_filter", "sensitive"),
        Finish.ERROR: ("error",),
    }
)


def chunk(envelope: Json, index: int, delta: Json, reason: str | None = None) -> Json:
    choice = {"index": index, "delta": delta, "finish_reason": reason}
    return {**envelope, "object": "chat.completion.chunk", "choices": [choice]}


def tool_call(call_id: str, name: str, arguments: str) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
