"""What the two ends of a reply tell: the tokens that it took and, of one that passes unread, whether it failed."""

from toolmend.mend.reply.outcome import EMPTY, Outcome
from toolmend.mend.retry.kept_reply import KeptReply
from toolmend.report import Attempt, Kind, Report
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.transcript import transcribe_as

_KEPT = 2048
_CUT_FROM = 4 * _KEPT


class ReplyEnds:
    """Every protocol puts its counts and its errors at a reply's start or end, so nothing else is kept or parsed."""

    __slots__ = ("_body", "_is_cut")

    def __init__(self) -> None:
        self._body = bytearray()  # A long one loses its middle.
        self._is_cut = False

    def feed(self, chunk: bytes) -> None:
        self._body += chunk
        if len(self._body) > _CUT_FROM:
            del self._body[_KEPT:-_KEPT]
            self._is_cut = True

    @property
    def both(self) -> bytes:
        return bytes(self._body[:_KEPT] + self._body[-_KEPT:])

    def count_tokens(self, attempt: Attempt, protocol: WireProtocol) -> None:
        keys = protocol.usage_keys
        counts = keys.search(self._body[:_KEPT]) | keys.search(self._body[-_KEPT:])
        usage = keys.read(counts)
        attempt.input_tokens = usage.input if counts.keys() & keys.input else None
        attempt.output_tokens = usage.output if counts.keys() & keys.output else None

    def note_if_blank(self, report: Report) -> None:
        if len(self._body) <= _KEPT and not self._body.strip():
            report.error(EMPTY, Kind.EMPTY, "reply")

    def note_failure(self, report: Report, protocol: WireProtocol, content_type: str) -> None:
        """For a complete reply that nothing else has read. Only a short one can be seen to be empty."""
        if self._body[:_KEPT].lstrip().startswith(b"<"):
            report.error("the reply is a web page, and passed as it came", Kind.UNREADABLE_BODY)
            return
        is_short = not self._is_cut and len(self._body) <= 2 * _KEPT
        end = bytes(self._body[-_KEPT:])
        is_stream = "event-stream" in content_type or "ndjson" in content_type
        if is_short:
            body = bytes(self._body)
        elif is_stream and b"error" in end:
            body = end.partition(b"\n")[2]
        else:
            return
        lines = b"}\n{" in body
        reply = KeptReply(protocol, content_type, lines=lines)
        reply.chunks.append(body)
        outcome = Outcome(protocol.retry_support, report, whole=not is_stream)
        frames = reply.frames()
        for frame in frames:
            outcome.see(frame)
        if is_short and any(frame.data is not None for frame in frames):
            choices = transcribe_as(protocol, body, content_type, lines=lines)
            if not any(each.text.strip() or each.calls for each in choices):
                outcome.nothing_was_said()
