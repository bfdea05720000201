"""Mend saved flows again, offline, and compare the result with what was saved."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mitmproxy import http

from toolmend.credentials import REDACTED
from toolmend.mend.mender import Mender
from toolmend.mend.refusals import HINT_HEADER
from toolmend.oauth.steps import PROTOCOL
from toolmend.proxy.exchange import mend_again, reported
from toolmend.proxy.messages import body_of
from toolmend.proxy.oauth import SignIns
from toolmend.proxy.recordings.describing import describe, transcript_lines
from toolmend.proxy.recordings.files import FlowFile
from toolmend.proxy.recordings.matching import without_our_ids
from toolmend.proxy.recordings.paths import UnreadableFlows
from toolmend.proxy.recordings.recording import RECORDING_KEY, Recording, UnknownRecording, came_by
from toolmend.proxy.recordings.redaction import redacted_copy
from toolmend.report import Report, printable
from toolmend.rules.source import RuleError

_RECEIVERS = {"request": "the provider", "reply": "the client"}
_HEADERS_WE_SET = ("content-type", HINT_HEADER)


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
    """One that remembers no other file's flows. A folder NAME.rules beside NAME.yaml holds that file's own rules."""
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
    if recording and REDACTED.encode() in recording.first.request:
        # Our ids come from a hash of the request, which had a credential in it at the time.
        request = without_our_ids(request)
        reply = without_our_ids(reply)
    if recording and any(REDACTED.encode() in each.body for each in recording.attempts):
        # Events that held only part of a credential are empty now, and may be dropped.
        reply = "\n".join(transcript_lines(reply)).encode(errors="replace") or reply
    return {
        "request": _Side(query.encode(errors="replace"), request),
        "reply": _Side(head.encode(errors="replace"), reply),
    }


def _diff(before: _Side, after: _Side) -> list[str]:
    return [line for old, new in zip(before, after, strict=True) if old != new for line in describe(old, new)]
