"""Write a generateContent request. Schemas go in as they are, for the repairs to fit them."""

from contextlib import suppress
from typing import Any

from toolmend import jsonio
from toolmend.bridge import fitting
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.gemini.client_request import SETTINGS
from toolmend.bridge.losses import Losses, object_at, text_at
from toolmend.bridge.neutral import BUDGETS, NeutralRequest, attachments, inline_data, joined, text
from toolmend.bridge.signatures import is_packed
from toolmend.jsonio import Json
from toolmend.mend.request.history import NO_RESULT
from toolmend.mend.request.pairing import Pairing, split_turns
from toolmend.report import tool_name
from toolmend.wire.chat.request import ChatHistory, signature_of
from toolmend.wire.gemini import GEMINI

_MODES = {"none": "NONE", "required": "ANY"}
_MOST_THINKING = BUDGETS["high"]
_PDF = "application/pdf"
_IMAGES = {"jpg": "jpeg", "jpeg": "jpeg", "png": "png", "gif": "gif", "webp": "webp", "heic": "heic", "heif": "heif"}


def write(neutral: NeutralRequest, model: str) -> Json:
    shipped = fitting.shipped_fit("gemini", model)
    body: Json = {"contents": _contents(neutral)}
    if not body["contents"]:
        raise Untranslatable("Gemini needs a message besides the system prompt.")
    if neutral.system:
        body["systemInstruction"] = {"parts": [{"text": each["text"]} for each in neutral.system]}
    if neutral.functions:
        body["tools"] = [{"functionDeclarations": [_declaration(each, neutral) for each in neutral.functions]}]
        mode = _MODES.get(neutral.choice)
        if mode:
            names = {"allowedFunctionNames": [neutral.forced]} if neutral.forced else {}
            body["toolConfig"] = {"functionCallingConfig": {"mode": mode, **names}}
    config = _config(neutral, shipped)
    if config:
        body["generationConfig"] = config
    fitting.omit_and_cap(shipped, GEMINI, body, neutral.losses)  # Google's limits hold whatever a user's file says.
    return body


def _declaration(function: Json, neutral: NeutralRequest) -> Json:
    neutral.losses.others(function, "tools", "name", "description", "parameters")
    names = {"name": "name", "description": "description", "parameters": "parametersJsonSchema"}
    return {name: function[key] for key, name in names.items() if key in function}


def _contents(neutral: NeutralRequest) -> list[Json]:
    answers = _answers(neutral)
    placed = {id(each) for each in answers.values()}
    contents: list[Json] = []

    def add(role: str, parts: list[Json]) -> None:
        if contents and contents[-1]["role"] == role:
            contents[-1]["parts"] += parts
        elif parts:
            contents.append({"role": role, "parts": parts})

    for message in neutral.messages:
        parts = message["content"]
        if message["role"] == "assistant":
            if "thoughts" in message:
                neutral.losses.add("the text of past reasoning")
            calls = message.get("tool_calls", [])
            add("model", [_part(each, neutral.losses) for each in parts] + [_call(each, neutral) for each in calls])
            add("user", _results([(each, answers.get(id(each))) for each in calls], neutral))
        elif id(message) not in placed:
            if message["role"] == "tool":
                label = f"[Result of the tool call {message['tool_call_id']}]"
                neutral.losses.report.repaired("keep_orphans", "messages", "a result that answers no call became text")
                parts = [text(label), *parts]
            add("user", [_part(each, neutral.losses) for each in parts if each.get("text") != ""])
    return contents


def _answers(neutral: NeutralRequest) -> dict[int, Json]:
    """Each call's result. Gemini pairs them by name and order, so they are paired here, while they have their ids."""
    history = ChatHistory({"messages": neutral.messages})
    pairing = Pairing(history, split_turns(history.items), guess=True)
    for call in pairing.guessed:
        summary = f"paired with the call to {tool_name(call.name)}"
        neutral.losses.report.repaired("pair_results", "messages", summary, pairing.answers[call].id, call.id)
    return {id(call.node): result.node for call, result in pairing.answers.items()}


def _named(call: Json, neutral: NeutralRequest) -> Json:
    """Older models and some routes refuse an id, so only one that the upstream made goes back to it."""
    name = call["function"]["name"]
    if neutral.signatures.was_issued(call["id"], name):
        return {"name": name, "id": call["id"]}
    return {"name": name}


def _call(call: Json, neutral: NeutralRequest) -> Json:
    arguments: Any = call["function"]["arguments"]
    with suppress(ValueError):
        arguments = jsonio.loads(arguments or "{}")
    part: Json = {"functionCall": {**_named(call, neutral), "args": arguments}}
    signature = signature_of(call)
    if signature and not is_packed(signature):
        part["thoughtSignature"] = signature
    return part


