"""Gemini takes each key in camelCase and in snake_case, and types in either letter case."""

import re
from functools import cache
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json

_SCHEMA_KEYS = {
    "ref": "$ref",
    "defs": "$defs",
    "any_of": "anyOf",
    "min_items": "minItems",
    "max_items": "maxItems",
    "min_length": "minLength",
    "max_length": "maxLength",
    "min_properties": "minProperties",
    "max_properties": "maxProperties",
    "property_ordering": "propertyOrdering",
    "additional_properties": "additionalProperties",
}
# Protobuf writes a 64-bit integer as a string.
_NUMBERS = frozenset(side + what for side in ("min", "max") for what in ("Items", "Length", "Properties", "imum"))
_INTEGER = re.compile(r"-?[0-9]{1,19}")
_DEEPEST = 128


@cache
def _snake(camel: str) -> str:
    return re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), camel)


def key(holder: Json, camel: str) -> str:
    """The spelling that `holder` uses."""
    return _snake(camel) if camel not in holder and _snake(camel) in holder else camel


def get(holder: Json, camel: str) -> Any:
    return holder.get(key(holder, camel))


def child(holder: Json, camel: str) -> Json:
    return jsonio.child(holder, key(holder, camel))


def several(holder: Json, camel: str) -> list[Json]:
    """A repeated field, which may also be given as one object."""
    value = get(holder, camel)
    return [value] if isinstance(value, dict) else jsonio.objects(value)


def as_json_schema(node: Any, depth: int = 0) -> Any:
    """A `Schema` message in the spelling of JSON Schema."""
    if isinstance(node, list) and depth < _DEEPEST:
        return [as_json_schema(each, depth + 1) for each in node]
    if not isinstance(node, dict) or depth >= _DEEPEST:
        return node
    schema = {_SCHEMA_KEYS.get(name, name): value for name, value in node.items()}
    for name, value in schema.items():
        if name in ("properties", "$defs") and isinstance(value, dict):
            schema[name] = {each: as_json_schema(value[each], depth + 1) for each in value}
        elif name in ("items", "anyOf", "additionalProperties"):
            schema[name] = as_json_schema(value, depth + 1)
        elif name == "type" and isinstance(value, str):
            schema[name] = value.lower()
        elif name in _NUMBERS and isinstance(value, str) and _INTEGER.fullmatch(value):
            schema[name] = int(value)
        elif name == "$ref" and isinstance(value, str):
            schema[name] = value.replace("#/defs/", "#/$defs/")
    return schema
