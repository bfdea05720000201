r"""Text that others wrote, made unable to pass for markup.

The first character of each marker becomes a `\uXXXX` escape. In a quoted string that is the same string. In plain text,
backslashes before such an escape are doubled, the text's own escapes included, so no two texts come out alike.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import product

from toolmend import jsonio
from toolmend.rules.dialect import Dialect
from toolmend.rules.template import Template

_NOT_IN_A_KEY = re.compile(r"""[<>"'\\\x00-\x1f]""")
_NOT_IN_A_NAME = re.compile(r"[^\w./:-]")
_LONGEST_NAME = 128


class Escaper:
    """`markers` are pairs of the texts with which a marker can start and an expression for all of it."""

    def __init__(self, markers: Iterable[tuple[Iterable[str], str]]) -> None:
        by_first: dict[str, dict[str, set[str]]] = {}
        for heads, expression in markers:
            for head in filter(None, heads):
                by_first.setdefault(head[0], {}).setdefault(head[1:3], set()).add(expression)
        self._starts = re.compile("|".join(_branch(char, each) for char, each in by_first.items()), re.DOTALL)
        codes = "|".join(re.escape(_code(char)[1:]) for char in by_first)
        self._ambiguous = re.compile(rf"\\(?<!\\\\)\\*+(?={codes}|\Z)")

    def text(self, text: str) -> str:
        *runs, (last, _) = self._runs(text)
        bare = last.rstrip("\\")
        return "".join(self._doubled(run) + code for run, code in runs) + self._doubled(bare) + last[len(bare) :]

    def string(self, text: str) -> str:
        """A quoted string that JSON and Python both read as `text`."""
        if not self._starts.search(text):
            return jsonio.text(text)
        return '"' + "".join(jsonio.text(run)[1:-1] + code for run, code in self._runs(text)) + '"'

    def key(self, text: str) -> str:
        """A parameter's name, which may stand inside a tag or quotes."""
        return "".join(_NOT_IN_A_KEY.sub(lambda char: _code(char[0]), run) + code for run, code in self._runs(text))

    def _runs(self, text: str) -> Iterator[tuple[str, str]]:
        """Each harmless stretch, with the escape for the character after it."""
        at = 0
        for start in self._starts.finditer(text):
            yield text[at : start.start()], _code(start[0])
            at = start.end()
        yield text[at:], ""

    def _doubled(self, run: str) -> str:
        return self._ambiguous.sub(r"\g<0>\g<0>", run)


def safe_name(name: str) -> str:
    """A tool's name that every dialect's header can hold. Past a header that it broke, arguments would be prose."""
    escaped = _NOT_IN_A_NAME.sub(lambda char: _code(char[0]), name)
    if 0 < len(escaped) <= _LONGEST_NAME:
        return escaped
    return _NOT_IN_A_NAME.sub("_", name[:_LONGEST_NAME]) or "_"


def call_markers(known: Iterable[Dialect]) -> Iterator[tuple[Iterable[str], str]]:
    """All that opens or closes a call, a result or reasoning in any dialect, and the chat templates' tokens.

    Left out is what ordinary files are full of and what starts no call by itself: plain fences, brackets, pairs.
    """
    for dialect in known:
        templates = [dialect.close, dialect.tokens]
        templates += [body.header for body in dialect.bodies if body.alone and not body.markerless]
        templates += [Template(body.quotes) for body in dialect.bodies]
        regions = [*dialect.results, *(each for each in dialect.reasoning if not each.at_start)]
        templates += [marker for region in regions for marker in (region.open, region.close)]
        if not dialect.other_bodies:  # Its opener is an ordinary word too.
            yield dialect.open.heads, rf"(?:{dialect.open.source()})\s{{0,256}}+[\[{{]"
        elif dialect.position != "whole-reply":
            templates.append(dialect.open)
        for template in templates:
            yield (
                (head for head in template.heads if len(head.strip().strip("`~")) > 2 or "<" in head),
                template.source(),
            )


def pair_markers(dialects: Iterable[Dialect]) -> Iterator[tuple[Iterable[str], str]]:
    """What could end a value between tags, or start another."""
    for body in (body for dialect in dialects for body in dialect.bodies if body.pair):
        yield from ((each.heads, each.source()) for each in (body.pair, body.pair_end, body.end))


def loosely(literal: str) -> tuple[Iterable[str], str]:
    """A marker in any letter case and spacing, however its tag ends, since a model is not as strict as a parser."""
    words = re.findall(r"\w+|`+|\S", re.sub(r"(?<=\w\w\w)>\s*\Z", "", literal))
    start = words[0][:2]
    spaced = r"\s*+".join(map(re.escape, words))
    return map("".join, product(*zip(start.lower(), start.upper(), strict=False))), f"(?i:{spaced})"


def _branch(char: str, by_next: dict[str, set[str]]) -> str:
    """Matches `char` where a marker starts. The next two characters pick the few expressions worth trying."""
    tries = (
        f"{re.escape(rest)}(?<=(?={'|'.join(sorted(each))}).{{{len(rest) + 1}}})" for rest, each in by_next.items()
    )
    return f"{re.escape(char)}(?={'|'.join(tries)})"


def _code(char: str) -> str:
    return json.dumps(char)[1:-1] if ord(char) > 0xFFFF else f"\\u{ord(char):04x}"
