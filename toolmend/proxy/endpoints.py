"""Requests that the proxy answers itself."""

from mitmproxy import http
from mitmproxy.proxy.mode_specs import RegularMode

from toolmend import jsonio
from toolmend.bridge.errors import error_body
from toolmend.jsonio import Json
from toolmend.proxy.launch.loop_guard import leads_to
from toolmend.proxy.settings import Settings


def is_for_the_proxy(flow: http.HTTPFlow) -> bool:
    """In reverse and transparent mode every path belongs to the upstream."""
    own = flow.client_conn.sockname
    if not own or not isinstance(flow.client_conn.proxy_mode, RegularMode) or flow.request.port != own[1]:
        return False
    return leads_to(flow.request.host, own[0])


def is_status_page(flow: http.HTTPFlow) -> bool:
    return flow.request.path.partition("?")[0] in ("/health", "/metrics") and is_for_the_proxy(flow)


def asks_for_metrics(flow: http.HTTPFlow) -> bool:
    return flow.request.path.partition("?")[0] == "/metrics" and flow.request.method in ("GET", "HEAD")


def answer(request: http.Request, settings: Settings) -> http.Response:
    if request.path.partition("?")[0] != "/health" or request.method not in ("GET", "HEAD"):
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
