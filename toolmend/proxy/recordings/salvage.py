"""Find the whole flows in a file that may be damaged."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from toolmend.jsonio import Json

# mitmproxy saves a flow as LENGTH:FIELDS}, and the first field of an HTTP flow is `websocket`.
_LENGTH = re.compile(rb"(\d{1,12}):")
_HTTP_FLOW = re.compile(rb"[1-9]\d{0,11}:9:websocket;")
_CUT_START = re.compile(rb"\d{1,12}(:|\Z)")
_LONGEST_LENGTH = 13

_ENTRIES = re.compile(r'"entries"\s*:\s*\[\s*')
_COMMA = re.compile(r"\s*,\s*")


def saved_flows(data: bytes) -> Iterator[bytes]:
    """The bytes of each flow, and of each damaged stretch between them."""
    start = 0
    while start < len(data):
        end = _end_of_flow(data, start) or _next_flow(data, start + 1)
        yield data[start:end]
        start = end


def _end_of_flow(data: bytes, start: int) -> int | None:
    """None unless the flow ends where its length says."""
    length = _LENGTH.match(data, start)
    if not length:
        return None
    end = length.end() + int(length[1]) + 1
    if data[end - 1 : end] != b"}":
        return None
    # The length of a cut flow may lead to a brace in one that was appended to it.
    inner = _HTTP_FLOW.search(data, length.end(), end)
    if inner and end < len(data) and not _HTTP_FLOW.match(data, end):
        return None
    return end


def _next_flow(data: bytes, start: int) -> int:
    while found := _HTTP_FLOW.search(data, start):
        if _end_of_flow(data, found.start()):
            return found.start()
        start = found.start() + 1  # The damaged stretch may end in digits.
    return len(data)


def cut_last_flow(stream: IO[bytes]) -> bytes:
    """The end of the file, if that is the start of a flow and no more. Whole flows are skipped unread."""
    size = stream.seek(0, os.SEEK_END)
    start = stream.seek(0)
    while length := _LENGTH.match(stream.read(_LONGEST_LENGTH)):
        end = start + length.end() + int(length[1]) + 1
        if end > size:
            break
        start = stream.seek(end)
    stream.seek(start)
    rest = stream.read()
    if _CUT_START.match(rest) and _next_flow(rest, 1) == len(rest):
        return rest
    return b""


def har_entries(data: bytes) -> Iterator[Json]:
    """Those before the place where a HAR file stops being JSON."""
    text = data.decode(errors="replace")
    decoder = json.JSONDecoder()
    before = _ENTRIES.search(text)
    with suppress(ValueError, RecursionError):
        while before:
            entry, end = decoder.raw_decode(text, before.end())
            yield entry
            before = _COMMA.match(text, end)
