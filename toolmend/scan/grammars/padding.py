"""Which white space around a value between tags is layout, and which is data."""

import re
from dataclasses import dataclass

from toolmend.rules.dialect import Body
from toolmend.scan.cursor import Cursor

_FIRST_BREAK = re.compile(r"[ \t]*(\r?\n)")
_INDENT = re.compile(r"\n([ \t]*)\Z")
_MOST_PADDING = 4  # How much further in than its tag a value is set, where the call shows no step of its own.


@dataclass(frozen=True)
class Padded:
    """A value as written, and the indentation of its opening tag."""

    text: str
    indent: str

    @property
    def is_pretty_printed(self) -> bool:
        return bool(self.indent and _FIRST_BREAK.match(self.text) and self.text.endswith("\n" + self.indent))


def indent_at(cursor: Cursor, at: int) -> str:
    found = _INDENT.search(cursor.behind(at))
    return found[1] if found else ""


def unpadded(body: Body, header_indent: str, values: list[Padded]) -> list[str]:
    """The values of one call. Padding is what all its pretty-printed lines share, so code keeps its own indentation."""
    texts = [_unframed(body, value) for value in values]
    pretty = [at for at, value in enumerate(values) if value.is_pretty_printed]
    lines = [line for at in pretty for line in texts[at].split("\n") if line.strip()]
    if not lines:
        return texts
    tag_indent = len(values[pretty[0]].indent)
    shared = min(len(line) - len(line.lstrip(" \t")) for line in lines)
    step = tag_indent - len(header_indent)
    if step <= 0:
        step = _MOST_PADDING
    padding = min(shared, tag_indent + step)
    for at in pretty:
        texts[at] = re.sub(rf"(?m)^[ \t]{{0,{padding}}}", "", texts[at])
    return texts


def _unframed(body: Body, value: Padded) -> str:
    text = value.text.removesuffix(value.indent) if value.is_pretty_printed else value.text
    first = _FIRST_BREAK.match(text)
    if first and (body.framing != "none" or value.is_pretty_printed):
        return text[first.end() :].removesuffix(first[1])
    if body.framing == "each":
        return text.removesuffix("\n")
    return text
