"""Carry a person's comments from a YAML recording over to its rewritten text.

A comment belongs to the key or list item that it stands above or beside, and goes to the same one in the new text. If
that is gone, it goes to the nearest one that held it. The comments that toolmend writes are left out, as the new text
has its own.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

type KeyPath = tuple[str | int, ...]

_OURS = r"# The (?:model|model, at attempt \d+|client gets):(?:\s+#   (?:reasoning|text|call):[^\n]*)+"
_COMMENT = re.compile(rf"(?<![^\s\[{{,])(?:(?P<ours>{_OURS})|#[^\n]*)")


class _Outline:
    """`places` has the start of each key and list item, in order. Within `scalars`, a # is no comment."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.places: dict[KeyPath, int] = {}
        self.scalars: list[tuple[int, int]] = []
        self._seen: set[int] = set()
        self._walk(YAML(typ="safe", pure=True).compose(text), ())

    def _walk(self, node: Node, path: KeyPath) -> None:
        self._seen.add(id(node))
        if isinstance(node, ScalarNode):
            start = node.start_mark.index
            if node.style in ("|", ">"):  # A comment may follow that sign.
                start = self.end_of_line(start)
            self.scalars.append((start, node.end_mark.index))
        elif isinstance(node, SequenceNode):
            # A request's earlier items may stand as one `$same` in only one of the texts, so its lists count backwards.
            first = -len(node.value) if "request" in path else 0
            for at, item in enumerate(node.value, first):
                self._entry((*path, at), item)
        elif isinstance(node, MappingNode):
            for key, value in node.value:
                self._entry((*path, str(key.value)), key, value)

    def _entry(self, path: KeyPath, *nodes: Node) -> None:
        for node in nodes:
            if id(node) not in self._seen:  # An alias gives its anchor's node, which stands elsewhere.
                self.places.setdefault(path, node.start_mark.index)
                self._walk(node, path)

    def comments(self) -> Iterator[re.Match[str]]:
        start = 0
        for end, next_start in [*self.scalars, (len(self.text), 0)]:
            yield from (each for each in _COMMENT.finditer(self.text, start, end) if not each["ours"])
            start = next_start

    def start_of_line(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def end_of_line(self, at: int) -> int:
        end = self.text.find("\n", at)
        return len(self.text) if end < 0 else end

    def nearest(self, path: KeyPath) -> int:
        while path and path not in self.places:
            path = path[:-1]
        return self.places.get(path, 0)


def carried_over(old_text: str, new_text: str) -> str:
    old_text = re.sub(r"\r\n?", "\n", old_text)
    if all(each["ours"] for each in _COMMENT.finditer(old_text)):  # An outline of a long file is slow.
        return new_text
    old = _Outline(old_text)
    comments = list(old.comments())
    if not comments:
        return new_text
    new = _Outline(new_text)
    paths = list(old.places)
    starts = list(old.places.values())
    added: dict[int, str] = defaultdict(str)
    for comment in comments:
        following = bisect_left(starts, comment.start())
        is_beside = old_text[old.start_of_line(comment.start()) : comment.start()].strip(" \t-")
        if is_beside and following:
            added[new.end_of_line(new.nearest(paths[following - 1]))] += f"  {comment[0]}"
        elif following < len(paths):
            place = new.nearest(paths[following])
            line = new_text[new.start_of_line(place) : place]
            margin = line.removesuffix(line.lstrip())
            added[new.start_of_line(place)] += f"{margin}{comment[0]}\n"
        else:
            added[len(new_text)] += f"{comment[0]}\n"
    pieces = []
    start = 0
    for place in sorted(added):
        pieces += [new_text[start:place], added[place]]
        start = place
    return "".join([*pieces, new_text[start:]])
