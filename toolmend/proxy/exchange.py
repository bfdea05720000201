"""One LLM exchange as mitmproxy sees it: live, replayed by a client or a server, or read from a file."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from mitmproxy import http

from toolmend.bridge.exchange import GatewayExchange
from toolmend.bridge.rerouting import rerouted
from toolmend.calls import LimitExceeded
from toolmend.mend.commands import Abort, AskAgain, Command, SendHead
from toolmend.mend.driver import Driver, is_held_whole
from toolmend.mend.failures import note_lost_connection
from toolmend.mend.interfaces import Attempting
from toolmend.mend.mender import Mender
from toolmend.mend.observe import ObservingDriver
from toolmend.mend.retry.attempts import Attempts
from toolmend.mend.signing import Signature
from toolmend.mend.stages import End
from toolmend.mend.upstream_reply import unreadable_kind
from toolmend.proxy.endpoints import is_for_the_proxy
from toolmend.proxy.gateway.quoted_keys import QuotedKey
from toolmend.proxy.messages import change_headers, copy_of, decoded, hide_in_head, send_in_chunks, signature_of
from toolmend.proxy.recordings import stored
from toolmend.proxy.recordings.recording import REPORT_KEY, Recording
from toolmend.proxy.recordings.redaction import credentials_of, redact_originals
from toolmend.proxy.relay import Relay
from toolmend.proxy.reporting.publisher import mark
from toolmend.report import Kind, Report


class FlowExchange:
    """Hands a flow's reply to a driver, and carries out its commands on the flow.

    With `keep`, the flow holds both the repaired bodies and the original ones, from its request on.
    """

    def __init__(self, exchange: Attempting, recording: Recording, *, observing: bool, keep: bool) -> None:
        self.exchange = exchange
        self.relay: Relay | None = None
        self._recording = recording
        self._observing = observing
        self._keep = keep
        self._upstream_stopped = False
        self._broke_later = False
        self._mended = False
        self._driver: Driver | None = None
        self._sent: http.Request | None = None  # As it left, once a live upstream has answered it.
        self._quoted_key: QuotedKey | None = None
        self._signature: Signature | None = None
        # Set if the request is signed and needs a repair. It must be awaited before the request leaves.
        self.signing: Callable[[], Awaitable[None]] | None = None

    @property
    def report(self) -> Report:
        return self.exchange.report

    @classmethod
    def begin(
        cls, flow: http.HTTPFlow, mender: Mender, *, observing: bool = False, keep: bool = False
    ) -> "FlowExchange | None":
        """Mend the flow's request. A flow that was mended before starts again from its original.

        Raises UnknownRecording if it cannot.
        """
        request = flow.request
        saved = Recording.of(flow)
        if not flow.live and not saved and is_for_the_proxy(flow):
            return None  # The proxy answered it, and no model did.
        host = request.pretty_host
        path = request.path
        url = f"//[{host}]:{request.port}{path}" if ":" in host else f"//{host}:{request.port}{path}"
        if flow.response or not flow.live:
            mender = stored.as_recorded(mender, saved or Recording.begin(b""))
        body = request.raw_content or b""
        try:
            if "content-encoding" in request.headers:
                body = decoded(request, mender.provider_for(host).largest_request)
        except (LimitExceeded, ValueError) as error:
            unread = mender.attempts(url, b"{}", signed=True)
            if not unread:
                return None
            unread.report.error(f"the request passed unrepaired: {error}", unreadable_kind(error))
            return cls(unread, Recording.begin(b""), observing=observing, keep=False)
        signature = signature_of(flow)
        is_leaving = flow.live and not flow.response and not observing
        # A saved flow shows whether it was signed again: only then was anything sent but the client's own request.
        was_signed_again = saved is not None and bool(saved.later or saved.first.request != body)
        frozen = signature is not None and not (is_leaving or was_signed_again)
        mend = partial(stored.as_before, saved, mender, url) if saved else partial(mender.attempts, url, body)
        exchange = mend(signed=frozen)
        if not exchange:
            return None
        rules = exchange.report.provider
        is_by_address = not mender.forced and rules == mender.by_address(url).name
        recording = saved or Recording.begin(body, provider="" if is_by_address else rules)
        if saved and not flow.response:
            ways = {"gateway_path": saved.gateway_path, "rerouted_from": saved.rerouted_from}
            recording = Recording.begin(saved.first.request, provider=saved.provider, **ways)
        may_reroute = flow.live and not (flow.response or saved or signature)
        if may_reroute and (other := rerouted(mender, url, body, exchange.report, observing=observing)):
            exchange = other
            recording = replace(recording, rerouted_from=path)
            request.path = other.target
            other.move_key(request.headers)
        recording = replace(recording, learned=exchange.learned)
        begun = cls(exchange, recording, observing=observing, keep=keep or saved is not None)
        if signature and is_leaving:
            begun._signature = signature
            if exchange.request != body:
                begun.signing = partial(begun._sign, flow, body, mend)
        elif not observing and not frozen:
            begun._put_request(request, body)
        if recording.not_signed:
            exchange.report.warn(recording.not_signed)
        begun.record(flow)
        return begun

    def _put_request(self, request: http.Request, body: bytes) -> None:
        """`body` is the one that it has now."""
        if self.exchange.request != body:
            request.content = self.exchange.request
        if self.exchange.mends_reply:
            request.headers["accept-encoding"] = "identity"

    async def _sign(self, flow: http.HTTPFlow, body: bytes, mend: Callable[..., Attempting | None]) -> None:
        assert self._signature
        request = flow.request
        if obstacle := await self._obstacle():
            self.exchange = mend(signed=True) or self.exchange
            self.report.warn(obstacle)
            self.record(flow)
        else:
            self._put_request(request, body)
            self._signature.renew(request.headers, request.raw_content or b"")

    async def _obstacle(self) -> str:
        """Why the request must not be changed, if it must not."""
        if not self._signature or self._signature.is_verified:
            return ""
        obstacle = await asyncio.to_thread(self._signature.verify)
        self._recording = replace(self._recording, not_signed=obstacle)
        return obstacle

    @classmethod
    def through_gateway(cls, exchange: GatewayExchange, path: str, original: bytes, *, keep: bool) -> "FlowExchange":
        """For a flow that the gateway has addressed to its upstream. `path` and `original` are the client's."""
        rules = exchange.report.provider
        forced = rules if rules != exchange.upstream.name else ""
        recording = Recording.begin(original, gateway_path=path, provider=forced, learned=exchange.learned)
        return cls(exchange, recording, observing=False, keep=keep)

    @property
    def unfinished(self) -> bool:
        """Whether the connection ended before the reply did."""
        return self._recording.first.ending is not End.COMPLETE or self._broke_later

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
        self._sent = copy_of(flow.request)
        hiding = None
        if key := self._key(flow):
            hide_in_head(response, key.secrets)
            if response.status_code != 200:
                return
            hiding = key.in_stream()
        driver_class = ObservingDriver if self._observing else Driver
        driver = driver_class(self.exchange, hiding=hiding, keep=self._keep)
        commands = driver.head(response.status_code, response.headers)
        if not commands:
            return
        self._driver = driver
        self.relay = response.stream = Relay(driver, keep=self._keep)
        if self._keep:
            content_type = response.headers.get("content-type", "")
            self._recording = self._recording.with_first(
                reply=driver.received[0].chunks, content_type=content_type, ending=End.ABANDONED
            )
            self.record(flow)
        change_headers(response, _head_in(commands).changes)
        if not self._observing:
            send_in_chunks(flow.request, response)

    def connection_broke(self, error: str) -> None:
        note_lost_connection(self.exchange.report, error)

    def upstream_stopped(self) -> bytes | None:
        """The last bytes of a streamed reply: the held text and an error. None if the break says all."""
        assert self.relay
        self._upstream_stopped = True
        has_had_error = self.relay.abort is not None and not self.relay.abort.after_fault
        owed = self.relay.end(End.BROKEN)
        return owed if owed or has_had_error else None

    def carry_on(self, flow: http.HTTPFlow, stall_seconds: float) -> Awaitable[None] | None:
        """When the first reply has come whole. If more requests are to be sent, await this before `end`."""
        if not self._sent or not flow.response:
            return None
        if self.relay:
            again = self.relay.next_request
        else:
            self._hide_key(flow)
            again = self._mend_stored(flow, flow.response)
        return self._send_again(flow, again, stall_seconds) if again else None

    async def _send_again(self, flow: http.HTTPFlow, again: AskAgain, stall_seconds: float) -> None:
        from toolmend.proxy.second_requests import LaterAttempts, Sending  # It needs more of mitmproxy's internals.

        assert self._sent
        assert self._driver
        if self.relay:
            self._recording = self._recording.with_first(ending=End.COMPLETE)
        sending = Sending(
            flow, self._sent, self._driver, self.report, self._key(flow), stall_seconds, self._keep, self._signature
        )
        later = LaterAttempts(sending, self.relay.sent if self.relay else None)
        self._mended = True
        commands: list[Command] = [again]
        if obstacle := await self._obstacle():
            assert isinstance(self.exchange, Attempts)  # The gateway signs nothing.
            self.exchange.withdraw(obstacle)
            commands = self._driver.decline(obstacle)
        await later.run(commands)
        self._recording = replace(self._recording, attempts=(self._recording.first, *later.attempts))

    def end(self, flow: http.HTTPFlow) -> None:
        if not self._mended:
            self._hide_key(flow)
        if flow.error:
            self.connection_broke(flow.error.msg)
        if not self._mended:
            self._end_first(flow)
        if self.relay:
            self.relay.close()
        report = self.exchange.report
        if self._quoted_key and self._quoted_key.found:
            report.warn("the upstream quoted the key, which was replaced by REDACTED", Kind.OTHER)
        if report.has_notes and (credentials := credentials_of(flow)):
            report.rewrite(credentials.hide_text)
        self.record(flow)
        if self._keep and self._recording.gateway_path:
            redact_originals(flow)  # The gateway is about to take its key off the flow.

    def _end_first(self, flow: http.HTTPFlow) -> None:
        self._sent = None  # It is too late for another request.
        if self.relay:
            self._end_streamed(flow, self.relay)
        elif flow.response and flow.response.raw_content is not None:
            self._mend_stored(flow, flow.response)

    def _key(self, flow: http.HTTPFlow) -> QuotedKey | None:
        """The gateway's key, which the client must not learn. Any other is the client's own."""
        has_key = flow.live and self._recording.gateway_path
        if has_key and not self._quoted_key and isinstance(self.exchange, GatewayExchange):
            self._quoted_key = QuotedKey(self.exchange, flow.request, self._recording.first.request)
        return self._quoted_key

    def _hide_key(self, flow: http.HTTPFlow) -> None:
        key = self._key(flow)
        if not key:
            return
        if flow.error:
            flow.error.msg = key.secrets.hide_text(flow.error.msg)
        if flow.response:
            hide_in_head(flow.response, key.secrets)
            if not self.relay and flow.response.raw_content is not None:
                key.hide_in_body(flow.response)

    def _end_streamed(self, flow: http.HTTPFlow, relay: Relay) -> None:
        relay.end(End.ABANDONED)
        if relay.abort and relay.abort.after_fault and flow.killable:
            flow.kill()  # The upstream has ended cleanly, and the client's reply must not.
        if not self._keep or not flow.response or not relay.driver:
            return
        flow.response.raw_content = b"".join(relay.sent)
        ending = End.COMPLETE
        if self._upstream_stopped:
            ending = End.BROKEN
        elif flow.error:
            ending = End.ABANDONED
        self._recording = self._recording.with_first(ending=ending, failure=relay.driver.received[0].failure)

    def _mend_stored(self, flow: http.HTTPFlow, response: http.Response) -> AskAgain | None:
        """For a reply that mitmproxy has held, or that comes from a file. Returns a request that is to follow it."""
        self._mended = True
        recording = self._recording
        status = recording.first.status or response.status_code
        if recording.gateway_path and 300 <= status < 400:
            self._recording = recording.with_first(status=status)
            self.exchange.answered(status)
            self.exchange.report.status = 502
            self.exchange.report.error(f"the provider answered with a redirect ({status})", Kind.PROVIDER_ERROR)
            return None  # The gateway puts its own error in place of a redirect.
        driver = self._driver = self._holding_driver(flow)
        commands = stored.play_first(driver, recording, response)
        status_can_change = recording.first.status is not None
        if recording.first.reply is None:
            status_can_change = is_held_whole(self.exchange, response.status_code, response.headers)
        first = driver.received[0]
        if recording.first.reply is None and first.chunks is not None:
            self._recording = recording.with_first(
                reply=first.chunks,
                status=status if status_can_change else None,
                content_type=stored.first_content_type(recording, response),
                failure=first.failure or recording.first.failure,
            )
        if self._sent and commands and isinstance(commands[-1], AskAgain):
            driver.hold = False
            return commands[-1]
        commands = stored.play_later(driver, recording, commands)
        if recording.later:
            was_left = recording.later[-1].ending is End.ABANDONED
            self._broke_later = was_left or any(isinstance(each, Abort) for each in commands)
        if not self._observing:
            stored.rewrite(response, recording, commands, status_too=status_can_change)
        self.exchange.report.status = response.status_code  # A reply that was streamed has kept the upstream's.
        return None

    def _holding_driver(self, flow: http.HTTPFlow) -> Driver:
        recording = self._recording
        driver = partial(Driver, self.exchange, keep=self._keep, obstacle=recording.not_signed)
        if self._sent:
            key = self._key(flow)
            hiding = key.in_stream() if key else None
            return driver(hold=True, hiding=hiding)
        is_whole = all(each.ending is End.COMPLETE for each in recording.attempts)
        # With the clock stopped, no keep-alive gets into the body.
        return driver(hold=is_whole, clock=lambda: 0.0)


def _head_in(commands: list[Command]) -> SendHead:
    return next(each for each in commands if isinstance(each, SendHead))


def mend_again(flow: http.HTTPFlow, mender: Mender) -> Report | None:
    """Mend a saved flow in place, from its originals. None means that it is no LLM exchange."""
    if flow.request.method != "POST":
        return None
    exchange = FlowExchange.begin(flow, mender, keep=True)
    if not exchange:
        return None
    exchange.end(flow)
    return reported(flow, exchange.report)


def reported(flow: http.HTTPFlow, report: Report) -> Report:
    """Put a saved flow's new report in place of its old one."""
    plain = report.to_json()
    mark(flow, plain, flow.metadata.get(REPORT_KEY))
    flow.metadata[REPORT_KEY] = plain
    return report
