"""The one walker. It knows where subschemas sit, so names and data are never taken for keywords."""

from collections.abc import Callable
from typing import Any

from toolmend.jsonio import Json

UNIONS = ("anyOf", "oneOf")
DEFINITIONS = ("$defs", "definitions")
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", *DEFINITIONS)
_DIRECT = (
    *UNIONS,
    "allOf",
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "not",
    "if",
    "then",
    "else",
)


def map_children(node: Json, change: Callable[[Json], Any]) -> Json:
    """A copy of `node` with `change` applied to each subschema that is an object."""

    def one(value: Any) -> Any:
        return change(value) if isinstance(value, dict) else value

    copy = dict(node)
    for key, value in node.items():
        if key in _BY_NAME and isinstance(value, dict):
            copy[key] = {name: one(each) for name, each in value.items()}
        elif key in _DIRECT:
            copy[key] = [one(each) for each in value] if isinstance(value, list) else one(value)
    return copy


def upward(node: Json, change: Callable[[Json], Json]) -> Json:
    """Apply `change` to every subschema, the innermost first."""
    return change(map_children(node, lambda child: upward(child, change)))


def downward(node: Json, change: Callable[[Json], Json]) -> Json:
    """Apply `change` to every subschema, the outermost first."""
    return map_children(change(node), lambda child: downward(child, change))


def deeper_than(value: Any, depth: int) -> bool:
    """Whether any JSON value is nested more than `depth` deep."""
    level = [value]
    for _ in range(depth):
        inner = (each for parent in level for each in (parent.values() if isinstance(parent, dict) else parent))
        if not isinstance(level[0], dict | list) or not (
            level := [each for each in inner if isinstance(each, dict | list)]
        ):
            return False
    return True
