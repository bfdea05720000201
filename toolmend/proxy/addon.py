"""The hooks."""

import logging
from collections.abc import Callable, Collection
from functools import wraps
from weakref import WeakKeyDictionary

from mitmproxy import ctx, http
from mitmproxy.addonmanager import Loader

from toolmend.proxy import local
from toolmend.proxy.offline import Offline
from toolmend.proxy.publishing import Publisher
from toolmend.proxy.recording import UnknownRecording
from toolmend.proxy.saving import Saving
from toolmend.proxy.settings import LIST_OPTIONS, OPTIONS, Settings, SettingsError, declare
from toolmend.proxy.signin import SignIns
from toolmend.proxy.traffic import Traffic
from toolmend.report import Report, cause_of, printable
from toolmend.wire.protocols import is_bedrock, protocol_for

logger = logging.getLogger(__name__)

_SECONDS_FOR_A_SLOW_MODEL = 3600


def _guarded(
    hook: Callable[["Toolmend", http.HTTPFlow, Settings], None],
) -> Callable[["Toolmend", http.HTTPFlow], None]:
    """A fault in a hook is logged, and the flow goes on."""

    @wraps(hook)
    def guarded(self: "Toolmend", flow: http.HTTPFlow) -> None:
        try:
            if self.settings:
                hook(self, flow, self.settings)
        except Exception as error:
            self.publish(flow, Report(errors=[f"the flow passed unrepaired: {cause_of(error)}"]))

    return guarded


class Toolmend:
    def __init__(self) -> None:
        self.settings: Settings | None = None
        self._traffic: WeakKeyDictionary[http.HTTPFlow, Traffic] = WeakKeyDictionary()
        self._saving, self._sign_ins, self._publisher, self._offline = Saving(), SignIns(), Publisher(), Offline()
        self._told_of_bedrock = False

    def load(self, loader: Loader) -> None:
        declare(loader)

    def configure(self, updated: Collection[str]) -> None:
        self._saving.configure(ctx.master)
        if self.settings and not {*OPTIONS, *LIST_OPTIONS, "stream_large_bodies"} & set(updated):
            return
        try:
            self.settings = Settings.read(ctx.options)
            self._offline.configure(self.settings)
        except SettingsError as error:
            # At start-up, an error in the log makes mitmproxy exit with status 1.
            logger.error("toolmend: %s", printable(str(error)))

    def running(self) -> None:
        self._publisher.running()
        # Connecting lazily lets a client get a 502, and not a dropped connection, when the upstream is down.
        wanted = {"connection_strategy": "lazy", "tcp_timeout": _SECONDS_FOR_A_SLOW_MODEL}
        ctx.options.update(
            **{
                name: value
                for name, value in wanted.items()
                if name in ctx.options and not ctx.options.has_changed(name)
            }
        )

    @_guarded
    def request(self, flow: http.HTTPFlow, settings: Settings) -> None:
        request = flow.request
        self._saving.request(flow)
        if flow.live and settings.replay_paths and not flow.response and not local.is_status_page(flow):
            self._offline.request(flow, settings)
        if flow.live and (flow.response or flow.error):
            return
        if flow.live and local.is_for_the_proxy(flow):
            flow.response = (
                self._publisher.metrics() if local.asks_for_metrics(flow) else local.answer(request, settings)
            )
        elif not (protocol := protocol_for(request.path)):
            self._other_request(flow, settings)
        elif request.method == "POST":
            self._begin(flow, settings)
        elif protocol.has_websocket and request.headers.get("upgrade", "").lower() == "websocket":
            self._websocket(flow, settings, protocol.name)

    @_guarded
    def responseheaders(self, flow: http.HTTPFlow, settings: Settings) -> None:
        if traffic := self._traffic.get(flow):
            traffic.response_started(flow)
        elif not self._sign_ins.wants_reply(flow):
            self._saving.response_started(flow)

    @_guarded
    def response(self, flow: http.HTTPFlow, settings: Settings) -> None:
        self._end(flow, settings)

    @_guarded
    def error(self, flow: http.HTTPFlow, settings: Settings) -> None:
        if (traffic := self._traffic.get(flow)) and flow.error:
            traffic.exchange.report.error("the connection broke before the reply was complete")
        self._end(flow, settings)

    def done(self) -> None:
        self._saving.done()

    def publish(self, flow: http.HTTPFlow, report: Report) -> None:
        """Put the report in the flow, the log and the report file."""
        self._publisher.publish(flow, report, self.settings, keeping=self._saving.keeping)

    def _begin(self, flow: http.HTTPFlow, settings: Settings) -> None:
        try:
            traffic = Traffic.begin(
                flow, settings.rules.current(), observing=settings.observing, keep=self._saving.keeping
            )
        except UnknownRecording as error:
            logger.warning("toolmend: a flow was left as it is: %s", error)
            return
        if traffic:
            self._traffic[flow] = traffic

    def _end(self, flow: http.HTTPFlow, settings: Settings) -> None:
        try:
            if traffic := self._traffic.pop(flow, None):
                traffic.end(flow)
                self.publish(flow, traffic.exchange.report)
            elif report := self._sign_ins.response(flow, settings.rules.mender, observing=settings.observing):
                self.publish(flow, report)
        finally:
            self._saving.end(flow)

    def _other_request(self, flow: http.HTTPFlow, settings: Settings) -> None:
        request = flow.request
        if is_bedrock(request.path) and not self._told_of_bedrock:
            self._told_of_bedrock = True
            logger.warning("toolmend: Bedrock's protocol is not supported yet, so its traffic passes unrepaired")
        if report := self._sign_ins.request(flow, settings.rules.current(), observing=settings.observing):
            self.publish(flow, report)

    def _websocket(self, flow: http.HTTPFlow, settings: Settings, protocol: str) -> None:
        provider = settings.rules.current().provider_for(flow.request.pretty_host)
        if provider.rules().idle:
            return
        report = Report(provider.name, protocol)
        report.repaired("websocket", "request", "the upgrade was declined, so that the client falls back to HTTP")
        if not settings.observing:
            flow.response = local.decline_websocket()
        self.publish(flow, report)
