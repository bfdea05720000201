"""A model's reply in each protocol. It is a list of parts: text, Thought or Native.

Each builder returns the whole document and the events that stream it.
"""

import json
from dataclasses import dataclass

from tests.support.scanning import pieces
from tests.support.upstream import Answer

TOKENS = 17


@dataclass
class Thought:
    text: str


@dataclass
class Native:
    """A structured call. `arguments` is JSON text, well-formed or not."""

    name: str
    arguments: str
    id: str = "call_1"

    @property
    def value(self):
        try:
            return json.loads(self.arguments)
        except ValueError:
            return self.arguments


def chunk(delta, finish=None, index=0):
    choice = {"index": index, "delta": delta, "finish_reason": finish}
    return {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}


def chat(parts, size, cut):
    message, events, calls = {"role": "assistant", "content": None}, [chunk({"role": "assistant"})], []
    for part in parts:
        if isinstance(part, Native):
            call = {"id": part.id, "type": "function", "function": {"name": part.name, "arguments": ""}}
            deltas = [call, *({"function": {"arguments": each}} for each in pieces(part.arguments, size))]
            events += [chunk({"tool_calls": [{"index": len(calls), **each}]}) for each in deltas]
            calls.append({**call, "function": {"name": part.name, "arguments": part.arguments}})
        else:
            key, text = ("reasoning_content", part.text) if isinstance(part, Thought) else ("content", part)
            message[key] = (message.get(key) or "") + text
            events += [chunk({key: each}) for each in pieces(text, size)]
    finish = "length" if cut else "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": 1, "completion_tokens": TOKENS, "total_tokens": TOKENS + 1}
    choice = {"index": 0, "message": message | ({"tool_calls": calls} if calls else {}), "finish_reason": finish}
    whole = {**chunk({}), "object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [*events, chunk({}, finish), {**chunk({}), "choices": [], "usage": usage}, "[DONE]"]


def anthropic(parts, size, cut):
    blocks, events = [], []
    for index, part in enumerate(parts):
        if isinstance(part, Native):
            block = {"type": "tool_use", "id": part.id, "name": part.name, "input": part.value}
            start, deltas = (
                {"input": {}},
                [("input_json_delta", "partial_json", each) for each in pieces(part.arguments, size)],
            )
        elif isinstance(part, Thought):
            block = {"type": "thinking", "thinking": part.text, "signature": "c2ln"}
            start, deltas = (
                {"thinking": "", "signature": ""},
                [("thinking_delta", "thinking", part.text), ("signature_delta", "signature", "c2ln")],
            )
        else:
            block = {"type": "text", "text": part}
            start, deltas = {"text": ""}, [("text_delta", "text", each) for each in pieces(part, size)]
        blocks.append(block)
        events.append({"type": "content_block_start", "index": index, "content_block": block | start})
        events += [
            {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: each}}
            for kind, key, each in deltas
        ]
        events += [{"type": "ping"}, {"type": "content_block_stop", "index": index}]
    reason = "max_tokens" if cut else "tool_use" if any(isinstance(each, Native) for each in parts) else "end_turn"
    usage = {"input_tokens": 1, "output_tokens": TOKENS}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    end = [{"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}, {"type": "message_stop"}]
    return {**message, "content": blocks, "stop_reason": reason}, [
        {"type": "message_start", "message": message},
        *events,
        *end,
    ]


def responses(parts, size, cut):
    items, events = [], []
    for index, part in enumerate(parts):
        where = {"output_index": index, "item_id": f"item_{index}"}
        if isinstance(part, Native):
            item = {"type": "function_call", "call_id": part.id, "name": part.name, "arguments": part.arguments}
            start = {"arguments": ""}
            inner = [("function_call_arguments.delta", {"delta": each}) for each in pieces(part.arguments, size)]
            inner.append(("function_call_arguments.done", {"arguments": part.arguments}))
        elif isinstance(part, Thought):
            item = {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": part.text}]}
            start, inner = {"content": []}, [("reasoning_text.delta", {"content_index": 0, "delta": part.text})]
        else:
            text, where = {"type": "output_text", "text": part, "annotations": []}, {**where, "content_index": 0}
            item, start = {"type": "message", "role": "assistant", "content": [text]}, {"content": []}
            inner = [("content_part.added", {"part": {**text, "text": ""}})]
            inner += [("output_text.delta", {"delta": each, "logprobs": []}) for each in pieces(part, size)]
            inner += [("output_text.done", {"text": part, "logprobs": []}), ("content_part.done", {"part": text})]
        items.append(
            {"id": where["item_id"], "status": "incomplete" if cut and part is parts[-1] else "completed", **item}
        )
        events.append(
            ("output_item.added", {"output_index": index, "item": items[-1] | start | {"status": "in_progress"}})
        )
        events += [(kind, where | fields) for kind, fields in inner]
        events.append(("output_item.done", {"output_index": index, "item": items[-1]}))
    status = "incomplete" if cut else "completed"
    opened = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": "in_progress",
        "output": [],
    }
    whole = {**opened, "status": status, "output": items, "usage": {"input_tokens": 1, "output_tokens": TOKENS}}
    events = [("created", {"response": opened}), *events, (status, {"response": whole})]
    return whole, [
        {"type": f"response.{kind}", "sequence_number": at, **fields} for at, (kind, fields) in enumerate(events)
    ]


def gemini(parts, size, cut):
    def reply(listed, last):
        end = {"finishReason": "MAX_TOKENS" if cut else "STOP"} if last else {}
        candidate = {"content": {"role": "model", "parts": listed}, "index": 0, **end}
        return {"candidates": [candidate], "usageMetadata": {"candidatesTokenCount": TOKENS if last else 1}}

    def as_parts(part, step):
        if isinstance(part, Native):
            return [{"functionCall": {"name": part.name, "args": part.value}}]
        if isinstance(part, Thought):
            return [{"text": part.text, "thought": True}]
        return [{"text": each} for each in pieces(part, step or len(part))]

    streamed = [each for part in parts for each in as_parts(part, size)] or [{"text": ""}]
    events = [reply([each], each is streamed[-1]) for each in streamed]
    return reply([each for part in parts for each in as_parts(part, 0)], True), events


def ollama(parts, size, cut):
    def line(fields, done=False):
        end = {"done_reason": "length" if cut else "stop", "eval_count": TOKENS} if done else {}
        return {
            "model": "m",
            "created_at": "now",
            "message": {"role": "assistant", "content": "", **fields},
            "done": done,
            **end,
        }

    message, events = {}, []
    for part in parts:
        if isinstance(part, Native):
            calls = [{"function": {"name": part.name, "arguments": part.value}}]
            message["tool_calls"] = message.get("tool_calls", []) + calls
            events.append(line({"tool_calls": calls}))
        else:
            key, text = ("thinking", part.text) if isinstance(part, Thought) else ("content", part)
            message[key] = message.get(key, "") + text
            events += [line({key: each}) for each in pieces(text, size)]
    return line(message, True), [*events, line({}, True)]


BUILDERS = {
    "openai-chat": chat,
    "openai-responses": responses,
    "anthropic": anthropic,
    "gemini": gemini,
    "ollama": ollama,
}


def sse(events):
    """The spaces that `json.dumps` leaves show whether a frame was written anew."""
    named = (f"event: {each['type']}\n" if isinstance(each, dict) and "type" in each else "" for each in events)
    payloads = (each if isinstance(each, str) else json.dumps(each) for each in events)
    return [f"{name}data: {payload}\n\n".encode() for name, payload in zip(named, payloads, strict=True)]


def reply(protocol, parts, size=0, cut=False):
    """`size` is the characters in a delta; 0 means not streamed."""
    whole, events = BUILDERS[protocol](parts, size or 2**62, cut)
    if not size:
        return Answer(json.dumps(whole).encode())
    if protocol == "ollama":
        return Answer([json.dumps(each).encode() + b"\n" for each in events], "application/x-ndjson")
    return Answer(sse(events), "text/event-stream")
