"""Types come from the tool's schema. A value is converted only where the schema refuses it and nothing is lost."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, Conversion, Tool
from toolmend.jsonio import Json
from toolmend.scan.cursor import Unreadable
from toolmend.scan.values import Untyped, read_value
from toolmend.schema.nodes import listed, type_of, types
from toolmend.schema.validate.check import Checker
from toolmend.schema.validate.compiled import remembering

_WORDS = {"true": True, "false": False, "null": None, "none": None}
_SHORT_NUMBER = re.compile(r"(?:0|-?[1-9][0-9]{0,14})(?P<fraction>\.[0-9]{1,15})?")
_SCALARS = frozenset((str, int, float, bool, type(None)))
_MOST_STEPS = 500_000


def typed_call(tool: Tool, arguments: Json, checker: Checker, depth: int = 128) -> Call:
    """A call in which every untyped value has a type, and others have the schema's where that loses nothing."""
    with remembering():
        if not _holds_untyped(arguments, {}) and checker.accepts(arguments):
            return Call(tool, arguments)
        typed = _Coercion(checker, depth).fit(arguments, checker.root)
        faults = () if tool.freeform else tuple(checker.faults(typed))
    conversions: list[Conversion] = []
    _note_conversions(arguments, typed, "$", conversions)
    return Call(tool, typed, "", tuple(conversions), faults)


