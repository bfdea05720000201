"""Plain values to YAML and back, so that any text comes back as it was."""

import re
from collections.abc import Iterator
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.representer import SafeRepresenter

from toolmend.report import escaped

_TAG = "tag:yaml.org,2002:"
_LONGEST_INLINE = 100
_NEVER_FOLDED = 1 << 30
_VALUES_FROM_ALIASES = 500_000
_ITEMS_ON_ONE_LINE = ("tools", "repairs")
# A block cannot start with white space, and editors strip it from the end of a line or of a file.
_UNFIT_FOR_A_BLOCK = re.compile(r"\A\s| \n|\s\s\Z| \Z")


class _Constructor(SafeConstructor):
    """A date is text, as in JSON."""


_Constructor.add_constructor(f"{_TAG}timestamp", SafeConstructor.construct_yaml_str)
_Constructor.add_constructor(f"{_TAG}value", SafeConstructor.construct_yaml_str)


class _Block(dict[str, Any]):
    """A mapping that is never written on one line."""


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> ScalarNode:
        style = None
        if not text.isprintable():
            fits_a_block = text.replace("\n", "").isprintable() and not _UNFIT_FOR_A_BLOCK.search(text)
            style = "|" if fits_a_block else '"'
        elif text.startswith(("?", ":")):  # Inside brackets, the library would not read these back without quotes.
            style = "'"
        return self.represent_scalar(f"{_TAG}str", text, style=style)

    def represent_object(self, value: dict[str, Any]) -> MappingNode:
        node = self.represent_mapping(f"{_TAG}map", [*value.items()])
        node.flow_style = _is_short(node) and not isinstance(value, _Block)
        for key, child in node.value:
            if key.value in _ITEMS_ON_ONE_LINE and isinstance(child, SequenceNode):
                for item in child.value:
                    if isinstance(item, MappingNode):
                        item.flow_style = True
        return node

    def represent_array(self, value: list[Any]) -> SequenceNode:
        node = self.represent_sequence(f"{_TAG}seq", value)
        node.flow_style = all(isinstance(each, int) for each in value)
        if all(isinstance(each, str) for each in value):
            node.flow_style = _is_short(node)
        return node


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(dict, _Representer.represent_object)
_Representer.add_representer(_Block, _Representer.represent_object)
_Representer.add_representer(list, _Representer.represent_array)


def _is_short(node: Node) -> bool:
    return _width(node) <= _LONGEST_INLINE


def _width(node: Node) -> int:
    """About how long it would be on one line."""
    if isinstance(node, ScalarNode):
        return _NEVER_FOLDED if node.style == "|" else len(node.value) + 2
    assert isinstance(node, MappingNode | SequenceNode)
    if node.flow_style is False:
        return _NEVER_FOLDED
    if isinstance(node, MappingNode):
        return sum(_width(key) + _width(value) for key, value in node.value)
    return sum(map(_width, node.value))


def dump(fields: dict[str, Any]) -> str:
    """Each field starts a line."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style = False
    yaml.width = _NEVER_FOLDED
    text = StringIO()
    yaml.dump(_Block(fields), text)
    # The library leaves direction marks and the like as they are. They stand in double quotes, which take escapes.
    return "\n".join(map(escaped, text.getvalue().split("\n")))


def load(text: str) -> Any:
    """JSON's types, and bytes. Raises as `yaml_tree.load` does."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    return _plain(yaml.load(text), iter(range(len(text) + _VALUES_FROM_ALIASES)))


def _plain(value: Any, budget: Iterator[int]) -> Any:
    """The budget stops aliases that multiply."""
    if next(budget, None) is None:
        raise OverflowError
    if isinstance(value, dict):
        return {str(key): _plain(each, budget) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(each, budget) for each in value]
    return value
