"""Passes that turn what is nearly JSON Schema into JSON Schema."""

from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.nodes import described, distinct, is_number, listed, types, without
from toolmend.schema.walk import DEFINITIONS, UNIONS

BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
SIZES = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")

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
_LONGEST_NUMERAL = 40
_NUMBERS = (*BOUNDS, *SIZES, "multipleOf")
_KINDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("title", "pattern", "format", "$ref", "$schema", "$id", "$comment"), str),
    **dict.fromkeys(("uniqueItems", "deprecated", "readOnly", "writeOnly"), bool),
    **dict.fromkeys(("enum", "examples", "prefixItems", "allOf", *UNIONS), list),
    **dict.fromkeys(("patternProperties", "dependentRequired", "dependentSchemas", *DEFINITIONS), dict),
    **dict.fromkeys(("not", "contains", "propertyNames", "if", "then", "else"), (dict, bool)),
}


def tidy(node: Json) -> Json:
    """Repair what is no JSON Schema at all. A keyword whose value is of the wrong kind is described."""
    node = _with_known_types({key: value for key, value in node.items() if value is not None or key in _MAY_BE_NULL})
    node |= {key: as_number(node[key]) for key in _NUMBERS if key in node}
    for exclusive, inclusive in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and inclusive in node:
            node[exclusive] = node.pop(inclusive)
    if not isinstance(node.get("description", ""), str):
        node["description"] = jsonio.text(node["description"])
    node = _with_subschemas(_with_required(hoist_required(node)))
    return described(node, *(key for key, value in node.items() if _is_misfit(key, value)))


def hoist_required(node: Json) -> Json:
    """Move a list of required names from among the properties to beside them."""
    properties = jsonio.child(node, "properties")
    misplaced = properties.get("required")
    if not isinstance(misplaced, list) or not all(isinstance(name, str) for name in misplaced):
        return node
    required = distinct([*listed(node, "required"), *misplaced])
    return {**node, "properties": without(properties, "required"), "required": required}


def as_number(value: Any) -> Any:
    is_numeral = isinstance(value, str) and len(value) <= _LONGEST_NUMERAL and jsonio.NUMBER.fullmatch(value)
    return jsonio.loads(value) if is_numeral else value


def _is_misfit(key: str, value: Any) -> bool:
    if key in SIZES:
        return not is_number(value) or value < 0 or value % 1 != 0
    if key in _NUMBERS:
        return not is_number(value) or (key == "multipleOf" and value <= 0)
    return not isinstance(value, _KINDS.get(key, object))


def _with_known_types(node: Json) -> Json:
    if "type" not in node:
        return node
    kinds = distinct(_TYPE_SYNONYMS.get(kind.lower(), kind.lower()) for kind in types(node))
    if kinds and all(kind in _TYPES for kind in kinds):
        return {**node, "type": kinds if isinstance(node["type"], list) else kinds[0]}
    return without(node, "type") if kinds in ([], ["any"]) else described(node, "type")


def _with_required(node: Json) -> Json:
    """Draft 3 marks a required property in the property itself."""
    properties = jsonio.child(node, "properties")
    stated = node.get("required")
    names = [stated] if isinstance(stated, str) and stated in properties else listed(node, "required")
    flagged = [name for name, each in properties.items() if isinstance(each, dict) and each.get("required") is True]
    names = list(dict.fromkeys(name for name in (*names, *flagged) if isinstance(name, str)))
    return {**node, "required": names} if names or isinstance(stated, list) else without(node, "required")


def _with_subschemas(node: Json) -> Json:
    if "properties" in node:
        node["properties"] = {name: _as_schema(each) for name, each in jsonio.child(node, "properties").items()}
    for key in ("items", "prefixItems", "allOf", *UNIONS):
        if node.get(key) == []:
            del node[key]
        elif isinstance(node.get(key), list):
            node[key] = [*map(_as_schema, node[key])]
    for key in ("items", "additionalProperties"):
        if key in node and not (key == "items" and isinstance(node[key], list)):
            node[key] = _as_schema(node[key])
    return node


def _as_schema(value: Any) -> Any:
    if isinstance(value, dict | bool):
        return value
    if not isinstance(value, str):
        return {}
    if value in ("true", "false"):
        return value == "true"
    if value in _TYPES:
        return {"type": value}
    return {"description": value}


def from_openapi(node: Json) -> Json:
    """Spell `nullable`, and the numbers that Gemini lists as strings, as JSON Schema does."""
    if listed(node, "enum") and types(node) in (["integer"], ["number"]):
        node = {**node, "enum": [*map(as_number, node["enum"])]}
    if node.get("nullable") is not True:
        return node
    node = without(node, "nullable")
    if "$ref" in node or "allOf" in node or "const" in node:
        definitions = {key: node[key] for key in DEFINITIONS if key in node}
        return {"anyOf": [without(node, *DEFINITIONS), {"type": "null"}], **definitions}
    node |= {"type": distinct([*types(node), "null"])} if types(node) else {}
    additions = {"enum": None, **{key: {"type": "null"} for key in UNIONS}}
    return node | {key: distinct([*node[key], extra]) for key, extra in additions.items() if listed(node, key)}
