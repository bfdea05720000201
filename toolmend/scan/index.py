"""Look-ups that keep the scanner from trying every marker at every position."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from toolmend.rules.template import NAME

_KEY_LENGTH = 4
_MOST_KEYS = 4096
_TRIGGER_LENGTH = 6
_NAME = re.compile(NAME)


def _fits(heads: Iterable[str], start: str) -> bool:
    """An empty head stands for a tool's name."""
    return any(head.startswith(start) or start.startswith(head) if head else _NAME.match(start) for head in heads)


class Index[T]:
    """Items by the texts with which they can start."""

    def __init__(self, items: Iterable[T], heads: Callable[[T], Iterable[str]]) -> None:
        self.items = list(items)
        self._heads = [tuple(heads(item)) for item in self.items]
        self._found: dict[str, list[T]] = {}

    def at(self, text: str, position: int) -> list[T]:
        """Those that may start at `position`, in their order."""
        start = text[position : position + _KEY_LENGTH]
        if (found := self._found.get(start)) is None:
            if len(self._found) >= _MOST_KEYS:
                self._found.clear()
            pairs = zip(self.items, self._heads, strict=True)
            found = self._found[start] = [item for item, heads in pairs if _fits(heads, start)]
        return found


class Gate:
    """One expression for each first character, which matches where any of `starts` does or still may."""

    def __init__(self, starts: list[tuple[tuple[str, ...], str]]) -> None:
        self._starts = starts
        self._by_char: dict[str, re.Pattern[str]] = {}

    def opens(self, text: str, at: int) -> bool:
        if (pattern := self._by_char.get(char := text[at])) is None:
            sources = dict.fromkeys(source for heads, source in self._starts if _fits(heads, char))
            pattern = self._by_char[char] = re.compile("|".join(sources) or "(?!)")
        return pattern.match(text, at) is not None


class Trigger:
    """Finds the next position at which something other than prose starts, or may once more text has come."""

    def __init__(self, starts: frozenset[str], gate: Gate) -> None:
        self._first_letters, self._gate = _first_letters(starts), gate

    def find(self, text: str, at: int) -> int:
        """The length of the text if there is none."""
        while hit := self._first_letters.search(text, at):
            if self._gate.opens(text, hit.start()):
                return hit.start()
            at = hit.start() + 1
        return len(text)


@lru_cache(maxsize=256)
def _first_letters(starts: frozenset[str]) -> re.Pattern[str]:
    tree: dict[str, Any] = {}
    for start in sorted((start[:_TRIGGER_LENGTH].lower() for start in starts), key=len, reverse=True):
        node = tree
        for char in start:
            node = node.setdefault(char, {})
        node.clear()
    # Each branch opens with one fixed character, which lets the engine skip the rest of the text quickly.
    branches = [
        re.escape(first) + (r"(?<![A-Za-z0-9_].)" if char.isalnum() else "") + _rest(node)
        for char, node in tree.items()
        for first in {char, char.upper()}
    ]
    return re.compile("|".join(branches) or "(?!)")


def _rest(node: dict[str, Any]) -> str:
    if not node:
        return ""
    return "(?i:" + "|".join(re.escape(char) + _rest(below) for char, below in node.items()) + r"|\Z)"
