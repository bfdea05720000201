"""The options that say how a recording is chosen."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from toolmend.rules.source import suggestion

WAYS = ("exact", "order")
_IGNORED = "<ignored>"


@dataclass(frozen=True)
class MatchRules:
    in_order: bool = False
    ignored: tuple[re.Pattern[str], ...] = ()

    @classmethod
    def parse(cls, way: str, patterns: Iterable[str]) -> Self:
        """Raises ValueError."""
        if way and way not in WAYS:
            raise ValueError(f"unknown toolmend_match '{way}'{suggestion(way, WAYS)}")
        return cls(way == "order", tuple(map(_compiled, patterns)))

    def masked(self, text: str) -> str:
        for pattern in self.ignored:
            text = pattern.sub(lambda found: _IGNORED if found[0] else "", text)
        return text


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"the pattern to ignore, '{pattern}', is no regular expression: {error}") from None
