"""Leave an upstream that has stalled while part of its reply is held, or whose reply we have ended."""

import asyncio
import time

from mitmproxy import http

from toolmend.proxy.compat import inject
from toolmend.proxy.relay import Relay
from toolmend.report import Report

_MOST_SECONDS_UNWATCHED = 1.0


class Watch:
    """One task looks at all streams, so that a chunk costs no timer."""

    def __init__(self) -> None:
        self._streams: dict[http.HTTPFlow, tuple[Relay, Report, float]] = {}
        self._task: asyncio.Task[None] | None = None

    def add(self, flow: http.HTTPFlow, relay: Relay, report: Report, patience: float) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return  # A program calls the hooks itself, so there is no connection to watch.
        self._streams[flow] = relay, report, patience
        if not self._task or self._task.done():
            self._task = loop.create_task(self._watch(min(patience / 10, _MOST_SECONDS_UNWATCHED)))

    def discard(self, flow: http.HTTPFlow) -> None:
        self._streams.pop(flow, None)

    async def _watch(self, interval: float) -> None:
        while self._streams:
            await asyncio.sleep(interval)
            for flow, (relay, report, patience) in list(self._streams.items()):
                stalled = time.monotonic() - relay.last_heard > patience and relay.holding
                if (stalled or relay.given_up) and flow in self._streams:
                    del self._streams[flow]
                    if stalled:
                        report.error(f"toolmend_stall: the upstream was silent for {patience:g} seconds")
                    await inject.hang_up(flow, "toolmend left the upstream; its report says why")
