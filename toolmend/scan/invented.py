"""Results that a model made up: objects that open a reply, and marked results straight after a call."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from toolmend.rules.dialect import Region
from toolmend.scan.cursor import Cursor, Unreadable
from toolmend.scan.values import Untyped, ValueReader


def leading_results(cursor: Cursor, at: int, keys: Collection[str]) -> int:
    """Where the text goes on after the objects at `at` that have one of `keys`. `at`, if there is none or no more."""
    start = at
    while keys and cursor.peek(at) == "{":
        if not (end := _result_end(cursor, at, keys)):
            break
        at = cursor.skip_space(end)
    return start if at == start or cursor.peek(at) in ("", ",") else at


def _result_end(cursor: Cursor, at: int, keys: Collection[str]) -> int:
    with suppress(Unreadable):
        value, end = ValueReader(cursor).members(at + 1, "}")
        return end if any(key in value for key in keys) else 0
    # A result may have values without quotes. It must then say true or false, or it could be any phrase in braces.
    with suppress(Unreadable):
        value, end = ValueReader(cursor, bare_strings=True).members(at + 1, "}")
        flags = [value[key].text.lower() for key in keys if isinstance(value.get(key), Untyped)]
        return end if {"true", "false"} & set(flags) else 0
    return 0


def is_data(cursor: Cursor, at: int) -> bool:
    """Whether JSON stands at `at`, whole or cut off, and not prose."""
    if cursor.peek(at) not in ("{", "["):
        return False
    try:
        ValueReader(cursor).value(at)
    except Unreadable as error:
        return error.at == len(cursor.text)
    return True


def marked_result(cursor: Cursor, at: int, regions: Iterable[Region]) -> int | None:
    """The end of the marked result at `at`."""
    for region in regions:
        if not (opener := cursor.match(region.open, at)):
            continue
        if closer := region.close.finder().search(cursor.text, opener.end()):
            return closer.end()
        if not cursor.final:
            raise cursor.ran_out()
        return None if cursor.text[opener.end() :].strip() else len(cursor.text)
    return None
