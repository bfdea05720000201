"""The `oauth` section of a provider file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ScopeRule:
    sign_in: tuple[str, ...]
    when_scope: str
    add: tuple[str, ...]
    never_for_clients: tuple[str, ...]


def scope_rules(entries: list[dict[str, Any]], hosts: Sequence[str]) -> tuple[ScopeRule, ...]:
    return tuple(
        ScopeRule(
            tuple(each.get("sign_in", [f"{host}/*" for host in hosts])),
            each["when_scope"],
            tuple(each["add"]),
            tuple(each.get("never_for_clients", ())),
        )
        for each in entries
    )
