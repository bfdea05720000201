"""Name the faults in a value, with jsonschema, which is too slow to import and to run for values that fit."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from toolmend import jsonio
from toolmend.calls import Fault
from toolmend.schema.nodes import listed, type_of
from toolmend.schema.walk import UNIONS

_MOST_FAULTS = 10
_MOST_UNIQUE_ITEMS = 500
_STANDARD = Draft202012Validator.VALIDATORS


class FaultFinder:
    """`follow` gives a reference's target, and `fits` is the compiled check of a value against a subschema."""

    def __init__(self, follow: Callable[[str], Any], fits: Callable[[Any, Any], bool]) -> None:
        self._follow = follow
        self._fits = fits
        build: Callable[..., Any] = validators.extend
        own = {"$ref": self._reference, "items": self._items, **dict.fromkeys(UNIONS, self._union)}
        self._validator = build(Draft202012Validator, _SAFE | own | {"contains": self._contains})(
            {}, registry=Registry()
        )
        # Where only a verdict is wanted, the compiled check's will do for all that lies behind a reference.
        self._judge = build(Draft202012Validator, _SAFE | own | {"$ref": self._verdict})({}, registry=Registry())

    def faults(self, value: Any, node: Any) -> list[Fault]:
        return [_fault(error) for error in islice(self._validator.descend(value, node), _MOST_FAULTS)]

    def fits(self, value: Any, node: Any) -> bool:
        return next(self._judge.descend(value, node), None) is None

    def _reference(self, validator: Any, reference: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        if not isinstance(reference, str):
            return
        target = self._follow(reference)
        if not self._fits(value, target):
            yield from validator.descend(value, target)

    def _verdict(self, validator: Any, reference: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(reference, str) and not self._fits(value, self._follow(reference)):
            yield ValidationError("does not fit the reference's target")

    def _contains(self, validator: Any, rule: Any, value: Any, schema: Any) -> Any:
        return _STANDARD["contains"](self._judge, rule, value, schema)

    def _items(self, validator: Any, rule: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        if rule is False:
            yield from _STANDARD["items"](validator, rule, value, schema)
        elif isinstance(value, list):
            for at in range(len(listed(schema, "prefixItems")), len(value)):
                if not self._fits(value[at], rule):
                    yield from validator.descend(value[at], rule, path=at)

    def _union(self, validator: Any, rule: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        if not any(self._fits(value, each) for each in rule):
            yield ValidationError("fits none of the allowed forms")


def _ignored(validator: Any, rule: Any, value: Any, schema: Any) -> None:
    return None


def _additional(validator: Any, rule: Any, value: Any, schema: Any) -> Any:
    """Beside patterns that are not run, no key is known to be additional."""
    if "patternProperties" in schema:
        return None
    return _STANDARD["additionalProperties"](validator, rule, value, schema)


def _unless_patterned(keyword: str) -> Callable[..., Any]:
    """With its patterns ignored, a negation or a condition would refuse values that are right."""

    def check(validator: Any, rule: Any, value: Any, schema: Any) -> Any:
        encoded = jsonio.dumps(rule)
        unsure = b'"pattern' in encoded or b'"$ref"' in encoded
        return None if unsure else _STANDARD[keyword](validator, rule, value, schema)

    return check


def _unique(validator: Any, rule: Any, value: Any, schema: Any) -> Any:
    short = isinstance(value, list) and len(value) <= _MOST_UNIQUE_ITEMS
    return _STANDARD["uniqueItems"](validator, rule, value, schema) if short else None


_SAFE: dict[str, Any] = {
    **dict.fromkeys(("pattern", "patternProperties", "$dynamicRef", "multipleOf"), _ignored),
    **dict.fromkeys(("unevaluatedProperties", "unevaluatedItems"), _ignored),
    "additionalProperties": _additional,
    "not": _unless_patterned("not"),
    "if": _unless_patterned("if"),
    "uniqueItems": _unique,
}


def _fault(error: ValidationError) -> Fault:
    if error.validator in ("required", *UNIONS):
        message = error.message
    elif error.validator == "type":
        message = f"is {type_of(error.instance)}, but must be {jsonio.text(error.validator_value)}"
    else:
        message = f"breaks {error.validator}: {jsonio.text(error.validator_value)[:100]}"
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.absolute_path)
    return Fault("$" + "".join(steps), message, lacks_value=error.validator == "required" or error.instance is None)
