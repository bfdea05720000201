"""Move `<think>` text into `reasoning_content`."""

from toolmend import jsonio
from toolmend.wire.framing import Frame
from toolmend.wire.reasoning import ReasoningMover


class ChatReasoningMover(ReasoningMover):
    def move(self, frame: Frame) -> list[Frame]:
        whole = self.framer.whole
        for position, node in enumerate(jsonio.objects(frame.data.get("choices"))):
            key = "message" if whole else "delta"
            message = node[key] = jsonio.child(node, key)
            last = whole or bool(node.get("finish_reason"))
            self._move_in_message(frame, message, "reasoning_content", choice=node.get("index", position), last=last)
        return [frame]
