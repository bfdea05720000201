"""Local references. Nothing is ever fetched: a reference that leads elsewhere, or nowhere, allows any value."""

from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.schema.nodes import merged, without
from toolmend.schema.walk import DEFINITIONS, map_children

MOST_NODES = 20_000


def target(root: Json, reference: str) -> Any:
    try:
        return Registry().resolver_with_root(DRAFT202012.create_resource(root)).lookup(reference).contents
    except (Unresolvable, LookupError, TypeError, ValueError, AttributeError):
        return {}


def inline_refs(root: Json) -> Json:
    """Replace each reference by its target. A loop is followed once, and then cut with a bare type."""
    budget = iter(range(MOST_NODES))

    def expand(node: Json, entered: tuple[int, ...]) -> Json:
        if next(budget, None) is None:
            raise LimitExceeded(f"its references expand to more than {MOST_NODES} schemas")
        reference = node.get("$ref")
        rest = map_children(without(node, "$ref", *DEFINITIONS), lambda child: expand(child, entered))
        found = target(root, reference) if isinstance(reference, str) else None
        if not isinstance(found, dict):
            return rest
        if id(found) in entered:
            return merged({"type": found.get("type", "object")}, rest)
        return merged(without(expand(found, (*entered, id(found))), "$schema", "$id", "$anchor"), rest)

    return expand(root, ()) if b'"$ref"' in jsonio.dumps(root) else root
