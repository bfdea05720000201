"""The text of `toolmend explain`."""

import re
from collections.abc import Iterator
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from toolmend import jsonio
from toolmend.mend.explain import MendedText, offer_from
from toolmend.mend.mender import Mender
from toolmend.proxy.recordings.paths import UnreadableFlows
from toolmend.report import clipped, printable
from toolmend.rules.source import decode
from toolmend.tally import counted
from toolmend.wire.history import plain

_UNDECLARED = re.compile(r"declares no tool named '([\w.:/-]+)'")
_EXCERPT = 70


def explain_reply(mender: Mender, raw: bytes, tools_file: str | None, *, model: str, cut_off: bool) -> list[str]:
    """Raises ValueError for input that cannot be used."""
    text = _decode(raw, "the reply")
    lines = []
    if tools_file:
        tools = _read_tools(tools_file)
    else:
        first = mender.text(text, [{"name": "\0"}], model=model, cut_off=cut_off)
        names = {name for span in first.spans for name in _UNDECLARED.findall(span.verdict)}
        tools = [{"name": name} for name in [*sorted(names), "\0"]]
        lines.append("No --tools given: tools named after a marker count as declared, and no value is typed.\n")
    return lines + _describe(text, mender.text(text, tools, model=model, cut_off=cut_off))


def explain_recording(mender: Mender, file: Path, raw: bytes) -> Iterator[str]:
    """Raises UnreadableFlows, for a damaged file after the lines of its whole flows."""
    from toolmend.proxy.recordings.explaining import explain_flows
    from toolmend.proxy.recordings.files import FlowFile

    saved = FlowFile.parse(file, raw)
    exchanges = list(explain_flows(saved, mender))
    for each in exchanges:
        yield printable(f"exchange {each.number}, {each.url}, by the rules of {each.report.provider}:")
        lines = [line for text in each.texts for line in _describe(text.written, text.mended)]
        lines += [printable(f"structured call: {call.name} {plain(call.arguments)}") for call in each.calls]
        lines += [f"{kind}: {line}" for kind, line in each.report.lines()]
        yield from (f"  {line}" for line in lines or ["the reply has no text and no call, and nothing was mended"])
    if saved.damage or not exchanges:
        raise UnreadableFlows(saved.damage or f"{file}: holds no LLM exchange")


def _read_tools(file: str) -> Any:
    try:
        raw = Path(file).read_bytes()
    except OSError as error:
        raise ValueError(f"{file}: {error.strerror}") from None
    text = _decode(raw, file)
    try:
        tools = jsonio.loads(text)
    except ValueError as error:
        raise ValueError(f"{file} is not JSON: {_cause(text, error)}") from None
    if not offer_from(tools).tools:
        raise ValueError(f"{file} declares no tools: give a list of tools, or a request that has some")
    return tools


def _cause(text: str, error: ValueError) -> str:
    if not text.strip():
        return "it is empty"
    found = text[error.pos :].partition("\n")[0][:20] if isinstance(error, JSONDecodeError) else ""
    return f"{error}, where {found!r} stands" if found else str(error)


def _decode(raw: bytes, what: str) -> str:
    try:
        return decode(raw)
    except UnicodeDecodeError as error:
        raise ValueError(f"{what} is not UTF-8 (at byte {error.start})") from None


def _describe(text: str, mended: MendedText) -> list[str]:
    lines = []
    for span in mended.spans:
        start = span.start + len(text[span.start : span.end]) - len(text[span.start : span.end].lstrip())
        line = text.count("\n", 0, start) + 1
        column = start - text.rfind("\n", 0, start)
        excerpt = text[start : span.end].rstrip()
        lines.append(printable(f"{line}:{column} {span.rule}: {span.verdict}"))
        lines.append("    " + printable(excerpt[:_EXCERPT]) + "..." * (len(excerpt) > _EXCERPT))
        lines += ["    -> " + printable(f"{call.tool.name} {jsonio.text(call.arguments)}") for call in span.calls]
    problems = [each for each in (*mended.report.errors, *mended.report.warnings) if "not lifted as" not in each]
    lines += [printable(f"warning: {each}") for each in problems]
    return [*lines, f"{counted(len(mended.calls), 'call')}; text left: {clipped(mended.text)!r}"]
