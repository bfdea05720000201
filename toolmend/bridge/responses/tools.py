"""A Responses request's tools as plain functions, which have no namespace and take only objects."""

from collections import Counter
from collections.abc import Iterator

from toolmend import jsonio
from toolmend.bridge.losses import listed, text_at
from toolmend.bridge.pivot import Pivot
from toolmend.calls import Tool
from toolmend.jsonio import Json
from toolmend.scan.names import Names

ADDING_TOOLS = ("additional_tools", "tool_search_output")

_ONE_STRING = {
    "type": "object",
    "properties": {"input": {"type": "string", "description": "The tool's whole input, as plain text."}},
    "required": ["input"],
}


class Toolbox:
    """A tool keeps its own name, unless it shares that with one in another namespace."""

    def __init__(self, document: Json) -> None:
        self._entries = list(_entries(document))
        self._declared = {
            (jsonio.string(group, "name"), text_at(entry, "name", "tools")): (entry, group)
            for entry, group in self._entries
            if _is_carried(entry)
        }
        uses = Counter(name for _, name in self._declared)
        self._flat: dict[tuple[str, str], str] = {}
        self._tools: dict[str, Tool] = {}
        for (namespace, name), (entry, _) in self._declared.items():
            flat = name
            if namespace and uses[name] > 1:
                flat = f"{namespace}__{name}"
                while flat in uses or flat in self._tools:
                    flat += "_"
            self._flat[namespace, name] = flat
            self._tools[flat] = Tool(name, None, namespace, freeform=entry.get("type") == "custom")

    def __bool__(self) -> bool:
        return bool(self._entries)

    def declare(self, pivot: Pivot) -> None:
        for entry, _ in self._entries:
            if not _is_carried(entry):
                pivot.losses.add(f"the built-in tool {entry['type']}")
        for key, (entry, group) in self._declared.items():
            pivot.losses.others(entry, "tools", "type", "name", "description", "parameters", "strict", "format")
            about = [jsonio.string(entry, "description")]
            if purpose := jsonio.string(group, "description"):
                about.append(f"It belongs to {group['name']}: {purpose}")
            if definition := jsonio.string(form := jsonio.child(entry, "format"), "definition"):
                pivot.losses.add("the enforcement of a custom tool's grammar, which the model is only told")
                about.append(f"`input` must match this {jsonio.string(form, 'syntax')} grammar:\n{definition}")
            schema = _ONE_STRING if entry.get("type") == "custom" else entry.get("parameters")
            pivot.declare(self._flat[key], "\n\n".join(filter(None, about)), schema, entry.get("strict"))

    def flat_name(self, reference: Json, place: str) -> str:
        """The upstream's name for the tool that a past call or a tool choice names."""
        name = text_at(reference, "name", place)
        return self._flat.get((jsonio.string(reference, "namespace"), name), name)

    def tool(self, flat: str) -> Tool:
        """The tool that the upstream called. The client's own prompt may have taught it `namespace.name`."""
        return self._tools.get(flat) or Names(self._tools.values()).resolve(flat) or Tool(flat)


def _entries(document: Json) -> Iterator[tuple[Json, Json]]:
    """Each tool, with its namespace or an empty object."""
    items = (each for each in jsonio.objects(document.get("input")) if each.get("type") in ADDING_TOOLS)
    for holder in (document, *items):
        for entry in listed(holder.get("tools"), "tools"):
            if entry.get("type") == "namespace":
                text_at(entry, "name", "namespace")
                yield from ((each, entry) for each in listed(entry.get("tools"), "namespace.tools"))
            else:
                yield entry, {}


def _is_carried(entry: Json) -> bool:
    return entry.get("type", "function") in ("function", "custom")
