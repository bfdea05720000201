"""Write plain values as YAML from which any text comes back as it was.

The library's writer takes a second for a large request, and every stream would wait for it. Its writer in C escapes
emoji, and gives up on a block of text that has one.
"""

import json
import re
from base64 import encodebytes
from collections.abc import Iterator
from typing import Any

from toolmend.proxy.recordings.readable.yaml_values import is_text
from toolmend.report import escaped

_ITEMS_ON_ONE_LINE = ("tools", "repairs")
_NOT_FINITE = {"Infinity": ".inf", "-Infinity": "-.inf", "NaN": ".nan"}
_LONGEST_SIMPLE_KEY = 120
_NEEDS_QUOTES = re.compile(r"""[?:,\[\]{}#&*!|>'"%@` ]|-(?: |--|\Z)|\.\.\.""")
_ENDS_A_WORD_IN_BRACKETS = re.compile(r"[?:,\[\]{}]")
_BEYOND_ASCII = re.compile(r"[^ -~]+")


def dump(fields: dict[str, Any]) -> str:
    """Each field starts a line."""
    return "".join(_fields(fields, "", ""))


def indented(text: str, margin: str) -> str:
    return "\n".join([line and margin + line for line in text.split("\n")])


def _fields(fields: dict[str, Any], start: str, margin: str) -> Iterator[str]:
    """The first line begins with `start`, which may hold a list's dash, and the others with `margin`."""
    for key, value in fields.items():
        name = _on_one_line(key)
        if len(name) > _LONGEST_SIMPLE_KEY:
            name = f"? {name}\n{margin}"
        yield f"{start}{name}:"
        start = margin
        if isinstance(value, dict) and value:
            yield "\n"
            yield from _fields(value, f"{margin}  ", f"{margin}  ")
        elif _is_long_list(value):
            yield "\n"
            yield from _items(value, margin, margin, in_brackets=key in _ITEMS_ON_ONE_LINE)
        else:
            yield f" {_leaf(value, f'{margin}  ')}\n"


def _items(items: list[Any], start: str, margin: str, *, in_brackets: bool = False) -> Iterator[str]:
    for item in items:
        if isinstance(item, dict) and item and not in_brackets:
            yield from _fields(item, f"{start}- ", f"{margin}  ")
        elif _is_long_list(item):
            yield from _items(item, f"{start}- ", f"{margin}  ")
        else:
            yield f"{start}- {_leaf(item, f'{margin}  ')}\n"
        start = margin


def _is_long_list(value: Any) -> bool:
    return isinstance(value, list) and not all(isinstance(each, int) for each in value)


def _leaf(value: Any, margin: str) -> str:
    if isinstance(value, bytes):
        return f"!!binary {_block(encodebytes(value).decode(), margin)}"
    if isinstance(value, str) and _fits_a_block(value):
        return _block(value, margin)
    return _on_one_line(value)


def _fits_a_block(text: str) -> bool:
    """A block cannot start with white space, and editors strip it from the end of a line or of a file."""
    if "\n" not in text or text[0].isspace() or " \n" in text or text.endswith((" ", "\n\n")):
        return False
    return text.replace("\n", "").isprintable()


def _block(text: str, margin: str) -> str:
    sign = "|" if text.endswith("\n") else "|-"
    return f"{sign}\n{indented(text.removesuffix('\n'), margin)}"


def _on_one_line(value: Any, *, in_brackets: bool = False) -> str:
    if isinstance(value, str):
        return _text(value, in_brackets)
    if isinstance(value, dict):
        return "{" + ", ".join(_pair(key, each) for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_on_one_line(each, in_brackets=True) for each in value) + "]"
    word = json.dumps(value)
    return _NOT_FINITE.get(word, word)


def _pair(key: str, value: Any) -> str:
    name = _text(key, in_brackets=True)
    if len(name) > _LONGEST_SIMPLE_KEY:
        name = f"? {name} "
    return f"{name}: {_on_one_line(value, in_brackets=True)}"


def _text(text: str, in_brackets: bool) -> str:
    if text.isprintable():
        if _can_be_bare(text, in_brackets):
            return text
        if "'" not in text:
            return f"'{text}'"
    # JSON leaves direction marks and the like as they are. Python's escapes for them are YAML's too.
    return _BEYOND_ASCII.sub(lambda found: escaped(found[0]), json.dumps(text, ensure_ascii=False))


def _can_be_bare(text: str, in_brackets: bool) -> bool:
    if not is_text(text) or _NEEDS_QUOTES.match(text) or text.endswith((" ", ":")) or ": " in text or " #" in text:
        return False
    return not in_brackets or not _ENDS_A_WORD_IN_BRACKETS.search(text)
