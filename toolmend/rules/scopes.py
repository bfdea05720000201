"""The `oauth` section of a provider file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

_ENDPOINT = re.compile(r"(?:https?://)?([^/]*?)(?::\d+)?(/.*)?", re.DOTALL)


@dataclass(frozen=True)
class ScopeRule:
    """`sign_in` and `token` are HOST/PATH globs. `replace` pairs a scope with those that take its place."""

    sign_in: tuple[str, ...]
    when_scope: str
    add: tuple[str, ...]
    never_for_clients: tuple[str, ...]
    token: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    replace: tuple[tuple[str, tuple[str, ...]], ...] = ()
    for_clients: tuple[str, ...] = ("*",)
    refresh_whole_grant: bool = True
    remedy: str = ""

    @property
    def gains(self) -> list[str]:
        """Every scope that this rule can put into a request."""
        return list(dict.fromkeys([*self.add, *(scope for _, new in self.replace for scope in new)]))

    def is_for(self, client: str) -> bool:
        return any(fnmatchcase(client, glob) for glob in self.for_clients)

    def spares(self, client: str) -> bool:
        return any(fnmatchcase(client, glob) for glob in self.never_for_clients)

    def rewrite(self, scopes: Sequence[str]) -> list[str]:
        """The scopes that stay, in their order, and then the new ones."""
        if self.when_scope not in scopes:
            return list(scopes)
        gone = {*self.remove, *(old for old, new in self.replace if old not in new)}
        kept = [scope for scope in scopes if scope not in gone]
        gained = [*(scope for old, new in self.replace if old in scopes for scope in new), *self.add]
        return [*kept, *(scope for scope in dict.fromkeys(gained) if scope not in kept)]


def scope_rules(entries: list[dict[str, Any]], hosts: Sequence[str]) -> tuple[ScopeRule, ...]:
    return tuple(_rule(each, hosts) for each in entries)


def _rule(entry: dict[str, Any], hosts: Sequence[str]) -> ScopeRule:
    sign_in = _endpoints(entry.get("sign_in", [f"{host}/*" for host in hosts]))
    return ScopeRule(
        sign_in=sign_in,
        token=_endpoints(entry.get("token", sign_in)),
        when_scope=entry["when_scope"],
        add=_scopes(entry.get("add", ())),
        remove=_scopes(entry.get("remove", ())),
        replace=tuple((old, _scopes(new)) for old, new in entry.get("replace", {}).items()),
        for_clients=tuple(entry.get("for_clients", ["*"])),
        never_for_clients=tuple(entry.get("never_for_clients", ())),
        refresh_whole_grant=entry.get("refresh_whole_grant", True),
        remedy=entry.get("remedy", ""),
    )


def _scopes(value: str | Iterable[str]) -> tuple[str, ...]:
    if not isinstance(value, str):
        value = " ".join(value)
    return tuple(value.split())


def _endpoints(globs: Iterable[str]) -> tuple[str, ...]:
    """An address copied from a provider's manual has a scheme and perhaps a port. Neither takes part in a match."""
    parts = filter(None, map(_ENDPOINT.fullmatch, globs))
    return tuple(each[1].lower() + (each[2] or "") for each in parts)
