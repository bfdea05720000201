"""The content view that shows an exchange as its conversation's newest turn, before and after its repairs."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from mitmproxy import contentviews, http

from toolmend import jsonio
from toolmend.calls import Ending
from toolmend.jsondiff import ABSENT, changes
from toolmend.jsonio import Json
from toolmend.proxy.recordings.recording import REPORT_KEY, Recording
from toolmend.proxy.reporting.turn import prompt_of
from toolmend.report import clipped, escaped
from toolmend.tally import counted
from toolmend.wire.conversation import Prompt
from toolmend.wire.protocols import PROTOCOLS
from toolmend.wire.transcript import transcribe

_MOST_CHANGES = 200
_REPLY_PLACES = ("reply", "error", "token reply")
_ENDINGS = {Ending.CUT: "cut off by a limit or a filter", Ending.BROKEN: "broken off"}


class BeforeAndAfter(contentviews.Contentview):
    """Laid out like YAML, for its colours. Traffic is escaped and indented, so it cannot pass for a heading."""

    name = "toolmend"
    syntax_highlight = "yaml"

    def render_priority(self, data: bytes, metadata: contentviews.Metadata) -> float:
        """It is the automatic choice for an LLM exchange, and for any other flow with a repair or an error."""
        flow = metadata.flow
        if not isinstance(flow, http.HTTPFlow) or not flow.metadata.get(REPORT_KEY):
            return -1
        report = flow.metadata[REPORT_KEY]
        is_reply = metadata.http_message is not flow.request
        if _repairs(report, is_reply) or (is_reply and report["errors"]):
            return 2
        return 2 if report["protocol"] in PROTOCOLS else -1

    def prettify(self, data: bytes, metadata: contentviews.Metadata) -> str:
        flow = metadata.flow
        if not isinstance(flow, http.HTTPFlow) or not flow.metadata.get(REPORT_KEY):
            return "# toolmend has no report on this flow"
        return "\n".join(side_lines(flow, data, is_reply=metadata.http_message is not flow.request))


def register() -> None:
    if BeforeAndAfter.name not in contentviews.registry:
        contentviews.add(BeforeAndAfter)


def side_lines(flow: http.HTTPFlow, data: bytes, *, is_reply: bool) -> list[str]:
    """For the request or the reply of a flow that has a report. `data` is its body as it was sent on."""
    report = flow.metadata[REPORT_KEY]
    recording = Recording.of(flow)
    repairs = _repairs(report, is_reply)
    original = data
    if recording and is_reply:
        original = b"".join(recording.first.reply or [data])
    elif recording:
        original = recording.first.request
    lines = [_heading(report, "reply" if is_reply else "request", bool(repairs))]
    prompt = prompt_of(flow)
    if prompt and not is_reply:
        lines += _newest(prompt)
    in_full = original == data or "observed" in report
    lines += _section("repairs", (line for each in repairs for line in _repair(each, in_full=in_full)))
    if is_reply or not prompt:
        for notes in ("errors", "warnings"):
            lines += _section(notes, (f"- {escaped(each)}" for each in report[notes]))
    if is_reply:
        lines += _section("attempts", _attempts(report, recording))
    if is_reply and original == data:
        lines += _section("reply", _reply(data))
    elif is_reply:
        lines += _section("before", _reply(original)) + _section("after", _reply(data))
    elif original != data:
        lines += _section("changes", _changes(original, data))
    return lines


def _newest(prompt: Prompt) -> Iterator[str]:
    """The model's last reply and what answers it. The rest stands in earlier turns."""
    shown = [*prompt.last_reply, *prompt.news]
    if prompt.tools:
        yield from field("tools", ", ".join(tool.name for tool in prompt.tools))
    if len(shown) < len(prompt.entries):
        yield f"# {counted(len(prompt.entries) - len(shown), 'earlier message')} not shown"
    elif prompt.system:
        yield from field("system", prompt.system)
    for entry in shown:
        yield from _call(entry.name, entry.text) if entry.kind == "call" else field(entry.kind, entry.text)


def _call(name: Any, arguments: Any) -> list[str]:
    return [*field("call", name), *_indented(field("arguments", arguments))]


def _repairs(report: Json, of_reply: bool) -> list[Json]:
    return [each for each in report["repairs"] if each["place"].startswith(_REPLY_PLACES) == of_reply]


def _attempts(report: Json, recording: Recording | None) -> Iterator[str]:
    """Nothing if there was only one. The first one's reply is shown as `before`."""
    attempts = report.get("attempts", [])
    if len(attempts) < 2:
        return
    later = dict(enumerate(recording.later if recording else (), start=1))
    for number, attempt in enumerate(attempts):
        yield escaped(f"- cause: {attempt['cause'] or 'first'}")
        yield from (f"  {key}: {attempt[key]}" for key in ("status", "input_tokens", "output_tokens") if attempt[key])
        if number in later and later[number].reply:
            yield from _indented(_reply(later[number].body))


def _heading(report: Json, side: str, repaired: bool) -> str:
    if not repaired:
        verb = "found nothing to mend in"
    elif "observed" in report:
        verb = "would mend"
    else:
        verb = "mended"
    source = ", ".join(filter(None, (report["provider"], report["protocol"], report.get("model"))))
    return escaped(f"# toolmend {verb} this {side} ({source})")


def _reply(body: bytes) -> Iterator[str]:
    choices = transcribe(body)
    if not choices:
        yield from field("body", clipped(body.decode(errors="replace")))
    for at, said in enumerate(choices):
        if len(choices) > 1:
            yield f"# choice {at}"
        if said.reasoning:
            yield from field("reasoning", said.reasoning)
        if said.text:
            yield from field("text", said.text)
        for call in said.calls:
            yield from _call(call.name, call.arguments)
        if said.finish in _ENDINGS:
            yield f"finish: {_ENDINGS[said.finish]}"


def _repair(repair: Json, *, in_full: bool) -> Iterator[str]:
    """Its own record of before and after is shown where the bodies do not show the change."""
    yield escaped(f"- {repair['rule']}: {repair['summary']} ({repair['place']})")
    for key in ("before", "after"):
        if in_full and repair[key] is not None:
            yield from _indented(field(key, repair[key]))


def _changes(before: bytes, after: bytes) -> Iterator[str]:
    try:
        found = list(islice(changes(jsonio.loads(before), jsonio.loads(after)), _MOST_CHANGES + 1))
    except (ValueError, RecursionError):
        found = [("$", before.decode(errors="replace"), after.decode(errors="replace"))]
    for path, old, new in found[:_MOST_CHANGES]:
        yield f"- at: {escaped(path)}"
        if old is ABSENT:
            values = {"added": new}
        elif new is ABSENT:
            values = {"removed": old}
        else:
            values = {"before": old, "after": new}
        yield from (f"  {label}: {escaped(clipped(jsonio.text(value)))}" for label, value in values.items())
    if len(found) > _MOST_CHANGES:
        yield f"# only the first {_MOST_CHANGES} changes are shown"


def field(key: str, value: Any) -> list[str]:
    text = value if isinstance(value, str) else jsonio.text(value)
    lines = [escaped(line.expandtabs(4)) for line in text.removesuffix("\n").split("\n")]
    if len(lines) == 1:
        return [f"{key}: {lines[0]}"]
    return [f"{key}: |", *_indented(lines)]


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = _indented(lines)
    return [f"{title}:", *body] if body else []


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
