"""Fit a request's tools to the provider: their schemas, their strict mode and their names."""

from dataclasses import dataclass, replace
from hashlib import sha256

from toolmend import jsonio
from toolmend.cache import PARSED
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.request.renames import rename
from toolmend.report import Kind, Report, cause_of, clipped, kind_of
from toolmend.rules.provider import NameRule, Rules, Step
from toolmend.schema.passes.renaming import new_names
from toolmend.schema.rewrite import Rewritten, rewrite
from toolmend.schema.traces import MOST_GROWTH, MOST_GROWTH_IN_ALL, Unfit
from toolmend.wire.history import History
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.tools import Declaration


@dataclass(frozen=True)
class Fitted:
    """What becomes of one schema. `moved` says that it goes into the protocol's other field."""

    result: Rewritten | None = None
    moved: bool = False
    not_strict_because: str = ""
    failure: str = ""
    failure_kind: Kind = Kind.DECLARATION
    before: str = ""
    after: str = ""

    def write(self, declaration: Declaration, schema: Json | str, place: str, report: Report) -> None:
        """Put the rewritten `schema` in the declaration's place."""
        assert self.result
        if self.moved:
            del declaration.holder[declaration.key]
        declaration.holder[declaration.other_key if self.moved else declaration.key] = schema
        done = [f"moved to {declaration.other_key}"] if self.moved else []
        if self.result.changed_by:
            done.append(f"rewritten by {', '.join(self.result.changed_by)}")
        report.repaired("schemas", place, " and ".join(done), self.before, self.after)


_AS_IT_IS = Fitted()
_OBJECT_AT_THE_ROOT = ("object_root", "root_type", "root_properties")


def mend_tools(protocol: WireProtocol, body: Json, history: History | None, plan: Plan) -> None:
    """Edit the declarations and the tool choice, and note in `plan.rewrites` what must be undone."""
    _mend_schemas(protocol, body, plan)
    if plan.rules.tool_names:
        _mend_names(protocol, body, history, plan.rules.tool_names, plan)
    if plan.tools_rewritten and protocol.ask_for_whole_calls(body):
        plan.report.repaired("schemas", "the tool choice", "calls are asked for whole, as they must be changed back")


def _mend_schemas(protocol: WireProtocol, body: Json, plan: Plan) -> None:
    """An agent sends the same tools on every turn, so a set that needs nothing is remembered as a whole."""
    cache = plan.memory.schemas
    declared = jsonio.dumps([entry.node for entry in protocol.tool_entries(body)])
    key = (sha256(declared).digest(), protocol, plan.rules)
    if cache.get(key):
        return
    grown = 0
    needs_nothing = True
    for declaration in protocol.declarations(body):
        if grown > MOST_GROWTH_IN_ALL:
            cause = f"the schemas before it grew by more than {MOST_GROWTH_IN_ALL} bytes"
            plan.report.error(f"the schema of {declaration.name} passed unrepaired: {cause}", Kind.LIMIT)
            continue
        fitted = fit_schema(declaration, plan)
        if fitted is not _AS_IT_IS:
            needs_nothing = False
            _mend_schema(declaration, fitted, plan)
            grown += fitted.result.grown if fitted.result else MOST_GROWTH // 2
    if needs_nothing:
        cache.put(key, _AS_IT_IS, 0)


def _mend_schema(declaration: Declaration, fitted: Fitted, plan: Plan) -> None:
    report = plan.report
    holder = declaration.holder
    result = fitted.result
    key = (declaration.namespace, declaration.name)
    place = f"the schema of {declaration.name}"
    if not result:
        report.error(f"{place} passed unrepaired: {fitted.failure}", fitted.failure_kind)
        return
    for warning in result.warnings:
        report.warn(warning, Kind.DECLARATION, place)
    if result.changed_by or fitted.moved:
        plan.rewrites.originals.setdefault(key, {})[declaration.key] = holder[declaration.key]
        fitted.write(declaration, result.schema, place, report)
    if result.changes:
        plan.rewrites.forms[key] = result
        if isinstance(examples := holder.get("input_examples"), list):  # Anthropic checks them against the schema.
            holder["input_examples"] = [*map(result.apply, examples)]
    if fitted.not_strict_because:
        plan.rewrites.originals.setdefault(key, {})["strict"] = declaration.strict_holder.pop("strict")
        if plan.rules.has_strict_mode:
            declaration.strict_holder["strict"] = False
        report.repaired("strict", place, f"strict mode turned off: {fitted.not_strict_because}", True, False)
        warning = f"strict mode is off, so the provider does not enforce it: {fitted.not_strict_because}"
        report.warn(warning, Kind.DECLARATION, place)


