"""Who may spend the gateway's keys."""

import hmac
import os
from collections.abc import Sequence
from ipaddress import ip_address
from weakref import WeakSet

from mitmproxy import connection, http
from mitmproxy.proxy.layer import NextLayer
from mitmproxy.proxy.mode_specs import RegularMode

from toolmend.bridge.routes import Refused
from toolmend.proxy.gateway.keys import Key

TOKEN_VARIABLE = "TOOLMEND_ACCESS_TOKEN"
TOKEN_HEADER = "x-toolmend-token"


class Access:
    def __init__(self) -> None:
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip()
        self._direct: WeakSet[connection.Client] = WeakSet()
        self._for_others: set[tuple[str, int]] = set()

    def first_bytes(self, layer: NextLayer) -> None:
        """Only here does it show whether a client uses the port as a base URL: later, Host stands in for a URL."""
        client = layer.context.client
        is_outermost = isinstance(client.proxy_mode, RegularMode) and not layer.context.server.address
        if is_outermost and layer.data_client()[:16].partition(b" ")[2].startswith(b"/"):
            self._direct.add(client)

    def is_under_another_name(self, flow: http.HTTPFlow) -> bool:
        """Whether a request came to this port as to a base URL, by a name that is not the proxy's own."""
        if flow.client_conn not in self._direct or not flow.request.path.startswith("/v1"):
            return False
        return bool(self._token) or not _is_loopback(flow.request.host)

    def connected(self, client: connection.Client, server: connection.Server) -> None:
        """A client elsewhere could have the proxy connect to itself, and so seem to be on loopback."""
        if server.sockname and not self._is_local(client):
            self._for_others.add(_end(server.sockname))

    def disconnected(self, server: connection.Server) -> None:
        if server.sockname:
            self._for_others.discard(_end(server.sockname))

    def admit(self, flow: http.HTTPFlow, keys: Sequence[Key]) -> list[Key]:
        """The client's credentials but the access token. Raises Refused."""
        headers = flow.request.headers
        name = flow.request.pretty_host
        own = flow.client_conn.sockname
        is_own_name = _is_loopback(name) or bool(own and name == _end(own)[0])
        is_own_page = is_own_name and headers.get("origin") == f"http://{headers.get('host')}"
        if ("origin" in headers and not is_own_page) or headers.get("sec-fetch-site", "").endswith("-site"):
            raise Refused(403, "The gateway does not serve web pages, since any page could spend your keys.")
        if self._token:
            others = [key for key in keys if not self._is_token(key.secret)]
            if len(others) < len(keys) or self._is_token(headers.get(TOKEN_HEADER, "")):
                return others
        if not is_own_name:
            raise Refused(403, f"The Host header is not this machine's. Use 127.0.0.1, or send {TOKEN_VARIABLE}.")
        if self._token:
            raise Refused(401, f"Send the value of {TOKEN_VARIABLE} as the API key, or in the header {TOKEN_HEADER}.")
        if not self._is_local(flow.client_conn):
            raise Refused(403, f"The gateway serves only this machine. Set {TOKEN_VARIABLE} to let others in.")
        return list(keys)

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(*(each.encode(errors="surrogateescape") for each in (given, self._token)))

    def _is_local(self, client: connection.Client) -> bool:
        return _is_loopback(client.peername[0]) and _end(client.peername) not in self._for_others


def _end(address: tuple[str, int]) -> tuple[str, int]:
    return address[0].removeprefix("::ffff:"), address[1]


def _is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False
