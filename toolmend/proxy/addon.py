"""The hooks."""

import gc
import logging
import math
from collections.abc import Awaitable, Callable, Collection
from functools import wraps
from weakref import WeakKeyDictionary

from mitmproxy import ctx, http
from mitmproxy.addonmanager import Loader
from mitmproxy.proxy.layer import NextLayer
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

from toolmend.bridge.exchange import GatewayExchange
from toolmend.proxy import endpoints
from toolmend.proxy.compat import inject
from toolmend.proxy.exchange import FlowExchange
from toolmend.proxy.gateway.addon import Gateway
from toolmend.proxy.gateway.refusals import failure_report
from toolmend.proxy.launch.loop_guard import LoopGuard
from toolmend.proxy.oauth import SignIns
from toolmend.proxy.recordings.playback import Playback
from toolmend.proxy.recordings.recording import UnknownRecording, came_by
from toolmend.proxy.recordings.redaction import remember_credentials
from toolmend.proxy.recordings.saving import Saving
from toolmend.proxy.relay import Watchdog
from toolmend.proxy.reporting import unrepaired
from toolmend.proxy.reporting.publisher import Publisher
from toolmend.proxy.settings import LIST_OPTIONS, OPTIONS, Settings, SettingsError, declare
from toolmend.report import Report, printable
from toolmend.wire.protocols import protocol_for
from toolmend.wire.unrepaired import falls_back_to_http

logger = logging.getLogger(__name__)

_DEFAULTS = {
    "connection_strategy": "lazy",  # A client gets a 502, and not a dropped connection, when the upstream is down.
    "tcp_timeout": 3600,  # For a slow model.
}


def _guarded[R](
    hook: Callable[["Toolmend", http.HTTPFlow, Settings], R],
) -> Callable[["Toolmend", http.HTTPFlow], R | None]:
    """A fault in a hook is logged, and the flow goes on. mitmproxy awaits what a hook returns, if it can be awaited."""

    @wraps(hook)
    def guarded(self: "Toolmend", flow: http.HTTPFlow) -> R | None:
        self._publisher.hook_started()
        try:
            return hook(self, flow, self.settings) if self.settings else None
        except Exception as error:
            report = Report()
            report.failed("the flow passed unrepaired", error)
            try:
                self.publish(flow, report)
            except Exception:  # mitmproxy would log a traceback, whose message may quote the traffic.
                logger.warning("toolmend: %s", report.errors[0])
            return None
        finally:
            self._publisher.hook_ended(flow)

    return guarded


def _change_defaults() -> None:
    unset = [name for name in _DEFAULTS if name in ctx.options and not ctx.options.has_changed(name)]
    ctx.options.update(**{name: _DEFAULTS[name] for name in unset})


