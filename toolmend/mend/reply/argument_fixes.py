"""Arguments that the schema refuses as written, and that exactly one declared key or value fits.

Nothing is matched by edit distance or by position. The caller keeps the result only if the whole call is then valid.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.scan.spelling import aliases_of, folded
from toolmend.schema.nodes import listed, types
from toolmend.schema.validate.check import Checker

_MOST_STEPS = 2000
_PLACEHOLDERS = (None, "", "null", "None")
_MARKUP_IN_KEY = re.compile(r"""\A.*<[\w|]+[>=]|\A<?\w+ name=["']|</[\w|]+>\s*\Z|["'\s:=>]+\Z|\A["'\s]+""", re.DOTALL)
_LIST_OR_WORDS = re.compile(r"\A[\[(]|\s")
_SEPARATORS = frozenset(("COMMA", "SEMICOLON"))  # Words of Unicode's names, which cover every script.


class Adjusted(NamedTuple):
    """A value, and what was changed in it. The notes name declared keys only, so they are fit for a log."""

    value: Any
    notes: tuple[str, ...] = ()


class ArgumentFixer:
    """With `exact_keys`, as for a call with no marker, keys stay as they are, and no string is made a list."""

    def __init__(self, checker: Checker, key_aliases: Iterable[Collection[str]], *, exact_keys: bool) -> None:
        self._checker = checker
        self._key_aliases = key_aliases
        self._exact_keys = exact_keys
        self._steps = 0

    def adjust(self, value: Any, node: Any, path: str = "$") -> Adjusted:
        self._steps += 1
        if self._steps > _MOST_STEPS or self._checker.accepts(value, node):
            return Adjusted(value)
        options = [self._for_branch(value, branch, path) for branch in self._checker.branches(node)]
        changed = {jsonio.dumps(each.value): each for each in options if each.notes}
        fitting = [each for each in changed.values() if self._checker.accepts(each.value, node)]
        candidates = fitting or list(changed.values())  # A value may still need its type converted.
        return candidates[0] if len(candidates) == 1 else Adjusted(value)

    def _for_branch(self, value: Any, branch: Json, path: str) -> Adjusted:
        if isinstance(value, list):
            return self._items(value, branch, path)
        if "array" in types(branch) and (wrapped := self._as_list(value, branch, path)):
            return wrapped
        if isinstance(value, dict):
            return self._members(value, branch, path)
        if isinstance(value, str):
            return _enum_value(value, branch, path)
        return Adjusted(value)

    def _items(self, items: list[Any], branch: Json, path: str) -> Adjusted:
        if "items" not in branch or "prefixItems" in branch:
            return Adjusted(items)
        adjusted = [self.adjust(item, branch["items"], f"{path}[{at}]") for at, item in enumerate(items)]
        return Adjusted([each.value for each in adjusted], tuple(note for each in adjusted for note in each.notes))

    def _as_list(self, value: Any, branch: Json, path: str) -> Adjusted | None:
        """Not for text that may be several items, such as a command line for a list of its words."""
        if value in _PLACEHOLDERS or value == {}:
            return None
        if isinstance(value, str) and (self._exact_keys or _may_be_several(value)):
            return None
        item = self.adjust(value, branch.get("items", True), f"{path}[0]")
        if isinstance(value, dict) and not self._checker.accepts(item.value, branch.get("items", True)):
            return None
        return Adjusted([item.value], (f"{path} made a list of one item", *item.notes))

    def _members(self, members: Json, branch: Json, path: str) -> Adjusted:
        properties = jsonio.child(branch, "properties")
        absent = [key for key in properties if key not in members]
        meant = {key: self._key_meant(key, absent) for key in members if key not in properties}
        result: Json = {}
        notes: list[str] = []
        for written, value in members.items():
            key = meant.get(written) or written
            if key != written and list(meant.values()).count(key) > 1:
                key = written
            if key not in properties:
                result[key] = value
                continue
            if key != written:
                notes.append(f"{path}.{key} given its declared key")
            is_optional = key not in listed(branch, "required")
            if is_optional and value in _PLACEHOLDERS and not self._checker.accepts(value, properties[key]):
                notes.append(f"{path}.{key} left out, as it was only a placeholder")
                continue
            result[key], inner_notes = self.adjust(value, properties[key], f"{path}.{key}")
            notes += inner_notes
        return Adjusted(result, tuple(notes))

    def _key_meant(self, written: str, absent: list[str]) -> str:
        if self._exact_keys:
            return ""
        plain = folded(_MARKUP_IN_KEY.sub("", written[-256:]).strip("-"))
        for spellings in ({plain}, aliases_of(plain, self._key_aliases)):
            matches = [key for key in absent if folded(key.strip("-")) in spellings]
            if matches:
                return matches[0] if len(matches) == 1 else ""
        return ""


def _may_be_several(text: str) -> bool:
    if _LIST_OR_WORDS.search(text):
        return True
    marks = (each for each in set(text) if unicodedata.category(each) == "Po")
    return any(_SEPARATORS.intersection(unicodedata.name(each, "").split()) for each in marks)


def _enum_value(written: str, branch: Json, path: str) -> Adjusted:
    allowed = [branch["const"]] if "const" in branch else listed(branch, "enum")
    matches = [each for each in allowed if isinstance(each, str) and folded(each) == folded(written)]
    if len(matches) != 1 or matches[0] == written:
        return Adjusted(written)
    return Adjusted(matches[0], (f"{path} given its declared spelling",))
