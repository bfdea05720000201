"""The tools of a request, as each protocol's walker finds them."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json

_LISTS = ("tools", "functionDeclarations", "function_declarations")


class ToolKind(Enum):
    FUNCTION = auto()  # The client defines it and runs it.
    FIXED = auto()  # The client runs it, but its name and its input cannot be rewritten.
    HOSTED = auto()  # Only the provider could run it or deliver its call.


@dataclass(slots=True)
class ToolEntry:
    """`node` is the object that declares the tool. A hosted tool goes by the name of its type."""

    kind: ToolKind
    name: str
    node: Json
    namespace: str = ""


@dataclass(slots=True)
class Declaration:
    """A tool's schema, in JSON Schema's spelling, and the place that a rewritten one takes.

    Gemini has two fields for it. `full_json_schema` says which this is, and `other_key` names the other. `tool` is the
    object that has `strict`, if that is not the schema's `holder`.
    """

    name: str
    schema: Json
    holder: Json
    key: str
    full_json_schema: bool = False
    other_key: str = ""
    namespace: str = ""
    tool: Json | None = None
    takes_any_root: bool = False  # A tool's arguments are an object, but an answer may be a list or a string.

    @property
    def strict_holder(self) -> Json:
        return self.tool or self.holder


def forces_call(choice: Any) -> bool:
    """For a `tool_choice` in the form of Chat Completions, Responses or Messages."""
    if not isinstance(choice, dict):
        return choice in ("required", "any")
    if choice.get("type") == "allowed_tools":
        return (jsonio.child(choice, "allowed_tools") or choice).get("mode") == "required"
    return "function" in choice or choice.get("type") not in (None, "auto", "none")


def remove_tools(holder: Json, nodes: set[int]) -> bool:
    """Take out the tools whose nodes have these `id()`s, and any group that this empties.

    Returns whether `holder` is such a group.
    """
    for key in _LISTS:
        tools = holder.get(key)
        if isinstance(tools, list) and tools:
            holder[key] = [each for each in tools if not (isinstance(each, dict) and _goes(each, nodes))]
            return not holder[key] and (key == "tools" or len(holder) == 1)
    return False


def _goes(tool: Json, nodes: set[int]) -> bool:
    return id(tool) in nodes or id(tool.get("function")) in nodes or remove_tools(tool, nodes)
