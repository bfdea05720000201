"""Write a Messages request."""

from contextlib import suppress
from typing import Any

from toolmend import jsonio
from toolmend.bridge import fitting
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.losses import Losses, object_at, text_at
from toolmend.bridge.neutral import BUDGETS, NeutralRequest, inline_data, text
from toolmend.bridge.signatures import unpack
from toolmend.jsonio import Json
from toolmend.wire.anthropic import ANTHROPIC, events
from toolmend.wire.chat.request import signature_of

THINKING_BLOCKS = ("thinking", "redacted_thinking")

_SAMPLING = ("temperature", "top_p", "top_k")
_CHOICES = {"auto": "auto", "none": "none", "required": "any"}
_LEAST_BUDGET = 1024


def write(neutral: NeutralRequest, model: str) -> Json:
    shipped = fitting.shipped_fit("anthropic", model)
    fit = shipped | neutral.fit
    body: Json = {"model": model, "messages": _messages(neutral)}
    if not body["messages"]:
        raise Untranslatable("Anthropic's Messages need a message besides the system prompt.")
    form = object_at(neutral.settings, "response_format")
    schema = object_at(form, "json_schema").get("schema")
    system = _blocks(neutral.system, neutral.losses)
    if not schema and form.get("type") not in (None, "text"):
        neutral.losses.add("JSON output with no schema, which is asked for in the system prompt")
        system.append(text("Answer with one JSON object and nothing else."))
    if system:
        body["system"] = system
    if neutral.streams:
        body["stream"] = True
    body |= _tools(neutral) | _settings(neutral, fit)
    fitting.omit_and_cap(fit, ANTHROPIC, body, neutral.losses)
    _think(body, neutral, fit)
    if schema:
        body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": schema}
    _fit_sampling(body, neutral.losses)
    return body


def _messages(neutral: NeutralRequest) -> list[Json]:
    messages: list[Json] = []
    for message in neutral.messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        blocks = _blocks(message["content"], neutral.losses)
        if message["role"] == "tool":
            result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": blocks}
            blocks = [result | {"is_error": True} if message["failed"] else result]
        if "thoughts" in message:
            neutral.losses.add("the text of past reasoning")
        if calls := message.get("tool_calls"):
            thinking = [block for call in calls for block in unpack(signature_of(call), *THINKING_BLOCKS)]
            blocks = [*thinking, *blocks, *map(_call, calls)]
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})
    return messages


def _call(call: Json) -> Json:
    arguments: Any = call["function"]["arguments"]
    with suppress(ValueError):
        arguments = jsonio.loads(arguments or "{}")
    return events.tool_use(call["id"], call["function"]["name"], arguments)


def _blocks(parts: list[Json], losses: Losses) -> list[Json]:
    """A blank text block is refused."""
    return [_block(part, losses) for part in parts if part.get("text", "?").strip()]


def _block(part: Json, losses: Losses) -> Json:
    kind = part["type"]
    if kind == "text":
        return part
    if kind == "image_url":
        return {"type": "image", "source": _source(text_at(part[kind], "url", kind))}
    if kind == "file":
        return {"type": "document", "source": _source(text_at(part[kind], "file_data", kind))}
    losses.add(f"a part of type {kind}")
    return text("[An attachment was left out: this model cannot read it.]")


def _source(url: str) -> Json:
    if url.startswith("data:"):
        media_type, data = inline_data(url)
        return {"type": "base64", "media_type": media_type, "data": data}
    if "://" in url:
        return {"type": "url", "url": url}
    return {"type": "base64", "media_type": "application/pdf", "data": url}


def _tools(neutral: NeutralRequest) -> Json:
    if not neutral.functions:
        return {}
    choice: Json = {"type": _CHOICES[neutral.choice]}
    if neutral.forced:
        choice = {"type": "tool", "name": neutral.forced}
    if not neutral.parallel and neutral.choice != "none":
        choice["disable_parallel_tool_use"] = True
    # The other providers cache a prompt unasked, so their clients mark nothing. A loop of calls repeats it each turn.
    body: Json = {"tools": [*map(_declaration, neutral.functions)], "cache_control": {"type": "ephemeral"}}
    if choice != {"type": "auto"}:
        body["tool_choice"] = choice
    return body


def _declaration(function: Json) -> Json:
    declared = {key: value for key, value in function.items() if key != "parameters"}
    return declared | {"input_schema": function.get("parameters") or {"type": "object", "properties": {}}}


def _settings(neutral: NeutralRequest, fit: Json) -> Json:
    settings = neutral.settings
    neutral.losses.others(settings, "", *_SAMPLING, "max_tokens", "stop", "reasoning_effort", "response_format")
    body = {name: settings[name] for name in _SAMPLING if name in settings}
    body["max_tokens"] = settings.get("max_tokens", fit["max_tokens"])  # It must be given.
    if stop := settings.get("stop"):
        body["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    return body


def _think(body: Json, neutral: NeutralRequest, fit: Json) -> None:
    """A model that lists `efforts` decides for itself how long to think, and any other takes a budget."""
    thinks = fit.get("thinking", "optional")
    is_off = fitting.thinking_is_off(neutral)
    if is_off and thinks != "always":
        body["thinking"] = {"type": "disabled"}
        return
    asked = neutral.thinking_budget or neutral.settings.get("reasoning_effort") or neutral.shows_thoughts
    if not asked and not is_off:
        return
    if thinks == "never":
        neutral.losses.add("thinking, which this model has no setting for")
    elif fit.get("efforts"):
        body["thinking"] = {"type": "adaptive"}
        if neutral.shows_thoughts:
            body["thinking"]["display"] = "summarized"
        if effort := fitting.effort(neutral, fit["efforts"]):
            body["output_config"] = {"effort": effort}
    else:
        _give_budget(body, neutral)


def _give_budget(body: Json, neutral: NeutralRequest) -> None:
    """The budget counts towards the output limit, and must be less."""
    effort = jsonio.string(neutral.settings, "reasoning_effort") or "medium"
    budget = max(_LEAST_BUDGET, neutral.thinking_budget or BUDGETS.get(effort, BUDGETS["high"]))
    limit = body.get("max_tokens")
    if not isinstance(limit, int):
        raise Untranslatable("The limit on output tokens must be a whole number.")
    if limit <= _LEAST_BUDGET:
        raise Untranslatable(f"This model thinks only with a limit of more than {_LEAST_BUDGET} output tokens.")
    if budget >= limit:
        budget = max(_LEAST_BUDGET, limit // 2)
        neutral.losses.add("the thinking budget, which was lowered to leave room for an answer")
    body["thinking"] = {"type": "enabled", "budget_tokens": budget}


def _fit_sampling(body: Json, losses: Losses) -> None:
    """A model that thinks takes no sampling settings. Any other takes a temperature up to 1, or else top_p."""
    refused: tuple[str, ...] = ()
    if jsonio.child(body, "thinking").get("type") in ("enabled", "adaptive"):
        refused = _SAMPLING
    elif "temperature" in body:
        refused = ("top_p",)
    for name in refused:
        if body.pop(name, None) is not None:
            losses.add(name)
    if isinstance(body.get("temperature"), int | float) and body["temperature"] > 1:
        losses.add("a temperature above 1")
        body["temperature"] = 1
