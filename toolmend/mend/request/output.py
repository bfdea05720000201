"""Fit a request's output format to the provider: its schema, or a weaker form with the schema in the prompt."""

from dataclasses import replace
from typing import Any

from toolmend import jsonio
from toolmend.calls import Tool
from toolmend.jsonio import Json
from toolmend.mend.plan import Output, Plan
from toolmend.mend.request.tools import fit_schema
from toolmend.report import Kind
from toolmend.schema.nodes import types
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.tools import Declaration

RULE = "output_format"
_PLACE = "the output format"


def mend_output_format(protocol: WireProtocol, body: Json, plan: Plan) -> None:
    """Set `plan.output`, by which the answer is checked."""
    declaration = protocol.output_declaration(body)
    plan.output = output = Output(Tool("the output", declaration and declaration.schema))
    rules = plan.rules
    output.gave_way_to_tools = plan.tool_config.may_call and (rules.tools_by_prompt or not rules.format_beside_tools)
    if output.gave_way_to_tools or rules.output_format == "prompt":
        _weaken(protocol, body, plan, {})
    elif rules.output_format == "json":
        _weaken(protocol, body, plan, protocol.output_format.json_mode)
    elif declaration and rules.output_passes and rules.mends_tools:
        _mend_schema(protocol, declaration, plan)


def instruction(schema: Any, *, beside_tools: bool = False) -> str:
    """What a model is told in place of a format."""
    sentence = "Answer with one JSON value and nothing else."
    if beside_tools:
        sentence = "First call the tools that you need. Then give your final answer as one JSON value and nothing else."
    return f"{sentence} It must fit this JSON Schema: {jsonio.text(schema)}" if schema else sentence


def _weaken(protocol: WireProtocol, body: Json, plan: Plan, json_mode: Any) -> None:
    assert plan.output
    layout = protocol.layout(body)
    if not layout.has_conversation(protocol.history.key):
        return  # The provider will name the fault.
    for path in protocol.output_format.fields:
        protocol.field(body, path).discard()
    for path, value in json_mode.items():
        protocol.field(body, path).set(value)
    told = instruction(plan.output.tool.schema, beside_tools=plan.output.gave_way_to_tools)
    layout.add_system(told)
    plan.output.is_in_prompt = True
    summary = "described in the prompt, and sent as JSON mode" if json_mode else "described in the prompt instead"
    plan.report.repaired(RULE, _PLACE, summary)


def _mend_schema(protocol: WireProtocol, declaration: Declaration, plan: Plan) -> None:
    assert plan.output
    if types(declaration.schema) != ["object"] and "properties" not in declaration.schema:
        declaration = replace(declaration, takes_any_root=True)
    fitted = fit_schema(declaration, plan)
    result = fitted.result
    if fitted.failure:
        plan.report.error(f"{_PLACE} passed unrepaired: {fitted.failure}", fitted.failure_kind)
    if not result:
        return
    if fitted.not_strict_because and not protocol.output_format.always_strict:
        del declaration.strict_holder["strict"]
        plan.report.repaired("strict", _PLACE, f"strict mode turned off: {fitted.not_strict_because}", True, False)
    for warning in result.warnings:
        plan.report.warn(warning, Kind.DECLARATION, _PLACE)
    if result.changed_by or fitted.moved:
        schema = jsonio.text(result.schema) if protocol.output_format.schema_as_text else result.schema
        fitted.write(declaration, schema, _PLACE, plan.report)
    if result.changes:
        plan.output.rewritten = result
