"""Python calls with literal keyword arguments, in a list or one after another. Nothing is ever evaluated."""

import re
from functools import lru_cache
from typing import Any

from toolmend.rules.dialect import Body
from toolmend.rules.template import Template
from toolmend.scan.cursor import Cursor, Unreadable, any_of
from toolmend.scan.grammars.reading import Enclosure, Reading, Written, next_in_row
from toolmend.scan.strings import read_literal
from toolmend.scan.values import ValueReader

START = Template(["[ {tool}(", "{tool}("])

_CALLEE = Template(["{tool}("])
_COMMENTS = re.compile(r"(?:\s*# [^\n]*\n)*\s*")
_IN_CODE = re.compile(r"(?:[A-Za-z0-9_)]|\( ?)\Z")


def read(body: Body, cursor: Cursor, at: int, enclosure: Enclosure) -> Reading | None:
    reader = ValueReader(cursor, python=True, quotes=body.quotes)
    if cursor.peek(at) == "[":
        reading = _list(body, cursor, reader, at, enclosure)
    else:
        reading = None if body.brackets and not enclosure.marked else _row(body, cursor, reader, at, enclosure)
    if reading and reader.objection:
        reading.objection = reader.objection
    return reading


def _list(body: Body, cursor: Cursor, reader: ValueReader, start: int, enclosure: Enclosure) -> Reading | None:
    calls: list[Written] = []
    at = cursor.skip_space(start + 1)
    if not body.brackets and (quoted := _quoted_calls(body, cursor, reader, at)):
        return quoted
    while found := _call(body, cursor, reader, at, enclosure.marked or bool(calls)):
        calls.append(found[0])
        at, char = reader.token(found[1])
        if char != ",":
            break
        at, _ = reader.token(at + 1)
    if not calls:
        return None
    if cursor.peek(at) != "]":
        raise Unreadable(at, "the list holds something other than calls")
    reading = Reading(calls, at + 3 if cursor.has("()", at + 1) else at + 1)
    if not enclosure.marked:
        reading.objection = _look_alike(cursor, start, reading.end)
    return reading


def _quoted_calls(body: Body, cursor: Cursor, reader: ValueReader, at: int) -> Reading | None:
    """The rest of a list of strings, each of which holds one call or several."""
    calls: list[Written] = []
    while cursor.peek(at) in ("'", '"') and cursor.match(_CALLEE, at + 1, any_name=bool(calls)):
        content, end = read_literal(cursor, at)
        if "\\" in content:  # The string's own escapes come off first.
            inner = Cursor(reader.value(at)[0], True, cursor.names, cursor.depth)
            try:
                inner_reader = ValueReader(inner, python=True)
                row = _row(body, inner, inner_reader, 0, Enclosure(marked=True))
            except Unreadable as error:
                raise Unreadable(end, error.reason) from None
            reader.objection = reader.objection or inner_reader.objection
            is_whole = row and not inner.text[row.end :].strip()
        else:  # Read in place, since the call may use the same quotes as the string.
            row = _row(body, cursor, reader, at + 1, Enclosure(marked=True))
            is_whole = row and cursor.has(cursor.text[at], row.end)
            end = row.end + 1 if row else end
        if not row or not is_whole:
            raise Unreadable(end, "a string holds something other than calls")
        calls += row.calls
        at, char = reader.token(end)
        if char == ",":
            at, _ = reader.token(at + 1)
    if calls and cursor.peek(at) != "]":
        raise Unreadable(at, "the list holds something other than calls")
    return Reading(calls, at + 1) if calls else None


def _look_alike(cursor: Cursor, start: int, end: int) -> str:
    if cursor.peek(end) == "(":
        return "it is a Markdown link"
    if _IN_CODE.search(cursor.behind(start)):
        return "it is part of source code"
    return ""


def _row(body: Body, cursor: Cursor, reader: ValueReader, at: int, enclosure: Enclosure) -> Reading | None:
    reading = Reading([], at)
    while found := _call(
        body, cursor, reader, _past_comments(cursor, at, enclosure), enclosure.marked or bool(reading.calls)
    ):
        reading.calls.append(found[0])
        reading.end = found[1]
        at = next_in_row(cursor, reading.end)
        if (past := _past_comments(cursor, at, enclosure)) > at and enclosure.closes(cursor, past):
            reading.end = past
    return reading if reading.calls else None


def _past_comments(cursor: Cursor, at: int, enclosure: Enclosure) -> int:
    if not enclosure.closers:
        return at
    at = cursor.span(_COMMENTS, at)
    if cursor.has("# ", at) and not cursor.final:
        raise cursor.ran_out(wake=any_of("\n"))
    return at


def _call(body: Body, cursor: Cursor, reader: ValueReader, at: int, any_name: bool) -> tuple[Written, int] | None:
    """One call, with a wrapper such as `print(...)` peeled off."""
    wrapper = cursor.match(_wrappers(body.peel), at)
    inner = cursor.match(_CALLEE, cursor.skip_space(wrapper.end()), any_name=any_name) if wrapper else None
    if not (callee := inner or cursor.match(_CALLEE, at, any_name=any_name)):
        return None
    arguments, at = _arguments(reader, callee.end())
    if inner:
        at, char = reader.token(at)
        if char != ")":
            raise Unreadable(at, "a ')' is missing")
        at += 1
    return Written(callee["tool"], arguments), at


def _arguments(reader: ValueReader, at: int) -> tuple[dict[str, Any], int]:
    """Keyword arguments, or one object that holds them all, and the closing parenthesis."""
    start, char = reader.token(at)
    if char != "{":
        return reader.members(at, ")")
    arguments, end = reader.json_object(start)
    end, char = reader.token(end)
    if char != ")":
        raise Unreadable(end, "a ')' is missing")
    return arguments, end + 1


@lru_cache(maxsize=64)
def _wrappers(names: tuple[str, ...]) -> Template:
    return Template([f"{name}(" for name in names])
