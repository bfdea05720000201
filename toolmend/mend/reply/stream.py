"""The one path of every reply, live or saved, streamed or whole: bytes in, bytes out, and fail open."""

from collections import deque
from contextlib import suppress

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.mend.plan import Plan
from toolmend.mend.reply.choice import ReplyRepairs
from toolmend.report import cause_of
from toolmend.wire.editor import Editor, QueuedFrame
from toolmend.wire.framing import COMMENT, Document, Events, Frame, Framer, framer_for
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.repeats import Repeats

# A streamed call is mostly envelope, so the frames that are held may be this many times larger than its limit.
ENVELOPE_FACTOR = 8
_MOST_HELD_FRAMES = 200_000  # More than a model has tokens for one reply.
_LOOK_FOR_REPEATS_EVERY = 4  # With some servers no two events are alike.
_ENDED_EARLY = "the upstream ended its reply before it was complete"


class ReplyStream:
    """Feed it the decoded body in any chunks, then close it. No call raises.

    `given_up` says that the reply has been ended with an error.
    """

    def __init__(self, plan: Plan, protocol: WireProtocol, content_type: str = "", *, lines: bool = False) -> None:
        self._plan, self._protocol, self._content_type, self._lines = plan, protocol, content_type, lines
        self._start = b""
        self._parts: tuple[Framer, Editor, ReplyRepairs] | None = None
        self._unread: deque[Frame] = deque()
        self._queue: deque[QueuedFrame] = deque()
        self._repeats: Repeats | None = None
        self._slow_chunks = 0
        self._out: list[bytes] = []
        self._held, self._limit = 0, plan.rules.limits.held_bytes
        self._diverged = self._passing = self._ended = self.given_up = False

    @property
    def takes_comment(self) -> bool:
        """Whether an SSE comment may go out now, to keep a waiting client alive."""
        is_events = self._parts is not None and isinstance(self._parts[0], Events)
        return is_events and self._protocol.takes_comments and not (self._passing or self._ended)

    @property
    def holding(self) -> bool:
        """Whether anything that has come is still to go out."""
        if not self._parts or self._passing or self._ended:
            return False
        return bool(self._queue) or self._parts[2].whole or self._holds_text()

    def keep_alive(self) -> bytes:
        """What the client would accept and ignore at this point, if there is such a thing."""
        if not self._parts or self._passing or self._ended:
            return b""
        return COMMENT if self.takes_comment else self._parts[0].filler

    def feed(self, chunk: bytes) -> bytes:
        if self._passing or self._ended:
            return b"" if self._ended else chunk
        try:
            if self._repeats and self._held + len(chunk) <= self._limit and self._repeats.take(chunk):
                self._held += len(chunk)
                if self._queue and not self._queue[0].ready():
                    return b""
                self._catch_up()
            elif self._parts or (chunk := self._begin(chunk)):
                self._advance(chunk)
        except Exception as error:
            self._fail_open(cause_of(error))
        return self._flush() if self._out else b""

    def close(self) -> bytes:
        """The body is over. If that is too early and leaves text held or a call half made, an error follows."""
        return self._end("")

    def abort(self, cause: str) -> bytes:
        """End the reply with its protocol's error, because the rest of it cannot be read."""
        return self._end(cause)

    def break_off(self, cause: str) -> bytes:
        """The upstream is gone: what is held, and then an error. With nothing held, the break speaks for itself."""
        return self._end(cause if self.holding else "")

    def _flush(self) -> bytes:
        out = b"".join(self._out)
        self._out.clear()
        return out

    def _begin(self, chunk: bytes) -> bytes:
        """Choose the framer once the first bytes allow, and return those that it must read."""
        start = self._start + chunk
        self._start = start.lstrip()
        # Servers send white space to keep a client waiting for a whole reply.
        self._out.append(start[: len(start) - len(self._start)])
        if not (framer := framer_for(self._start, self._content_type, self._lines)):
            return b""
        whole = isinstance(framer, Document)
        repairs = ReplyRepairs(self._plan, whole=whole)
        self._parts = framer, self._protocol.editor(repairs, framer, whole), repairs
        start, self._start = self._start, b""
        return start

    def _advance(self, chunk: bytes) -> None:
        assert self._parts
        framer = self._parts[0]
        before = len(framer.pending)
        try:
            self._catch_up()
            self._repeats = None
            self._unread += framer.feed(chunk)
        except Exception:
            framer.pending[before:] = chunk
            raise
        self._read()
        if len(framer.pending) > self._limit:
            raise LimitExceeded(f"limits.held_bytes: a frame is larger than {self._limit} bytes")
        self._slow_chunks += 1
        if self._slow_chunks % _LOOK_FOR_REPEATS_EVERY == 2 and not framer.pending:
            self._repeats = self._parts[1].repeats()

    def _catch_up(self) -> None:
        """Queue the frames that came the short way."""
        if self._parts and self._repeats:
            self._queue += self._repeats.entries()
            self._drain(self._parts[0])

    def _read(self) -> None:
        assert self._parts
        (framer, editor, repairs), unread, limit = self._parts, self._unread, self._limit
        while unread:
            frame = unread[0]
            if len(frame.raw) > limit:
                raise LimitExceeded(f"limits.held_bytes: a frame is larger than {limit} bytes")
            self._queue.append(editor.read(frame) if self._parse(frame, repairs) else editor.read_other(frame))
            unread.popleft()
            self._held += len(frame.raw)
            self._drain(framer)
            if self._held > ENVELOPE_FACTOR * limit:
                raise LimitExceeded(
                    f"limits.held_bytes: the frames held are over {ENVELOPE_FACTOR} times {limit} bytes"
                )
            if len(self._queue) > _MOST_HELD_FRAMES:
                raise LimitExceeded(f"more than {_MOST_HELD_FRAMES} frames are held")

    def _end(self, cause: str) -> bytes:
        if self._ended:
            return b""
        try:
            if self._parts and not self._passing:
                cause = self._conclude(cause)
        except Exception as error:
            self._fail_open(cause_of(error))
        if cause and not self.given_up:
            self._plan.report.error(cause)
            self._give_up(cause)
        self._ended = True
        if self._parts:  # The lanes are in a cycle, and would keep their text until a full collection.
            self._parts[2].lanes.clear()
            self._parts = self._repeats = None
            self._plan.let_go()
        return self._start + self._flush()

    def _conclude(self, cause: str) -> str:
        """Release all that is held. Returns the cause of the error that must follow, if any."""
        assert self._parts
        framer, editor, repairs = self._parts
        self._catch_up()
        rest = framer.close()
        # An event that was cut in two would run into the error after it.
        torn = rest.pop() if rest and not repairs.whole and _is_torn(rest[-1]) else None
        self._unread += rest
        self._read()
        held_text = self._holds_text()
        try:
            owed = editor.end()
            self._drain(framer)
            if self._queue:
                raise RuntimeError("frames are still held at the end")
        except Exception:
            self._unread += [torn] if torn else []
            raise
        cause = cause or (_ENDED_EARLY if editor.half_call or (editor.unfinished and held_text) else "")
        if rest and self._out and (owed or cause) and self._out[-1] is rest[-1].raw:
            self._out.append(framer.gap)
        self._out += map(framer.render, owed)
        if torn:
            self._parse(torn, repairs)
            self._out += [] if cause else [torn.raw]
        return cause

    def _holds_text(self) -> bool:
        assert self._parts
        scanners = (lane.scanner for lane in self._parts[2].lanes.values() if not lane.finished)
        return any(each.settled < each.length or each.edits.lifted for each in scanners)

    def _parse(self, frame: Frame, repairs: ReplyRepairs) -> bool:
        payload = frame.payload
        try:
            if payload and isinstance(data := jsonio.loads(payload), dict):
                frame.data = data
                return True
        except ValueError:
            pass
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
            frames = entry.write() if entry.write else (frame,)
            if len(frames) == 1 and frames[0] is frame and not frame.changed:
                self._out.append(framer.written(frame, frame.raw))
            else:
                self._out += [framer.render(each) for each in frames]
                self._diverged = True
            self._held -= len(frame.raw)
            queue.popleft()

    def _fail_open(self, cause: str) -> None:
        """Release what is held and pass the rest, unless the upstream's own reply would now be a wrong one."""
        report, self._passing = self._plan.report, True
        if self._plan.tools_rewritten or (self._diverged and self._is_committed()):
            report.error(f"the reply was ended with an error, as its original no longer suits the client: {cause}")
            self._give_up(cause, even_whole=True)
        else:
            report.error(f"the {'rest of the ' * self._diverged}reply passed unrepaired: {cause}")
            self._release()
        self._start = b""
        self._queue.clear()
        self._unread.clear()

    def _is_committed(self) -> bool:
        """Whether what went out makes sense only with more of our repairs."""
        assert self._parts
        _, editor, repairs = self._parts
        lanes = repairs.lanes.values()
        return editor.renumbered or any(
            each.scanner.edits.lifted and (self._queue or not each.finished) for each in lanes
        )

    def _release(self) -> None:
        self._out.append(self._start)
        taken = map(Frame, self._repeats.taken if self._repeats else ())
        for frame in [*(entry.frame for entry in self._queue), *taken, *self._unread]:
            self._out.append(self._parts[0].written(frame, frame.raw) if self._parts else frame.raw)
        if self._parts:
            self._out.append(bytes(self._parts[0].pending))
            self._parts[0].pending.clear()
        if not self._diverged:
            report = self._plan.report
            report.repairs = [each for each in report.repairs if not each.place.startswith("reply")]

    def _give_up(self, cause: str, *, even_whole: bool = False) -> None:
        """A document that has gone out in part has no room for an error."""
        self._ended = self.given_up = True
        if self._parts and (even_whole or not self._parts[2].whole):
            framer, editor, _ = self._parts
            with suppress(Exception):  # The connection is broken off after it in any case.
                frame = editor.error(f"toolmend: {cause}")
                self._out.append(framer.written(frame, frame.head + jsonio.dumps(frame.data) + frame.tail))
                self._out.append(framer.closer)


def _is_torn(frame: Frame) -> bool:
    """Whether the bytes after a stream's last complete frame are the start of another."""
    if frame.raw.strip() in (b"", b"]") or frame.payload.strip() == b"[DONE]":
        return False
    return not isinstance(jsonio.parsed(frame.payload or frame.raw), dict)  # Gemini's error is bare JSON.
