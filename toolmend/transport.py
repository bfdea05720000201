"""HTTP clients and transports that make the proxy's repairs in process."""

import logging
import socket
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import httpx2
from anyio import to_thread
from httpx2._utils import get_environment_proxies  # It has no public name. If it moves, this import fails.

from toolmend.bridge.rerouting import ReroutedExchange, rerouted
from toolmend.credentials import secrets_in
from toolmend.mend.commands import Abort, AskAgain, Command, SendData, SendHead
from toolmend.mend.driver import IDEMPOTENCY_HEADER, Driver
from toolmend.mend.failures import CONNECTION_BROKE, note_lost_connection, words_of
from toolmend.mend.interfaces import Attempting
from toolmend.mend.mender import Mender
from toolmend.mend.retry.attempts import Attempts, SecondRequests
from toolmend.mend.signing import Signature, is_signed
from toolmend.mend.stages import End
from toolmend.report import Kind, Report, printable
from toolmend.wire.protocols import protocol_for

logger = logging.getLogger(__name__)

type OnReport = Callable[[Report], object]

# Those of OpenAI's and Anthropic's own clients. httpx2's would give up on a model after five seconds.
_CLIENT_DEFAULTS: dict[str, Any] = {
    "follow_redirects": True,
    "timeout": httpx2.Timeout(600, connect=5),
    "limits": httpx2.Limits(max_connections=1000, max_keepalive_connections=100),
}
_CONNECTION_OPTIONS = ("verify", "cert", "trust_env", "http1", "http2", "limits")


def http_client(
    rules: Path | str | None = None,
    *,
    provider: str | None = None,
    on_report: OnReport | None = None,
    retries: int | None = None,
    refit: bool = True,
    **options: Any,
) -> httpx2.Client:
    """A client for an SDK: `OpenAI(http_client=toolmend.http_client())`.

    `rules` and `provider` are those of `Mender`, and `options` those of `httpx2.Client`. `on_report` gets the report
    of each LLM request once its reply is over. `retries` is how often the model is asked again, in place of what the
    rules say. Without `refit`, a refused request is not sent again.
    """
    repairing = _transport_options(rules, provider, on_report, retries, refit)
    return httpx2.Client(**_client_options(httpx2.HTTPTransport, partial(Transport, **repairing), options))


def async_http_client(
    rules: Path | str | None = None,
    *,
    provider: str | None = None,
    on_report: OnReport | None = None,
    retries: int | None = None,
    refit: bool = True,
    **options: Any,
) -> httpx2.AsyncClient:
    """`http_client`, for an SDK's async client."""
    repairing = _transport_options(rules, provider, on_report, retries, refit)
    wrap = partial(AsyncTransport, **repairing)
    return httpx2.AsyncClient(**_client_options(httpx2.AsyncHTTPTransport, wrap, options))


class _Repairing:
    """What the sync and the async transport are made from."""

    def __init__(
        self,
        transport: Any,
        *,
        mender: Mender | None = None,
        on_report: OnReport | None = None,
        retries: int | None = None,
        refit: bool = True,
    ) -> None:
        self._transport = transport
        self._mender = mender or Mender()
        self._allowed = SecondRequests.chosen(retries, refit)
        self._on_report = on_report


class Transport(_Repairing, httpx2.BaseTransport):
    """Repairs what goes through `transport`, which may be one of httpx2's or of httpx's."""

    def handle_request(self, request: Any) -> Any:
        if not _is_for_a_model(request):
            return self._transport.handle_request(request)
        call = _Call(request, request.read(), self._mender.allowing(self._allowed), self._on_report)
        commands = self._drive(call)
        return call.response(next(commands), _stream_class(_Body, call.library.SyncByteStream)(commands))

    def close(self) -> None:
        self._transport.close()

    def _drive(self, call: "_Call") -> Generator[Command, None, None]:
        try:
            while call.has_request:
                if signature := call.unverified_signature:
                    yield from call.verified(signature.verify())
                    continue
                try:
                    response = self._transport.handle_request(call.next_request())
                    try:
                        yield from call.head(response)
                        for chunk in response.stream:
                            yield from call.data(chunk)
                    finally:
                        response.close()
                except Exception as error:
                    yield from call.broke(error)
                else:
                    yield from call.end()
        finally:
            call.finish()


