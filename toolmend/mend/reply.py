"""The one path of every reply, live or saved, streamed or whole: bytes in, bytes out, and fail open."""

from collections import deque
from contextlib import suppress

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.mend.lane import ReplyRepairs
from toolmend.mend.plan import Plan
from toolmend.report import cause_of
from toolmend.wire.editor import Editor, Entry
from toolmend.wire.framing import COMMENT, Document, Events, Frame, Framer, framer_for
from toolmend.wire.protocol import WireProtocol

# A streamed call is mostly envelope, so the frames that are held may be this many times larger than its limit.
_ENVELOPE_FACTOR = 8


class ReplyStream:
    """Feed it the decoded body in any chunks, then close it. Neither call raises."""

    def __init__(self, plan: Plan, protocol: WireProtocol, content_type: str = "", *, lines: bool = False) -> None:
        self._plan, self._protocol, self._content_type, self._lines = plan, protocol, content_type, lines
        self._start = b""
        self._parts: tuple[Framer, Editor, ReplyRepairs] | None = None
        self._unread: deque[Frame] = deque()
        self._queue: deque[Entry] = deque()
        self._out: list[bytes] = []
        self._held = 0
        self._diverged = self._passing = self._ended = False

    @property
    def takes_comment(self) -> bool:
        """Whether an SSE comment may go out now, to keep a waiting client alive."""
        is_events = self._parts is not None and isinstance(self._parts[0], Events)
        return is_events and self._protocol.takes_comments and not (self._passing or self._ended)

    @property
    def holding(self) -> bool:
        return bool(self._queue)

    given_up = False

    def keep_alive(self) -> bytes:
        return COMMENT if self.takes_comment else b""

    def break_off(self, cause: str) -> bytes:
        return self.abort(cause) if self.holding else self.close()

    def feed(self, chunk: bytes) -> bytes:
        return self._process(chunk, last=False)

    def close(self) -> bytes:
        out = self._process(b"", last=True)
        self._ended = True
        return out

    def abort(self, cause: str) -> bytes:
        """End the reply with its protocol's error, because the rest of it cannot be read."""
        out = self.close()
        self._plan.report.error(cause)
        return out + self._error(cause) if self._parts and not isinstance(self._parts[0], Document) else out

    def _process(self, chunk: bytes, *, last: bool) -> bytes:
        if self._passing or self._ended:
            return b"" if self._ended else chunk
        try:
            if not self._parts:
                chunk = self._start = self._start + chunk
                if not self._begin(chunk):
                    self._passing = last or len(chunk) > 1 << 16
                    return chunk if self._passing else b""
                self._start = b""
            self._advance(chunk, last)
        except Exception as error:
            self._fail_open(cause_of(error))
        out = b"".join(self._out)
        self._out.clear()
        return out

    def _begin(self, start: bytes) -> bool:
        if framer := framer_for(start, self._content_type, self._lines):
            whole = isinstance(framer, Document)
            repairs = ReplyRepairs(self._plan, whole=whole)
            self._parts = framer, self._protocol.editor(repairs, framer, whole), repairs
        return bool(framer)

    def _advance(self, chunk: bytes, last: bool) -> None:
        assert self._parts
        framer, editor, repairs = self._parts
        limit = self._plan.rules.limits.held_bytes
        self._unread += framer.close() if last else framer.feed(chunk)
        while self._unread:
            frame = self._unread[0]
            if len(frame.raw) > limit:
                raise LimitExceeded(f"limits.held_bytes: a frame is larger than {limit} bytes")
            self._queue.append(editor.read(frame) if self._parse(frame, repairs) else editor.read_other(frame))
            self._unread.popleft()
            self._held += len(frame.raw)
            self._drain(framer)
            if self._held > _ENVELOPE_FACTOR * limit:
                raise LimitExceeded(
                    f"limits.held_bytes: the frames held are over {_ENVELOPE_FACTOR} times {limit} bytes"
                )
        if len(framer.pending) > limit:
            raise LimitExceeded(f"limits.held_bytes: a frame is larger than {limit} bytes")
        if last:
            owed = editor.end()
            self._drain(framer)
            if self._queue:
                raise RuntimeError("frames are still held at the end")
            self._out += map(framer.render, owed)

    def _parse(self, frame: Frame, repairs: ReplyRepairs) -> bool:
        payload = frame.payload
        with suppress(ValueError):
            if payload and isinstance(data := jsonio.loads(payload), dict):
                frame.data = data
                return True
        if payload.strip() not in (b"", b"[DONE]"):
            what = "the reply" if repairs.whole else "an event"
            self._plan.report.error(f"{what} is not a JSON object, and passed as it came ({len(payload)} bytes)")
            self._plan.report.not_json("reply", payload, "not a JSON object")
            for lane in repairs.lanes.values() if payload.lstrip().startswith(b"{") else ():
                lane.scanner.hole()
        return False

    def _drain(self, framer: Framer) -> None:
        queue = self._queue
        while queue and (entry := queue[0]).ready():
            frame = entry.frame
            frames = entry.write() if entry.write else [frame]
            self._out += [framer.render(each) for each in frames]
            self._diverged = self._diverged or frame.changed or frames != [frame]
            self._held -= len(frame.raw)
            queue.popleft()

    def _fail_open(self, cause: str) -> None:
        """Release what is held and pass the rest, unless what went out already would make that a wrong reply."""
        report, self._passing = self._plan.report, True
        if not self._parts:
            report.error(f"the reply passed unrepaired: {cause}")
            self._out.append(self._start)
            return
        framer, editor, repairs = self._parts
        owes_calls = any(
            lane.scanner.ledger.lifted and (self._queue or not lane.finished) for lane in repairs.lanes.values()
        )
        if self._diverged and (owes_calls or editor.renumbered):
            report.error(f"the reply was ended with an error, as part of it had been rewritten: {cause}")
            self._out.append(self._error(cause))
            self._ended = True
        else:
            report.error(f"the {'rest of the ' * self._diverged}reply passed unrepaired: {cause}")
            for frame in [*(entry.frame for entry in self._queue), *self._unread]:
                frame.changed = False
                self._out.append(framer.render(frame))
            self._out.append(bytes(framer.pending))
            if not self._diverged:
                report.repairs = [each for each in report.repairs if not each.place.startswith("reply")]
        self._queue.clear()
        self._unread.clear()

    def _error(self, cause: str) -> bytes:
        assert self._parts
        framer, editor, _ = self._parts
        return framer.render(editor.error(f"toolmend: {cause}"))
