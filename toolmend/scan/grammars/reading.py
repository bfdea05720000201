"""What a grammar is told, and what it gives back."""

import re
from dataclasses import dataclass
from typing import Any

from toolmend.rules.template import Template
from toolmend.scan.cursor import Cursor

_SEPARATOR = re.compile(r"\s*[,;]?")


@dataclass(frozen=True)
class Enclosure:
    """What surrounds a body. `own` says that an open wrapper belongs to the body's dialect."""

    marked: bool = False
    own: bool = False
    openers: tuple[Template, ...] = ()
    closers: tuple[Template, ...] = ()

    def closes(self, cursor: Cursor, at: int) -> bool:
        return any(cursor.match(closer, at) for closer in self.closers)


@dataclass(frozen=True)
class Written:
    """A call as the model wrote it: nothing is resolved or typed yet."""

    name: str
    arguments: dict[str, Any]


@dataclass
class Reading:
    """A body that was read to its end.

    `objection` keeps it as text. `doubtful` says that syntax was missing, so it must fit the schema to count.
    `ended` says whether the body's own end marker stood there, and is None if it has none.
    """

    calls: list[Written]
    end: int
    objection: str = ""
    doubtful: bool = False
    ended: bool | None = None


def next_in_row(cursor: Cursor, at: int) -> int:
    """Where the next call would start, if calls stand one after another."""
    return cursor.skip_space(cursor.span(_SEPARATOR, at))


def header_name(header: re.Match[str]) -> str:
    groups = header.groupdict()
    return groups.get("name") or groups["tool"]
