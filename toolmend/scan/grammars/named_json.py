"""A header gives the name, and one object of arguments follows."""

import re
from typing import Any

from toolmend.rules.dialect import Body
from toolmend.scan.cursor import Cursor
from toolmend.scan.grammars.reading import Enclosure, Reading, Written, header_name
from toolmend.scan.values import LOST_QUOTES, ValueReader

_ARGUMENT_KEYS = ("arguments", "args")
_SAME_LINE = re.compile(r"[ \t\u00a0\u202f]{0,8}")


def read(body: Body, cursor: Cursor, at: int, enclosure: Enclosure) -> Reading | None:
    if not (header := cursor.match(body.header, at, any_name=enclosure.marked)):
        return None
    markerless = body.markerless and not enclosure.marked
    touches_name = markerless and header.groupdict().get("tool") == header[0]
    at = cursor.span(_SAME_LINE, header.end()) if touches_name else cursor.skip_space(header.end())
    if cursor.peek(at) != "{":
        return None
    reader = ValueReader(cursor, quotes=body.quotes, bare_strings=body.bare_strings)
    arguments, end = reader.members(at + 1, "}")
    name = header_name(header)
    reading = Reading([Written(name, _unwrapped(cursor, name, arguments))], end, doubtful=reader.bare_values)
    if reader.objection:
        reading.objection = reader.objection
    elif reader.bare_values and reader.plain_quotes:
        reading.objection = LOST_QUOTES
    elif markerless and reader.bare_keys and not body.bare_strings:
        reading.objection = "its keys have no quotes, as in source code"
    elif reader.bare_values and not enclosure.closers and _runs_on(cursor, end, body):
        reading.objection = "an unquoted value may hold the brace that seems to end it"
    if body.end:
        closing = cursor.match(body.end, cursor.skip_space(end))
        reading.end = closing.end() if closing else end
        reading.ended = bool(closing)
    return reading


def _unwrapped(cursor: Cursor, name: str, members: dict[str, Any]) -> dict[str, Any]:
    """The object may be a whole call that repeats the header's name, as Inkling's is once its tokens are stripped."""
    if len(members) != 2 or members.get("name") != name:
        return members
    (key,) = members.keys() - {"name"}
    is_a_call = key in _ARGUMENT_KEYS and key not in cursor.names.parameters(name)
    return members[key] if is_a_call and isinstance(members[key], dict) else members


def _runs_on(cursor: Cursor, end: int, body: Body) -> bool:
    at = cursor.skip_space(end)
    return cursor.peek(at) not in ("", "<") and not cursor.match(body.header, at)
