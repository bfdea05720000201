"""The rows of mitmweb's list under `--web`. It can show no column of ours, so each flow's comment tells its turn."""

import re
from contextlib import suppress
from weakref import WeakKeyDictionary, WeakValueDictionary

from mitmproxy import http

from toolmend.proxy.compat import misc
from toolmend.proxy.recordings.recording import REPORT_KEY, UnknownRecording
from toolmend.proxy.recordings.redaction import redacted_copy
from toolmend.proxy.reporting.conversations import Conversations
from toolmend.proxy.reporting.turn import Turn, one_line
from toolmend.report import Kind
from toolmend.tally import is_report
from toolmend.wire.conversation import Prompt

_LONGEST_PART = 50
# A row, or the comment that comes with a mark. Either may have been saved with its flow.
_OURS = re.compile(r"$|#\d+ |[A-Z]+ https?://|toolmend (?:mended|would mend|found)")


class Rows:
    """An addon that stands after toolmend's own, which has made the report by then. A user's own comment stays."""

    def __init__(self) -> None:
        self._conversations = Conversations()
        self._count = 0
        self._flows: WeakValueDictionary[Turn, http.HTTPFlow] = WeakValueDictionary()
        self._written: WeakKeyDictionary[http.HTTPFlow, str] = WeakKeyDictionary()

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        self.write(flow, None)

    def response(self, flow: http.HTTPFlow) -> None:
        turn = None
        if REPORT_KEY in flow.metadata:
            with suppress(UnknownRecording):
                # A comment is saved with its flow, and the part of a key that fits in it could not be found later.
                turn = Turn.of(redacted_copy(flow), self._count + 1)
        if turn:
            self._count += 1
            self._flows[turn] = flow
            for earlier in self._conversations.add(turn).turns[-2:-1]:
                self._show_results(earlier)
        self.write(flow, turn)

    error = response

    def write(self, flow: http.HTTPFlow, turn: Turn | None) -> None:
        is_ours = flow.comment == self._written[flow] if flow in self._written else _OURS.match(flow.comment)
        if is_ours:
            flow.comment = self._written[flow] = _of_turn(turn) if turn else _of_other(flow)

    def _show_results(self, turn: Turn) -> None:
        turn.prompt = Prompt("", [])  # Else a long run would stay in memory even when the list is cleared.
        if flow := self._flows.get(turn):
            self.write(flow, turn)
            misc.refresh_in_flow_list(flow)


def _of_turn(turn: Turn) -> str:
    repeats = [f"repeat of #{call.repeats}" for call in turn.calls if call.repeats]
    failures = [f"! {each['kind']}" for each in turn.failures if not (repeats and each["kind"] == Kind.LOOP)]
    notes = dict.fromkeys([*repeats[:1], *turn.notes, *failures, *(f"! {each}" for each in turn.remarks)])
    row = f"#{turn.number} {'; '.join(_short(str(call)) for call in turn.calls) or _short(turn.words)}"
    if notes:
        row += f" [{one_line(', '.join(notes))}]"
    if results := [_short(call.result) for call in turn.calls if call.result is not None]:
        row += f" → {'; '.join(results)}"
    return row


def _of_other(flow: http.HTTPFlow) -> str:
    row = f"{flow.request.method} {flow.request.pretty_url.partition('?')[0]}"
    if flow.response:
        row += f" → {flow.response.status_code}"
    report = flow.metadata.get(REPORT_KEY)
    if report and is_report(report):
        notes = [*(each["rule"] for each in report["repairs"]), *(f"! {each}" for each in report["errors"])]
        row += f" [{', '.join(dict.fromkeys(notes))}]" if notes else ""
    return one_line(row)


def _short(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= _LONGEST_PART else f"{line[:_LONGEST_PART]}…"
