"""The one walker. It knows where subschemas sit, so names and data are never taken for keywords."""

from collections.abc import Callable, Container, Iterator
from typing import Any

from toolmend.jsonio import Json, objects

UNIONS = ("anyOf", "oneOf")
DEFINITIONS = ("$defs", "definitions")
BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies", *DEFINITIONS)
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
_CONTAINERS = (dict, list)
SUBSCHEMAS = frozenset((*BY_NAME, *_DIRECT))
# The subschemas that speak of the same value as their parent.
IN_PLACE = frozenset((*UNIONS, "allOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"))


def children(node: Json, under: Container[str] = SUBSCHEMAS) -> Iterator[Json]:
    """The subschemas that are objects, under the keywords in `under`."""
    for key, value in node.items():
        if key in under:
            if isinstance(value, dict):
                value = list(value.values()) if key in BY_NAME else [value]
            yield from objects(value)


def everywhere(node: Json, under: Container[str] = SUBSCHEMAS) -> list[Json]:
    """`node` and all its subschemas."""
    found = [node]
    for each in found:
        found += children(each, under)
    return found


def map_children(node: Json, change: Callable[[Json], Any], under: Container[str] = SUBSCHEMAS) -> Json:
    """A copy of `node` with `change` applied to each subschema that is an object."""

    def one(value: Any) -> Any:
        return change(value) if isinstance(value, dict) else value

    copy = dict(node)
    for key, value in node.items():
        if key not in under:
            continue
        if key in BY_NAME and isinstance(value, dict):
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
    level = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(depth):
        inner = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        level = [each for members in inner for each in members if isinstance(each, _CONTAINERS)]
        if not level:
            return False
    return True
