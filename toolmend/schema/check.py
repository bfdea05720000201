"""Validate arguments against a client's schema, without fetching a reference or running its regular expressions."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from toolmend import jsonio
from toolmend.calls import Fault
from toolmend.jsonio import Json
from toolmend.schema import keywords
from toolmend.schema.nodes import is_number, listed, merged, type_of, types, without
from toolmend.schema.refs import target
from toolmend.schema.walk import UNIONS, deeper_than, downward

_MOST_FAULTS = 10
_MOST_BRANCHES = 256
_MOST_REFERENCES = 200_000
_MOST_UNIQUE_ITEMS = 500
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_SIZES = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_STANDARD = Draft202012Validator.VALIDATORS


class _Unchecked(Exception):
    pass


class Checker:
    """For one tool's schema. What cannot be checked counts as allowed."""

    def __init__(self, schema: Any, depth: int = 128) -> None:
        usable = isinstance(schema, dict) and not deeper_than(schema, depth)
        self.root: Json = downward(schema, _plain) if usable else {}
        self._targets: dict[str, Any] = {}
        self._followed = 0

    def faults(self, value: Any, node: Any = None) -> list[Fault]:
        self._followed = 0
        try:
            errors = self._validator.descend(value, self.root if node is None else node)
            return [_fault(error) for error in islice(errors, _MOST_FAULTS)]
        except (_Unchecked, RecursionError, TypeError, AttributeError, ValueError, ArithmeticError):
            return []

    def accepts(self, value: Any, node: Any = None) -> bool:
        return not self.faults(value, node)

    def branches(self, node: Any) -> list[Json]:
        """The plain alternatives of `node`, through references and unions."""
        return list(islice(self._branches(node, (), iter(range(8 * _MOST_BRANCHES))), _MOST_BRANCHES))

    @cached_property
    def keys(self) -> tuple[frozenset[str], frozenset[str]]:
        """The parameters that the schema declares, and those that it always requires."""
        branches = self.branches(self.root) or [{}]
        declared = frozenset(name for each in branches for name in jsonio.child(each, "properties"))
        return declared, frozenset(
            name for name in declared if all(name in listed(each, "required") for each in branches)
        )

    def undeclared(self, arguments: Json) -> list[str]:
        """The keys for which the schema gives no sign of being ready."""
        open_ended = ("additionalProperties", "patternProperties")
        if any(each.get(key, False) is not False for each in self.branches(self.root) for key in open_ended):
            return []
        return [key for key in arguments if key not in self.keys[0]]

    def _branches(self, node: Any, entered: tuple[str, ...], budget: Iterator[int]) -> Iterator[Json]:
        if next(budget, None) is None or node is False or len(entered) > 32:
            return
        if not isinstance(node, dict):
            yield {}
        elif isinstance(reference := node.get("$ref"), str):
            if reference not in entered:
                for each in self._branches(self._target(reference), (*entered, reference), budget):
                    yield from self._branches(merged(each, without(node, "$ref")), (*entered, reference), budget)
        elif parts := listed(node, "allOf"):
            for each in self._branches(parts[0], entered, budget):
                yield from self._branches(merged(each, {**node, "allOf": parts[1:]}), entered, budget)
        elif union := next((key for key in UNIONS if listed(node, key)), None):
            for option in node[union]:
                for each in self._branches(option, entered, budget):
                    yield from self._branches(merged(without(node, union), each), entered, budget)
        else:
            yield node

    def _target(self, reference: str) -> Any:
        if reference not in self._targets:
            found = target(self.root, reference)
            # A reference may point outside the places where subschemas sit, which are plain already.
            self._targets[reference] = downward(found, _plain) if isinstance(found, dict) else found is not False
        return self._targets[reference]

    def _follow(self, validator: Any, reference: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        self._followed += 1
        if self._followed > _MOST_REFERENCES:
            raise _Unchecked
        if isinstance(reference, str):
            yield from validator.descend(value, self._target(reference))

    @cached_property
    def _validator(self) -> Any:
        build: Callable[..., Any] = validators.extend
        kind = build(_Safe, {"$ref": self._follow}) if b'"$ref"' in jsonio.dumps(self.root) else _Safe
        return kind({}, registry=Registry())


def _ignored(validator: Any, rule: Any, value: Any, schema: Any) -> None:
    return None


def _additional(validator: Any, rule: Any, value: Any, schema: Any) -> Any:
    """Beside patterns that are not run, no key is known to be additional."""
    return None if "patternProperties" in schema else _STANDARD["additionalProperties"](validator, rule, value, schema)


def _unless_patterned(keyword: str) -> Callable[..., Any]:
    """With its patterns ignored, a negation or a condition would refuse values that are right."""

    def check(validator: Any, rule: Any, value: Any, schema: Any) -> Any:
        encoded = jsonio.dumps(rule)
        return (
            None
            if b'"pattern' in encoded or b'"$ref"' in encoded
            else _STANDARD[keyword](validator, rule, value, schema)
        )

    return check


def _unique(validator: Any, rule: Any, value: Any, schema: Any) -> Any:
    short = isinstance(value, list) and len(value) <= _MOST_UNIQUE_ITEMS
    return _STANDARD["uniqueItems"](validator, rule, value, schema) if short else None


_Safe = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {
        **dict.fromkeys(("pattern", "patternProperties", "$dynamicRef", "multipleOf"), _ignored),
        **dict.fromkeys(("unevaluatedProperties", "unevaluatedItems"), _ignored),
        "additionalProperties": _additional,
        "oneOf": _STANDARD["anyOf"],
        "not": _unless_patterned("not"),
        "if": _unless_patterned("if"),
        "uniqueItems": _unique,
    },
)


def _plain(node: Json) -> Json:
    """Draft 2020-12 and nothing else: `$schema` would switch to a validator that runs patterns."""
    node = keywords.prefix_items(keywords.tidy(without(node, "$schema")))
    node = without(node, *(key for key in (*_BOUNDS, *_SIZES) if not is_number(node.get(key))))
    if node.get("nullable") is True:
        node |= {"type": [*types(node), "null"]} if types(node) else {}
        node |= {
            key: [*node[key], extra]
            for key, extra in (("enum", None), ("anyOf", {"type": "null"}))
            if listed(node, key)
        }
    return node


def _fault(error: ValidationError) -> Fault:
    steps = list(error.absolute_path)
    if error.validator == "required":
        message = error.message
    elif error.validator == "type":
        message = f"is {type_of(error.instance)}, but must be {jsonio.text(error.validator_value)}"
    elif error.validator in UNIONS:
        message = "fits none of the allowed forms"
    else:
        message = f"breaks {error.validator}: {jsonio.text(error.validator_value)[:100]}"
    return Fault("$" + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps), message)
