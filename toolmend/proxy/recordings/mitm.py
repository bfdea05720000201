"""mitmproxy's own format, and how to find the whole flows in a file that may be damaged."""

import os
import re
from collections.abc import Iterator
from io import BytesIO
from typing import IO

from mitmproxy.flow import Flow
from mitmproxy.io import FlowReader

from toolmend.proxy.compat.misc import serialized
from toolmend.proxy.recordings.file_format import Contents, FileFormat

# mitmproxy saves a flow as LENGTH:FIELDS}, and the first field of an HTTP flow is `websocket`.
_LENGTH = re.compile(rb"(\d{1,12}):")
_HTTP_FLOW = re.compile(rb"[1-9]\d{0,11}:9:websocket;")
_CUT_START = re.compile(rb"\d{1,12}(:|\Z)")
_LONGEST_LENGTH = 13


class MitmFormat(FileFormat):
    def read(self, data: bytes) -> Contents:
        return self._contents("saved flows", saved_flows(data), _flow_from)

    def rewritten(self, data: bytes, flows: list[Flow]) -> bytes:
        return b"".join(map(serialized, flows))

    def resume(self) -> bytes:
        with self.path.open("rb") as saved:
            return cut_last_flow(saved)

    def encode(self, flow: Flow) -> bytes:
        return serialized(flow)


def _flow_from(data: bytes) -> Flow:
    (flow,) = FlowReader(BytesIO(data)).stream()
    return flow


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
