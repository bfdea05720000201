"""A body in its most readable form that still gives the same bytes: JSON as YAML, events, text or binary."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from toolmend.jsonio import Json

# The ways in which clients and servers commonly write JSON.
SPELLINGS: dict[str, Json] = {
    "compact": {"separators": (",", ":"), "ensure_ascii": False},
    "compact-ascii": {"separators": (",", ":")},
    "spaced": {"ensure_ascii": False},
    "spaced-ascii": {},
    "indented": {"indent": 2, "ensure_ascii": False},
}
PLACEHOLDER = "$text"

_DEEPEST = 40
_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")')


def to_fields(body: bytes, key: str) -> Json:
    """The body under `key`, and the spelling of its JSON under KEY_spelling unless that is compact."""
    with suppress(ValueError, RecursionError):
        value = json.loads(body)
        if isinstance(value, dict | list) and _is_shallow(value):
            for spelling in SPELLINGS:
                if _spelled(value, spelling) != body:
                    continue
                if spelling == "compact":
                    return {key: value}
                return {key: value, f"{key}_spelling": spelling}
    return {key: _text_or_bytes(body)}


def from_fields(fields: Json, key: str) -> bytes:
    """Raises ValueError for a value that JSON cannot hold."""
    value = fields.get(key, "")
    if isinstance(value, str | bytes):
        return _bytes(value)
    return _spelled(value, fields.get(f"{key}_spelling", "compact"))


def reply_to_fields(body: bytes) -> Json:
    """An event stream as `events`, with `rest` for what follows the last whole one. Any other body as `body`."""
    separator = b"\r\n\r\n" if b"\r\n\r\n" in body else b"\n\n"
    *whole, rest = body.split(separator)
    events = [_text_or_bytes(each) for each in whole]
    texts = [each for each in events if isinstance(each, str)]
    if not texts or len(texts) < len(events) or not body.lstrip().startswith((b"data:", b"event:", b":")):
        return to_fields(body, "body")
    fields: Json = {"events": list(_folded(texts))}
    if separator != b"\n\n":
        fields["separator"] = separator.decode()
    if rest:
        fields["rest"] = _text_or_bytes(rest)
    return fields


def reply_from_fields(fields: Json) -> bytes:
    if "events" not in fields:
        return from_fields(fields, "body")
    separator = fields.get("separator", "\n\n")
    events = "".join(event + separator for entry in fields["events"] for event in _unfolded(entry))
    return _bytes(events) + _bytes(fields.get("rest", ""))


def _spelled(value: Any, spelling: str) -> bytes:
    return _bytes(json.dumps(value, allow_nan=False, default=_refuse, **SPELLINGS[spelling]))


def _refuse(value: object) -> None:
    raise ValueError("JSON cannot hold binary data")


def _bytes(value: str | bytes) -> bytes:
    """In JSON, what stands in for half a surrogate pair is its own escape."""
    return value if isinstance(value, bytes) else value.encode(errors="backslashreplace")


def _text_or_bytes(body: bytes) -> str | bytes:
    with suppress(UnicodeDecodeError):
        if b"\0" not in body:
            return body.decode()
    return body


def _is_shallow(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        children = chain.from_iterable(each.values() if isinstance(each, dict) else each for each in level)
        level = [each for each in children if isinstance(each, (dict, list))]
        if not level:
            return True
    return False


def _folded(events: list[str]) -> Iterator[str | Json]:
    """Events that differ in one string only become one entry, in which that string's pieces are joined."""
    split = [_STRING.split(event) for event in events]
    start = 0
    while start < len(events):
        place, pieces = _run(split, start)
        if len(pieces) < 2 or PLACEHOLDER in events[start]:
            yield events[start]
            start += 1
            continue
        template = "".join([*split[start][:place], PLACEHOLDER, *split[start][place + 1 :]])
        yield {"text": "".join(pieces), "each": template, "lengths": [*map(len, pieces)]}
        start += len(pieces)


def _run(split: list[list[str]], start: int) -> tuple[int, list[str]]:
    """Which part varies in the events from `start` on, and its values for as long as no other part does."""
    first = split[start]
    if start + 1 == len(split):
        return 0, []
    pairs = enumerate(zip(first, split[start + 1], strict=False))
    place = next((at for at, (one, other) in pairs if one != other), 0)
    pieces: list[str] = []
    for at in range(start, len(split)):
        parts = split[at]
        if len(parts) != len(first) or parts[:place] != first[:place] or parts[place + 1 :] != first[place + 1 :]:
            break
        piece = _string_in(parts[place])
        if piece is None:
            break
        pieces.append(piece)
    return place, pieces


def _string_in(literal: str) -> str | None:
    """None unless it is a JSON string that would be written the same again."""
    with suppress(ValueError):
        if literal.startswith('"'):
            piece: str = json.loads(literal)
            if _literal(piece) == literal:
                return piece
    return None


def _literal(piece: str) -> str:
    return json.dumps(piece, ensure_ascii=False)


def _unfolded(entry: str | Json) -> Iterator[str]:
    """The last event takes all that is left, so the text can be edited without its lengths."""
    if isinstance(entry, str):
        yield entry
        return
    if PLACEHOLDER not in entry["each"]:
        raise ValueError(f"'each' must hold {PLACEHOLDER}")
    start = 0
    for length in entry.get("lengths", [])[:-1]:
        yield entry["each"].replace(PLACEHOLDER, _literal(entry["text"][start : start + length]))
        start += length
    yield entry["each"].replace(PLACEHOLDER, _literal(entry["text"][start:]))
