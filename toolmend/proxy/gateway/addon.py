"""Requests to the proxy's own /v1: let in, addressed to their upstream, and given its key."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from mitmproxy import http

from toolmend import jsonio
from toolmend.bridge.exchange import GatewayExchange, RoutedRequest, client_protocol
from toolmend.bridge.routes import Refused, Routes, Upstream
from toolmend.bridge.tokens import estimate
from toolmend.calls import LimitExceeded
from toolmend.credentials import REDACTED
from toolmend.mend.compression import LARGEST_DECODED
from toolmend.mend.failures import explained
from toolmend.proxy import endpoints
from toolmend.proxy.gateway import passing
from toolmend.proxy.gateway.access import Access
from toolmend.proxy.gateway.keys import ApiKey, Keys, presented
from toolmend.proxy.gateway.listing import model_list
from toolmend.proxy.gateway.passing import PassedRequest
from toolmend.proxy.gateway.quoted_keys import QuotedKey, secrets_of
from toolmend.proxy.messages import decoded
from toolmend.proxy.settings import Settings, SettingsError
from toolmend.report import cause_of, printable
from toolmend.wire.protocols import PROTOCOLS, gateway_endpoint

logger = logging.getLogger(__name__)

# Any other header may hold a credential of the client's.
_ALWAYS_KEPT = ("user-agent", "http-referer", "x-title", "traceparent", "tracestate", "idempotency-key")
_MOST_LOGGED_ROUTES = 1000

type Begin = Callable[[GatewayExchange, str, bytes], None]


class _Addressed(NamedTuple):
    exchange: GatewayExchange | PassedRequest
    key: ApiKey | None


class Gateway:
    def __init__(self) -> None:
        self.access = Access()
        self._keys = Keys()
        self._routes: Routes | None = None
        self._open: WeakKeyDictionary[http.HTTPFlow, _Addressed] = WeakKeyDictionary()
        self._logged_routes: set[str] = set()

    def read_routes(self, settings: Settings) -> None:
        """Not done when a rule file changes, so that an agent which edits one cannot redirect a key."""
        try:
            self._routes = Routes(settings.rules.mender.book, settings.upstreams)
        except ValueError as error:
            raise SettingsError(str(error)) from None

    def request(self, flow: http.HTTPFlow, settings: Settings, begin: Begin) -> Awaitable[None] | None:
        """Answer the flow, or address it and call `begin` with the client's path and body.

        What has to wait, for a key command or for upstreams' lists of models, is done by what this returns.
        """
        request = flow.request
        path = endpoints.path_of(request).rstrip("/")
        with _refusing(flow):
            self.access.admit(flow)
            if not self._routes:
                raise Refused(503, "The gateway's routes could not be read; the log says why.")
            if request.method == "GET" and path == "/v1/models":
                return _list_models(flow, self._routes)
            if request.headers.get("upgrade", "").lower() == "websocket":
                flow.response = endpoints.decline_websocket()
                return None
            if request.method != "POST" and (path == passing.PATH or client_protocol(path)):
                raise Refused(405, "This endpoint takes POST requests.")
            if path == passing.PATH:
                return self._pass_on(flow, self._routes)
            return self._exchange(flow, self._routes, settings, begin)
        return None

    def holds_reply(self, flow: http.HTTPFlow) -> bool:
        """For a flow that is no exchange. Its reply is searched for the key before the client gets it."""
        return flow in self._open

    def unreachable(self, flow: http.HTTPFlow) -> http.Response | None:
        """What a client of the gateway gets when no reply came from the upstream."""
        if flow not in self._open or not flow.error:
            return None
        exchange = self._open[flow].exchange
        upstream = exchange.upstream
        cause = secrets_of(flow.request, exchange.protocol).hide_text(flow.error.msg)
        message = f"No reply from {upstream.name} at {upstream.url}: {explained(cause)}"
        return endpoints.client_error(exchange.client, 502, message)

    def end(self, flow: http.HTTPFlow) -> None:
        """Once the reply is mended. Whatever shows the flow may not learn the key."""
        if not self._open or flow not in self._open:
            return
        exchange, key = self._open.pop(flow)
        if isinstance(exchange, PassedRequest):
            QuotedKey(exchange, flow.request, exchange.body).hide_in_flow(flow)
            exchange.restore(flow.request)
        response = flow.response
        if response and 300 <= response.status_code < 400:  # The client would follow it, with its own key.
            name = exchange.upstream.name
            message = f"{name} answered with a redirect ({response.status_code}): {_how_to_address(name)}"
            flow.response = endpoints.client_error(exchange.client, 502, message)
        if response and response.status_code == 401:
            self._keys.forget(exchange.upstream)
        if key:
            header, _ = key.header(exchange.protocol)
            flow.request.headers[header] = REDACTED

    def _exchange(
        self, flow: http.HTTPFlow, routes: Routes, settings: Settings, begin: Begin
    ) -> Awaitable[None] | None:
        routed = RoutedRequest(routes, flow.request.path, _body(flow.request))
        if routed.asks_for_an_estimate:
            flow.response = endpoints.json_response(200, estimate(routed.client, routed.document))
            return None
        key = self._key_at_hand(flow, routed.upstream)
        exchange = GatewayExchange(settings.rules.current(), routed, observing=settings.observing)
        self._log_route(_asked_model(flow.request, routed), routed.upstream, routed.model)
        return self._send(flow, exchange, key, partial(begin, exchange, flow.request.path, routed.body))

    def _pass_on(self, flow: http.HTTPFlow, routes: Routes) -> Awaitable[None] | None:
        passed = PassedRequest(routes, flow.request.url, _body(flow.request))
        key = self._key_at_hand(flow, passed.upstream)
        self._log_route(passed.asked_model, passed.upstream, passed.model)
        return self._send(flow, passed, key, lambda: None)

    def _key_at_hand(self, flow: http.HTTPFlow, upstream: Upstream) -> ApiKey | None:
        if not upstream.url:
            raise Refused(404, f"{upstream.name} has no address: {_how_to_address(upstream.name)}")
        clients_own = presented(flow.request, endpoints.protocol_of(flow.request))
        key = self._keys.at_hand(upstream, clients_own)
        if key not in clients_own and (key or upstream.key_command):
            self.access.admit_to_keys(flow)
        return key

    def _log_route(self, asked: str, upstream: Upstream, model: str) -> None:
        route = f"'{asked[:100]}' goes to {upstream.name} at {upstream.url}, as '{model[:100]}'"
        if route in self._logged_routes:
            return
        if len(self._logged_routes) >= _MOST_LOGGED_ROUTES:
            self._logged_routes.clear()
        self._logged_routes.add(route)
        logger.info("toolmend gateway: %s", printable(route))

    def _send(
        self,
        flow: http.HTTPFlow,
        exchange: GatewayExchange | PassedRequest,
        key: ApiKey | None,
        begin: Callable[[], None],
    ) -> Awaitable[None] | None:
        async def send_with_token() -> None:
            with _refusing(flow):
                token = await self._keys.from_command(exchange.upstream)
                begin()
                self._address(flow, exchange, token)

        if not key and exchange.upstream.key_command:
            return send_with_token()
        begin()
        self._address(flow, exchange, key)
        return None

    def _address(self, flow: http.HTTPFlow, exchange: GatewayExchange | PassedRequest, key: ApiKey | None) -> None:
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
        self._open[flow] = _Addressed(exchange, key)
        if key:
            request.headers.update([key.header(exchange.protocol)])


@contextmanager
def _refusing(flow: http.HTTPFlow) -> Iterator[None]:
    """There is no original to let through: the request was addressed to us."""
    client = endpoints.protocol_of(flow.request)
    try:
        yield
    except Refused as refusal:
        flow.response = endpoints.client_error(client, refusal.status, str(refusal))
    except RecursionError:
        flow.response = endpoints.client_error(client, 400, "The request is nested too deeply.")
    except Exception as error:
        flow.response = endpoints.client_error(client, 500, f"The gateway failed: {cause_of(error)}")


async def _list_models(flow: http.HTTPFlow, routes: Routes) -> None:
    with _refusing(flow):
        flow.response = endpoints.json_response(200, await model_list(routes, flow.request))


def _how_to_address(name: str) -> str:
    return f"set upstream.url in {name}.yaml, or --upstream {name}=URL."


def _asked_model(request: http.Request, routed: RoutedRequest) -> str:
    endpoint = gateway_endpoint(request.path)
    if endpoint and endpoint.model:
        return endpoint.model
    return jsonio.string(routed.document, "model")


def _body(request: http.Request) -> bytes:
    try:
        return decoded(request, LARGEST_DECODED)
    except LimitExceeded as limit:
        raise Refused(413, f"The request is refused: {limit}.") from None
    except ValueError as error:
        raise Refused(400, f"The request is refused: {error}.") from None
