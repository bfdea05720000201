"""A short cut for the usual rule file: libyaml reads plain YAML twenty times as fast as ruamel.yaml.

Whatever is unusual or wrong is left to ruamel.yaml, which alone decides what a file means.
"""

import re
from collections.abc import Iterator
from typing import Any

_WORDS = {"true": True, "false": False, "null": None}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)\.[0-9]+")
# Plain scalars that some version of YAML reads as something other than text.
_MAYBE_TYPED = re.compile(
    r"(?:[-+.]+_|[-+.]*[0-9])[-+.:\w ]*|[-+.]+(?:inf|nan)?|true|false|null|~|=|<<|", re.IGNORECASE
)
# The two parsers differ on directives, tabs, odd line breaks, and a comment that touches a block's header.
_UNUSUAL = re.compile(r"^%|[\t\x85]|\u2028|\u2029|\ufeff|\r(?!\n)|[|>][-+0-9]*#", re.MULTILINE)
_DEEPEST = 128


class Unsure(Exception):
    """The short cut does not cover this."""


def parse(text: str, most_values: int) -> Any:
    """The built-in values that `text` holds, read by libyaml. Raises Unsure, or OverflowError if there are too many."""
    try:
        from yaml import CBaseLoader, YAMLError
    except ImportError:  # PyYAML can be built without libyaml.
        raise Unsure from None
    if _UNUSUAL.search(text):
        raise Unsure
    try:
        return _Builder(CBaseLoader(text), most_values).document()
    except YAMLError:
        raise Unsure from None


class _Builder:
    """Values from libyaml's events. Its own composer is not used, since deep nesting overflows the C stack."""

    def __init__(self, parser: Any, most_values: int) -> None:
        self._events: Iterator[Any] = iter(parser.get_event, None)
        self._left = most_values
        self._anchors: dict[str, tuple[Any, int]] = {}

    def document(self) -> Any:
        *_, first = (next(self._events, None) for _ in range(3))  # The stream and the document start before it.
        value = self._value(first, 0)
        if sum(1 for _ in self._events) != 2:
            raise Unsure
        return value

    def _value(self, event: Any, depth: int) -> Any:
        kind, left = type(event).__name__, self._left
        if kind == "AliasEvent" and event.anchor in self._anchors:
            value, size = self._anchors[event.anchor]
            self._spend(size)
            return value
        if getattr(event, "tag", "") is not None or event.anchor in self._anchors:
            raise Unsure
        if depth > _DEEPEST:
            raise OverflowError
        self._spend(1)
        if kind == "ScalarEvent":
            value = event.value if event.style else _plain_scalar(event.value)
        elif kind == "SequenceStartEvent":
            value = [self._value(each, depth + 1) for each in self._until("SequenceEndEvent")]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, left - self._left
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: Any = None
        for event in self._until("MappingEndEvent"):
            if getattr(event, "value", None) == "<<" and not event.style and merged is None:
                if not isinstance(merged := self._value(next(self._events), depth), dict):
                    raise Unsure
            elif isinstance(key := self._value(event, depth), str) and key not in own:
                own[key] = self._value(next(self._events), depth)
            else:
                raise Unsure
        return own | {key: value for key, value in (merged or {}).items() if key not in own}

    def _until(self, end: str) -> Iterator[Any]:
        while type(event := next(self._events)).__name__ != end:
            yield event

    def _spend(self, values: int) -> None:
        self._left -= values
        if self._left < 0:
            raise OverflowError


def _plain_scalar(text: str) -> Any:
    if not _MAYBE_TYPED.fullmatch(text):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        return float(text)
    raise Unsure
