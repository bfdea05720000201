"""Small operations on one schema node. None changes its argument."""

from collections.abc import Iterable
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.walk import UNIONS, everywhere

TYPE_OF_KEYWORD = {
    **dict.fromkeys(("properties", "required", "additionalProperties", "minProperties", "maxProperties"), "object"),
    **dict.fromkeys(("items", "prefixItems", "minItems", "maxItems", "uniqueItems"), "array"),
    **dict.fromkeys(("minLength", "maxLength", "pattern"), "string"),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"), "number"),
}
_TYPE_NAMES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_TIGHTER = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"), min),
}
_CONDITION = ("if", "then", "else")
_MOST_COMBINATIONS = 64
_LARGEST_PRODUCT = 256 << 10
# Keywords that limit values. When one must go, the description says it instead.
CONSTRAINTS = frozenset(
    {
        *TYPE_OF_KEYWORD,
        *_CONDITION,
        *("enum", "const", "format", "not", "anyOf", "oneOf", "allOf", "contentEncoding", "contentMediaType"),
        *("contains", "minContains", "maxContains", "additionalItems", "unevaluatedItems"),
        *("patternProperties", "propertyNames", "unevaluatedProperties"),
        *("dependentRequired", "dependentSchemas", "dependencies"),
    }
)


def type_of(value: Any) -> str:
    exact = _TYPE_NAMES.get(type(value))
    return exact or next((name for kind, name in _TYPE_NAMES.items() if isinstance(value, kind)), "null")


def types(node: Json) -> list[str]:
    stated = node.get("type")
    if isinstance(stated, list):
        return [each for each in stated if isinstance(each, str)]
    return [stated] if isinstance(stated, str) else []


def has_type(node: Json, kind: str) -> bool:
    return kind in types(node) or (kind == "integer" and "number" in types(node))


def listed(node: Json, key: str) -> list[Any]:
    value = node.get(key)
    return value if isinstance(value, list) else []


def options(node: Json, key: str) -> list[Json]:
    """The branches under `key` that allow anything at all, each as an object."""
    return jsonio.objects([{} if each is True else each for each in listed(node, key)])


def allowed_values(node: Json) -> list[Any]:
    return [node["const"]] if "const" in node else listed(node, "enum")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def without(node: Json, *keys: str) -> Json:
    return {key: value for key, value in node.items() if key not in keys}


def distinct(values: Iterable[Any]) -> list[Any]:
    return list({jsonio.dumps(value, sort_keys=True): value for value in values}.values())


def either(schemas: Iterable[Any]) -> Any:
    branches = distinct(schemas)
    if len(branches) > 1:
        return {"anyOf": branches}
    return branches[0] if branches else {}


def noted(node: Json, note: str) -> Json:
    """With `note` at the end of the description, where the model still sees it."""
    description = jsonio.string(node, "description")
    return node if note in description else {**node, "description": f"{description} {note}".lstrip()}


def described(node: Json, *keys: str) -> Json:
    """With those of `keys` that it has moved into the description."""
    facts = [f"{key}: {jsonio.text(node[key])}" for key in keys if key in node]
    return noted(without(node, *keys), f"({', '.join(facts)})") if facts else node


def merged(base: Json, over: Json) -> Json:
    """A schema that asks for what both do. Where they cannot be united, `over` wins and the other is described."""
    beaten = {key: base[key] for key in _CONDITION if key in base} if "if" in over else {}
    base = without(base, *beaten) if beaten else base
    node = {**base, **over}
    for key, ours in base.items():
        if key not in over or ours == over[key]:
            continue
        united = _united(key, base, over)
        if united is not None:
            node[key] = united
        elif key in CONSTRAINTS and not isinstance(ours, bool):
            beaten[key] = ours
    return noted(node, described(beaten, *beaten)["description"]) if beaten else node


def _united(key: str, base: Json, over: Json) -> Any:
    ours = base[key]
    theirs = over[key]
    if key == "properties" and isinstance(ours, dict) and isinstance(theirs, dict):
        return {**ours, **{name: _both(ours.get(name), each) for name, each in theirs.items()}}
    if key in ("items", "additionalProperties") and not (isinstance(ours, list) or isinstance(theirs, list)):
        return _both(ours, theirs)
    if key in ("required", "allOf") and isinstance(ours, list) and isinstance(theirs, list):
        return distinct([*ours, *theirs])
    if key in _TIGHTER and is_number(ours) and is_number(theirs):
        return _TIGHTER[key](ours, theirs)
    if key == "type":
        common = distinct(
            kind for kind in (*types(over), *types(base)) if has_type(base, kind) and has_type(over, kind)
        )
        return common[0] if len(common) == 1 else common or None
    if key in UNIONS and _may_multiply(options(base, key), options(over, key)):
        return [merged(one, other) for one in options(base, key) for other in options(over, key)]
    return None


def _may_multiply(ours: list[Json], theirs: list[Json]) -> bool:
    """At worst, all of one union is copied for each subschema of the other."""
    if not 0 < len(ours) * len(theirs) <= _MOST_COMBINATIONS:
        return False
    pairs = ((ours, theirs), (theirs, ours))
    return sum(len(jsonio.dumps(one)) * len(everywhere({"anyOf": other})) for one, other in pairs) <= _LARGEST_PRODUCT


def _both(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return merged(base, over)
    return base if isinstance(base, dict) and over is True else over
