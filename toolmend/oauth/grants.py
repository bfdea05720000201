"""What was asked for and what was granted, remembered from one request to the next.

Codes and tokens are kept only as hashes. An entry can be gone, as after a restart, so each miss has a fallback.
"""

import hashlib
import threading
from dataclasses import dataclass

from toolmend import jsonio
from toolmend.cache import Cache

CAPACITY = 2 << 20
_LONGEST_SCOPES = 8192


@dataclass(frozen=True)
class ScopeChange:
    """The scopes that a client asked for, and those that the server was asked for."""

    asked: list[str]
    sent: list[str]


# Stands for sign-ins that share a link and differ, or whose scopes could not be kept.
_UNKNOWN = ScopeChange([], [])


class Grants:
    """A sign-in is linked to its token request by a `link`: the values that both of them show."""

    def __init__(self) -> None:
        self._sign_ins = Cache(CAPACITY)
        self._granted = Cache(CAPACITY)
        self._opening = threading.Lock()

    def open_sign_in(self, link: list[str], change: ScopeChange | None) -> None:
        """If sign-ins that differ share a link, none is known: a token could be for any of them."""
        key = _hash(link)
        if not change or _size(change.asked + change.sent) > _LONGEST_SCOPES:
            change = _UNKNOWN
        with self._opening:
            if self._sign_ins.get(key) not in (None, change):
                change = _UNKNOWN
            self._sign_ins.put(key, change, _size(change.asked + change.sent))

    def sign_in(self, link: list[str]) -> ScopeChange | None:
        change: ScopeChange | None = self._sign_ins.get(_hash(link))
        return None if change is _UNKNOWN else change

    def close_sign_in(self, link: list[str]) -> None:
        self._sign_ins.pop(_hash(link))

    def keep_grant(self, refresh_token: str, scopes: list[str] | None) -> None:
        """None forgets it."""
        key = _hash([refresh_token])
        if refresh_token and scopes and _size(scopes) <= _LONGEST_SCOPES:
            self._granted.put(key, scopes, _size(scopes))
        else:
            self._granted.pop(key)

    def grant(self, refresh_token: str) -> list[str] | None:
        scopes: list[str] | None = self._granted.get(_hash([refresh_token]))
        return scopes


def _size(scopes: list[str]) -> int:
    return sum(map(len, scopes))


def _hash(values: list[str]) -> bytes:
    return hashlib.sha256(jsonio.dumps(values)).digest()
