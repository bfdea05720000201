"""Send traffic on through another proxy. mitmproxy's upstream mode would send localhost's there too."""

from weakref import WeakKeyDictionary

from mitmproxy import http
from mitmproxy.connection import Server
from mitmproxy.net.http.url import hostport
from mitmproxy.proxy.layer import NextLayer
from mitmproxy.proxy.layers.http import HttpStream
from mitmproxy.proxy.layers.http._upstream_proxy import HttpUpstreamProxy

from toolmend.proxy.launch.upstream_proxy import UpstreamProxies, UpstreamProxy


class ProxyChaining:
    """Comes after the addon, which may send a request elsewhere, and before mitmproxy's own choice of layers."""

    def __init__(self, proxies: UpstreamProxies) -> None:
        self._proxies = proxies
        self._diverted: WeakKeyDictionary[http.HTTPFlow, tuple[str, int]] = WeakKeyDictionary()

    def next_layer(self, data: NextLayer) -> None:
        """What follows a CONNECT, for the sake of tunnels that are not decrypted."""
        server = data.context.server
        if data.layer or server.via or not server.address or not isinstance(data.context.layers[-1], HttpStream):
            return
        proxy = self._proxies.route("https", *server.address)
        if proxy:
            server.via = (proxy.scheme, proxy.address)
            data.layer = HttpUpstreamProxy.make(data.context, True)[0]

    def request(self, flow: http.HTTPFlow) -> None:
        if flow.response or flow.error:
            return
        request = flow.request
        proxy = self._proxies.route(request.scheme, request.host, request.port)
        if proxy and proxy.scheme == request.scheme == "http" and not request.is_http2:
            self._divert(flow, proxy)
            proxy = None
        via = (proxy.scheme, proxy.address) if proxy else None
        if via != flow.server_conn.via:
            flow.server_conn = Server(address=flow.server_conn.address, via=via)

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        for proxy in self._proxies.by_scheme.values():
            if proxy.address == flow.server_conn.address:
                flow.request.headers.update(proxy.headers)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        """A saved flow names the real host, and does not hold the proxy's password."""
        address = self._diverted.pop(flow, None)
        if address:
            request = flow.request
            request.data.host, request.data.port = address
            request.authority = ""
            request.headers.pop("proxy-authorization", None)

    error = responseheaders

    def _divert(self, flow: http.HTTPFlow, proxy: UpstreamProxy) -> None:
        """Plain HTTP goes as a request for a whole URL, since many proxies allow CONNECT to port 443 only."""
        request = flow.request
        self._diverted[flow] = (request.host, request.port)
        host = f"[{request.host}]" if ":" in request.host else request.host
        request.authority = hostport("http", host, request.port)
        request.data.host, request.data.port = proxy.address
        request.headers.update(proxy.headers)
