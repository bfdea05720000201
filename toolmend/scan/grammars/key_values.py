"""A header gives the name, and `key=value` pairs follow: XML attributes, or fields on one line."""

import html
import re

from toolmend.rules.dialect import Body
from toolmend.scan.cursor import Cursor, Unreadable, any_of
from toolmend.scan.grammars.reading import Enclosure, Reading, Written, header_name
from toolmend.scan.values import REPEATED_KEY, Untyped

_GAP = re.compile(r"[ \t\r]*")
_KEY = re.compile(r"[\w.-]{1,128}")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,6}|#x[0-9a-fA-F]{1,5});")


def read(body: Body, cursor: Cursor, at: int, enclosure: Enclosure) -> Reading | None:
    header = cursor.match(body.header, at)
    if not header:
        return None
    name = header_name(header)
    pairs = _Pairs(body, cursor)
    reading = Reading([], header.end())
    arguments: dict[str, Untyped] = {}
    while pair := pairs.key_at(reading.end):
        key, start = pair
        if key in arguments:
            reading.objection = REPEATED_KEY
        elif arguments and key not in cursor.names.parameters(name):
            reading.objection = "an undeclared key may be part of the value before it"
        text, reading.end = pairs.value_at(start)
        arguments[key] = Untyped(text)
    end = pairs.end_at(reading.end)
    if end is None:
        raise Unreadable(reading.end, "its end is missing")
    reading.end = end
    # With no end marker, only the line's end or a normal finish shows that the last value is whole.
    reading.doubtful = not body.end and end == len(cursor.text)
    reading.calls.append(Written(name, arguments))
    return reading


class _Pairs:
    def __init__(self, body: Body, cursor: Cursor) -> None:
        self._body = body
        self._cursor = cursor

    def key_at(self, at: int) -> tuple[str, int] | None:
        """The key of the pair that follows `at`, and where its value starts."""
        cursor = self._cursor
        at = self._past_space(at)
        if separator := cursor.match(self._body.separator, at):
            at = self._past_space(separator.end())
        key_end = cursor.span(_KEY, at)
        if key_end == at:
            return None
        equals = self._past_space(key_end)
        if not cursor.has(self._body.equals, equals):
            return None
        return cursor.text[at:key_end], self._past_space(equals + len(self._body.equals))

    def end_at(self, at: int) -> int | None:
        """The position past the call's end, if that follows `at`."""
        following = self._past_space(at)
        if not self._body.end:
            return at if self._cursor.peek(following) in ("", "\n") else None
        closing = self._cursor.match(self._body.end, following)
        return closing.end() if closing else None

    def value_at(self, start: int) -> tuple[str, int]:
        if self._cursor.peek(start) in ('"', "'"):
            return self._quoted(start)
        cursor = self._cursor
        line_end = cursor.text.find("\n", start)
        if line_end < 0 and not cursor.final:
            raise cursor.ran_out(wake=any_of("\n"))
        line_end = len(cursor.text) if line_end < 0 else line_end
        separator = self._body.separator.source() if self._body.separator else r"(?<=\S)[ \t]"
        stops = re.compile(f"{separator}|{self._body.end.source()}")
        ends = (each.start() for each in stops.finditer(cursor.text, start, line_end))
        end = next(filter(self._ends_value, ends), line_end)
        text = cursor.text[start:end].rstrip()
        if not text:
            raise Unreadable(start, "a key has no value")
        return text, start + len(text)

    def _quoted(self, start: int) -> tuple[str, int]:
        """Nothing is escaped, so a quote ends the value only if a pair or the call's end follows it."""
        cursor = self._cursor
        quote = cursor.text[start]
        at = start
        while (at := cursor.text.find(quote, at + 1)) >= 0:
            if self._ends_value(at + 1):
                text = cursor.text[start + 1 : at]
                if f"\\{quote}" in text:
                    raise Unreadable(at, "a backslash before a quote may or may not be an escape")
                return self._decoded(text), at + 1
        raise cursor.ran_out(wake=any_of(quote))

    def _decoded(self, text: str) -> str:
        if not self._body.entities:
            return text
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)

    def _ends_value(self, at: int) -> bool:
        return bool(self.key_at(at)) or self.end_at(at) is not None

    def _past_space(self, at: int) -> int:
        if self._body.end:
            return self._cursor.skip_space(at)
        at = self._cursor.span(_GAP, at)
        self._cursor.peek(at)
        return at
