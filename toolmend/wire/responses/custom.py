"""Custom tools, which take plain text, as functions with one string parameter."""

from contextlib import suppress
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.tools import ToolEntry

_INPUT = {"type": "string", "description": "The tool's whole input, as plain text."}


def declare_as_function(entry: ToolEntry) -> None:
    """A grammar cannot be enforced in a function, so the description tells of it."""
    tool = entry.node
    form = jsonio.child(tool, "format")
    about = [jsonio.string(tool, "description")]
    if definition := jsonio.string(form, "definition"):
        about.append(f"`input` must match this {jsonio.string(form, 'syntax')} grammar:\n{definition}")
    tool.pop("format", None)
    tool["type"] = "function"
    tool["description"] = "\n\n".join(filter(None, about))
    tool["parameters"] = {"type": "object", "properties": {"input": dict(_INPUT)}, "required": ["input"]}


def uses_as_functions(body: Json) -> int:
    """Change the past calls and results of custom tools, and the tool choice. Returns how many there were."""
    choice = jsonio.child(body, "tool_choice")
    chosen = [each for each in (choice, *jsonio.objects(choice.get("tools"))) if each.get("type") == "custom"]
    for each in chosen:
        each["type"] = "function"
    kinds = ("custom_tool_call", "custom_tool_call_output")
    items = [each for each in jsonio.objects(body.get("input")) if each.get("type") in kinds]
    for item in items:
        item.pop("id", None)  # Its prefix names the old type.
        if item["type"] == "custom_tool_call":
            item["arguments"] = jsonio.text({"input": item.pop("input", "")})
        item["type"] = item["type"].replace("custom_tool_call", "function_call")
    return len(chosen) + len(items)


def as_custom_call(call: Json) -> Json | None:
    """The item that the client expects for a function call, or None unless its arguments are exactly one string."""
    text = _only_string(call["arguments"])
    if text is None:
        return None
    kept = {key: value for key, value in call.items() if key != "arguments"}
    return {**kept, "type": "custom_tool_call", "id": f"ctc_{str(call['id']).removeprefix('fc_')}", "input": text}


def _only_string(arguments: Any) -> str | None:
    with suppress(ValueError, TypeError, AttributeError):
        (value,) = jsonio.loads(arguments).values()
        if isinstance(value, str):
            return value
    return None
