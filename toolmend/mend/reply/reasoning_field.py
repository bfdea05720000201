"""The stage before the repairs, for a rule that moves `<think>` text into the protocol's reasoning field."""

from toolmend.mend.plan import Plan
from toolmend.scan.reasoning import ReasoningSplitter
from toolmend.wire.framing import Frame, Framer
from toolmend.wire.reasoning import ReasoningMover


class ReasoningField:
    """Bytes in, bytes out. `framer` is its own. After a failure the rest passes as it comes."""

    def __init__(self, plan: Plan, framer: Framer, mover: type[ReasoningMover]) -> None:
        self._report = plan.report
        self._limit = plan.rules.limits.held_bytes
        self._framer = framer
        regions = plan.markers.reasoning.items
        self._mover = mover(framer, lambda: ReasoningSplitter(regions))
        self._passing = False

    def feed(self, chunk: bytes) -> bytes:
        if self._passing:
            return chunk
        out = b"".join(map(self._moved, self._framer.feed(chunk)))
        if self._passing or len(self._framer.pending) > self._limit:  # The next stage reports the limit.
            self._passing = True
            return out + self.close()
        return out

    def close(self) -> bytes:
        out = b"".join(map(self._moved, self._framer.close()))
        if any(splitter.found for splitter in self._mover.splitters.values()):
            self._report.repaired("reasoning_field", "reply", "reasoning was moved out of the text")
            self._mover.splitters.clear()
        return out + self._rendered(self._mover.release())

    def _moved(self, frame: Frame) -> bytes:
        if self._passing or not self._framer.decode(frame):
            return self._framer.render(frame)
        try:
            return self._rendered(self._mover.move(frame))
        except Exception as error:
            self._report.failed("the rest of the reasoning stayed in the text", error)
            self._passing = True
            frame.changed = False
            return self._rendered([*(each for each in self._mover.release() if each is not frame), frame])

    def _rendered(self, frames: list[Frame]) -> bytes:
        return b"".join(map(self._framer.render, frames))
