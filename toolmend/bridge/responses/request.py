"""Read a Responses request, and write one."""

from functools import partial
from typing import Any

from toolmend import jsonio
from toolmend.bridge import fitting
from toolmend.bridge.chat.request import result_text
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.losses import Losses, listed, object_at, stored_elsewhere, text_at
from toolmend.bridge.neutral import NeutralRequest, is_text, joined, parts_of, text
from toolmend.bridge.responses import compaction
from toolmend.bridge.responses.tools import ADDING_TOOLS, SEARCH, Toolbox
from toolmend.bridge.signatures import unpack
from toolmend.jsonio import Json
from toolmend.wire.chat.request import signature_of

_SETTINGS = {"max_output_tokens": "max_tokens", "temperature": "temperature", "top_p": "top_p"}
_READ = ("model", "stream", "instructions", "input", "tools", "tool_choice", "parallel_tool_calls")
_OUTPUT = ("reasoning", "text", "include")
_ENCRYPTED = "reasoning.encrypted_content"
_CIPHERTEXT = "gAAAAA"
_SAMPLING = ("temperature", "top_p")
_LEAST_OUTPUT = 16  # A lower limit is refused, and Claude Code tries a model with a limit of 1.


def read(document: Json, neutral: NeutralRequest) -> None:
    for key in ("previous_response_id", "conversation", "prompt"):
        if document.get(key):
            raise stored_elsewhere(key)
    if document.get("background"):
        raise Untranslatable("background needs a server that stores responses, and toolmend stores nothing.")
    neutral.losses.others(document, "", *_READ, *_OUTPUT, *_SETTINGS)
    neutral.copy_settings(document, _SETTINGS)
    toolbox = Toolbox(document)
    toolbox.declare(neutral)
    _choose(document, toolbox, neutral)
    neutral.say("system", parts_of(document.get("instructions"), "instructions", partial(_parts, neutral.losses)))
    _output(document, neutral)
    given = document.get("input")
    if isinstance(given, str):
        given = [{"role": "user", "content": given}]
    for item in listed(given, "input"):
        _item(item, toolbox, neutral)


def _referred_to(reference: Json, neutral: NeutralRequest) -> Json:
    item_id = text_at(reference, "id", "item_reference")
    item = neutral.signatures.item(item_id)
    if not item:
        raise Untranslatable(
            f"The item_reference {item_id[:100]!r} names no item that toolmend remembers. "
            "Send `store: false`, so that the client sends the items themselves."
        )
    return item


def _item(item: Json, toolbox: Toolbox, neutral: NeutralRequest) -> None:
    kind = jsonio.string(item, "type") or ("message" if "role" in item else "item_reference")
    call_id = jsonio.string(item, "call_id")
    read_part = partial(_parts, neutral.losses)
    match kind:
        case "message":
            neutral.losses.others(item, kind, "type", "id", "status", "role", "content")
            neutral.say(item.get("role"), parts_of(item.get("content"), "message.content", read_part))
        case "function_call":
            neutral.call(call_id, toolbox.flat_name(item, kind), item.get("arguments"))
        case "custom_tool_call":
            neutral.call(call_id, toolbox.flat_name(item, kind), {"input": text_at(item, "input", kind)})
        case "function_call_output" if not call_id and item.get("name"):  # A notice from a tool that nobody called.
            label = text(f"[Output of the tool {jsonio.string(item, 'name')}]")
            neutral.say("user", [label, *parts_of(item.get("output"), f"{kind}.output", read_part)])
        case "function_call_output" | "custom_tool_call_output":
            neutral.result(call_id, parts_of(item.get("output"), f"{kind}.output", read_part))
        case "tool_search_call" if item.get("execution") == "client":
            neutral.call(call_id, SEARCH, item.get("arguments"))
        case "tool_search_output" if item.get("execution") == "client":
            neutral.result(call_id, [text(toolbox.found(item))])
        case "agent_message":
            neutral.losses.add("the role of another agent's message, which was sent as the user's")
            neutral.say("user", parts_of(item.get("content"), f"{kind}.content", read_part))
        case "reasoning":
            parts = jsonio.objects(item.get("content")) or jsonio.objects(item.get("summary"))
            thought = "\n\n".join(jsonio.string(each, "text") for each in parts)
            neutral.think(thought, jsonio.string(item, "encrypted_content"))
        case "item_reference":
            _item(_referred_to(item, neutral), toolbox, neutral)
        case "compaction":
            neutral.summary(compaction.decode(jsonio.string(item, "encrypted_content")))
        case "compaction_trigger":
            compaction.ask_for_summary(neutral)
        case _ if kind not in ADDING_TOOLS:
            neutral.losses.add(f"an input item of type {kind}")


