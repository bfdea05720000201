"""Carry one reply through mitmproxy's stream callback, which must never raise and never return empty bytes."""

import time
from collections.abc import Callable

from mitmproxy import http

from toolmend.mend.interfaces import ExchangeLike, LiveStream
from toolmend.proxy.decoding import decoder_for, is_identity
from toolmend.proxy.hiding import Hiding
from toolmend.report import cause_of
from toolmend.wire.framing import COMMENT

KEEP_ALIVE = COMMENT
KEEP_ALIVE_SECONDS = 10.0
STOPPED = "the upstream stopped before its reply was complete"


class Relay:
    """With `keep`, `received` and `sent` collect the decoded body as it came and as it went on.

    `cut_short` says that the upstream stopped in mid-reply, and `failure` why the rest of it cannot be read.
    `hiding` takes secrets out of the decoded body, before it is mended or kept.
    """

    def __init__(
        self,
        stream: LiveStream | None,
        decode: Callable[[bytes], bytes] = bytes,
        *,
        observing: bool = False,
        keep: bool = False,
        hiding: Hiding | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._stream, self._decode, self._observing, self._keep = stream, decode, observing, keep
        self._clock = clock
        self._hiding = hiding
        self.last_heard = self._last_sent = clock()
        self.mends, self.cut_short, self.failure = stream is not None, False, ""
        self.received: list[bytes] = []
        self.sent: list[bytes] = []

    def __call__(self, chunk: bytes) -> list[bytes]:
        stream = self._stream
        now = self.last_heard = self._clock()
        out = self._mend(stream, chunk) if stream else self._hidden(chunk)
        if self._observing:
            out = chunk
        if out:
            if self._keep:
                self.sent.append(out)
        elif not (now - self._last_sent > KEEP_ALIVE_SECONDS and chunk and stream and (out := stream.keep_alive())):
            return []
        self._last_sent = now
        return [out]

    @property
    def holding(self) -> bool:
        return bool(self._stream and not self._observing and self._stream.holding)

    @property
    def given_up(self) -> bool:
        """Whether the client has had its error, so that the rest of the reply is of no use."""
        return bool(self._stream and not self._observing and (self.failure or self._stream.given_up))

    def upstream_stopped(self) -> bytes:
        """What the client is still owed: the text that was held, and an error."""
        self.cut_short = True
        out = self._hidden(b"")
        if self._stream:
            out = self._feed(self._stream, out) + self._stream.break_off(STOPPED)
        if self._observing:
            return b""
        if self._keep and out:
            self.sent.append(out)
        return out

    def break_off(self) -> None:
        """The connection is gone. Closing the stream completes its report."""
        if self._stream:
            self._stream.close()

    def _mend(self, stream: LiveStream, chunk: bytes) -> bytes:
        if self.failure:
            return stream.close()
        if not chunk:
            return self._feed(stream, self._hidden(b"")) + stream.close()
        try:
            plain = self._decode(chunk)
        except Exception as error:
            cause = str(error) if isinstance(error, ValueError) else cause_of(error)
            self.failure = f"the reply could not be decompressed: {cause}"
            return self._feed(stream, self._hidden(b"")) + stream.abort(self.failure)
        return self._feed(stream, self._hidden(plain)) if plain else b""

    def _hidden(self, plain: bytes) -> bytes:
        """Empty bytes stand for the end of the body."""
        if not self._hiding:
            return plain
        return self._hiding.feed(plain) if plain else self._hiding.close()

    def _feed(self, stream: LiveStream, plain: bytes) -> bytes:
        if not plain:
            return b""
        if self._keep:
            self.received.append(plain)
        return stream.feed(plain)


def start_relay(
    flow: http.HTTPFlow, exchange: ExchangeLike, *, observing: bool, keep: bool, hiding: Hiding | None = None
) -> Relay | None:
    """Stream the flow's response through the exchange, and fit its headers to a body that may change.

    None means that the reply is to be mended whole.
    """
    assert flow.response
    if exchange.content_type == "application/json":
        return None  # Its status is known only once it has been translated.
    headers = flow.response.headers
    stream = exchange.reply_stream(headers.get("content-type", "")) if flow.response.status_code == 200 else None
    decode = decoder_for(encoding := headers.get("content-encoding", ""))
    if stream and not decode and exchange.content_type:
        decode = _refuse  # The client could not read the upstream's protocol.
    elif hiding and not is_identity(encoding) and not (stream and decode):
        return None  # Only then can it be searched, or refused.
    elif stream and not decode:
        exchange.report.error(f"the reply passed unrepaired: its content encoding {encoding[:40]!r} is unknown")
        stream = None
    if (stream or hiding) and not observing:
        headers.pop("content-length", None)
        headers.pop("content-encoding", None)
        if exchange.content_type:
            headers["content-type"] = exchange.content_type
    # A body that only the connection's close ends would make a broken upstream look like a clean end.
    is_open_ended = "content-length" not in headers and flow.response.status_code == 200
    if is_open_ended and not observing and flow.request.http_version == "HTTP/1.1":
        headers["transfer-encoding"] = "chunked"
        if flow.response.is_http10:  # It has no chunks, and strict clients know that.
            flow.response.http_version, headers["connection"] = "HTTP/1.1", "close"
    relay = flow.response.stream = Relay(stream, decode or bytes, observing=observing, keep=keep, hiding=hiding)
    return relay


def _refuse(chunk: bytes) -> bytes:
    raise ValueError("its content encoding is unknown")
