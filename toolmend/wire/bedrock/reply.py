"""Edit a Converse reply, or the events of ConverseStream."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.bedrock import events
from toolmend.wire.bedrock.eventstream import FAILURE
from toolmend.wire.bedrock.request import client_call
from toolmend.wire.blocks import BlockEditor, BlockEvent
from toolmend.wire.editor import QueuedFrame, TextPiece, WireCall
from toolmend.wire.framing import Frame

_MALFORMED = ("malformed_tool_use", "malformed_model_output")


class BedrockEditor(BlockEditor):
    finish_names = events.FINISH_NAMES
    index_key = events.INDEX
    reason_key = "stopReason"

    def take_text(self, data: Json) -> TextPiece | None:
        try:
            node = data["contentBlockDelta"]
            index = node[events.INDEX]
            text = node["delta"]["text"]
        except (KeyError, TypeError):
            return None
        return self.more_text(index, text)

    def put_text(self, data: Json, text: str) -> None:
        data["contentBlockDelta"]["delta"]["text"] = text

    def read(self, frame: Frame) -> QueuedFrame:
        if self.whole:
            message = jsonio.child(jsonio.child(frame.data, "output"), "message")
            if not any(map(client_call, jsonio.objects(message.get("content")))):
                self._note_malformed(frame, frame.data)
            self.edit_message(frame, message)
            return QueuedFrame(frame)
        ((kind, node),) = frame.data.items()
        if self.done:
            return QueuedFrame(frame)
        if kind == "contentBlockStart":
            start = jsonio.child(node, "start") or {"text": ""}
            return self.block_event(frame, BlockEvent(node, {}, start=start))
        if kind == "contentBlockDelta":
            return self._delta(frame, node)
        if kind == "contentBlockStop":
            return self.block_event(frame, BlockEvent(node, {}, stops=True))
        if kind == "messageStop":
            if not any(block.call for block in self.blocks.values()):
                self._note_malformed(frame, node)
            return self.last_event(frame, node)
        if kind == FAILURE:
            self.check_open_calls()
            return self.last_event(frame, {}, failed=True)
        return QueuedFrame(frame)

    def _note_malformed(self, frame: Frame, stop: Json) -> None:
        """Bedrock does not show what it could not parse, so only asking the model again can save the reply."""
        if stop.get(self.reason_key) in _MALFORMED and self.mender.recover(""):
            stop[self.reason_key] = "end_turn"
            frame.changed = True

    def _delta(self, frame: Frame, node: Json) -> QueuedFrame:
        """Only a call is sure to have a start event. Any other block counts as text until a delta says otherwise."""
        index = node.get(events.INDEX)
        if not isinstance(index, int):
            return QueuedFrame(frame)
        delta = jsonio.child(node, "delta")
        event = BlockEvent(
            node,
            delta,
            start=None if index in self.blocks else {"text": ""},
            only_text=True,
            arguments=jsonio.string(jsonio.child(delta, "toolUse"), "input"),
            reasoning=jsonio.string(jsonio.child(delta, "reasoningContent"), "text"),
        )
        queued = self.block_event(frame, event)
        passage = self.blocks[index].passage
        if passage and delta and "text" not in delta:
            if not passage.pieces:
                self.mender.pause()
            passage.visible = True
        return queued

    def error(self, message: str) -> Frame:
        error = {"message": message}
        return self.framer.new(error if self.whole else {"modelStreamErrorException": error})

    def is_text(self, block: Json) -> bool:
        return "text" in block

    def reasoning_in(self, block: Json) -> str:
        return jsonio.string(jsonio.child(jsonio.child(block, "reasoningContent"), "reasoningText"), "text")

    def call_in(self, block: Json) -> WireCall | None:
        call = client_call(block)
        if not call:
            return None
        return WireCall(call.get("toolUseId"), call.get("name"), call.get("input"))

    def text_block(self, text: str) -> Json:
        return {"text": text}

    def call_block(self, call: WireCall, original: Json) -> Json:
        fields = {"toolUseId": call.id, "name": call.name, "input": call.arguments}
        return {"toolUse": jsonio.child(original, "toolUse") | fields}

    def block_frames(self, block: Json, index: int) -> list[Frame]:
        return [self.framer.new(event) for event in events.block_events(block, index)]
