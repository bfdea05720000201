"""A reply as the server-sent events of each protocol: only text, or reasoning and structured calls."""

import json
from collections.abc import Iterator
from itertools import batched
from typing import Any

type Json = dict[str, Any]

# Short enough to cut through the markers of a call.
_DELTA_CHARACTERS = 7


def _deltas(text: str) -> list[str]:
    return ["".join(characters) for characters in batched(text, _DELTA_CHARACTERS)]


def _unnamed(payload: Json) -> str:
    return f"data: {json.dumps(payload)}\n\n"


def _named(kind: str, /, **fields: Any) -> str:
    return f"event: {kind}\n{_unnamed({'type': kind, **fields})}"


def chat(text: str, serial: int) -> Iterator[str]:
    return _chat([{"content": each} for each in _deltas(text)], "stop", serial)


def chat_calls(thought: str, calls: list[Json]) -> Iterator[str]:
    deltas: list[Json] = [{"reasoning_content": each} for each in _deltas(thought)]
    for index, call in enumerate(calls):
        opening = {"id": f"call_{index}", "type": "function", "function": {"name": call["name"], "arguments": ""}}
        # DashScope sends an empty id with each later piece.
        pieces = [{"id": "", "function": {"arguments": each}} for each in _deltas(json.dumps(call["arguments"]))]
        deltas += [{"tool_calls": [{"index": index, **each}]} for each in [opening, *pieces]]
    return _chat(deltas, "tool_calls", 0)


def _chat(deltas: list[Json], reason: str, serial: int) -> Iterator[str]:
    def chunk(**fields: Any) -> str:
        return _unnamed(dict(id=f"chatcmpl-{serial}", object="chat.completion.chunk", created=0, model="m", **fields))

    for delta in [{"role": "assistant"}, *deltas, {}]:
        yield chunk(choices=[{"index": 0, "delta": delta, "finish_reason": None if delta else reason}])
    yield chunk(choices=[], usage={"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2})
    yield "data: [DONE]\n\n"


def responses(text: str, serial: int) -> Iterator[str]:
    def part(written: str) -> Json:
        return {"type": "output_text", "text": written, "annotations": []}

    message = {"type": "message", "id": f"msg_{serial}", "role": "assistant"}
    place = {"output_index": 0, "content_index": 0, "item_id": message["id"]}
    steps: list[tuple[str, Json]] = [
        ("content_part.added", place | {"part": part("")}),
        *(("output_text.delta", place | {"delta": each}) for each in _deltas(text)),
        ("output_text.done", place | {"text": text}),
        ("content_part.done", place | {"part": part(text)}),
    ]
    return _responses(message | {"content": []}, steps, message | {"content": [part(text)]}, serial)


def responses_call(call: Json) -> Iterator[str]:
    arguments = json.dumps(call["arguments"])
    item = {"type": "function_call", "id": "fc_0", "call_id": "call_0", "name": call["name"]}
    place = {"output_index": 0, "item_id": item["id"]}
    steps: list[tuple[str, Json]] = [
        *(("function_call_arguments.delta", place | {"delta": each}) for each in _deltas(arguments)),
        ("function_call_arguments.done", place | {"arguments": arguments}),
    ]
    return _responses(item | {"arguments": ""}, steps, item | {"arguments": arguments}, 0)


def _responses(empty: Json, filling: list[tuple[str, Json]], full: Json, serial: int) -> Iterator[str]:
    def response(status: str, **fields: Any) -> Json:
        return dict(id=f"resp_{serial}", object="response", created_at=0, model="m", status=status, **fields)

    finished = full | {"status": "completed"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    steps: list[tuple[str, Json]] = [
        ("created", {"response": response("in_progress", output=[])}),
        ("output_item.added", {"output_index": 0, "item": empty | {"status": "in_progress"}}),
        *filling,
        ("output_item.done", {"output_index": 0, "item": finished}),
        ("completed", {"response": response("completed", output=[finished], usage=usage)}),
    ]
    for number, (step, fields) in enumerate(steps):
        yield _named(f"response.{step}", sequence_number=number, **fields)


def anthropic(text: str, serial: int) -> Iterator[str]:
    deltas = [{"type": "text_delta", "text": each} for each in _deltas(text)]
    return _anthropic({"type": "text", "text": ""}, deltas, "end_turn", serial)


def anthropic_call(call: Json) -> Iterator[str]:
    block = {"type": "tool_use", "id": "toolu_0", "name": call["name"], "input": {}}
    deltas = [{"type": "input_json_delta", "partial_json": each} for each in _deltas(json.dumps(call["arguments"]))]
    return _anthropic(block, deltas, "tool_use", 0)


def _anthropic(block: Json, deltas: list[Json], reason: str, serial: int) -> Iterator[str]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    empty = {"type": "message", "id": f"msg_{serial}", "model": "m", "role": "assistant", "content": [], "usage": usage}
    yield _named("message_start", message=empty)
    yield _named("content_block_start", index=0, content_block=block)
    for each in deltas:
        yield _named("content_block_delta", index=0, delta=each)
    yield _named("content_block_stop", index=0)
    yield _named("message_delta", delta={"stop_reason": reason}, usage=usage)
    yield _named("message_stop")


def gemini(text: str, serial: int) -> Iterator[str]:
    return _gemini([{"text": each} for each in _deltas(text)], serial)


def gemini_calls(thought: str, calls: list[Json], signature: str) -> Iterator[str]:
    first, *others = ({"functionCall": {"name": call["name"], "args": call["arguments"]}} for call in calls)
    said: list[Json] = [{"text": thought, "thought": True}, {"text": "Let me look."}]
    return _gemini([*said, {**first, "thoughtSignature": signature}, *others], 0)


def _gemini(parts: list[Json], serial: int) -> Iterator[str]:
    def item(part: Json, **ending: str) -> Json:
        candidate = {"content": {"role": "model", "parts": [part]}, **ending}
        return {"responseId": f"reply-{serial}", "candidates": [candidate]}

    *earlier, last = parts
    for each in earlier:
        yield _unnamed(item(each))
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    yield _unnamed(item(last, finishReason="STOP") | {"usageMetadata": usage})
