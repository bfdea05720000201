"""Text that is quoted and so holds no call: Markdown code and block quotes, and strings in data or source code."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from toolmend.rules.dialect import Region
from toolmend.rules.template import Template
from toolmend.scan.cursor import Cursor, NeedMore, Unreadable, any_of, first_of
from toolmend.scan.index import Start, StartKind, Trigger
from toolmend.scan.strings import read_literal
from toolmend.scan.values import ValueReader

_RUN = re.compile(r"`+|~+")
_LONGEST_RUN = 16
_LINE_START = re.compile(r"\n[ \t]*(?:(?:[-*+]|\d{1,3}[.)])[ \t]+)?\Z")
_KEYWORD = re.compile(r"[(,]\s*\w+=\Z")
_DATA = Template(['{ "{key}" :', "{ '{key}' :", '[ "'])
_LINE_END = re.compile(r"(?<!>)(?=\n)")  # After a tag, the markup goes on in the next line.
_LABEL_ONLY = re.compile(r"[\w+#-]*[ \t\r]*")
_LABEL = re.compile(r"\w*")

_LINE_BREAK = any_of("\n")
_BRACKET = any_of("(<[{")  # Inline code without one holds no call, so it need not be noted.

# The plainest forms of inline code, a fence and a block quote, complete. `quoted_at` reads them the same way.
_USUAL = re.compile(r"(?<!\\)(`[^`\n]++`)(?=[^`])|(?<=\n)(?:```([^`\n]*+\n[^`]*+)(?<=\n)```|>([^\n]*+)(?<!>))(?=\n)")

CODE_FENCE = "a code fence"
EMPTY_CODE = r"`(?<!\\`)[^`\n(<\[{]++`(?=[^`])"

STARTS = [
    Start(StartKind.QUOTE, ("`", "~~~"), "[`~]"),
    Start(StartKind.QUOTE, (">",), r"(?<=\s)>"),
    Start(StartKind.QUOTE, ('"', "'"), r"""(?<=\w=)["']"""),
    Start(StartKind.QUOTE, _DATA.heads, _DATA.source(partial=True)),
]


class Quoted(NamedTuple):
    """Scanning goes on at `resume`, or else after the first match of `until` from there. `what` names it for a report.

    No match of `until` is near while `wake` finds nothing.
    `maybe` says that the rest of the text would have been inline code, had it gone on to the closing backtick.
    A code fence has a `label`, and may hold `inner_fences` that are still open.
    """

    what: str
    resume: int
    until: re.Pattern[str] | None = None
    maybe: bool = False
    wake: re.Pattern[str] = _LINE_BREAK
    label: str = ""
    inner_fences: int = 0


class Quotations:
    """The quoted spans of a text, each with its start, its end and what it is."""

    def __init__(self) -> None:
        self.spans: list[tuple[int, float, str]] = []
        self.fence_label: str | None = None  # Of the last code fence that was closed.
        self.fence_end = 0

    def pass_usual(self, text: str, at: int, base: int) -> int:
        """Note the quotation at `at` and return its end, if it is complete and of a usual form. Else 0."""
        if not (match := _USUAL.match(text, at)):
            return 0
        if match.lastindex == 1:
            self.inline_code(base + at, match[1])
        elif match.lastindex == 2:
            self.spans.append((base + match.start(2), base + match.end(2) - 1, CODE_FENCE))
            self.pass_fence(_label(match[2]), base + match.end())
        else:
            self.spans.append((base + at + 1, base + match.end(), "a block quote"))
        return match.end()

    def pass_fence(self, label: str, end: int) -> None:
        self.fence_label = label
        self.fence_end = end

    def inline_code(self, start: int, text: str) -> None:
        if _BRACKET.search(text):
            self.spans.append((start, start + len(text), "inline code"))

    def open(self, start: int, what: str) -> None:
        self.spans.append((start, math.inf, what))

    def close(self, end: int) -> None:
        start, _, what = self.spans[-1]
        self.spans[-1] = start, end, what


def quoted_at(cursor: Cursor, at: int, trigger: Trigger) -> Quoted | None:
    """What is quoted from `at` on. `trigger` finds the places where a call could start if nothing is."""
    char = cursor.text[at]
    try:
        if char in "`~":
            return _code(cursor, at)
        if char == ">":
            if not _LINE_START.search(cursor.behind(at)):
                return None
            return Quoted("a block quote", at + 1, _LINE_END)
        is_data = char in "{[" and cursor.match(_DATA, at)
    except NeedMore:
        after = cursor.span(_RUN, at) if char in "`~" else at + 1
        raise NeedMore(trigger.find(cursor.text, after)) from None
    try:
        if is_data:
            return Quoted("", ValueReader(cursor).value(at)[1])
        if char in "\"'" and _KEYWORD.search(cursor.behind(at)):
            cursor.has(char * 3, at)
            return Quoted("", read_literal(cursor, at)[1])
    except Unreadable as error:
        return Quoted("", error.at)
    return None


def rest_of_line(at: int) -> Quoted:
    return Quoted("a broken call's string", at, _LINE_END)


def enclosed(region: Region, start: int) -> Quoted:
    return Quoted("a tool's result or a string", start, region.close.finder(), wake=first_of(region.close))


def _code(cursor: Cursor, at: int) -> Quoted:
    text = cursor.text
    after = cursor.span(_RUN, at)
    cursor.peek(after)
    run = text[at:after]
    if len(run) > _LONGEST_RUN or (run[0] == "~" and not (len(run) >= 3 and _LINE_START.search(cursor.behind(at)))):
        return Quoted("", after)
    if run[0] == "`" and len(run) < 3 and cursor.behind(at).endswith("\\"):
        return Quoted("", after)
    found = _twin_or_limit(run).search(text, after)
    if not cursor.final and (not found or found.end() == len(text)):
        raise NeedMore
    if found and found[0] == run:
        return Quoted("inline code", found.end())
    if len(run) < 3:
        return Quoted("", after, maybe=not found)
    info = text[after : found.start() if found else len(text)]
    if not _LINE_START.search(cursor.behind(at)) and not _LABEL_ONLY.fullmatch(info):
        return Quoted("", after)  # A fence that a sentence names.
    column = len(cursor.behind(at).rpartition("\n")[2])
    return Quoted(CODE_FENCE, after, _fence_line(run, column), wake=any_of(run[0]), label=_label(info))


def _label(info: str) -> str:
    match = _LABEL.match(info.lstrip(" "))
    return match[0].lower() if match else ""


@lru_cache(maxsize=2 * _LONGEST_RUN)
def _twin_or_limit(run: str) -> re.Pattern[str]:
    """A short run opens inline code if its twin stands in the same paragraph; a long one, in the same line."""
    limit = r"\n" if len(run) >= 3 else r"\n[ \t\r]*\n|\n[ \t]*```"
    return re.compile(rf"`(?<!``){run[1:]}(?!`)|{limit}" if run[0] == "`" else limit)


@lru_cache(maxsize=64)
def _fence_line(run: str, column: int) -> re.Pattern[str]:
    """Closes a fence that opened in `column`, or opens an inner one if it has a label."""
    indent = min(column, 24) + 3
    return re.compile(rf"\n[ \t]{{0,{indent}}}{run}{run[0]}{{0,{_LONGEST_RUN}}}+(?P<label>\w)?")
