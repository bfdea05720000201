"""Carry one reply through mitmproxy's stream callback, which must never raise and never return empty bytes."""

import time
from collections.abc import Callable

from mitmproxy import http

from toolmend.mend.shapes import LiveStream, Mending
from toolmend.proxy.decoding import decoder_for
from toolmend.wire.framing import COMMENT

KEEP_ALIVE = COMMENT
KEEP_ALIVE_SECONDS = 10.0
STOPPED = "the upstream stopped before its reply was complete"


class Relay:
    """With `keep`, `received` and `sent` collect the decoded body as it came and as it went on."""

    def __init__(
        self,
        stream: LiveStream | None,
        decode: Callable[[bytes], bytes] = bytes,
        *,
        observing: bool = False,
        keep: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._stream, self._decode, self._observing, self._keep = stream, decode, observing, keep
        self._clock, self._last_sent = clock, clock()
        self._broken = self.cut_short = False
        self.received: list[bytes] = []
        self.sent: list[bytes] = []

    def __call__(self, chunk: bytes) -> list[bytes]:
        out = self._mend(chunk) if self._stream else chunk
        if self._observing:
            out = chunk
        if self._keep and out:
            self.sent.append(out)
        if not out and chunk and self._stream and self._clock() - self._last_sent > KEEP_ALIVE_SECONDS:
            out = self._stream.keep_alive()
        if out:
            self._last_sent = self._clock()
        return [out] if out else []

    def break_off(self) -> None:
        """The connection is gone. Closing the stream completes its report."""
        if self._stream:
            self._stream.close()

    def _mend(self, chunk: bytes) -> bytes:
        assert self._stream
        if not chunk or self._broken:
            return self._stream.close()
        try:
            plain = self._decode(chunk)
        except Exception as error:  # Each decompressor has errors of its own.
            self._broken = True
            return self._stream.abort(f"the reply could not be decompressed ({type(error).__name__})")
        if self._keep and plain:
            self.received.append(plain)
        return self._stream.feed(plain)


def start_relay(flow: http.HTTPFlow, exchange: Mending, *, observing: bool, keep: bool) -> Relay | None:
    """Stream the flow's response through the exchange, and fit its headers to a body that may change.

    None means that the reply is to be mended whole.
    """
    assert flow.response
    if exchange.content_type == "application/json":
        return None  # Its status is known only once it has been translated.
    headers = flow.response.headers
    stream = exchange.reply_stream(headers.get("content-type", "")) if flow.response.status_code == 200 else None
    decode = decoder_for(encoding := headers.get("content-encoding", ""))
    if stream and not decode:
        exchange.report.error(f"the reply passed unrepaired: its content encoding {encoding[:40]!r} is unknown")
        stream = None
    if stream and not observing:
        headers.pop("content-length", None)
        headers.pop("content-encoding", None)
        if exchange.content_type:
            headers["content-type"] = exchange.content_type
    # A body that only the connection's close ends would make a broken upstream look like a clean end.
    if "content-length" not in headers and flow.request.http_version == "HTTP/1.1" and flow.response.status_code == 200:
        headers["transfer-encoding"] = "chunked"
        if flow.response.is_http10:  # It has no chunks, and strict clients know that.
            flow.response.http_version, headers["connection"] = "HTTP/1.1", "close"
    relay = flow.response.stream = Relay(stream, decode or bytes, observing=observing, keep=keep)
    return relay