class _Coercion:
    """Branches of a union lead to the same values again, so each is read once, and fitted once to each subschema."""

    def __init__(self, checker: Checker, depth: int) -> None:
        self._checker = checker
        self._depth = depth
        self._steps = iter(range(_MOST_STEPS))
        self._results: dict[tuple[object, ...], tuple[Any, object]] = {}
        self._nodes: dict[bytes, Any] = {}
        self._untyped_in: dict[int, bool] = {}

    def fit(self, value: Any, node: Any) -> Any:
        if type(value) is str:  # Most values are settled here, with no search among branches.
            for reading in (value, *_word_or_number(value)):
                if self._checker.accepts(reading, node):
                    return reading
        return self._once(self._fit, value, self._once(self._first_alike, node))

    def _once[R](self, work: Callable[..., R], *given: Any) -> R:
        key = work, *map(id, given)
        if key not in self._results:
            self._results[key] = work(*given), given  # Kept alive, so that their ids stay their own.
        result: R = self._results[key][0]
        return result

    def _first_alike(self, node: Any) -> Any:
        """Merging branches makes new copies of the same subschemas at every level."""
        return self._nodes.setdefault(jsonio.dumps(node), node)

    def _fit(self, value: Any, node: Any) -> Any:
        if not _holds_untyped(value, self._untyped_in) and self._checker.accepts(value, node):
            return value
        branches = self._once(self._checker.branches, node) if next(self._steps, None) is not None else []
        closest: list[Any] = []
        for reading in self._readings(value, branches):
            for branch in branches:
                if not _may_be(reading, branch):
                    continue
                fitted = self._fit_members(reading, branch)
                if self._checker.accepts(fitted, node):
                    return fitted
                closest = closest or [fitted]
        return closest[0] if closest else self._once(self._as_written, value)

    def _as_written(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._once(self._as_written, each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._once(self._as_written, each) for each in value]
        return value.text if isinstance(value, Untyped) else value

    def _fit_members(self, value: Any, branch: Json) -> Any:
        if isinstance(value, list):
            positions = listed(branch, "prefixItems")
            rest = branch.get("items", True)
            return [self.fit(each, positions[at] if at < len(positions) else rest) for at, each in enumerate(value)]
        if not isinstance(value, dict):
            return value
        properties = jsonio.child(branch, "properties")
        rest = branch.get("additionalProperties", True)
        fitted = {}
        for key, each in value.items():
            plain = key.replace("\\_", "_")
            if key not in properties and plain in properties and plain not in value:
                key = plain
            fitted[key] = self.fit(each, properties.get(key, rest))
        return fitted

    def _readings(self, value: Any, branches: list[Json]) -> Iterator[Any]:
        """What `value` may mean, the most literal first."""
        if isinstance(value, Untyped):
            yield from self._untyped(value, branches)
            return
        yield value
        if isinstance(value, str):
            yield from self._once(self._parsed, value)
        elif type_of(value) == "integer":
            yield str(value)

    def _untyped(self, value: Untyped, branches: list[Json]) -> Iterator[Any]:
        kinds = {kind for branch in branches for kind in types(branch)}
        is_null = value.stated != "text" and "null" in kinds and value.text.strip() in ("null", "None")
        is_object = value.stated != "text" and "object" in kinds and value.text.lstrip().startswith("{")
        if value.stated == "json" or is_null or is_object:
            yield from self._once(self._parsed, value.text)
        if value.stated == "tags":
            yield from self._nested(value)
        yield value.text
        yield from self._once(self._parsed, value.text)
        yield from self._nested(value)
        if any(listed(branch, "enum") for branch in branches):
            yield value.text.strip()

    def _nested(self, value: Untyped) -> Iterator[Any]:
        """Tags inside a value are an object, or a list if they all have one name."""
        pairs = self._once(value.children) if value.children else None
        if pairs is None:
            return
        members = dict(pairs)
        items = [each for _, each in pairs]
        if list(members) == ["item"]:
            yield items
        if len(members) == len(pairs):
            yield members
        if len(members) <= 1:
            yield items

    def _parsed(self, text: str) -> list[Any]:
        text = text.strip()
        if plain := _word_or_number(text):
            return plain
        if not (jsonio.NUMBER.fullmatch(text) or text.startswith(("[", "{", "(", '"'))):
            return []
        try:
            value = read_value(text, self._depth)
        except Unreadable:
            return []
        if isinstance(value, str) and value.startswith(("[", "{")):
            return [value, *self._parsed(value)]
        return [value]


def _word_or_number(text: str) -> list[Any]:
    """Its one reading, if it is plainly that."""
    number = _SHORT_NUMBER.fullmatch(text)
    if number:
        return [jsonio.decimal(text) if number["fraction"] else int(text)]
    if text.lower() in _WORDS:
        return [_WORDS[text.lower()]]
    return []


def _may_be(value: Any, branch: Json) -> bool:
    kind = type_of(value)
    allowed = types(branch)
    if not allowed:
        if "properties" in branch:
            return kind == "object"
        return kind == "array" or "items" not in branch
    whole = kind == "number" and value.is_integer()
    return kind in allowed or (kind == "integer" and "number" in allowed) or (whole and "integer" in allowed)


def _holds_untyped(value: Any, known: dict[int, bool]) -> bool:
    """`known` collects the answers by id, so the values must outlive it."""
    if not isinstance(value, dict | list):
        return isinstance(value, Untyped)
    if id(value) in known:
        return known[id(value)]
    if isinstance(value, dict):
        members: Any = value.values()
        holds = "\\_" in " ".join(value)
    else:
        members = value
        holds = False
    if not holds and not _SCALARS.issuperset(map(type, members)):
        holds = any(_holds_untyped(each, known) for each in members)
    known[id(value)] = holds
    return holds


def _note_conversions(before: Any, after: Any, path: str, found: list[Conversion]) -> None:
    if before is after or isinstance(before, Untyped):
        return
    old_type = type_of(before)
    new_type = type_of(after)
    if old_type != new_type:
        found.append(Conversion(path, old_type, new_type))
    elif isinstance(before, dict):
        for old, (key, new) in zip(before.values(), after.items(), strict=True):
            _note_conversions(old, new, f"{path}.{key}", found)
    elif isinstance(before, list):
        for at, (old, new) in enumerate(zip(before, after, strict=True)):
            _note_conversions(old, new, f"{path}[{at}]", found)
