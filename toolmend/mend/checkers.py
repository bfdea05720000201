"""The validators of one request's tools, made when a call first needs one."""

from toolmend.cache import Cache
from toolmend.calls import Tool
from toolmend.schema.validate.check import Checker, checker_for


class Checkers:
    def __init__(self, depth: int, cache: Cache) -> None:
        self._cache = cache
        self._depth = depth
        self._by_tool: dict[int, Checker] = {}

    def of(self, tool: Tool) -> Checker:
        if id(tool) not in self._by_tool:
            self._by_tool[id(tool)] = checker_for(tool.schema, self._depth, self._cache)
        return self._by_tool[id(tool)]

    def keys(self, tool: Tool) -> tuple[frozenset[str], frozenset[str]]:
        """The tool's parameters, and the required ones among them."""
        return self.of(tool).keys
