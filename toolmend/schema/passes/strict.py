"""Passes that fit a schema to a provider's strict mode. They raise Unfit rather than lose a value that it allows."""

from collections.abc import Iterable
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.nodes import allowed_values, distinct, listed, options, type_of, types, without
from toolmend.schema.passes.refs import has_loop
from toolmend.schema.traces import Traces, Unfit
from toolmend.schema.undo import Guide
from toolmend.schema.validate.check import Checker
from toolmend.schema.validate.compiled import remembering
from toolmend.schema.walk import DEFINITIONS, children, everywhere, map_children

# What a strict schema is built from. Other subschemas end up in a description, and must stay as they were written.
_STRUCTURE = frozenset(("properties", "items", "prefixItems", "anyOf", *DEFINITIONS))
_MORE_KEYS = ("additionalProperties", "unevaluatedProperties", "patternProperties")
_CONDITIONS = ("if", "dependentSchemas", "dependencies")
_NULL = {"type": "null"}


def no_loops(root: Json) -> Json:
    if has_loop(root):
        raise Unfit("it is recursive")
    return root


def need_types(node: Json) -> Json:
    """Give every schema the type that its values or keywords imply."""
    node = map_children(node, need_types, _STRUCTURE)
    if "type" in node or "$ref" in node or listed(node, "anyOf"):
        return node
    kinds = distinct(map(type_of, allowed_values(node)))
    kinds = kinds or [kind for key, kind in (("properties", "object"), ("items", "array")) if key in node]
    if not kinds or ("array" in kinds and "items" not in node):
        raise Unfit("it allows any value somewhere")
    return {"type": kinds[0] if len(kinds) == 1 else kinds, **node}


def close_objects(root: Json) -> Json:
    """Allow no undeclared key. A root that declares none is taken for a tool without parameters."""
    return _closed(root, is_root=True)


def _closed(node: Json, is_root: bool = False) -> Json:
    node = map_children(node, _closed, _STRUCTURE)
    if "object" not in types(node):
        return node
    properties = jsonio.child(node, "properties")
    closed = node.get("additionalProperties") is False
    undeclared = any(name not in properties for name in map(str, listed(node, "required")))
    if (
        undeclared
        or any(node.get(key, False) is not False for key in _MORE_KEYS)
        or not (properties or closed or is_root)
    ):
        raise Unfit("it has an object whose keys are not all declared")
    if any(key in node for key in _CONDITIONS):
        raise Unfit("it has an object whose form depends on a condition")
    return {**without(node, "unevaluatedProperties"), "properties": properties, "additionalProperties": False}


def require_all(root: Json, traces: Traces) -> Json:
    """Require every property, and let null stand for one that is left out."""
    change = _ForcedNulls(root)
    schema = change.required(root)
    if change.forced:
        unions = (options(node, "anyOf") for node in everywhere(root, _STRUCTURE))
        has_choice = any(sum(types(each) != ["null"] for each in union) > 1 for union in unions)
        both = change.forced & change.nullable
        if has_choice and both:
            raise Unfit(f"{min(both)[:64]!r} is optional in one place and may be null in another")
    if schema != root:
        traces.changes.append(change)
    return schema


class _ForcedNulls:
    """`forced` are the names for which null stands for absence somewhere, `nullable` those for which it is a value."""

    def __init__(self, root: Json) -> None:
        self._checker = Checker(root)
        self._guide = Guide(self._checker.root)
        self.forced: set[str] = set()
        self.nullable: set[str] = set()

    def required(self, node: Json) -> Json:
        copy = map_children(node, self.required, _STRUCTURE)
        needed = listed(node, "required")
        properties = jsonio.child(node, "properties")
        for name, schema in properties.items():
            if self._checker.accepts(None, schema):
                self.nullable.add(name)
                if name not in needed and (schema is True or schema.get("default", ...) is not None):
                    raise Unfit(f"{name[:64]!r} may be null or absent, and strict mode cannot tell the two apart")
            elif name not in needed:
                self.forced.add(name)
                copy["properties"][name] = _or_null(copy["properties"][name])
        complete = all(name in needed for name in properties)
        return copy if complete else {**copy, "required": list(properties)}

    def apply(self, value: Any) -> Any:
        with remembering():
            return self._guide.convert(value, self._filled)

    def undo(self, value: Any) -> Any:
        return self._guide.convert(value, self._emptied)

    def _filled(self, value: Any, nodes: list[Json]) -> tuple[Any, list[Json]]:
        if not isinstance(value, dict | list):
            return value, []
        forms = [node for node in nodes if type_of(value) in types(node)]
        if len(forms) > 1:
            forms = [form for form in forms if self._checker.accepts(value, form)][:1]
        if forms and isinstance(value, dict):
            optional = (
                name for name in jsonio.child(forms[0], "properties") if name not in listed(forms[0], "required")
            )
            value = value | {name: None for name in optional if name not in value}
        return value, forms

    def _emptied(self, value: Any, nodes: list[Json]) -> tuple[Any, list[Json]]:
        if isinstance(value, dict):
            value = {key: each for key, each in value.items() if each is not None or not self._is_forced(key, nodes)}
        return value, nodes

    def _is_forced(self, name: str, nodes: list[Json]) -> bool:
        return any(
            name not in listed(node, "required") and not self._checker.accepts(None, node["properties"][name])
            for node in nodes
            if name in jsonio.child(node, "properties")
        )


def _or_null(node: Any) -> Json:
    if not isinstance(node, dict):
        return _NULL
    if "type" in node and not any(key in node for key in ("const", "anyOf", "$ref", "not")):
        values = {"enum": distinct([*node["enum"], None])} if listed(node, "enum") else {}
        return {**node, "type": distinct([*types(node), "null"]), **values}
    if listed(node, "anyOf") and not any(key in node for key in ("type", "const", "enum", "not")):
        return {**node, "anyOf": [*node["anyOf"], _NULL]}
    return {"anyOf": [node, _NULL]}


def at_most(root: Json, setting: Iterable[tuple[str, int]]) -> Json:
    """Give up on a schema with more levels of objects, properties or listed values than strict mode takes."""
    nodes = everywhere(root, _STRUCTURE)
    counts = {
        "levels": _levels(root),
        "properties": sum(len(jsonio.child(node, "properties")) for node in nodes),
        "values": sum(len(listed(node, "enum")) for node in nodes),
    }
    for what, most in setting:
        if counts[what] > most:
            raise Unfit(f"it has more than {most} {what}")
    return root


def _levels(node: Json) -> int:
    return ("properties" in node) + max(map(_levels, children(node, _STRUCTURE)), default=0)
