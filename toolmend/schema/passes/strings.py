"""Passes that have the model write a value as a string, which is turned back for the client.

A value is made a string only where nothing else speaks of it, so that a string there can mean only one thing.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.nodes import CONSTRAINTS, allowed_values, described, listed, noted, options, types, without
from toolmend.schema.passes.refs import inline_refs
from toolmend.schema.passes.unions import merge_all_of
from toolmend.schema.traces import Traces
from toolmend.schema.undo import Guide
from toolmend.schema.walk import IN_PLACE, UNIONS, map_children, upward

_ENTANGLING = IN_PLACE | {"enum", "const", "contains", "prefixItems", "patternProperties"}


def enums_as_strings(root: Json, traces: Traces) -> Json:
    """List as strings the values of an enum that has others."""
    return _Strings(_enum_as_strings).rewrite(root, traces)


def objects_as_strings(root: Json, traces: Traces) -> Json:
    """Ask for an object that declares no properties as JSON text."""
    return _Strings(_object_as_string).rewrite(root, traces)


def _enum_as_strings(node: Json) -> Json | None:
    values = allowed_values(node)
    texts = [None if value is None else _as_string(value) for value in values]
    if texts == values or len(set(texts)) < len(texts):
        return None
    kind = ["string", "null"] if None in texts else "string"
    return _annotations(without(node, "enum", "const")) | {"type": kind, "enum": texts}


def _object_as_string(node: Json) -> Json | None:
    declares = node.get("properties") or node.get("additionalProperties") is False or allowed_values(node)
    if declares or set(types(node)) - {"null"} != {"object"}:
        return None
    kind = ["string", "null"] if "null" in types(node) else "string"
    return _annotations(noted(without(node, "properties"), "(A JSON object, written as a string)")) | {"type": kind}


def _annotations(node: Json) -> Json:
    node = described(node, *(key for key in node if key in CONSTRAINTS or key in ("example", "examples")))
    return node if node.get("default") is None else node | {"default": _as_string(node["default"])}


def _as_string(value: Any) -> str:
    return value if isinstance(value, str) else jsonio.text(value)


class _Strings:
    """`convert` gives the schema of the string that stands for a node's values, or None."""

    def __init__(self, convert: Callable[[Json], Json | None]) -> None:
        self._convert = convert
        self._originals: dict[int, Json] = {}
        self._guide = Guide({})

    def rewrite(self, root: Json, traces: Traces) -> Json:
        inlining = Traces()
        schema = self._inside(upward(inline_refs(root, inlining), merge_all_of))
        if not self._originals:
            return root
        self._guide = Guide(schema)
        traces.warnings += inlining.warnings
        traces.changes.append(self)
        return schema

    def _inside(self, node: Json) -> Json:
        if isinstance(node.get("items"), list) or not _ENTANGLING.isdisjoint(node):
            return node
        return map_children(node, self._value, ("properties", "items"))

    def _value(self, node: Json) -> Json:
        if IN_PLACE.isdisjoint(node):
            string = self._convert(node)
            if string is None:
                return self._inside(node)
            self._originals[id(string)] = node
            return string
        said = [key for key in node if key in CONSTRAINTS or key == "type"]
        or_null = said[0] in UNIONS and sum(types(each) != ["null"] for each in options(node, said[0])) == 1
        return map_children(node, self._value, UNIONS) if or_null and len(said) == 1 else node

    def apply(self, value: Any) -> Any:
        return self._guide.convert(value, self._written)

    def undo(self, value: Any) -> Any:
        return self._guide.convert(value, self._read)

    def _original(self, nodes: list[Json]) -> Json | None:
        return next((self._originals[id(node)] for node in nodes if id(node) in self._originals), None)

    def _written(self, value: Any, nodes: list[Json]) -> tuple[Any, list[Json]]:
        if value is None or self._original(nodes) is None:
            return value, nodes
        return _as_string(value), []

    def _read(self, value: Any, nodes: list[Json]) -> tuple[Any, list[Json]]:
        original = self._original(nodes)
        if not isinstance(value, str) or original is None:
            return value, nodes
        with suppress(ValueError):
            value = value if value in listed(original, "enum") else jsonio.loads(value)
        return value, []
