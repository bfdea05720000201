"""Repairs of which tools a request declares, and of what type."""

from toolmend.calls import ToolConfig
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.request.renames import Key
from toolmend.report import Kind, Report, tool_name
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.tools import ToolKind


def has_duplicates(tool_config: ToolConfig) -> bool:
    return len({(tool.namespace, tool.name) for tool in tool_config.tools}) < len(tool_config.tools)


def drop_duplicates(protocol: WireProtocol, body: Json, report: Report) -> None:
    """Keep the first tool of each name. The conversation may declare one again, as after a search."""
    first: dict[Key, Json] = {}
    duplicates = set[int]()
    last: Json = {}
    for entry in protocol.tool_entries({**body, protocol.history.key: []}):
        if entry.kind is ToolKind.HOSTED:
            continue
        kept = first.setdefault((entry.namespace, entry.name), entry.node)
        if kept is entry.node:
            last = kept
            continue
        duplicates.add(id(entry.node))
        if "cache_control" in entry.node:  # It marks where the cached tools end.
            last["cache_control"] = entry.node["cache_control"]
        place = f"the tool {tool_name(entry.name)}"
        report.repaired("unique_tools", place, "a second declaration was removed")
        if _declared(kept) != _declared(entry.node):
            report.warn("it was declared in two ways, and the model sees only the first", Kind.DECLARATION, place)
    if duplicates:
        protocol.remove_tools(body, duplicates)


def _declared(tool: Json) -> Json:
    return {key: value for key, value in tool.items() if key != "cache_control"}


def custom_as_functions(protocol: WireProtocol, body: Json, plan: Plan) -> None:
    """Note in `plan.rewrites` which calls must be changed back."""
    if any(tool.freeform for tool in plan.tool_config.tools):
        for entry in protocol.tool_entries(body):
            original = dict(entry.node)
            if protocol.declare_as_function(entry):
                plan.rewrites.custom[entry.namespace, entry.name] = original
                plan.report.repaired("custom_tools", f"the tool {tool_name(entry.name)}", "declared as a function")
    if count := protocol.uses_as_functions(body):
        plan.report.repaired("custom_tools", protocol.history.key, f"{count} uses of custom tools became a function's")
