"""Results that a model made up: objects that open a reply, and results or turns after a call."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from toolmend.rules.dialect import Region
from toolmend.rules.provider import FakeResults
from toolmend.scan.blocks import BlockReader, CallBlock
from toolmend.scan.cursor import LOOKBEHIND, Cursor, Unreadable
from toolmend.scan.markers import Markers
from toolmend.scan.sentences import opens_sentence
from toolmend.scan.values import Untyped, ValueReader


def leading_results(cursor: Cursor, start: int, signs: FakeResults, markers: Markers) -> int:
    """Where the text goes on after the invented results at `start`, or `start` if there are none.

    The last of the objects decides: it runs straight into a sentence, or it has a sign and something new follows.
    """
    at = end = start
    has_sign = False
    while signs and cursor.peek(at) == "{":
        found = _object_at(cursor, at)
        if not found:
            return start
        block = None if _has_sign(found[0], signs) else BlockReader(markers, cursor).read(at, first=True)
        if isinstance(block, CallBlock) and block.calls:
            break
        members, end = found
        has_sign = _has_sign(members, signs)
        at = cursor.skip_space(end)
    following = cursor.peek(at)
    if at == start or not following:
        return start
    if at == end and following.isalpha() and not following.islower():
        return at
    if not has_sign:
        return start
    call = BlockReader(markers, cursor).read(at, first=True)
    if isinstance(call, CallBlock) and not call.objection:
        return at
    is_answer = following in ".:" or following.islower() or not opens_sentence(cursor, end) or is_data(cursor, at)
    return start if is_answer else at


def _object_at(cursor: Cursor, at: int) -> tuple[dict[str, Any], int] | None:
    for bare_strings in (False, True):
        with suppress(Unreadable):
            members, end = ValueReader(cursor, bare_strings=bare_strings).members(at + 1, "}")
            return (members, end) if members else None
    return None


def _has_sign(members: dict[str, Any], signs: FakeResults) -> bool:
    return any(key in members for key in signs.keys) or any(_is_boolean(members.get(key)) for key in signs.flags)


def _is_boolean(value: Any) -> bool:
    if isinstance(value, Untyped):
        return value.text.lower() in ("true", "false")
    return isinstance(value, bool)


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
    """The end of the marked result at `at`, which is the end of the reply if it is never closed."""
    for region in regions:
        if not (opener := cursor.match(region.open, at)):
            continue
        if closer := region.close.finder().search(cursor.text, opener.end()):
            return closer.end()
        if not cursor.final:
            raise cursor.ran_out()
        return len(cursor.text)
    return None


def turn_marker_end(cursor: Cursor, at: int, markers: Markers) -> int:
    """The end of the turn's token or the result's opener at `at`, or 0."""
    results = [each.open for each in markers.unscanned.at(cursor.text, at) if each in markers.results]
    for template in [*markers.turn_tokens.at(cursor.text, at), *results]:
        if marker := cursor.match(template, at):
            return marker.end()
    return 0


def ends_with_turn_token(block: CallBlock, markers: Markers) -> bool:
    """Some tokens that end a turn also close a call."""
    tail = block.text[-LOOKBEHIND:]
    start = max(0, tail.rfind("<"))
    return any(each.finder().fullmatch(tail, start) for each in markers.turn_tokens.at(tail, start))
