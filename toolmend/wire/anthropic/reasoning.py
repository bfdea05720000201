"""Move `<think>` text into a thinking block, which has no signature."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.scan.reasoning import Split, SplitStage
from toolmend.wire.anthropic import events
from toolmend.wire.framing import Frame
from toolmend.wire.reasoning import ReasoningMover


class AnthropicReasoningMover(ReasoningMover):
    """In a stream, the first text block becomes a thinking block, and then a text block if an answer follows."""

    _index: int | None = None  # The first text block's.
    _started = False  # Whether the thinking block has been.
    _shift = 0
    _done = False

    def move(self, frame: Frame) -> list[Frame]:
        data = frame.data
        if self.framer.whole:
            self._move_whole(frame)
            return [frame]
        index = data.get("index")
        if not isinstance(index, int):
            return [frame] if data.get("type") == "ping" else [*self.release(), frame]
        if self._index is None and jsonio.child(data, "content_block").get("type") == "text":
            self._index = index
        if index == self._index and not self._done:
            return self._first_text_event(frame, index)
        if self._shift:
            data["index"] = index + self._shift
            frame.changed = True
        return [frame]

    def _move_whole(self, frame: Frame) -> None:
        blocks = jsonio.objects(frame.data.get("content"))
        if not blocks or blocks[0].get("type") != "text":
            return
        split = self.splitters[0].feed(jsonio.string(blocks[0], "text"), last=True)
        if self.splitters[0].found:
            answer = [{**blocks[0], "text": split.answer}] if split.answer else []
            frame.data["content"][:1] = [_thinking(split.reasoning), *answer]
            frame.changed = True

    def _first_text_event(self, frame: Frame, index: int) -> list[Frame]:
        splitter = self.splitters[0]
        holder = jsonio.child(frame.data, "delta") or jsonio.child(frame.data, "content_block")
        last = frame.data.get("type") == "content_block_stop"
        split = splitter.feed(jsonio.string(holder, "text"), last=last)
        self._done = last or splitter.stage is SplitStage.ANSWER
        if not splitter.found:
            self.held.append(frame)
            return self.release() if self._done else []
        self.held.clear()
        written = self._events(split, index)
        if last:
            written.append(events.block_stop(index + self._shift))
        return [self.framer.new(event, event["type"]) for event in written]

    def _events(self, split: Split, index: int) -> list[Json]:
        written = []
        if not self._started:
            self._started = True
            written.append(events.block_start(index, _thinking("")))
        if split.reasoning:
            written.append(events.block_delta(index, {"type": "thinking_delta", "thinking": split.reasoning}))
        if split.answer:
            self._shift = 1
            written.append(events.block_stop(index))
            written += events.block_events(events.text_block(split.answer), index + 1)[:-1]
        return written


def _thinking(text: str) -> Json:
    return {"type": "thinking", "thinking": text, "signature": ""}
