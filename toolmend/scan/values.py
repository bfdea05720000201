"""The one lenient reader of values: JSON, Python literals, and the ways in which models blur the two.

It repairs syntax between values only. It never alters what is inside a string, and never completes a value.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.scan.cursor import Cursor, NeedMore, Unreadable, any_of
from toolmend.scan.strings import AmbiguousEscapes, read_literal, unescape, without_extra_escapes

type Stated = Literal["text", "json", "tags"]

REPEATED_KEY = "it gives one key twice"
AMBIGUOUS_ESCAPES = "the backslashes in one of its strings can be read in two ways"
LOST_QUOTES = "its strings have lost their quotes, and one can be read in two ways"

_GAP = re.compile(r"(?:\s++|\\[nrt]|(?://|# )[^\n]*+)*+")  # A model may escape a line break between values.
_SPACE = re.compile(r"\s*")
_KEY = re.compile(r"[\w$@\\.-]+")
_WORD = re.compile(r"[\w.+-]+")
_BARE_STRING = re.compile(r"[^,{}\[\]]*")
_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9](?:_?[0-9])*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}
_LONGEST_NUMBER = 4000
# Items that strict JSON reads exactly as we do, each with its comma. A long list of them is read in one go.
_PLAIN_ITEMS = re.compile(
    r"""(?:[ \t\r\n]*+(?:-?(?:0|[1-9][0-9]{0,6})\.[0-9]{1,7}|-?(?:0|[1-9][0-9]{0,17})"""
    r"""|"[^"\\\0-\x1f]*+"|true|false|null),)*+"""
)


@dataclass(frozen=True)
class Untyped:
    """Text whose type only the tool's schema can tell.

    `stated` is what the markup itself says of it. `children` reads it as nested tags, where a dialect has those.
    """

    text: str
    stated: Stated | None = None
    children: Callable[[], "list[tuple[str, Untyped]] | None"] | None = None


def as_written(value: Any) -> Any:
    """With no schema to type it, each untyped value is its text."""
    if isinstance(value, dict):
        return {key: as_written(each) for key, each in value.items()}
    if isinstance(value, list):
        return [as_written(each) for each in value]
    return value.text if isinstance(value, Untyped) else value


