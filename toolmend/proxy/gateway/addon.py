"""Requests to the proxy's own /v1: let in, addressed to their upstream, and given its key."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from mitmproxy import http

from toolmend.bridge.anthropic.tokens import count_tokens
from toolmend.bridge.exchange import GatewayExchange, RoutedRequest, client_protocol
from toolmend.bridge.routes import Refused, Routes
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.proxy import endpoints
from toolmend.proxy.gateway.access import Access
from toolmend.proxy.gateway.keys import Key, Keys, presented
from toolmend.proxy.gateway.quoted_keys import secrets_of
from toolmend.proxy.hiding import REDACTED
from toolmend.proxy.messages import LARGEST_DECODED, decoded
from toolmend.proxy.settings import Settings, SettingsError
from toolmend.report import cause_of, printable
from toolmend.wire.protocols import PROTOCOLS

logger = logging.getLogger(__name__)

# Any other header may hold a credential of the client's.
_ALWAYS_KEPT = ("user-agent", "http-referer", "x-title", "traceparent", "tracestate", "idempotency-key")

type Begin = Callable[[GatewayExchange, str, bytes], None]


class Gateway:
    def __init__(self) -> None:
        self.access = Access()
        self._keys = Keys()
        self._routes: Routes | None = None
        self._open: WeakKeyDictionary[http.HTTPFlow, tuple[GatewayExchange, Key | None]] = WeakKeyDictionary()

    def read_routes(self, settings: Settings) -> None:
        """Not done when a rule file changes, so that an agent which edits one cannot redirect a key."""
        try:
            self._routes = Routes(settings.rules.mender.book, settings.upstreams)
        except ValueError as error:
            raise SettingsError(str(error)) from None

    def request(self, flow: http.HTTPFlow, settings: Settings, begin: Begin) -> Awaitable[None] | None:
        """Answer the flow, or address it and call `begin` with the client's path and body.

        If a key command has to run first, that is done by what this returns.
        """
        request = flow.request
        client = client_protocol(request.path) or _protocol_by_headers(request)
        with _refusing(flow, client):
            keys = self.access.admit(flow, presented(request, client))
            routed = self._read(flow)
            if not routed:
                return None
            upstream = routed.upstream
            if not upstream.url:
                name = upstream.provider
                raise Refused(404, f"{name} has no address: set upstream.url in {name}.yaml, or --upstream {name}=URL.")
            key = self._keys.at_hand(upstream, keys)
            exchange = GatewayExchange(settings.rules.current(), routed, observing=settings.observing)

            def send(key: Key | None) -> None:
                begin(exchange, request.path, routed.body)
                self._address(flow, exchange, key)

            async def send_with_token() -> None:
                with _refusing(flow, client):
                    send(await self._keys.from_command(upstream))

            if not key and upstream.key_command:
                return send_with_token()
            send(key)
        return None

    def unreachable(self, flow: http.HTTPFlow) -> http.Response | None:
        """What a client of the gateway gets when no reply came from the upstream."""
        if flow not in self._open or not flow.error:
            return None
        exchange, _ = self._open[flow]
        upstream = exchange.upstream
        cause = secrets_of(flow.request, exchange.protocol).hide_text(flow.error.msg)
        message = f"No reply from {upstream.provider} at {upstream.url}: {cause}"
        return endpoints.client_error(exchange.client, 502, message)

    def end(self, flow: http.HTTPFlow) -> None:
        """Once the reply is mended. Whatever shows the flow may not learn the key."""
        if not self._open or flow not in self._open:
            return
        exchange, key = self._open.pop(flow)
        response = flow.response
        if response and 300 <= response.status_code < 400:  # The client would follow it, with its own key.
            name = exchange.upstream.provider
            message = f"{name} answered with a redirect ({response.status_code}): correct upstream.url in {name}.yaml."
            flow.response = endpoints.client_error(exchange.client, 502, message)
        if response and response.status_code == 401:
            self._keys.forget(exchange.upstream)
        if key:
            flow.request.headers[key.header(exchange.protocol)[0]] = REDACTED

    def _read(self, flow: http.HTTPFlow) -> RoutedRequest | None:
        """None means that the flow has been answered here."""
        request = flow.request
        routes = self._routes
        if not routes:
            raise Refused(503, "The gateway's routes could not be read; the log says why.")
        if request.method == "GET" and request.path.partition("?")[0].rstrip("/") == "/v1/models":
            flow.response = endpoints.json_response(200, _model_list(routes))
        elif request.headers.get("upgrade", "").lower() == "websocket":
            flow.response = endpoints.decline_websocket()
        elif request.method != "POST" and client_protocol(request.path):
            raise Refused(405, "This endpoint takes POST requests.")
        else:
            routed = RoutedRequest(routes, request.path, _body(request))
            if not routed.asks_for_an_estimate:
                return routed
            flow.response = endpoints.json_response(200, {"input_tokens": count_tokens(routed.document)})
        return None

    def _address(self, flow: http.HTTPFlow, exchange: GatewayExchange, key: Key | None) -> None:
        request = flow.request
        upstream = exchange.upstream
        protocol = PROTOCOLS[exchange.protocol]
        kept = list(_ALWAYS_KEPT)
        if exchange.protocol == exchange.client:
            kept += ["accept", *protocol.client_headers]
        headers = {"host": "", "content-type": "application/json", "accept-encoding": "identity"}
        headers |= protocol.default_headers
        headers |= {name: request.headers[name] for name in kept if name in request.headers}
        if upstream.project:
            headers["x-goog-user-project"] = upstream.project
        request.headers.clear()
        request.headers.update(headers)
        request.url = exchange.url
        request.content = exchange.request
        self._open[flow] = exchange, key
        if key:
            request.headers.update([key.header(exchange.protocol)])


@contextmanager
def _refusing(flow: http.HTTPFlow, client: str) -> Iterator[None]:
    """There is no original to let through: the request was addressed to us."""
    try:
        yield
    except Exception as error:
        refusal = error if isinstance(error, Refused) else Refused(500, f"The gateway failed: {cause_of(error)}")
        logger.warning("toolmend gateway: %s", printable(str(refusal)))
        flow.response = endpoints.client_error(client, refusal.status, str(refusal))


def _protocol_by_headers(request: http.Request) -> str:
    """For a path that all protocols share, such as /v1/models. Empty if no header tells."""
    for protocol in PROTOCOLS.values():
        if any(name in request.headers for name in protocol.default_headers):
            return protocol.name
    return ""


def _body(request: http.Request) -> bytes:
    try:
        return decoded(request, LARGEST_DECODED)
    except LimitExceeded as limit:
        raise Refused(413, f"The request is refused: {limit}.") from None
    except ValueError as error:
        raise Refused(400, f"The request is refused: {error}.") from None


def _model_list(routes: Routes) -> Json:
    """One form that OpenAI's and Anthropic's clients both read."""
    fixed = {"object": "model", "type": "model", "created": 0, "created_at": "1970-01-01T00:00:00Z"}
    models = [{"id": name, "display_name": name, "owned_by": provider, **fixed} for name, provider in routes.names()]
    return {"object": "list", "data": models, "has_more": False}
