"""One LLM exchange as mitmproxy sees it: live, replayed by a client or a server, or read from a file."""

from copy import copy
from dataclasses import replace

from mitmproxy import http
from mitmproxy.net.http.status_codes import RESPONSES

from toolmend.bridge.exchange import GatewayExchange, Refused, cross
from toolmend.calls import LimitExceeded
from toolmend.mend.exchange import Exchange
from toolmend.mend.interfaces import ExchangeLike
from toolmend.mend.mender import Mender
from toolmend.mend.refusals import HINT_HEADER
from toolmend.proxy.decoding import decoded
from toolmend.proxy.endpoints import is_for_the_proxy
from toolmend.proxy.flows.recording import REPORT_KEY, Outcome, Recording, UnknownRecording
from toolmend.proxy.flows.redaction import credentials_of, redact_originals
from toolmend.proxy.gateway.quoted_keys import QuotedKey
from toolmend.proxy.headers import plain_headers, pretty_host
from toolmend.proxy.messages import LARGEST_DECODED, set_body
from toolmend.proxy.relay import STOPPED, Relay, start_relay
from toolmend.proxy.reporting.marking import mark
from toolmend.report import Report

CONNECTION_BROKE = "the connection broke before the reply was complete"


class Traffic:
    """With `keep`, the flow holds both the repaired bodies and the original ones, from its request on."""

    def __init__(
        self, exchange: ExchangeLike, original: bytes, saved: Recording | None, observing: bool, keep: bool
    ) -> None:
        self.exchange = exchange
        self.relay: Relay | None = None
        self._observing, self._keep = observing, keep
        self._recording = saved or Recording(original)
        self._quoted_key: QuotedKey | None = None

    @classmethod
    def begin(
        cls, flow: http.HTTPFlow, mender: Mender, *, observing: bool = False, keep: bool = False
    ) -> "Traffic | None":
        """Mend the flow's request. A flow that was mended before starts again from its original.

        Raises UnknownRecording if it cannot.
        """
        request, saved = flow.request, Recording.of(flow)
        if not flow.live and not saved and is_for_the_proxy(flow):
            return None  # The proxy answered it, and no model did.
        headers = plain_headers(request)
        path, host = request.path, pretty_host(request, headers)
        url, current = f"//[{host}]{path}" if ":" in host else f"//{host}{path}", request.raw_content or b""
        try:
            if "content-encoding" in headers:
                current = decoded(request, mender.provider_for(host).largest_request)
        except (LimitExceeded, ValueError) as error:
            if not (unread := mender.exchange(url, b"{}")):
                return None
            unread.report.error(f"the request passed unrepaired: {error}")
            return cls(unread, b"", None, observing, False)
        # AWS Signature Version 4 covers the body and some headers.
        signed = headers.get("authorization", "").startswith("AWS4-") or "x-amz-signature=" in path.lower()
        exchange = _as_before(saved, mender, url, signed) if saved else mender.exchange(url, current, signed=signed)
        if not exchange:
            return None
        if not observing and not signed:
            if exchange.request != current:
                request.content = exchange.request
            if exchange.mends_reply and headers.get("accept-encoding") != "identity":
                request.headers["accept-encoding"] = "identity"
        recording = saved or Recording(current, provider=mender.forced)
        if saved and not flow.response:
            recording = Recording(saved.request, gateway_path=saved.gateway_path, provider=saved.provider)
        traffic = cls(exchange, recording.request, recording, observing, keep or saved is not None)
        traffic.record(flow)
        return traffic

    @classmethod
    def through_gateway(cls, crossing: ExchangeLike, path: str, original: bytes, *, keep: bool) -> "Traffic":
        """For a flow that the gateway has addressed to its upstream. `path` and `original` are the client's."""
        rules = crossing.report.provider
        forced = rules if isinstance(crossing, GatewayExchange) and rules != crossing.upstream.provider else ""
        return cls(crossing, original, Recording(original, gateway_path=path, provider=forced), False, keep)

    @property
    def unfinished(self) -> bool:
        """Whether the connection ended before the reply did."""
        return self._recording.ending != "whole"

    def record(self, flow: http.HTTPFlow) -> None:
        """Put the originals so far in the flow, which may be saved at any moment."""
        if self._keep:
            self._recording.save(flow)

    def response_started(self, flow: http.HTTPFlow) -> None:
        assert flow.response
        response = flow.response
        if response.raw_content is not None or not flow.live:
            return  # It comes from a file, and mitmproxy does not stream those.
        hiding = None
        if key := self._key(flow):
            key.secrets.hide_around_body(response)
            if response.status_code != 200:
                return
            hiding = key.in_stream()
        if self._is_held_whole(response.status_code, headers := plain_headers(response)):
            return
        content_type = headers.get("content-type", "")
        relay = self.relay = start_relay(flow, self.exchange, observing=self._observing, keep=self._keep, hiding=hiding)
        if relay and self._keep:
            chunks = relay.received if relay.mends else None
            self._recording = replace(self._recording, reply=chunks, content_type=content_type, ending="abandoned")
            self.record(flow)

    def end(self, flow: http.HTTPFlow) -> None:
        self._hide_key(flow)
        if flow.error and CONNECTION_BROKE not in self.exchange.report.errors:
            self.exchange.report.error(CONNECTION_BROKE)
        if relay := self.relay:
            relay.break_off()
            if self._keep and flow.response:
                flow.response.raw_content = b"".join(relay.sent)
                ending: Outcome = "broken" if relay.cut_short else "abandoned" if flow.error else "whole"
                self._recording = replace(self._recording, ending=ending, failure=relay.failure)
        elif flow.response and flow.response.raw_content is not None:
            self._mend_stored(flow.response)
        report = self.exchange.report
        if self._quoted_key and self._quoted_key.found:
            report.warn("the upstream quoted the key, which was replaced by REDACTED")
        if report.has_notes and (credentials := credentials_of(flow.request)):
            report.rewrite(credentials.hide_text)
        self.record(flow)
        if self._keep and self._recording.gateway_path:
            redact_originals(flow)  # The gateway is about to take its key off the flow.

    def _key(self, flow: http.HTTPFlow) -> QuotedKey | None:
        """The gateway's key, which the client must not learn. Any other is the client's own."""
        if not self._quoted_key and flow.live and isinstance(self.exchange, GatewayExchange):
            self._quoted_key = QuotedKey(self.exchange, flow.request, self._recording.request)
        return self._quoted_key

    def _hide_key(self, flow: http.HTTPFlow) -> None:
        if not (key := self._key(flow)):
            return
        if flow.error:
            flow.error.msg = key.secrets.hide_text(flow.error.msg)
        if response := flow.response:
            key.secrets.hide_around_body(response)
            if not self.relay and response.raw_content is not None:
                key.hide_in_body(response)

    def _is_held_whole(self, status: int, headers: dict[str, str]) -> bool:
        """An error, a redirect or a document is. Its headers wait for its body, so its status can still change."""
        is_document = "json" in headers.get("content-type", "") and "content-length" in headers
        return is_document or status >= 300 or self.exchange.content_type == "application/json"

    def _mend_stored(self, response: http.Response) -> None:
        recording, current = self._recording, response.raw_content or b""
        status = recording.status or response.status_code
        if recording.gateway_path and 300 <= status < 400:
            self._recording = replace(recording, status=status)
            return  # The gateway puts its own error in place of a redirect.
        ours = plain_headers(response)
        if not self._keep and status == 200 and self._is_plain(ours, current):
            return
        chunks, failure = [current], ""
        try:
            if "content-encoding" in ours:
                chunks = [current := decoded(response, LARGEST_DECODED)]
        except (LimitExceeded, ValueError) as error:
            if not self.exchange.content_type:
                self.exchange.report.error(f"the reply passed unrepaired: {error}")
                return
            # The client could not read the upstream's protocol.
            chunks, failure = [], f"the reply could not be decompressed: {error}"
        upstream = dict(ours)
        if recording.content_type is not None:
            upstream["content-type"] = recording.content_type
        if recording.reply is None:
            recording = self._recording = replace(
                recording,
                reply=chunks,
                status=status if self._is_held_whole(response.status_code, ours) else None,
                content_type=upstream.get("content-type"),
                failure=failure,
            )
        else:
            upstream.pop(HINT_HEADER, None)
        body, added, given_up = self._mend(status, upstream, recording)
        if self._observing:
            return
        if (headers := upstream | added) != ours:
            response.headers.pop(HINT_HEADER, None)
            response.headers.update(
                {name: headers[name] for name in ("content-type", HINT_HEADER, *added) if name in headers}
            )
        if given_up:
            status = (self.exchange.failed_with if isinstance(self.exchange, GatewayExchange) else None) or 502
        if recording.status and status != response.status_code:
            response.status_code, response.reason = status, RESPONSES.get(status, "")
        if body != current:
            set_body(response, body)

    def _is_plain(self, headers: dict[str, str], body: bytes) -> bool:
        is_json = headers.get("content-type", "").startswith("application/json")
        return is_json and isinstance(self.exchange, Exchange) and self.exchange.is_plain(body)

    def _mend(self, status: int, headers: dict[str, str], recording: Recording) -> tuple[bytes, dict[str, str], bool]:
        """The client's body, the headers that it needs, and whether a reply has been turned into an error."""
        exchange, chunks = self.exchange, recording.reply or []
        if status >= 400:
            error = exchange.mend_error(status, headers, b"".join(chunks))
            return error.body, dict(error.headers), False
        if status != 200 or not (stream := exchange.reply_stream(headers.get("content-type", ""))):
            return b"".join(chunks), {}, False
        body = b"".join(map(stream.feed, chunks))
        if recording.failure:
            body += stream.abort(recording.failure)
        last = stream.break_off(STOPPED) if recording.ending == "broken" else stream.close()
        if recording.ending != "abandoned":
            body += last
        return body, {"content-type": exchange.content_type} if exchange.content_type else {}, stream.given_up


