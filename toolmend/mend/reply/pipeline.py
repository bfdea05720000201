"""The frames of one reply: cut by the framer, read by the editor, and queued until they are settled."""

from collections import deque

from toolmend.calls import LimitExceeded
from toolmend.mend.plan import Plan
from toolmend.mend.reply.choice import ChoiceMaker, ChoiceMender, ReplyRepairs
from toolmend.mend.reply.outcome import Outcome
from toolmend.mend.reply.text_run import TextRun
from toolmend.report import Kind
from toolmend.wire.editor import QueuedFrame, QueuedText, TextPiece
from toolmend.wire.framing import Frame, Framer
from toolmend.wire.protocol import WireProtocol

# A streamed call is mostly envelope, so the frames that are held may be this many times larger than its limit.
ENVELOPE_FACTOR = 8
_MOST_HELD_FRAMES = 200_000  # More than a model has tokens for one reply.
_ENDED_EARLY = "the upstream ended its reply before it was complete"


class Pipeline:
    """Appends what may go out to `out`. After an exception, `release` still gives all that has not gone out.

    `diverged` says that the client has got something other than the upstream's bytes.
    """

    def __init__(
        self, plan: Plan, framer: Framer, protocol: WireProtocol, out: list[bytes], choices: ChoiceMaker
    ) -> None:
        self.framer = framer
        self.diverged = False
        self._repairs = ReplyRepairs(plan, whole=framer.whole, choices=choices)
        self._editor = protocol.editor(self._repairs, framer, framer.whole)
        self._outcome = Outcome(protocol.retry_support, plan.report, whole=framer.whole)
        self._report = plan.report
        self._limit = plan.rules.limits.held_bytes
        self.text_run = TextRun(self._limit, framer.wrapping)
        self._out = out
        self._unread: deque[Frame] = deque()
        self._queue: deque[QueuedFrame | QueuedText] = deque()
        self._queued_bytes = 0

    @property
    def holding(self) -> bool:
        return bool(self._queue) or self.framer.whole or self._holds_text()

    @property
    def committed(self) -> bool:
        """Whether what went out makes sense only with more of our repairs."""
        if not self.diverged:
            return False
        lifting = [choice for choice in self._repairs.choices.values() if choice.scanner.edits.lifted]
        return self._editor.renumbered or any(self._queue or not choice.finished for choice in lifting)

    def feed(self, chunk: bytes) -> None:
        """For a chunk that `text_run` did not take."""
        framer = self.framer
        before = len(framer.pending)
        chunk = self.text_run.waiting + chunk
        self.text_run.waiting = b""
        try:
            self.catch_up()
            self._unread += framer.feed(chunk)
        except Exception:
            framer.pending[before:] = chunk
            raise
        self._read()
        if len(framer.pending) > self._limit:
            raise self._too_large()

    def catch_up(self) -> None:
        """End the run of text, and show the editor and the framer what went out in it."""
        if event := self.text_run.end():
            (frame,) = self.framer.feed(event)
            self.framer.decode(frame)
            piece = self._editor.take_text(frame.data)
            assert piece
            self._editor.write_text(frame, piece)
            self.framer.render(frame)

    def finish(self, cause: str, *, broken: bool) -> str:
        """Send all that is held. Returns the cause of the error that must follow, if any: `cause`, or its own.

        `broken` says that the body did not reach its end.
        """
        self.feed(b"")
        framer = self.framer
        editor = self._editor
        rest = framer.close()
        torn = []
        if rest and framer.is_torn(rest[-1]):  # It would run into the error after it.
            torn.append(rest.pop())
        self._unread += rest
        try:
            self._read()
            held_text = self._holds_text()
            owed = editor.end()
            self._drain()
            if self._queue:
                raise RuntimeError("frames are still held at the end")
        except Exception:
            self._unread += torn
            raise
        if not cause and (editor.half_call or (editor.unfinished and held_text)):
            cause = _ENDED_EARLY
        if rest and self._out and (owed or cause) and self._out[-1] is rest[-1].raw:
            self._out.append(framer.gap)
        self._out += map(framer.render, owed)
        for frame in torn:
            self._note_unreadable(frame)
            if not cause:
                self._out.append(framer.render(frame))
        if not (cause or broken) and all(choice.is_empty for choice in self._repairs.choices.values()):
            self._outcome.nothing_was_said()
        return cause

    def release(self) -> None:
        """Send all that has not gone out, as it came."""
        for frame in [*(entry.frame for entry in self._queue), *self._unread]:
            self._out.append(self.framer.original(frame))
        self._out.append(self.text_run.waiting + self.framer.pending)
        self.text_run.waiting = b""
        self.framer.pending.clear()
        self._queue.clear()
        self._unread.clear()

    def send_error(self, message: str) -> None:
        self._out.append(self.framer.render(self._editor.error(message)))
        self._out.append(self.framer.closer)

    def discard(self) -> None:
        """The choices are in a cycle, and would keep their text until a full collection."""
        self._repairs.choices.clear()

    def _read(self) -> None:
        """A frame stays unread until it is in the queue or in `out`."""
        editor = self._editor
        while self._unread:
            frame = self._unread[0]
            if len(frame.raw) > self._limit:
                raise self._too_large()
            if not self.framer.decode(frame):
                self._outcome.see(frame)
                self._note_unreadable(frame)
                self._enqueue(editor.read_other(frame))
            elif (piece := editor.take_text(frame.data)) is None:
                self._outcome.see(frame)
                self._enqueue(editor.read(frame))
            elif self._queue or not piece.passes:
                self._enqueue(QueuedText(editor, frame, piece))
            else:
                self._pass_on(frame, piece)

    def _pass_on(self, frame: Frame, piece: TextPiece) -> None:
        self._out.append(self.framer.render(frame))
        self._unread.popleft()
        if not (self._unread or self.framer.pending):
            assert isinstance(piece.mender, ChoiceMender)
            self.text_run.begin(frame, piece.text, piece.mender.scanner)

    def _enqueue(self, entry: QueuedFrame | QueuedText) -> None:
        self._queue.append(entry)
        self._unread.popleft()
        self._queued_bytes += len(entry.frame.raw)
        self._drain()
        if self._queued_bytes > ENVELOPE_FACTOR * self._limit:
            raise LimitExceeded(
                f"limits.held_bytes: the frames held are over {ENVELOPE_FACTOR} times {self._limit} bytes"
            )
        if len(self._queue) > _MOST_HELD_FRAMES:
            raise LimitExceeded(f"more than {_MOST_HELD_FRAMES} frames are held")

    def _drain(self) -> None:
        queue = self._queue
        while queue and queue[0].ready():
            entry = queue[0]
            frames = entry.write() if entry.write else [entry.frame]
            self._out += [self.framer.render(each) for each in frames]
            if frames != [entry.frame] or entry.frame.changed:
                self.diverged = True
            self._queued_bytes -= len(entry.frame.raw)
            queue.popleft()

    def _holds_text(self) -> bool:
        scanners = (choice.scanner for choice in self._repairs.choices.values() if not choice.finished)
        return any(each.settled < each.length or each.edits.lifted for each in scanners)

    def _note_unreadable(self, frame: Frame) -> None:
        framer = self.framer
        if framer.is_silent(frame):
            return
        what = "the reply" if framer.whole else "an event"
        message = f"{what} is not {framer.expected}, and passed as it came ({len(frame.payload)} bytes)"
        self._report.error(message, Kind.UNREADABLE_BODY)
        self._report.not_json("reply", frame.payload, f"not {framer.expected}")
        if framer.may_hold_text(frame):
            for choice in self._repairs.choices.values():
                choice.scanner.hole()

    def _too_large(self) -> LimitExceeded:
        return LimitExceeded(f"limits.held_bytes: a frame is larger than {self._limit} bytes")
