"""What a coding agent sends late in a task, and the stream of prose that answers it, in each protocol."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from email.message import Message
from typing import Any

from bench.traffic import AGENT_TOOLS, PARAGRAPH, WrongAnswer, pieces

type Json = dict[str, Any]

TURNS = 60
PAUSE = 0.002
# Each tool result starts with this, so the stand-in model can tell that the whole history reached it.
RESULT_MARK = "exit status 0"
DELTAS = pieces(PARAGRAPH)

_TASK = "Make the build quicker."
_RESULT = f"{RESULT_MARK}\n{PARAGRAPH * 2}"


class AgentProtocol(ABC):
    name: str
    path: str
    text = PARAGRAPH  # The model's answer.
    content_type = "text/event-stream"
    needs_repair = False

    @abstractmethod
    def turn(self, id: str, tool: str, arguments: Json) -> list[Json]:
        """A call and its result."""

    @abstractmethod
    def body(self, model: str, history: list[Json]) -> Json: ...

    @abstractmethod
    def events(self) -> Iterator[str]:
        """The reply, as server-sent events."""

    @abstractmethod
    def text_in(self, event: Json) -> str: ...

    def path_for(self, model: str) -> str:
        return self.path.replace("/m:", f"/{model}:")

    def request(self, model: str) -> bytes:
        history = []
        for number in range(TURNS):
            tool = AGENT_TOOLS[number % 8]["name"]
            history += self.turn(f"call_{number}", tool, {"field0": f"src/module_{number}.py"})
        return _compact(self.body(model, history)).encode()

    def headers(self, origin: str, request: bytes) -> dict[str, str]:
        """The client's own credentials for the upstream at `origin`."""
        return {}

    def is_authentic(self, headers: Message, request: bytes) -> bool:
        return True

    def frame(self, event: str) -> bytes:
        return event.encode()

    def payloads(self, body: bytes) -> list[bytes]:
        """The JSON of each event."""
        return [line[6:] for line in body.splitlines() if line.startswith(b"data: {")]

    def check(self, body: bytes) -> None:
        """Raises WrongAnswer unless `body` is a stream in this protocol that holds the model's text."""
        try:
            events = map(json.loads, self.payloads(body))
            text = "".join(map(self.text_in, events))
        except (ValueError, LookupError):
            text = ""
        if text != self.text:
            raise WrongAnswer(f"a wrong answer to the {self.name} agent: {body[:300]!r}")


class Chat(AgentProtocol):
    name = "Chat"
    path = "/v1/chat/completions"

    def turn(self, id: str, tool: str, arguments: Json) -> list[Json]:
        call = {"id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": id, "content": _RESULT}]

    def body(self, model: str, history: list[Json]) -> Json:
        tools = [{"type": "function", "function": each} for each in AGENT_TOOLS]
        messages = [{"role": "user", "content": _TASK}, *history]
        return {"model": model, "stream": True, "messages": messages, "tools": tools}

    def events(self) -> Iterator[str]:
        envelope = {"id": "chatcmpl-bench", "object": "chat.completion.chunk", "created": 1, "model": "m"}
        deltas = [{"role": "assistant", "content": ""}, *({"content": each} for each in pieces(self.text)), {}]
        for number, delta in enumerate(deltas):
            choice = {"index": 0, "delta": delta, "finish_reason": None if delta else "stop"}
            yield _data(envelope | {"choices": [choice], "obfuscation": _padding(number)})
        usage = {"prompt_tokens": 9, "completion_tokens": 30, "total_tokens": 39}
        yield _data(envelope | {"choices": [], "usage": usage})
        yield "data: [DONE]\n\n"

    def text_in(self, event: Json) -> str:
        return "".join(choice["delta"].get("content") or "" for choice in event["choices"])


class ChatWithOutput(Chat):
    """The same agent with an output type, whose answer is checked against its schema."""

    name = "Chat with an output type"
    text = json.dumps({"steps": [{"step": at, "said": each} for at, each in enumerate(PARAGRAPH.split(". "))]})

    def body(self, model: str, history: list[Json]) -> Json:
        step = {"type": "object", "properties": {"step": {"type": "integer"}, "said": {"type": "string"}}}
        schema = {"type": "object", "properties": {"steps": {"type": "array", "items": step}}, "required": ["steps"]}
        output_format = {"type": "json_schema", "json_schema": {"name": "plan", "schema": schema}}
        return super().body(model, history) | {"response_format": output_format}


