"""Copying keywords into branches and quoting them in descriptions both multiply a schema. This bounds it."""

from typing import Any

from toolmend.calls import LimitExceeded

# The bytes that one pass may add to one schema, and that all passes may add to the schemas of one request.
MOST_GROWTH = 1 << 20
MOST_GROWTH_IN_ALL = 2 << 20
_SCALAR = 4


def check_growth(size: int) -> None:
    if size > MOST_GROWTH:
        raise LimitExceeded(f"a pass would add more than {MOST_GROWTH} bytes to it")


class Sizes:
    """Tells roughly how long a value is as JSON, without writing it: a part that is shared is measured once."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[int, Any]] = {}

    def of(self, value: Any) -> int:
        if isinstance(value, str):
            return len(value) + _SCALAR
        if not isinstance(value, dict | list):
            return _SCALAR
        if id(value) not in self._known:
            members = (*value, *value.values()) if isinstance(value, dict) else value
            self._known[id(value)] = _SCALAR + sum(map(self.of, members)), value  # Kept, so that the id stays its own.
        return self._known[id(value)][0]
