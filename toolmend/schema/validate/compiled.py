"""Whether a value fits a plain schema. Each subschema becomes a few small tests, once, when it is first needed."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any, NamedTuple

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.nodes import is_number, listed, type_of, types
from toolmend.schema.walk import UNIONS

type Test = Callable[[Any], bool]

_CLASSES = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int, "null": type(None)}
_BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_SIZED: dict[str, Any] = {"Length": str, "Items": list, "Properties": dict}
_RARE = frozenset(
    (
        "not",
        "if",
        "then",
        "else",
        "contains",
        "minContains",
        "maxContains",
        "uniqueItems",
        "propertyNames",
        "dependentRequired",
        "dependentSchemas",
    )
)
_MOST_TESTS = 4096


class _Verdict(NamedTuple):
    """It keeps the value and the subschema alive, so that their ids stay their own."""

    fits: bool
    value: Any
    node: Any


class _Compiled(NamedTuple):
    """It keeps the subschema alive, so that its id stays its own."""

    test: Test
    node: Any


_verdicts: ContextVar[dict[tuple[int, int], _Verdict]] = ContextVar("verdicts")


@contextmanager
def remembering() -> Iterator[None]:
    """Within this block a value is checked against a reference's target only once, so no value may change in it."""
    token = _verdicts.set(_verdicts.get({}))
    try:
        yield
    finally:
        _verdicts.reset(token)


class CompiledCheck:
    """`follow` gives a reference's target. `slowly` checks a value against the keywords that have no test here."""

    def __init__(self, follow: Callable[[str], Any], slowly: Callable[[Any, Json], bool]) -> None:
        self._follow = follow
        self._slowly = slowly
        self._tests: dict[int, _Compiled] = {}

    def check(self, value: Any, node: Any) -> bool:
        """`fits`, whether or not the caller is `remembering`."""
        if _verdicts.get(None) is None:
            with remembering():
                return self.fits(value, node)
        if isinstance(value, (dict, list)):
            return self.fits(value, node)
        return self._test(node)(value)  # Remembering would cost more than the test.

    def fits(self, value: Any, node: Any) -> bool:
        """Only while `remembering`."""
        verdicts = _verdicts.get()
        key = (id(value), id(node))
        if key not in verdicts:
            verdicts[key] = _Verdict(self._test(node)(value), value, node)
        return verdicts[key].fits

    def _test(self, node: Any) -> Test:
        compiled = self._tests.get(id(node))  # Looked up only once, since another thread may clear them.
        if compiled is None:
            if not node or not isinstance(node, dict):
                return _never if node is False else _always
            if len(self._tests) >= _MOST_TESTS:
                self._tests.clear()
            compiled = _Compiled(_all_of(list(self._parts(node))), node)
            self._tests[id(node)] = compiled
        return compiled.test

    def _parts(self, node: Json) -> Iterator[Test]:
        yield from _own_tests(node)
        if "properties" in node or "required" in node or "additionalProperties" in node:
            yield self._members(node)
        if "items" in node or "prefixItems" in node:
            yield self._items(node)
        yield from map(self._test, listed(node, "allOf"))
        yield from (_any_of([*map(self._test, node[key])]) for key in UNIONS if listed(node, key))
        reference = node.get("$ref")
        if isinstance(reference, str):
            yield lambda value: self.fits(value, self._follow(reference))
        rare = {key: rule for key, rule in node.items() if key in _RARE}
        if rare:
            yield lambda value: self._slowly(value, rare)

    def _members(self, node: Json) -> Test:
        required = set(listed(node, "required"))
        named = {name: self._test(each) for name, each in jsonio.child(node, "properties").items()}
        # Beside patterns that are not run, no key is known to be additional.
        other = _always if "patternProperties" in node else self._test(node.get("additionalProperties"))

        def test(value: Any) -> bool:
            if not isinstance(value, dict):
                return True
            if not value.keys() >= required:
                return False
            for key, each in value.items():  # noqa: SIM110  # A generator would cost more than most members' tests.
                if not named.get(key, other)(each):
                    return False
            return True

        return test

    def _items(self, node: Json) -> Test:
        positions = [*map(self._test, listed(node, "prefixItems"))]
        rest = self._test(node.get("items"))
        return lambda value: (
            not isinstance(value, list)
            or (all(map(operator.call, positions, value)) and all(map(rest, islice(value, len(positions), None))))
        )


def _own_tests(node: Json) -> Iterator[Test]:
    kinds = types(node)
    if kinds:
        allowed_kinds = set(kinds)
        if "number" in kinds:
            allowed_kinds.add("integer")
        yield _of_type(allowed_kinds)
    if "enum" in node:
        yield _among(listed(node, "enum"))
    if "const" in node:
        yield _among([node["const"]])
    yield from (_bounded(compare, node[key]) for key, compare in _BOUNDS.items() if key in node)
    for side, compare in (("min", operator.ge), ("max", operator.le)):
        yield from (_sized(kind, compare, node[side + what]) for what, kind in _SIZED.items() if side + what in node)


def _of_type(kinds: set[str]) -> Test:
    classes = {_CLASSES.get(kind, float) for kind in kinds}
    whole = "integer" in kinds
    return lambda value: (
        type(value) in classes or type_of(value) in kinds or (whole and isinstance(value, float) and value.is_integer())
    )


def _among(allowed: list[Any]) -> Test:
    strings = {each for each in allowed if isinstance(each, str)}
    return lambda value: value in strings if isinstance(value, str) else any(_same(value, each) for each in allowed)


def _same(one: Any, other: Any) -> bool:
    """In Python, unlike JSON, true equals 1."""
    if one != other or isinstance(one, bool) != isinstance(other, bool):
        return False
    if isinstance(one, dict):
        return all(_same(each, other[key]) for key, each in one.items())
    return not isinstance(one, list) or all(map(_same, one, other))


def _bounded(compare: Callable[[Any, Any], bool], bound: Any) -> Test:
    return lambda value: not is_number(value) or compare(value, bound)


def _sized(kind: Any, compare: Callable[[Any, Any], bool], bound: Any) -> Test:
    return lambda value: not isinstance(value, kind) or compare(len(value), bound)


def _all_of(tests: list[Test]) -> Test:
    if len(tests) == 2:  # Usually a type and its members. A generator would cost more than both.
        first, second = tests
        return lambda value: first(value) and second(value)
    return tests[0] if len(tests) == 1 else lambda value: all(test(value) for test in tests)


def _any_of(tests: list[Test]) -> Test:
    return lambda value: any(test(value) for test in tests)


def _always(value: Any) -> bool:
    return True


def _never(value: Any) -> bool:
    return False
