"""YAML 1.2 as plain values, and the line of each."""

from collections.abc import Iterator, Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.cyaml import CSafeLoader
from ruamel.yaml.scalarbool import ScalarBoolean

MOST_VALUES = 50_000


def load(text: str) -> Any:
    """Raises YAMLError, ValueError, TypeError, RecursionError, and OverflowError for too many values."""
    return _plain(YAML().load(text), iter(range(MOST_VALUES)))


def load_trusted(text: str) -> Any:
    """The same for a text that is known to be right. The parser in C is far quicker, but refuses some YAML."""
    return CSafeLoader(text).get_single_data()


def line_of(text: str, steps: Sequence[str | int]) -> int:
    """The line of the key or item that `steps` lead to, or of the last one that they reach."""
    node = YAML().load(text)
    line = 0
    for step in steps:
        try:
            line, _ = node.lc.item(step) if isinstance(step, int) else node.lc.key(step)
            node = node[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line + 1


def _plain(node: Any, budget: Iterator[int]) -> Any:
    """Built-in types only. The budget stops aliases that multiply."""
    if next(budget, None) is None:
        raise OverflowError
    if isinstance(node, dict):
        return {str(key): _plain(value, budget) for key, value in node.items()}
    if isinstance(node, list):
        return [_plain(each, budget) for each in node]
    if isinstance(node, ScalarBoolean):
        return bool(node)
    for kind in (bool, int, float):
        if isinstance(node, kind):
            return kind(node)
    return None if node is None else str(node)
