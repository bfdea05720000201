"""What the reply side needs to know of the request: the client's own tools, its choice, and what its tools returned."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, Offer, Tool
from toolmend.mend.echoes import Echoes
from toolmend.mend.memory import Memory
from toolmend.report import Report
from toolmend.rules.provider import Rules
from toolmend.scan.lexicon import Lexicon, lexicon_for
from toolmend.scan.names import Names
from toolmend.schema.check import Checker

_LARGEST_CACHED = 64 << 10


@dataclass(eq=False)
class Plan:
    rules: Rules
    offer: Offer
    report: Report = field(default_factory=Report)
    memory: Memory = field(default_factory=Memory)
    host: str = ""
    request: bytes = b""
    results: Sequence[Any] = ()
    stored_upstream: bool = False
    disguised: bool = False  # The provider knows a tool by other names or types than the client does.
    _checkers: dict[int, Checker] = field(default_factory=dict)

    @cached_property
    def lexicon(self) -> Lexicon:
        return lexicon_for(self.rules.known, self.rules.dialects, self.rules.markerless and not self.offer.json_output)

    @cached_property
    def names(self) -> Names:
        return Names(self.offer.tools, self.lexicon.name_prefixes, lambda tool: self.checker(tool).keys)

    @cached_property
    def echoes(self) -> Echoes:
        return Echoes(self.results)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.request).digest()

    def checker(self, tool: Tool) -> Checker:
        if id(tool) not in self._checkers:
            encoded = jsonio.dumps(tool.schema)
            build = _cached_checker if len(encoded) <= _LARGEST_CACHED else _checker
            self._checkers[id(tool)] = build(encoded, self.rules.limits.depth)
        return self._checkers[id(tool)]

    def note(self, call: Call, place: str) -> list[str]:
        """Record a call's conversions and faults, and return a message for each fault."""
        where = {"place": place, "tool": call.tool.name}
        for conversion in call.conversions:
            self.report.detail("parameter_processing", **where, **vars(conversion))
        for fault in call.faults:
            self.report.detail("schema_validation", **where, path=fault.path, error=fault.message)
        return [f"{place}: {call.tool.name} at {fault.path}: {fault.message}" for fault in call.faults]


def _checker(schema: bytes, depth: int) -> Checker:
    return Checker(jsonio.loads(schema), depth)


_cached_checker = lru_cache(maxsize=512)(_checker)
