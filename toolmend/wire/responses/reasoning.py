"""Move `<think>` text into a reasoning item before the message."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.scan.reasoning import SplitStage
from toolmend.wire.framing import Frame
from toolmend.wire.reasoning import ReasoningMover


class ResponsesReasoningMover(ReasoningMover):
    """In a stream, the first message's opening events wait until its reasoning is over."""

    _index: int | None = None  # The first message's.
    _item_id = ""
    _reasoning: list[str] | None = None  # None until some is found.
    _consumed = 0  # How much of its text comes before the answer.
    _done = False
    _sequence: int | None = None

    def move(self, frame: Frame) -> list[Frame]:
        data = frame.data
        if self.framer.whole:
            self._move_whole(frame)
            return [frame]
        item = jsonio.child(data, "item")
        if self._index is None and item.get("type") == "message" and isinstance(data.get("output_index"), int):
            self._index = data["output_index"]
            self._item_id = f"rs_tm{jsonio.string(item, 'id')[-24:]}"
        frames = [frame] if self._index is None or self._done else self._before_the_answer(frame)
        if self._reasoning is None:
            return frames
        for each in frames:
            if each.raw:
                self._make_room(each)
        return self._numbered(frames)

    def _move_whole(self, frame: Frame) -> None:
        output = jsonio.objects(frame.data.get("output"))
        message = next((item for item in output if item.get("type") == "message"), {})
        part = next(iter(jsonio.objects(message.get("content"))), {})
        split = self.splitters[0].feed(jsonio.string(part, "text"), last=True)
        if self.splitters[0].found:
            self._item_id = f"rs_tm{jsonio.string(message, 'id')[-24:]}"
            part["text"] = split.answer
            frame.data["output"].insert(frame.data["output"].index(message), self._item(split.reasoning))
            frame.changed = True

    def _before_the_answer(self, frame: Frame) -> list[Frame]:
        kind = frame.data.get("type")
        if kind in ("response.output_item.added", "response.content_part.added"):
            self.held.append(frame)
            return []
        splitter = self.splitters[0]
        is_delta = kind == "response.output_text.delta"
        text = jsonio.string(frame.data, "delta") if is_delta else ""
        split = splitter.feed(text, last=not is_delta)
        self._consumed += len(text) - len(split.answer)
        self._done = not is_delta or splitter.stage is SplitStage.ANSWER
        if not splitter.found:
            self.held.append(frame)
            return self.release() if self._done else []
        frames = self._reasoning_events(split.reasoning)
        if not self._done:
            return frames
        opening = [each for each in self.release() if "delta" not in each.data]
        if is_delta:
            frame.data["delta"] = split.answer
        return [*frames, *opening, frame]

    def _reasoning_events(self, text: str) -> list[Frame]:
        where = {"item_id": self._item_id, "output_index": self._index, "content_index": 0}
        events: list[Json] = []
        if self._reasoning is None:
            self._reasoning = []
            self._sequence = self.held[0].data.get("sequence_number") if self.held else None
            events.append({"type": "response.output_item.added", "output_index": self._index, "item": self._item("")})
        if text:
            self._reasoning.append(text)
            events.append({"type": "response.reasoning_text.delta", **where, "delta": text})
        if self._done:
            whole = "".join(self._reasoning)
            events.append({"type": "response.reasoning_text.done", **where, "text": whole})
            events.append({"type": "response.output_item.done", "output_index": self._index, "item": self._item(whole)})
        return [self.framer.new(event, event["type"]) for event in events]

    def _make_room(self, frame: Frame) -> None:
        """Move one of the upstream's events up by an item, and take the reasoning out of the text that it repeats."""
        data = frame.data
        frame.changed = True
        output = jsonio.objects(jsonio.child(data, "response").get("output"))
        if self._index is not None and self._index < len(output):
            self._trim(output[self._index])
            data["response"]["output"].insert(self._index, self._item("".join(self._reasoning or ())))
        if data.get("output_index") == self._index and not data.get("content_index"):
            for holder in (data, jsonio.child(data, "part"), jsonio.child(data, "item")):
                self._trim(holder)
        if isinstance(data.get("output_index"), int):
            data["output_index"] += 1

    def _trim(self, holder: Json) -> None:
        part = next(iter(jsonio.objects(holder.get("content"))), holder)
        if isinstance(part.get("text"), str):
            part["text"] = part["text"][self._consumed :]

    def _numbered(self, frames: list[Frame]) -> list[Frame]:
        if self._sequence is not None:
            for number, frame in enumerate(frames, self._sequence):
                frame.data["sequence_number"] = number
            self._sequence += len(frames)
        return frames

    def _item(self, text: str) -> Json:
        content = [{"type": "reasoning_text", "text": text}]
        return {"id": self._item_id, "type": "reasoning", "summary": [], "content": content}
