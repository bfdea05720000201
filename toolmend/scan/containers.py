"""The container in which a call stands: code, a quotation, a table, emphasis, or tags that hold prose too.

The tracker reads the prose once, forwards, and only when a call comes, so a reply without one costs nothing here.
An opening mark counts only if its closer follows the call, since a lone quote or bracket is common in prose.
Code spans, fences and block quotes never get this far: the scanner skips them, by `quoting.py`.
"""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from toolmend.rules.dialect import Region
from toolmend.scan.buffer import Buffer
from toolmend.scan.cursor import Cursor, NeedMore, any_of
from toolmend.scan.quoting import Quotations
from toolmend.scan.sentences import has_words, is_unfinished, last_line

MENTION = "\ufffc"  # Stands for an earlier mention in the prose before a call.

# HTML's elements for code, quotations, tables and emphasis. These are containers even if they hold only calls.
SHOWING_TAGS = frozenset(
    {"pre", "code", "kbd", "samp", "tt", "textarea", "script", "blockquote", "q", "td", "th"}
    | {"em", "strong", "b", "i", "s", "del", "example", "examples", "details"}
)

_RECENT = 2000
_MOST_OPEN = 32
_LINE, _PARAGRAPH, _REPLY = range(3)  # How far an opening mark reaches.

_CODE = re.compile(r"(`{1,2})[^`\n]+\1|\\.")  # An escaped character is no mark either.
_BULLET = re.compile(r"[ \t]*[-*+•] ")
_HEADING = re.compile(r"#{1,6} ")
_LIST_ITEM = re.compile(r"[ \t]*(?:[-*+•]|\d{1,3}[.)]) ")
_INDENTS = ("    ", "\t")
_ASSIGNMENT = re.compile(r"(?:= ?|^[ \t]+return )\Z")
_COMMENT_OR_DIFF = re.compile(r"[ \t]*(?://|#)[ \t]*|[-+]")
_FENCE_LINE = re.compile(r"\n[ \t]*(?:`{3,}+|~{3,}+)(?P<label>\w?)")
_OPENING_TAG = re.compile(r"<\w+>\s*\Z")


class Container(NamedTuple):
    what: str
    closer: re.Pattern[str]
    reach: int = _REPLY


def _closed_by(what: str, closer: str, reach: int = _REPLY) -> Container:
    return Container(what, re.compile(closer), reach)


def _after_a_word(mark: str) -> str:
    return rf"{mark}(?<![\s(]{mark}){mark}*+(?![A-Za-z0-9])"


_OPENED_BY = {
    '"': _closed_by("quotation marks", _after_a_word('"')),
    "'": _closed_by("quotation marks", _after_a_word("'"), _PARAGRAPH),
    "‘": _closed_by("quotation marks", r"’(?!\w)"),
    **dict.fromkeys("“„", _closed_by("quotation marks", "[”“]")),
    **dict.fromkeys("«‹「『《", _closed_by("quotation marks", "[»›」』》]")),
    **dict.fromkeys("(（", _closed_by("parentheses", "[)）]", _PARAGRAPH)),
    **dict.fromkeys("[【", _closed_by("brackets", r"[\]】]", _LINE)),
    "*": _closed_by("emphasis", _after_a_word(r"\*"), _LINE),
    "_": _closed_by("emphasis", _after_a_word("_"), _LINE),
    "~~": _closed_by("emphasis", r"(?<!\s)~~", _LINE),
    '"""': _closed_by("a string", '"""'),
    "'''": _closed_by("a string", "'''"),
    "<!--": _closed_by("an HTML comment", "-->"),
}
# A mark that is the same at both ends opens only before a word.
_BEFORE_A_WORD = re.compile(r"""(?<![A-Za-z0-9])(["'*_~])\1*+(?![\s}\]),;])""")
_TOKEN = re.compile(
    r"""\n(?P<blank>[ \t\r]*(?=\n))?|<(?P<end>/?)(?P<tag>[^\W\d][\w:.-]{0,40})(?:\s[^<>]{0,200})?>"""
    r"""|<!--|-->|"{3}|'{3}|~~|\*+|_+|["'‘’“„”«»‹›「」『』《》()（）\[\]【】]"""
)


