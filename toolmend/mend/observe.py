"""Observe mode: the repairs see a reply, for the report, and it goes on as it came."""

from collections.abc import Mapping

from toolmend.mend.commands import Command, SendData, SendHead
from toolmend.mend.driver import STOPPED, Driver
from toolmend.mend.stages import End, Stage


class ObservingDriver(Driver):
    """Streams every reply that a driver would, with the upstream's own headers and bytes, compressed or not."""

    def is_stalled(self, seconds: float) -> bool:
        return False

    def head(self, status: int, headers: Mapping[str, str]) -> list[Command]:
        is_streamed = bool(super().head(status, headers))
        return [SendHead(status, headers, {})] if is_streamed else []

    def data(self, chunk: bytes) -> list[Command]:
        super().data(chunk)
        return [SendData(chunk)] if chunk and not self.holds_whole else []

    def end(self, how: End = End.COMPLETE, cause: str = STOPPED) -> list[Command]:
        commands = super().end(how, cause)
        reply = self._reply
        if reply.held is None:
            return []
        if not commands or not isinstance(commands[0], SendHead):
            return commands
        head = SendHead(reply.status, reply.headers, {})
        self._exchange.report.status = reply.status
        return [head, *(SendData(chunk) for chunk in reply.held if chunk)]


class Observed(Stage):
    """For the gateway, which must still translate the reply that it observes."""

    def __init__(self, repairs: Stage) -> None:
        self._repairs = repairs

    def feed(self, chunk: bytes) -> bytes:
        self._repairs.feed(chunk)
        return chunk

    def end(self, how: End, cause: str) -> bytes:
        self._repairs.end(how, cause)
        return b""