def fit_schema(declaration: Declaration, plan: Plan) -> Fitted:
    rules = plan.rules
    cache = plan.memory.schemas
    encoded = jsonio.dumps(declaration.schema)
    strict = declaration.strict_holder.get("strict") is True
    key = (
        encoded,
        rules,
        strict,
        declaration.full_json_schema,
        bool(declaration.other_key),
        declaration.takes_any_root,
    )
    fitted: Fitted | None = cache.get(key)
    if fitted:
        return fitted
    try:
        fitted = _fit(declaration, rules, strict)
    except Exception as error:
        fitted = Fitted(failure=cause_of(error), failure_kind=kind_of(error))
    result = fitted.result
    if result and not (result.changed_by or result.warnings or fitted.moved or fitted.not_strict_because):
        return cache.put(key, _AS_IT_IS, len(encoded))
    after = jsonio.text(result.schema) if result else ""
    fitted = replace(fitted, before=clipped(encoded.decode()), after=clipped(after))
    return cache.put(key, fitted, PARSED * (len(encoded) + len(after)))


def _fit(declaration: Declaration, rules: Rules, strict: bool) -> Fitted:
    schema = declaration.schema
    depth = rules.limits.depth
    steps, moved = _steps_for(declaration, rules)
    steps = _suited(steps, declaration)
    if strict and not rules.has_strict_mode:
        return Fitted(rewrite(schema, steps, depth), moved, "the provider has none")
    try:
        return Fitted(rewrite(schema, steps + _suited(rules.strict, declaration) * strict, depth), moved)
    except Unfit as reason:
        if not strict:
            return Fitted(failure=str(reason))
        return Fitted(rewrite(schema, steps, depth), moved, str(reason))


def _steps_for(declaration: Declaration, rules: Rules) -> tuple[tuple[Step, ...], bool]:
    """The passes for a schema, and whether it moves to the other field. One that is accepted where it is stays."""
    if declaration.full_json_schema:
        moved = rules.schema_field == "parameters"
        return rules.schemas if moved else rules.json_schemas, moved
    may_move = declaration.other_key and rules.schema_field == "parametersJsonSchema"
    if may_move and not _needs_nothing(declaration, rules):
        return (Step("from_openapi"), *rules.json_schemas), True
    return rules.schemas, False


def _suited(steps: tuple[Step, ...], declaration: Declaration) -> tuple[Step, ...]:
    return tuple(step for step in steps if not (declaration.takes_any_root and step.name in _OBJECT_AT_THE_ROOT))


def _needs_nothing(declaration: Declaration, rules: Rules) -> bool:
    """Pass by pass, the last first: a list of keywords to keep ends it before anything is inlined in vain."""
    steps = reversed(_suited(rules.schemas, declaration))
    try:
        return not any(rewrite(declaration.schema, (step,), rules.limits.depth).changed_by for step in steps)
    except LimitExceeded:
        return False


def _mend_names(protocol: WireProtocol, body: Json, history: History | None, rule: NameRule, plan: Plan) -> None:
    functions = list(protocol.functions(body))
    rewrites = plan.rewrites
    declared = {tool.name for tool in plan.tool_config.tools}
    names = new_names((function["name"] for function, _ in functions), rule, declared)
    # A provider checks the names of past calls too, even to tools that are no longer declared.
    items = history.items if history and history.uses_tools else ()
    past = {item.name for item in items if item.arguments}
    rewrites.names = names | new_names(past - declared - {""}, rule, (*declared, *names.values()))
    for function, namespace in functions:
        own = function["name"]
        if own in names:
            rewrites.originals.setdefault((namespace, own), {})["name"] = own
            function["name"] = names[own]
            plan.report.repaired("tool_names", f"the tool {own}", f"renamed to {names[own]}", own, names[own])
    if names and sum(rename(each, names) for each in protocol.chosen_tools(body)):
        plan.report.repaired("tool_names", "the tool choice", "its tools renamed")
