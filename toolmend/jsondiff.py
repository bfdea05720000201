"""Where two JSON values differ."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from toolmend import jsonio

ABSENT = object()

type Change = tuple[str, Any, Any]


def changes(before: Any, after: Any, path: str = "$") -> Iterator[Change]:
    """The path of each smallest part that differs, with its two values, of which one may be ABSENT."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from changes(before.get(key, ABSENT), after.get(key, ABSENT), f"{path}.{key}")
    elif isinstance(before, list) and isinstance(after, list):
        yield from _in_lists(before, after, path)
    elif before != after or type(before) is not type(after):
        yield path, before, after


def _in_lists(before: list[Any], after: list[Any], path: str) -> Iterator[Change]:
    """Equal items are lined up first, so that one insertion does not show as a change of all that follow."""
    matcher = SequenceMatcher(None, [*map(jsonio.dumps, before)], [*map(jsonio.dumps, after)])
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            continue
        pairs = zip_longest(before[start:end], after[new_start:new_end], fillvalue=ABSENT)
        for at, (old, new) in enumerate(pairs):
            first = new_start if old is ABSENT else start
            yield from changes(old, new, f"{path}[{first + at}]")
