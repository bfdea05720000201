"""Passes over single keywords. Each takes one node and returns it, or a changed copy."""

import math
from collections.abc import Collection
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.nodes import (
    TYPE_OF_KEYWORD,
    described,
    distinct,
    either,
    is_number,
    listed,
    type_of,
    types,
    without,
)

_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_TYPE_SYNONYMS = {
    "dict": "object",
    "list": "array",
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
}
_MAY_BE_NULL = ("const", "default", "example")
_BOUNDS = (("exclusiveMinimum", "minimum", 1), ("exclusiveMaximum", "maximum", -1))
# Keywords that limit values or guide the model. When one must go, the description says it instead.
_TELLING = frozenset(
    {
        *TYPE_OF_KEYWORD,
        *("enum", "const", "format", "not", "contains", "patternProperties", "propertyNames"),
        *("if", "then", "else", "dependentRequired", "dependentSchemas", "dependencies"),
    }
)


def tidy(node: Json) -> Json:
    """Repair what is no JSON Schema at all: null keywords, unknown types, and `required` or bounds as booleans."""
    node = {key: value for key, value in node.items() if value is not None or key in _MAY_BE_NULL}
    if "type" in node:
        kinds = distinct(_TYPE_SYNONYMS.get(kind.lower(), kind.lower()) for kind in types(node))
        if kinds and all(kind in _TYPES for kind in kinds):
            node["type"] = kinds if isinstance(node["type"], list) else kinds[0]
        else:
            del node["type"]
    for exclusive, inclusive, _ in _BOUNDS:
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and inclusive in node:
            node[exclusive] = node.pop(inclusive)
    if "required" in node and not isinstance(node["required"], list):
        del node["required"]
    if "properties" in node:
        properties = {name: _as_schema(each) for name, each in jsonio.child(node, "properties").items()}
        flagged = [name for name, each in properties.items() if isinstance(each, dict) and each.get("required") is True]
        node["properties"] = properties
        if flagged or "required" in node:
            node["required"] = distinct([*listed(node, "required"), *flagged])
    return node


def _as_schema(value: Any) -> Any:
    return value if isinstance(value, dict | bool) else {"type": value} if value in _TYPES else {}


def root_properties(root: Json) -> Json:
    return root if "properties" in root else {**root, "properties": {}}


def boolean_schemas(node: Json) -> Json:
    """`true` becomes the empty schema, and what is `false` is left out."""
    node = dict(node)
    if isinstance(node.get("properties"), dict):
        node["properties"] = {
            name: {} if each is True else each for name, each in node["properties"].items() if each is not False
        }
    for key in ("anyOf", "oneOf", "items", "prefixItems"):
        if isinstance(node.get(key), list):
            node[key] = [{} if each is True else each for each in node[key] if each is not False]
    if node.get("items") is True or (node.get("items") is False and "prefixItems" not in node):
        node["items"] = {}
    return node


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
            node, bound = without(node, exclusive), (math.floor(bound) if step > 0 else math.ceil(bound)) + step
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
    """One schema for all items: any of the tuple's positions."""
    node = prefix_items(node)
    if "prefixItems" not in node:
        return node
    positions = listed(node, "prefixItems")
    if node.get("items") is False:
        node = {"maxItems": len(positions), **node}
    return {**without(node, "prefixItems"), "items": either(jsonio.objects([*positions, node.get("items")]))}


def array_items(node: Json) -> Json:
    return {**node, "items": {}} if "array" in types(node) and "items" not in node else node


def infer_types(node: Json) -> Json:
    """Give a schema the type that its keywords imply, and take away those of a container that it is not."""
    if "anyOf" in node:
        return node
    if "type" not in node:
        kinds = {type_of(value) for value in listed(node, "enum")} - {"null"}
        kinds = kinds or {TYPE_OF_KEYWORD[key] for key in node if key in TYPE_OF_KEYWORD}
        kind = "number" if kinds == {"integer", "number"} else next(iter(kinds)) if len(kinds) == 1 else None
        kind = kind or ("object" if "properties" in node else "array" if "items" in node else None)
        node = {"type": kind, **node} if kind else node
    misplaced = [key for key in ("properties", "required", "items") if TYPE_OF_KEYWORD[key] not in types(node)]
    return without(node, *misplaced)


def type_everything(node: Json) -> Json:
    """Spell out "any value" for a provider that wants a type on every schema."""
    if "type" in node or "anyOf" in node:
        return node
    options = [{"type": kind, **node} for kind in ("string", "number", "boolean", "object")]
    return {"anyOf": [*options, {"type": "array", "items": {"anyOf": options}, **node}]}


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


def prune_required(node: Json) -> Json:
    """Take names that are no property out of `required`, at their own level only."""
    names = listed(node, "required")
    unknown = [name for name in names if not isinstance(name, str) or name not in jsonio.child(node, "properties")]
    if not unknown or not types(node):
        return node
    node = described({**node, "required": unknown}, "required")
    return {**node, "required": kept} if (kept := [name for name in names if name not in unknown]) else node


def string_formats(node: Json, allowed: Collection[str]) -> Json:
    return described(node, "format") if "string" in types(node) and node.get("format") not in allowed else node


def keep(node: Json, allowed: Collection[str]) -> Json:
    refused = [key for key in node if key not in allowed]
    telling = [key for key in refused if key in _TELLING and not _says_nothing(key, node[key])]
    return without(described(node, *telling), *refused)


def _says_nothing(key: str, value: Any) -> bool:
    if key == "additionalProperties":
        return isinstance(value, bool) or value == {}
    return key == "propertyNames" and value == {"type": "string"}


def describe(node: Json, keys: Collection[str]) -> Json:
    return described(node, *keys)


def drop(node: Json, keys: Collection[str]) -> Json:
    return without(node, *keys)
