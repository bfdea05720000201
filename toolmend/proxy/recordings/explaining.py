"""What today's rules make of each reply in a recording, span by span."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from toolmend import jsonio
from toolmend.calls import Ending
from toolmend.mend.explain import MendedText, mend_text, offer_from
from toolmend.mend.mender import Mender
from toolmend.mend.stages import End
from toolmend.proxy.exchange import mend_again
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.compare import mender_for
from toolmend.proxy.recordings.files import FlowFile
from toolmend.proxy.recordings.paths import UnreadableFlows
from toolmend.proxy.recordings.recording import Recording, UnknownRecording
from toolmend.proxy.recordings.redaction import redacted_copy
from toolmend.report import Report
from toolmend.wire.editor import WireCall
from toolmend.wire.transcript import transcribe


class ExplainedText(NamedTuple):
    written: str
    mended: MendedText


@dataclass(frozen=True)
class Explained:
    """`number` counts all the flows of the file. `texts` has one item for each choice of the reply that has text.

    `calls` are those that the upstream sent structured.
    """

    number: int
    url: str
    texts: list[ExplainedText]
    calls: list[WireCall]
    report: Report


def explain_flows(saved: FlowFile, mender: Mender) -> Iterator[Explained]:
    """One for each LLM exchange. Raises UnreadableFlows."""
    mender = mender_for(saved.path, mender)
    for number, flow in enumerate(map(redacted_copy, saved.http_flows), 1):
        try:
            report = mend_again(flow, mender)
        except UnknownRecording as error:
            raise UnreadableFlows(f"{saved.path}: {error}") from None
        recording = Recording.of(flow)
        if not report or not recording:
            continue
        offer = offer_from(jsonio.parsed(recording.first.request))
        rules = mender.book.provider(report.provider).rules(report.model)
        body = body_of(flow.response) if recording.first.reply is None else recording.first.body
        texts = []
        calls = []
        for said in transcribe(body):
            calls += said.calls
            if said.text:
                ending = said.finish if recording.first.ending is End.COMPLETE else Ending.BROKEN
                texts.append(ExplainedText(said.text, mend_text(said.text, offer, rules, ending)))
        yield Explained(number, flow.request.pretty_host + flow.request.path.partition("?")[0], texts, calls, report)
