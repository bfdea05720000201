"""What the reply side needs to know of the request: the client's own tools, its choice, and what its tools returned."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, Tool, ToolConfig
from toolmend.jsonio import Json
from toolmend.mend.checkers import Checkers
from toolmend.mend.echoes import Echoes, users_message
from toolmend.mend.memory import Memory
from toolmend.mend.request.renames import ToolPair, ToolRewrites
from toolmend.prompt import PromptInfo
from toolmend.report import MOST_NOTES, Kind, Report
from toolmend.rules.provider import Rules
from toolmend.scan.markers import Markers, markers_for
from toolmend.scan.tool_names import ToolNames
from toolmend.schema.rewrite import Rewritten
from toolmend.schema.validate.check import Checker
from toolmend.schema.validate.coerce import typed_call
from toolmend.wire.history import History
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.tools import ToolKind


@dataclass
class Output:
    """The JSON that the client asks for. `tool` has its schema, which is None in JSON mode.

    `rewritten` is set if the provider's schema asks for another form, which has to be changed back.
    """

    tool: Tool
    rewritten: Rewritten | None = None
    is_in_prompt: bool = False  # The provider does not enforce the schema, so we do.
    gave_way_to_tools: bool = False  # That is because it does not take the two together.


@dataclass(eq=False)
class Plan:
    """With a `protocol`, what only a reply with calls needs is read from `request` when one comes."""

    rules: Rules
    tool_config: ToolConfig
    report: Report = field(default_factory=Report)
    memory: Memory = field(default_factory=Memory)
    host: str = ""
    request: bytes = b""
    results: Sequence[Any] = ()
    stored_upstream: bool = False
    rewrites: ToolRewrites = field(default_factory=ToolRewrites)
    sent: bytes = b""  # The request as it went out, if it was changed.
    protocol: WireProtocol | None = None
    prompt_info: PromptInfo = field(default_factory=PromptInfo)
    output: Output | None = None
    enforces_choice: bool = False  # The provider got a weaker tool choice than the client's.

    @property
    def tools_rewritten(self) -> bool:
        """Whether the provider knows a tool by other names or types than the client does."""
        return bool(self.rewrites) and any(map(self.rewrites.covers, self.tool_config.tools))

    @property
    def enforces_for_provider(self) -> bool:
        """Whether we have taken over a check that the client expects of the provider."""
        return self.enforces_choice or bool(self.output and self.output.is_in_prompt)

    @cached_property
    def markers(self) -> Markers:
        if not self.tool_config.tools:
            return markers_for(self.rules.known, (), False)
        return markers_for(
            self.rules.known, self.rules.dialects, self.rules.markerless and not self.tool_config.json_output
        )

    @cached_property
    def names(self) -> ToolNames:
        """The tools as the model knows them. `own` gives the client's for each."""
        tools = self.tool_config.tools
        if self.tools_rewritten:
            tools = tuple(pair.shown for pair in self._pairs.values())
        return ToolNames(tools, self.markers.name_prefixes, self._checkers.keys)

    @cached_property
    def _pairs(self) -> dict[int, ToolPair]:
        return {id(pair.shown): pair for pair in self.rewrites.shown(self.tool_config.tools)}

    @cached_property
    def _history(self) -> History | None:
        if not self.protocol:
            return None
        return self.protocol.history_in(self.protocol.body(jsonio.loads(self.request)))

    @cached_property
    def echoes(self) -> Echoes:
        history = self._history
        if not history:
            return Echoes(self.results)
        return Echoes(history.content(item) for item in history.items if item.kind == "result")

    @cached_property
    def user_echoes(self) -> Echoes:
        if self._history:
            return Echoes(users_message(self._history))
        body = jsonio.parsed(self.request) if self.protocol else None
        return Echoes([jsonio.string(body, "input")] if isinstance(body, dict) else [])  # One string, in Responses.

    @cached_property
    def hosted_names(self) -> set[str]:
        """These tools are declared, though no call to them can be checked."""
        if not self.protocol:
            return set()
        entries = self.protocol.tool_entries(self.protocol.body(jsonio.loads(self.request)))
        hosted = [each for each in entries if each.kind is ToolKind.HOSTED]
        return {name for each in hosted for name in (each.name, str(each.node.get("name")))}

    @cached_property
    def prompt_echoes(self) -> Echoes:
        return Echoes(self.prompt_info.quotable)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.request).digest()

    @cached_property
    def _checkers(self) -> Checkers:
        return Checkers(self.rules.limits.depth, self.memory.schemas)

    def checker(self, tool: Tool) -> Checker:
        return self._checkers.of(tool)

    def own(self, tool: Tool) -> Tool:
        """The client's own form of a tool that the model knows."""
        if self.tools_rewritten and id(tool) in self._pairs:
            return self._pairs[id(tool)].own
        return tool

    def call(self, shown: Tool, arguments: Json) -> Call:
        """What the model wrote for a tool as it knows it, as a typed call to the client's own."""
        own = self.own(shown)
        depth = self.rules.limits.depth
        if own.schema is shown.schema:
            return typed_call(own, arguments, self.checker(own), depth)
        written = typed_call(shown, arguments, self.checker(shown), depth)
        call = typed_call(own, self.rewrites.undo(own, written.arguments), self.checker(own), depth)
        return replace(call, conversions=written.conversions + call.conversions)

    def note(self, call: Call, place: str) -> None:
        """Record a call's conversions, and how it still breaks its schema."""
        where = {"place": place, "tool": call.tool.name}
        for conversion in call.conversions[:MOST_NOTES]:
            self.report.detail("parameter_processing", **where, **vars(conversion))
        for fault in call.faults:
            self.report.detail("schema_validation", **where, path=fault.path, error=fault.message)
            self.report.error(f"{call.tool.name} at {fault.path}: {fault.message}", Kind.SCHEMA, place)
