"""The structured tool results in a request, each with the structured call that it answers.

This shares no code with toolmend, so that a mistake there cannot hide itself here.
"""

from collections.abc import Iterator
from typing import Any

from agents.streams import Json

# The name of an earlier call, and the content of the result that refers to it.
type Results = Iterator[tuple[str, Any]]


def chat(request: Json) -> Results:
    names: dict[str, str] = {}
    for message in request["messages"]:
        names |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls") or []}
        if message["role"] == "tool" and (name := names.get(message["tool_call_id"])):
            yield name, message["content"]


def responses(request: Json) -> Results:
    names: dict[tuple[str, str], str] = {}
    for item in request["input"]:
        kind = item.get("type")
        if kind in ("function_call", "custom_tool_call"):
            names[f"{kind}_output", item["call_id"]] = item["name"]
        elif name := names.get((kind, item.get("call_id"))):
            yield name, item["output"]


def anthropic(request: Json) -> Results:
    names: dict[str, str] = {}
    for message in request["messages"]:
        for block in message["content"] if isinstance(message["content"], list) else []:
            if block["type"] == "tool_use":
                names[block["id"]] = block["name"]
            elif block["type"] == "tool_result" and (name := names.get(block["tool_use_id"])):
                yield name, block.get("content")


def gemini(request: Json) -> Results:
    calls: set[tuple[str, str | None]] = set()
    for content in request["contents"]:
        for part in content["parts"]:
            call = part.get("functionCall")
            if call:
                calls.add((call["name"], call.get("id")))
            elif (result := part.get("functionResponse")) and (result["name"], result.get("id")) in calls:
                yield result["name"], result["response"]
