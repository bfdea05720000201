"""Read recordings as conversations."""

from collections.abc import Iterator
from pathlib import Path

from mitmproxy import http

from toolmend.mend.mender import Mender
from toolmend.proxy.exchange import mend_again
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.compare import mender_for
from toolmend.proxy.recordings.files import FlowFile
from toolmend.proxy.recordings.paths import Format, UnreadableFlows, flow_files
from toolmend.proxy.recordings.recording import REPORT_KEY, UnknownRecording
from toolmend.proxy.reporting import view
from toolmend.proxy.reporting.conversations import Conversation, Conversations
from toolmend.proxy.reporting.publisher import duration_of
from toolmend.proxy.reporting.turn import Turn
from toolmend.tally import is_report


class SavedTurns:
    """Turns are numbered through all the files, and a conversation stays within one.

    `flows` holds every HTTP flow without its credentials, and its turn if it is one. `problems` names what could not
    be read.
    """

    def __init__(self, paths: tuple[Path, ...], mender: Mender) -> None:
        self.conversations: list[tuple[Path, Conversation]] = []
        self.flows: dict[http.HTTPFlow, Turn | None] = {}
        self.problems: list[str] = []
        self._mender = mender
        self._count = 0
        for file in dict.fromkeys(self._files(paths)):
            try:
                self._read(FlowFile.read(file))
            except UnreadableFlows as error:
                self.problems.append(str(error))

    def in_full(self, number: int) -> list[str]:
        """A turn's request and reply, before and after their repairs, and its results. Empty if there is none."""
        for flow, turn in self.flows.items():
            if turn and turn.number == number:
                request = view.side_lines(flow, body_of(flow.request), is_reply=False)
                reply = view.side_lines(flow, body_of(flow.response), is_reply=True)
                answered = [call for call in turn.calls if call.result is not None]
                results = [line for call in answered for line in view.field("result", call.result)]
                return [*request, "", *reply, *results]
        return []

    def _files(self, paths: tuple[Path, ...]) -> Iterator[Path]:
        for path in paths:
            try:
                yield from flow_files(path)
            except UnreadableFlows as error:
                self.problems.append(str(error))

    def _read(self, saved: FlowFile) -> None:
        mender = mender_for(saved.path, self._mender)
        conversations = Conversations()
        for at, flow in enumerate(saved.redacted(mender.book.providers.values()).values(), 1):
            try:
                _ensure_report(flow, mender)
                turn = self.flows[flow] = Turn.of(flow, self._count + 1)
            except UnknownRecording as error:
                self.problems.append(f"{saved.path}: flow {at}: {error}")
                continue
            if turn:
                self._count += 1
                conversations.add(turn)
                if saved.format is not Format.READABLE:  # That form keeps no times.
                    turn.seconds = duration_of(flow)
        self.conversations += [(saved.path, each) for each in conversations.all]
        if saved.damage:
            self.problems.append(saved.damage)


def _ensure_report(flow: http.HTTPFlow, mender: Mender) -> None:
    """A flow that was saved without toolmend stays as it happened, and gets the report of observe mode."""
    if is_report(flow.metadata.get(REPORT_KEY)):
        return
    flow.metadata.pop(REPORT_KEY, None)
    if report := mend_again(flow.copy(), mender):
        flow.metadata[REPORT_KEY] = report.to_json() | {"observed": True}
