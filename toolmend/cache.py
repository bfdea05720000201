"""What is kept across requests, up to a total size."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

_OVERHEAD = 512
# Roughly what a byte of JSON takes once it is parsed.
PARSED = 8


class Cache:
    """Forgets what was used least recently. Sizes are estimates, in bytes."""

    def __init__(self, capacity: int) -> None:
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._capacity = capacity
        self.size = 0

    def get(self, key: Hashable) -> Any:
        if (entry := self._entries.get(key)) is None:
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def put[T](self, key: Hashable, value: T, size: int) -> T:
        if (size := size + _OVERHEAD) <= self._capacity:
            self.size += size - self._entries.pop(key, (None, 0))[1]
            self._entries[_compact(key)] = value, size
        while self.size > self._capacity:
            self.size -= self._entries.popitem(last=False)[1][1]
        return value


def _compact(key: Hashable) -> Hashable:
    """orjson's bytes keep their whole buffer, which is 4 KB for the shortest."""
    if isinstance(key, tuple):
        return tuple(map(_compact, key))
    return bytes(memoryview(key)) if isinstance(key, bytes) else key


# Agents send the same tools on every turn, so what is worked out from a schema is kept.
SCHEMAS = Cache(8 << 20)
