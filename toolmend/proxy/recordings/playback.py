"""Answer from recordings, and never from the network."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from mitmproxy import ctx, http
from mitmproxy.proxy.mode_specs import ReverseMode
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

from toolmend.proxy.compat import misc
from toolmend.proxy.recordings.matching import THE_PROXY, normalized
from toolmend.proxy.recordings.paths import UnreadableFlows
from toolmend.proxy.settings import Settings, SettingsError
from toolmend.report import Report, printable

if TYPE_CHECKING:
    from toolmend.proxy.recordings.offline import OfflineModel

logger = logging.getLogger(__name__)


class Playback:
    """Serves `toolmend_replay`, and takes over mitmproxy's `--server-replay`.

    That would compare a request with the mended one, key and all, and give a mended reply to be mended again. Its
    matching stays in use, with its options, on requests as the client sent them.
    """

    def __init__(self) -> None:
        self.active = False
        self._model: OfflineModel | None = None
        self._server_replay_loaded = False

    def configure(self, settings: Settings) -> None:
        """Raises SettingsError."""
        paths = settings.replay_paths or [*map(Path, getattr(ctx.options, "server_replay", ()))]
        self.active = bool(paths)
        self._model = None
        self._server_replay_loaded = False
        if not self.active:
            return
        # Most proxies never replay, and start sooner without this.
        from toolmend.proxy.recordings.offline import OfflineModel

        try:
            self._model = OfflineModel(paths, settings.rules.mender, settings.match_rules)
        except UnreadableFlows as error:
            self._model = OfflineModel((), settings.rules.mender, settings.match_rules)
            raise SettingsError(str(error)) from None
        for damage in self._model.damage:
            logger.warning("toolmend: %s", printable(damage))
        if getattr(ctx.options, "connection_strategy", "lazy") != "lazy":
            ctx.options.update(connection_strategy="lazy")

    def server_connect(self, data: ServerConnectionHookData) -> None:
        if self.active:
            data.server.error = "toolmend answers from recordings, and opens no connection"

    def request(self, flow: http.HTTPFlow, settings: Settings) -> Report | None:
        """Answer a live flow. The report, if there is one, is to be published."""
        model = self._model
        assert model
        misc.silence_server_replay()
        asked = normalized(flow)
        if settings.replay_paths:
            any_host = asked.request.host == THE_PROXY or isinstance(flow.client_conn.proxy_mode, ReverseMode)
            found = model.index.find(asked.request, any_host=any_host)
        else:
            found = self._next_server_replay(model, asked)
        flow.is_replay = "response"
        if not found:
            _refuse(model, flow, asked.request)
            return None
        report = model.answer(flow, found, settings.rules.current(), settings.observing)
        if flow.response and ctx.options.server_replay_refresh:
            flow.response.refresh()
        return report

    def _next_server_replay(self, model: "OfflineModel", asked: http.HTTPFlow) -> http.HTTPFlow | None:
        """mitmproxy's addon has loaded the files in its own way by now, so our flows can replace its own."""
        if not self._server_replay_loaded:
            misc.load_server_replay(list(model.recorded))
            self._server_replay_loaded = True
        return misc.next_server_replay(asked)


def _refuse(model: "OfflineModel", flow: http.HTTPFlow, asked: http.Request) -> None:
    extra = ctx.options.server_replay_extra
    flow.response = model.refusal(asked, int(extra)) if extra.isdigit() else model.refusal(asked)
    if flow.response.status_code == 204:
        flow.response.content = b""
    if extra == "kill" or ctx.options.server_replay_kill_extra:
        flow.kill()
