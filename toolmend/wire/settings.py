"""One setting of a request, wherever its protocol keeps it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json


@dataclass(frozen=True)
class RequestSetting:
    """`path` leads through objects from `body` to the value, which need not be there."""

    body: Json
    path: tuple[str, ...]

    @property
    def place(self) -> str:
        return ".".join(self.path)

    @property
    def present(self) -> bool:
        return self.path[-1] in self.holder

    @property
    def value(self) -> Any:
        return self.holder.get(self.path[-1])

    def remove(self) -> None:
        del self.holder[self.path[-1]]

    def discard(self) -> None:
        """Remove it if it is there, with the object around it if that is left empty."""
        if self.present:
            self.remove()
            if not self.holder and self.path[1:]:
                RequestSetting(self.body, self.path[:-1]).remove()

    def set(self, value: Any) -> None:
        holder = self.body
        for key in self.path[:-1]:
            holder[key] = jsonio.child(holder, key)
            holder = holder[key]
        holder[self.path[-1]] = value

    @property
    def holder(self) -> Json:
        return reduce(jsonio.child, self.path[:-1], self.body)


def holders(node: Any, path: str) -> Iterator[tuple[Json, str]]:
    """Each object to which a dotted path leads through lists, with the rest of the path.

    The step `*` takes every item of a list, and one such as `role=tool` the items that have that field.
    """
    steps = path.split(".")
    at = next((at for at, step in enumerate(steps[:-1]) if step == "*" or "=" in step), None)
    if at is None:
        yield node, path
        return
    key, _, wanted = steps[at].partition("=")
    for item in jsonio.objects(RequestSetting(node, tuple(steps[:at])).value if at else None):
        if key == "*" or item.get(key) == wanted:
            yield from holders(item, ".".join(steps[at + 1 :]))
