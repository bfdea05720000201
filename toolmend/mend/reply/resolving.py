"""From a name and arguments as the model wrote them to a typed call, for lifted and structured calls alike."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from toolmend.calls import Call, Tool
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.reply.argument_fixes import ArgumentFixer
from toolmend.scan.cursor import Unreadable
from toolmend.scan.values import Untyped, read_arguments

_ROUNDS = 2  # Converting a string to an object may show near misses inside it.


def resolve_call(
    plan: Plan, name: str, arguments: Json, *, suffixes: Iterable[str] = (), exact_names: bool = False
) -> Call | None:
    """None means that no declared tool is meant. A near miss is mended only if the call is valid afterwards."""
    if tool := plan.names.resolve(name, suffixes):
        return _typed(plan, tool, arguments, exact_names)
    tool = None if exact_names else plan.names.nearest(name, suffixes, plan.rules.aliases.tools)
    if not tool:
        return None
    call = _typed(plan, tool, arguments, exact_names)
    if call.faults or plan.checker(call.tool).undeclared(call.arguments):
        return None
    return replace(call, argument_fixes=(f"the name taken for {call.tool.name}", *call.argument_fixes))


def _typed(plan: Plan, tool: Tool, arguments: Json, exact_keys: bool) -> Call:
    call = _nearest_valid(plan, tool, arguments, exact_keys)
    if call.faults and not exact_keys:
        return _unwrapped(plan, tool, arguments) or call
    return call


def _nearest_valid(plan: Plan, tool: Tool, arguments: Json, exact_keys: bool) -> Call:
    as_written = call = plan.call(tool, arguments)
    checker = plan.checker(call.tool)
    for _ in range(_ROUNDS):
        if not call.faults:
            break
        fixer = ArgumentFixer(checker, plan.rules.aliases.keys, exact_keys=exact_keys)
        adjusted = fixer.adjust(call.arguments, checker.root)
        if not adjusted.notes:
            break
        typed = plan.call(call.tool, adjusted.value)
        conversions = call.conversions + typed.conversions
        call = replace(typed, conversions=conversions, argument_fixes=call.argument_fixes + adjusted.notes)
    return as_written if call.faults else call


def _unwrapped(plan: Plan, tool: Tool, arguments: Json) -> Call | None:
    """The arguments may stand inside a key such as `arguments`, which the tool does not have, beside its own name."""
    keys = [key for key, value in arguments.items() if (key, value) != ("name", tool.name)]
    if len(keys) != 1 or keys[0] not in {*plan.markers.argument_keys, tool.name} or tool.freeform:
        return None
    checker = plan.checker(tool)
    if len(checker.undeclared(arguments)) < len(arguments):
        return None
    written = arguments[keys[0]]
    with suppress(Unreadable):
        if isinstance(written, Untyped):
            written = written.text
        inner = read_arguments(written, plan.rules.limits.depth)
        call = _nearest_valid(plan, tool, inner, exact_keys=False)
        if inner and not call.faults and not plan.checker(call.tool).undeclared(call.arguments):
            return replace(call, argument_fixes=(f"arguments taken out of the key '{keys[0]}'", *call.argument_fixes))
    return None
