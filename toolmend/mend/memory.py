"""The only state kept across requests: a bounded cache, each of whose misses has a safe fallback."""

import hashlib
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

from toolmend import jsonio
from toolmend.cache import Cache
from toolmend.calls import Call, Tool
from toolmend.mend.retry.learned import LearnedRules

_LEARNED_BYTES = 16 << 10  # With the rules that are built from them.


class Memory:
    """Thought signatures that clients may drop, lifted calls that a provider never stored, and what models refuse.

    `schemas` holds what was worked out from tools' schemas, since agents send the same ones on every turn.
    """

    def __init__(self, capacity: int = 16 << 20) -> None:
        self._cache = Cache(capacity)
        self.schemas = Cache(8 << 20)
        self.servers = Cache(1 << 20)

    def keep_call(self, call: Call) -> None:
        tool = Tool(call.tool.name, None, call.tool.namespace, call.tool.freeform)
        self._cache.put(call.id, Call(tool, call.arguments, call.id), len(jsonio.dumps(call.arguments)))

    def call(self, call_id: str) -> Call | None:
        found = self._cache.get(call_id)
        return found if isinstance(found, Call) else None

    def keep_learned(self, key: Hashable, learned: LearnedRules) -> None:
        self._cache.put(key, learned, _LEARNED_BYTES + len(jsonio.dumps(learned.rules)))

    def learned(self, key: Hashable) -> LearnedRules | None:
        found: LearnedRules | None = self._cache.get(key)
        return found

    def keep_refusal_of_constraints(self, model: Hashable) -> None:
        self._cache.put(("no constraints", model), True, 0)

    def refuses_constraints(self, model: Hashable) -> bool:
        return bool(self._cache.get(("no constraints", model)))

    def keep_signature(self, host: str, call_id: str, name: str, arguments: Any, signature: str) -> None:
        if call_id:
            self._cache.put(_key(host, call_id, name, arguments), signature, len(signature))

    def signature(self, host: str, call_id: str, name: str, arguments: Any) -> str | None:
        found = self._cache.get(_key(host, call_id, name, arguments))
        return found if isinstance(found, str) else None


def _key(host: str, call_id: str, name: str, arguments: Any) -> str:
    """Ids such as call_0 recur in other conversations, so the whole call is the key."""
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = jsonio.loads(arguments)
    return hashlib.sha256(jsonio.dumps([host, call_id, name, arguments or {}], sort_keys=True)).hexdigest()
