"""A streamed reply in mitmproxy: the callback that drives it, and the timer that leaves a useless upstream."""

import asyncio
from dataclasses import dataclass
from time import perf_counter

from mitmproxy import http

from toolmend.mend.commands import Abort, AskAgain, Command, KeepAlive, SendData
from toolmend.mend.driver import Driver
from toolmend.mend.stages import End
from toolmend.proxy.compat import inject
from toolmend.report import Kind, Report

_MOST_SECONDS_UNWATCHED = 1.0


class Relay:
    """mitmproxy's stream callback, which must never raise and never return empty bytes.

    With no driver it passes each chunk on. With `keep`, `sent` collects the body that the client got. `abort` is
    set once the driver wants the upstream left, and `next_request` once it wants another attempt. `seconds` is the
    time spent in the callback.
    """

    def __init__(self, driver: Driver | None, *, keep: bool = False) -> None:
        self.driver = driver
        self._keep = keep
        self.sent: list[bytes] = []
        self.abort: Abort | None = None
        self.next_request: AskAgain | None = None
        self.seconds = 0.0
        self._is_over = False

    def __call__(self, chunk: bytes) -> list[bytes]:
        """An empty chunk is the end of the body."""
        if not self.driver:
            return self._carry_out([SendData(chunk)] if chunk and not self._is_over else [])
        start = perf_counter()
        out = self._carry_out(self.driver.data(chunk) if chunk else self.driver.end())
        self.seconds += perf_counter() - start
        return out

    def close(self) -> None:
        """A finished flow stays in memory until a full collection, and would keep all that the driver has."""
        self.driver = None
        self._is_over = True

    def end(self, how: End) -> bytes:
        """For a body that did not reach its end. Returns what the client is still owed."""
        return b"".join(self._carry_out(self.driver.end(how))) if self.driver else b""

    def _carry_out(self, commands: list[Command]) -> list[bytes]:
        out = []
        for command in commands:
            if isinstance(command, SendData):
                out.append(command.data)
                if self._keep and not isinstance(command, KeepAlive):
                    self.sent.append(command.data)
            elif isinstance(command, Abort):
                self.abort = command
            elif isinstance(command, AskAgain):
                self.next_request = command
        return out


@dataclass
class _Watched:
    relay: Relay
    report: Report
    stall_seconds: float


class Watchdog:
    """Leaves an upstream that has stalled or been aborted. One task looks at all, so that a chunk costs no timer."""

    def __init__(self) -> None:
        self._streams: dict[http.HTTPFlow, _Watched] = {}
        self._task: asyncio.Task[None] | None = None

    def add(self, flow: http.HTTPFlow, relay: Relay, report: Report, stall_seconds: float) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return  # A program calls the hooks itself, so there is no connection to watch.
        self._streams[flow] = _Watched(relay, report, stall_seconds)
        if not self._task or self._task.done():
            self._task = loop.create_task(self._watch(min(stall_seconds / 10, _MOST_SECONDS_UNWATCHED)))

    def discard(self, flow: http.HTTPFlow) -> None:
        self._streams.pop(flow, None)

    async def _watch(self, interval: float) -> None:
        while self._streams:
            await asyncio.sleep(interval)
            for flow in list(self._streams):
                await self._check(flow)

    async def _check(self, flow: http.HTTPFlow) -> None:
        watched = self._streams.get(flow)
        if not watched or not watched.relay.driver:
            return
        if watched.relay.driver.is_stalled(watched.stall_seconds):
            message = f"toolmend_stall: the upstream was silent for {watched.stall_seconds:g} seconds"
            watched.report.error(message, Kind.BROKEN_OFF)
        elif not watched.relay.abort:
            return
        self.discard(flow)
        await inject.hang_up(flow, "toolmend left the upstream; its report says why")
