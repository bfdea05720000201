"""Run the examples in dialect files."""

from typing import Any

from toolmend import jsonio
from toolmend.calls import Tool, ToolConfig
from toolmend.mend.explain import mend_text
from toolmend.rules.dialect import Dialect, Example
from toolmend.rules.loader import RuleBook
from toolmend.rules.provider import Provider
from toolmend.rules.source import RuleError
from toolmend.schema.nodes import type_of


def failing_examples(book: RuleBook) -> list[RuleError]:
    """An error for each example that does not come out as it says, with every dialect switched on."""
    layer = {"response": {"dialects": "all"}}
    rules = Provider("examples", (), (layer,), tuple(book.dialects.values())).rules()
    errors = []
    for dialect in book.dialects.values():
        for at, example in enumerate(dialect.examples):
            mended = mend_text(example.text, ToolConfig(example_tools(dialect, example)), rules)
            calls = [{"name": call.tool.name, "arguments": call.arguments} for call in mended.calls]
            rest = example.rest
            if rest is None:
                rest = "" if example.calls else example.text
            readers = {span.rule for span in mended.spans if span.calls}
            if jsonio.dumps(calls, sort_keys=True) != jsonio.dumps(example.calls, sort_keys=True):
                reasons = "".join(f" ({span.rule}: {span.verdict})" for span in mended.spans if not span.calls)
                cause = f"gives the calls {jsonio.text(calls)}{reasons}"
            elif mended.text.strip() != rest.strip():
                cause = f"leaves the text {mended.text!r}"
            elif at == 0 and calls and dialect.name not in readers:
                cause = f"is read as {', '.join(sorted(readers))}, not as {dialect.name}"
            else:
                continue
            errors.append(dialect.source.error(["examples", at], f"this example {cause}"))
    return errors


def example_tools(dialect: Dialect, example: Example) -> tuple[Tool, ...]:
    """The example's own tools, and for the others the schemas that the dialect's expected calls imply."""
    inferred: dict[str, Any] = {}
    for call in (call for each in dialect.examples for call in each.calls):
        properties = inferred.setdefault(call["name"], {"type": "object", "properties": {}})["properties"]
        properties |= {key: {"type": type_of(value)} for key, value in call["arguments"].items()}
    return tuple(Tool(name, schema) for name, schema in (inferred | example.tools).items())
