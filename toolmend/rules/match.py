"""The `match` of a provider file, beyond its hosts: the signs by which a server is known at any address."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property


@dataclass(frozen=True)
class Signs:
    """`paths` are patterns, and `replies` regular expressions."""

    paths: tuple[str, ...] = ()
    ports: tuple[int, ...] = ()
    replies: tuple[str, ...] = ()

    def has_path(self, path: str) -> bool:
        return any(fnmatchcase(path, pattern) for pattern in self.paths)

    def are_in(self, reply: bytes) -> bool:
        return any(pattern.search(reply) for pattern in self._patterns)

    @cached_property
    def _patterns(self) -> list[re.Pattern[bytes]]:
        return [re.compile(each.encode()) for each in self.replies]
