"""The tools of a Messages request: those that it lists, as changed by blocks in the conversation."""

from collections.abc import Iterator

from toolmend import jsonio
from toolmend.bridge.losses import listed, object_at, text_at
from toolmend.bridge.neutral import NeutralRequest
from toolmend.jsonio import Json

CHANGES = ("tool_addition", "tool_removal")
_CHOICES = {"": "auto", "any": "required", "tool": "required"}


def read(document: Json, neutral: NeutralRequest) -> None:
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
            if block.get("type") in CHANGES:
                yield block
            elif block.get("type") == "compaction":
                yield from listed(block.get("tool_changes"), "compaction.tool_changes")
