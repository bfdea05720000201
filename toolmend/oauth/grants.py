"""What was asked for and what was granted, remembered from one request to the next.

Codes and tokens are kept only as hashes. An entry can be gone, as after a restart, so each miss has a fallback.
"""

import hashlib
from collections import OrderedDict
from dataclasses import dataclass

from toolmend import jsonio

MOST_ENTRIES = 1024
_LONGEST_SCOPES = 8192


@dataclass(frozen=True)
class Change:
    """The scopes that a client asked for, and those that the server was asked for."""

    asked: list[str]
    sent: list[str]


class Grants:
    """A sign-in is linked to its token request by a `link`: the values that both of them show."""

    def __init__(self) -> None:
        self._sign_ins: OrderedDict[bytes, Change | None] = OrderedDict()
        self._granted: OrderedDict[bytes, list[str] | None] = OrderedDict()

    def open_sign_in(self, link: list[str], change: Change | None) -> None:
        """If sign-ins that differ share a link, none is known: a token could be for any of them."""
        key = _hash(link)
        is_known = change and _fits([*change.asked, *change.sent]) and self._sign_ins.get(key, change) == change
        _put(self._sign_ins, key, change if is_known else None)

    def sign_in(self, link: list[str]) -> Change | None:
        return self._sign_ins.get(_hash(link))

    def close_sign_in(self, link: list[str]) -> None:
        self._sign_ins.pop(_hash(link), None)

    def keep_grant(self, refresh_token: str, scopes: list[str] | None) -> None:
        """None forgets it."""
        if refresh_token:
            _put(self._granted, _hash([refresh_token]), scopes if scopes and _fits(scopes) else None)

    def grant(self, refresh_token: str) -> list[str] | None:
        return self._granted.get(_hash([refresh_token]))


def _put[T](entries: OrderedDict[bytes, T], key: bytes, value: T) -> None:
    entries[key] = value
    entries.move_to_end(key)
    if len(entries) > MOST_ENTRIES:
        entries.popitem(last=False)


def _fits(scopes: list[str]) -> bool:
    return sum(map(len, scopes)) <= _LONGEST_SCOPES


def _hash(values: list[str]) -> bytes:
    return hashlib.sha256(jsonio.dumps(values)).digest()
