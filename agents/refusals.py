"""What real providers answer with 400, in their own words where those are known.

This shares no code with toolmend, so that a mistake there cannot hide itself here.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from google.genai import types
from pydantic import BaseModel, ValidationError

from agents.streams import Json

MOST_OUTPUT_TOKENS = 65536

_CHAT_KEYS = {
    *("model", "messages", "stream", "stream_options", "tools", "tool_choice", "parallel_tool_calls", "max_tokens"),
    *("temperature", "top_p", "stop", "seed", "response_format", "reasoning_effort"),
}
_MESSAGE_KEYS = {
    "system": {"role", "content"},
    "user": {"role", "content"},
    "assistant": {"role", "content", "tool_calls", "reasoning_content"},
    "tool": {"role", "content", "tool_call_id"},
}


class _GeminiRequest(BaseModel, extra="forbid"):
    """The types of Google's SDK refuse unknown names, as the service does."""

    contents: list[types.Content]
    systemInstruction: types.Content | None = None
    tools: list[types.Tool] = []
    toolConfig: types.ToolConfig | None = None
    generationConfig: types.GenerationConfig | None = None


def chat(request: Json) -> Iterator[str]:
    """The refusals of OpenAI, DashScope and Qwen's chat template together."""
    for key in sorted(request.keys() - _CHAT_KEYS):
        yield f"Unrecognized request argument supplied: {key}"
    if not 1 <= request.get("max_tokens", 1) <= MOST_OUTPUT_TOKENS:
        yield f"Range of max_tokens should be [1, {MOST_OUTPUT_TOKENS}]"
    if request.get("reasoning_effort", "low") not in ("none", "minimal", "low", "medium", "high"):
        yield "Invalid value for 'reasoning_effort'"
    if "stream_options" in request and not request.get("stream"):
        yield "The 'stream_options' parameter is only allowed when 'stream' is enabled."
    if request.keys() & {"tool_choice", "parallel_tool_calls"} and not request.get("tools"):
        yield "'tool_choice' and 'parallel_tool_calls' are only allowed when 'tools' are specified."
    if any(tool["type"] != "function" for tool in request.get("tools", [])):
        yield "Invalid value for a tool's type. Supported values are: 'function'."
    functions = [tool.get("function", {}) for tool in request.get("tools", [])]
    yield from _declarations(functions, r"[\w-]{1,64}", "parameters")
    yield from _chat_history(request["messages"])


def _chat_history(messages: list[Json]) -> Iterator[str]:
    waiting: list[str] = []
    for at, message in enumerate([*messages, {"role": "user", "content": ""}]):
        role = message["role"]
        content = message.get("content")
        if message.keys() - _MESSAGE_KEYS.get(role, set()):
            yield f"messages[{at}] has a role or a property that is unsupported"
        if role == "system" and at:
            yield "System message must be at the beginning."
        if isinstance(content, list) and (role != "user" or {each["type"] for each in content} - {"text", "image_url"}):
            yield f"Invalid 'messages[{at}].content'. Image URLs are only allowed for messages with role 'user'."
        if role == "tool":
            if message["tool_call_id"] in waiting:
                waiting.remove(message["tool_call_id"])
            else:
                yield "messages with role 'tool' must be a response to a preceeding message with 'tool_calls'"
            continue
        if waiting:
            yield "An assistant message with 'tool_calls' must be followed by tool messages responding to each"
        calls = message.get("tool_calls", [])
        waiting = [call["id"] for call in calls]
        if not calls and (content is None or "tool_calls" in message):
            yield f"Invalid 'messages[{at}]': content or tool_calls must be set"
        if any(not 0 < len(call["id"]) <= 40 or call.keys() != {"id", "type", "function"} for call in calls):
            yield f"Invalid 'messages[{at}].tool_calls'"
        if not all(_is_object(call["function"]["arguments"]) for call in calls):
            yield 'The "function.arguments" parameter of the code model must be in JSON format.'


