"""What would become of one reply's text, span by span."""

from dataclasses import dataclass, field, replace
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, Ending, ToolConfig
from toolmend.mend.plan import Plan
from toolmend.mend.reply.choice import ReplyRepairs
from toolmend.mend.reply.lifting import calls_in
from toolmend.report import Report
from toolmend.rules.provider import Rules
from toolmend.wire.anthropic import ANTHROPIC
from toolmend.wire.bedrock import BEDROCK
from toolmend.wire.chat import CHAT
from toolmend.wire.gemini import GEMINI
from toolmend.wire.responses import RESPONSES


@dataclass(frozen=True)
class Span:
    """A stretch of the text, and what was decided about it."""

    start: int
    end: int
    rule: str
    verdict: str
    calls: list[Call] = field(default_factory=list)


@dataclass(frozen=True)
class MendedText:
    """`text` is what is left for the client to show."""

    text: str
    calls: list[Call]
    spans: list[Span]
    report: Report


def mend_text(text: str, tool_config: ToolConfig, rules: Rules, ending: Ending = Ending.NORMAL) -> MendedText:
    plan = Plan(rules, tool_config, Report(rules.provider), request=text.encode(errors="replace"))
    if not tool_config.tools:
        return MendedText(text, [], [], plan.report)
    choice = ReplyRepairs(plan, whole=True).choice()
    choice.text(text)
    calls = choice.finish(ending).calls
    edits = choice.scanner.edits
    spans = [Span(cut.start, cut.end, cut.rule, "lifted", cut.calls) for cut in edits.lifted]
    spans += [Span(cut.start, cut.end, cut.rule, "removed: it is an invented result") for cut in edits.stripped]
    spans += [Span(miss.start, miss.end, miss.dialect, f"stays text: {miss.reason}") for miss in edits.misses]
    if not rules.markerless or rules.dialects != rules.known:
        everything = Plan(replace(rules, markerless=True, dialects=rules.known), tool_config)
        spans += [
            Span(cut.start, cut.end, cut.rule, "stays text: the dialect is switched off for this exchange")
            for cut in calls_in(everything, text, markerless=True)
            if not any(span.start < cut.end and cut.start < span.end for span in spans)
        ]
    return MendedText(choice.edit(0, text), calls, sorted(spans, key=lambda span: span.start), plan.report)


def offer_from(declared: Any) -> ToolConfig:
    """The tools in a request of any protocol, or in a list of tools in any protocol's form or MCP's."""
    document = declared if isinstance(declared, dict) else {"tools": declared}
    tool_configs = [each.tool_config(each.body(document)) for each in (CHAT, ANTHROPIC, GEMINI, BEDROCK)]
    tool_configs.append(BEDROCK.tool_config({"toolConfig": document}))
    if tool_config := next((each for each in tool_configs if each.tools), None):
        return tool_config
    tool_config = RESPONSES.tool_config(document)
    schemas = {
        each.get("name"): each["inputSchema"] for each in jsonio.objects(document.get("tools")) if "inputSchema" in each
    }
    return replace(
        tool_config,
        tools=tuple(replace(tool, schema=schemas.get(tool.name, tool.schema)) for tool in tool_config.tools),
    )
