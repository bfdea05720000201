"""One LLM exchange as mitmproxy sees it: live, replayed by a client or a server, or read from a file."""

from copy import copy
from dataclasses import replace
from http.client import responses as reason_phrases

from mitmproxy import http

from toolmend.bridge.exchange import GatewayExchange, Refused, route
from toolmend.calls import LimitExceeded
from toolmend.mend.driver import (
    CONNECTION_BROKE,
    Command,
    Driver,
    End,
    SendData,
    SendHead,
    is_held_whole,
    unreadable_kind,
)
from toolmend.mend.interfaces import ExchangeLike
from toolmend.mend.mender import Mender, is_signed
from toolmend.mend.observe import ObservingDriver
from toolmend.mend.refusals import HINT_HEADER
from toolmend.proxy.endpoints import is_for_the_proxy
from toolmend.proxy.flows.recording import REPORT_KEY, Outcome, Recording, UnknownRecording
from toolmend.proxy.flows.redaction import credentials_of, redact_originals
from toolmend.proxy.gateway.quoted_keys import QuotedKey
from toolmend.proxy.messages import body_of, change_headers, decoded, set_body
from toolmend.proxy.relay import Relay
from toolmend.proxy.reporting.publisher import mark
from toolmend.report import Kind, Report

_ENDS: dict[Outcome, End] = {"whole": End.COMPLETE, "broken": End.BROKEN, "abandoned": End.ABANDONED}
_FRAMING = ("content-length", "content-encoding", "transfer-encoding")


class Traffic:
    """Hands a flow's reply to a driver, and carries out its commands on the flow.

    With `keep`, the flow holds both the repaired bodies and the original ones, from its request on.
    """

    def __init__(self, exchange: ExchangeLike, recording: Recording, *, observing: bool, keep: bool) -> None:
        self.exchange = exchange
        self.relay: Relay | None = None
        self._recording = recording
        self._observing = observing
        self._keep = keep
        self._upstream_stopped = False
        self._quoted_key: QuotedKey | None = None

    @classmethod
    def begin(
        cls, flow: http.HTTPFlow, mender: Mender, *, observing: bool = False, keep: bool = False
    ) -> "Traffic | None":
        """Mend the flow's request. A flow that was mended before starts again from its original.

        Raises UnknownRecording if it cannot.
        """
        request = flow.request
        saved = Recording.of(flow)
        if not flow.live and not saved and is_for_the_proxy(flow):
            return None  # The proxy answered it, and no model did.
        host = request.pretty_host
        path = request.path
        url = f"//[{host}]{path}" if ":" in host else f"//{host}{path}"
        body = request.raw_content or b""
        try:
            if "content-encoding" in request.headers:
                body = decoded(request, mender.provider_for(host).largest_request)
        except (LimitExceeded, ValueError) as error:
            unread = mender.exchange(url, b"{}")
            if not unread:
                return None
            unread.report.error(f"the request passed unrepaired: {error}", unreadable_kind(error))
            return cls(unread, Recording(b""), observing=observing, keep=False)
        signed = is_signed(path, request.headers.get("authorization", ""))
        exchange = _as_before(saved, mender, url, signed) if saved else mender.exchange(url, body, signed=signed)
        if not exchange:
            return None
        if not observing and not signed:
            if exchange.request != body:
                request.content = exchange.request
            if exchange.mends_reply:
                request.headers["accept-encoding"] = "identity"
        recording = saved or Recording(body, provider=mender.forced)
        if saved and not flow.response:
            recording = Recording(saved.request, gateway_path=saved.gateway_path, provider=saved.provider)
        traffic = cls(exchange, recording, observing=observing, keep=keep or saved is not None)
        traffic.record(flow)
        return traffic

    @classmethod
    def through_gateway(cls, exchange: GatewayExchange, path: str, original: bytes, *, keep: bool) -> "Traffic":
        """For a flow that the gateway has addressed to its upstream. `path` and `original` are the client's."""
        rules = exchange.report.provider
        forced = rules if rules != exchange.upstream.provider else ""
        return cls(exchange, Recording(original, gateway_path=path, provider=forced), observing=False, keep=keep)

    @property
    def unfinished(self) -> bool:
        """Whether the connection ended before the reply did."""
        return self._recording.ending != "whole"

    def record(self, flow: http.HTTPFlow) -> None:
        """Put the originals so far in the flow, which may be saved at any moment."""
        if self._keep:
            self._recording.save(flow)

    def response_started(self, flow: http.HTTPFlow) -> None:
        """Stream the reply if the driver sends its head now. Otherwise mitmproxy holds it for `end`."""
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
        driver_class = ObservingDriver if self._observing else Driver
        driver = driver_class(self.exchange, hiding=hiding, keep=self._keep)
        commands = driver.head(response.status_code, response.headers)
        if not commands:
            return
        self.relay = response.stream = Relay(driver, keep=self._keep)
        if self._keep:
            content_type = response.headers.get("content-type", "")
            self._recording = replace(
                self._recording, reply=driver.received, content_type=content_type, ending="abandoned"
            )
            self.record(flow)
        change_headers(response, _head_in(commands).changes)
        if not self._observing:
            _send_in_chunks(flow.request, response)

    def connection_broke(self) -> None:
        if CONNECTION_BROKE not in self.exchange.report.errors:
            self.exchange.report.error(CONNECTION_BROKE, Kind.BROKEN_OFF)

    def upstream_stopped(self) -> bytes | None:
        """The last bytes of a streamed reply: the held text and an error. None if the break says all."""
        assert self.relay
        self._upstream_stopped = True
        has_had_error = self.relay.abort is not None and not self.relay.abort.after_fault
        owed = self.relay.end(End.BROKEN)
        return owed if owed or has_had_error else None

    def end(self, flow: http.HTTPFlow) -> None:
        self._hide_key(flow)
        if flow.error:
            self.connection_broke()
        if self.relay:
            self._end_streamed(flow, self.relay)
        elif flow.response and flow.response.raw_content is not None:
            self._mend_stored(flow.response)
        report = self.exchange.report
        if self._quoted_key and self._quoted_key.found:
            report.warn("the upstream quoted the key, which was replaced by REDACTED", Kind.OTHER)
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
        key = self._key(flow)
        if not key:
            return
        if flow.error:
            flow.error.msg = key.secrets.hide_text(flow.error.msg)
        if flow.response:
            key.secrets.hide_around_body(flow.response)
            if not self.relay and flow.response.raw_content is not None:
                key.hide_in_body(flow.response)

    def _end_streamed(self, flow: http.HTTPFlow, relay: Relay) -> None:
        relay.end(End.ABANDONED)
        if relay.abort and relay.abort.after_fault and flow.killable:
            flow.kill()  # The upstream has ended cleanly, and the client's reply must not.
        if not self._keep or not flow.response or not relay.driver:
            return
        flow.response.raw_content = b"".join(relay.sent)
        ending: Outcome = "whole"
        if self._upstream_stopped:
            ending = "broken"
        elif flow.error:
            ending = "abandoned"
        self._recording = replace(self._recording, ending=ending, failure=relay.driver.failure)

    def _mend_stored(self, response: http.Response) -> None:
        """For a reply that mitmproxy has held, or that comes from a file."""
        recording = self._recording
        status = recording.status or response.status_code
        if recording.gateway_path and 300 <= status < 400:
            self._recording = replace(recording, status=status)
            return  # The gateway puts its own error in place of a redirect.
        # With the clock stopped, no keep-alive gets into the body.
        driver = Driver(self.exchange, hold=recording.ending == "whole", keep=self._keep, clock=lambda: 0.0)
        commands = _play(driver, recording, response)
        status_can_change = recording.status is not None
        if recording.reply is None:
            status_can_change = is_held_whole(self.exchange, response.status_code, response.headers)
        if recording.reply is None and driver.received is not None:
            self._recording = replace(
                recording,
                reply=driver.received,
                status=status if status_can_change else None,
                content_type=_restored_headers(recording).get("content-type", response.headers.get("content-type")),
                failure=driver.failure or recording.failure,
            )
        if self._observing or not commands or not isinstance(commands[0], SendHead):
            return
        head = commands[0]
        changes = {name: value for name, value in head.changes.items() if name not in _FRAMING}
        change_headers(response, _restored_headers(recording) | changes)
        if status_can_change and head.status != response.status_code:
            response.status_code = head.status
            response.reason = reason_phrases.get(head.status, "")
        body = b"".join(each.data for each in commands if isinstance(each, SendData))
        if body != response.raw_content and body != body_of(response):
            set_body(response, body)


