"""Local references. Nothing is ever fetched: a reference that leads elsewhere, or nowhere, allows any value."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.nodes import listed, merged, noted, options, types, without
from toolmend.schema.traces import Traces
from toolmend.schema.walk import DEFINITIONS, SUBSCHEMAS, UNIONS, children, everywhere, map_children

MOST_NODES = 20_000
MOST_INLINED_BYTES = 256 << 10
_MOST_NESTED_REFERENCES = 24
_LONGEST_NOTE = 200
_TO_DEFS = re.compile(r"#(?:/\$defs/[^/]+)?")
_TO_ANY_DEFINITION = re.compile(r"#(?:/(?:\$defs|definitions)/[^/]+)?")
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)
_INSIDE = SUBSCHEMAS - {*DEFINITIONS}


def finder(root: Json) -> Callable[[str], Any]:
    """Gives what a reference leads to, or None. It looks inside `root` only, and fetches nothing."""

    @cache
    def resolver(by_pointer: bool) -> Any:
        # Most tools have no references, and start-up is quicker without this library.
        from referencing import Registry
        from referencing.jsonschema import DRAFT202012

        registry = Registry().with_resource("", DRAFT202012.create_resource(root))
        with suppress(*_MALFORMED):
            if by_pointer:
                return registry.resolver()
            # An anchor or an id takes a search of the whole schema, which is done once.
            return registry.crawl().resolver(jsonio.string(root, "$id").rstrip("#"))
        return None

    @cache
    def find(reference: str) -> Any:
        from referencing.exceptions import Unresolvable

        with suppress(Unresolvable, *_MALFORMED):
            return resolver(reference == "#" or reference.startswith("#/")).lookup(reference).contents
        return None

    return find


def target(root: Json, reference: str) -> Any:
    found = finder(root)(reference)
    return {} if found is None else found


def referring(root: Json) -> list[Json]:
    return [node for node in everywhere(root) if isinstance(node.get("$ref"), str)]


def dangling(root: Json) -> set[str]:
    find = finder(root)
    return {node["$ref"] for node in referring(root) if find(node["$ref"]) is None}


def inline_refs(root: Json, traces: Traces | None = None) -> Json:
    """Replace each reference by its target. A loop is followed once; what would be too large is cut at a depth."""
    if not referring(root):
        return root
    find = finder(root)
    budget = max(MOST_INLINED_BYTES, 8 * len(jsonio.dumps(root)))
    attempt = cache(lambda deepest: _Inlining(root, find, deepest, budget))
    deepest = _MOST_NESTED_REFERENCES
    if attempt(deepest).overflowed:
        deepest = bisect_left(range(1, deepest), True, key=lambda each: attempt(each).overflowed)
    if traces:
        traces.warnings += attempt(deepest).warnings
        if deepest < _MOST_NESTED_REFERENCES:
            traces.grown += budget
    return attempt(deepest).schema


class _Inlining:
    def __init__(self, root: Json, find: Callable[[str], Any], deepest: int, budget: int) -> None:
        self._find = find
        self._deepest = deepest
        self._left = budget
        self.warnings: dict[str, None] = {}
        self.schema = self._expand(root, ())

    @property
    def overflowed(self) -> bool:
        return self._left < 0

    def _expand(self, node: Json, entered: tuple[int, ...]) -> Json:
        if self.overflowed:
            return {}
        rest = map_children(without(node, "$ref", *DEFINITIONS), lambda child: self._expand(child, entered))
        reference = node.get("$ref")
        if not isinstance(reference, str):
            return rest
        found = self._find(reference)
        name = repr(reference[:100])
        if found is None:
            self.warnings[f"the reference {name} leads to nothing in the schema, so any value is allowed there"] = None
        if not isinstance(found, dict):
            return rest
        if id(found) in entered:
            self.warnings[f"the reference {name} loops, and was followed once"] = None
            return _outline(found, rest, "Has the same form as a value that encloses it")
        if len(entered) >= self._deepest:
            self.warnings[f"its references expand too far, and were followed only {self._deepest} deep"] = None
            return _outline(found, rest, "Its form is left out for size")
        inner = without(found, "$schema", "$id", "$anchor", *DEFINITIONS)
        self._left -= len(jsonio.dumps(inner))
        expanded = self._expand(inner, (*entered, id(found)))
        whole = {} if self.overflowed else merged(expanded, rest)
        # Keywords that clash are quoted in the description, and quoted again at each reference above.
        self._left -= max(0, len(jsonio.string(whole, "description")) - len(jsonio.string(expanded, "description")))
        return whole


def _outline(found: Json, rest: Json, why: str) -> Json:
    """What stands for a target that is not inlined: its type, and a note."""
    names = ", ".join(jsonio.child(found, "properties"))[:_LONGEST_NOTE]
    kind: Json = {key: found[key] for key in ("type", "nullable") if key in found}
    return noted(merged(kind, rest), f"({why}; keys: {names})" if names else f"({why})")


def plain_refs(root: Json, traces: Traces) -> Json:
    """Inline references, unless each leads into `$defs`, with at most a description or default, and may end."""
    plain = _all_match(root, _TO_DEFS, "description", "default") and not has_loop(root, _unavoidable)
    return root if plain else inline_refs(root, traces)


def bare_refs(root: Json, traces: Traces) -> Json:
    """Inline references, unless each leads to a definition and is all that is said of its value."""
    combined = (
        branch
        for node in everywhere(root)
        for branch in children(node, ("allOf", *UNIONS) if "type" in node or "properties" in node else ("allOf",))
    )
    inner = (each for branch in combined for each in everywhere(branch, UNIONS))
    bare = _all_match(root, _TO_ANY_DEFINITION) and not any("$ref" in each for each in inner)
    return root if bare else inline_refs(root, traces)


def _all_match(root: Json, form: re.Pattern[str], *beside: str) -> bool:
    return not dangling(root) and all(
        form.fullmatch(node["$ref"]) and not without(node, "$ref", *beside) for node in referring(root)
    )


def _inside(node: Json) -> Iterator[Json]:
    return children(node, _INSIDE)


def _unavoidable(node: Json) -> Iterator[Json]:
    """The subschemas that a value cannot get past by being absent, null or empty."""
    if "null" in types(node) or any("null" in types(each) for key in UNIONS for each in options(node, key)):
        return
    keywords: tuple[str, ...] = ("allOf", *UNIONS)
    if node.get("minItems"):
        keywords += ("items", "prefixItems")
    yield from children(node, keywords)
    properties = jsonio.child(node, "properties")
    yield from jsonio.objects([each for name, each in properties.items() if name in listed(node, "required")])


def has_loop(root: Json, inside: Callable[[Json], Iterator[Json]] = _inside) -> bool:
    """Whether references lead in a circle, through the subschemas that `inside` gives."""
    find = finder(root)
    graph = {id(node): [*map(id, inside(node))] for node in everywhere(root)}
    for node in referring(root):
        graph[id(node)].append(id(find(node["$ref"])))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return True
    return False
