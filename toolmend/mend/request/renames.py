"""How the provider knows the client's tools: under which names, and with which form of arguments."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from toolmend import jsonio
from toolmend.calls import Tool
from toolmend.jsonio import Json
from toolmend.report import Report
from toolmend.schema.rewrite import Rewritten
from toolmend.wire.history import Field, History, Item
from toolmend.wire.protocol import WireProtocol

type Key = tuple[str, str]  # A tool's namespace, and the client's name for it.


class ToolPair(NamedTuple):
    """A tool as the model knows it, and as the client declared it."""

    shown: Tool
    own: Tool


@dataclass
class ToolRewrites:
    """`names` maps the client's names to the provider's. `originals` holds each field of a tool that was replaced.

    `custom` holds the declarations of the custom tools that the provider knows as functions.
    """

    protocol: WireProtocol | None = None
    names: dict[str, str] = field(default_factory=dict)
    forms: dict[Key, Rewritten] = field(default_factory=dict)
    originals: dict[Key, Json] = field(default_factory=dict)
    custom: dict[Key, Json] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.names or self.forms or self.custom)

    def covers(self, tool: Tool) -> bool:
        key = (tool.namespace, tool.name)
        return self._is_renamed(tool) or key in self.forms or key in self.custom

    def _is_renamed(self, tool: Tool) -> bool:
        return tool.name in self.names and (not tool.freeform or (tool.namespace, tool.name) in self.custom)

    def shown(self, tools: Iterable[Tool]) -> list[ToolPair]:
        """Each tool as the model knows it, beside the client's. A prompt may use the client's name, so that stays."""
        pairs = []
        for own in tools:
            form = self.forms.get((own.namespace, own.name))
            seen = replace(own, schema=form.schema) if form else own
            pairs.append(ToolPair(seen, own))
            if self._is_renamed(own):
                pairs.append(ToolPair(replace(seen, name=self.names[own.name]), own))
        return pairs

    def undo(self, tool: Tool, arguments: Json) -> Any:
        form = self.forms.get((tool.namespace, tool.name))
        return form.undo(arguments) if form else arguments

    def apply_to_history(self, history: History, report: Report) -> None:
        """Give past calls and results the form in which the model knows them."""
        converted = sum(self._convert(history, item) for item in history.items if item.kind == "call" and self.forms)
        renamed = sum(rename(each, self.names) for item in history.items for each in history.tool_names(item))
        if converted:
            report.repaired("schemas", history.key, f"the arguments of {converted} calls follow the rewritten schemas")
        if renamed:
            report.repaired("tool_names", history.key, f"{renamed} mentions of tools renamed")

    def _convert(self, history: History, call: Item) -> bool:
        namespace = history.namespace(call)
        form = self.forms.get((namespace, call.name))
        if not form and namespace == call.name:  # A tool with no namespace may be its own.
            form = self.forms.get(("", call.name))
        if not form or not call.arguments:
            return False
        arguments = call.arguments.get()
        with suppress(ValueError, RecursionError):
            arguments = jsonio.loads(arguments) if isinstance(arguments, str) else arguments
            if isinstance(arguments, dict) and (converted := form.apply(arguments)) != arguments:
                call.arguments.set(jsonio.text(converted) if history.arguments_as_text else converted)
                return True
        return False

    def restore_echo(self, reply: Json) -> bool:
        """Put the client's own tools and tool choice where a reply repeats them. Returns whether any differed."""
        if not ((self.originals or self.custom) and self.protocol):
            return False
        own = {new: old for old, new in self.names.items()}
        changed = sum(rename(each, own) for each in self.protocol.chosen_tools(reply))
        for function, namespace in self.protocol.functions(reply):
            name: str = function["name"]
            original = self.originals.get((namespace, own.get(name, name)), {})
            if differing := {key: value for key, value in original.items() if function.get(key, value) != value}:
                function |= differing
                changed += 1
            if custom := self.custom.get((namespace, own.get(name, name))):
                function.clear()
                function |= custom
                changed += 1
        for chosen in self.protocol.chosen_tools(reply):
            if any(chosen.get() == name for _, name in self.custom):
                chosen.holder["type"] = "custom"
        return bool(changed)


def rename(place: Field, names: dict[str, str]) -> bool:
    """Rename the tool, or the list of tools, that `place` names. Returns whether it differs."""

    def new(name: Any) -> Any:
        return names.get(name, name) if isinstance(name, str) else name

    before = place.get()
    after = [*map(new, before)] if isinstance(before, list) else new(before)
    if after != before:
        place.set(after)
    return bool(after != before)
