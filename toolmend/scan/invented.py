"""Results that a model made up: objects that open a reply, and marked results straight after a call."""

from collections.abc import Collection, Iterable

from toolmend.rules.dialect import Region
from toolmend.scan.cursor import Cursor, Unreadable
from toolmend.scan.values import ValueReader


def leading_results(cursor: Cursor, at: int, keys: Collection[str]) -> int:
    """Where the text goes on after the objects at `at` that have one of `keys`. `at`, if there is none or no more."""
    start = at
    while keys and cursor.peek(at) == "{":
        try:
            value, end = ValueReader(cursor).members(at + 1, "}")
        except Unreadable:
            break
        if not any(key in value for key in keys):
            break
        at = cursor.skip_space(end)
    return start if at == start or cursor.peek(at) in ("", ",") else at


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
