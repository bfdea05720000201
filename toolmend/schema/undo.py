"""Walk a value side by side with its schema, so that only what the schema speaks of is converted."""

from collections.abc import Callable, Iterable
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.nodes import listed
from toolmend.schema.passes.refs import finder
from toolmend.schema.walk import IN_PLACE, children

# Takes a value and the schemas that speak of it. Returns the new value, and the schemas to follow into it.
type Visit = Callable[[Any, list[Json]], tuple[Any, list[Json]]]


class Guide:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._find = finder(root)

    def convert(self, value: Any, visit: Visit, start: Json | None = None) -> Any:
        """A copy of `value` with `visit` applied at every level, the outermost first."""
        return self._convert(value, visit, self._in_place([self._root if start is None else start]))

    def _convert(self, value: Any, visit: Visit, nodes: list[Json]) -> Any:
        if not nodes:
            return value
        value, nodes = visit(value, nodes)
        if isinstance(value, dict):
            return {key: self._convert(each, visit, self._of_member(nodes, key)) for key, each in value.items()}
        if isinstance(value, list):
            last = max((len(_positions(node)) for node in nodes), default=0)
            inner = [self._of_item(nodes, at) for at in range(last + 1)]
            return [self._convert(each, visit, inner[min(at, last)]) for at, each in enumerate(value)]
        return value

    def _of_member(self, nodes: list[Json], key: str) -> list[Json]:
        found: list[Any] = []
        for node in nodes:
            if key in jsonio.child(node, "properties"):
                found.append(node["properties"][key])
            else:
                found += children(node, ("additionalProperties", "patternProperties", "unevaluatedProperties"))
        return self._in_place(found)

    def _of_item(self, nodes: list[Json], at: int) -> list[Json]:
        found = [node.get("contains") for node in nodes]
        for node in nodes:
            rest = [node.get(key) for key in ("items", "additionalItems", "unevaluatedItems")]
            found += _positions(node)[at : at + 1] or rest
        return self._in_place(found)

    def _in_place(self, nodes: Iterable[Any]) -> list[Json]:
        """`nodes`, with their branches and the targets of their references."""
        found: dict[int, Json] = {}
        waiting = list(nodes)
        for node in waiting:
            if isinstance(node, dict) and id(node) not in found:
                found[id(node)] = node
                waiting += children(node, IN_PLACE)
                if isinstance(node.get("$ref"), str):
                    waiting.append(self._find(node["$ref"]))
        return list(found.values())


def _positions(node: Json) -> list[Any]:
    return listed(node, "prefixItems") or listed(node, "items")