def _parts(losses: Losses, part: Json) -> list[Json]:
    if part.get("file_id"):
        raise stored_elsewhere("A file_id")
    kind = jsonio.string(part, "type")
    match kind:
        case "input_text" | "output_text" | "text":
            losses.others(part, kind, "type", "text")
            return [text(text_at(part, "text", kind))]
        case "refusal":
            return [text(text_at(part, "refusal", kind))]
        case "input_image":
            if part.get("detail") not in (None, "auto", "low", "high"):
                losses.add("an image's detail")
            detail = {"detail": part["detail"]} if part.get("detail") in ("low", "high") else {}
            return [{"type": "image_url", "image_url": {"url": text_at(part, "image_url", kind), **detail}}]
        case "input_file":
            source = jsonio.string(part, "file_url") or text_at(part, "file_data", kind)
            name = jsonio.string(part, "filename") or "document.pdf"
            return [{"type": "file", "file": {"filename": name, "file_data": source}}]
        case "encrypted_content":
            # Codex puts a sub-agent's task here as the model wrote it. Only OpenAI's own models encrypt it.
            if (task := text_at(part, kind, kind)).startswith(_CIPHERTEXT):
                raise Untranslatable("A message is encrypted for OpenAI's models, and no other can read it.")
            return [text(task)]
        case "input_audio":
            return [{"type": kind, kind: object_at(part, kind)}]
    losses.add(f"a part of type {kind}")
    return []


def _choose(document: Json, toolbox: Toolbox, neutral: NeutralRequest) -> None:
    choice: Any = document.get("tool_choice") or "auto"
    named: list[Json] = []
    if isinstance(choice, dict) and choice.get("type") == "allowed_tools":
        named = listed(choice.get("tools"), "tool_choice.tools")
        choice = choice.get("mode", "auto")
        named = [each for each in named if "name" in each]
        choice = choice if named else "none"
    elif isinstance(choice, dict) and "name" in choice:
        named = [choice]
        choice = "required"
    neutral.choose(choice, [toolbox.flat_name(each, "tool_choice") for each in named], offered=bool(toolbox))
    neutral.parallel = document.get("parallel_tool_calls") is not False


def _output(document: Json, neutral: NeutralRequest) -> None:
    reasoning = object_at(document, "reasoning")
    config = object_at(document, "text")
    neutral.losses.others(reasoning, "reasoning", "effort", "summary")
    neutral.losses.others(config, "text", "format")
    neutral.copy_settings(reasoning, {"effort": "reasoning_effort"})
    included = document["include"] if isinstance(document.get("include"), list) else []
    neutral.losses.others(dict.fromkeys(map(str, included), True), "include", _ENCRYPTED)
    neutral.keeps_thoughts = bool(reasoning) or _ENCRYPTED in included
    neutral.shows_thoughts = reasoning.get("summary") not in (None, "none")
    form = dict(object_at(config, "format"))
    if (kind := form.pop("type", "text")) != "text":
        response_format: Json = {"type": kind}
        if form:
            response_format["json_schema"] = form
        neutral.settings["response_format"] = response_format


def write(neutral: NeutralRequest, model: str) -> Json:
    body: Json = {"model": model, "store": False, "include": ["reasoning.encrypted_content"]}
    if neutral.system:
        body["instructions"] = joined(neutral.system)
    body["input"] = [item for message in neutral.messages for item in _written_items(message, neutral)]
    if neutral.streams:
        body["stream"] = True
    body |= _tools(neutral) | _settings(neutral)
    if verbosity := neutral.extras.pop("verbosity", None):
        body.setdefault("text", {})["verbosity"] = verbosity
    body |= neutral.extras
    neutral.extras.clear()
    return body


def _written_items(message: Json, neutral: NeutralRequest) -> list[Json]:
    if message["role"] in ("user", "system"):
        return [{"role": message["role"], "content": [_written_part(each, neutral) for each in message["content"]]}]
    if message["role"] == "tool":
        return [_result(message, neutral)]
    if "thoughts" in message:
        neutral.losses.add("the text of past reasoning")
    if not all(map(is_text, message["content"])):
        neutral.losses.add("media in a message of the model's")
    calls = message.get("tool_calls", [])
    items = [block for call in calls for block in unpack(signature_of(call), "reasoning")]
    said = joined(message["content"])
    if said:
        items.append({"role": "assistant", "content": said})
    return items + [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in calls]


def _result(message: Json, neutral: NeutralRequest) -> Json:
    said = result_text(message)
    item = {"type": "function_call_output", "call_id": message["tool_call_id"], "output": said}
    media = [each for each in message["content"] if not is_text(each)]
    if media:
        item["output"] = [_written_part(each, neutral) for each in (text(said), *media)]
    return item


def _written_part(part: Json, neutral: NeutralRequest) -> Json:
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
    effort = fitting.effort(neutral, neutral.fit.get("efforts", ()))
    if effort:
        body["reasoning"] = {"effort": effort}
    form = object_at(settings, "response_format")
    if form:
        body["text"] = {"format": {"type": form.get("type"), **object_at(form, "json_schema")}}
    return body
