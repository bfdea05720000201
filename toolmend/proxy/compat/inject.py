"""Write to a client when no chunk has come from its upstream, for which mitmproxy has no public way.

This reaches into mitmproxy's layers. If they are not as expected it does nothing, and the client sees a broken
connection.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mitmproxy import ctx, http
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.layers import http as layers

type _Action = Callable[[Any], Iterable[commands.Command]]  # It gets the flow's HttpStream.


def client_has_left(flow: http.HTTPFlow) -> bool:
    """In the `error` hook: whether the client broke off, and not the upstream."""
    _, path = _find(flow)
    return not path or bool(path[-1][1].client_state == path[-1][1].state_errored)


def client_waits(flow: http.HTTPFlow) -> bool:
    """While a hook runs, when mitmproxy only queues the news that a client has left."""
    _, path = _find(flow)
    if not path or not flow.client_conn.connected:
        return False
    return not any(isinstance(event, layers.RequestProtocolError) for event in path[-1][1]._paused_event_queue)


async def begin_stream(flow: http.HTTPFlow) -> None:
    """From the `response` hook of a reply that was held: send the head of `flow.response`, and go on as if streamed."""
    response = flow.response
    assert response

    def action(stream: Any) -> Iterator[commands.Command]:
        rest = stream.send_response(already_streamed=True)
        next(rest)  # It asks for the hook that is running.
        stream._paused = stream._paused._replace(generator=rest)
        yield layers.SendHttp(layers.ResponseHeaders(stream.stream_id, response), flow.client_conn)

    await _run(flow, action)


async def data(flow: http.HTTPFlow, chunk: bytes) -> None:
    """From the `response` hook: add to a streamed reply, which mitmproxy ends only after the hook."""

    def action(stream: Any) -> Iterator[commands.Command]:
        yield layers.SendHttp(layers.ResponseData(stream.stream_id, chunk), flow.client_conn)

    await _run(flow, action)


async def last_bytes(flow: http.HTTPFlow, data: bytes) -> None:
    """From the `error` hook: add `data` to a streamed reply that ends with an error, and see that all arrives."""

    def action(stream: Any) -> Iterator[commands.Command]:
        if data:
            yield layers.SendHttp(layers.ResponseData(stream.stream_id, data), flow.client_conn)
        # A reset would overtake data that waits for the client's window.
        if flow.client_conn.alpn == b"h2":
            yield from _end(flow, stream)

    await _run(flow, action)


async def answer(flow: http.HTTPFlow, response: http.Response) -> None:
    """From the `error` hook, when nothing has been sent: this in place of mitmproxy's HTML page."""

    def action(stream: Any) -> Iterator[commands.Command]:
        yield layers.SendHttp(layers.ResponseHeaders(stream.stream_id, response), flow.client_conn)
        yield layers.SendHttp(layers.ResponseData(stream.stream_id, response.raw_content or b""), flow.client_conn)
        yield from _end(flow, stream)

    await _run(flow, action)


async def hang_up(flow: http.HTTPFlow, cause: str) -> None:
    """Leave an upstream in mid-reply. The flow goes on as if the upstream had broken off, so `error` is called."""

    def action(stream: Any) -> Iterator[commands.Command]:
        if stream.server_state == stream.state_stream_response_body:
            cancel = layers.RequestProtocolError(stream.stream_id, cause, layers.ErrorCode.CANCEL)
            yield layers.SendHttp(cancel, flow.server_conn)
            broken = layers.ResponseProtocolError(stream.stream_id, cause, layers.ErrorCode.GENERIC_SERVER_ERROR)
            yield layers.ReceiveHttp(broken)

    await _run(flow, action)


def _end(flow: http.HTTPFlow, stream: Any) -> Iterator[commands.Command]:
    stream.client_state = stream.state_errored
    yield layers.SendHttp(layers.ResponseEndOfMessage(stream.stream_id), flow.client_conn)


class _WakeupTarget:
    """Stands in for a layer that asked to be woken."""

    def __init__(self, action: _Action, stream: Any) -> None:
        self._action = action
        self._stream = stream

    def handle_event(self, event: events.Event) -> Iterable[commands.Command]:
        return self._action(self._stream)


async def _run(flow: http.HTTPFlow, action: _Action) -> None:
    handler, path = _find(flow)
    wakeup = commands.RequestWakeup(0)
    for layer, stream in path:
        layer.command_sources[wakeup] = stream if stream.flow is not flow else _WakeupTarget(action, stream)
    if path:
        await handler.server_event(events.Wakeup(wakeup))


def _find(flow: http.HTTPFlow) -> tuple[Any, list[tuple[Any, Any]]]:
    """The handler of the client's connection, and the way from it to the flow."""
    try:
        handler = ctx.master.addons.get("proxyserver").connections[flow.client_conn.id]
        return handler, _path_to(flow, handler.layer.context.layers)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None, []


def _path_to(flow: http.HTTPFlow, stack: list[Any]) -> list[tuple[Any, Any]]:
    """Each HTTP layer around the flow, with its stream that leads there. After a CONNECT there are two."""
    for layer in stack:
        if not isinstance(layer, layers.HttpLayer):
            continue
        for stream in layer.streams.values():
            if getattr(stream, "flow", None) is flow:
                return [(layer, stream)]
            inside = stream.context.layers
            if inner := _path_to(flow, inside[inside.index(stream) + 1 :]):
                return [(layer, stream), *inner]
    return []