def _head_in(commands: list[Command]) -> SendHead:
    return next(each for each in commands if isinstance(each, SendHead))


def _send_in_chunks(request: http.Request, response: http.Response) -> None:
    """A body that only the connection's close ends would make a broken upstream look like a clean end."""
    if response.status_code != 200 or not request.is_http11 or "content-length" in response.headers:
        return
    response.headers["transfer-encoding"] = "chunked"
    if response.is_http10:  # It has no chunks, and strict clients know that.
        response.http_version = "HTTP/1.1"
        response.headers["connection"] = "close"


def _restored_headers(recording: Recording) -> dict[str, str | None]:
    """The changes that make a saved reply's headers the upstream's again."""
    changes: dict[str, str | None] = {}
    if recording.content_type is not None:
        changes["content-type"] = recording.content_type
    if recording.reply is not None:
        changes[HINT_HEADER] = None
    return changes


def _play(driver: Driver, recording: Recording, response: http.Response) -> list[Command]:
    """Tell the driver what the upstream did: as recorded, or else as the stored reply shows it."""
    chunks = [response.raw_content or b""]
    upstream = response
    if recording.reply is not None or recording.content_type is not None:
        upstream = response.copy()
        change_headers(upstream, _restored_headers(recording))
    if recording.reply is not None:
        chunks = recording.reply
        upstream.headers.pop("content-encoding", None)
    if recording.ending != "whole" and "content-length" in upstream.headers:
        upstream = upstream.copy()
        del upstream.headers["content-length"]  # Only a streamed reply is saved in part.
    commands = driver.head(recording.status or response.status_code, upstream.headers)
    for chunk in chunks:
        commands += driver.data(chunk)
    if recording.failure:
        return commands + driver.end(End.UNREADABLE, recording.failure)
    return commands + driver.end(_ENDS[recording.ending])


def mend_again(flow: http.HTTPFlow, mender: Mender) -> Report | None:
    """Mend a saved flow in place, from its originals. None means that it is no LLM exchange."""
    if flow.request.method != "POST":
        return None
    traffic = Traffic.begin(flow, mender, keep=True)
    if not traffic:
        return None
    traffic.end(flow)
    return reported(flow, traffic.exchange.report)


def reported(flow: http.HTTPFlow, report: Report) -> Report:
    """Put a saved flow's new report in place of its old one."""
    plain = report.to_json()
    mark(flow, plain, flow.metadata.get(REPORT_KEY))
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
            exchange = route(mender, saved.gateway_path, saved.request, sent_to=url)
        except (Refused, ValueError) as error:
            raise UnknownRecording(f"the gateway no longer takes its request: {error}") from None
    if exchange and saved.provider and not is_loaded:
        exchange.report.warn(f"it was recorded with the rules of '{saved.provider}', which are not loaded", Kind.OTHER)
    return exchange
