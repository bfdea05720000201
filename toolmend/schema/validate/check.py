"""Validate arguments against a client's schema, without fetching a reference or running its regular expressions."""

import threading
import weakref
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from toolmend import jsonio
from toolmend.cache import PARSED, Cache
from toolmend.calls import Fault
from toolmend.jsonio import Json
from toolmend.schema.nodes import allowed_values, listed, merged, without
from toolmend.schema.passes.keywords import infer_types, prefix_items
from toolmend.schema.passes.refs import finder
from toolmend.schema.passes.tidying import from_openapi, tidy
from toolmend.schema.validate.compiled import CompiledCheck, remembering
from toolmend.schema.walk import UNIONS, deeper_than, downward

if TYPE_CHECKING:
    from toolmend.schema.validate.faults import FaultFinder

_SMALLEST = 8192  # The bytes that a checker takes for any schema.
_MOST_BRANCHES = 256
_MOST_REFERENCES = 200_000
_BRANCHING = frozenset(("$ref", "allOf", *UNIONS))
_VALUE_KEYWORDS = (
    *("enum", "const", "pattern", "format", "minLength", "maxLength"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains"),
    *("minProperties", "maxProperties", "propertyNames", "not", "if", "then", "else"),
)


class _Unchecked(Exception):
    pass


class _Followed(threading.local):
    """How many references the check that this thread is running has followed."""

    count = 0


_followed = _Followed()
_CANNOT_TELL = (_Unchecked, RecursionError, TypeError, AttributeError, ValueError, ArithmeticError)


class Checker:
    """For one tool's schema. What cannot be checked counts as allowed. Threads may share one."""

    def __init__(self, schema: Any, depth: int = 128) -> None:
        usable = isinstance(schema, dict) and not deeper_than(schema, depth)
        self.root: Json = downward(schema, _plain) if usable else {}
        # With no cycle, a checker that leaves the cache is freed at once, and not at the next full collection.
        weak = weakref.proxy(self)
        self._compiled = CompiledCheck(
            lambda reference: weak._follow(reference), lambda value, node: weak._finder.fits(value, node)
        )
        self._find = finder(self.root)
        self._targets: dict[str, Any] = {}

    def faults(self, value: Any, node: Any = None) -> list[Fault]:
        with remembering():
            if self.accepts(value, node):
                return []
            _followed.count = 0
            try:
                return self._finder.faults(value, self.root if node is None else node)
            except _CANNOT_TELL:
                return []

    def accepts(self, value: Any, node: Any = None) -> bool:
        _followed.count = 0
        try:
            return self._compiled.check(value, self.root if node is None else node)
        except _CANNOT_TELL:
            return True

    def branches(self, node: Any) -> list[Json]:
        """The plain alternatives of `node`, through references and unions."""
        if isinstance(node, dict) and _BRANCHING.isdisjoint(node):
            return [node]
        return list(islice(self._branches(node, (), iter(range(8 * _MOST_BRANCHES))), _MOST_BRANCHES))

    @cached_property
    def keys(self) -> tuple[frozenset[str], frozenset[str]]:
        """The parameters that the schema declares, and those that it always requires."""
        branches = self.branches(self.root) or [{}]
        declared = frozenset(name for each in branches for name in jsonio.child(each, "properties"))
        return declared, frozenset(
            name for name in declared if all(name in listed(each, "required") for each in branches)
        )

    @cached_property
    def form(self) -> "Checker":
        """Checks shapes and types alone. Whether a value is in range is the application's business."""
        return Checker(form_of(self.root))

    def undeclared(self, arguments: Json) -> list[str]:
        """The keys for which the schema gives no sign of being ready."""
        open_ended = ("additionalProperties", "patternProperties")
        if any(each.get(key, False) is not False for each in self.branches(self.root) for key in open_ended):
            return []
        declared, _ = self.keys
        return [key for key in arguments if key not in declared]

    def _branches(self, node: Any, entered: tuple[str, ...], budget: Iterator[int]) -> Iterator[Json]:
        if next(budget, None) is None or node is False or len(entered) > 32:
            return
        if not isinstance(node, dict):
            yield {}
        elif isinstance(node.get("$ref"), str):
            reference = node["$ref"]
            if reference not in entered:
                for each in self._branches(self._target(reference), (*entered, reference), budget):
                    yield from self._branches(merged(each, without(node, "$ref")), (*entered, reference), budget)
        elif listed(node, "allOf"):
            first, *rest = node["allOf"]
            for each in self._branches(first, entered, budget):
                yield from self._branches(merged(each, {**node, "allOf": rest}), entered, budget)
        elif union := next((key for key in UNIONS if listed(node, key)), None):
            for option in node[union]:
                for each in self._branches(option, entered, budget):
                    yield from self._branches(merged(without(node, union), each), entered, budget)
        else:
            yield node

    def _target(self, reference: str) -> Any:
        if reference not in self._targets:
            found = self._find(reference)
            # A reference may point outside the places where subschemas sit, which are plain already.
            target = downward(found, _plain) if isinstance(found, dict) else found is not False
            self._targets.setdefault(reference, target)
        return self._targets[reference]

    def _follow(self, reference: str) -> Any:
        _followed.count += 1
        if _followed.count > _MOST_REFERENCES:
            raise _Unchecked
        return self._target(reference)

    @cached_property
    def _finder(self) -> "FaultFinder":
        from toolmend.schema.validate.faults import FaultFinder

        return FaultFinder(self._follow, self._compiled.fits)


def checker_for(schema: Any, depth: int, cache: Cache) -> Checker:
    """The same checker for the same schema, while the cache has it."""
    encoded = jsonio.dumps(schema)
    key = ("checker", encoded, depth)
    cached: Checker | None = cache.get(key)
    # Its tests take about as much room again as the schema.
    return cached or cache.put(key, Checker(jsonio.loads(encoded), depth), _SMALLEST + 2 * PARSED * len(encoded))


def form_of(schema: Json) -> Json:
    """The schema without the keywords that choose among well-formed values."""

    def loosened(node: Json) -> Json:
        typed = infer_types(node) if allowed_values(node) else node
        return without(typed, *_VALUE_KEYWORDS)

    return downward(schema, loosened)


def _plain(node: Json) -> Json:
    """Draft 2020-12 and nothing else: `$schema` would switch to a validator that runs patterns."""
    return from_openapi(prefix_items(tidy(without(node, "$schema"))))