def mend_again(flow: http.HTTPFlow, mender: Mender) -> Report | None:
    """Mend a saved flow in place, from its originals. None means that it is no LLM exchange."""
    if flow.request.method != "POST" or not (traffic := Traffic.begin(flow, mender, keep=True)):
        return None
    traffic.end(flow)
    return reported(flow, traffic.exchange.report)


def reported(flow: http.HTTPFlow, report: Report) -> Report:
    """Put a saved flow's new report in place of its old one."""
    mark(flow, plain := report.to_json(), flow.metadata.get(REPORT_KEY))
    flow.metadata[REPORT_KEY] = plain
    return report


def _as_before(saved: Recording, mender: Mender, url: str, signed: bool) -> ExchangeLike | None:
    """By the way that the request came, and with the provider that was chosen then unless one is chosen now."""
    is_loaded = saved.provider in mender.book.providers
    if is_loaded and not mender.forced:
        mender = copy(mender)
        mender.forced = saved.provider
    exchange: ExchangeLike | None
    if not saved.gateway_path:
        exchange = mender.exchange(url, saved.request, signed=signed)
    else:
        try:
            exchange = cross(mender, saved.gateway_path, saved.request, sent_to=url)
        except (Refused, ValueError) as error:
            raise UnknownRecording(f"the gateway no longer takes its request: {error}") from None
    if exchange and saved.provider and not is_loaded:
        exchange.report.warn(f"it was recorded with the rules of '{saved.provider}', which are not loaded")
    return exchange
