"""The hooks."""

import logging
from collections.abc import Callable, Collection
from functools import wraps
from weakref import WeakKeyDictionary, WeakSet

from mitmproxy import ctx, http
from mitmproxy.addonmanager import Loader

from toolmend import jsonio
from toolmend.oauth.scopes import widen
from toolmend.proxy import local, redaction
from toolmend.proxy.recording import REPORT_KEY, UnknownRecording
from toolmend.proxy.relay import Relay
from toolmend.proxy.settings import OPTIONS, Settings, SettingsError, declare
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
        self._open: WeakSet[http.HTTPFlow] = WeakSet()
        self._saving = self._keeping = self._told_of_bedrock = False

    def load(self, loader: Loader) -> None:
        declare(loader)

    def configure(self, updated: Collection[str]) -> None:
        self._saving = _is_set("save_stream_file") or _is_set("hardump")
        # Whether anything will look at a flow's bodies once they have been sent.
        self._keeping = self._saving or _is_set("store_streamed_bodies") or ctx.master.addons.get("view") is not None
        if self.settings and not {*OPTIONS, "stream_large_bodies"} & set(updated):
            return
        try:
            self.settings = Settings.read(ctx.options)
        except SettingsError as error:
            # At start-up, an error in the log makes mitmproxy exit with status 1.
            logger.error("toolmend: %s", printable(str(error)))

    def running(self) -> None:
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
        if self._saving:
            self._open.add(flow)
        if flow.live and (flow.response or flow.error):
            return
        if flow.live and local.is_for_the_proxy(flow):
            flow.response = local.answer(request, settings)
        elif not (protocol := protocol_for(request.path)):
            self._other_request(flow, settings)
        elif request.method == "POST":
            self._begin(flow, settings)
        elif protocol.has_websocket and request.headers.get("upgrade", "").lower() == "websocket":
            self._websocket(flow, settings, protocol.name)

    @_guarded
    def responseheaders(self, flow: http.HTTPFlow, settings: Settings) -> None:
        response = flow.response
        if traffic := self._traffic.get(flow):
            traffic.response_started(flow)
        elif response and response.raw_content is None and not response.stream and response.status_code != 101:
            # Other event streams must not be buffered. And a secret can be taken out only once it has been sent.
            is_events = "event-stream" in response.headers.get("content-type", "")
            if is_events or (self._saving and redaction.may_hold_secrets(flow.request, response)):
                response.stream = Relay(None, keep=self._saving)

    @_guarded
    def response(self, flow: http.HTTPFlow, settings: Settings) -> None:
        self._end(flow)

    @_guarded
    def error(self, flow: http.HTTPFlow, settings: Settings) -> None:
        if (traffic := self._traffic.get(flow)) and flow.error:
            traffic.exchange.report.error("the connection broke before the reply was complete")
        self._end(flow)

    def done(self) -> None:
        """Flows that are still open at shutdown get saved too."""
        for flow in self._open:
            redaction.redact_flow(flow)

    def publish(self, flow: http.HTTPFlow, report: Report) -> None:
        """Put the report in the flow, the log and the report file."""
        flow.metadata[REPORT_KEY] = plain = report.to_json()
        lead = "toolmend (observing)" if self.settings and self.settings.observing else "toolmend"
        for kind, line in report.lines():
            logger.log(logging.INFO if kind == "repair" else logging.WARNING, "%s %s", lead, line)
        if self.settings and (file := self.settings.report_file):
            request = flow.request
            where = {
                "time": request.timestamp_start,
                "host": request.pretty_host,
                "path": request.path.partition("?")[0],
            }
            try:
                with file.open("ab") as stream:
                    stream.write(jsonio.dumps(where | plain) + b"\n")
            except OSError as error:
                logger.warning("toolmend: cannot write to %s: %s", file, error.strerror)

    def _begin(self, flow: http.HTTPFlow, settings: Settings) -> None:
        try:
            traffic = Traffic.begin(flow, settings.rules.current(), observing=settings.observing, keep=self._keeping)
        except UnknownRecording as error:
            logger.warning("toolmend: a flow was left as it is: %s", error)
            return
        if traffic:
            self._traffic[flow] = traffic

    def _end(self, flow: http.HTTPFlow) -> None:
        response = flow.response
        self._open.discard(flow)
        try:
            if traffic := self._traffic.pop(flow, None):
                traffic.end(flow)
                self.publish(flow, traffic.exchange.report)
            elif response and isinstance(response.stream, Relay) and self._saving:
                response.raw_content = b"".join(response.stream.sent)
        finally:
            if self._saving:
                redaction.redact_request(flow.request)
                if response and (response.stream or not flow.live):
                    redaction.redact_response(flow.request, response)
            elif not self._keeping:
                redaction.redact_query(flow.request)  # mitmdump prints the URL next.

    def _other_request(self, flow: http.HTTPFlow, settings: Settings) -> None:
        request = flow.request
        if is_bedrock(request.path) and not self._told_of_bedrock:
            self._told_of_bedrock = True
            logger.warning("toolmend: Bedrock's protocol is not supported yet, so its traffic passes unrepaired")
        if request.method == "GET" and "scope=" in request.path:
            path, report = widen(request.pretty_host, request.path, settings.rules.current().providers)
            if not settings.observing:
                request.path = path
            if report:
                self.publish(flow, report)
                for warning in report.warnings:
                    logger.warning("toolmend: %s", printable(warning))

    def _websocket(self, flow: http.HTTPFlow, settings: Settings, protocol: str) -> None:
        provider = settings.rules.current().provider_for(flow.request.pretty_host)
        if provider.rules().idle:
            return
        report = Report(provider.name, protocol)
        report.repaired("websocket", "request", "the upgrade was declined, so that the client falls back to HTTP")
        if not settings.observing:
            flow.response = local.decline_websocket()
        self.publish(flow, report)


def _is_set(name: str) -> bool:
    return name in ctx.options and bool(getattr(ctx.options, name))
