"""What passes leave besides a schema: warnings, the means to convert arguments both ways, and their growth."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from toolmend.calls import LimitExceeded

# Copying keywords into branches and quoting them in descriptions both multiply a schema. These are the bytes that
# one pass may add to one schema, and that all passes may add to the schemas of one request.
MOST_GROWTH = 1 << 20
MOST_GROWTH_IN_ALL = 2 << 20


class Change(Protocol):
    """A rewrite that alters what the model sends. Neither method changes its argument."""

    def apply(self, value: Any) -> Any:
        """The client's arguments, as the model would have written them."""

    def undo(self, value: Any) -> Any:
        """The model's arguments, as the client expects them."""


@dataclass
class Traces:
    """`grown` counts the bytes that passes added, even if they were taken out again."""

    warnings: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    grown: int = 0


class Unfit(Exception):
    """The schema cannot be made strict without changing what it allows. The message says why."""


def check_growth(size: int) -> None:
    if size > MOST_GROWTH:
        raise LimitExceeded(f"a pass would add more than {MOST_GROWTH} bytes to it")
