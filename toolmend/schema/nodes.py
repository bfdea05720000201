"""Small operations on one schema node. None changes its argument."""

from collections.abc import Iterable
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json

TYPE_OF_KEYWORD = {
    **dict.fromkeys(("properties", "required", "additionalProperties", "minProperties", "maxProperties"), "object"),
    **dict.fromkeys(("items", "prefixItems", "minItems", "maxItems", "uniqueItems"), "array"),
    **dict.fromkeys(("minLength", "maxLength", "pattern"), "string"),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"), "number"),
}
_TYPE_NAMES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_TIGHTER = {
    **dict.fromkeys(("minimum", "minLength", "minItems", "minProperties"), max),
    **dict.fromkeys(("maximum", "maxLength", "maxItems", "maxProperties"), min),
}


def type_of(value: Any) -> str:
    return next((name for kind, name in _TYPE_NAMES.items() if isinstance(value, kind)), "null")


def types(node: Json) -> list[str]:
    stated = node.get("type")
    return [each for each in (stated if isinstance(stated, list) else [stated]) if isinstance(each, str)]


def listed(node: Json, key: str) -> list[Any]:
    value = node.get(key)
    return value if isinstance(value, list) else []


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def without(node: Json, *keys: str) -> Json:
    return {key: value for key, value in node.items() if key not in keys}


def distinct(values: Iterable[Any]) -> list[Any]:
    return list({jsonio.dumps(value, sort_keys=True): value for value in values}.values())


def either(schemas: Iterable[Any]) -> Any:
    options = distinct(schemas)
    return options[0] if len(options) == 1 else {"anyOf": options} if options else {}


def noted(node: Json, note: str) -> Json:
    """With `note` at the end of the description, where the model still sees it."""
    description = jsonio.string(node, "description")
    return node if note in description else {**node, "description": f"{description} {note}".lstrip()}


def described(node: Json, *keys: str) -> Json:
    """With those of `keys` that it has moved into the description."""
    facts = [f"{key}: {jsonio.text(node[key])}" for key in keys if key in node]
    return noted(without(node, *keys), f"({', '.join(facts)})") if facts else node


def merged(base: Json, over: Json) -> Json:
    """A schema that asks for what both do. Where they cannot be united, `over` wins."""
    node = {**base, **over}
    for key in base.keys() & over.keys():
        ours, theirs = base[key], over[key]
        if key == "properties" and isinstance(ours, dict) and isinstance(theirs, dict):
            node[key] = {**ours, **{name: _both(ours.get(name), each) for name, each in theirs.items()}}
        elif key == "items":
            node[key] = _both(ours, theirs)
        elif key in ("required", "allOf") and isinstance(ours, list) and isinstance(theirs, list):
            node[key] = distinct([*ours, *theirs])
        elif key in _TIGHTER and is_number(ours) and is_number(theirs):
            node[key] = _TIGHTER[key](ours, theirs)
    for key in ("anyOf", "oneOf"):
        ours, theirs = jsonio.objects(base.get(key)), jsonio.objects(over.get(key))
        if ours and theirs and ours != theirs and len(ours) * len(theirs) <= 64:
            node[key] = [merged(one, other) for one in ours for other in theirs]
    return node


def _both(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return merged(base, over)
    return base if isinstance(base, dict) and over is True else over
