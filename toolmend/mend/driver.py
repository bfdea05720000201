"""One client reply from its head to its end, with no I/O.

The caller reports what the upstream does and carries out the commands that come back:

    head(status, headers), data(chunk)..., end(how)  ->  SendHead | SendData | Abort | AskAgain

A reply is streamed or held whole. A streamed one gets its SendHead from `head`. One that is held gets no command until
`end`, so its status can still change. After AskAgain the caller sends the new body and reports that attempt in the same
way, to the same driver. The client gets one SendHead, however many attempts there are.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from toolmend.calls import LimitExceeded
from toolmend.mend.commands import Abort, AskAgain, Command, KeepAlive, SendData, SendHead
from toolmend.mend.compression import LARGEST_DECODED, decoder_for, decompress, is_identity
from toolmend.mend.failures import note_error_status
from toolmend.mend.interfaces import Attempting, BodyFilter, ChoosesStatus, ExchangeLike, LiveStream
from toolmend.mend.reply_ends import ReplyEnds
from toolmend.report import Kind, cause_of
from toolmend.wire.protocols import PROTOCOLS

KEEP_ALIVE_SECONDS = 10.0
IDEMPOTENCY_HEADER = "idempotency-key"  # A second request that kept it could get the first one's reply.
STOPPED = "the upstream stopped before its reply was complete"


@dataclass(slots=True)
class Received:
    """One attempt's decompressed body, if it is read and kept. `failure` says why it could not be read to its end."""

    chunks: list[bytes] | None = None
    failure: str = ""


class End(Enum):
    COMPLETE = auto()
    BROKEN = auto()  # The upstream could not be reached, or stopped in mid-reply.
    UNREADABLE = auto()  # The rest of the body cannot be decompressed.
    ABANDONED = auto()  # The client has left.


def is_held_whole(exchange: ExchangeLike, status: int, headers: Mapping[str, str]) -> bool:
    """True of an error, a redirect, a JSON document of known length, and a reply that is translated into one."""
    if status >= 300 or exchange.content_type == "application/json":
        return True
    return "json" in headers.get("content-type", "") and "content-length" in headers


