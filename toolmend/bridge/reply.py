"""The one path of every translated reply, streamed or whole on either side."""

import re
from collections.abc import Callable
from dataclasses import replace

from toolmend import jsonio
from toolmend.bridge.errors import Broken, for_client
from toolmend.bridge.events import ReplyReader, ReplyTail, ToolCall
from toolmend.calls import LimitExceeded, make_id
from toolmend.jsonio import Json
from toolmend.report import Kind, cause_of, kind_of, tool_name
from toolmend.rules.errors import KnownErrors
from toolmend.wire.errors import ApiError, error_in_frame
from toolmend.wire.finish import FinishReason
from toolmend.wire.framing import Events, Frame, Framer, framer_for
from toolmend.wire.usage import Usage, count

_PLAIN_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_PADDING = b"\xef\xbb\xbf \t\r\n"  # A byte order mark, and white space.


class TranslatedReply:
    """Feed it the upstream's body in any chunks, then end it. No method raises.

    Text goes on at once. Calls wait for the end, so a client never acts on a reply that breaks off. `error` is the
    one that the client got, if any: an event in a stream, else the whole body.
    """

    def __init__(
        self, reader: ReplyReader, content_type: str, seed: str, frame_bytes: int, known_errors: KnownErrors | None
    ) -> None:
        self._known_errors = known_errors
        self._reader = reader
        self._writer = reader.writer
        self._neutral = reader.writer.neutral
        self._content_type = content_type
        self._seed = seed
        self._frame_bytes = frame_bytes
        self._report = self._neutral.losses.report
        self._ids = set(self._neutral.call_ids)
        self._framer: Framer | None = None
        self._unmended: Events | None = Events() if self._neutral.streams else None
        self._ended = False
        self.error: ApiError | None = None

    def keep_alive(self) -> bytes:
        """A frame that the client accepts and ignores, or nothing if there is none."""
        return self._writer.keep_alive() if self._neutral.streams and not self._ended else b""

    def peek(self, unmended: bytes) -> None:
        """Open the client's stream at the upstream's first event. The next `feed` returns that opening."""
        if self._unmended:
            opening = self._guarded(self._peek, unmended)
            self._writer.out.append(opening)

    def feed(self, chunk: bytes) -> bytes:
        return self._guarded(self._feed, chunk)

    def end(self, cause: str = "") -> bytes:
        """With a `cause`, the rest of the reply cannot be read, and it ends with an error."""
        return self._guarded(self._end, cause)

    def _guarded[T](self, step: Callable[[T], None], given: T) -> bytes:
        try:
            if not self._ended:
                step(given)
        except Broken as broken:
            self._fail(str(broken))
        except Exception as error:
            self._fail(cause_of(error), kind_of(error))
        out = b"".join(self._writer.out)
        self._writer.out.clear()
        return out

    def _peek(self, chunk: bytes) -> None:
        assert self._unmended
        for frame in self._unmended.feed(chunk):
            if self._unmended.decode(frame):
                self._unmended = None
                if not error_in_frame(frame):
                    self._begin(frame.data)
                return
        if len(self._unmended.pending) > self._frame_bytes:
            self._unmended = None

    def _feed(self, chunk: bytes) -> None:
        if not self._framer:
            chunk = chunk.lstrip(_PADDING)
            self._framer = framer_for(chunk, self._content_type, lines=False)
        if framer := self._framer:
            self._read(framer, framer.feed(chunk))
            if framer.pending and not self._ended:
                self._check_size(len(framer.pending))

    def _end(self, cause: str) -> None:
        if cause:
            raise Broken(cause)
        if self._framer:
            self._read(self._framer, self._framer.close())
        if not self._ended:
            self._finish(whole=bool(self._framer and self._framer.whole))

    def _check_size(self, size: int) -> None:
        if size > self._frame_bytes:
            raise LimitExceeded(f"limits.held_bytes: a frame is larger than {self._frame_bytes} bytes")

    def _read(self, framer: Framer, frames: list[Frame]) -> None:
        for frame in frames:
            if self._ended:
                return
            self._check_size(len(frame.raw))
            if not frame.payload and frame.raw.lstrip().startswith(b"{"):  # Bare JSON among events.
                frame.payload = frame.raw
            is_object = framer.decode(frame)
            if b"error" in frame.raw and (said := error_in_frame(frame)):
                error = for_client(said, self._known_errors)
                # The upstream's message may quote the traffic, so the report goes without it.
                self._fail(f"the upstream sent an error ({error.status})", Kind.PROVIDER_ERROR, error)
            elif is_object:
                self._begin(frame.data)
                self._reader.read(frame.data)
            else:
                self._read_other(framer, frame)

    def _read_other(self, framer: Framer, frame: Frame) -> None:
        payload = frame.payload.strip()
        if framer.is_end_mark(frame):
            self._finish(whole=True)
        elif framer.whole or payload.startswith((b"{", b"[")):
            self._report.not_json("reply", payload, "not a JSON object")
            raise Broken(f"the upstream sent {len(payload)} bytes that are not a JSON object")
        elif payload:
            self._neutral.losses.add("an event of the reply that is not JSON")

    def _begin(self, data: Json) -> None:
        if not self._writer.id:
            head = jsonio.child(data, "response") or data
            ids = head.get("id") or jsonio.child(data, "message").get("id"), head.get("responseId")
            self._writer.begin(make_id(self._seed, *ids), count(head, "created") or count(head, "created_at"))

    def _finish(self, *, whole: bool) -> None:
        tail = self._reader.end(whole=whole)
        if not tail.reason:
            raise Broken("the upstream's reply ended before it was complete")
        if tail.usage == Usage():
            self._report.warn("the upstream counted no tokens, so the usage is given as zero", Kind.NOT_TRANSLATED)
        tail.calls = [call for call in tail.calls if self._admit(call, tail)]
        for at, call in enumerate(tail.calls):
            self._identify(call, at)
        self._writer.finish(tail)
        self._ended = True

    def _admit(self, call: ToolCall, tail: ReplyTail) -> bool:
        subject = f"the call to {tool_name(call.name)}"
        if tail.reason is FinishReason.STOP and not call.written.strip():
            call.written = "{}"
        if tail.reason is not FinishReason.STOP and call.arguments is None:
            self._report.error(f"{subject} was cut off, and left out", Kind.UNREADABLE_ARGUMENTS, "reply")
            return False
        if call.name and call.arguments is not None and self._writer.takes(call):
            return True
        self._report.error(
            f"{subject} has no form in the client's protocol, and became text", Kind.UNREADABLE_ARGUMENTS, "reply"
        )
        self._writer.text(f"[Unreadable call to {call.name}: {call.written}]")
        return False

    def _identify(self, call: ToolCall, position: int) -> None:
        """Give the call an id that every client takes and this conversation has not seen, and keep its signature."""
        signatures = self._neutral.signatures
        if _PLAIN_ID.fullmatch(call.id) and call.id not in self._ids:
            if self._reader.takes_only_own_ids:
                signatures.keep_issued(call.id, call.name)
        else:
            call.id = make_id(self._writer.id, position, call.name, call.written, call.signature)
        self._ids.add(call.id)
        if call.signature:
            signatures.keep(call.id, call.name, call.written, call.signature)

    def _fail(self, cause: str, kind: Kind = Kind.BROKEN_OFF, error: ApiError | None = None) -> None:
        self.error = error = error or ApiError(502, f"toolmend: {cause}")
        if not self._report.has_error(Kind.PROVIDER_ERROR):
            self._report.error(f"the reply ended with an error: {cause}", kind)
        self._ended = True
        if self._neutral.streams:
            self._writer.fail(replace(error, in_stream=True))
        else:
            self._writer.out[:] = [jsonio.dumps(self._writer.protocol.error_body(error))]