@dataclass(frozen=True)
class PrecedingText:
    """What came before a group of calls, back to the last call that was made, code fence or reasoning.

    `prose` is the end of it. `fence` is the label of the last code fence, if there was one.
    """

    prose: str = ""
    marked: bool = True
    unclosed: tuple[Container, ...] = ()
    in_indented_code: bool = False
    fence: str | None = None


class ContainerTracker:
    """Positions count from the start of the reply. `has_prose` says that words have been read."""

    def __init__(self, buffer: Buffer, quotations: Quotations) -> None:
        self._buffer = buffer
        self._quotations = quotations
        self.has_prose = False
        self.named: dict[Region, None] = {}  # Those whose opener seemed to be only named in a sentence.
        self._start_anew(0)

    def restart(self, position: int) -> None:
        """Nothing before `position` bears on a later call."""
        self._start_anew(position)
        self.named.clear()
        self._quotations.fence_label = None

    def _start_anew(self, position: int) -> None:
        self._read_to = position
        self._recent = ""
        self._open: dict[str, Container] = {}
        self._unindented = ""  # The last whole line that is neither blank nor indented.
        self._set_off = False  # A colon ends that line, or a blank one has followed it.

    def pass_mention(self, end: int) -> None:
        self._recent += MENTION
        self._read_to = end

    def follows_words(self, position: int) -> bool:
        """Whether prose, and not only markup, stands just before `position`."""
        before = (self._recent + self._buffer.between(max(self._read_to, position - 32), position)).rstrip()
        return bool(before) and not before.endswith((">", MENTION))

    def before(self, position: int, *, marked: bool) -> PrecedingText:
        if self._quotations.fence_end > self._read_to:
            self._start_anew(self._quotations.fence_end)
            self._recent = "."  # A fence ends a sentence.
            self.has_prose = True
        self._read(_CODE.sub("code", self._buffer.between(self._read_to, position)))
        self._read_to = position
        named = [each for each in self.named if self._is_open(each)]
        unclosed = [*self._open.values(), *(Container("reasoning or a result", each.close.finder()) for each in named)]
        fence = self._quotations.fence_label
        return PrecedingText(self._recent, marked, tuple(unclosed), self._in_indented_code(), fence)

    def _is_open(self, region: Region) -> bool:
        since_opener = region.open.finder().split(self._recent)[-1]
        return not region.close.finder().search(since_opener)

    def _read(self, prose: str) -> None:
        self.has_prose = self.has_prose or has_words(prose)
        text = self._recent + prose
        for token in _TOKEN.finditer(text, len(self._recent)):
            if token[0][0] == "\n":
                self._end_line(text[text.rfind("\n", 0, token.start()) + 1 : token.start()], token["blank"] is not None)
            elif token["tag"]:
                self._pass_tag(token)
            else:
                self._pass_mark(token)
        self._recent = text[-_RECENT:]

    def _end_line(self, line: str, ends_paragraph: bool) -> None:
        if line.strip() and not line.startswith(_INDENTS):
            self._unindented = line
            self._set_off = line.rstrip().endswith((":", "："))
        self._set_off |= ends_paragraph
        ended = _PARAGRAPH if ends_paragraph else _LINE
        self._open = {key: each for key, each in self._open.items() if each.reach > ended}

    def _pass_tag(self, token: re.Match[str]) -> None:
        name = token["tag"].lower()
        line = last_line(token.string[max(0, token.start() - 16) : token.start()])
        stands_apart = not is_unfinished(line) or line.endswith(": ")  # Unlike the one in "a List<String>".
        if token["end"]:
            self._open.pop(name, None)
        elif (name in SHOWING_TAGS or stands_apart) and len(self._open) < _MOST_OPEN:
            self._open[name] = _closed_by("other markup", f"(?i)</{re.escape(name)}>")

    def _pass_mark(self, token: re.Match[str]) -> None:
        text = token.string
        for key, container in self._open.items():
            if container.closer.match(text, token.start()):
                del self._open[key]
                return
        mark = token[0] if token[0] in _OPENED_BY else token[0][0]
        is_symmetric = mark in ('"', "'", "*", "_", "~~")
        if mark in _OPENED_BY and (not is_symmetric or _BEFORE_A_WORD.match(text, token.start())):
            self._open[mark] = _OPENED_BY[mark]

    def _in_indented_code(self) -> bool:
        line = last_line(self._recent)
        in_list = _LIST_ITEM.match(self._unindented) and not line.expandtabs(4).startswith(" " * 6)
        return line.startswith(_INDENTS) and bool(self._unindented) and self._set_off and not in_list


