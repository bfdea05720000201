"""What the two ends of a reply tell: the tokens that it took and, of one that passes unread, whether it failed."""

import re
from functools import cache

from toolmend.mend.again.kept_reply import KeptReply
from toolmend.mend.reply.outcome import EMPTY, Outcome
from toolmend.report import Attempt, Kind, Report
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.transcript import transcribe_as

_KEPT = 2048


class ReplyEnds:
    """Every protocol puts its counts and its errors at a reply's start or end, so nothing else is kept or parsed."""

    __slots__ = ("_end", "_length", "_start")

    def __init__(self) -> None:
        self._start = b""
        self._end = b""
        self._length = 0

    def feed(self, chunk: bytes) -> None:
        if self._length < _KEPT:
            self._start += chunk[: _KEPT - self._length]
        self._end = (self._end + chunk[-_KEPT:])[-_KEPT:]
        self._length += len(chunk)

    def count_tokens(self, attempt: Attempt, protocol: WireProtocol) -> None:
        attempt.input_tokens = self._last(protocol.input_tokens_key)
        attempt.output_tokens = self._last(protocol.output_tokens_key)

    def note_if_blank(self, report: Report) -> None:
        if self._length <= _KEPT and not self._start.strip():
            report.error(EMPTY, Kind.EMPTY, "reply")

    def note_failure(self, report: Report, protocol: WireProtocol, content_type: str) -> None:
        """For a complete reply that nothing else has read. Only a short one can be seen to be empty."""
        is_short = self._length <= 2 * _KEPT
        is_stream = "event-stream" in content_type or "ndjson" in content_type
        if is_short:
            unseen = self._length - len(self._start)
            body = self._start + self._end[len(self._end) - unseen :]
        elif is_stream and b"error" in self._end:
            body = self._end.partition(b"\n")[2]
        else:
            return
        reply = KeptReply(protocol, content_type, lines=b"}\n{" in body)
        reply.chunks.append(body)
        outcome = Outcome(protocol.asking, report, whole=not is_stream)
        events = reply.events
        for event in events:
            outcome.see(event)
        if is_short and events:
            choices = transcribe_as(protocol, body, content_type, lines=b"}\n{" in body)
            if not any(each.text.strip() or each.calls for each in choices):
                outcome.nothing_was_said()

    def _last(self, key: str) -> int | None:
        found = _count(key).findall(self._end) or _count(key).findall(self._start)
        return int(found[-1]) if found else None


@cache
def _count(key: str) -> re.Pattern[bytes]:
    return re.compile(rb'"%s"\s*:\s*(\d{1,12})\s*[,}]' % key.encode())
