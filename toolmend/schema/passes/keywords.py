"""Passes over single keywords. Each takes one node and returns it, or a changed copy."""

import math
import re
from collections.abc import Collection, Iterable
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.nodes import (
    CONSTRAINTS,
    TYPE_OF_KEYWORD,
    allowed_values,
    described,
    either,
    is_number,
    listed,
    noted,
    options,
    type_of,
    types,
    without,
)
from toolmend.schema.passes.tidying import tidy as tidy
from toolmend.schema.walk import UNIONS

_BOUNDS = (("exclusiveMinimum", "minimum", 1), ("exclusiveMaximum", "maximum", -1))
_GUIDANCE = ("default", "example", "examples", "deprecated", "nullable")
_FANCY_PATTERN = re.compile(r"\(\?<?[=!]|(?<!\\)(?:\\\\)*\\[1-9bBk]")


def root_type(root: Json) -> Json:
    return {**root, "type": "object"} if "type" in root else {"type": "object", **root}


def root_properties(root: Json) -> Json:
    return root if "properties" in root else {**root, "properties": {}}


def boolean_schemas(node: Json) -> Json:
    """`true` becomes the empty schema, and what is `false` is left out."""
    node = dict(node)
    if isinstance(node.get("properties"), dict):
        node["properties"] = {
            name: {} if each is True else each for name, each in node["properties"].items() if each is not False
        }
    node |= {key: options(node, key) or [{}] for key in ("allOf", *UNIONS) if listed(node, key)}
    for key in ("items", "prefixItems"):
        positions = listed(node, key)
        if positions:
            if False in positions:
                node = _no_longer_than(node, positions.index(False))
            node[key] = [{} if isinstance(each, bool) else each for each in positions]
    return _items_as_object(node)


def _items_as_object(node: Json) -> Json:
    if node.get("items") is False:
        node = _no_longer_than(node, len(listed(node, "prefixItems")))
    return {**node, "items": {}} if isinstance(node.get("items"), bool) else node


def _no_longer_than(node: Json, length: int) -> Json:
    if is_number(node.get("maxItems")) and node["maxItems"] <= length:
        return node
    return {**node, "maxItems": length}


def const_to_enum(node: Json) -> Json:
    if "const" not in node:
        return node
    return {"type": type_of(node["const"]), **without(node, "const"), "enum": [node["const"]]}


def inclusive_bounds(node: Json) -> Json:
    for exclusive, inclusive, step in _BOUNDS:
        bound = node.get(exclusive)
        if bound is None or not is_number(bound) or math.isinf(bound):
            continue
        if set(types(node)) - {"null"} == {"integer"}:
            node = without(node, exclusive)
            whole = math.floor(bound) if step > 0 else math.ceil(bound)
            bound = whole + step
        else:
            node = described(node, exclusive)
        stated = node[inclusive] if is_number(node.get(inclusive)) else bound
        node = {**node, inclusive: max(bound, stated) if step > 0 else min(bound, stated)}
    return node


def prefix_items(node: Json) -> Json:
    """Write a tuple the way draft 2020-12 does."""
    if not isinstance(node.get("items"), list):
        return node
    rest = {"items": node["additionalItems"]} if "additionalItems" in node else {}
    return {
        **without(node, "items", "additionalItems"),
        **({"prefixItems": node["items"]} if node["items"] else {}),
        **rest,
    }


def merge_tuples(node: Json) -> Json:
    """One schema for all items: any of the tuple's positions. The description keeps their order."""
    node = prefix_items(node)
    if "prefixItems" not in node:
        return node
    positions = options(node, "prefixItems")
    node = _items_as_object(node)
    closed = _no_longer_than(node, len(listed(node, "prefixItems"))) is node
    rest = [] if closed else [node.get("items", {})]
    items = either([*positions, *rest])
    if positions and items != positions[0]:
        node = noted(node, f"(Items in order: {', '.join(map(_in_brief, positions))})")
    return {**without(node, "prefixItems"), "items": items}


def _in_brief(node: Json) -> str:
    return types(node)[0] if list(node) == ["type"] and len(types(node)) == 1 else jsonio.text(node)


def array_items(node: Json) -> Json:
    if "prefixItems" in node:
        node = _items_as_object(node)
    return {**node, "items": {}} if "array" in types(node) and "items" not in node else node


def open_objects(node: Json) -> Json:
    return without(node, "additionalProperties") if node.get("additionalProperties") is False else node


