"""Mend saved flows again, offline, and compare the result with what was saved."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import unified_diff
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from mitmproxy import http

from toolmend import jsonio
from toolmend.jsondiff import ABSENT, changes
from toolmend.mend.mender import Mender
from toolmend.mend.refusals import HINT_HEADER
from toolmend.oauth.steps import PROTOCOL
from toolmend.proxy.exchange import mend_again, reported
from toolmend.proxy.flows.files import FlowFile
from toolmend.proxy.flows.matching import shared_start, without_our_ids
from toolmend.proxy.flows.paths import UnreadableFlows
from toolmend.proxy.flows.recording import RECORDING_KEY, Recording, UnknownRecording, came_by
from toolmend.proxy.flows.redaction import REDACTED, redacted_copy
from toolmend.proxy.messages import body_of
from toolmend.proxy.oauth import SignIns
from toolmend.report import Report, printable
from toolmend.rules.source import RuleError
from toolmend.wire.transcript import transcribe

_RECEIVERS = {"request": "the provider", "reply": "the client"}
_HEADERS_WE_SET = ("content-type", HINT_HEADER)
_MOST_LINES = 60
_WIDTH = 200
_CONTEXT = 40


class _Side(NamedTuple):
    """A request, whose head is its query, or a reply, whose head is its status and the headers that we set."""

    head: bytes
    body: bytes


@dataclass(frozen=True)
class Replayed:
    """`differs` names what came out otherwise than it was saved: the request, the reply, both or neither.

    `diff` says how, in printable lines.
    """

    url: str
    differs: tuple[str, ...]
    repairs: int
    diff: tuple[str, ...] = field(default=(), compare=False)


class PartlyReplayed(UnreadableFlows):
    """The file is damaged, and was not updated. `results` are those of its whole flows."""

    def __init__(self, damage: str, results: list[Replayed]) -> None:
        super().__init__(damage)
        self.results = results


def replay(file: Path, mender: Mender, *, update: bool = False) -> list[Replayed]:
    """One result for each LLM exchange and each sign-in in `file`. With `update`, the file then holds them.

    Raises UnreadableFlows, or PartlyReplayed.
    """
    saved = FlowFile.read(file)
    mender = mender_for(file, mender)
    recorded = sum(RECORDING_KEY in flow.metadata for flow in saved.flows)
    try:
        results = [*filter(None, (_replay(flow, mender) for flow in saved.http_flows))]
    except UnknownRecording as error:
        raise UnreadableFlows(f"{file}: {error}") from None
    if saved.damage:
        raise PartlyReplayed(saved.damage + ", so the file was not updated" * update, results)
    if not results:
        raise UnreadableFlows(f"{file}: holds no LLM exchange")
    if update and (recorded < len(results) or any(each.differs for each in results)):
        try:
            saved.save(mender.book.providers.values())
        except OSError as error:
            raise UnreadableFlows(f"{file}: cannot be updated: {error.strerror}") from None
    return results


def mender_for(file: Path, mender: Mender) -> Mender:
    """One that remembers no other file's flows. A folder NAME.rules beside NAME.mitm holds that file's own rules."""
    folder = file.with_suffix(".rules")
    if not folder.is_dir():
        return mender.anew()
    try:
        return Mender(folder, mender.forced or None)
    except (RuleError, ValueError) as error:
        raise UnreadableFlows(f"{file}: its rules cannot be used: {error}") from None


def _replay(flow: http.HTTPFlow, mender: Mender) -> Replayed | None:
    before = _sides(flow)
    report = mend_again(flow, mender) or _sign_in_again(flow, mender)
    if not report:
        return None
    changed = []
    diff = []
    for side, now in _sides(flow).items():
        lines = _diff(before[side], now)
        if lines:
            changed.append(side)
            diff.append(f"what {_RECEIVERS[side]} gets (- saved, + now):")
            diff += [f"  {line}" for line in lines]
    if changed:
        diff += (printable(f"warning: {warning}") for warning in report.warnings)
    url = flow.request.pretty_host + flow.request.path.partition("?")[0]
    return Replayed(url, tuple(changed), len(report.repairs), tuple(diff))


def _sign_in_again(flow: http.HTTPFlow, mender: Mender) -> Report | None:
    """Only a request that starts a sign-in: the later ones cannot be judged without their codes and tokens."""
    report = SignIns().request(flow, mender, observing=False, keep=True)
    if not came_by(flow, "sign_in"):
        return None
    return reported(flow, report or Report(protocol=PROTOCOL))


def _sides(flow: http.HTTPFlow) -> dict[str, _Side]:
    """The request and the reply. They may be printed, so they hold no credential."""
    flow = redacted_copy(flow, sign_in=True)
    query = "".join(f"{name}={value}\n" for name, value in flow.request.query.items(multi=True))
    head = ""
    if flow.response:
        headers = flow.response.headers
        head = "".join(f"{name}: {headers[name]}\n" for name in _HEADERS_WE_SET if name in headers)
        head += f"status {flow.response.status_code}\n"
    request = body_of(flow.request)
    reply = body_of(flow.response)
    recording = Recording.of(flow)
    if recording and REDACTED.encode() in recording.request:
        # Our ids come from a hash of the request, which had a credential in it at the time.
        request = without_our_ids(request)
        reply = without_our_ids(reply)
    return {
        "request": _Side(query.encode(errors="replace"), request),
        "reply": _Side(head.encode(errors="replace"), reply),
    }


def _diff(before: _Side, after: _Side) -> list[str]:
    return [line for old, new in zip(before, after, strict=True) if old != new for line in describe(old, new)]


def describe(before: bytes, after: bytes) -> list[str]:
    """Lines that start with a minus are from `before`, and those with a plus from `after`."""
    for way in (_by_transcript, _by_path, _by_line):
        lines = [*map(printable, islice(way(before, after), _MOST_LINES + 1))]
        if len(lines) > _MOST_LINES:
            lines[-1] = "... and more"
        if lines:
            return lines
    return []


def _by_transcript(before: bytes, after: bytes) -> Iterator[str]:
    return _compare(list(_transcript_lines(before)), list(_transcript_lines(after)))


def _by_path(before: bytes, after: bytes) -> Iterator[str]:
    with suppress(ValueError, RecursionError):
        for path, *values in changes(jsonio.loads(before), jsonio.loads(after)):
            yield f"@ {path}"
            yield from _pair(*("" if value is ABSENT else jsonio.text(value) for value in values))


def _by_line(before: bytes, after: bytes) -> Iterator[str]:
    old = _escaped_lines(before)
    new = _escaped_lines(after)
    same = shared_start(old, new)
    return _compare(old[same : same + _MOST_LINES * 10], new[same : same + _MOST_LINES * 10])


def _escaped_lines(body: bytes) -> list[str]:
    return [ascii(line)[2:-1] for line in body.splitlines(keepends=True)]


def _transcript_lines(body: bytes) -> Iterator[str]:
    for said in transcribe(body):
        for label, text in (("reasoning", said.reasoning), ("text", said.text)):
            yield from (f"{label}: {line}" for line in text.splitlines())
        for call in said.calls:
            arguments = call.arguments if isinstance(call.arguments, str) else jsonio.text(call.arguments)
            yield f"call: {call.name} {arguments}"


def _compare(old: list[str], new: list[str]) -> Iterator[str]:
    """A changed line is cut around its first difference from the line that takes its place."""
    lines = islice(unified_diff(old, new, n=0), 2, None)
    for _, group in groupby(lines, key=lambda line: line.startswith("@")):
        hunk = list(group)
        removed = [line[1:] for line in hunk if line.startswith("-")]
        added = [line[1:] for line in hunk if line.startswith("+")]
        if len(removed) == len(added) == 1:
            yield from _pair(removed[0], added[0])
        else:
            yield from (f"- {_window(line, 0)}" for line in removed)
            yield from (f"+ {_window(line, 0)}" for line in added)


def _pair(old: str, new: str) -> Iterator[str]:
    start = 0
    if max(len(old), len(new)) > _WIDTH:
        start = max(shared_start(old, new) - _CONTEXT, 0)
    return (f"{sign} {_window(text, start)}" for sign, text in (("-", old), ("+", new)) if text)


def _window(text: str, start: int) -> str:
    return "..." * bool(start) + text[start : start + _WIDTH] + "..." * (len(text) > start + _WIDTH)