class AsyncTransport(_Repairing, httpx2.AsyncBaseTransport):
    """`Transport`, around an async one."""

    async def handle_async_request(self, request: Any) -> Any:
        if not _is_for_a_model(request):
            return await self._transport.handle_async_request(request)
        call = _Call(request, await request.aread(), self._mender.allowing(self._allowed), self._on_report)
        commands = self._drive(call)
        return call.response(await anext(commands), _stream_class(_AsyncBody, call.library.AsyncByteStream)(commands))

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _drive(self, call: "_Call") -> AsyncGenerator[Command, None]:
        try:
            while call.has_request:
                if signature := call.unverified_signature:
                    for command in call.verified(await to_thread.run_sync(signature.verify)):
                        yield command
                    continue
                try:
                    response = await self._transport.handle_async_request(call.next_request())
                    try:
                        for command in call.head(response):
                            yield command
                        async for chunk in response.stream:
                            for command in call.data(chunk):
                                yield command
                    finally:
                        await response.aclose()
                except Exception as error:
                    for command in call.broke(error):
                        yield command
                else:
                    for command in call.end():
                        yield command
        finally:
            call.finish()


class _Call:
    """One request of the client's, with all that the sync and the async transport share.

    Its methods pass on the driver's SendHead and SendData. An Abort is raised, and an AskAgain sets the next request.
    """

    def __init__(self, request: Any, body: bytes, mender: Mender, on_report: OnReport | None) -> None:
        self.library = import_module(type(request).__module__.partition(".")[0])  # httpx2 or httpx
        self._request = request
        self._on_report = on_report
        self._mender = mender
        self._signature = _signature_of(request, body)
        self._extensions: dict[str, Any] = {}
        self._aborted = False
        self._begin()

    def _begin(self, obstacle: str = "") -> None:
        """With an `obstacle` to signing it again, the request goes out as it came."""
        url = str(self._request.url)
        exchange: Attempting | None = self._mender.attempts(url, self._request.content, signed=bool(obstacle))
        assert exchange
        if not self._signature:
            exchange = rerouted(self._mender, url, self._request.content, exchange.report) or exchange
        if obstacle:
            exchange.report.warn(obstacle)
        self._exchange = exchange
        self._is_frozen = bool(obstacle)
        self._driver = Driver(exchange, obstacle=obstacle)
        self._next: AskAgain | None = AskAgain(exchange.request)

    @property
    def has_request(self) -> bool:
        return self._next is not None

    @property
    def _is_second(self) -> bool:
        return len(self._exchange.report.attempts) > 1

    @property
    def unverified_signature(self) -> Signature | None:
        """The client's, if the next request cannot be sent until that has been verified."""
        if not self._next or not self._signature or self._signature.is_verified or self._is_frozen:
            return None
        return self._signature if self._is_second or self._next.body != self._request.content else None

    def verified(self, obstacle: str) -> Iterator[Command]:
        """Takes what `Signature.verify` returned."""
        if obstacle and self._is_second:
            self._next = None
            assert isinstance(self._exchange, Attempts)  # A signed request is never rerouted.
            self._exchange.withdraw(obstacle)
            yield from self._carry_out(self._driver.decline(obstacle))
        elif obstacle:
            self._begin(obstacle)

    def next_request(self) -> Any:
        again = self._next
        assert again
        body = again.body
        self._next = None
        original = self._request
        headers = original.headers.copy()
        url = original.url
        if isinstance(self._exchange, ReroutedExchange):
            url = url.copy_with(raw_path=self._exchange.target.encode())
            self._exchange.move_key(headers)
        if self._is_second:
            url = url.copy_with(raw_path=again.target(url.raw_path.decode()).encode())
            headers.pop(IDEMPOTENCY_HEADER, None)
        if body != original.content:
            headers.pop("transfer-encoding", None)
            headers["content-length"] = str(len(body))
        signature = self._signature
        if self._exchange.mends_reply and (not signature or signature.is_verified):
            headers["accept-encoding"] = "identity"
        if signature and signature.is_verified:
            signature.renew(headers, body)
        request = self.library.Request(
            "POST", url, headers=headers, stream=self.library.ByteStream(body), extensions=original.extensions
        )
        request.read()
        return request

    def head(self, response: Any) -> Iterator[Command]:
        # The reason phrase is left out, as the status may change.
        self._extensions = {name: value for name, value in response.extensions.items() if name != "reason_phrase"}
        return self._carry_out(self._driver.head(response.status_code, response.headers))

    def data(self, chunk: bytes) -> Iterator[Command]:
        return self._carry_out(self._driver.data(chunk))

    def end(self) -> Iterator[Command]:
        return self._carry_out(self._driver.end())

    def broke(self, error: Exception) -> Iterator[Command]:
        """The client gets what it is owed, and then the error as its library raised it."""
        if self._aborted:
            raise error
        commands = self._driver.end(End.BROKEN)
        if any(isinstance(each, Abort) for each in commands):
            note_lost_connection(self._exchange.report, words_of(error))
        else:
            self._exchange.report.warn(f"in a second request, {CONNECTION_BROKE}", Kind.BROKEN_OFF)
        return self._carry_out(commands, error)

    def _carry_out(self, commands: list[Command], error: Exception | None = None) -> Iterator[Command]:
        for command in commands:
            if isinstance(command, Abort):
                self._aborted = True
                raise error or self.library.ReadError(command.cause, request=self._request)
            if isinstance(command, AskAgain):
                self._next = command
            else:
                yield command

    def response(self, head: Command, stream: Any) -> Any:
        assert isinstance(head, SendHead)
        headers = self.library.Headers(head.headers)
        for name, value in head.changes.items():
            if value is None:
                headers.pop(name, None)
            else:
                headers[name] = value
        return self.library.Response(head.status, headers=headers, stream=stream, extensions=self._extensions)

    def finish(self) -> None:
        """The reply is over, or the client has left it."""
        self._driver.end(End.ABANDONED)
        report = self._exchange.report
        if report.has_notes:
            secrets = secrets_in(str(self._request.url), self._request.headers.multi_items())
            report.rewrite(secrets.hide_text)
        for kind, line in report.lines():
            logger.log(logging.INFO if kind == "repair" else logging.WARNING, "toolmend %s", line)
        for warning in report.warnings:
            logger.info("toolmend: %s", printable(warning))
        if self._on_report:
            try:
                self._on_report(report)
            except Exception:
                logger.exception("toolmend: on_report failed")