class Anthropic(AgentProtocol):
    name = "Anthropic"
    path = "/v1/messages"

    def turn(self, id: str, tool: str, arguments: Json) -> list[Json]:
        call = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": id, "content": _RESULT}
        return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]

    def body(self, model: str, history: list[Json]) -> Json:
        tools = _tools_with("input_schema")
        messages = [{"role": "user", "content": _TASK}, *history]
        return {"model": model, "stream": True, "max_tokens": 4096, "messages": messages, "tools": tools}

    def events(self) -> Iterator[str]:
        usage = {"input_tokens": 9, "output_tokens": 0}
        message = {"id": "msg_bench", "type": "message", "role": "assistant", "model": "m", "content": []}
        yield _named("message_start", message=message | {"usage": usage})
        yield _named("content_block_start", index=0, content_block={"type": "text", "text": ""})
        for each in DELTAS:
            yield _named("content_block_delta", index=0, delta={"type": "text_delta", "text": each})
        yield _named("content_block_stop", index=0)
        yield _named("message_delta", delta={"stop_reason": "end_turn"}, usage={"output_tokens": 30})
        yield _named("message_stop")

    def text_in(self, event: Json) -> str:
        return event["delta"]["text"] if event["type"] == "content_block_delta" else ""


class Responses(AgentProtocol):
    name = "Responses"
    path = "/v1/responses"

    def turn(self, id: str, tool: str, arguments: Json) -> list[Json]:
        call = {"type": "function_call", "call_id": id, "name": tool, "arguments": json.dumps(arguments)}
        return [call, {"type": "function_call_output", "call_id": id, "output": _RESULT}]

    def body(self, model: str, history: list[Json]) -> Json:
        tools = [{"type": "function", **each} for each in AGENT_TOOLS]
        items = [{"role": "user", "content": _TASK}, *history]
        return {"model": model, "stream": True, "input": items, "tools": tools}

    def events(self) -> Iterator[str]:
        for number, (kind, fields) in enumerate(self._steps()):
            yield _named(f"response.{kind}", sequence_number=number, **fields)

    def _steps(self) -> Iterator[tuple[str, Json]]:
        part = {"type": "output_text", "text": PARAGRAPH, "annotations": []}
        item = {"id": "msg_bench", "type": "message", "role": "assistant", "status": "completed", "content": [part]}
        response = {"id": "resp_bench", "object": "response", "created_at": 1, "model": "m"}
        place: Json = {"item_id": "msg_bench", "output_index": 0, "content_index": 0}
        yield "created", {"response": response | {"status": "in_progress", "output": []}}
        yield "output_item.added", {"output_index": 0, "item": item | {"status": "in_progress", "content": []}}
        yield "content_part.added", place | {"part": part | {"text": ""}}
        for number, each in enumerate(DELTAS):
            yield "output_text.delta", place | {"delta": each, "obfuscation": _padding(number)}
        yield "output_text.done", place | {"text": PARAGRAPH}
        yield "content_part.done", place | {"part": part}
        yield "output_item.done", {"output_index": 0, "item": item}
        yield "completed", {"response": response | {"status": "completed", "output": [item]}}

    def text_in(self, event: Json) -> str:
        return event["delta"] if event["type"] == "response.output_text.delta" else ""


class Gemini(AgentProtocol):
    name = "Gemini"
    path = "/v1beta/models/m:streamGenerateContent?alt=sse"

    def turn(self, id: str, tool: str, arguments: Json) -> list[Json]:
        call = {"functionCall": {"id": id, "name": tool, "args": arguments}}
        result = {"functionResponse": {"id": id, "name": tool, "response": {"output": _RESULT}}}
        return [{"role": "model", "parts": [call]}, {"role": "user", "parts": [result]}]

    def body(self, model: str, history: list[Json]) -> Json:
        contents = [{"role": "user", "parts": [{"text": _TASK}]}, *history]
        return {"contents": contents, "tools": [{"functionDeclarations": _tools_with("parametersJsonSchema")}]}

    def events(self) -> Iterator[str]:
        for number, each in enumerate(DELTAS, 1):
            candidate: Json = {"content": {"role": "model", "parts": [{"text": each}]}, "index": 0}
            if number == len(DELTAS):
                candidate["finishReason"] = "STOP"
            usage = {"promptTokenCount": 9, "candidatesTokenCount": number, "totalTokenCount": 9 + number}
            yield _data({"candidates": [candidate], "usageMetadata": usage, "modelVersion": "m"})

    def text_in(self, event: Json) -> str:
        return "".join(part.get("text", "") for each in event["candidates"] for part in each["content"]["parts"])


def _tools_with(schema_key: str) -> list[Json]:
    return [
        {"name": each["name"], "description": each.get("description", ""), schema_key: each["parameters"]}
        for each in AGENT_TOOLS
    ]


def _padding(number: int) -> str:
    """OpenAI pads each event with characters that differ from one to the next."""
    return f"{number * 104729:x}"


def _compact(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))


def _data(event: Json) -> str:
    return f"data: {_compact(event)}\n\n"


def _named(kind: str, **fields: Any) -> str:
    return f"event: {kind}\n{_data({'type': kind, **fields})}"


CHAT = Chat()
ANTHROPIC = Anthropic()
RESPONSES = Responses()
GEMINI = Gemini()
PROTOCOLS = (CHAT, ChatWithOutput(), ANTHROPIC, RESPONSES, GEMINI)
