"""Send a flow's request once more, through mitmproxy, so that it takes the same way and meets the same TLS checks."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from mitmproxy import ctx, http
from mitmproxy.addons.clientplayback import ReplayHandler
from mitmproxy.connection import Server
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.layers import http as layers
from mitmproxy.proxy.mode_specs import UpstreamMode

from toolmend.mend.driver import IDEMPOTENCY_HEADER
from toolmend.proxy.messages import copy_of, set_body


@dataclass(frozen=True)
class Ended:
    is_complete: bool


# A reply's head, a chunk of its body as it came, or its end.
type Arrival = http.Response | bytes | Ended


def second_request(sent: http.Request, body: bytes) -> http.Request:
    """`sent` is the flow's request as it left."""
    request = copy_of(sent)
    request.headers.pop("transfer-encoding", None)
    request.headers.pop(IDEMPOTENCY_HEADER, None)
    request.headers["accept-encoding"] = "identity"
    set_body(request, body)
    return request


class Resend(ReplayHandler):
    """Sends `request` the way that `first` took. No addon sees it as a flow; all see its connections."""

    def __init__(self, first: http.HTTPFlow, request: http.Request, arrived: Callable[[Arrival], None]) -> None:
        self._request = request
        self._arrived = arrived
        via = first.server_conn.via
        flow = http.HTTPFlow(first.client_conn, Server(address=(request.host, request.port)))
        flow.request = copy_of(self._request)
        super().__init__(flow, ctx.options)
        server = self.layer.context.server
        server.sni = first.server_conn.sni
        server.via = flow.server_conn.via = via
        is_upstream_mode = isinstance(first.client_conn.proxy_mode, UpstreamMode)
        asks_for_a_url = is_upstream_mode and request.scheme == "http" and request.authority
        self.layer.mode = layers.HTTPMode.upstream if asks_for_a_url else layers.HTTPMode.transparent

    async def start(self) -> None:
        await self.server_event(events.Start())

    def close(self) -> None:
        """Close its connection, which cancels a request that is under way."""
        self.done.set()
        for transport in self.transports.values():
            if transport.handler:
                transport.handler.cancel()

    async def handle_hook(self, hook: commands.StartHook) -> None:
        flow = self.flow
        if hook.args()[0] is not flow:
            await ctx.master.addons.handle_lifecycle(hook)
        elif isinstance(hook, layers.HttpRequestHook):
            flow.request.data = self._request.data  # mitmproxy has rewritten it as if it came from a client.
            if self.done.is_set():
                flow.kill()
        elif isinstance(hook, layers.HttpResponseHeadersHook) and flow.response:
            self._arrived(flow.response.copy())
            flow.response.stream = self._chunk
        elif isinstance(hook, layers.HttpResponseHook | layers.HttpErrorHook):
            self._arrived(Ended(is_complete=not flow.error))

    def _chunk(self, chunk: bytes) -> list[bytes]:
        if chunk:
            self._arrived(chunk)
        return []


async def fetch(first: http.HTTPFlow, sent: http.Request, body: bytes) -> http.Response:
    """`Resend`, for a reply that is wanted whole. Raises ConnectionError."""
    arrivals: asyncio.Queue[Arrival] = asyncio.Queue()
    request = Resend(first, second_request(sent, body), arrivals.put_nowait)
    response = None
    chunks = []
    try:
        await request.start()
        while not isinstance(arrival := await arrivals.get(), Ended):
            if isinstance(arrival, bytes):
                chunks.append(arrival)
            else:
                response = arrival
    finally:
        request.close()
    if not (response and arrival.is_complete):
        raise ConnectionError
    response.raw_content = b"".join(chunks)
    return response
