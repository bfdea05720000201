"""Write `$same` for the parts of a value that an earlier value has too, and put those parts back.

A mark stands for what the earlier value has at the same place. In a list, an item that is written out has the place
after the last one that was taken. A mark that counts items or characters also gives their total, so that an edit of the
earlier value is noticed where it would shift them. No part is taken twice, so marks cannot multiply.
"""

import re
from bisect import bisect_left
from typing import Any

from toolmend import jsonio
from toolmend.jsondiff import ABSENT

SAME = "$same"
# Less than this many bytes are easier to read where they belong than to look up.
SHORTEST = 120

_TOO_SHORT_TO_SHARE = SHORTEST // 2
_SHORTEST_PART_OF_A_TEXT = 1000
_LIKE_A_MARK = re.compile(r"\$+same")
_ITEMS = re.compile(r"\$same items (\d{1,9})-(\d{1,9}) of (\d{1,9})")
_ENDS = re.compile(r"\$same first (\d{1,9}) and last (\d{1,9}) of (\d{1,9}) characters, around:\n?")


class Misfit(Exception):
    """A mark that the earlier value cannot fill. `steps` lead to it."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.steps: list[str | int] = []


def shortened(value: Any, earlier: Any = ABSENT) -> Any:
    if not isinstance(value, (str, list, dict)):
        return value
    if isinstance(value, str) and len(value) < _TOO_SHORT_TO_SHARE and not value.startswith("$"):
        return value
    if type(earlier) is not type(value):
        earlier = type(value)()
    if earlier and value == earlier:
        text = jsonio.dumps(value)  # Python's equality overlooks the order of keys, and takes 1.0 for 1.
        if len(text) >= SHORTEST and text == jsonio.dumps(earlier):
            return SAME
    if isinstance(value, str):
        return _shortened_text(value, earlier)
    if isinstance(value, list):
        return _shortened_list(value, earlier)
    return {key: shortened(each, earlier.get(key)) for key, each in value.items()}


def _shortened_text(text: str, earlier: str) -> str:
    """For a prompt that grows or holds the time, and for a body that is kept as text."""
    half = _SHORTEST_PART_OF_A_TEXT // 2
    if len(text) >= _SHORTEST_PART_OF_A_TEXT and (earlier.startswith(text[:half]) or earlier.endswith(text[-half:])):
        first = _shared_start(text, earlier)
        last = _shared_start(text[first:][::-1], earlier[first:][::-1])
        if first + last >= _SHORTEST_PART_OF_A_TEXT:
            between = text[first : len(text) - last]
            return f"{SAME} first {first} and last {last} of {len(earlier)} characters, around:\n{between}"
    return f"${text}" if _LIKE_A_MARK.match(text) else text


def _shared_start(one: str, other: str) -> int:
    """Halving compares slices, which is far quicker than a loop over characters."""
    return bisect_left(range(len(one)), True, key=lambda at: not other.startswith(one[: at + 1]))


def _shortened_list(items: list[Any], earlier: list[Any]) -> list[Any]:
    if not earlier:
        return [*map(shortened, items)]
    texts = [*map(jsonio.dumps, items)]
    untaken = dict(enumerate(map(jsonio.dumps, earlier)))
    first_places = {text: place for place, text in reversed(untaken.items())}
    entries = []
    at = place = 0
    while at < len(items):
        start = place if untaken.get(place) == texts[at] else first_places.get(texts[at], place)
        count = 0
        while at + count < len(items) and untaken.get(start + count) == texts[at + count]:
            count += 1
        if sum(map(len, texts[at : at + count])) >= SHORTEST:
            entries.append(_mark_for(start, count, len(earlier)))
            for taken in range(start, start + count):
                del untaken[taken]
            at += count
            place = start + count
            continue
        entries.append(shortened(items[at], earlier[place] if place in untaken else ABSENT))
        if entries[-1] != items[at]:
            untaken.pop(place, None)
        at += 1
        place += 1
    return entries


def _mark_for(start: int, count: int, total: int) -> str:
    return SAME if count == total else f"{SAME} items {start + 1}-{start + count} of {total}"


def expanded(entry: Any, earlier: Any = ABSENT) -> Any:
    """The result shares parts with `earlier`. Raises Misfit."""
    if isinstance(entry, str):
        return _expanded_text(entry, earlier) if _LIKE_A_MARK.match(entry) else entry
    if isinstance(entry, list):
        return _expanded_list(entry, earlier if isinstance(earlier, list) else [])
    if not isinstance(entry, dict):
        return entry
    if not isinstance(earlier, dict):
        earlier = {}
    fields = {}
    for key, each in entry.items():
        try:
            fields[key] = expanded(each, earlier.get(key, ABSENT))
        except Misfit as misfit:
            misfit.steps.insert(0, key)
            raise
    return fields


def _expanded_text(mark: str, earlier: Any) -> Any:
    if not mark.startswith(SAME):
        return mark[1:]
    ends = _ENDS.match(mark)
    if mark != SAME and not ends:
        raise Misfit(f"this is no form of '{SAME}'; for text that starts with it, write '${SAME}'")
    if earlier is ABSENT:
        raise Misfit(f"'{SAME}' needs 'based_on' to name a request that has something at this place")
    if not ends:
        return earlier
    first, last, total = map(int, ends.groups())
    if not isinstance(earlier, str) or len(earlier) != total or first + last > total:
        raise Misfit(f"'{SAME}' counts on a text of {total} characters in the request that 'based_on' names")
    return earlier[:first] + mark[ends.end() :] + earlier[total - last :]


def _expanded_list(entries: list[Any], earlier: list[Any]) -> list[Any]:
    untaken = dict(enumerate(earlier))
    items = []
    place = 0
    for at, entry in enumerate(entries):
        try:
            places = _places(entry, len(earlier))
            if places:
                items += [untaken.pop(each) for each in places]
                place = places.stop
                continue
            items.append(expanded(entry, untaken.get(place, ABSENT)))
        except Misfit as misfit:
            misfit.steps.insert(0, at)
            raise
        except KeyError:
            raise Misfit(f"'{SAME}' takes an item twice") from None
        if items[-1] != entry:
            untaken.pop(place, None)
        place += 1
    return items


def _places(entry: Any, total: int) -> range | None:
    """Of the earlier items that a list's entry stands for."""
    if entry == SAME:
        return range(total)
    items = _ITEMS.fullmatch(entry) if isinstance(entry, str) else None
    if not items:
        return None
    first, last, expected = map(int, items.groups())
    if expected != total or not 1 <= first <= last <= total:
        raise Misfit(f"'{entry}' does not fit the request that 'based_on' names, which has {total} items here")
    return range(first - 1, last)
