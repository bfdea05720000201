"""Rewrite a request so that nothing in it needs tool support."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from toolmend import jsonio
from toolmend.calls import ToolConfig
from toolmend.jsonio import Json
from toolmend.prompt import wording
from toolmend.prompt.transcript import Transcript
from toolmend.prompt.writer import writer_for
from toolmend.report import Kind, Report, clipped
from toolmend.rules.provider import Rules
from toolmend.wire.layout import Piece
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.tools import ToolEntry, ToolKind

RULE = "tools_by_prompt"


@dataclass(frozen=True)
class PromptInfo:
    """What the reply side needs to know of the prompt.

    `quotable` are the tools' descriptions and the past arguments. A call with no marker has nothing to escape, so it
    may stand in them as it is.
    """

    quotable: Sequence[str | Json] = ()


def put_tools_in_prompt(
    protocol: WireProtocol, body: Json, tool_config: ToolConfig, rules: Rules, report: Report
) -> PromptInfo:
    """Edit a request whose history is mended already, and report each change as a repair."""
    key = protocol.history.key
    layout = protocol.layout(body)
    if not layout.has_conversation(key):
        return PromptInfo()  # The provider will name the fault.
    no_system = rules.prompt_role == "user"
    writer = writer_for(rules.prompt_dialect, rules.known, rules.limits.depth)
    entries = list(protocol.tool_entries(body))
    briefing = ""
    arguments: list[Json] = []
    if tool_config.tools:
        briefing = wording.briefing(
            writer, _described(entries, tool_config), tool_config, required=tool_config.required
        )
        summary = f"{len(tool_config.tools)} tools were described in the prompt, to be called as {writer.name}"
        report.repaired(RULE, "tools", summary, None, clipped(briefing))
    if hosted := sorted({each.name for each in entries if each.kind is ToolKind.HOSTED}):
        names = ", ".join(hosted)[:200]
        report.warn(f"tools: prompt left out tools that need the provider's support: {names}", Kind.DECLARATION)
    if removed := layout.remove_tools():
        report.repaired(RULE, "request", f"{', '.join(removed)} removed")

    opening: list[Piece] = []
    if no_system:
        opening = [each for each in (*layout.take_system(), briefing) if each]
    if opening and not isinstance(body.get(key), list):
        body[key] = [layout.message("user", layout.pieces(body.get(key)), [])]
    if isinstance(body.get(key), list):
        reminder = wording.REMINDER if rules.prompt_reminder and not tool_config.required else ""
        transcript = Transcript(protocol.history(body), layout, writer, no_system=no_system, reminder=reminder)
        transcript.write(opening)
        arguments = transcript.arguments
        if transcript.calls or transcript.results:
            escaped = f"; markers in {transcript.escaped} of the results were escaped" if transcript.escaped else ""
            summary = f"{transcript.calls} calls and {transcript.results} results were written as text{escaped}"
            report.repaired(RULE, key, summary)
        if opening or transcript.system_messages:
            report.repaired(RULE, key, "the system text was put in the user's messages")
    if briefing and not no_system:
        layout.add_system(briefing)
    return PromptInfo([briefing, *arguments])


def _described(entries: list[ToolEntry], tool_config: ToolConfig) -> Iterator[Json]:
    declared = {(each.namespace, each.name): each.node for each in entries if each.kind is not ToolKind.HOSTED}
    for tool in tool_config.tools:
        declaration = declared.get((tool.namespace, tool.name), {})
        described = {
            "name": ".".join(filter(None, (tool.namespace, tool.name))),
            "description": declaration.get("description"),
            "parameters": tool.schema,
            "input_grammar": jsonio.child(declaration, "format").get("definition"),
        }
        yield {key: value for key, value in described.items() if value}
