"""Which declared tool a written name means."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache
from itertools import groupby

from toolmend.calls import Tool
from toolmend.rules.template import NAME
from toolmend.scan.spelling import aliases_of, folded, without_namespaces

# What servers leave on a name: a call's number, or special tokens and closing tags.
_RESIDUE = re.compile(r"(?::\d+|(?:\s*(?:<\|\w+\|>\w*|</[\w:]+>))+)\Z")
_LONGEST = 256
_NAME = re.compile(NAME)


class ToolNames:
    """`keys` gives a tool's parameters and the required ones among them."""

    def __init__(
        self,
        tools: Iterable[Tool] = (),
        prefixes: Iterable[str] = (),
        keys: Callable[[Tool], tuple[frozenset[str], frozenset[str]]] = lambda tool: (frozenset(), frozenset()),
    ) -> None:
        self._keys = keys
        self._tools = tuple(tools)
        self._prefixes = tuple(prefixes)

    def resolve(self, written: str, suffixes: Iterable[str] = ()) -> Tool | None:
        """The tool that `written` names: exactly, else in another letter case, else without what models add."""
        if len(written) > _LONGEST:
            return None
        for form in self._forms(written, suffixes):
            candidates = self._by_spelling.get(form.lower(), [])
            exact = [tool for tool in candidates if form in _spellings(tool)]
            matches = [tool for tool in exact if not tool.namespace] or exact or candidates
            if matches:
                return matches[0] if len({(tool.namespace, tool.name) for tool in matches}) == 1 else None
        return None

    def nearest(self, written: str, suffixes: Iterable[str], aliases: Iterable[Collection[str]]) -> Tool | None:
        """The one tool that `written` means in another word style, without its namespace, or by an alias."""
        if len(written) > _LONGEST:
            return None
        forms = set(map(folded, self._forms(written, suffixes)))
        declared = [tool.name for tool in self._tools]
        other_names = {alias for form in forms for alias in aliases_of(form, aliases)}
        tests: list[Callable[[str], object]] = [
            lambda name: forms & {folded(name), folded(name) * 2},  # A tool with no namespace may be its own.
            lambda name: forms & without_namespaces(name, declared),
            lambda name: folded(name) in other_names,
        ]
        for test in tests:
            if matches := [tool for tool in self._tools if any(map(test, _spellings(tool)))]:
                return matches[0] if len({(tool.namespace, tool.name) for tool in matches}) == 1 else None
        return None

    def _forms(self, written: str, suffixes: Iterable[str]) -> list[str]:
        plain = written.strip().replace("\\_", "_")
        forms = [written, plain, _RESIDUE.sub("", plain), *(plain.removesuffix(each) for each in suffixes)]
        return forms + [form.removeprefix(each) for form in forms for each in self._prefixes if form.startswith(each)]

    def could_become(self, start: str) -> bool:
        """Whether more characters could make `start` a declared name."""
        if self.resolve(start.removesuffix(":")):  # A call's number may follow.
            return True
        start = start.replace("\\", "").lower()
        if any(prefix.lower().startswith(start) for prefix in self._prefixes):
            return True
        for form in {start, *(start.removeprefix(prefix.lower()) for prefix in self._prefixes)}:
            at = bisect_left(self._sorted, form)
            if at < len(self._sorted) and self._sorted[at].startswith(form):
                return True
        return False

    def begins(self, start: str) -> bool:
        """A quick and partial test: whether a name or a prefix begins with `start`."""
        ordered = self._starts[0]
        start = start.lower()
        at = bisect_left(ordered, start)
        return at < len(ordered) and ordered[at].startswith(start)

    def may_stand_at(self, text: str, at: int) -> bool:
        """A quick test that rules out most words: no name or prefix fits the one at `at`, however it goes on."""
        if not (match := _NAME.match(text, at)):
            return False
        word = match[0].replace("\\", "").lower()
        if match.end() == len(text) and self.begins(word):
            return True
        return word.startswith(self._starts[1].get(word[:1], ()))

    def named_in(self, text: str) -> bool:
        text = text.lower()
        return any(spelling in text for spelling in self._by_spelling)

    def parameters(self, written: str) -> frozenset[str]:
        """The keys that the named tool declares."""
        tool = self.resolve(written)
        return self._keys(tool)[0] if tool else frozenset()

    def is_description(self, written: str, text: object) -> bool:
        """Whether `text` is the named tool's description, or the start of it up to the end of a line or sentence."""
        tool = self.resolve(written)
        if not (tool and isinstance(tool.description, str) and isinstance(text, str) and text.strip()):
            return False
        copy = text.strip().removesuffix(".")
        rest = tool.description.strip().removeprefix(copy)
        return tool.description.strip().startswith(copy) and rest[:1] in ("", ".", "\n")

    def required(self, written: str) -> frozenset[str]:
        tool = self.resolve(written)
        return self._keys(tool)[1] if tool else frozenset()

    @property
    def starts(self) -> tuple[str, ...]:
        """Every text with which a name can begin."""
        return (*self._by_spelling, *self._prefixes)

    @cached_property
    def _by_spelling(self) -> dict[str, list[Tool]]:
        table: dict[str, list[Tool]] = {}
        for tool in self._tools:
            for spelling in _spellings(tool):
                table.setdefault(spelling.lower(), []).append(tool)
        return table

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._by_spelling)

    @cached_property
    def _starts(self) -> tuple[list[str], dict[str, tuple[str, ...]]]:
        return _arranged(self.starts)


@lru_cache(maxsize=16)
def _arranged(starts: tuple[str, ...]) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """In order, and by first letter. An agent sends the same tools on every turn."""
    ordered = sorted(each.replace("\\", "").lower() for each in starts)
    return ordered, {letter: tuple(group) for letter, group in groupby(ordered, lambda start: start[:1])}


def _spellings(tool: Tool) -> tuple[str, ...]:
    if not tool.namespace:
        return (tool.name,)
    return (tool.name, *(tool.namespace + joint + tool.name for joint in (".", "__", "")))
