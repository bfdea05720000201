"""A Responses request's tools as plain functions, which have no namespace and take only objects."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from toolmend import jsonio
from toolmend.bridge.losses import listed, text_at
from toolmend.bridge.neutral import NeutralRequest
from toolmend.calls import Tool
from toolmend.jsonio import Json
from toolmend.scan.tool_names import ToolNames

ADDING_TOOLS = ("additional_tools", "tool_search_output")

SEARCH = "tool_search"  # The type of the tool that finds others, and its name as a function.

_CARRIED = ("type", "name", "description", "parameters", "strict", "format", "execution")
_ONE_STRING = {
    "type": "object",
    "properties": {"input": {"type": "string", "description": "The tool's whole input, as plain text."}},
    "required": ["input"],
}


class Toolbox:
    """A tool keeps its own name, unless it shares that with one in another namespace."""

    def __init__(self, document: Json) -> None:
        adding = (each for each in jsonio.objects(document.get("input")) if each.get("type") in ADDING_TOOLS)
        self._entries = list(_entries([document, *adding]))
        self._declared = {_key(entry, group): (entry, group) for entry, group in self._entries if _is_carried(entry)}
        uses = Counter(name for _, name in self._declared)
        self._flat: dict[tuple[str, str], str] = {}
        self._tools: dict[str, Tool] = {}
        self._searching: Tool | None = None
        for (namespace, name), (entry, _) in self._declared.items():
            flat = name
            if namespace and uses[name] > 1:
                flat = f"{namespace}__{name}"
                while flat in uses or flat in self._tools:
                    flat += "_"
            self._flat[namespace, name] = flat
            self._tools[flat] = Tool(name, None, namespace, freeform=entry.get("type") == "custom")
            if entry.get("type") == SEARCH:
                self._searching = self._tools[flat]

    def __bool__(self) -> bool:
        return bool(self._entries)

    def declare(self, neutral: NeutralRequest) -> None:
        for entry, _ in self._entries:
            if not _is_carried(entry):
                neutral.losses.add(f"the built-in tool {text_at(entry, 'type', 'tools')}")
        introduced: set[str] = set()
        for key, (entry, group) in self._declared.items():
            neutral.losses.others(entry, "tools", *_CARRIED)
            about = [jsonio.string(entry, "description")]
            if key[0] not in ("", "functions"):
                about.append(f"It is in the namespace {key[0][:64]}.")
            if key[0] not in introduced:  # Once, since a namespace may have many tools and a long description.
                about.append(jsonio.string(group, "description"))
                introduced.add(key[0])
            form = jsonio.child(entry, "format")
            if definition := jsonio.string(form, "definition"):
                neutral.losses.add("the enforcement of a custom tool's grammar, which the model is only told")
                about.append(f"`input` must match this {jsonio.string(form, 'syntax')} grammar:\n{definition}")
            schema = _ONE_STRING if entry.get("type") == "custom" else entry.get("parameters")
            neutral.declare(self._flat[key], "\n\n".join(filter(None, about)), schema, entry.get("strict"))

    def flat_name(self, reference: Json, place: str) -> str:
        """The upstream's name for the tool that a past call or a tool choice names."""
        name = text_at(reference, "name", place)
        return self._flat.get((jsonio.string(reference, "namespace"), name), name)

    def found(self, output: Json) -> str:
        """The result of a search for tools. They are declared with the others, so their names are enough."""
        names = [self._flat[_key(entry, group)] for entry, group in _entries([output]) if _is_carried(entry)]
        return f"These tools are now available: {', '.join(names)}." if names else "No tools were found."

    def tool(self, flat: str) -> Tool:
        """The tool that the upstream called. The client's own prompt may have taught it `namespace.name`."""
        return self._tools.get(flat) or self._names.resolve(flat) or Tool(flat)

    def is_search(self, tool: Tool) -> bool:
        return tool is self._searching

    @cached_property
    def _names(self) -> ToolNames:
        return ToolNames(self._tools.values())


def _entries(holders: Iterable[Json]) -> Iterator[tuple[Json, Json]]:
    """Each tool, with its namespace or an empty object."""
    for holder in holders:
        for entry in listed(holder.get("tools"), "tools"):
            if entry.get("type") == "namespace":
                text_at(entry, "name", "namespace")
                yield from ((each, entry) for each in listed(entry.get("tools"), "namespace.tools"))
            else:
                yield entry, {}


def _key(entry: Json, group: Json) -> tuple[str, str]:
    name = SEARCH if entry.get("type") == SEARCH else text_at(entry, "name", "tools")
    return jsonio.string(group, "name"), name


def _is_carried(entry: Json) -> bool:
    kind = entry.get("type", "function")
    return kind in ("function", "custom") or (kind == SEARCH and entry.get("execution") == "client")
