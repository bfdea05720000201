"""What is kept across requests, up to a total size."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, NamedTuple

_OVERHEAD = 512
# Roughly what a byte of JSON takes once it is parsed.
PARSED = 8


class _Entry(NamedTuple):
    value: Any
    size: int


class Cache:
    """Forgets what was used least recently. Sizes are estimates, in bytes. Threads may share one."""

    def __init__(self, capacity: int) -> None:
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._capacity = capacity
        self._lock = threading.Lock()
        self.size = 0

    def get(self, key: Hashable) -> Any:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                return None
            self._entries.move_to_end(key)
            return entry.value

    def put[T](self, key: Hashable, value: T, size: int) -> T:
        entry = _Entry(value, size + _OVERHEAD)
        if entry.size > self._capacity:
            return value
        with self._lock:
            self._remove(key)
            self._entries[_compact(key)] = entry
            self.size += entry.size
            while self.size > self._capacity:
                self._remove(next(iter(self._entries)))
        return value

    def pop(self, key: Hashable) -> Any:
        with self._lock:
            return self._remove(key)

    def _remove(self, key: Hashable) -> Any:
        entry = self._entries.pop(key, None)
        if entry is None:
            return None
        self.size -= entry.size
        return entry.value


def _compact(key: Hashable) -> Hashable:
    """orjson's bytes keep their whole buffer, which is 4 KB for the shortest."""
    if isinstance(key, tuple):
        return tuple(map(_compact, key))
    return bytes(memoryview(key)) if isinstance(key, bytes) else key
