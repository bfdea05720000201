"""One LLM exchange as mitmproxy sees it: live, replayed by a client or a server, or read from a file."""

from mitmproxy import http

from toolmend.mend.mender import Mender
from toolmend.mend.shapes import Mending
from toolmend.proxy.recording import Recording
from toolmend.proxy.relay import Relay, start_relay


class Traffic:
    """With `keep`, the flow ends up holding both the repaired bodies and the original ones."""

    def __init__(
        self, exchange: Mending, original: bytes, saved: Recording | None, observing: bool, keep: bool
    ) -> None:
        self.exchange = exchange
        self.relay: Relay | None = None
        self._original, self._saved, self._observing, self._keep = original, saved, observing, keep

    @classmethod
    def begin(
        cls, flow: http.HTTPFlow, mender: Mender, *, observing: bool = False, keep: bool = False
    ) -> "Traffic | None":
        """Mend the flow's request. A flow that was mended before starts again from its original."""
        request, saved = flow.request, Recording.of(flow)
        current = request.get_content(strict=False) or b""
        original, signed = saved.request if saved else current, _is_signed(request)
        host = f"[{request.pretty_host}]" if ":" in request.pretty_host else request.pretty_host
        if not (exchange := mender.exchange(f"//{host}{request.path}", original, signed=signed)):
            return None
        if not observing and not signed:
            if exchange.request != current:
                request.content = exchange.request
            if exchange.mends_reply:
                request.headers["accept-encoding"] = "identity"
        return cls(exchange, original, saved if flow.response else None, observing, keep or saved is not None)

    @classmethod
    def through_gateway(cls, crossing: Mending, path: str, original: bytes, *, keep: bool) -> "Traffic":
        """For a flow that the gateway has addressed to its upstream. `path` and `original` are the client's."""
        return cls(crossing, original, None, False, keep)

    def response_started(self, flow: http.HTTPFlow) -> None:
        assert flow.response
        response = flow.response
        if response.raw_content is not None:
            return  # It comes from a file, and mitmproxy does not stream those.
        if response.status_code >= 400:
            return  # An error is mended whole.
        is_document = "json" in response.headers.get("content-type", "") and "content-length" in response.headers
        if self._keep or not is_document:
            self.relay = start_relay(flow, self.exchange, observing=self._observing, keep=self._keep)

    def end(self, flow: http.HTTPFlow) -> None:
        received = None
        if self.relay:
            self.relay.break_off()
            received = self.relay.received or None
            if self._keep and flow.response:
                flow.response.raw_content = b"".join(self.relay.sent)
        elif flow.response and flow.response.raw_content is not None:
            received = self._mend_stored(flow.response)
        if self._keep:
            Recording(self._original, received).save(flow)

    def _mend_stored(self, response: http.Response) -> list[bytes]:
        current = response.get_content(strict=False) or b""
        chunks = self._saved.reply if self._saved and self._saved.reply is not None else [current]
        stream = (
            self.exchange.reply_stream(response.headers.get("content-type", ""))
            if response.status_code == 200
            else None
        )
        body = b"".join([*map(stream.feed, chunks), stream.close()] if stream else chunks)
        if response.status_code >= 400:
            headers = {name.lower(): value for name, value in response.headers.items()}
            error = self.exchange.mend_error(response.status_code, headers, body)
            body = error.body
            response.headers.update({} if self._observing else error.headers)
        elif stream and (content_type := self.exchange.content_type):
            response.headers["content-type"] = content_type
        if body != current and not self._observing:
            response.content = body
        return chunks


def _is_signed(request: http.Request) -> bool:
    """AWS Signature Version 4 covers the body and some headers."""
    return request.headers.get("authorization", "").startswith("AWS4-") or "x-amz-signature=" in request.path.lower()
