"""The marker patterns of dialect files, compiled so that they also tell when a text ends in mid-marker.

A pattern is fixed text, except that a space stands for any whitespace or none, and `{word}` is a placeholder: one of
`CLASSES`, or a piece from the dialect's `where`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from toolmend.rules.source import suggestion

NAME = r"[\w.\-\\/:]{1,128}"
CLASSES = {
    "name": NAME,
    "tool": NAME,
    "key": r"""[^<>"'\n/][^<>"'\n]{0,127}?""",
    "type": r"\w{1,32}",
    "word": r"[\w-]{1,64}",
    # A maker's name in a tag. A tag that labels its call as an example or a mistake has none.
    "vendor": r"(?!(?i:example|sample|invalid|incorrect|wrong|bad|failed|previous|past))[A-Za-z][A-Za-z0-9]{0,23}+",
    "number": r"\d{1,9}",
    "capital": r"[A-Z]",
    "gap": r"[ \t\r]{0,64}+",
}
_CAPTURED = ("name", "tool", "key", "type")
_SPACE = r"\s{0,256}+"
_HEAD_LENGTH = 8
_TOKEN = re.compile(r"\{([a-z_]+)\}|( +)|(.)", re.DOTALL)


class TemplateError(ValueError):
    pass


@dataclass(frozen=True)
class _Class:
    label: str
    regex: str


type _Node = str | _Class | tuple[tuple[_Node, ...], ...]


class Template:
    """Alternative patterns for one marker, tried in order."""

    def __init__(self, patterns: Sequence[str] = (), pieces: Mapping[str, Sequence[str]] | None = None) -> None:
        self.patterns = tuple(patterns)
        self._trees = tuple(_parse(pattern, pieces or {}, ()) for pattern in patterns)
        self._labels = [_labels(tree) for tree in self._trees]
        for labels in self._labels:
            twice = next((label for label in _CAPTURED if labels.count(label) > 1), None)
            if twice:
                raise TemplateError(f"{{{twice}}} may stand only once in a pattern")
        self.heads = tuple(sorted({head for tree in self._trees for head in _heads(tree)}))

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def uses(self, label: str) -> bool:
        return any(label in each for each in self._labels)

    def always_uses(self, *labels: str) -> bool:
        return all(set(labels) & set(each) for each in self._labels)

    def may_start(self, text: str, at: int) -> bool:
        """A cheap test that rules out most positions without a regular expression."""
        if text.startswith(self.heads, at):
            return True
        if len(text) - at >= _HEAD_LENGTH:
            return False
        rest = text[at:]
        return any(head.startswith(rest) for head in self.heads)

    @cached_property
    def exact(self) -> tuple[re.Pattern[str], ...]:
        return tuple(re.compile(_regex(tree, partial=False)) for tree in self._trees)

    @cached_property
    def partial(self) -> tuple[re.Pattern[str], ...]:
        """Like `exact`, but the end of the text may stand in for whatever is still to come."""
        return tuple(re.compile(_regex(tree, partial=True)) for tree in self._trees)

    def source(self, *, partial: bool = False, key: str | None = None) -> str:
        """One expression for all the patterns, without groups. `key` fills `{key}`."""
        return self._sources[partial].replace("\0", CLASSES["key"] if key is None else re.escape(key))

    def finder(self, *, partial: bool = False, key: str | None = None) -> re.Pattern[str]:
        return re.compile(self.source(partial=partial, key=key))

    @cached_property
    def _sources(self) -> dict[bool, str]:
        return {
            partial: "|".join(_regex(tree, partial, capture=False) for tree in self._trees) or "(?!)"
            for partial in (False, True)
        }


def _parse(pattern: str, pieces: Mapping[str, Sequence[str]], inside: tuple[str, ...]) -> tuple[_Node, ...]:
    nodes: list[_Node] = []
    for label, space, char in _TOKEN.findall(pattern):
        if label in inside:
            raise TemplateError(f"{{{label}}} contains itself")
        if label in pieces:
            nodes.append(tuple(_parse(each, pieces, (*inside, label)) for each in pieces[label]))
        elif label in CLASSES:
            nodes.append(_Class(label, CLASSES[label]))
        elif label:
            raise TemplateError(f"unknown placeholder {{{label}}}{suggestion(label, [*CLASSES, *pieces])}")
        else:
            nodes.append(_Class("", _SPACE) if space else char)
    return tuple(nodes)


def _labels(tree: tuple[_Node, ...]) -> list[str]:
    labels = [node.label for node in tree if isinstance(node, _Class)]
    return labels + [label for node in tree if isinstance(node, tuple) for each in node for label in _labels(each)]


def _heads(tree: tuple[_Node, ...], head: str = "") -> set[str]:
    """The fixed texts with which a match can start."""
    for at, node in enumerate(tree):
        if isinstance(node, _Class) or len(head) == _HEAD_LENGTH:
            break
        if isinstance(node, tuple):
            return {each for option in node for each in _heads(option + tree[at + 1 :], head)}
        head += node
    return {head}


def _regex(tree: tuple[_Node, ...], partial: bool, capture: bool = True) -> str:
    parts = []
    for node in tree:
        if isinstance(node, tuple):
            parts.append("(?:" + "|".join(_regex(each, partial, capture) for each in node) + ")")
            continue
        if isinstance(node, str):
            part = re.escape(node)
        elif capture and node.label in _CAPTURED:
            part = f"(?P<{node.label}>{node.regex})"
        else:
            part = "\0" if node.label == "key" else node.regex
        parts.append(rf"(?:{part}|\Z)" if partial else part)
    return "".join(parts)
