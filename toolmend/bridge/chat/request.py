"""Read a Chat Completions request, and write one."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

from toolmend import jsonio
from toolmend.bridge import fitting
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.losses import Losses, listed, object_at, stored_elsewhere, text_at
from toolmend.bridge.neutral import NeutralRequest, attachments, is_text, joined, parts_of, text
from toolmend.bridge.signatures import unpack
from toolmend.jsonio import Json
from toolmend.wire.chat.request import allowed, signature_of

_SAMPLING = ("temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty", "stop")
_SETTINGS = {name: name for name in (*_SAMPLING, "max_tokens", "reasoning_effort", "response_format")}
_SETTINGS["max_completion_tokens"] = "max_tokens"
# OpenAI's own, which Responses has too.
_EXTRAS = (
    *("store", "metadata", "user", "safety_identifier", "moderation", "service_tier", "verbosity"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
)
_READ = ("model", "stream", "stream_options", "messages", "tools", "tool_choice", "parallel_tool_calls", "n")


def read(document: Json, neutral: NeutralRequest) -> None:
    if document.get("n") not in (None, 1):
        raise Untranslatable("n must be 1: only one choice is translated.")
    if document.get("functions"):
        raise Untranslatable("functions is not translated: declare them in tools.")
    if document.get("data_sources"):
        raise stored_elsewhere("data_sources")
    neutral.losses.others(document, "", *_READ, *_SETTINGS, *_EXTRAS)
    neutral.extras = {name: document[name] for name in _EXTRAS if document.get(name) is not None}
    neutral.copy_settings(document, _SETTINGS)
    neutral.shows_thoughts = document.get("reasoning_effort") not in (None, "none")
    for message in listed(document.get("messages"), "messages"):
        _read_message(message, neutral)
    for tool in listed(document.get("tools"), "tools"):
        function = _function(tool)
        neutral.losses.others(tool, "tools", "type", "function")
        neutral.losses.others(function, "tools.function", "name", "description", "parameters", "strict")
        neutral.declare(function["name"], *map(function.get, ("description", "parameters", "strict")))
    choice = document.get("tool_choice") or "auto"
    names = None
    if isinstance(choice, dict):
        names = allowed(choice)
        implied = "required" if names else choice.get("type")
        choice = jsonio.child(choice, "allowed_tools").get("mode") or implied
    neutral.choose("none" if names == frozenset() else choice, names or (), offered=False)
    neutral.parallel = document.get("parallel_tool_calls") is not False


def _read_message(message: Json, neutral: NeutralRequest) -> None:
    parts = parts_of(message.get("content"), "messages.content", partial(_parts, neutral.losses))
    if message.get("role") == "tool":
        neutral.losses.others(message, "messages", "role", "content", "tool_call_id", "name")
        neutral.result(jsonio.string(message, "tool_call_id"), parts)
        return
    neutral.losses.others(message, "messages", "role", "content", "tool_calls")
    neutral.say(message.get("role"), parts)
    for call in listed(message.get("tool_calls"), "messages.tool_calls"):
        function = _function(call)
        neutral.call(jsonio.string(call, "id"), function["name"], function.get("arguments"), signature_of(call))


def _function(entry: Json) -> Json:
    if entry.get("type") not in (None, "function"):
        raise Untranslatable(f"Tools of type {jsonio.text(entry['type'])[:100]} are not translated; functions are.")
    function = object_at(entry, "function")
    text_at(function, "name", "function")
    return function


def _parts(losses: Losses, part: Json) -> list[Json]:
    kind = jsonio.string(part, "type")
    match kind:
        case "text" | "refusal":
            losses.others(part, kind, "type", kind)
            return [text(text_at(part, kind, kind))]
        case "image_url" if isinstance(part.get(kind), str):
            return [{"type": kind, kind: {"url": part[kind]}}]
        case "image_url" | "file" | "input_audio":
            losses.others(part, kind, "type", kind)
            if object_at(part, kind).get("file_id"):
                raise stored_elsewhere("A file_id")
            return [{"type": kind, kind: object_at(part, kind)}]
    losses.add(f"a part of type {kind}")
    return []


def write(neutral: NeutralRequest, model: str) -> Json:
    body: Json = {"model": model, "messages": _messages(neutral), **neutral.settings}
    if neutral.streams:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    if neutral.functions:
        body["tools"] = [{"type": "function", "function": each} for each in neutral.functions]
        if neutral.forced:
            body["tool_choice"] = {"type": "function", "function": {"name": neutral.forced}}
        elif neutral.choice != "auto":
            body["tool_choice"] = neutral.choice
        if not neutral.parallel:
            body["parallel_tool_calls"] = False
    if body.pop("top_k", None) is not None:
        neutral.losses.add("top_k")
    fit = fitting.shipped_fit("generic", model) | neutral.fit
    if "max_tokens" in body and fit.get("max_tokens_field") == "max_completion_tokens":
        body["max_completion_tokens"] = body.pop("max_tokens")
    return _with_reasoning(body, neutral, fit)


def _with_reasoning(body: Json, neutral: NeutralRequest, fit: Json) -> Json:
    if fitting.thinking_is_off(neutral) and fit.get("thinking_off"):
        body.pop("reasoning_effort", None)
        return {**body, **fit["thinking_off"]}
    effort = fitting.effort(neutral, fit.get("efforts", ()))
    if effort:
        body["reasoning_effort"] = effort
    return body


def _messages(neutral: NeutralRequest) -> list[Json]:
    messages = [{"role": "system", "content": neutral.system}] if neutral.system else []
    waiting: list[Json] = []
    for message in _in_call_order(neutral.messages):
        if message["role"] == "tool":
            waiting += attachments(message)
            messages.append(_result(message))
            continue
        if thoughts := message.get("thoughts"):
            message = message | {key: "".join(pieces) for key, pieces in thoughts.items()}
            del message["thoughts"]
        if any("extra_content" in call for call in message.get("tool_calls", ())):
            message = _with_details(message)
        if message["role"] == "user":
            message = {**message, "content": waiting + message["content"]}
        elif waiting:
            messages.append({"role": "user", "content": waiting})
        messages.append(message)
        waiting = []
    if waiting:
        messages.append({"role": "user", "content": waiting})
    return [_plain(each) for each in messages]


def _in_call_order(messages: list[Json]) -> Iterator[Json]:
    """Claude Code sends results as they finish, and many chat templates show no ids, so that only the order tells."""
    places: dict[str, int] = {}
    for role, run in groupby(messages, itemgetter("role")):
        if role == "tool":
            yield from sorted(run, key=lambda each: places.get(each["tool_call_id"], len(places)))
            continue
        for message in run:
            places = {call["id"]: at for at, call in enumerate(message.get("tool_calls", ()))}
            yield message


def _with_details(message: Json) -> Json:
    """Move the `reasoning_details` that came as a call's signature back to the message."""
    details: list[Json] = []
    calls = []
    for call in message["tool_calls"]:
        blocks = unpack(signature_of(call))
        details += blocks
        calls.append({key: value for key, value in call.items() if not (blocks and key == "extra_content")})
    if not details:
        return message
    return message | {"tool_calls": calls, "reasoning_details": details}


def _result(message: Json) -> Json:
    return {"role": "tool", "tool_call_id": message["tool_call_id"], "content": [text(result_text(message))]}


def result_text(message: Json) -> str:
    """For protocols with no flag for a failed call."""
    said = joined(message["content"])
    if message["failed"] and "error" not in said[:40].lower():
        return f"Error: {said}"
    return said


def _plain(message: Json) -> Json:
    """Every server takes text as a string, and not all take a list."""
    parts = message["content"]
    if not all(map(is_text, parts)):
        return message
    return {**message, "content": None if not parts and "tool_calls" in message else joined(parts)}
