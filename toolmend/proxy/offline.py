"""Answer from recordings, and never from the network."""

from mitmproxy import http

from toolmend.proxy.settings import Settings


class Offline:
    """Serves `settings.replay_paths`."""

    def configure(self, settings: Settings) -> None:
        """Raises SettingsError."""

    def request(self, flow: http.HTTPFlow, settings: Settings) -> None:
        """Before any other stage, for every live flow but /health and /metrics, when there are replay paths.

        If it leaves a response on the flow, the request's other stages are skipped.
        """
