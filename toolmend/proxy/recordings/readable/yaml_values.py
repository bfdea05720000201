"""Read YAML as JSON's types, and bytes.

What toolmend writes is built straight from the events of the parser in C, which is some thirty times quicker than
the library's loader. That loader takes whatever else a person may write, and words the errors.
"""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.cyaml import CBaseLoader
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import implicit_resolvers

_TAG = "tag:yaml.org,2002:"
_VALUES_FROM_ALIASES = 500_000
_WORDS = {"true": True, "false": False, "null": None}
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?P<fraction>\.[0-9]+)?")
_STARTS_OF_OTHER_TYPES = {start for *_, starts in implicit_resolvers for start in starts}


class _Unusual(Exception):
    """Left to the library's loader."""


class _Constructor(SafeConstructor):
    """A date is text, as in JSON."""


_Constructor.add_constructor(f"{_TAG}timestamp", SafeConstructor.construct_yaml_str)
_Constructor.add_constructor(f"{_TAG}value", SafeConstructor.construct_yaml_str)


def is_text(word: str) -> bool:
    """Whether every version of YAML reads it as text when it has no quotes."""
    return word[:1] not in _STARTS_OF_OTHER_TYPES or _has_no_other_type(word)


@lru_cache(maxsize=1024)
def _has_no_other_type(word: str) -> bool:
    return not any(pattern.match(word) for _, _, pattern, starts in implicit_resolvers if word[:1] in starts)


def load(text: str) -> Any:
    """Raises as `yaml_tree.load` does."""
    try:
        return _document(CBaseLoader(text).get_event)
    except (_Unusual, YAMLError, ValueError):
        return _load_slowly(text)


def _document(next_event: Callable[[], Any]) -> Any:
    next_event()  # The stream starts.
    start = next_event()
    if not isinstance(start, events.DocumentStartEvent) or start.version:
        raise _Unusual
    value = _value(next_event(), next_event)
    next_event()  # The document ends.
    if not isinstance(next_event(), events.StreamEndEvent):
        raise _Unusual
    return value


def _value(event: Any, next_event: Callable[[], Any]) -> Any:
    kind = type(event)
    if kind is events.ScalarEvent:
        return _scalar(event)
    if kind is events.AliasEvent or event.ctag:
        raise _Unusual
    if kind is events.SequenceStartEvent:
        items = []
        while type(event := next_event()) is not events.SequenceEndEvent:
            items.append(_value(event, next_event))
        return items
    fields = {}
    while type(event := next_event()) is not events.MappingEndEvent:
        key = _value(event, next_event)
        if not isinstance(key, str) or key in fields:
            raise _Unusual
        fields[key] = _value(next_event(), next_event)
    return fields


def _scalar(event: Any) -> Any:
    word = event.value
    if event.ctag:
        if event.tag != f"{_TAG}binary":
            raise _Unusual
        return b64decode(word)
    if event.style or is_text(word):
        return word
    return _typed(word)


@lru_cache(maxsize=1024)
def _typed(word: str) -> Any:
    if word in _WORDS:
        return _WORDS[word]
    number = _DECIMAL.fullmatch(word)
    if number:
        return float(word) if number["fraction"] else int(word)
    return _load_slowly(word)


def _load_slowly(text: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    return _plain(yaml.load(text), iter(range(len(text) + _VALUES_FROM_ALIASES)))


def _plain(value: Any, budget: Iterator[int]) -> Any:
    """The budget stops aliases that multiply."""
    if next(budget, None) is None:
        raise OverflowError
    if isinstance(value, dict):
        return {str(key): _plain(each, budget) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(each, budget) for each in value]
    return value
