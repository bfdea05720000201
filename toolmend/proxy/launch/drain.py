"""On SIGTERM, let the requests in flight finish before the proxy ends."""

import asyncio
import signal
import sys
from contextlib import suppress
from weakref import WeakSet

from mitmproxy import ctx, http
from mitmproxy.addonmanager import Loader

from toolmend.proxy import endpoints
from toolmend.proxy.compat import misc
from toolmend.proxy.launch.process import DRAIN_SECONDS

_LOOK_SECONDS = 0.05


class Drain:
    def __init__(self) -> None:
        self._in_flight: WeakSet[http.HTTPFlow] = WeakSet()
        self._draining: asyncio.Task[None] | None = None

    def load(self, loader: Loader) -> None:
        loader.add_option("toolmend_drain", str, str(DRAIN_SECONDS), "Seconds that requests may go on after SIGTERM.")

    def running(self) -> None:
        with suppress(NotImplementedError):  # Windows has no such signal.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._terminated)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if flow.is_replay == "request":  # Our own second request, for a flow that is in flight.
            return
        self._in_flight.add(flow)
        if self._draining:  # It came on a connection that was open already.
            flow.response = endpoints.shutting_down(flow.request)

    def response(self, flow: http.HTTPFlow) -> None:
        self._in_flight.discard(flow)

    def error(self, flow: http.HTTPFlow) -> None:
        self._in_flight.discard(flow)

    def _terminated(self) -> None:
        if self._draining:
            ctx.master.shutdown()
        else:
            self._draining = asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        try:
            seconds = float(ctx.options.toolmend_drain)
            await misc.stop_listening(ctx.master)
            if self._in_flight:
                _say(f"waiting up to {seconds:g} seconds for requests in flight: {len(self._in_flight)}")
            async with asyncio.timeout(seconds):
                await self._all_sent()
        except TimeoutError:
            if self._in_flight:
                _say(f"requests cut off, as the time is up: {len(self._in_flight)}")
        finally:
            ctx.master.shutdown()

    async def _all_sent(self) -> None:
        """A reply is written after its last hook, and a large one may then wait for a slow client."""
        transports = misc.client_transports()
        while self._in_flight or any(each.get_write_buffer_size() for each in transports):
            await asyncio.sleep(_LOOK_SECONDS)
        await asyncio.sleep(_LOOK_SECONDS)


def _say(message: str) -> None:
    with suppress(OSError):
        print(f"toolmend: {message}", file=sys.stderr, flush=True)
