"""New names for tools and properties whose own a provider refuses."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.rules.provider import NameRule
from toolmend.schema.nodes import described, listed, noted, types
from toolmend.schema.passes.refs import inline_refs, referring
from toolmend.schema.traces import Traces
from toolmend.schema.undo import Guide
from toolmend.schema.walk import everywhere, map_children

_LISTS_OF_NAMES = ("required", "propertyOrdering")
_MAPS_OF_NAMES = ("properties", "dependentRequired", "dependentSchemas", "dependencies")
_HASH_LENGTH = 6


def new_names(names: Iterable[str], rule: NameRule, taken: Iterable[str] = ()) -> dict[str, str]:
    """A name for each that breaks the rule, unlike every other in any letter case. Their order plays no part."""
    given = set(names)
    cleaned = {name: _cleaned(name, rule) for name in sorted(given) if not rule.pattern.fullmatch(name)}
    if not cleaned:
        return {}
    used = {name.lower() for name in (*given, *taken)}
    wanted = Counter(each.lower() for each in cleaned.values())
    for name, clean in cleaned.items():
        new = clean
        attempt = 0
        while wanted[new.lower()] > (new == clean) or new.lower() in used or not rule.pattern.fullmatch(new):
            digest = hashlib.sha256(ascii((name, attempt)).encode()).hexdigest()[:_HASH_LENGTH]
            new = f"{_shortened(clean, rule.longest - _HASH_LENGTH - 1)}_{digest}"
            attempt += 1
        cleaned[name] = new
        used.add(new.lower())
    return cleaned


def _cleaned(name: str, rule: NameRule) -> str:
    unaccented = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    clean = "_".join(re.findall(rf"[\w{re.escape(rule.punctuation)}]+", unaccented, re.ASCII))
    return clean if not clean or rule.pattern.match(clean) else f"_{clean}"


def _shortened(name: str, length: int) -> str:
    """The middle goes: in a name such as mcp__server__action, the end says the most."""
    head = length // 3
    return name if len(name) <= length else f"{name[:head]}_{name[head + 1 - length :]}"


class _Renamed:
    def __init__(self, before: Json, after: Json, names: Mapping[str, str]) -> None:
        self._before = Guide(before)
        self._after = Guide(after)
        self._names = names
        self._own = {new: old for old, new in names.items()}

    def apply(self, value: Any, start: Json | None = None) -> Any:
        return self._after.convert(value, partial(_with_keys, self._names), start)

    def undo(self, value: Any) -> Any:
        return self._before.convert(value, partial(_with_keys, self._own))


def _with_keys(names: Mapping[str, str], value: Any, nodes: list[Json]) -> tuple[Any, list[Json]]:
    """The keys of a free-form object are data, so only those are renamed that the schema names here."""
    if isinstance(value, dict) and not names.keys().isdisjoint(value):
        free = {name for node in nodes for name in _names_in(node)} - value.keys()
        value = {names[key] if names.get(key) in free else key: each for key, each in value.items()}
    return value, nodes


def _names_in(node: Json) -> list[str]:
    lists = [listed(node, key) for key in _LISTS_OF_NAMES]
    for key in _MAPS_OF_NAMES:
        named = jsonio.child(node, key)
        lists += [list(named), *(each for each in named.values() if isinstance(each, list))]
    return [name for each in lists for name in each if isinstance(name, str)]


def _takes_any_key(node: Json) -> bool:
    if "additionalProperties" in node or "patternProperties" in node:
        return node.get("additionalProperties") is not False or "patternProperties" in node
    return "object" in types(node) and not node.get("properties")


def property_names(root: Json, setting: Iterable[tuple[str, Any]], traces: Traces) -> Json:
    """Rename the properties that break the rule, wherever the schema names them."""
    nodes = everywhere(root)
    declared = [name for node in nodes for name in jsonio.child(node, "properties")]
    rule = NameRule(**dict(setting))
    taken = [name for node in nodes for name in _names_in(node)]
    names = new_names(declared, rule, taken)
    if not names:
        return root
    if any(map(_takes_any_key, nodes)):  # The plainest new name could be such a key, so each gets a hash.
        names = new_names(declared, rule, [*taken, *names.values()])
    if any("/properties/" in node["$ref"] for node in referring(root)):
        root = inline_refs(root, traces)
    renamed = _renamed(root, names)
    change = _Renamed(root, renamed, names)
    for node in everywhere(renamed):  # These nodes are copies.
        node.update({key: change.apply(node[key], node) for key in ("const", "default") if key in node})
        for key in ("enum", "examples"):
            if listed(node, key):
                node[key] = [change.apply(each, node) for each in node[key]]
    traces.changes.append(change)
    return renamed


def _renamed(node: Json, names: Mapping[str, str]) -> Json:
    def each_of(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return [names.get(name, name) if isinstance(name, str) else name for name in value]

    node = map_children(node, lambda child: _renamed(child, names))
    if names.keys().isdisjoint(_names_in(node)):
        return node
    for name, each in jsonio.child(node, "properties").items():
        if name in names and not name.isascii() and isinstance(each, dict):  # The new name may say nothing.
            node["properties"][name] = noted(each, f"(name: {jsonio.text(name)})")
    node |= {key: each_of(node[key]) for key in _LISTS_OF_NAMES if key in node}
    for key in _MAPS_OF_NAMES:
        if isinstance(node.get(key), dict):
            node[key] = {names.get(name, name): each_of(each) for name, each in node[key].items()}
    return described(node, "propertyNames")
