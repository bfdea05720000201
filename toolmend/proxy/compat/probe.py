"""The internals of mitmproxy that toolmend uses, by what needs them, and the check at start-up that they exist."""

import logging
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Feature:
    """`needs` are dotted names below `mitmproxy`."""

    about: str
    needs: tuple[str, ...]

    def missing(self) -> list[str]:
        return [name for name in self.needs if not _exists(f"mitmproxy.{name}")]

    @property
    def works(self) -> bool:
        return not self.missing()


FLOW_REDACTION = Feature(
    "redacting flow files",
    ("io.FlowWriter.add", "io.FlowWriter.fo", "io.FilteredFlowWriter.add", "flow.Flow._backup"),
)
HAR_REDACTION = Feature("redacting HAR files", ("addons.savehar.SaveHar.flow_entry",))
PRINT_REDACTION = Feature("redacting printed flows", ("addons.dumper.Dumper.echo_flow",))
FULL_DISK = Feature(
    "recording in any format, and carrying on when the disk is full",
    (
        "addons.save.Save.active_flows",
        "addons.save.Save.current_path",
        "addons.save.Save.filt",
        "addons.save.Save.maybe_rotate_to_new_file",
        "addons.save.Save.save_flow",
        "addons.save.Save.stream",
        "addons.savehar.SaveHar.done",
        "addons.termlog.TermLogHandler.emit",
        "flowfilter.match",
        "io.FilteredFlowWriter.fo",
    ),
)
HAR_READING = Feature("reading HAR files", ("io.har.request_to_flow", "io.io.request_to_flow"))
QUIET_LOG = Feature("skipping log lines that nothing reads", ("log.LegacyLogEvents",))
SECOND_REQUESTS = Feature(
    "second requests",
    (
        "addons.clientplayback.ReplayHandler.done",
        "addons.clientplayback.ReplayHandler.handle_hook",
        "addons.clientplayback.ReplayHandler.transports",
        "proxy.layer.Paused.generator",
        "proxy.layers.http.HTTPMode.transparent",
        "proxy.layers.http.HttpLayer.mode",
        "proxy.layers.http.HttpStream._paused",
        "proxy.layers.http.HttpStream._paused_event_queue",
        "proxy.layers.http.HttpStream.send_response",
    ),
)

# It takes long to import, so it is checked only when it is asked for.
WEB = Feature(
    "--web",
    ("addons.view.View.add", "hooks.UpdateHook", "tools.web.master.WebMaster", "tools.web.webaddons.WebAuth.web_url"),
)

FEATURES = (
    SECOND_REQUESTS,
    FLOW_REDACTION,
    HAR_REDACTION,
    PRINT_REDACTION,
    FULL_DISK,
    HAR_READING,
    QUIET_LOG,
    Feature("updating flow files", ("io.tnetstring.dumps", "flow.Flow.get_state")),
    Feature("noticing misspelt options", ("options.Options.deferred",)),
    Feature(
        "--server-replay",
        ("addons.serverplayback.ServerPlayback.load_flows", "addons.serverplayback.ServerPlayback.next_flow"),
    ),
    Feature(
        "toolmend run and toolmend serve",
        (
            "addons.default_addons",
            "addonmanager.AddonManager.chain",
            "addons.proxyserver.Proxyserver.servers",
            "addons.tlsconfig.TlsConfig.certstore",
            "certs.CertStore.default_ca",
            "utils.human.format_address",
        ),
    ),
    Feature(
        "toolmend run behind another proxy",
        ("net.http.url.hostport", "proxy.layers.http._upstream_proxy.HttpUpstreamProxy.make"),
    ),
    Feature(
        "telling a client that its upstream failed or stalled",
        (
            "addons.proxyserver.Proxyserver.connections",
            "proxy.commands.RequestWakeup",
            "proxy.events.Wakeup",
            "proxy.layers.http.ErrorCode.CANCEL",
            "proxy.layers.http.ErrorCode.GENERIC_SERVER_ERROR",
            "proxy.layers.http.HttpLayer.command_sources",
            "proxy.layers.http.HttpLayer.streams",
            "proxy.layers.http.HttpStream.state_errored",
            "proxy.layers.http.HttpStream.state_stream_response_body",
            "proxy.layers.http.ReceiveHttp",
            "proxy.layers.http.RequestProtocolError",
            "proxy.layers.http.ResponseData",
            "proxy.layers.http.ResponseEndOfMessage",
            "proxy.layers.http.ResponseHeaders",
            "proxy.layers.http.ResponseProtocolError",
            "proxy.layers.http.SendHttp",
            "proxy.server.ConnectionHandler.server_event",
        ),
    ),
)


@cache
def warn_of_missing(features: tuple[Feature, ...] = FEATURES) -> None:
    """Log each feature that this release of mitmproxy breaks, once in a process."""
    for feature in features:
        missing = ", ".join(feature.missing())
        if missing:
            logger.warning("toolmend: this release of mitmproxy lacks %s, needed for %s", missing, feature.about)


@cache
def _exists(name: str) -> bool:
    owner_name, _, attribute = name.rpartition(".")
    try:
        owner = resolve_name(owner_name)
    except (ImportError, AttributeError):
        return False
    return hasattr(owner, attribute) or _is_set_by_constructor(owner, attribute)


def _is_set_by_constructor(owner: object, attribute: str) -> bool:
    """An attribute of instances is not on their class, but it is among the names that `__init__` uses."""
    for base in getattr(owner, "__mro__", ()):
        code = getattr(base.__init__, "__code__", None)
        if code and attribute in code.co_names:
            return True
    return False
