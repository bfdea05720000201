"""Passes over allOf, anyOf, oneOf and lists of types."""

from functools import reduce
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.nodes import (
    CONSTRAINTS,
    TYPE_OF_KEYWORD,
    allowed_values,
    described,
    either,
    listed,
    merged,
    noted,
    options,
    type_of,
    types,
    without,
)
from toolmend.schema.passes.keywords import root_type
from toolmend.schema.passes.refs import finder, inline_refs
from toolmend.schema.traces import Traces, check_growth
from toolmend.schema.walk import UNIONS, everywhere, map_children

_NOT_AT_THE_ROOT = ("enum", "const", "not")
_COMBINING = (*UNIONS, "allOf")
_UNITED = ("properties", "required", "additionalProperties")
_MOST_BRANCHES = 100


def merge_all_of(node: Json) -> Json:
    if "allOf" not in node:
        return node
    parts = [*map(merge_all_of, options(node, "allOf")), without(node, "allOf")]
    whole = reduce(merged, parts)
    for part in parts:
        whole = noted(whole, jsonio.string(part, "description"))
    return whole


def one_of_to_any_of(node: Json) -> Json:
    return merged(without(node, "oneOf"), {"anyOf": node["oneOf"]}) if "oneOf" in node else node


def object_root(root: Json, traces: Traces | None = None) -> Json:
    """Make the root a plain object. Of a union it keeps every property, and requires what all branches do."""
    if any(key in root for key in _COMBINING) or "$ref" in root:
        root = _flatten(_with_branches_inlined(root, traces))
    return root_type(described(root, *_NOT_AT_THE_ROOT))


def _with_branches_inlined(root: Json, traces: Traces | None) -> Json:
    """References below the root's own branches can stay, and with them any recursion."""
    find = finder(root)
    budget = iter(range(_MOST_BRANCHES))

    def inlined(node: Json) -> Json:
        found = find(str(node["$ref"])) if "$ref" in node and next(budget, None) is not None else None
        node = map_children(node, inlined, _COMBINING)
        if not isinstance(found, dict):
            return node
        return merged(inlined(without(found, "$id", "$anchor")), without(node, "$ref"))

    shallow = inlined(root)
    if any("$ref" in node for node in everywhere(shallow, _COMBINING)):
        return inline_refs(root, traces)
    return shallow


def _flatten(node: Json) -> Json:
    node = merge_all_of(node)
    for key in UNIONS:
        branches = [_flatten(each) for each in options(node, key) if types(each) != ["null"]]
        node = without(node, key)
        if len(branches) == 1:
            node = merge_all_of({**node, "allOf": branches})
        elif branches:
            node = merged(_united(branches), node)
            forms = [_form(branch) for branch in branches]
            node = noted(node, f"(Give one of: {'; '.join(forms)})") if len(set(forms)) > 1 else node
    return node


def _united(branches: list[Json]) -> Json:
    schemas: dict[str, list[Any]] = {}
    for branch in branches:
        for name, schema in jsonio.child(branch, "properties").items():
            schemas.setdefault(name, []).append(schema)
    needs = [listed(branch, "required") for branch in branches]
    common = [name for name in needs[0] if all(name in each for each in needs)]
    united: Json = {"properties": {name: either(each) for name, each in schemas.items()}}
    extras = [branch.get("additionalProperties", False) for branch in branches]
    extras = [each for each in extras if each is not False]
    if extras:
        united["additionalProperties"] = either(extras) if len(extras) == len(branches) else True
    if common:
        return united | {"required": common}
    return united


def _form(branch: Json) -> str:
    """What only this branch says: the keys that it needs or fixes, its description, and its other constraints."""
    fixed = {
        name: f"{name}={jsonio.text(allowed_values(each)[0])}"
        for name, each in jsonio.child(branch, "properties").items()
        if isinstance(each, dict) and len(allowed_values(each)) == 1
    }
    keys = dict.fromkeys([*fixed, *map(str, listed(branch, "required"))])
    others = [key for key in branch if key in CONSTRAINTS and key not in _UNITED]
    said = jsonio.string(described(branch, *others), "description")
    needed = " and ".join(fixed.get(key, key) for key in keys) or "nothing in particular"
    return f"{needed} ({said})" if said else needed


def distribute_unions(node: Json) -> Json:
    """Move a type and its keywords from beside `anyOf` into each branch."""
    shared = [key for key in node if key == "type" or TYPE_OF_KEYWORD.get(key) in ("object", "array")]
    return _push_down(node, shared)


def bare_unions(node: Json) -> Json:
    """Move everything from beside `anyOf` into each branch."""
    return _push_down(node, [key for key in node if key != "anyOf"])


def _push_down(node: Json, keys: list[str]) -> Json:
    branches = options(node, "anyOf")
    if not branches or not keys:
        return node
    shared = {key: node[key] for key in keys}
    check_growth(len(branches) * len(jsonio.dumps(shared)))
    pushed = [merged(shared, branch) for branch in branches]
    return {**without(node, *keys), "anyOf": _possible([_only_for(each, types(each)) for each in pushed])}


def split_types(node: Json) -> Json:
    """One type to a schema: null becomes `nullable`, and several become `anyOf`."""
    branches = options(node, "anyOf")
    others = [each for each in branches if types(each) != ["null"]]
    if others and len(others) < len(branches):
        rest = {**without(node, "anyOf"), "nullable": True}
        node = merged(others[0], rest) if len(others) == 1 else {**rest, "anyOf": others}
    if not isinstance(node.get("type"), list):
        return node
    kinds = [kind for kind in types(node) if kind != "null"]
    if not kinds:
        return {**node, "type": "null"}
    if "null" in types(node):
        node = {**node, "nullable": True}
    if len(kinds) == 1:
        return {**node, "type": kinds[0]}
    typed = {key: value for key, value in node.items() if key in TYPE_OF_KEYWORD or key in ("enum", "format")}
    by_type = [_only_for({"type": kind, **typed}, [kind]) for kind in kinds]
    return {**without(node, "type", *typed), "anyOf": _possible(by_type)}


def _possible(branches: list[Json]) -> list[Json]:
    return [each for each in branches if each.get("enum") != []] or branches


def _only_for(node: Json, kinds: list[str]) -> Json:
    """Without the keywords and listed values that belong to other types."""
    if not kinds:
        return node
    wanted = set(kinds)
    if wanted & {"integer", "number"}:
        wanted |= {"integer", "number"}
    node = {key: value for key, value in node.items() if TYPE_OF_KEYWORD.get(key, kinds[0]) in wanted}
    if isinstance(node.get("enum"), list):
        node["enum"] = [value for value in node["enum"] if type_of(value) in wanted]
    return node
