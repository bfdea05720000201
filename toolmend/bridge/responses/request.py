"""Read a Responses request."""

from functools import partial
from typing import Any

from toolmend import jsonio
from toolmend.bridge import compaction
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.losses import Losses, listed, object_at, stored_elsewhere, text_at
from toolmend.bridge.neutral import NeutralRequest, parts_of, text
from toolmend.bridge.responses.tools import ADDING_TOOLS, SEARCH, Toolbox
from toolmend.jsonio import Json

_SETTINGS = {"max_output_tokens": "max_tokens", "temperature": "temperature", "top_p": "top_p"}
_READ = ("model", "stream", "instructions", "input", "tools", "tool_choice", "parallel_tool_calls")
_OUTPUT = ("reasoning", "text", "include")
_ENCRYPTED = "reasoning.encrypted_content"
_CIPHERTEXT = "gAAAAA"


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
            compaction.add_summary(compaction.decode(jsonio.string(item, "encrypted_content")), neutral)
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
