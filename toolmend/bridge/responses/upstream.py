"""Write a Responses request, for the models that take tools and reasoning together only there."""

from toolmend import jsonio
from toolmend.bridge import reasoning
from toolmend.bridge.chat.request import result_text
from toolmend.bridge.losses import object_at, text_at
from toolmend.bridge.neutral import NeutralRequest, is_text, joined, text
from toolmend.bridge.signatures import unpack
from toolmend.jsonio import Json
from toolmend.wire.chat.request import signature_of

_SAMPLING = ("temperature", "top_p")
_LEAST_OUTPUT = 16  # A lower limit is refused, and Claude Code tries a model with a limit of 1.


def write(neutral: NeutralRequest, model: str) -> Json:
    body: Json = {"model": model, "store": False, "include": ["reasoning.encrypted_content"]}
    if neutral.system:
        body["instructions"] = joined(neutral.system)
    body["input"] = [item for message in neutral.messages for item in _items(message, neutral)]
    if neutral.streams:
        body["stream"] = True
    return body | _tools(neutral) | _settings(neutral)


def _items(message: Json, neutral: NeutralRequest) -> list[Json]:
    if message["role"] == "user":
        return [{"role": "user", "content": [_part(each, neutral) for each in message["content"]]}]
    if message["role"] == "tool":
        return [_result(message, neutral)]
    if "thoughts" in message:
        neutral.losses.add("the text of past reasoning")
    if not all(map(is_text, message["content"])):
        neutral.losses.add("media in a message of the model's")
    calls = message.get("tool_calls", [])
    items = [block for call in calls for block in unpack(signature_of(call))]
    said = joined(message["content"])
    if said:
        items.append({"role": "assistant", "content": said})
    return items + [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in calls]


def _result(message: Json, neutral: NeutralRequest) -> Json:
    said = result_text(message)
    item = {"type": "function_call_output", "call_id": message["tool_call_id"], "output": said}
    media = [each for each in message["content"] if not is_text(each)]
    if media:
        item["output"] = [_part(each, neutral) for each in (text(said), *media)]
    return item


def _part(part: Json, neutral: NeutralRequest) -> Json:
    kind = part["type"]
    body = part[kind]
    if kind == "text":
        return {"type": "input_text", "text": body}
    if kind == "image_url":
        return {"type": "input_image", "image_url": text_at(body, "url", kind), "detail": body.get("detail", "auto")}
    if kind != "file":
        neutral.losses.add(f"a part of type {kind}")
        return {"type": "input_text", "text": "[An attachment was left out: this model cannot read it.]"}
    source = text_at(body, "file_data", kind)
    if source.startswith(("http://", "https://")):
        return {"type": "input_file", "file_url": source}
    return {"type": "input_file", "filename": jsonio.string(body, "filename") or "document.pdf", "file_data": source}


def _tools(neutral: NeutralRequest) -> Json:
    if not neutral.functions:
        return {}
    # Here, unlike elsewhere, a function is strict unless it says otherwise.
    body: Json = {"tools": [{"type": "function", "strict": False, **each} for each in neutral.functions]}
    if neutral.forced:
        body["tool_choice"] = {"type": "function", "name": neutral.forced}
    elif neutral.choice != "auto":
        body["tool_choice"] = neutral.choice
    if not neutral.parallel:
        body["parallel_tool_calls"] = False
    return body


def _settings(neutral: NeutralRequest) -> Json:
    settings = neutral.settings
    neutral.losses.others(settings, "", *_SAMPLING, "max_tokens", "reasoning_effort", "response_format")
    body = {name: settings[name] for name in _SAMPLING if name in settings}
    if isinstance(settings.get("max_tokens"), int):
        body["max_output_tokens"] = max(settings["max_tokens"], _LEAST_OUTPUT)
    effort = reasoning.effort(neutral, neutral.fit.get("efforts", ()))
    if effort:
        body["reasoning"] = {"effort": effort}
    form = object_at(settings, "response_format")
    if form:
        body["text"] = {"format": {"type": form.get("type"), **object_at(form, "json_schema")}}
    return body