def anthropic(request: Json) -> Iterator[str]:
    if "max_tokens" not in request:
        yield "max_tokens: Field required"
    yield from _declarations(request.get("tools", []), r"[\w-]{1,128}", "input_schema")
    contents: list[list[Json]] = [each["content"] for each in request["messages"]]
    for before, blocks in pairwise([[], *contents]):
        if not blocks or any(not each.get("text", "?").strip() for each in blocks):
            yield "text content blocks must be non-empty"
        calls = sorted(each["id"] for each in before if each["type"] == "tool_use")
        results = sorted(each["tool_use_id"] for each in blocks if each["type"] == "tool_result")
        if calls != results or any(each["type"] != "tool_result" for each in blocks[: len(calls)]):
            yield "`tool_use` ids were found without `tool_result` blocks immediately after"


def gemini(request: Json) -> Iterator[str]:
    """The refusals of Gemini 3, with those of the older models about call ids."""
    try:
        _GeminiRequest.model_validate_json(json.dumps(request))
    except ValidationError as error:
        yield f"Invalid JSON payload received. Unknown name or invalid value at {error.errors()[0]['loc']}"
        return
    config = request.get("generationConfig", {})
    if not 1 <= config.get("maxOutputTokens", 1) <= MOST_OUTPUT_TOKENS:
        yield f"maxOutputTokens: the supported range is from 1 (inclusive) to {MOST_OUTPUT_TOKENS + 1} (exclusive)"
    if not 128 <= config.get("thinkingConfig", {}).get("thinkingBudget", 128) <= 32768:
        yield "The thinking budget is invalid. This model only works in thinking mode."
    functions = [each for tool in request.get("tools", []) for each in tool["functionDeclarations"]]
    yield from _declarations(functions, r"[A-Za-z_][\w.:-]{0,63}", "parametersJsonSchema")
    if "toolConfig" in request and not functions:
        yield "Function calling config is set without function_declarations."
    yield from _gemini_history(request["contents"])


def _gemini_history(contents: list[Json]) -> Iterator[str]:
    if not contents or contents[-1]["role"] != "user":
        yield "Requests ending with a model turn are not supported."
    for before, content in pairwise([{"role": "", "parts": []}, *contents]):
        parts = content["parts"]
        if content["role"] not in ("user", "model"):
            yield "Please use a valid role: user, model."
        if not parts or {"text": ""} in parts:
            yield "Unable to submit request because it must have a text parameter."
        if _named(before, "functionCall") != _named(content, "functionResponse"):
            yield "Please ensure that the number of function response parts is equal to the number of function calls."
        calls = [each for each in parts if "functionCall" in each]
        if calls:
            if before["role"] != "user":
                yield "Please ensure that function call turn comes immediately after a user turn."
            if not calls[0].get("thoughtSignature"):
                yield "Function call is missing a thought_signature in functionCall parts."
            if any("id" in each["functionCall"] for each in calls):
                yield 'Invalid JSON payload received. Unknown name "id"'


def _named(content: Json, kind: str) -> list[tuple[str, str | None]]:
    return [(each[kind]["name"], each[kind].get("id")) for each in content["parts"] if kind in each]


def _declarations(functions: list[Json], pattern: str, schema_key: str) -> Iterator[str]:
    names = [each.get("name", "") for each in functions]
    if len(set(names)) < len(names):
        yield "Duplicate function declaration found"
    for name, function in zip(names, functions, strict=True):
        if not re.fullmatch(pattern, name, re.ASCII):
            yield f"Invalid function name {name!r}"
        if function.keys() - {"name", "description", "strict", schema_key}:
            yield f"Unknown name in the declaration of {name}"
        if function.get(schema_key, {"type": "object"}).get("type") != "object":
            yield f"Invalid schema for function {name!r}: schema must have type 'object'"


def _is_object(written: Any) -> bool:
    with suppress(ValueError, TypeError):
        return isinstance(json.loads(written), dict)
    return False
