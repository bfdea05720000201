"""The only state kept across requests: a bounded cache, each of whose misses has a safe fallback."""

import hashlib
from collections import OrderedDict
from contextlib import suppress
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, Tool

_OVERHEAD = 512


class Memory:
    """Thought signatures that clients may drop, and lifted calls that a provider never stored."""

    def __init__(self, capacity: int = 16 << 20) -> None:
        self._entries: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._capacity, self._size = capacity, 0

    def keep_call(self, call: Call) -> None:
        tool = Tool(call.tool.name, None, call.tool.namespace, call.tool.freeform)
        self._put(call.id, Call(tool, call.arguments, call.id), len(jsonio.dumps(call.arguments)))

    def call(self, call_id: str) -> Call | None:
        found = self._get(call_id)
        return found if isinstance(found, Call) else None

    def keep_signature(self, host: str, call_id: str, name: str, arguments: Any, signature: str) -> None:
        if call_id:
            self._put(_key(host, call_id, name, arguments), signature, len(signature))

    def signature(self, host: str, call_id: str, name: str, arguments: Any) -> str | None:
        found = self._get(_key(host, call_id, name, arguments))
        return found if isinstance(found, str) else None

    def _get(self, key: str) -> Any:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def _put(self, key: str, value: Any, size: int) -> None:
        self._size += size + _OVERHEAD - self._entries.pop(key, (None, 0))[1]
        self._entries[key] = value, size + _OVERHEAD
        while self._size > self._capacity:
            self._size -= self._entries.popitem(last=False)[1][1]


def _key(host: str, call_id: str, name: str, arguments: Any) -> str:
    """Ids such as call_0 recur in other conversations, so the whole call is the key."""
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = jsonio.loads(arguments)
    return hashlib.sha256(jsonio.dumps([host, call_id, name, arguments or {}], sort_keys=True)).hexdigest()
