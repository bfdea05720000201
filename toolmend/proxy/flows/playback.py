"""Answer from recordings, and never from the network."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mitmproxy import ctx, http
from mitmproxy.proxy.mode_specs import ReverseMode
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

from toolmend.bridge.exchange import client_protocol
from toolmend.mend.mender import Mender
from toolmend.proxy.compat import misc
from toolmend.proxy.endpoints import client_error
from toolmend.proxy.exchange import Traffic
from toolmend.proxy.flows.matching import THE_PROXY, RecordingIndex, normalized
from toolmend.proxy.flows.paths import UnreadableFlows, flow_files
from toolmend.proxy.flows.recording import UnknownRecording
from toolmend.proxy.settings import Settings, SettingsError
from toolmend.report import Report, printable

logger = logging.getLogger(__name__)

_OF_THE_OLD_CONNECTION = ("transfer-encoding", "connection", "keep-alive", "alt-svc")


class _Recorded(NamedTuple):
    """`mender` is set if the flow's file has a folder of rules of its own."""

    flow: http.HTTPFlow
    mender: Mender | None


class Playback:
    """Serves `toolmend_replay`, and takes over mitmproxy's `--server-replay`.

    That would compare a request with the mended one, key and all, and give a mended reply to be mended again. Its
    matching stays in use, with its options, on requests as the client sent them.
    """

    def __init__(self) -> None:
        self.active = False
        self._recorded: dict[http.HTTPFlow, _Recorded] = {}
        self._index = RecordingIndex(())
        self._server_replay_loaded = False

    def configure(self, settings: Settings) -> None:
        """Raises SettingsError."""
        paths = settings.replay_paths or [*map(Path, getattr(ctx.options, "server_replay", ()))]
        self.active = bool(paths)
        self._recorded = {}
        self._server_replay_loaded = False
        if self.active:
            self._read(paths, settings)
        self._index = RecordingIndex(self._recorded)
        if self.active and getattr(ctx.options, "connection_strategy", "lazy") != "lazy":
            ctx.options.update(connection_strategy="lazy")  # A client may come before the `running` hook.

    def server_connect(self, data: ServerConnectionHookData) -> None:
        if self.active:
            data.server.error = "toolmend answers from recordings, and opens no connection"

    def request(self, flow: http.HTTPFlow, settings: Settings) -> Report | None:
        """Answer a live flow. The report, if there is one, is to be published."""
        misc.silence_server_replay()
        asked = normalized(flow)
        if settings.replay_paths:
            any_host = asked.request.host == THE_PROXY or isinstance(flow.client_conn.proxy_mode, ReverseMode)
            found = self._index.find(asked.request, any_host=any_host)
        else:
            found = self._next_server_replay(asked)
        flow.is_replay = "response"
        if not found:
            self._refuse(flow, asked.request)
            return None
        recorded = self._recorded[found]
        try:
            return _answer(flow, recorded.flow.copy(), recorded.mender or settings.rules.current(), settings.observing)
        except UnknownRecording as error:
            flow.response = _error(asked.request, 502, f"toolmend has this request on record, but {error}")
            return None

    def _read(self, paths: Iterable[Path], settings: Settings) -> None:
        # Most proxies never replay, and start sooner without these.
        from toolmend.proxy.flows.compare import mender_for
        from toolmend.proxy.flows.files import FlowFile

        try:
            for file in (file for path in paths for file in flow_files(path.expanduser())):
                mender = mender_for(file, settings.rules.mender)
                own_rules = mender if mender.book is not settings.rules.mender.book else None
                saved = FlowFile.read(file)
                if saved.damage:
                    logger.warning("toolmend: %s; the whole flows are served", printable(saved.damage))
                for flow in saved.http_flows:
                    if (flow.response or flow.error) and not flow.websocket:
                        self._recorded[normalized(flow)] = _Recorded(flow, own_rules)
        except UnreadableFlows as error:
            raise SettingsError(str(error)) from None

    def _next_server_replay(self, asked: http.HTTPFlow) -> http.HTTPFlow | None:
        """mitmproxy's addon has loaded the files in its own way by now, so our flows can replace its own."""
        if not self._server_replay_loaded:
            misc.load_server_replay(list(self._recorded))
            self._server_replay_loaded = True
        return misc.next_server_replay(asked)

    def _refuse(self, flow: http.HTTPFlow, asked: http.Request) -> None:
        what = f"{asked.method} {asked.path.partition('?')[0]}"
        extra = ctx.options.server_replay_extra
        status = int(extra) if extra.isdigit() else 404  # Clients do not retry a 404.
        flow.response = _error(asked, status, f"toolmend has no recording of {what}: {self._index.why_not(asked)}")
        if status == 204:
            flow.response.content = b""
        if extra == "kill" or ctx.options.server_replay_kill_extra:
            flow.kill()


def _answer(flow: http.HTTPFlow, saved: http.HTTPFlow, mender: Mender, observing: bool) -> Report | None:
    """The live flow becomes the saved one, mended by today's rules, so it can be saved again."""
    response = saved.response
    if not response or response.raw_content is None:
        cause = f"it failed: {saved.error.msg}" if saved.error else "its reply was streamed and not kept"
        raise UnknownRecording(cause)
    traffic = Traffic.begin(saved, mender, observing=observing) if saved.request.method == "POST" else None
    if traffic:
        traffic.end(saved)
        traffic.record(flow)
        saved.request.http_version = flow.request.http_version
        flow.request = saved.request
    for name in _OF_THE_OLD_CONNECTION:
        response.headers.pop(name, None)
    unfinished = traffic.unfinished if traffic else bool(saved.error)
    # A body that stops short of its length breaks off for the client, as it did when it was recorded.
    response.headers["content-length"] = str(len(response.raw_content) + unfinished)
    if unfinished and not flow.request.is_http2:
        response.headers["connection"] = "close"
    response.http_version = "HTTP/1.1"
    if ctx.options.server_replay_refresh:
        response.refresh()
    flow.response = response
    return traffic.exchange.report if traffic else None


def _error(request: http.Request, status: int, message: str) -> http.Response:
    logger.warning("%s", printable(message))
    return client_error(client_protocol(request.path) or "", status, message)
