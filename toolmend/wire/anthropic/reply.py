"""Edit a Messages reply, streamed or whole."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.anthropic import events
from toolmend.wire.blocks import BlockEditor, BlockEvent
from toolmend.wire.editor import QueuedFrame, TextPiece, WireCall
from toolmend.wire.framing import Frame


class AnthropicEditor(BlockEditor):
    finish_names = events.FINISH_NAMES
    index_key = "index"
    reason_key = "stop_reason"
    reset_by_calls = ("stop_sequence",)

    def take_text(self, data: Json) -> TextPiece | None:
        try:
            index = data["index"]
            text = data["delta"]["text"]
        except (KeyError, TypeError):
            return None
        return self.more_text(index, text) if data.get("type") == "content_block_delta" else None

    def put_text(self, data: Json, text: str) -> None:
        data["delta"]["text"] = text

    def read(self, frame: Frame) -> QueuedFrame:
        data = frame.data
        kind = data.get("type")
        if self.whole:
            self.repairs.reply_id = jsonio.string(data, "id")
            self.edit_message(frame, data)
        elif self.done:
            pass
        elif kind == "message_start":
            self.repairs.reply_id = jsonio.string(jsonio.child(data, "message"), "id")
        elif kind in ("content_block_start", "content_block_delta", "content_block_stop"):
            return self.block_event(frame, _block_event(data))
        elif kind in ("message_stop", "error"):
            return self.last_event(frame, {}, failed=kind == "error")
        elif kind == "message_delta" and jsonio.child(data, "delta").get("stop_reason"):
            return self.last_event(frame, data["delta"])
        return QueuedFrame(frame)

    def error(self, message: str) -> Frame:
        return self.framer.new({"type": "error", "error": {"type": "api_error", "message": message}}, "error")

    def is_text(self, block: Json) -> bool:
        return block.get("type") == "text"

    def reasoning_in(self, block: Json) -> str:
        return jsonio.string(block, "thinking")

    def call_in(self, block: Json) -> WireCall | None:
        if block.get("type") != "tool_use":
            return None
        toolset = jsonio.string(block, "toolset_name")
        return WireCall(block.get("id"), block.get("name"), block.get("input"), toolset=toolset)

    def text_block(self, text: str) -> Json:
        return events.text_block(text)

    def call_block(self, call: WireCall, original: Json) -> Json:
        return original | events.tool_use(call.id, call.name, call.arguments)

    def block_frames(self, block: Json, index: int) -> list[Frame]:
        return [self.framer.new(event, event["type"]) for event in events.block_events(block, index)]


def _block_event(data: Json) -> BlockEvent:
    kind = data["type"]
    content = jsonio.child(data, "delta") or jsonio.child(data, "content_block")
    return BlockEvent(
        data,
        content,
        start=jsonio.child(data, "content_block") if kind == "content_block_start" else None,
        only_text=kind == "content_block_delta",
        arguments=jsonio.string(content, "partial_json"),
        reasoning=jsonio.string(content, "thinking"),
        stops=kind == "content_block_stop",
    )