class _Body:
    def __init__(self, commands: Generator[Command, None, None]) -> None:
        self._commands = commands

    def __iter__(self) -> Iterator[bytes]:
        return (command.data for command in self._commands if isinstance(command, SendData))

    def close(self) -> None:
        self._commands.close()


class _AsyncBody:
    def __init__(self, commands: AsyncGenerator[Command, None]) -> None:
        self._commands = commands

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        command = await anext(self._commands)
        assert isinstance(command, SendData)
        return command.data

    async def aclose(self) -> None:
        await self._commands.aclose()


@cache
def _stream_class(body: type, base: type) -> type:
    """httpx2 and httpx each take only a stream that derives from their own class."""
    return type(body.__name__, (body, base), {})


def _transport_options(
    rules: Path | str | None, provider: str | None, on_report: OnReport | None, retries: int | None, refit: bool
) -> dict[str, Any]:
    SecondRequests.chosen(retries, refit)  # A mistake shows now, and not at the first request.
    return {"mender": Mender(rules, provider), "on_report": on_report, "retries": retries, "refit": refit}


def _is_for_a_model(request: Any) -> bool:
    return request.method == "POST" and protocol_for(request.url.raw_path.decode("ascii")) is not None


def _signature_of(request: Any, body: bytes) -> Signature | None:
    url = request.url
    target = url.raw_path.decode("ascii")
    if not is_signed(target, request.headers.get("authorization", "")):
        return None
    port = url.port or (443 if url.scheme == "https" else 80)
    return Signature(request.headers.get("host", ""), target, request.headers, body, (url.host, port))


def _client_options(connect: Callable[..., Any], wrap: Callable[[Any], Any], given: dict[str, Any]) -> dict[str, Any]:
    """The arguments of an httpx2 client whose every transport is wrapped. `connect` makes a plain transport.

    A client that is given a transport ignores the proxy variables, so each proxy gets a transport of its own here.
    """
    options = _CLIENT_DEFAULTS | given
    shared = {name: options[name] for name in _CONNECTION_OPTIONS if name in options}
    connect = partial(connect, socket_options=_keep_alive(), **shared)
    proxies = {}
    if proxy := options.pop("proxy", None):
        proxies = {"all://": proxy}
    elif options.get("trust_env", True) and not options.get("transport"):
        proxies = get_environment_proxies()
    # None stands for the default transport.
    mounts = {pattern: url and connect(proxy=url) for pattern, url in proxies.items()}
    mounts |= options.get("mounts") or {}
    return options | {
        "transport": wrap(options.get("transport") or connect()),
        "mounts": {pattern: transport and wrap(transport) for pattern, transport in mounts.items()},
    }


def _keep_alive() -> list[tuple[int, int, int]]:
    """TCP probes keep a router from dropping the connection while a model thinks. Systems differ in their names."""
    timing = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60, "TCP_KEEPCNT": 5}
    known = {getattr(socket, name): value for name, value in timing.items() if hasattr(socket, name)}
    return [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), *((socket.IPPROTO_TCP, *each) for each in known.items())]
