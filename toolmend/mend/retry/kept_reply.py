"""The bytes of an upstream's reply, kept so that they can be read again."""

from functools import cached_property

from toolmend.jsonio import Json
from toolmend.wire.framing import Frame, Framer
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.usage import Usage


class KeptReply:
    """Only `chunks` may be used before the reply is over."""

    def __init__(self, protocol: WireProtocol, content_type: str, *, lines: bool) -> None:
        self.chunks: list[bytes] = []
        self.content_type = content_type
        self._protocol = protocol
        self._lines = lines

    @property
    def events(self) -> list[Json]:
        return [frame.data for frame in _events(self.frames())]

    @property
    def has_other_output(self) -> bool:
        return any(map(self._protocol.retry_support.has_other_output, self.events))

    @property
    def usage(self) -> Usage:
        last = self._last_with_usage(self.frames())
        return self._protocol.usage(last.data) if last else Usage()

    @property
    def closing_error(self) -> bytes:
        """The error with which a stream ends, if a normal end could take its place."""
        error = self._closing_error(self.frames())
        return error.payload if error else b""

    def with_more_tokens(self, spent: Usage) -> bytes:
        """The body, ended normally, and with the output of `spent` added to its usage."""
        retry_support = self._protocol.retry_support
        framer = self._new_framer()
        assert framer
        frames = self.frames()
        end_mark = b""
        if error := self._closing_error(frames):
            frames[frames.index(error) :] = [framer.new(retry_support.normal_end(_events(frames)[0].data))]
            end_mark = self._protocol.end_mark
        last = self._last_with_usage(frames)
        if last and spent.output:
            self._protocol.usage_keys.add_output(last.data, spent)
            last.changed = True
        return self._padding + b"".join(map(framer.render, frames)) + end_mark

    def _closing_error(self, frames: list[Frame]) -> Frame | None:
        events = _events(frames)
        if events and events[-1].data.get("error") and self._protocol.retry_support.normal_end(events[0].data):
            return events[-1]
        return None

    def _last_with_usage(self, frames: list[Frame]) -> Frame | None:
        """Where a protocol repeats the usage, the last counts."""
        counting = (each for each in reversed(_events(frames)) if self._protocol.usage(each.data) != Usage())
        return next(counting, None)

    @cached_property
    def _body(self) -> bytes:
        return b"".join(self.chunks)

    @cached_property
    def _padding(self) -> bytes:
        return self._protocol.padding(self._body)

    def _new_framer(self) -> Framer | None:
        return self._protocol.framer(self._body[len(self._padding) :], self.content_type, lines=self._lines)

    def frames(self) -> list[Frame]:
        framer = self._new_framer()
        if not framer:
            return []
        frames = framer.feed(self._body[len(self._padding) :]) + framer.close()
        for frame in frames:
            framer.decode(frame)
        return frames


def _events(frames: list[Frame]) -> list[Frame]:
    return [frame for frame in frames if frame.data is not None]
