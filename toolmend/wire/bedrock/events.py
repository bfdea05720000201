"""The stop reasons of Converse, and the events that toolmend writes."""

from toolmend.jsonio import Json
from toolmend.wire.finish import FinishNames, FinishReason

INDEX = "contentBlockIndex"

FINISH_NAMES = FinishNames(
    {
        FinishReason.STOP: ("end_turn", "tool_use", "stop_sequence"),
        FinishReason.LENGTH: ("max_tokens", "model_context_window_exceeded"),
        FinishReason.CONTENT_FILTER: ("content_filtered", "guardrail_intervened"),
    }
)


def block_delta(index: int, delta: Json) -> Json:
    return {"contentBlockDelta": {INDEX: index, "delta": delta}}


def block_stop(index: int) -> Json:
    return {"contentBlockStop": {INDEX: index}}


def block_events(block: Json, index: int) -> list[Json]:
    """All the events of a text block, which has no start event, or of a call whose `input` is JSON text."""
    if "text" in block:
        return [block_delta(index, block), block_stop(index)]
    call = dict(block["toolUse"])
    arguments = call.pop("input")
    return [
        {"contentBlockStart": {INDEX: index, "start": {"toolUse": call}}},
        block_delta(index, {"toolUse": {"input": arguments}}),
        block_stop(index),
    ]