def infer_types(node: Json) -> Json:
    """Give a schema the type that its keywords imply, and take away those of a container that it is not."""
    if "anyOf" in node:
        return node
    stated = "type" in node
    if not stated:
        kind = _implied_type(node)
        if kind:
            node = {"type": kind, **node}
    misplaced = [key for key in ("properties", "required", "items") if TYPE_OF_KEYWORD[key] not in types(node)]
    return without(node, *misplaced) if stated else described(node, *misplaced)


def _implied_type(node: Json) -> str | None:
    kinds = {type_of(value) for value in allowed_values(node)} - {"null"}
    kinds = kinds or {TYPE_OF_KEYWORD[key] for key in node if key in TYPE_OF_KEYWORD}
    if kinds == {"integer", "number"}:
        return "number"
    if len(kinds) == 1:
        return kinds.pop()
    if allowed_values(node):
        return None
    if "properties" in node:
        return "object"
    return "array" if "items" in node else None


def type_everything(node: Json) -> Json:
    """Spell out "any value" for a provider that wants a type on every schema. Arrays nest only two deep in it."""
    if "type" in node or "anyOf" in node:
        return node
    others: list[Json] = [
        {"type": "string", "nullable": True},
        *({"type": kind} for kind in ("number", "boolean", "object")),
    ]
    inner = {"type": "array", "items": {"anyOf": others}}
    return {"anyOf": [each | node for each in (*others, {"type": "array", "items": {"anyOf": [*others, inner]}})]}


def string_enums(node: Json) -> Json:
    """Keep an enum only if it lists strings that are not empty; otherwise describe it."""
    if "enum" not in node:
        return node
    values = [value for value in listed(node, "enum") if value is not None]
    if len(values) < len(listed(node, "enum")):
        node = {**node, "nullable": True}
    if (
        values
        and all(isinstance(value, str) and value for value in values)
        and node.get("type") in ("string", "integer")
    ):
        return {**node, "enum": values}
    return described(node, "enum")


def scalar_enums(node: Json) -> Json:
    nested = any(isinstance(value, dict | list) for value in allowed_values(node))
    return described(node, "enum", "const") if nested else node


def enums_without(node: Json, marks: Collection[str]) -> Json:
    """Describe an enum that has one of `marks` in a value."""
    strings = [value for value in listed(node, "enum") if isinstance(value, str)]
    return described(node, "enum") if any(mark in value for value in strings for mark in marks) else node


def prune_required(node: Json) -> Json:
    """Take names that are no property out of `required`, at their own level only."""
    names = listed(node, "required")
    unknown = [name for name in names if not isinstance(name, str) or name not in jsonio.child(node, "properties")]
    if not unknown or not types(node) or "$ref" in node or any(listed(node, key) for key in ("allOf", *UNIONS)):
        return node
    node = described({**node, "required": unknown}, "required")
    kept = [name for name in names if name not in unknown]
    return {**node, "required": kept} if kept else node


def drop_empty_required(node: Json) -> Json:
    return without(node, "required") if node.get("required") == [] and not node.get("properties") else node


def string_formats(node: Json, allowed: Collection[str]) -> Json:
    if "string" in types(node) and node.get("format") not in allowed:
        return described(node, "format")
    return node


def simple_patterns(node: Json) -> Json:
    """Describe a pattern with a look-around, a back-reference or a word boundary."""
    return described(node, "pattern") if _FANCY_PATTERN.search(jsonio.string(node, "pattern")) else node


def describe_above(node: Json, limits: Iterable[tuple[str, int]]) -> Json:
    return described(node, *(key for key, most in limits if is_number(node.get(key)) and node[key] > most))


def keep(node: Json, allowed: Collection[str]) -> Json:
    refused = [key for key in node if key not in allowed]
    telling = [key for key in refused if (key in CONSTRAINTS or key in _GUIDANCE) and not _says_nothing(key, node[key])]
    return without(described(node, *telling), *refused)


def _says_nothing(key: str, value: Any) -> bool:
    """A model keeps to the declared properties without being told to."""
    if key in ("additionalProperties", "unevaluatedProperties"):
        return isinstance(value, bool) or value == {}
    if key in ("uniqueItems", "deprecated", "nullable"):
        return value is False
    return (key, value) in (("propertyNames", {"type": "string"}), ("default", None))


def describe(node: Json, keys: Collection[str]) -> Json:
    return described(node, *keys)


def drop(node: Json, keys: Collection[str]) -> Json:
    return without(node, *keys)
