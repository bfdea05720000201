"""The stop reasons of Messages, and the blocks and events that toolmend writes."""

from typing import Any

from toolmend.jsonio import Json
from toolmend.wire.finish import FinishNames, FinishReason

FINISH_NAMES = FinishNames(
    {
        FinishReason.STOP: ("end_turn", "tool_use", "stop_sequence"),
        FinishReason.LENGTH: ("max_tokens",),
        FinishReason.CONTENT_FILTER: ("refusal",),
    }
)


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def tool_use(call_id: str, name: str, arguments: Any) -> Json:
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def arguments_delta(written: str) -> Json:
    return {"type": "input_json_delta", "partial_json": written}


def block_start(index: int, block: Json) -> Json:
    return {"type": "content_block_start", "index": index, "content_block": block}


def block_delta(index: int, delta: Json) -> Json:
    return {"type": "content_block_delta", "index": index, "delta": delta}


def block_stop(index: int) -> Json:
    return {"type": "content_block_stop", "index": index}


def block_events(block: Json, index: int) -> list[Json]:
    """All the events of a text block, or of a call whose `input` is JSON text."""
    if block["type"] == "text":
        start = {**block, "text": ""}
        delta = {"type": "text_delta", "text": block["text"]}
    else:
        start = {**block, "input": {}}
        delta = arguments_delta(block["input"])
    return [block_start(index, start), block_delta(index, delta), block_stop(index)]
