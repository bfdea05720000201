"""Observe mode: the repairs see a reply, for the report, and it goes on as it came."""

from collections.abc import Mapping

from toolmend.mend.commands import Command, SendData, SendHead
from toolmend.mend.driver import STOPPED, Driver, End
from toolmend.mend.interfaces import LiveStream


class ObservingDriver(Driver):
    """Streams every reply that a driver would, with the upstream's own headers and bytes, compressed or not."""

    def is_stalled(self, seconds: float) -> bool:
        return False

    def head(self, status: int, headers: Mapping[str, str]) -> list[Command]:
        is_streamed = bool(super().head(status, headers))
        return [SendHead(status, headers, {})] if is_streamed else []

    def data(self, chunk: bytes) -> list[Command]:
        super().data(chunk)
        return [SendData(chunk)] if chunk and self._held is None else []

    def end(self, how: End = End.COMPLETE, cause: str = STOPPED) -> list[Command]:
        commands = super().end(how, cause)
        if self._held is None:
            return []
        if not commands or not isinstance(commands[0], SendHead):
            return commands
        head = SendHead(self._status, self._headers, {})
        self._exchange.report.status = self._status
        return [head, *(SendData(chunk) for chunk in self._held if chunk)]


class ObservedStream:
    """For the gateway, which must still translate the reply that it observes."""

    holding = False
    given_up = False

    def __init__(self, repairs: LiveStream) -> None:
        self._repairs = repairs

    def keep_alive(self) -> bytes:
        return b""

    def feed(self, chunk: bytes) -> bytes:
        self._repairs.feed(chunk)
        return chunk

    def close(self) -> bytes:
        self._repairs.close()
        return b""

    def abort(self, cause: str) -> bytes:
        self._repairs.abort(cause)
        return b""

    break_off = abort
