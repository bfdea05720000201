"""What passes leave besides a schema: warnings, and the means to convert arguments both ways."""

from dataclasses import dataclass, field
from typing import Any, Protocol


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
