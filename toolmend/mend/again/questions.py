"""The second request: the first one, with a note to the model, a constraint on its output, both, or neither."""

from dataclasses import dataclass
from typing import Any

from toolmend import jsonio
from toolmend.calls import Tool
from toolmend.jsonio import Json
from toolmend.mend.again.loops import REPEATS
from toolmend.mend.again.review import Review
from toolmend.mend.again.setbacks import Reason, Setback
from toolmend.mend.plan import Plan
from toolmend.report import tool_name
from toolmend.wire.protocol import WireProtocol

_MOST_FAULTS = 10
_MOST_NAMES = 200
_NOTHING = "(no reply)"  # Many servers want the roles to alternate, and refuse an empty turn.


@dataclass(frozen=True)
class Question:
    body: bytes
    constrained: bool = False


def question_for(plan: Plan, protocol: WireProtocol, first: Review, *, may_constrain: bool) -> Question:
    sent = plan.sent or plan.request
    reason = first.setbacks[0].reason
    if reason in (Reason.EMPTY, Reason.UNPARSED):
        return Question(sent)
    document = jsonio.loads(sent)
    body = protocol.body(document)
    tools = _tools_to_choose_from(plan, first.setbacks) if may_constrain else []
    constrained = bool(tools) and protocol.asking.constrain(body, _call_schema(tools))
    # Beside sound calls, the constraint alone would not say which call is wanted.
    if not constrained or reason is Reason.NO_CALL or first.sound:
        history = protocol.history(body)
        protocol.asking.add_turn(history, "model", _said(plan, first) or _NOTHING)
        protocol.asking.add_turn(history, "user", "\n".join(_note(plan, each) for each in first.setbacks))
    return Question(jsonio.dumps(document), constrained)


def _shown(plan: Plan, tool: Tool) -> Tool:
    """The tool as the provider was told of it."""
    return plan.rewrites.shown([tool])[-1].shown


def _name(tool: Tool) -> str:
    return f"{tool.namespace}.{tool.name}" if tool.namespace else tool.name


def _allowed(plan: Plan) -> list[Tool]:
    allowed = plan.offer.allowed
    return [_shown(plan, tool) for tool in plan.offer.tools if allowed is None or tool.name in allowed]


# The constraint


def _tools_to_choose_from(plan: Plan, setbacks: list[Setback]) -> list[Tool]:
    """Empty if the output is to stay free. A constraint admits one call, and the client may have set its own."""
    setback = setbacks[0]
    if len(setbacks) > 1 or plan.offer.json_output:
        return []
    if setback.reason is Reason.NO_CALL:
        return _allowed(plan)
    if setback.is_faulty_call and setback.tool:
        return [_shown(plan, setback.tool)]
    return []


def _call_schema(tools: list[Tool]) -> Json:
    if len(tools) == 1:
        return _schema_for(tools[0], "#")
    return {"anyOf": [_schema_for(tool, f"#/anyOf/{at}") for at, tool in enumerate(tools)]}


def _schema_for(tool: Tool, pointer: str) -> Json:
    arguments = tool.schema if isinstance(tool.schema, dict) else {"type": "object"}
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


def _said(plan: Plan, first: Review) -> str:
    """The first reply's text, and the calls that the note is about."""
    lines = [first.text.strip()]
    for setback in first.setbacks:
        if setback.call:
            name = _name(_shown(plan, setback.call.tool))
            lines.append(jsonio.text({"name": name, "arguments": setback.call.arguments}))
        lines.append(setback.written.strip())
    return "\n".join(filter(None, lines))


def _note(plan: Plan, setback: Setback) -> str:
    if not setback.tool:
        names = ", ".join(map(_name, _allowed(plan)[:_MOST_NAMES]))
        if setback.reason is Reason.NO_CALL:
            return f"A tool call is required here. Call one of these tools now: {names}."
        return f"There is no tool named {tool_name(setback.name)!r}. Make the call again with one of these: {names}."
    name = _name(_shown(plan, setback.tool))
    if setback.reason is Reason.LOOP:
        return (
            f"You have made this call to {name} {REPEATS} times, and its result was the same each time. "
            "Unless you are waiting for it to change, do something else, or answer with what you have."
        )
    if not setback.call:
        parameters = jsonio.text(_shown(plan, setback.tool).schema or {})
        return (
            f"Your call to {name} could not be read: {setback.error}. "
            f"Make that call again, well formed. Its parameters are {parameters}"
        )
    faults = "; ".join(f"at {each.path}, {each.message}" for each in setback.call.faults[:_MOST_FAULTS])
    return f"Your call to {name} is not valid: {faults}. Make that call again, and change only what is wrong."