def _results(pairs: list[tuple[Json, Json | None]], neutral: NeutralRequest) -> list[Json]:
    """A missing result is left to the repairs, unless a later one with its name would then take its place."""
    last_answered = {call["function"]["name"]: at for at, (call, result) in enumerate(pairs) if result}
    responses = []
    media = []
    for at, (call, result) in enumerate(pairs):
        name = call["function"]["name"]
        if result:
            response = {"error" if result["failed"] else "output": joined(result["content"])}
            media += [_part(each, neutral.losses) for each in attachments(result)]
        elif at < last_answered.get(name, 0):
            response = {"error": NO_RESULT}
            summary = f"the call to {tool_name(name)} got a result saying that none was recorded"
            neutral.losses.report.repaired("answer_calls", "messages", summary)
        else:
            continue
        responses.append({"functionResponse": {**_named(call, neutral), "response": response}})
    return responses + media


def _config(neutral: NeutralRequest, shipped: Json) -> Json:
    settings = neutral.settings
    # Several models refuse any penalty, even the default.
    config = {name: settings[key] for name, key in SETTINGS.items() if key in settings and key != "stop"}
    config = {name: value for name, value in config.items() if value or not name.endswith("Penalty")}
    stop = settings.get("stop")
    if stop:
        config["stopSequences"] = [stop] if isinstance(stop, str) else stop
    form = object_at(settings, "response_format")
    if form.get("type") in ("json_object", "json_schema"):
        config["responseMimeType"] = "application/json"
        described = object_at(form, "json_schema")
        neutral.losses.others(described, "json_schema", "name", "schema", "strict")
        if described.get("schema") is not None:
            config["responseJsonSchema"] = described["schema"]
    elif form.get("type") not in (None, "text"):
        raise Untranslatable(f"The response format {jsonio.text(form['type'])[:100]} is not known.")
    thinking = _thinking(neutral, neutral.fit if "thinking" in neutral.fit else shipped | neutral.fit)
    if thinking:
        config["thinkingConfig"] = thinking
    return config


def _thinking(neutral: NeutralRequest, fit: Json) -> Json:
    thinks = fit.get("thinking", "optional")
    if thinks == "never" or not fit.get("efforts"):
        return _thinking_budget(neutral, thinks)
    config: Json = {}
    level = fitting.effort(neutral, fit["efforts"])
    if level:
        config["thinkingLevel"] = level.upper()
    if neutral.shows_thoughts and not fitting.thinking_is_off(neutral):
        config["includeThoughts"] = True
    return config


def _thinking_budget(neutral: NeutralRequest, thinks: str) -> Json:
    budget = neutral.thinking_budget
    effort = jsonio.string(neutral.settings, "reasoning_effort")
    if budget is None and effort:
        budget = BUDGETS.get(effort, _MOST_THINKING + 1)
    if thinks == "never":
        if budget or neutral.shows_thoughts:
            neutral.losses.add("thinking, which this model has no setting for")
        return {}
    if budget == 0 and thinks == "always":
        neutral.losses.add("turning thinking off, which this model does not allow")
        return {}
    if budget and budget > _MOST_THINKING:
        neutral.losses.add(f"thinking past {_MOST_THINKING} tokens")
    config: Json = {}
    if budget is not None:
        config["thinkingBudget"] = min(budget, _MOST_THINKING)
    if neutral.shows_thoughts and budget != 0:
        config["includeThoughts"] = True
    return config


def _part(part: Json, losses: Losses) -> Json:
    """Nothing is fetched: a URL is passed on for the upstream to read."""
    kind = part["type"]
    body = part[kind]
    if kind == "text":
        return {"text": body}
    if kind == "input_audio":
        return _inline(f"audio/{text_at(body, 'format', kind)}", text_at(body, "data", kind))
    if body.get("detail") not in (None, "auto"):
        losses.add("an image's detail")
    source = text_at(body, "file_data" if kind == "file" else "url", kind)
    if source.startswith("data:"):
        return _inline(*inline_data(source))
    if kind == "file":
        if "://" in source:
            return {"fileData": {"mimeType": _PDF, "fileUri": source}}
        return _inline(_PDF, source)
    extension = source.partition("#")[0].partition("?")[0].rpartition(".")[2].lower()
    if extension not in _IMAGES:
        losses.add("the type of an image whose URL does not show it, which was given as JPEG")
    return {"fileData": {"mimeType": f"image/{_IMAGES.get(extension, 'jpeg')}", "fileUri": source}}


def _inline(media_type: str, data: str) -> Json:
    return {"inlineData": {"mimeType": media_type, "data": data}}
