"""Decrypt only the hosts that a rule or the user names. All others keep their own certificates."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from mitmproxy import ctx, tls
from mitmproxy.addonmanager import Loader
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.mode_specs import ReverseMode

from toolmend.proxy.addon import Toolmend
from toolmend.proxy.reporting.run_summary import Summary
from toolmend.rules.loader import RuleBook


class TlsHosts:
    """Decides once for each TLS connection. Plain HTTP needs no decision: it is always mended."""

    def __init__(self, toolmend: Toolmend, summary: Summary) -> None:
        self._toolmend = toolmend
        self._summary = summary

    def load(self, loader: Loader) -> None:
        loader.add_option("toolmend_host", Sequence[str], [], "Decrypt this host too; * stands for any text.")

    def tls_clienthello(self, data: tls.ClientHelloData) -> None:
        settings = self._toolmend.settings
        address = data.context.server.address
        if not settings or not address or _ends_here(data.context):
            return
        options = ctx.options
        # A replay must see every request, and with --allow-hosts mitmproxy has made the choice already.
        if settings.replay_paths or options.server_replay or options.allow_hosts:
            return
        # In transparent mode the address is a number, and only the handshake has the name.
        names = [_plain(name) for name in (data.client_hello.sni, address[0]) if name]
        globs = [*options.toolmend_host, *named_hosts(settings.rules.current().book)]
        if not any(fnmatchcase(name, glob) for glob in map(_plain, globs) for name in names):
            data.ignore_connection = True
            self._summary.undecrypted.add(names[0])


def named_hosts(book: RuleBook) -> Iterator[str]:
    for provider in book.providers.values():
        yield from provider.hosts
        for rule in provider.scopes:
            yield from (place.partition("/")[0] for place in (*rule.sign_in, *rule.token))


def _plain(host: str) -> str:
    return host.lower().rstrip(".")


def _ends_here(context: Context) -> bool:
    """Whether the client takes the proxy itself for the server: a reverse proxy, or the gateway behind CONNECT."""
    client = context.client
    if isinstance(client.proxy_mode, ReverseMode):
        return True
    host, port = client.sockname[:2]
    return client.proxy_mode.type_name == "regular" and context.server.address in ((host, port), ("localhost", port))