class Driver:
    """Headers are given as a mapping in which names can be looked up in lower case.

    `hold` holds any reply whole. `hiding` takes secrets out of a streamed body before anything reads it. With `keep`,
    `received` collects the body of each attempt. The caller must be able to carry out AskAgain, unless the exchange
    allows no second request.
    """

    def __init__(
        self,
        exchange: Attempting,
        *,
        hold: bool = False,
        hiding: BodyFilter | None = None,
        keep: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._exchange = exchange
        self.hold = hold
        self._hiding = hiding
        self._keep = keep
        self._clock = clock
        self._last_heard = self._last_sent = clock()
        self._head_sent = False
        self._continuing = False  # This attempt carries on a reply that an earlier one began.
        self._fallback: list[Command] = []  # What the client gets if asking again leads to nothing.
        self._unsent: list[Command] = []  # A held reply's head and body so far, while later attempts carry it on.
        self._keep_alive = b""  # For the time between two attempts.
        self._supersedes = False
        self._errors: dict[int, bytes] = {}  # The body of the first error with each status, decompressed.
        self.received: list[Received] = []
        self._new_attempt()

    def _new_attempt(self) -> None:
        self._status = 0
        self._headers: Mapping[str, str] = {}
        self._held: list[bytes] | None = []  # None while the body is streamed.
        self._stream: LiveStream | None = None
        self._decode: Callable[[bytes], bytes] | None = None
        self._ended = False
        self._ends: ReplyEnds | None = None  # Of a successful reply, unless it stays compressed.
        self._received = Received()
        self.received.append(self._received)

    @property
    def holds_whole(self) -> bool:
        """Whether this attempt's body is held until its end."""
        return self._held is not None

    def is_stalled(self, seconds: float) -> bool:
        """Whether the upstream has been silent for that long while part of its reply is held."""
        return self._clock() - self._last_heard > seconds and self._stream is not None and self._stream.holding

    def head(self, status: int, headers: Mapping[str, str]) -> list[Command]:
        self._status = status
        self._headers = headers
        self._exchange.answered(status)
        if self.hold or self._unsent or is_held_whole(self._exchange, status, headers):
            return []
        encoding = headers.get("content-encoding", "")
        stream = self._open_stream(status, headers.get("content-type", ""))
        if not is_identity(encoding):
            self._decode = decoder_for(encoding) if stream else None
            if stream and not self._decode and self._exchange.content_type:
                self._decode = _refuse  # The client could not read the upstream's protocol.
            elif self._hiding and not self._decode:
                return []  # Only a whole body can be searched for secrets, or refused.
            elif stream and not self._decode:
                self._passed_unrepaired(f"its content encoding {encoding[:40]!r} is unknown", Kind.UNREADABLE_BODY)
                stream = None
        if self._continuing and not stream:
            return []  # Its bytes cannot be added to the client's reply as they are.
        self._stream = stream
        self._held = None
        if status == 200 and (self._decode or is_identity(encoding)):
            self._ends = ReplyEnds()
        if stream and self._keep:
            self._received.chunks = []
        if self._head_sent:
            return []
        self._head_sent = True
        self._exchange.report.status = status
        changes: dict[str, str | None] = {}
        if stream or self._hiding:
            changes = {name: None for name in ("content-length", "content-encoding") if name in headers}
            changes |= self._translated_type()
        return [SendHead(status, headers, changes)]

    def data(self, chunk: bytes) -> list[Command]:
        """This runs for every chunk of every stream, so the usual case makes one call."""
        now = self._last_heard = self._clock()
        if self._held is not None:
            self._held.append(chunk)
            return self.wait()
        if self._ended:
            return []
        if self._decode:
            try:
                chunk = self._decode(chunk)
            except Exception as error:
                return self._leave(End.UNREADABLE, _undecodable(error))
        if self._hiding:
            chunk = self._hiding.feed(chunk)
        if self._ends:
            self._ends.feed(chunk)
        stream = self._stream
        if not stream:
            return _send(chunk)
        if chunk:
            if self._received.chunks is not None:
                self._received.chunks.append(chunk)
            try:
                chunk = stream.feed(chunk)
            except Exception as error:
                return self._abort_after_fault(error)
            if stream.given_up:
                return _send(chunk) + self._leave(End.BROKEN, "toolmend ended the reply with an error")
        if chunk:
            self._last_sent = now
            return [SendData(chunk)]
        return self.wait() if now - self._last_sent > KEEP_ALIVE_SECONDS else []

    def wait(self) -> list[Command]:
        """Time has passed with nothing to send. A client that has got its head may be due a sign of life."""
        now = self._clock()
        if not self._head_sent or now - self._last_sent <= KEEP_ALIVE_SECONDS:
            return []
        self._last_sent = now
        own = self._stream.keep_alive() if self._stream else b""
        data = own or self._keep_alive
        return [KeepAlive(data)] if data else []

    def end(self, how: End = End.COMPLETE, cause: str = STOPPED) -> list[Command]:
        """The attempt is over; `head` may not have come. Only the first call counts."""
        if self._ended:
            return []
        self._ended = True
        if how is End.UNREADABLE:
            self._received.failure = cause
        if how is End.ABANDONED:
            if self._stream:
                self._stream.close()  # This completes the report.
            self._read_ends(how)
            return []
        if self._held is None:
            return self._end_streamed(how, cause)
        commands = self._end_held(how, cause)
        if commands and isinstance(commands[0], SendHead):
            self._note_status(commands[0].status)
        return commands

    def _note_status(self, status: int) -> None:
        """Only the error that the client gets is a failure: another request may have got round an earlier one."""
        report = self._exchange.report
        report.status = status
        if status in self._errors:
            note_error_status(report, status, self._errors[status])

    def _read_ends(self, how: End) -> None:
        """Once an attempt's stream has ended, and before the next attempt begins."""
        ends = self._ends
        self._ends = None
        if not ends:
            return
        report = self._exchange.report
        try:
            protocol = PROTOCOLS[report.protocol]
            ends.count_tokens(report.attempts[-1], protocol)
            if how is not End.COMPLETE or self._continuing:
                return
            ends.note_if_blank(report)
            if not self._exchange.reads_reply:
                ends.note_failure(report, protocol, self._headers.get("content-type", ""))
        except Exception as error:
            report.failed("the reply was not checked", error)

    def _leave(self, how: End, cause: str) -> list[Command]:
        """End in mid-body. The rest of a later attempt is only ignored, since the reply can do without it."""
        if self._continuing:
            self._held = []
            self._status = 0
            self._received.failure = cause
            return _send(self._last_bytes(how, cause))
        return self.end(how, cause)

    def _abort_after_fault(self, error: Exception) -> list[Command]:
        """A stream fails open by itself. If it raises, even that has failed."""
        self._ended = True
        self._stream = None
        self._exchange.report.failed("the reply was broken off", error)
        return [Abort(cause_of(error), after_fault=True)]

    def _end_streamed(self, how: End, cause: str) -> list[Command]:
        try:
            commands = _send(self._last_bytes(how, cause))
        except Exception as error:
            return self._abort_after_fault(error)
        if self._stream and not self._continuing and self._exchange.keeps_back:
            self._keep_alive = self._stream.keep_alive()
        if how is End.COMPLETE or self._continuing:
            return commands + self._carry_on()
        return [*commands, Abort(cause)]

    def _last_bytes(self, how: End, cause: str) -> bytes:
        rest = self._hiding.close() if self._hiding else b""
        if self._ends:
            self._ends.feed(rest)
        if self._stream:
            if rest and self._received.chunks is not None:
                self._received.chunks.append(rest)
            rest = _finish(self._stream, rest, how, cause)
        self._read_ends(how)
        return rest

    def _carry_on(self) -> list[Command]:
        """After an attempt, when the client's reply has begun."""
        if not self._exchange.keeps_back:
            return []
        self._continuing = True
        return self._ask_again() or self._last_part(self._exchange.withheld())

    def _last_part(self, rest: bytes) -> list[Command]:
        if not self._unsent:
            return _send(rest)
        head, *begun = self._unsent
        assert isinstance(head, SendHead)
        body = b"".join(each.data for each in begun if isinstance(each, SendData)) + rest
        head.changes |= _framing_for(body)
        return [head, *_send(body)]

    def _ask_again(self) -> list[Command]:
        body = self._exchange.next_request()
        if body is None:
            return []
        self._new_attempt()
        return [AskAgain(body)]

    def _end_held(self, how: End, cause: str) -> list[Command]:
        if how is End.BROKEN or not self._status:
            if self._continuing:
                return self._carry_on()
            if not self._fallback:
                return [Abort(cause)]
            return self._ask_again() or self._fallback
        head, body = self._mend_whole(how, cause)
        if self._continuing:
            part = _send(body) if self._stream else []
            if not self._unsent:
                return part + self._carry_on()
            self._unsent += part
            return self._carry_on()
        if self._exchange.keeps_back:
            self._unsent = [head, *_send(body)]
            return self._carry_on()
        if head.status < 300 or self._stream or self._supersedes or not self._fallback:
            self._fallback = [head, *_send(body)]
        return self._ask_again() or self._fallback

    def _mend_whole(self, how: End, cause: str) -> tuple[SendHead, bytes]:
        """A body that needs no repair goes on as it came, even compressed."""
        head = SendHead(self._status, self._headers, {})
        original = b"".join(self._held or ())
        encoding = self._headers.get("content-encoding", "")
        try:
            plain = decompress(original, encoding, LARGEST_DECODED) if encoding else original
        except (LimitExceeded, ValueError) as error:
            if not self._exchange.content_type:
                self._passed_unrepaired(str(error), unreadable_kind(error))
                return head, original
            plain = b""  # The client could not read the upstream's protocol.
            how = End.UNREADABLE
            cause = self._received.failure = f"the reply could not be decompressed: {error}"
        if self._keep:
            self._received.chunks = [plain] if how is End.COMPLETE else []
        if head.status == 200:
            self._ends = ReplyEnds()
            self._ends.feed(plain)
        body = self._mend_body(head, plain, how, cause)
        self._read_ends(how)
        if body == plain and not self._exchange.keeps_back:
            return head, original
        head.changes |= _framing_for(body)
        return head, body

    def _mend_body(self, head: SendHead, body: bytes, how: End, cause: str) -> bytes:
        """`head` is changed to fit the body that is returned."""
        exchange = self._exchange
        content_type = self._headers.get("content-type", "")
        if head.status >= 400 and (within := exchange.reply_within(body)):
            content_type, body = within
            head.status = 200
            head.changes["content-type"] = content_type
        if head.status >= 400:
            self._errors.setdefault(head.status, body)
            headers = {name.lower(): value for name, value in head.headers.items()}
            error = exchange.mend_error(head.status, headers, body)
            head.changes |= error.headers
            self._supersedes = error.supersedes
            return error.body
        stream = self._stream = self._open_stream(head.status, content_type)
        if not stream:
            return body
        try:
            mended = _finish(stream, body, how, cause)
        except Exception as error:
            exchange.report.failed("the reply was withheld", error)
            head.status = 502
            return b""
        head.changes |= self._translated_type()
        if stream.given_up:
            chosen = exchange.failed_with if isinstance(exchange, ChoosesStatus) else None
            head.status = chosen or 502
        return mended

    def _open_stream(self, status: int, content_type: str) -> LiveStream | None:
        if status != 200:
            return None
        try:
            return self._exchange.reply_stream(content_type)
        except Exception as error:
            self._exchange.report.failed("the reply passed unrepaired", error)
            return None

    def _translated_type(self) -> dict[str, str]:
        content_type = self._exchange.content_type
        return {"content-type": content_type} if content_type else {}

    def _passed_unrepaired(self, cause: str, kind: Kind) -> None:
        self._exchange.report.error(f"the reply passed unrepaired: {cause}", kind)


def unreadable_kind(error: Exception) -> Kind:
    """For what `decompress` raises."""
    return Kind.LIMIT if isinstance(error, LimitExceeded) else Kind.UNREADABLE_BODY


def _finish(stream: LiveStream, last_chunk: bytes, how: End, cause: str) -> bytes:
    out = stream.feed(last_chunk) if last_chunk else b""
    if how is End.UNREADABLE:
        return out + stream.abort(cause)
    if how is End.BROKEN:
        return out + stream.break_off(cause)
    return out + stream.close()


def _framing_for(body: bytes) -> dict[str, str | None]:
    return {"content-encoding": None, "transfer-encoding": None, "content-length": str(len(body))}


def _send(data: bytes) -> list[Command]:
    return [SendData(data)] if data else []


def _undecodable(error: Exception) -> str:
    cause = str(error) if isinstance(error, ValueError) else cause_of(error)
    return f"the reply could not be decompressed: {cause}"


def _refuse(chunk: bytes) -> bytes:
    raise ValueError("its content encoding is unknown")
