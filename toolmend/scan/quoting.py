"""Text that is quoted and so holds no call: Markdown code and block quotes, and strings in data or source code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from toolmend.rules.dialect import Region
from toolmend.rules.template import Template
from toolmend.scan.cursor import Cursor, NeedMore, Unreadable
from toolmend.scan.index import Trigger
from toolmend.scan.strings import read_string
from toolmend.scan.values import ValueReader

_RUN = re.compile(r"`+|~+")
_LONGEST_RUN = 16
_LINE_START = re.compile(r"\n[ \t]*(?:(?:[-*+]|\d{1,3}[.)])[ \t]+)?\Z")
_KEYWORD = re.compile(r"[(,]\s*\w+=\Z")
_DATA = Template(['{ "{key}" :', "{ '{key}' :", '[ "'])
_LINE_END = re.compile(r"(?<!>)(?=\n)")  # After a tag, the markup goes on in the next line.
_HTML_CODE = re.compile(r"(?:<code>|<pre>|<!--)\s*\Z")
_OPENING_TAG = re.compile(r"<\w+>\s*\Z")
_INDENTED = re.compile(r"\S\n\n(?: {4}|\t)\s*\Z")
_ASSIGNED = re.compile(r"(?:= ?|\n[ \t]+return )\Z")
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "«": "»", "「": "」"}

STARTS: list[tuple[tuple[str, ...], str]] = [
    (("`", "~~~"), "[`~]"),
    ((">",), r"(?<=\s)>"),
    (('"', "'"), r"""(?<=\w=)["']"""),
    (_DATA.heads, _DATA.source(partial=True)),
]


@dataclass(frozen=True)
class Quoted:
    """Scanning goes on at `resume`, or else after the first match of `until` from there. `what` names it for a report.

    `maybe` says that the rest of the text would have been inline code, had it gone on to the closing backtick.
    """

    what: str
    resume: int
    until: re.Pattern[str] | None = None
    maybe: bool = False


def quoted_at(cursor: Cursor, at: int, trigger: Trigger) -> Quoted | None:
    """What is quoted from `at` on. `trigger` finds the places where a call could start if nothing is."""
    char = cursor.text[at]
    try:
        if char in "`~":
            return _code(cursor, at)
        if char == ">":
            return Quoted("a block quote", at + 1, _LINE_END) if _LINE_START.search(cursor.behind(at)) else None
        is_data = char in "{[" and cursor.match(_DATA, at)
    except NeedMore:
        raise NeedMore(trigger.find(cursor.text, cursor.span(_RUN, at) if char in "`~" else at + 1)) from None
    try:
        if is_data:
            return Quoted("", ValueReader(cursor).value(at)[1])
        if char in "\"'" and _KEYWORD.search(cursor.behind(at)):
            cursor.has(char * 3, at)
            return Quoted("", read_string(cursor, at)[1])
    except Unreadable as error:
        return Quoted("", error.at)
    return None


def rest_of_line(at: int) -> Quoted:
    return Quoted("a broken call's string", at, _LINE_END)


def enclosed_at(cursor: Cursor, at: int, regions: Iterable[Region]) -> Quoted | None:
    for region in regions:
        if opener := cursor.match(region.open, at):
            return Quoted("a tool's result or a string", opener.end(), region.close.finder())
    return None


def shown_as(cursor: Cursor, start: int, end: int, following: int, *, marked: bool) -> str:
    """Why the text right around a call shows it to be none, if it does. `following` is the next visible place."""
    before, after = cursor.behind(start), cursor.peek(following)
    if before[-1:] in _QUOTES and cursor.peek(end) == _QUOTES[before[-1]]:
        return "it stands in quotation marks"
    if _HTML_CODE.search(before) or (not marked and after == "<" and _OPENING_TAG.search(before)):
        return "it stands inside other markup"
    if _INDENTED.search(before) and after.isalpha() and cursor.behind(following).endswith("\n\n"):
        return "it stands in an indented code block"
    return "it is part of source code" if not marked and _ASSIGNED.search(before) else ""


def _code(cursor: Cursor, at: int) -> Quoted:
    text, after = cursor.text, cursor.span(_RUN, at)
    cursor.peek(after)
    run = text[at:after]
    if len(run) > _LONGEST_RUN or (run[0] == "~" and not (len(run) >= 3 and _LINE_START.search(cursor.behind(at)))):
        return Quoted("", after)
    if run[0] == "`" and len(run) < 3 and cursor.behind(at).endswith("\\"):
        return Quoted("", after)
    # A short run opens inline code if its twin stands in the same paragraph; a long one, in the same line.
    limit = r"\n" if len(run) >= 3 else r"\n[ \t\r]*\n|\n[ \t]*```"
    twin = rf"(?<!`){run}(?!`)|" if run[0] == "`" else ""
    found = re.compile(twin + limit).search(text, after)
    if not cursor.final and (not found or found.end() == len(text)):
        raise NeedMore
    if found and found[0] == run:
        return Quoted("inline code", found.end())
    if len(run) < 3:
        return Quoted("", after, maybe=not found)
    closer = re.compile(rf"\n[ \t]{{0,24}}{run}{run[0]}{{0,{_LONGEST_RUN}}}+(?!\w)")
    return Quoted("a code fence", after, closer)