def inside_tags(before: PrecedingText, names: tuple[str, ...]) -> PrecedingText:
    """`before`, with tags opened after it."""
    tags = (_closed_by("other markup", f"</{re.escape(name)}>") for name in names)
    prose = before.prose + "".join(f"<{name}>" for name in names)
    return replace(before, prose=prose, unclosed=(*before.unclosed, *tags))


def line_container(before: PrecedingText, cursor: Cursor, end: int) -> str:
    """What the line of the calls that end at `end` is, if it is no prose. Raises NeedMore."""
    line = last_line(before.prose)
    following = cursor.skip_space(end)
    same_line = "\n" not in cursor.text[end:following]
    after = cursor.peek(following)
    if line.lstrip().startswith("|") or line.endswith(" | ") or (after == "|" and same_line):
        return "a table"
    if _HEADING.match(line):
        return "a heading"
    if before.in_indented_code:
        return "an indented code block"
    if _BULLET.match(line):
        earlier_item = last_line(before.prose[: -len(line)].rstrip())
        if MENTION in earlier_item or (not same_line and cursor.has(line.lstrip()[:2], following)):
            return "a bulleted list"
    if "`" in line and cursor.peek(end) == "`" and cursor.peek(end + 1) != "`":
        return "inline code"
    if _COMMENT_OR_DIFF.fullmatch(line) or (not before.marked and _ASSIGNMENT.search(line[-64:])):
        return "source code"
    if not before.marked and after == "<" and _OPENING_TAG.search(before.prose[-64:]):
        return "other markup"
    return ""


def paired_container(before: PrecedingText, cursor: Cursor, end: int) -> str:
    """What opened before the calls that end at `end`, and closes after them. Raises NeedMore."""
    for container in before.unclosed:
        if _find_ahead(cursor, container.closer, end):
            return container.what
    if before.fence is not None and _fence_goes_on(before.fence, cursor, end):
        return "a code fence that holds other fences"
    return ""


def _fence_goes_on(label: str, cursor: Cursor, end: int) -> bool:
    """Whether a bare fence follows: then the one that seemed to close the last block opened an inner one."""
    if label in ("markdown", "md", "mdx"):
        fence = _find_ahead(cursor, _FENCE_LINE, end)
        return bool(fence and not fence["label"])
    following = cursor.skip_space(end)
    return cursor.has("```", following) and not cursor.peek(following + 3).isalnum()


def _find_ahead(cursor: Cursor, closer: re.Pattern[str], at: int) -> re.Match[str] | None:
    """Search the rest of the reply, line by line as it comes."""
    found = closer.search(cursor.text, at)
    if not cursor.final and (not found or found.end() == len(cursor.text)):
        raise NeedMore(wake=any_of("\n"))
    cursor.furthest = max(cursor.furthest, found.end() if found else len(cursor.text))
    return found
