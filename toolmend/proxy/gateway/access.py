"""Who may use the proxy's port, and spend the gateway's keys."""

from ipaddress import ip_address
from weakref import WeakSet

from mitmproxy import connection, http
from mitmproxy.proxy.layer import NextLayer
from mitmproxy.proxy.mode_specs import RegularMode, UpstreamMode

from toolmend.bridge.routes import Refused
from toolmend.credentials import TOKEN_VARIABLE
from toolmend.proxy import endpoints
from toolmend.proxy.gateway.access_token import PROXY_HEADERS, TOKEN_HEADER, AccessToken
from toolmend.proxy.gateway.socket_owner import is_another_users

_SEND_THE_TOKEN = f"Send the value of {TOKEN_VARIABLE} as the API key, or in the header {TOKEN_HEADER}."


class Access:
    """With `is_private`, the port serves one program of this machine, and only the gateway asks for the token."""

    def __init__(self) -> None:
        self.is_private = False
        self._token = AccessToken()
        self._direct: WeakSet[connection.Client] = WeakSet()
        self._tunnels_with_token: WeakSet[connection.Client] = WeakSet()
        self._with_token: WeakSet[http.HTTPFlow] = WeakSet()
        self._on_behalf_of: dict[tuple[str, int], list[connection.Client]] = {}

    def first_bytes(self, layer: NextLayer) -> None:
        """Only here does it show whether a client uses the port as a base URL: later, Host stands in for a URL."""
        client = layer.context.client
        is_outermost = isinstance(client.proxy_mode, RegularMode) and not layer.context.server.address
        if is_outermost and layer.data_client()[:16].partition(b" ")[2].startswith(b"/"):
            self._direct.add(client)

    def is_for_us(self, flow: http.HTTPFlow) -> bool:
        """Whether a request is ours to answer. A mapped port or a service's name may have led it here."""
        if endpoints.is_for_the_proxy(flow):
            return True
        if flow.client_conn not in self._direct:
            return False
        if endpoints.path_of(flow.request) in endpoints.STATUS_PAGES:
            return True
        return endpoints.is_gateway_path(flow.request) and (bool(self._token) or not _is_loopback(flow.request.host))

    def is_status_page(self, flow: http.HTTPFlow) -> bool:
        return endpoints.path_of(flow.request) in endpoints.STATUS_PAGES and self.is_for_us(flow)

    def demand_token(self, flow: http.HTTPFlow) -> None:
        """For every request and every CONNECT: take the token out of it, or answer it with a refusal."""
        if not self._token or not flow.live or flow.is_replay == "request":
            return
        if not isinstance(flow.client_conn.proxy_mode, RegularMode | UpstreamMode):
            return
        request = flow.request
        is_connect = request.method == "CONNECT"
        is_for_us = not is_connect and self.is_for_us(flow)
        # The refusal comes first, so that a fault below lets nobody in.
        earlier = flow.response
        flow.response = _refusal(request, is_for_us=is_for_us)
        places = self._token.take_from(request)
        if not is_for_us:
            places &= PROXY_HEADERS
        if places or flow.client_conn in self._tunnels_with_token:
            self._with_token.add(flow)
            if is_connect:
                self._tunnels_with_token.add(flow.client_conn)
        is_health_check = is_for_us and endpoints.path_of(request) == "/health"
        if flow in self._with_token or is_health_check or self.is_private:
            flow.response = earlier

    def connected(self, client: connection.Client, server: connection.Server) -> None:
        """Any client could have the proxy connect to itself, and so seem to be on loopback, and our own user."""
        if server.sockname:
            self._on_behalf_of[_end(server.sockname)] = self._hops(client)

    def disconnected(self, server: connection.Server) -> None:
        if server.sockname:
            self._on_behalf_of.pop(_end(server.sockname), None)

    def admit(self, flow: http.HTTPFlow) -> None:
        """For a request to the gateway. Raises Refused."""
        headers = flow.request.headers
        name = flow.request.pretty_host
        own = flow.client_conn.sockname
        is_own_name = _is_loopback(name) or bool(own and name == _end(own)[0])
        is_own_page = is_own_name and headers.get("origin") == f"http://{headers.get('host')}"
        if ("origin" in headers and not is_own_page) or headers.get("sec-fetch-site", "").endswith("-site"):
            raise Refused(403, "The gateway does not serve web pages, since any page could spend your keys.")
        if flow in self._with_token:
            return
        if self._token:
            raise Refused(401, _SEND_THE_TOKEN)
        if not is_own_name:
            raise Refused(403, f"The Host header is not this machine's. Use 127.0.0.1, or set {TOKEN_VARIABLE}.")
        if not all(_is_loopback(hop.peername[0]) for hop in self._hops(flow.client_conn)):
            raise Refused(403, f"The gateway serves only this machine. Set {TOKEN_VARIABLE} to let others in.")

    def admit_to_keys(self, flow: http.HTTPFlow) -> None:
        """For an admitted request that would spend a key of the gateway's. Raises Refused."""
        if flow in self._with_token:
            return
        if any(is_another_users(hop.peername, hop.sockname) for hop in self._hops(flow.client_conn)):
            raise Refused(403, f"The gateway's keys serve only its own user. Set {TOKEN_VARIABLE} to let others in.")

    def _hops(self, client: connection.Client) -> list[connection.Client]:
        """This connection, and those for which the proxy made it."""
        return [client, *self._on_behalf_of.get(_end(client.peername), [])]


def _refusal(request: http.Request, *, is_for_us: bool) -> http.Response:
    if is_for_us:
        response = endpoints.client_error(endpoints.protocol_of(request), 401, _SEND_THE_TOKEN)
        response.headers["www-authenticate"] = 'Bearer realm="toolmend"'
    else:
        message = f"Give the value of {TOKEN_VARIABLE} as the proxy's password: http://toolmend:TOKEN@HOST:PORT."
        response = endpoints.client_error("", 407, message)
        response.headers["proxy-authenticate"] = 'Basic realm="toolmend"'
    return response


def _end(address: tuple[str, int]) -> tuple[str, int]:
    return address[0].removeprefix("::ffff:"), address[1]


def _is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False