class Toolmend:
    def __init__(self) -> None:
        self.settings: Settings | None = None
        self._exchanges: WeakKeyDictionary[http.HTTPFlow, FlowExchange] = WeakKeyDictionary()
        self._saving = Saving()
        self._sign_ins = SignIns()
        self._publisher = Publisher()
        self._playback = Playback()
        self._gateway = Gateway()
        self.access = self._gateway.access
        self._watchdog = Watchdog()
        self._loop_guard = LoopGuard()

    def load(self, loader: Loader) -> None:
        declare(loader)

    def configure(self, updated: Collection[str]) -> None:
        self._saving.configure(ctx.master)
        if self.settings and not {*OPTIONS, *LIST_OPTIONS, "stream_large_bodies", "server_replay"} & set(updated):
            return
        is_first = self.settings is None
        try:
            settings = Settings.read(ctx.options)
            if is_first or {"toolmend_rules", "toolmend_upstream"} & set(updated):
                self._gateway.read_routes(settings)
            self.settings = settings
            self._saving.use_rules(settings.rules)
            self._playback.configure(settings)
        except SettingsError as error:
            # At start-up, an error in the log makes mitmproxy exit with status 1.
            logger.error("toolmend: %s", printable(str(error)))
            return
        if is_first:
            _change_defaults()  # Not in `running`: a client may connect before that.

    def running(self) -> None:
        self._saving.running()
        self._publisher.running()
        gc.freeze()  # Otherwise each full collection walks through all that was imported, and stalls every stream.

    def next_layer(self, layer: NextLayer) -> None:
        self.access.first_bytes(layer)

    def server_connect(self, data: ServerConnectionHookData) -> None:
        self._playback.server_connect(data)
        self._loop_guard.server_connect(data)

    def server_connected(self, data: ServerConnectionHookData) -> None:
        self.access.connected(data.client, data.server)
        self._loop_guard.server_connected(data)

    def server_disconnected(self, data: ServerConnectionHookData) -> None:
        self.access.disconnected(data.server)
        self._loop_guard.server_disconnected(data)

    def http_connect(self, flow: http.HTTPFlow) -> None:
        self.access.demand_token(flow)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        self.access.demand_token(flow)

    @_guarded
    def request(self, flow: http.HTTPFlow, settings: Settings) -> Awaitable[None] | None:
        request = flow.request
        if flow.live and (flow.response or flow.error):
            return None
        if flow.live and self._playback.active and not self.access.is_status_page(flow):
            if report := self._playback.request(flow, settings):
                self.publish(flow, report)
        elif flow.live and self.access.is_for_us(flow):
            return self._own_request(flow, settings)
        elif came_by(flow, "gateway"):
            self._begin(flow, settings)
        elif not (protocol := protocol_for(request.path)):
            self._other_request(flow, settings)
        elif request.method == "POST":
            return self._begin(flow, settings)
        elif protocol.has_websocket and request.headers.get("upgrade", "").lower() == "websocket":
            self._websocket(flow, settings, protocol.name)
        return None

    @_guarded
    def responseheaders(self, flow: http.HTTPFlow, settings: Settings) -> None:
        if exchange := self._exchanges.get(flow):
            exchange.response_started(flow)
            if exchange.relay:
                # mitmproxy drops a silent connection without a word, so we must come first.
                stall_seconds = min(settings.stall_seconds, 0.8 * getattr(ctx.options, "tcp_timeout", math.inf))
                self._watchdog.add(flow, exchange.relay, exchange.report, stall_seconds)
        elif not self._sign_ins.wants_reply(flow) and not self._gateway.holds_reply(flow):
            self._saving.response_started(flow)

    @_guarded
    def response(self, flow: http.HTTPFlow, settings: Settings) -> Awaitable[None] | None:
        exchange = self._exchanges.get(flow)
        if exchange and (later := exchange.carry_on(flow, settings.stall_seconds)):
            self._watchdog.discard(flow)
            return self._end_after(later, flow)
        if not settings.observing and (later := self._sign_ins.carry_on(flow)):
            return self._end_after(later, flow)
        self._end(flow, settings)
        return None

    async def _end_after(self, later: Awaitable[None], flow: http.HTTPFlow) -> None:
        try:
            await later
        finally:
            _guarded(Toolmend._end)(self, flow)

    @_guarded
    def error(self, flow: http.HTTPFlow, settings: Settings) -> Awaitable[None] | None:
        last_bytes = None
        answer = None
        exchange = self._exchanges.get(flow)
        if exchange and flow.error:
            exchange.connection_broke(flow.error.msg)
            if flow.live and not inject.client_has_left(flow):
                if exchange.relay:
                    last_bytes = exchange.upstream_stopped()
                else:
                    exchange.report.status = 502  # The gateway's, or mitmproxy's own.
                    answer = self._gateway.unreachable(flow)
        elif self._gateway.holds_reply(flow) and not inject.client_has_left(flow):
            answer = self._gateway.unreachable(flow)
        self._end(flow, settings)
        if answer:
            return inject.answer(flow, answer)
        if last_bytes is not None:
            return inject.last_bytes(flow, last_bytes)
        return None

    def done(self) -> None:
        self._saving.done()

    def publish(self, flow: http.HTTPFlow, report: Report) -> None:
        """Put the report in the flow, the log and the report file."""
        self._publisher.publish(flow, report, self.settings, keeping=self._saving.keeping)

    def _own_request(self, flow: http.HTTPFlow, settings: Settings) -> Awaitable[None] | None:
        def begin(routed: GatewayExchange, path: str, original: bytes) -> None:
            self._exchanges[flow] = FlowExchange.through_gateway(routed, path, original, keep=self._saving.keeping)
            self._exchanges[flow].record(flow)

        if endpoints.is_gateway_path(flow.request):
            remember_credentials(flow)
            return self._gateway.request(flow, settings, begin)
        if endpoints.asks_for_metrics(flow):
            flow.response = self._publisher.metrics()
        else:
            flow.response = endpoints.answer(flow.request, settings)
        return None

    def _begin(self, flow: http.HTTPFlow, settings: Settings) -> Awaitable[None] | None:
        try:
            exchange = FlowExchange.begin(
                flow, settings.rules.current(), observing=settings.observing, keep=self._saving.keeping
            )
        except UnknownRecording as error:
            file = getattr(ctx.options, "rfile", None) or ", ".join(getattr(ctx.options, "client_replay", ()))
            logger.warning("toolmend: %s", printable(f"a flow of {file or 'a file'} was left as it is: {error}"))
            return None
        if not exchange:
            return None
        self._exchanges[flow] = exchange
        return exchange.signing() if exchange.signing else None

    def _end(self, flow: http.HTTPFlow, settings: Settings) -> None:
        self._watchdog.discard(flow)
        exchange = self._exchanges.pop(flow, None)
        was_passed_on = self._gateway.holds_reply(flow)
        try:
            if exchange:
                exchange.end(flow)
                self.publish(flow, exchange.report)
            elif flow.is_replay != "response":
                report = self._sign_ins.response(flow, settings.rules.mender, observing=settings.observing)
                if report:
                    self.publish(flow, report)
        finally:
            self._gateway.end(flow)
            is_answer = not exchange and self.access.is_for_us(flow) and endpoints.is_gateway_path(flow.request)
            if is_answer:
                self._report_failure(flow, was_passed_on=was_passed_on)
            self._saving.end(flow)
        if exchange:
            streaming_seconds = exchange.relay.seconds if exchange.relay else 0.0
            self._publisher.count_exchange(flow, streaming_seconds)
        elif is_answer:
            self._publisher.count_answer(flow)

    def _report_failure(self, flow: http.HTTPFlow, *, was_passed_on: bool) -> None:
        """For a request to the gateway that led to no exchange."""
        if not flow.live or flow.is_replay == "response":
            return
        if report := failure_report(flow, was_passed_on=was_passed_on):
            self.publish(flow, report)

    def _other_request(self, flow: http.HTTPFlow, settings: Settings) -> None:
        unrepaired.notice(flow.request)
        mender = settings.rules.current()
        if report := self._sign_ins.request(flow, mender, observing=settings.observing, keep=self._saving.keeping):
            self.publish(flow, report)

    def _websocket(self, flow: http.HTTPFlow, settings: Settings, protocol: str) -> None:
        provider = settings.rules.current().provider_for(flow.request.pretty_host)
        if provider.rules().idle:
            return
        if not falls_back_to_http(flow.request.headers):
            unrepaired.say_once(f"{protocol} over WebSocket")
            return
        report = Report(provider.name, protocol)
        report.repaired("websocket", "request", "the upgrade was declined, so that the client falls back to HTTP")
        if not settings.observing:
            flow.response = endpoints.decline_websocket()
        self.publish(flow, report)