class ValueReader:
    """Each method takes a position and returns a value with the position after it.

    `quotes` are tokens around a string that has no escapes. With `bare_strings`, a value needs no quotes at all.
    """

    def __init__(
        self, cursor: Cursor, *, python: bool = False, quotes: tuple[str, ...] = (), bare_strings: bool = False
    ) -> None:
        self._cursor = cursor
        self._text = cursor.text
        self._python = python
        self._quotes = quotes
        self._bare_strings = bare_strings
        self._parameter = ""  # The key whose value is being read.
        self.objection = ""  # Why what was read must not be used.
        self.bare_keys = False
        self.bare_values = False
        self.plain_quotes = False  # Beside bare strings, such quotes may be part of a value.
        self.stopped_short = False

    def value(self, at: int, depth: int = 0) -> tuple[Any, int]:
        start = at
        at, char = self.token(at)
        if char in "\"'":
            self.plain_quotes = True
            return self._string(at)
        if char == "{":
            return self.members(at + 1, "}", depth)
        if char == "[" or (char == "(" and not self._bare_strings):
            return self._items(at + 1, "]" if char == "[" else ")", depth)
        if quoted := self._quoted(at):
            return quoted
        return self._bare_string(start) if self._bare_strings else self._word(at)

    def members(self, at: int, closer: str, depth: int = 0, *, stop: str = "") -> tuple[dict[str, Any], int]:
        """Keys and values up to `closer`. After an inner object, the character `stop` may stand in for it."""
        self._enter(depth)
        members: dict[str, Any] = {}
        while True:
            at, char = self.token(at)
            if char == closer:
                return members, at + 1
            key, at = self._key(at, char)
            at, char = self.token(at)
            if char != ":" and (char != "=" or closer != ")"):
                raise Unreadable(at, "a key has no value")
            if key in members:
                self.objection = REPEATED_KEY
            self._parameter = key
            members[key], end = self.value(at + 1, depth + 1)
            at, char = self.token(end)
            if char == stop and isinstance(members[key], dict):
                self.stopped_short = True
                return members, end
            at = self._past_comma(at, char, closer)

    def json_object(self, at: int) -> tuple[dict[str, Any], int]:
        """The object at `at`, whose strings have JSON's escapes even in a Python call."""
        reader = ValueReader(self._cursor, quotes=self._quotes)
        found = reader.members(at + 1, "}")
        self.objection = self.objection or reader.objection
        return found

    def token(self, at: int) -> tuple[int, str]:
        """The position and first character of the next token, past whitespace and comments."""
        at = self._cursor.span(_SPACE if self._bare_strings else _GAP, at)
        if at == len(self._text) or (at + 1 == len(self._text) and self._text[at] in "/#\\"):
            raise self._cursor.ran_out(at)
        return at, self._text[at]

    def _string(self, at: int) -> tuple[str, int]:
        value, at = self._literal(at, python=self._python)
        # Python joins strings that stand side by side. With no space between, a quote was left unescaped.
        while self._python and (token := self.token(at))[1] in "\"'" and token[0] > at:
            more, at = self._literal(token[0], python=True)
            value += more
        return value, at

    def _literal(self, at: int, *, python: bool) -> tuple[str, int]:
        content, end = read_literal(self._cursor, at)
        is_json = not python and self._text[at] == '"' and end - at == len(content) + 2
        try:
            return unescape(content, python=not is_json, key=self._parameter), end
        except AmbiguousEscapes:
            self.objection = AMBIGUOUS_ESCAPES
            return content, end

    def _items(self, at: int, closer: str, depth: int) -> tuple[Any, int]:
        self._enter(depth)
        items: list[Any] = []
        while True:
            if not self._bare_strings and (end := self._cursor.span(_PLAIN_ITEMS, at)) > at:
                items += json.loads(f"[{self._text[at : end - 1]}]")
                at = end
            at, char = self.token(at)
            if char == closer:
                return items, at + 1
            item, at = self.value(at, depth + 1)
            if items and self._bare_strings and (_is_bare_text(item) or _is_bare_text(items[-1])):
                self.objection = LOST_QUOTES  # The comma may be part of one item.
            items.append(item)
            at, char = self.token(at)
            if char == closer == ")" and len(items) == 1:
                return item, at + 1  # Parentheses without a comma make no tuple.
            at = self._past_comma(at, char, closer)

    def _past_comma(self, at: int, char: str, closer: str) -> int:
        if char not in (",", closer):
            in_string = self._cursor.behind(at).rstrip(" ").endswith(('"', "'"))
            raise Unreadable(at, f"a comma or '{closer}' is missing", in_string=in_string)
        return at + (char == ",")

    def _enter(self, depth: int) -> None:
        if depth >= self._cursor.depth:
            raise LimitExceeded(f"limits.depth: values are nested more than {self._cursor.depth} deep")

    def _key(self, at: int, char: str) -> tuple[str, int]:
        if char in "\"'":
            return self._literal(at, python=self._python)
        if quoted := self._quoted(at):
            return quoted
        end = self._run(_KEY, at)
        if end == at:
            raise Unreadable(at, "a key is missing")
        self.bare_keys = True
        return self._text[at:end], end

    def _quoted(self, at: int) -> tuple[str, int] | None:
        for quote in self._quotes:
            if self._cursor.has(quote, at):
                end = self._text.find(quote, at + len(quote))
                if end < 0:
                    raise self._cursor.ran_out(len(self._text), any_of(quote[-1]))
                return self._text[at + len(quote) : end], end + len(quote)
        return None

    def _run(self, pattern: re.Pattern[str], at: int) -> int:
        """The end of a token that only a following character can end."""
        end = self._cursor.span(pattern, at)
        if end == len(self._text) and not self._cursor.final:
            raise NeedMore(at)
        return end

    def _word(self, at: int) -> tuple[Any, int]:
        end = self._run(_WORD, at)
        word = self._text[at:end]
        if word in _WORDS:
            return _WORDS[word], end
        if word in ("r", "R", "u") and self._text.startswith(('"', "'"), end):
            return self._literal(end, python=True) if word == "u" else read_literal(self._cursor, end)
        if len(word) <= _LONGEST_NUMBER and _NUMBER.fullmatch(word):
            return _number(word), end
        if end == len(self._text):
            raise self._cursor.ran_out()
        raise Unreadable(at, "a value is not a literal")

    def _bare_string(self, at: int) -> tuple[Untyped, int]:
        end = self._run(_BARE_STRING, at)
        written = self._text[at:end].strip()
        if not written or any(quote in written for quote in self._quotes):
            raise Unreadable(at, "a value is missing, or one of its quotes")
        value = Untyped(written, "json")
        if _is_bare_text(value):
            self.bare_values = True
            if len(written) < end - at:
                self.objection = LOST_QUOTES  # The white space around it may be layout, or data.
        return value, end


def _is_bare_text(value: Any) -> bool:
    return isinstance(value, Untyped) and value.text not in _WORDS and not _NUMBER.fullmatch(value.text)


def _number(word: str) -> int | float:
    if not any(char in word for char in ".eE"):
        return int(word)
    if not jsonio.NUMBER.fullmatch(word):
        word = re.sub(r"(?<![0-9])\.", "0.", re.sub(r"\.(?![0-9])", ".0", word.lstrip("+").replace("_", "")))
    return jsonio.decimal(word)


def read_values(text: str, depth: int = 128) -> list[Any]:
    """The complete values that make up all of `text`, one after another. Raises Unreadable."""
    text = without_extra_escapes(text)
    reader = ValueReader(Cursor(text, depth=depth))
    at = 0
    values: list[Any] = []
    while not values or at < len(text):
        value, at = reader.value(at)
        values.append(value)
        while at < len(text) and (text[at].isspace() or (text[at] == "}" and isinstance(value, dict))):
            at += 1
    if reader.objection:
        raise Unreadable(0, reader.objection)
    return values


def read_value(text: str, depth: int = 128) -> Any:
    """The one complete value that is all of `text`. Raises Unreadable."""
    first, *others = read_values(text, depth)
    if others:
        raise Unreadable(0, "more follows the value")
    return first


def read_arguments(written: Any, depth: int = 128) -> dict[str, Any]:
    """An object of arguments, however often it was encoded as a string. Raises Unreadable."""
    while isinstance(written, str):
        written = read_value(written, depth) if written.strip() else {}
    if written is None or written == []:
        return {}
    if not isinstance(written, dict):
        raise Unreadable(0, "they are not an object")
    return written
