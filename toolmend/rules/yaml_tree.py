"""YAML through PyYAML, with the meanings of YAML 1.2: `no` is text, and a key may stand only once."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.constructor import ConstructorError
from yaml.resolver import BaseResolver

MOST_VALUES = 50_000
_TAG = "tag:yaml.org,2002:"
# PyYAML's wheels have libyaml, which is about ten times as fast.
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Composer(Composer, BaseResolver):
    """PyYAML's composer in Python. The one in C overflows the stack on deep nesting."""

    def __init__(self, text: str) -> None:
        Composer.__init__(self)
        BaseResolver.__init__(self)
        parser = _Parser(text)
        self.check_event = parser.check_event
        self.peek_event = parser.peek_event
        self.get_event = parser.get_event
        self._budget = iter(range(2 * MOST_VALUES))  # Keys are nodes too.

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        _spend(self._budget)
        if not self.check_event(yaml.AliasEvent):
            self.anchors.pop(self.peek_event().anchor, None)  # An anchor's name may be used again.
        return super().compose_node(parent, index)


def _integer(text: str) -> int:
    digits = text.replace("_", "")
    if digits.lstrip("+-").isdigit():
        return int(digits)
    return int(digits, base=0)


def _float(text: str) -> float:
    return float(text.lower().replace("_", "").replace(".inf", "inf").replace(".nan", "nan"))


_PLAIN_SCALARS = {
    "null": r"null|Null|NULL|~|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:[0-9][0-9_]*|0b[01_]+|0o[0-7_]+|0x[0-9a-fA-F_]+)",
    "float": r"[-+]?(?:(?:[0-9][0-9_]*(?:\.[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?|\.(?i:inf|nan))",
    "merge": r"<<",
}
for _name, _pattern in _PLAIN_SCALARS.items():
    _Composer.add_implicit_resolver(_TAG + _name, re.compile(rf"(?:{_pattern})\Z"), None)

_READERS: dict[str, Callable[[str], Any]] = {
    _TAG + "null": lambda text: None,
    _TAG + "bool": lambda text: text.lower() == "true",
    _TAG + "int": _integer,
    _TAG + "float": _float,
}


def load(text: str) -> Any:
    """Built-in types only. Raises YAMLError, ValueError, RecursionError, and OverflowError for too many values."""
    root = _Composer(text).get_single_node()
    return root and _value(root, iter(range(MOST_VALUES)))


def line_of(text: str, steps: Sequence[str | int]) -> int:
    """The line of the key or item that `steps` lead to, or of the last one that they reach."""
    node = _Composer(text).get_single_node()
    line = 0
    for step in steps:
        if isinstance(node, yaml.MappingNode):
            children = {key.value: (key, value) for key, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            children = {at: (item, item) for at, item in enumerate(node.value)}
        else:
            break
        if step not in children:
            break
        start, node = children[step]
        line = start.start_mark.line
    return line + 1


def _value(node: yaml.Node, budget: Iterator[int]) -> Any:
    """The budget stops aliases that multiply."""
    _spend(budget)
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, budget)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, budget) for item in node.value]
    return _READERS.get(node.tag, str)(node.value)


def _mapping(node: yaml.MappingNode, budget: Iterator[int]) -> dict[str, Any]:
    """Its own keys come first, and then those that `<<` brings in."""
    values: dict[str, Any] = {}
    merged: list[Any] = []
    for key, child in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _wrong(key, "a key must be text; put quotes around a value that starts with { or [")
        if key.value in values:
            raise _wrong(key, f'found duplicate key "{key.value}"')
        value = _value(child, budget)
        if key.tag != _TAG + "merge":
            values[key.value] = value
        elif isinstance(value, list):
            merged += value
        else:
            merged.append(value)
    for other in merged:
        if not isinstance(other, dict):
            raise _wrong(node, "<< takes a mapping or a list of mappings")
        values |= {key: value for key, value in other.items() if key not in values}
    return values


def _wrong(node: yaml.Node, problem: str) -> ConstructorError:
    return ConstructorError(problem=problem, problem_mark=node.start_mark)


def _spend(budget: Iterator[int]) -> None:
    if next(budget, None) is None:
        raise OverflowError
