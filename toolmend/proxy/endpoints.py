"""Requests that the proxy answers itself."""

from mitmproxy import http
from mitmproxy.proxy.mode_specs import RegularMode

from toolmend import jsonio
from toolmend.bridge.errors import error_body
from toolmend.jsonio import Json
from toolmend.proxy.launch.loop_guard import leads_to
from toolmend.proxy.settings import Settings
from toolmend.wire.protocols import PROTOCOLS, gateway_endpoint

STATUS_PAGES = ("/health", "/metrics")


def is_for_the_proxy(flow: http.HTTPFlow) -> bool:
    """In reverse and transparent mode every path belongs to the upstream."""
    own = flow.client_conn.sockname
    if not own or not isinstance(flow.client_conn.proxy_mode, RegularMode) or flow.request.port != own[1]:
        return False
    return leads_to(flow.request.host, own[0])


def path_of(request: http.Request) -> str:
    return request.path.partition("?")[0]


def is_gateway_path(request: http.Request) -> bool:
    return request.path.startswith("/v1")


def protocol_of(request: http.Request) -> str:
    """By the path or, for one that protocols share, such as /v1/models, by the headers. Empty if neither tells."""
    endpoint = gateway_endpoint(request.path)
    if endpoint:
        return endpoint.protocol.name
    for protocol in PROTOCOLS.values():
        if any(name in request.headers for name in protocol.default_headers):
            return protocol.name
    return ""


def asks_for_metrics(flow: http.HTTPFlow) -> bool:
    return path_of(flow.request) == "/metrics" and flow.request.method in ("GET", "HEAD")


def answer(request: http.Request, settings: Settings) -> http.Response:
    if path_of(request) != "/health" or request.method not in ("GET", "HEAD"):
        return _error(
            404, "toolmend is a proxy and a gateway: use this address as HTTPS_PROXY, or its /v1 as a base URL"
        )
    book = settings.rules.current().book
    health = {
        "status": "ok",
        "version": _version(),
        "mode": "observe" if settings.observing else "mend",
        "providers": sorted(book.providers),
        "dialects": len(book.dialects),
        "rules_error": settings.rules.error or None,
    }
    return json_response(200, health)


def decline_websocket() -> http.Response:
    return _error(426, "toolmend repairs this protocol over HTTP only: send the request as a POST")


def shutting_down(request: http.Request) -> http.Response:
    response = client_error(protocol_of(request), 503, "toolmend is shutting down; try again.")
    response.headers["retry-after"] = "1"
    if not request.is_http2:
        response.headers["connection"] = "close"
    return response


def _version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("toolmend")
    except PackageNotFoundError:
        return "unknown"


def _error(status: int, message: str) -> http.Response:
    return json_response(status, {"error": {"message": message, "type": "invalid_request_error"}})


def client_error(client: str, status: int, message: str) -> http.Response:
    """An error of ours in the shape of the client's protocol."""
    return http.Response.make(status, error_body(client, status, message), {"content-type": "application/json"})


def json_response(status: int, body: Json) -> http.Response:
    return http.Response.make(status, jsonio.dumps(body), {"content-type": "application/json"})
