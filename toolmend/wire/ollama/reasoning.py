"""Move `<think>` text into `thinking`."""

from toolmend.wire.framing import Frame
from toolmend.wire.reasoning import ReasoningMover


class OllamaReasoningMover(ReasoningMover):
    def move(self, frame: Frame) -> list[Frame]:
        message = frame.data.get("message")
        if isinstance(message, dict):
            self._move_in_message(frame, message, "thinking", last=self.framer.whole or bool(frame.data.get("done")))
        return [frame]
