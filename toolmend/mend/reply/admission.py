"""Whether a well-formed block of text may become calls. When in doubt it may not: the client runs what it gets."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from toolmend.calls import Call, LimitExceeded, Tool
from toolmend.mend.echoes import Echoes
from toolmend.mend.plan import Plan
from toolmend.mend.reply.resolving import resolve_call
from toolmend.report import tool_name
from toolmend.scan.blocks import CallBlock, blocks_anywhere
from toolmend.scan.config import NotLifted, UnknownTool
from toolmend.scan.cursor import Cursor
from toolmend.scan.grammars.reading import Written
from toolmend.scan.markers import markers_for
from toolmend.scan.strings import with_windows_paths
from toolmend.scan.values import AMBIGUOUS_ESCAPES


def admit(plan: Plan, block: CallBlock, earlier: int) -> list[Call]:
    """The block's calls, typed. `earlier` counts the blocks lifted before it. Raises NotLifted."""
    calls = [_typed(plan, block, written) for written in block.calls]
    texts = block.bodies if any(call.arguments for call in calls) else [block.text]
    if any(text in plan.echoes for text in texts) or any(stands_in(plan, plan.echoes, call) for call in calls):
        raise NotLifted("it also stands in a tool result, so the model is quoting")
    if not block.marked and any(text in plan.prompt_echoes for text in texts):
        raise NotLifted("it has no marker and also stands in a tool's description or an earlier argument")
    reasons = [forbidden(plan, call.tool) for call in calls]
    if all(reasons):
        raise NotLifted(reasons[0])
    if earlier and not plan.tool_config.parallel:
        raise NotLifted("the request allows only one call")
    return [call for call, reason in zip(calls, reasons, strict=True) if not reason][
        : None if plan.tool_config.parallel else 1
    ]


def stands_in(plan: Plan, echoes: Echoes, call: Call) -> bool:
    """Whether those texts hold a call that equals this one once parsed, in whatever dialect and order of keys."""
    try:
        return any(
            other.tool is call.tool and other.arguments == call.arguments
            for passage in echoes.passages_like(call)
            for other in _calls_anywhere(plan, passage)
        )
    except LimitExceeded:
        return True  # They have the call's name and strings, and seem built to resist reading.


def _calls_anywhere(plan: Plan, text: str) -> Iterator[Call]:
    markers = markers_for(plan.rules.known, plan.rules.known, True)
    for block in blocks_anywhere(markers, Cursor(f"\n{text}", True, plan.names, plan.rules.limits.depth)):
        for written in block.calls:
            arguments = with_windows_paths(written.arguments)
            if call := resolve_call(plan, written.name, arguments, suffixes=block.name_suffixes):
                yield call


def forbidden(plan: Plan, tool: Tool) -> str:
    """Why no text may become a call to `tool`, if so."""
    if plan.tool_config.allowed is not None and tool.name not in plan.tool_config.allowed:
        return f"the request's tool choice does not allow {tool.name}"
    if any(fnmatchcase(tool.name.lower(), glob.lower()) for glob in plan.rules.never_lift):
        return f"the rules never lift {tool.name}"
    return ""


def _typed(plan: Plan, block: CallBlock, written: Written) -> Call:
    arguments = with_windows_paths(written.arguments)
    if not plan.rules.windows_paths and arguments != written.arguments:
        raise NotLifted(AMBIGUOUS_ESCAPES)
    if any("\\_" in name for name in (written.name, *arguments)):
        arguments = _without_markdown_escapes(arguments)
    call = resolve_call(plan, written.name, arguments, suffixes=block.name_suffixes, exact_names=not block.marked)
    if not call:
        reason = f"the request declares no tool named {tool_name(written.name)!r}"
        raise UnknownTool(reason, written)
    tool = call.tool
    if tool.freeform and [type(value) for value in call.arguments.values()] != [str]:
        raise NotLifted(f"{tool.name} takes exactly one string")
    if not block.marked or block.doubtful:
        why = "some of its syntax is missing" if block.marked else "it has no marker"
        if undeclared := plan.checker(tool).undeclared(call.arguments):
            raise NotLifted(f"{why}, and {tool.name} has no parameter {undeclared[0][:64]!r}")
        if call.faults:
            fault = call.faults[0]
            raise NotLifted(f"{why}, and it breaks the schema of {tool.name} at {fault.path}: {fault.message}")
    return call


def _without_markdown_escapes(value: Any) -> Any:
    """A model that escapes the underscores in names does so in values too."""
    if isinstance(value, dict):
        return {key: _without_markdown_escapes(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_markdown_escapes(each) for each in value]
    return value.replace("\\_", "_") if isinstance(value, str) else value
