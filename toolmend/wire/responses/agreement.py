"""A stream gives each call three times: announced with its deltas, finished, and in the final output.

Each of the three is all that some clients read, and servers that imitate the protocol often get only one right.
"""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json

_CALL_KEYS = ("id", "call_id", "name", "arguments")


@dataclass
class StreamedCall:
    """What came before the event that finishes a call. `ended_with` is from the event that ends its arguments."""

    announced: Json = field(default_factory=dict)
    fragments: list[str] = field(default_factory=list)
    ended_with: str | None = None

    @property
    def arguments(self) -> str:
        return self.ended_with or "".join(self.fragments) or jsonio.string(self.announced, "arguments")

    def missing_from(self, finished: Json) -> Json:
        if all(map(finished.get, _CALL_KEYS)):
            return {}
        given = call_fields(self.announced) | {"arguments": self.arguments}
        return {key: value for key, value in given.items() if value and not finished.get(key)}

    def agrees_with(self, finished: Json) -> bool:
        """Whether a client that adds the deltas to the announced item gets the finished one."""
        assembled = jsonio.string(self.announced, "arguments") + "".join(self.fragments)
        return is_same_call(self.announced | {"arguments": assembled}, finished)


def call_fields(node: Json) -> Json:
    return {key: node[key] for key in _CALL_KEYS if key in node}


def is_same_call(one: Json, other: Json) -> bool:
    """The layout of the arguments' JSON may differ."""
    return call_fields(one) == call_fields(other) or _with_parsed_arguments(one) == _with_parsed_arguments(other)


def _with_parsed_arguments(node: Json) -> Json:
    parsed = jsonio.parsed(jsonio.string(node, "arguments"))
    if parsed is None:
        return call_fields(node)
    return call_fields(node) | {"arguments": parsed}


def partners(final: list[Any], streamed: list[Json]) -> dict[int, int]:
    """For each place in the final output, the place of the same item among the streamed ones.

    Some servers repeat an id, and others make up new ones for the final output. Then order decides within a type.
    """
    found: dict[int, int] = {}
    for key in ("id", "call_id", "type"):
        taken = set(found.values())
        free: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for at, node in enumerate(streamed):
            if at not in taken and jsonio.string(node, key):
                free[jsonio.string(node, "type"), node[key]].append(at)
        for at, node in enumerate(final):
            if at in found or not isinstance(node, dict):
                continue
            if alike := free[jsonio.string(node, "type"), jsonio.string(node, key)]:
                found[at] = alike.popleft()
    return found
