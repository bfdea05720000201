"""Run a rule file's passes over one tool's schema."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.rules.provider import Step
from toolmend.schema import keywords, refs, unions
from toolmend.schema.walk import deeper_than, downward, upward

type Walk = Callable[[Json, Callable[[Json], Json]], Json]

_LARGEST_CACHED = 64 << 10


def _at_root(root: Json, change: Callable[[Json], Json]) -> Json:
    return change(root)


PASSES: dict[str, tuple[Walk, Callable[..., Json]]] = {
    "tidy": (downward, keywords.tidy),
    "inline_refs": (_at_root, refs.inline_refs),
    "merge_all_of": (upward, unions.merge_all_of),
    "object_root": (_at_root, unions.object_root),
    "root_properties": (_at_root, keywords.root_properties),
    "boolean_schemas": (upward, keywords.boolean_schemas),
    "one_of_to_any_of": (upward, unions.one_of_to_any_of),
    "const_to_enum": (upward, keywords.const_to_enum),
    "split_types": (upward, unions.split_types),
    "distribute_unions": (downward, unions.distribute_unions),
    "bare_unions": (downward, unions.bare_unions),
    "infer_types": (upward, keywords.infer_types),
    "type_everything": (upward, keywords.type_everything),
    "inclusive_bounds": (upward, keywords.inclusive_bounds),
    "prefix_items": (upward, keywords.prefix_items),
    "merge_tuples": (upward, keywords.merge_tuples),
    "array_items": (upward, keywords.array_items),
    "string_enums": (upward, keywords.string_enums),
    "prune_required": (upward, keywords.prune_required),
    "string_formats": (upward, keywords.string_formats),
    "keep": (downward, keywords.keep),
    "describe": (downward, keywords.describe),
    "drop": (downward, keywords.drop),
}


@dataclass(frozen=True)
class Rewritten:
    """`schema` is shared between requests: read it, never change it."""

    schema: Json
    changed_by: tuple[str, ...]


def rewrite(schema: Json, steps: tuple[Step, ...], depth: int = 128) -> Rewritten:
    """Agents send the same tools on every turn, so results are cached. Raises LimitExceeded."""
    encoded = jsonio.dumps(schema)
    return (_cached if len(encoded) <= _LARGEST_CACHED else _rewrite)(encoded, steps, depth)


def _rewrite(encoded: bytes, steps: tuple[Step, ...], depth: int) -> Rewritten:
    schema, changed_by = jsonio.loads(encoded), []
    if deeper_than(schema, depth):
        raise LimitExceeded(f"limits.depth: it is nested more than {depth} deep")
    for step in steps:
        walk, change = PASSES[step.name]
        try:
            result = walk(schema, _bounded(change, () if step.setting is None else (step.setting,)))
        except RecursionError:
            raise LimitExceeded("limits.depth: its references nest too deeply") from None
        if result != schema:
            schema = result
            changed_by.append(step.name)
    return Rewritten(schema, tuple(changed_by))


_cached = lru_cache(maxsize=1024)(_rewrite)


def _bounded(change: Callable[..., Json], settings: tuple[Any, ...]) -> Callable[[Json], Json]:
    """Copying keywords into branches multiplies a schema, so each pass may visit only so many nodes."""
    budget = iter(range(refs.MOST_NODES))

    def apply(node: Json) -> Json:
        if next(budget, None) is None:
            raise LimitExceeded(f"it would hold more than {refs.MOST_NODES} schemas")
        return change(node, *settings)

    return apply
