"""Passes over allOf, anyOf, oneOf and lists of types."""

from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.schema.nodes import TYPE_OF_KEYWORD, either, listed, merged, noted, type_of, types, without
from toolmend.schema.refs import inline_refs
from toolmend.schema.walk import UNIONS

_NOT_AT_THE_ROOT = ("enum", "const", "not")


def merge_all_of(node: Json) -> Json:
    if "allOf" not in node:
        return node
    base: Json = {}
    for part in jsonio.objects(node["allOf"]):
        base = merged(base, merge_all_of(part))
    return merged(base, without(node, "allOf"))


def one_of_to_any_of(node: Json) -> Json:
    return merged(without(node, "oneOf"), {"anyOf": node["oneOf"]}) if "oneOf" in node else node


def object_root(root: Json) -> Json:
    """Make the root a plain object. Of a union it keeps every property, and requires what all branches do."""
    if any(key in root for key in (*UNIONS, "allOf", "$ref")):
        root = _flatten(inline_refs(root))
    root = without(root, *_NOT_AT_THE_ROOT)
    return {**root, "type": "object"} if "type" in root else {"type": "object", **root}


def _flatten(node: Json) -> Json:
    node = merge_all_of(node)
    for key in UNIONS:
        branches = [_flatten(each) for each in jsonio.objects(node.get(key)) if types(each) != ["null"]]
        node = without(node, key)
        if not branches:
            continue
        options: dict[str, list[Any]] = {}
        for branch in branches:
            for name, schema in jsonio.child(branch, "properties").items():
                options.setdefault(name, []).append(schema)
        needs = [listed(branch, "required") for branch in branches]
        common = [name for name in needs[0] if all(name in each for each in needs)]
        united: Json = {"properties": {name: either(schemas) for name, schemas in options.items()}}
        node = merged(united | ({"required": common} if common else {}), node)
        if any(each != common for each in needs) and all(needs):
            node = noted(node, "(Give one of: " + "; ".join(" and ".join(map(str, each)) for each in needs) + ")")
    return node


def distribute_unions(node: Json) -> Json:
    """Move a type and its keywords from beside `anyOf` into each branch."""
    shared = [key for key in node if key == "type" or TYPE_OF_KEYWORD.get(key) in ("object", "array")]
    return _push_down(node, shared)


def bare_unions(node: Json) -> Json:
    """Move everything from beside `anyOf` into each branch."""
    return _push_down(node, [key for key in node if key != "anyOf"])


def _push_down(node: Json, keys: list[str]) -> Json:
    branches = jsonio.objects(node.get("anyOf"))
    if not branches or not keys:
        return node
    shared = {key: node[key] for key in keys}
    pushed = [merged(shared, branch) for branch in branches]
    return {**without(node, *keys), "anyOf": [_only_for(each, types(each)) for each in pushed]}


def split_types(node: Json) -> Json:
    """One type to a schema: null becomes `nullable`, and several become `anyOf`."""
    branches = jsonio.objects(node.get("anyOf"))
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
    options = [_only_for({"type": kind, **typed}, [kind]) for kind in kinds]
    return {**without(node, "type", *typed), "anyOf": [each for each in options if each.get("enum") != []] or options}


def _only_for(node: Json, kinds: list[str]) -> Json:
    """Without the keywords and listed values that belong to other types."""
    if not kinds:
        return node
    wanted = {*kinds, *(("integer", "number") if {"integer", "number"} & set(kinds) else ())}
    node = {key: value for key, value in node.items() if TYPE_OF_KEYWORD.get(key, kinds[0]) in wanted}
    if isinstance(node.get("enum"), list):
        node["enum"] = [value for value in node["enum"] if type_of(value) in wanted]
    return node
