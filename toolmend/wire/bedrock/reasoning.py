"""Move `<think>` text into a `reasoningContent` block, which has no signature."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.scan.reasoning import SplitStage
from toolmend.wire.bedrock import events
from toolmend.wire.framing import Frame
from toolmend.wire.reasoning import ReasoningMover


class BedrockReasoningMover(ReasoningMover):
    """In a stream, the first text block becomes a reasoning block, and then a text block if an answer follows."""

    _index: int | None = None  # The first text block's.
    _shift = 0
    _done = False

    def move(self, frame: Frame) -> list[Frame]:
        if self.framer.whole:
            self._move_whole(frame)
            return [frame]
        ((kind, node),) = frame.data.items()
        index = node.get(events.INDEX)
        if not isinstance(index, int):
            return [*self.release(), frame]
        text = jsonio.string(jsonio.child(node, "delta"), "text")
        last = kind == "contentBlockStop"
        if self._index is None and text:
            self._index = index
        if index == self._index and not self._done and (text or last):
            return self._first_text_event(frame, index, text, last=last)
        if self._shift:
            node[events.INDEX] = index + self._shift
            frame.changed = True
        return [*self.release(), frame]

    def _move_whole(self, frame: Frame) -> None:
        message = jsonio.child(jsonio.child(frame.data, "output"), "message")
        blocks = jsonio.objects(message.get("content"))
        if not blocks or "text" not in blocks[0]:
            return
        split = self.splitters[0].feed(jsonio.string(blocks[0], "text"), last=True)
        if self.splitters[0].found:
            answer = [{"text": split.answer}] if split.answer else []
            message["content"][:1] = [{"reasoningContent": {"reasoningText": {"text": split.reasoning}}}, *answer]
            frame.changed = True

    def _first_text_event(self, frame: Frame, index: int, text: str, *, last: bool) -> list[Frame]:
        splitter = self.splitters[0]
        split = splitter.feed(text, last=last)
        self._done = last or splitter.stage is SplitStage.ANSWER
        if not splitter.found:
            self.held.append(frame)
            return self.release() if self._done else []
        self.held.clear()
        written: list[Json] = []
        if split.reasoning:
            written.append(events.block_delta(index, {"reasoningContent": {"text": split.reasoning}}))
        if split.answer:
            self._shift = 1
            written += [events.block_stop(index), events.block_delta(index + 1, {"text": split.answer})]
        if last:
            written.append(events.block_stop(index + self._shift))
        return [self.framer.new(event) for event in written]
