"""A short cut for a rule file with no mistake: checking the few keywords that our schemas use needs no jsonschema."""

import re
from collections.abc import Mapping, Sized
from typing import Any

from toolmend.rules.quick_yaml import Unsure

_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", type(None): "null"}
_NOTES = frozenset(("$schema", "$defs", "$comment", "title", "description", "default", "examples", "then", "else"))
_LEAST: dict[str, type[Sized]] = {"minLength": str, "minItems": list, "minProperties": dict}
_MOST: dict[str, type[Sized]] = {"maxLength": str, "maxItems": list, "maxProperties": dict}


def fits(value: Any, name: str, schemas: Mapping[str, Any]) -> bool:
    """Whether `value` fits the JSON Schema `name`, which may refer to the other `schemas`. Raises Unsure."""
    return _Schema(name, schemas).fits(value, schemas[name])


class _Schema:
    def __init__(self, name: str, schemas: Mapping[str, Any]) -> None:
        self._name, self._schemas = name, schemas

    def fits(self, value: Any, node: Any) -> bool:
        if isinstance(node, bool):
            return node
        if type(value) not in _TYPES:
            raise Unsure
        return all(self._keyword(key, rule, value, node) for key, rule in node.items() if key not in _NOTES)

    def _keyword(self, key: str, rule: Any, value: Any, node: dict[str, Any]) -> bool:
        members = value if isinstance(value, dict) else {}
        match key:
            case "type":
                listed = [rule] if isinstance(rule, str) else rule
                return _TYPES[type(value)] in listed or (type(value) is int and "number" in listed)
            case "properties":
                return all(self.fits(each, rule[name]) for name, each in members.items() if name in rule)
            case "additionalProperties":
                declared = node.get("properties", ())
                return all(self.fits(each, rule) for name, each in members.items() if name not in declared)
            case "propertyNames":
                return all(self.fits(name, rule) for name in members)
            case "required":
                return not isinstance(value, dict) or all(name in value for name in rule)
            case "items":
                return not isinstance(value, list) or all(self.fits(each, rule) for each in value)
            case "$ref":
                return self._follow(rule, value)
            case "enum" | "const":
                return any(type(each) is type(value) and each == value for each in (rule if key == "enum" else [rule]))
            case "if":
                return self.fits(value, node.get("then" if self.fits(value, rule) else "else", True))
            case "allOf" | "anyOf":
                return (all if key == "allOf" else any)(self.fits(value, each) for each in rule)
            case "pattern":
                return not isinstance(value, str) or bool(re.search(rule, value))
            case "minimum" | "maximum":
                return type(value) is not int or (value >= rule if key == "minimum" else value <= rule)
            case _ if key in _LEAST:
                return not isinstance(value, _LEAST[key]) or len(value) >= rule
            case _ if key in _MOST:
                return not isinstance(value, _MOST[key]) or len(value) <= rule
        raise Unsure

    def _follow(self, reference: str, value: Any) -> bool:
        name, _, pointer = reference.partition("#")
        schema = _Schema(name, self._schemas) if name else self
        node = self._schemas[schema._name]
        for step in pointer.split("/")[1:]:
            node = node[step]
        return schema.fits(value, node)
