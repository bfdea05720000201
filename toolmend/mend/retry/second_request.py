"""The second request: the first one, with a note to the model and perhaps a constraint on its output."""

from dataclasses import dataclass
from typing import Any

from toolmend import jsonio
from toolmend.calls import Tool
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.request.output import instruction
from toolmend.mend.retry.defects import Defect, RetryReason
from toolmend.mend.retry.review import Review
from toolmend.report import tool_name
from toolmend.schema.validate.check import form_of
from toolmend.wire.protocol import WireProtocol

_MOST_NAMES = 200
_BREAK_THE_CHOICE = (RetryReason.NO_CALL, RetryReason.OTHER_TOOL)
_NOTHING = "(no reply)"  # Many servers want the roles to alternate, and refuse an empty turn.


@dataclass(frozen=True)
class RetryRequest:
    body: bytes
    constrained: bool = False


def retry_request(plan: Plan, protocol: WireProtocol, first: Review, *, may_constrain: bool) -> RetryRequest:
    sent = plan.sent or plan.request
    reason = first.defects[0].reason
    if reason in (RetryReason.EMPTY, RetryReason.UNPARSED):
        return RetryRequest(sent)
    document = jsonio.loads(sent)
    body = protocol.body(document)
    schema = _constraint(plan, first.defects) if may_constrain else None
    constrained = schema is not None and protocol.retry_support.constrain(body, schema)
    # Many servers ignore a constraint without a word, so the note goes with it.
    history = protocol.history(body)
    protocol.retry_support.add_turn(history, "model", _said(first) or _NOTHING)
    protocol.retry_support.add_turn(history, "user", "\n".join(_note(plan, each) for each in first.defects))
    return RetryRequest(jsonio.dumps(document), constrained)


def _shown(plan: Plan, tool: Tool) -> Tool:
    """The tool as the provider was told of it."""
    return plan.rewrites.shown([tool])[-1].shown


def _name(tool: Tool) -> str:
    return f"{tool.namespace}.{tool.name}" if tool.namespace else tool.name


def _allowed(plan: Plan) -> list[Tool]:
    allowed = plan.tool_config.allowed
    return [_shown(plan, tool) for tool in plan.tool_config.tools if allowed is None or tool.name in allowed]


# The constraint


def _constraint(plan: Plan, defects: list[Defect]) -> Json | None:
    """An answer is due, so a format that gave way to the tools can come back. Any other was sent, or is refused."""
    output = plan.output
    if output and defects[0].reason is RetryReason.NO_OUTPUT:
        may_return = output.gave_way_to_tools and plan.rules.output_format == "schema"
        return (output.tool.schema or {"type": "object"}) if may_return else None
    tools = _tools_to_choose_from(plan, defects)
    return _call_schema(tools) if tools else None


def _tools_to_choose_from(plan: Plan, defects: list[Defect]) -> list[Tool]:
    """Empty if the output is to stay free.

    A constraint admits one call, and the client may have set its own. It also leaves the model no way to decline, so
    it would force a value where one is missing.
    """
    defect = defects[0]
    if len(defects) > 1 or plan.tool_config.json_output:
        return []
    if defect.reason in _BREAK_THE_CHOICE:
        return _allowed(plan)
    if defect.has_all_values and defect.tool:
        return [_shown(plan, defect.tool)]
    return []


def _call_schema(tools: list[Tool]) -> Json:
    if len(tools) == 1:
        return _schema_for(tools[0], "#")
    return {"anyOf": [_schema_for(tool, f"#/anyOf/{at}") for at, tool in enumerate(tools)]}


def _schema_for(tool: Tool, pointer: str) -> Json:
    """With its bounds, a schema would turn 5,000 into 500, so only shapes and types are demanded."""
    arguments = form_of(tool.schema) if isinstance(tool.schema, dict) else {"type": "object"}
    arguments = {key: value for key, value in arguments.items() if key not in ("$schema", "$id")}
    return {
        "type": "object",
        "properties": {
            "name": {"type": "string", "enum": [_name(tool)]},
            "arguments": _moved(arguments, f"{pointer}/properties/arguments"),
        },
        "required": ["name", "arguments"],
        "additionalProperties": False,
    }


def _moved(node: Any, pointer: str) -> Any:
    """A schema whose references still hold when it stands at `pointer`."""
    if isinstance(node, list):
        return [_moved(each, pointer) for each in node]
    if not isinstance(node, dict):
        return node
    moved = {key: _moved(value, pointer) for key, value in node.items()}
    reference = jsonio.string(node, "$ref")
    if reference == "#" or reference.startswith("#/"):
        moved["$ref"] = pointer + reference[1:]
    return moved


# The note


def _said(first: Review) -> str:
    """The first reply's text, and the calls that the note is about."""
    lines = [first.text, *(each.written for each in first.defects)]
    return "\n".join(filter(None, map(str.strip, lines)))


def _note(plan: Plan, defect: Defect) -> str:
    if plan.output and defect.reason is RetryReason.NO_OUTPUT:
        rewritten = plan.output.rewritten
        return f"Give that answer again. {instruction(rewritten.schema if rewritten else plan.output.tool.schema)}"
    if not defect.tool:
        names = ", ".join(map(_name, _allowed(plan)[:_MOST_NAMES]))
        if defect.reason in _BREAK_THE_CHOICE:
            return f"A tool call is required here. Call one of these tools now: {names}."
        return (
            f"There is no tool named {tool_name(defect.name)!r}. If one of these does the same, make the call again "
            f"with it, and if none does, say so: {names}."
        )
    name = _name(_shown(plan, defect.tool))
    if defect.reason is RetryReason.MISSING_ARGUMENT:
        return (
            f"Your call to {name} is not complete: {defect.error}. If you know what is missing, make that call again "
            "and keep its other values. If you do not, say so."
        )
    parameters = jsonio.text(_shown(plan, defect.tool).schema or {})
    return (
        f"Your call to {name} is malformed: {defect.error}. "
        f"Make that call again, with the same values. Its parameters are {parameters}"
    )
