"""The tokens that an upstream says a reply took."""

import re
from functools import cache

from toolmend.report import Attempt
from toolmend.wire.protocol import WireProtocol

_KEPT = 2048


class UsageReader:
    """Every protocol puts the counts at a reply's start or end, so nothing else is kept or parsed."""

    __slots__ = ("_end", "_start")

    def __init__(self) -> None:
        self._start = b""
        self._end = b""

    def feed(self, chunk: bytes) -> None:
        if len(self._start) < _KEPT:
            self._start += chunk[: _KEPT - len(self._start)]
        self._end = (self._end + chunk[-_KEPT:])[-_KEPT:]

    def fill(self, attempt: Attempt, protocol: WireProtocol) -> None:
        attempt.input_tokens = self._last(protocol.input_tokens_key)
        attempt.output_tokens = self._last(protocol.output_tokens_key)

    def _last(self, key: str) -> int | None:
        found = _count(key).findall(self._end) or _count(key).findall(self._start)
        return int(found[-1]) if found else None


@cache
def _count(key: str) -> re.Pattern[bytes]:
    return re.compile(rb'"%s"\s*:\s*(\d{1,12})\s*[,}]' % key.encode())
