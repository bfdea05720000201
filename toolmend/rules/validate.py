"""Check a rule file against its published JSON Schema, and word the first mistake for a person."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from toolmend.rules.source import RuleError, Source, Steps, as_list, suggestion

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator, ValidationError

type FileKind = Literal["provider", "family", "dialect", "errors"]

_IN_WHEEL = Path(__file__).with_name("shipped")
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "rules"

_KINDS = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
}
_PLAIN = re.compile(r"[0-9]+|true|false")


def validate(source: Source, kind: FileKind | Literal["tasks"]) -> None:
    mistake = first_mistake(source, _validator(kind).iter_errors(source.data))
    if mistake:
        raise mistake


def first_mistake(source: Source, found: Iterable["ValidationError"], within: Steps = ()) -> RuleError | None:
    """`within` leads to the part of the file that was checked."""
    errors = [_explain(source, error, within) for error in found]
    # A misspelt key also leaves a required one missing; the spelling is the better message.
    return min(errors, key=lambda error: (error.cause.endswith("is missing"), error.line or 0), default=None)


@cache
def _validator(kind: str) -> "Draft202012Validator":
    # Importing these costs more than reading all the rules.
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.jsonschema import DRAFT202012

    files = {file.name: json.loads(file.read_bytes()) for file in (SHIPPED / "schema").glob("*.json")}
    registry = Registry().with_resources((name, DRAFT202012.create_resource(each)) for name, each in files.items())
    return Draft202012Validator(files[f"{kind}.json"], registry=registry)


def _explain(source: Source, error: "ValidationError", within: Steps) -> RuleError:
    steps = [*within, *error.absolute_path]
    value: Any = error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    subject = next((f"'{step}'" for step in reversed(steps) if isinstance(step, str)), "the file")
    match error.validator:
        case "additionalProperties":
            key = next(key for key in value if key not in schema["properties"])
            return source.error([*steps, key], f"unknown key '{key}'{suggestion(key, schema['properties'])}")
        case "enum":
            return source.error(steps, f"unknown word '{value}' in {subject}{suggestion(value, rule)}")
        case "const" if value == str(rule):
            return source.error(steps, f"{subject} must be {rule}, with no quotes around it")
        case "const":
            return source.error(steps, f"{subject} must be {rule} for this release of toolmend, not {value!r}")
        case "required":
            return source.error(steps, f"the key '{next(key for key in rule if key not in value)}' is missing")
        case "type":
            if steps and isinstance(steps[-1], int):
                subject = f"an item of {subject}"
            return source.error(steps, f"{subject} {_wrong_type(value, as_list(rule))}")
    return source.error(steps, f"{subject}: {error.message}")


def _wrong_type(value: Any, types: list[str]) -> str:
    wanted = " or ".join(_KINDS[each] for each in types)
    if value is None:
        return f"must be {wanted}, but is empty"
    cause = f"must be {wanted}, but is {json.dumps(value, ensure_ascii=False)[:60]}"
    if "string" in types:
        return f"{cause}; put quotes around it"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and types in (["integer"], ["boolean"]):
        return f"{cause}; take the quotes away"
    return cause
