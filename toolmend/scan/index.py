"""Look-ups that keep the scanner from trying every marker at every position."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from toolmend.rules.template import NAME

TRIGGER_LENGTH = 6

_KEY_LENGTH = 4
_MOST_KEYS = 4096
_NAME = re.compile(NAME)


def _fits(heads: Iterable[str], start: str) -> bool:
    """An empty head stands for a tool's name."""
    for head in heads:
        if not head and _NAME.match(start):
            return True
        if head and (head.startswith(start) or start.startswith(head)):
            return True
    return False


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


class StartKind:
    """What a start is, in the order in which they are tried. Not an Enum, whose members are slow to look up."""

    MARKER = 1  # Fixed text that counts anywhere.
    OTHER = 2
    NAME = 3  # A tool's name that counts anywhere.
    CLOSER = 4
    QUOTE = 5


class Start(NamedTuple):
    """Something that matters in the middle of a text.

    `source` matches where it starts, or still may. Every whole match holds one of `landmarks`, or else of `heads`.
    """

    kind: int
    heads: tuple[str, ...]
    source: str
    landmarks: tuple[str, ...] = ()


class Gate:
    """One expression for each first character, with a group for each kind of start."""

    def __init__(self, starts: Iterable[Start | tuple[tuple[str, ...], str]]) -> None:
        """Heads and a source with no kind are of the kind OTHER."""
        self._starts = [each if isinstance(each, Start) else Start(StartKind.OTHER, *each) for each in starts]
        self._by_char: dict[str, re.Pattern[str]] = {}

    def match(self, text: str, at: int) -> re.Match[str] | None:
        """`lastindex` of the match is the kind of start."""
        return (self._by_char.get(text[at]) or self._compile(text[at])).match(text, at)

    def opens(self, text: str, at: int) -> bool:
        return self.match(text, at) is not None

    def _compile(self, char: str) -> re.Pattern[str]:
        groups: list[dict[str, None]] = [{} for _ in range(StartKind.QUOTE)]
        for start in self._starts:
            if _fits(start.heads, char):
                groups[start.kind - 1][start.source] = None
        self._by_char[char] = re.compile("|".join(f"({'|'.join(each) or '(?!)'})" for each in groups))
        return self._by_char[char]


class Trigger:
    """Finds the next position at which something other than prose starts, or may once more text has come.

    `beginnings` are some of the texts that surely may, which spares asking the gate.
    """

    def __init__(self, starts: frozenset[str], gate: Gate, beginnings: frozenset[str] = frozenset()) -> None:
        self.first_letters = _first_letters(starts)
        self._gate = gate
        self.beginnings = beginnings

    def find(self, text: str, at: int) -> int:
        """The length of the text if there is none."""
        while hit := self.first_letters.search(text, at):
            if self._gate.opens(text, hit.start()):
                return hit.start()
            at = hit.start() + 1
        return len(text)


@lru_cache(maxsize=256)
def _first_letters(starts: frozenset[str]) -> re.Pattern[str]:
    return re.compile(first_letters_source(starts))


def first_letters_source(starts: Iterable[str]) -> str:
    """An expression for the first few characters of any of `starts` in any letter case, or as many as are there."""
    tree: dict[str, Any] = {}
    for start in sorted((start[:TRIGGER_LENGTH].lower() for start in starts), key=len, reverse=True):
        node = tree
        for char in start:
            node = node.setdefault(char, {})
        node.clear()
    marks = [_either_case(char) + _rest(node) for char, node in tree.items() if not char.isalnum()]
    words = [_either_case(char) + _rest(node) for char, node in tree.items() if char.isalnum()]
    return "|".join([*marks, f"(?<![A-Za-z0-9_])(?:{'|'.join(words)})"] if words else marks) or "(?!)"


def _rest(node: dict[str, Any]) -> str:
    if not node:
        return ""
    return "(?:" + "|".join(_either_case(char) + _rest(below) for char, below in node.items()) + r"|\Z)"


def _either_case(char: str) -> str:
    """The engine passes over a branch that opens with a set much faster than over one that ignores case."""
    if not char.isascii():
        return f"(?i:{char})"
    return f"[{char}{char.upper()}]" if char.isalpha() else re.escape(char)
