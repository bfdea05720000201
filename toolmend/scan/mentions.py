"""Use or mention: whether the prose around a call shows that the model only talks about it.

Calls with nothing but white space between them form a row, and are judged together.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from toolmend.rules.dialect import Region
from toolmend.scan.cursor import NEVER, Cursor, NeedMore
from toolmend.scan.sentences import SENTENCE_ENDS, goes_on, is_unfinished, last_line

MENTION = "\ufffc"  # Stands for an earlier mention in the prose before a call.

_INLINE_CODE = re.compile(r"(`{1,2})[^`\n]+\1|\\.")  # An escaped character is no mark either.
_SAME_SENTENCE = re.compile(rf"{MENTION}[^{SENTENCE_ENDS}\n{MENTION}]*+(?:\Z|(?<!:)\s+\Z)")
_BULLET = re.compile(r"[ \t]*(?:[-*+•] |\*\*[^*\n]{1,40}(?::\*\*|\*\*:))")  # A bold label counts as one.
_HEADING = re.compile(r"#{1,6} ")
_LIST_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) ")
_INDENTS = ("    ", "\t")
_OPENING_TAG = re.compile(r"<\w+>\s*\Z")
_SOURCE_CODE = re.compile(r"(?:= ?|^[ \t]+return )\Z")
_COMMENT_OR_DIFF = re.compile(r"[ \t]*(?://|#)[ \t]*|[-+]")
_HTML_ELEMENTS = "pre|code|kbd|samp|tt|textarea|script|blockquote|q|td|th|em|strong|b|i|example|details"
_HTML_TAG = re.compile(rf"<(?P<end>/?)(?P<name>{_HTML_ELEMENTS})(?:\s[^<>]{{0,200}})?>", re.IGNORECASE)
_FENCE_LINE = re.compile(r"\n[ \t]*(?:`{3,}+|~{3,}+)(?P<label>\w?)")


@dataclass(frozen=True)
class _Marks:
    """A kind of enclosure. `reach` is the separator that no opener looks past; with none, it may span paragraphs."""

    what: str
    opener: re.Pattern[str]
    closer: re.Pattern[str]
    reach: str = ""


def _paired(what: str, opener: str, closer: str, reach: str = "") -> _Marks:
    return _Marks(what, re.compile(opener), re.compile(closer), reach)


def _flanking(what: str, mark: str, reach: str = "") -> _Marks:
    """The same mark at both ends. It opens before a word and closes after one."""
    opener = rf"{mark}(?<![A-Za-z0-9{mark}]{mark}){mark}*+(?![\s}}\]),;])"
    closer = rf"{mark}(?<![\s(]{mark}){mark}*+(?![A-Za-z0-9])"
    return _paired(what, opener, closer, reach)


_MARKS = (
    _flanking("quotation marks", '"'),
    _flanking("quotation marks", "'", "\n\n"),
    _paired("quotation marks", "[“„]", "[”“]"),
    _paired("quotation marks", "‘", r"’(?!\w)"),
    _paired("quotation marks", "[«「『]", "[»」』]"),
    _paired("parentheses", r"[(（]", r"[)）]", "\n\n"),
    _paired("brackets", r"\[", r"\]", "\n"),
    _paired("a string", '"""', '"""'),
    _paired("a string", "'''", "'''"),
    _flanking("emphasis", r"\*", "\n"),
    _flanking("emphasis", "_", "\n"),
    _paired("emphasis", r"~~(?!\s)", r"(?<!\s)~~", "\n"),
    _paired("an HTML comment", "<!--", "-->"),
)


@dataclass(frozen=True)
class Surroundings:
    """What came before a row of calls.

    `prose` reaches back to the last call that was made, code fence or reasoning. `named` are regions whose opener
    was taken for a mention. `fence` is the label of the last code fence, if there was one.
    """

    prose: str = ""
    marked: bool = True
    named: tuple[Region, ...] = ()
    fence: str | None = None


@dataclass(frozen=True)
class Verdict:
    """`reason` says why the row is a mention. `provisional` says that more text could have shown it to be one."""

    reason: str = ""
    provisional: bool = False


def judge(around: Surroundings, cursor: Cursor, end: int) -> Verdict:
    """For a row of calls that ends at `end`. Raises NeedMore."""
    prose = _INLINE_CODE.sub("code", around.prose)
    line = last_line(prose)
    following = cursor.skip_space(end)
    reason = _by_layout(around, prose, cursor, end)
    if reason:
        return Verdict(reason)
    if goes_on(prose, cursor, end) or _SAME_SENTENCE.search(prose):
        return Verdict("it is mentioned in mid-sentence")
    if not around.marked and is_unfinished(line) and cursor.peek(end) == " " and cursor.peek(end + 1).isalpha():
        return Verdict("it has no marker, and stands between words")
    enclosures = list(_open_enclosures(prose, around.named))
    for what, closer in enclosures:
        if _find_ahead(cursor, closer, end):
            return Verdict(f"it stands in {what}")
    if around.fence is not None and _fence_goes_on(around.fence, cursor, end):
        return Verdict("it may stand in a code fence that holds other fences")
    words_run_in = is_unfinished(line) and not line.rstrip().endswith(":")
    return Verdict(provisional=bool(enclosures) or (words_run_in and following == len(cursor.text)))


def _by_layout(around: Surroundings, prose: str, cursor: Cursor, end: int) -> str:
    line = last_line(prose)
    following = cursor.skip_space(end)
    same_line = "\n" not in cursor.text[end:following]
    after = cursor.peek(following)
    if line.lstrip().startswith("|") or line.endswith(" | ") or (after == "|" and same_line):
        return "it stands in a table"
    if _HEADING.match(line):
        return "it stands in a heading"
    if _is_indented_code(prose):
        return "it stands in an indented code block"
    if _BULLET.match(line):
        earlier_item = last_line(prose[: -len(line)].rstrip())
        if MENTION in earlier_item or (not same_line and cursor.has(line.lstrip()[:2], following)):
            return "it is one item of a list"
    if "`" in last_line(around.prose) and cursor.peek(end) == "`" and cursor.peek(end + 1) != "`":
        return "it stands in inline code"
    if _COMMENT_OR_DIFF.fullmatch(line) or (not around.marked and _SOURCE_CODE.search(line[-64:])):
        return "it is part of source code"
    if not around.marked and after == "<" and _OPENING_TAG.search(prose[-64:]):
        return "it stands inside other markup"
    return ""


def _is_indented_code(prose: str) -> bool:
    """Whether the last line belongs to indented lines that a blank line or a colon sets off, outside a list."""
    if not last_line(prose).startswith(_INDENTS):
        return False
    is_set_off = False
    for line in reversed(prose.split("\n")[:-1]):
        if not line.strip():
            is_set_off = True
        elif not line.startswith(_INDENTS):
            in_list = _LIST_ITEM.match(line.lstrip()) and not last_line(prose).expandtabs(4).startswith(" " * 6)
            return (is_set_off or line.rstrip().endswith(":")) and not in_list
    return False


def _open_enclosures(prose: str, named: tuple[Region, ...]) -> Iterator[tuple[str, re.Pattern[str]]]:
    """The name and the closer of everything that `prose` opens and does not close."""
    if prose.strip():
        for marks in _MARKS:
            start = max(0, prose.rfind(marks.reach)) if marks.reach else 0
            if _is_left_open(prose, start, marks.opener, marks.closer):
                yield marks.what, marks.closer
    is_open = {tag["name"].lower(): not tag["end"] for tag in _HTML_TAG.finditer(prose)}
    for name in filter(is_open.get, is_open):
        yield "other markup", re.compile(f"</{name}>", re.IGNORECASE)
    for region in named:
        if _is_left_open(prose, 0, region.open.finder(), region.close.finder()):
            yield "reasoning or a tool's result", region.close.finder()


def _is_left_open(prose: str, at: int, opener: re.Pattern[str], closer: re.Pattern[str]) -> bool:
    while opened := opener.search(prose, at):
        closed = closer.search(prose, opened.end())
        if not closed:
            return True
        at = closed.end()
    return False


def _fence_goes_on(label: str, cursor: Cursor, end: int) -> bool:
    """Whether a bare fence follows: then the one that seemed to close the last block opened an inner one."""
    if label in ("markdown", "md", "mdx"):
        fence = _find_ahead(cursor, _FENCE_LINE, end)
        return bool(fence and not fence["label"])
    following = cursor.skip_space(end)
    return cursor.has("```", following) and not cursor.peek(following + 3).isalnum()


def _find_ahead(cursor: Cursor, pattern: re.Pattern[str], at: int) -> re.Match[str] | None:
    """Search the whole rest of the reply, which holds it back until it ends."""
    if not cursor.final:
        raise NeedMore(wake=NEVER)
    found = pattern.search(cursor.text, at)
    cursor.furthest = max(cursor.furthest, found.end() if found else len(cursor.text))
    return found
