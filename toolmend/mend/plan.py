"""What the reply side needs to know of the request: the client's own tools, its choice, and what its tools returned."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, Offer, Tool
from toolmend.jsonio import Json
from toolmend.mend.echoes import Echoes
from toolmend.mend.memory import Memory
from toolmend.mend.request.renames import ToolRewrites
from toolmend.prompt import Told
from toolmend.report import MOST_NOTES, Report
from toolmend.rules.provider import Rules
from toolmend.scan.markers import Markers, markers_for
from toolmend.scan.tool_names import ToolNames
from toolmend.schema.validate.check import Checker, checker_for
from toolmend.schema.validate.coerce import typed_call
from toolmend.wire.protocol import WireProtocol

# How an integer past 64 bits is written once it has become a float.
_ROUNDED = re.compile(rb"e\+?[0-9]{2,3}[,\]}]")


@dataclass(eq=False)
class Plan:
    """With a `protocol`, what only a reply with calls needs is read from `request` when one comes."""

    rules: Rules
    offer: Offer
    report: Report = field(default_factory=Report)
    memory: Memory = field(default_factory=Memory)
    host: str = ""
    request: bytes = b""
    results: Sequence[Any] = ()
    stored_upstream: bool = False
    tools_rewritten: bool = False  # The provider knows a tool by other names or types than the client does.
    rewrites: ToolRewrites = field(default_factory=ToolRewrites)
    sent: bytes = b""  # The request as it went out, if it was changed.
    protocol: WireProtocol | None = None
    told: Told = field(default_factory=Told)
    _checkers: dict[int, Checker] = field(default_factory=dict)

    @cached_property
    def markers(self) -> Markers:
        return markers_for(self.rules.known, self.rules.dialects, self.rules.markerless and not self.offer.json_output)

    @cached_property
    def names(self) -> ToolNames:
        """The tools as the model knows them. `own` gives the client's for each."""
        tools = [shown for shown, _ in self._pairs.values()] if self.tools_rewritten else self.offer.tools
        return ToolNames(tools, self.markers.name_prefixes, lambda tool: self.checker(tool).keys)

    @cached_property
    def _pairs(self) -> dict[int, tuple[Tool, Tool]]:
        return {id(shown): (shown, own) for shown, own in self.rewrites.shown(self.offer.tools)}

    @cached_property
    def echoes(self) -> Echoes:
        if not self.protocol or not (history := self.protocol.history_in(self._reread(self.protocol))):
            return Echoes(self.results)
        return Echoes(history.content(item) for item in history.items if item.kind == "result")

    @cached_property
    def prompt_echoes(self) -> Echoes:
        return Echoes(self.told.quotable)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.request).digest()

    def let_go(self) -> None:
        """The reply is over. `names` refers back to this, which would keep the request until the next collection."""
        vars(self).pop("names", None)

    def checker(self, tool: Tool) -> Checker:
        if id(tool) not in self._checkers:
            self._checkers[id(tool)] = checker_for(self._exact_schema(tool), self.rules.limits.depth)
        return self._checkers[id(tool)]

    def _exact_schema(self, tool: Tool) -> Any:
        """A request that needed no repair was only skimmed."""
        if self.protocol and not self.sent and _ROUNDED.search(jsonio.dumps(tool.schema)):
            return self._exact_schemas.get(id(tool), tool.schema)
        return tool.schema

    @cached_property
    def _exact_schemas(self) -> dict[int, Any]:
        exact = self.protocol.offer(self._reread(self.protocol)).tools if self.protocol else ()
        return {id(skimmed): tool.schema for skimmed, tool in zip(self.offer.tools, exact, strict=False)}

    def _reread(self, protocol: WireProtocol) -> Json:
        return protocol.body(jsonio.loads(self.request))

    def own(self, tool: Tool) -> Tool:
        return self._pairs.get(id(tool), (tool, tool))[1] if self.tools_rewritten else tool

    def call(self, shown: Tool, arguments: Json) -> Call:
        """What the model wrote for a tool as it knows it, as a typed call to the client's own."""
        own, depth = self.own(shown), self.rules.limits.depth
        if own.schema is shown.schema:
            return typed_call(own, arguments, self.checker(own), depth)
        written = typed_call(shown, arguments, self.checker(shown), depth)
        call = typed_call(own, self.rewrites.undo(own, written.arguments), self.checker(own), depth)
        return replace(call, conversions=written.conversions + call.conversions)

    def note(self, call: Call, place: str) -> list[str]:
        """Record a call's conversions and faults, and return a message for each fault."""
        where = {"place": place, "tool": call.tool.name}
        for conversion in call.conversions[:MOST_NOTES]:
            self.report.detail("parameter_processing", **where, **vars(conversion))
        for fault in call.faults:
            self.report.detail("schema_validation", **where, path=fault.path, error=fault.message)
        return [f"{place}: {call.tool.name} at {fault.path}: {fault.message}" for fault in call.faults]
