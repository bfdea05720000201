"""Run a rule file's passes over one tool's schema."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.rules.provider import Step
from toolmend.schema.nodes import CONSTRAINTS
from toolmend.schema.passes import keywords, refs, renaming, strict, strings, tidying, unions
from toolmend.schema.passes.exclusions import relaxed
from toolmend.schema.traces import Change, Traces, check_growth
from toolmend.schema.walk import deeper_than, downward, upward

type Walk = Callable[[Json, Callable[[Json], Json]], Json]


def _at_root(root: Json, change: Callable[[Json], Json]) -> Json:
    return change(root)


def _traced(root: Json, change: Callable[[Json], Json]) -> Json:
    """At the root too, for a pass that takes `traces`."""
    return change(root)


PASSES: dict[str, tuple[Walk, Callable[..., Json]]] = {
    "tidy": (downward, tidying.tidy),
    "hoist_required": (downward, tidying.hoist_required),
    "from_openapi": (downward, tidying.from_openapi),
    "inline_refs": (_traced, refs.inline_refs),
    "plain_refs": (_traced, refs.plain_refs),
    "bare_refs": (_traced, refs.bare_refs),
    "merge_all_of": (upward, unions.merge_all_of),
    "object_root": (_traced, unions.object_root),
    "root_type": (_at_root, keywords.root_type),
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
    "open_objects": (upward, keywords.open_objects),
    "string_enums": (upward, keywords.string_enums),
    "scalar_enums": (upward, keywords.scalar_enums),
    "enums_without": (upward, keywords.enums_without),
    "prune_required": (upward, keywords.prune_required),
    "drop_empty_required": (upward, keywords.drop_empty_required),
    "string_formats": (upward, keywords.string_formats),
    "simple_patterns": (upward, keywords.simple_patterns),
    "describe_above": (upward, keywords.describe_above),
    "keep": (downward, keywords.keep),
    "describe": (downward, keywords.describe),
    "drop": (downward, keywords.drop),
    "property_names": (_traced, renaming.property_names),
    "enums_as_strings": (_traced, strings.enums_as_strings),
    "objects_as_strings": (_traced, strings.objects_as_strings),
    "no_loops": (_at_root, strict.no_loops),
    "need_types": (_at_root, strict.need_types),
    "close_objects": (_at_root, strict.close_objects),
    "require_all": (_traced, strict.require_all),
    "at_most": (_at_root, strict.at_most),
}
# A file adds passes at the end of those that it inherits, by when these would find nothing left to do.
_FIRST = ("enums_as_strings", "objects_as_strings")
_INLINING = ("inline_refs", "plain_refs", "bare_refs")
# These only spell a subschema differently.
_EXACT = (
    "tidy",
    "hoist_required",
    "from_openapi",
    "prefix_items",
    "array_items",
    "const_to_enum",
    "drop_empty_required",
)
_SCALAR_BYTES = 4


@dataclass(frozen=True)
class Rewritten:
    """`schema` may be shared between requests: read it, never change it."""

    schema: Json
    changed_by: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    grown: int = 0

    def apply(self, arguments: Any) -> Any:
        """Arguments for the client's schema, in the form that this one asks for."""
        for change in self.changes:
            arguments = change.apply(arguments)
        return arguments

    def undo(self, arguments: Any) -> Any:
        for change in reversed(self.changes):
            arguments = change.undo(arguments)
        return arguments


def rewrite(schema: Json, steps: tuple[Step, ...], depth: int = 128) -> Rewritten:
    """Raises LimitExceeded, and Unfit if the steps are for a strict mode that the schema cannot fit."""
    if deeper_than(schema, depth):
        raise LimitExceeded(f"limits.depth: it is nested more than {depth} deep")
    schema = jsonio.loads(jsonio.dumps(schema))
    ordered = sorted(steps, key=lambda step: step.name not in _FIRST)
    if ordered and ordered[0].name in _FIRST:
        ordered *= 2  # The other passes may untangle more for them.
    try:
        result = _run(schema, ordered)
        if result.changed_by and refs.dangling(result.schema) - refs.dangling(schema):
            result = _run(schema, [Step("inline_refs"), *ordered])  # A pass moved what a reference points at.
    except RecursionError:
        raise LimitExceeded("limits.depth: its references nest too deeply") from None
    return result


def _run(schema: Json, steps: list[Step]) -> Rewritten:
    traces = Traces()
    changed_by = []
    for step in steps:
        walk, change = PASSES[step.name]
        if walk is _traced:
            change = partial(change, traces=traces)
        settings = () if step.setting is None else (step.setting,)
        result = _bounded(walk, schema, change, settings, traces)
        if result != schema:
            safe = _made_safe(schema, step.name, settings, traces)
            if safe != schema:
                result = _bounded(walk, safe, change, settings, traces)
            schema = result
            changed_by.append(step.name)
    names = tuple(dict.fromkeys(changed_by))
    warnings = tuple(dict.fromkeys(traces.warnings))
    return Rewritten(schema, names, warnings, tuple(traces.changes), traces.grown)


def _made_safe(schema: Json, name: str, settings: tuple[Any, ...], traces: Traces) -> Json:
    walk, change = PASSES[name]
    if name in _INLINING:  # What is cut short is loosened, and so may be a target that is merged with its neighbours.
        merging = CONSTRAINTS | {"type"}
        return relaxed(schema, lambda node: "$ref" in node and bool(traces.warnings or merging & node.keys()))
    if walk in (upward, downward) and name not in _EXACT:
        return relaxed(schema, lambda node: change(node, *settings) != node)
    return schema


def _bounded(walk: Walk, schema: Json, change: Callable[..., Json], settings: tuple[Any, ...], traces: Traces) -> Json:
    """One pass, which may visit only so many nodes and write only so many bytes."""
    budget = iter(range(refs.MOST_NODES))
    sizes = _Sizes()
    grown = 0

    def apply(node: Json) -> Json:
        nonlocal grown
        if next(budget, None) is None:
            raise LimitExceeded(f"it would hold more than {refs.MOST_NODES} schemas")
        changed = change(node, *settings)
        if changed is node or changed == node:
            return node
        grown += max(0, sizes.of(changed) - sizes.of(node))
        check_growth(grown)
        return changed

    result = walk(schema, apply)
    traces.grown += grown
    return result


class _Sizes:
    """Tells roughly how long a value is as JSON, without writing it: a part that is shared is measured once."""

    def __init__(self) -> None:
        self._by_id: dict[int, int] = {}
        self._measured: list[Any] = []  # Kept alive, so that their ids stay their own.

    def of(self, value: Any) -> int:
        if isinstance(value, str):
            return len(value) + _SCALAR_BYTES
        if not isinstance(value, dict | list):
            return _SCALAR_BYTES
        if id(value) not in self._by_id:
            members = (*value, *value.values()) if isinstance(value, dict) else value
            self._by_id[id(value)] = _SCALAR_BYTES + sum(map(self.of, members))
            self._measured.append(value)
        return self._by_id[id(value)]
