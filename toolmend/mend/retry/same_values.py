"""Whether a second call has the values of the first. A retry mends a call's form, and must never decide a value."""

import re
from collections.abc import Iterator
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.retry.defects import Defect
from toolmend.schema.validate.check import Checker

_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/nrt])')
# What stands around a whole value in JSON, Python or tags. Without it, "build" would be found in "build/cache".
_BEFORE_A_VALUE = re.compile(r"""(?:["'`>=:,\[({\n]|\A)\s*\Z""")
_AFTER_A_VALUE = re.compile(r"""\s*(?:["'`<,\])}\n]|\Z)""")
_LOOK_BACK = 40
_WITHIN_A_NUMBER = re.compile(r"\d[,:]\d")  # 5 is no value of "5,000".
_KEY = re.compile(r"""["'<=>(,{]\s*+([\w.-]++)(?=\\?["']?\s*+[:=<>])""")


def has_same_values(form: Checker, defect: Defect, second: Json) -> bool:
    """`form` checks the shape and types of the second call's tool, and none of its bounds."""
    first = defect.arguments
    if first is None:
        return _all_stand_in(defect.written, second) and _has_written_keys(form, defect.written, second)
    if not _keeps_members(form, first, second, form.root):
        return False
    declared, _ = form.keys
    if any(first.get(key) is not None and second.get(key) is None for key in declared):
        return False
    lists = [first[key] for key in declared if isinstance(first.get(key), list)]
    if not _all_stand_in(_one_to_a_line(second), lists):  # To keep one of several would be a choice.
        return False
    if _all_stand_in(_one_to_a_line(first), second):
        return True
    # A missing value may be added. One that takes the place of another, under whatever key, is a change.
    return not defect.has_all_values and _all_stand_in(_one_to_a_line(second), first)


def _one_to_a_line(arguments: Json) -> str:
    return "\n".join(spelling for leaf in _leaves(arguments) for spelling in _spellings(leaf))


def _all_stand_in(text: str, value: Any) -> bool:
    """The model may have written a string with or without JSON's escapes, and JSON inside a string."""
    once = _unescaped(text)
    readings = {text, once, _unescaped(once)}
    return all(any(_stands_in(each, leaf) for each in readings) for leaf in _leaves(value))


def _unescaped(text: str) -> str:
    decoded = _ESCAPE.sub(lambda escape: jsonio.loads(f'"{escape[0]}"'), text)
    return decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # This joins surrogate pairs.


def _stands_in(text: str, value: Any) -> bool:
    for spelling in _spellings(value):
        start = text.find(spelling)
        while start >= 0:
            if _is_whole_value(text, start, start + len(spelling)):
                return True
            start = text.find(spelling, start + 1)
    return False


def _is_whole_value(text: str, start: int, end: int) -> bool:
    if _WITHIN_A_NUMBER.match(text, start - 2, start + 1) or _WITHIN_A_NUMBER.match(text, end - 1):
        return False
    before = text[max(start - _LOOK_BACK, 0) : start]
    return bool(_BEFORE_A_VALUE.search(before) and _AFTER_A_VALUE.match(text, end))


def _spellings(value: Any) -> set[str]:
    if isinstance(value, str):
        return {value}
    return {jsonio.text(value), str(value)}


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _leaves(each)
    elif value is not None:
        yield value


def _has_written_keys(form: Checker, written: str, second: Json) -> bool:
    """To leave out a parameter, such as `dry_run`, would decide its value too."""
    declared, _ = form.keys
    return declared.intersection(_KEY.findall(written)) <= second.keys()


def _keeps_sound_values(form: Checker, before: Any, after: Any, node: Any) -> bool:
    if before is None:
        return True
    if form.accepts(before, node):
        return bool(before == after)
    return _keeps_members(form, before, after, node)


def _keeps_members(form: Checker, before: Any, after: Any, node: Any) -> bool:
    """For a value that `node` refuses: those of its members that are well formed stay where they are."""
    for branch in form.branches(node):
        if isinstance(before, dict) and isinstance(after, dict | None):
            declared = jsonio.child(branch, "properties")
            members = [(before[key], (after or {}).get(key), declared[key]) for key in before if key in declared]
        elif isinstance(before, list) and isinstance(after, list):
            padded = after + [None] * len(before)
            members = [(each, padded[at], branch.get("items", True)) for at, each in enumerate(before)]
        else:
            continue
        if not all(_keeps_sound_values(form, *member) for member in members):
            return False
    return True
