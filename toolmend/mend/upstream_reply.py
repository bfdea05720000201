"""The reply to one upstream request, from its head to its end: decompressed, rid of secrets, and mended."""

from collections.abc import Callable, Mapping

from toolmend.calls import LimitExceeded
from toolmend.mend.commands import SendHead
from toolmend.mend.compression import LARGEST_DECODED, decoder_for, decompress, is_identity
from toolmend.mend.interfaces import Attempting
from toolmend.mend.reply_ends import ReplyEnds
from toolmend.mend.stages import BodyFilter, End, Stage
from toolmend.report import Kind, cause_of
from toolmend.wire.protocols import PROTOCOLS


class Undecodable(Exception):
    """The rest of a streamed body cannot be decompressed."""


class UpstreamReply:
    """It is held whole until `start_streaming` says otherwise. `status` is 0 until a head has come.

    With `keep`, `chunks` collects the decompressed body if that is read. `failure` says why it could not be read to its
    end. `is_retry` says that it answers a request to correct an earlier reply.
    """

    def __init__(self, exchange: Attempting, hiding: BodyFilter | None, *, keep: bool, is_retry: bool = False) -> None:
        self._exchange = exchange
        self._hiding = hiding
        self._keep = keep
        self._is_retry = is_retry
        self.status = 0
        self.headers: Mapping[str, str] = {}
        self.held: list[bytes] | None = []  # None while the body is streamed.
        self.stream: Stage | None = None
        self.chunks: list[bytes] | None = None
        self.failure = ""
        self.error_body: bytes | None = None  # Decompressed.
        self.supersedes = False  # The client should get this error, and not an earlier one.
        self.is_over = False
        self._decode: Callable[[bytes], bytes] | None = None
        self._ends: ReplyEnds | None = None  # Of a successful reply, unless it stays compressed.

    # A streamed reply

    def start_streaming(self) -> SendHead | None:
        """The head for the client, or None if the body has to be held after all."""
        encoding = self.headers.get("content-encoding", "")
        stream = self._open_stream(self.status, self._content_type)
        if not is_identity(encoding):
            self._decode = decoder_for(encoding) if stream else None
            if stream and not self._decode and self._exchange.content_type:
                self._decode = _refuse  # The client could not read the upstream's protocol.
            elif self._hiding and not self._decode:
                return None  # Only a whole body can be searched for secrets, or refused.
            elif stream and not self._decode:
                self._passed_unrepaired(f"its content encoding {encoding[:40]!r} is unknown", Kind.UNREADABLE_BODY)
                stream = None
        if self._is_retry and not stream:
            return None  # Its bytes cannot be added to the client's reply as they are.
        self.stream = stream
        self.held = None
        if self.status == 200 and (self._decode or is_identity(encoding)):
            self._ends = ReplyEnds()
        if stream and self._keep:
            self.chunks = []
        head = self._head()
        if stream or self._hiding:
            head.changes |= {name: None for name in ("content-length", "content-encoding") if name in self.headers}
            head.changes |= self._translated_type()
        return head

    def feed(self, chunk: bytes) -> bytes:
        """What the client gets for a chunk. This runs for every chunk of every stream."""
        if self._decode:
            try:
                chunk = self._decode(chunk)
            except Exception as error:
                cause = str(error) if isinstance(error, ValueError) else cause_of(error)
                raise Undecodable(f"the reply could not be decompressed: {cause}") from None
        if self._hiding:
            chunk = self._hiding.feed(chunk)
        if self._ends:
            self._ends.feed(chunk)
        if not self.stream or not chunk:
            return chunk
        if self.chunks is not None:
            self.chunks.append(chunk)
        return self.stream.feed(chunk)

    def end_stream(self, how: End, cause: str) -> bytes:
        """The last bytes for the client."""
        hiding = self._hiding
        self._hiding = self._decode = None
        rest = self.feed(hiding.close()) if hiding else b""
        if self.stream:
            rest += self.stream.end(how, cause)
        self._count(how)
        self._read_ends(how)
        return rest

    def ignore_the_rest(self, cause: str) -> None:
        """From here on it counts as a reply that never came."""
        self.held = []
        self.status = 0
        self.failure = cause

    # A whole reply

    def mend_whole(self, how: End, cause: str) -> tuple[SendHead, bytes]:
        """A body that needs no repair goes on as it came, even compressed."""
        head = self._head()
        original = b"".join(self.held or ())
        encoding = self.headers.get("content-encoding", "")
        try:
            plain = decompress(original, encoding, LARGEST_DECODED) if encoding else original
        except (LimitExceeded, ValueError) as error:
            if not self._exchange.content_type:
                self._passed_unrepaired(str(error), unreadable_kind(error))
                return head, original
            plain = b""  # The client could not read the upstream's protocol.
            how = End.UNREADABLE
            cause = self.failure = f"the reply could not be decompressed: {error}"
        if self._keep:
            self.chunks = [plain] if how is End.COMPLETE else []
        if head.status == 200:
            self._ends = ReplyEnds()
            self._ends.feed(plain)
            self._count(how)
        body = self._mend_body(head, plain, how, cause)
        self._read_ends(how)
        if body == plain and not self._exchange.keeps_back:
            return head, original
        head.changes |= framing_for(body)
        return head, body

    def as_it_came(self) -> bytes:
        """For the answer to a question, which is asked for with no compression."""
        self.chunks = [b"".join(self.held or ())]
        return self.chunks[0]

    def _mend_body(self, head: SendHead, body: bytes, how: End, cause: str) -> bytes:
        """`head` is changed to fit the body that is returned."""
        exchange = self._exchange
        content_type = self._content_type
        if head.status >= 400 and (within := exchange.reply_within(body)):
            content_type, body = within
            head.status = 200
            head.changes["content-type"] = content_type
        if head.status >= 400:
            self.error_body = body
            headers = {name.lower(): value for name, value in head.headers.items()}
            error = exchange.mend_error(head.status, headers, body)
            head.changes |= error.headers
            self.supersedes = error.supersedes
            return error.body
        stream = self.stream = self._open_stream(head.status, content_type)
        if not stream:
            return body
        try:
            mended = stream.feed(body) + stream.end(how, cause)
        except Exception as error:
            exchange.report.failed("the reply was withheld", error)
            head.status = 502
            return b""
        head.changes |= self._translated_type()
        if stream.given_up:
            head.status = exchange.failed_with or 502
        return mended

    # Both

    @property
    def _content_type(self) -> str:
        return self.headers.get("content-type", "")

    def _head(self) -> SendHead:
        return SendHead(self.status, self.headers, {**self._exchange.reply_headers})

    def _open_stream(self, status: int, content_type: str) -> Stage | None:
        if status != 200:
            return None
        try:
            return self._exchange.reply_stream(content_type)
        except Exception as error:
            self._exchange.report.failed("the reply passed unrepaired", error)
            return None

    def _count(self, how: End) -> None:
        if not self._ends:
            return
        report = self._exchange.report
        try:
            self._ends.count_tokens(report.attempts[-1], PROTOCOLS[report.protocol])
            if how is End.COMPLETE and not self._is_retry:
                self._exchange.replied(self.headers, self._ends.both)
        except Exception as error:
            report.failed("the reply was not checked", error)

    def _read_ends(self, how: End) -> None:
        """Once the body has ended, and before the next attempt begins."""
        ends = self._ends
        self._ends = None
        if not ends or how is not End.COMPLETE or self._is_retry:
            return
        report = self._exchange.report
        try:
            ends.note_if_blank(report)
            if not self._exchange.reads_reply:
                ends.note_failure(report, PROTOCOLS[report.protocol], self._content_type)
        except Exception as error:
            report.failed("the reply was not checked", error)

    def _translated_type(self) -> dict[str, str]:
        content_type = self._exchange.content_type
        return {"content-type": content_type} if content_type else {}

    def _passed_unrepaired(self, cause: str, kind: Kind) -> None:
        self._exchange.report.error(f"the reply passed unrepaired: {cause}", kind)


def unreadable_kind(error: Exception) -> Kind:
    """For what `decompress` raises."""
    return Kind.LIMIT if isinstance(error, LimitExceeded) else Kind.UNREADABLE_BODY


def framing_for(body: bytes) -> dict[str, str | None]:
    """The changes to the headers of a whole reply whose body was written anew."""
    return {"content-encoding": None, "transfer-encoding": None, "content-length": str(len(body))}


def _refuse(chunk: bytes) -> bytes:
    raise ValueError("its content encoding is unknown")
