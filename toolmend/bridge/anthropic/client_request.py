"""Read a Messages request."""

from collections.abc import Iterator
from functools import partial

from toolmend import jsonio
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.losses import Losses, listed, object_at, stored_elsewhere, text_at
from toolmend.bridge.neutral import NeutralRequest, parts_of, text
from toolmend.jsonio import Json

_SETTINGS = {name: name for name in ("max_tokens", "temperature", "top_p", "top_k")} | {"stop_sequences": "stop"}
_READ = ("model", "stream", "system", "messages", "tools", "tool_choice", "thinking", "output_config", "output_format")
_BILLING = "x-anthropic-billing-header:"
_CHANGES = ("tool_addition", "tool_removal")
_CHOICES = {"": "auto", "any": "required", "tool": "required"}


def read(document: Json, neutral: NeutralRequest) -> None:
    losses = neutral.losses
    losses.others(document, "", *_READ, *_SETTINGS)
    neutral.copy_settings(document, _SETTINGS)
    if not isinstance(neutral.settings.get("stop", []), list):
        raise Untranslatable("stop_sequences must be a list of strings.")
    system = parts_of(document.get("system"), "system", partial(_parts, losses))
    if system and (line := system[0].get("text", "")).startswith(_BILLING) and "\n" not in line.strip():
        losses.add("Claude Code's billing line, which would spoil the upstream's prompt cache")
        del system[0]
    neutral.say("system", system)
    for message in listed(document.get("messages"), "messages"):
        losses.others(message, "messages", "role", "content")
        content = message.get("content")
        if isinstance(content, str):
            content = [text(content)]
        for block in listed(content, "messages.content"):
            _block(message.get("role"), block, neutral)
    _tools(document, neutral)
    _output(document, neutral)


def _block(role: object, block: Json, neutral: NeutralRequest) -> None:
    losses = neutral.losses
    match block.get("type"):
        case "tool_use":
            losses.others(block, "tool_use", "type", "id", "name", "input")
            neutral.call(jsonio.string(block, "id"), text_at(block, "name", "tool_use"), block.get("input"))
        case "tool_result":
            losses.others(block, "tool_result", "type", "tool_use_id", "content", "is_error")
            parts = parts_of(block.get("content"), "tool_result.content", partial(_parts, losses))
            neutral.result(jsonio.string(block, "tool_use_id"), parts, failed=block.get("is_error") is True)
        case "thinking":
            neutral.think(jsonio.string(block, "thinking"), jsonio.string(block, "signature"))
        case "compaction" if jsonio.string(block, "content"):  # The API ignores all that stands before it.
            neutral.messages.clear()
            neutral.summary(block["content"])
        case kind if kind not in ("compaction", *_CHANGES):
            neutral.say(role, _parts(losses, block))


def _parts(losses: Losses, block: Json) -> list[Json]:
    kind = jsonio.string(block, "type")
    losses.others(block, kind, "type", "text", "source", "title", "context", "content", "tool_name")
    if kind == "text":
        return [text(text_at(block, "text", kind))]
    source = jsonio.child(block, "source")
    inner = partial(parts_of, place=f"{kind}.content", read=partial(_parts, losses))
    heading = [text(each) for key in ("title", "source", "context") if (each := jsonio.string(block, key))]
    match kind, source.get("type"):
        case "image", _:
            return [{"type": "image_url", "image_url": {"url": _url(source)}}]
        case "document", "text":
            return [*heading, text(text_at(source, "data", "source"))]
        case "document", "content":
            return [*heading, *inner(source.get("content"))]
        case "document", _:
            return [*heading, {"type": "file", "file": {"filename": "document.pdf", "file_data": _url(source)}}]
        case "search_result", _:
            return [*heading, *inner(block.get("content"))]
        case "tool_reference", _:
            return [text(f"The tool {jsonio.string(block, 'tool_name')} is now available.")]
    losses.add(f"a block of type {kind}")
    return []


def _url(source: Json) -> str:
    if source.get("type") == "file":
        raise stored_elsewhere("A file_id")
    if source.get("type") == "url":
        return text_at(source, "url", "source")
    return f"data:{text_at(source, 'media_type', 'source')};base64,{text_at(source, 'data', 'source')}"


def _output(document: Json, neutral: NeutralRequest) -> None:
    config = object_at(document, "output_config")
    thinking = object_at(document, "thinking")
    neutral.losses.others(config, "output_config", "effort", "format")
    neutral.losses.others(thinking, "thinking", "type", "budget_tokens", "display")
    if form := object_at(config, "format") or object_at(document, "output_format"):
        if not isinstance(schema := form.get("schema"), dict):
            raise Untranslatable("output_config.format.schema must be an object.")
        neutral.ask_for_json(schema)
    if thinking.get("type") == "disabled":
        neutral.thinking_budget = 0
        return
    neutral.keeps_thoughts = bool(thinking)
    neutral.shows_thoughts = bool(thinking) and thinking.get("display") != "omitted"
    if isinstance(budget := thinking.get("budget_tokens"), int):
        neutral.thinking_budget = budget
    if (effort := jsonio.string(config, "effort")) in ("xhigh", "max"):
        neutral.losses.add(f"the effort {effort}, which became high")
        effort = "high"
    if effort:
        neutral.settings["reasoning_effort"] = effort


def _tools(document: Json, neutral: NeutralRequest) -> None:
    tools = _in_effect(document, neutral)
    for tool in tools:
        if tool.get("type") in (None, "custom"):
            neutral.losses.others(tool, "tools", "type", "name", "description", "input_schema", "strict")
            neutral.declare(text_at(tool, "name", "tools"), *map(tool.get, ("description", "input_schema", "strict")))
        else:
            neutral.losses.add(f"the built-in tool {text_at(tool, 'type', 'tools')}")
    choice = object_at(document, "tool_choice")
    kind = jsonio.string(choice, "type")
    names = [text_at(choice, "name", "tool_choice")] if kind == "tool" else []
    neutral.choose(_CHOICES.get(kind, kind), names, offered=bool(tools))
    neutral.parallel = choice.get("disable_parallel_tool_use") is not True


def _in_effect(document: Json, neutral: NeutralRequest) -> list[Json]:
    """The tools that the request lists, as changed by blocks in the conversation."""
    defined: dict[str, Json] = {}
    removed: set[str] = set()
    for change in _changes(document):
        tool = object_at(change, "tool")
        if tool.get("type") == "tool_definition":
            definition = object_at(tool, "definition")
            name = jsonio.string(definition, "name")
            defined[name] = definition
        elif tool.get("type") == "tool_reference":
            name = text_at(tool, "name", "tool_reference")
        else:
            neutral.losses.add(f"a change to a tool of type {jsonio.string(tool, 'type')}")
            continue
        if change.get("type") == "tool_removal":
            removed.add(name)
        else:
            removed.discard(name)
    kept = [each for each in listed(document.get("tools"), "tools") if jsonio.string(each, "name") not in defined]
    return [each for each in (*kept, *defined.values()) if jsonio.string(each, "name") not in removed]


def _changes(document: Json) -> Iterator[Json]:
    for message in listed(document.get("messages"), "messages"):
        for block in jsonio.objects(message.get("content")):
            if block.get("type") in _CHANGES:
                yield block
            elif block.get("type") == "compaction":
                yield from listed(block.get("tool_changes"), "compaction.tool_changes")
