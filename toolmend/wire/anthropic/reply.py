"""Edit a Messages reply, streamed or whole. Thinking blocks are never touched."""

from dataclasses import dataclass, field
from typing import Any

from toolmend import jsonio
from toolmend.calls import Ending
from toolmend.jsonio import Json
from toolmend.wire.anthropic import events
from toolmend.wire.anthropic.events import FINISH_REASONS
from toolmend.wire.editor import (
    CallFormat,
    Editor,
    Numbering,
    Passage,
    Pending,
    QueuedFrame,
    Repairs,
    TextPiece,
    TextRef,
    WireCall,
)
from toolmend.wire.framing import Frame, Framer

_WHOLE = CallFormat(as_text=False, needs_object=True, needs_id=True)
_STREAMED = CallFormat(as_text=True, needs_object=True, needs_id=True)


@dataclass(eq=False)
class _Block:
    """A streamed block. `replacement` is None while its own events can go out."""

    index: int
    start: Json
    passage: Passage | None = None
    fragments: list[str] = field(default_factory=list)
    held: bool = False  # It is a call that waits until it is complete.
    closed: bool = False
    replacement: list[Json] | None = None

    @property
    def is_call(self) -> bool:
        return self.start.get("type") == "tool_use"


class AnthropicEditor(Editor):
    def __init__(self, repairs: Repairs, framer: Framer, whole: bool) -> None:
        super().__init__(repairs, framer, whole)
        self._mender = repairs.lane()
        self._blocks: dict[int, _Block] = {}
        self._numbering = Numbering()
        self._unsettled: list[_Block] = []
        self._done = self._turned_to_text = False

    @property
    def renumbered(self) -> bool:
        return bool(self._numbering.shift) and not self._done

    def take_text(self, data: Json) -> TextPiece | None:
        try:
            index = data["index"]
            passage = self._blocks[index].passage
            text = data["delta"]["text"]
        except (KeyError, TypeError):
            return None
        if not (text and isinstance(text, str) and isinstance(index, int)):
            return None
        if self._done or data.get("type") != "content_block_delta":
            return None
        if not (passage and passage.visible and self._numbering.kept(index)):
            return None
        return TextPiece(self._mender, text)

    def put_text(self, data: Json, text: str) -> None:
        data["delta"]["text"] = text

    def read(self, frame: Frame) -> QueuedFrame:
        data = frame.data
        kind = data.get("type")
        if self.whole:
            self._edit_whole(frame)
        elif self._done:
            pass
        elif kind == "message_start":
            self.repairs.reply_id = jsonio.string(jsonio.child(data, "message"), "id")
        elif kind in ("content_block_start", "content_block_delta", "content_block_stop"):
            return self._block_event(frame)
        elif kind in ("message_stop", "error") or (
            kind == "message_delta" and jsonio.child(data, "delta").get("stop_reason")
        ):
            stop = jsonio.child(data, "delta")
            outcome = self._finish(Ending.BROKEN if kind == "error" else FINISH_REASONS.ending(stop.get("stop_reason")))
            frame.changed = kind == "message_delta" and self._set_stop_reason(stop, outcome)
            return QueuedFrame(frame, write=lambda: [*self._append(outcome), frame])
        return QueuedFrame(frame)

    def end(self) -> list[Frame]:
        if self._done or self.whole:
            return []
        self.unfinished = True
        for block in self._blocks.values():
            if block.is_call and not block.closed:
                self._broke_off_in(block.start.get("name"), "".join(block.fragments), held=block.held)
                block.replacement = [] if block.held else None
        return self._append(self._finish(Ending.BROKEN))

    def error(self, message: str) -> Frame:
        return self.framer.new({"type": "error", "error": {"type": "api_error", "message": message}}, "error")

    def _edit_whole(self, frame: Frame) -> None:
        message = frame.data
        mender = self._mender
        if not isinstance(message.get("content"), list):
            return
        self.repairs.reply_id = jsonio.string(message, "id")
        ending = FINISH_REASONS.ending(message.get("stop_reason"))
        blocks: list[Any] = []
        for block in message["content"]:
            kind = block.get("type") if isinstance(block, dict) else None
            if kind == "text" and jsonio.string(block, "text"):
                blocks.append(TextRef(mender, block, "text"))
                continue
            mender.pause()
            mender.reasoning(jsonio.string(block, "thinking") if kind == "thinking" else "")
            call = WireCall(block.get("id"), block.get("name"), block.get("input")) if kind == "tool_use" else None
            mended = call and self._mend(block, call, _WHOLE, ending is not Ending.NORMAL, sent=False)
            frame.changed |= bool(mended)
            blocks += mended or [block]
        outcome = mender.finish(ending, announced=message.get("stop_reason") == "tool_use")
        edited = [each for each in blocks if isinstance(each, TextRef) and each.write()]
        blank = {id(piece) for piece in edited if not piece.holder["text"].strip()}
        kept = [each.holder if isinstance(each, TextRef) else each for each in blocks if id(each) not in blank]
        message["content"] = [*kept, *_owed(outcome, as_text=False)]
        frame.changed |= self._set_stop_reason(message, outcome) or bool(edited or outcome.calls)

    def _mend(self, block: Json, call: WireCall, call_format: CallFormat, cut: bool, sent: bool) -> list[Json] | None:
        """The blocks that replace a call's, or None if it is right."""
        mended = self._mender.structured(call, call_format, cut=cut, sent=sent)
        if isinstance(mended, str):
            self._turned_to_text = True
            return [events.text_block(mended)]
        if mended == [call]:
            return None
        return [{**block, "id": each.id, "name": each.name, "input": each.arguments} for each in mended]

    def _block_event(self, frame: Frame) -> QueuedFrame:
        data = frame.data
        mender = self._mender
        index = data.get("index")
        piece = None
        if not isinstance(index, int):
            return QueuedFrame(frame)
        if data["type"] == "content_block_start":
            self._settle_calls(Ending.NORMAL)
            if earlier := self._blocks.get(index):  # Nothing would close it any more, so it goes out as it came.
                earlier.closed = True
                self._close(earlier)
            start = jsonio.child(data, "content_block")
            self._blocks[index] = _Block(index, start, Passage() if start.get("type") == "text" else None)
            self._blocks[index].held = start.get("type") == "tool_use" and self.repairs.holds_call(start.get("name"))
            if start.get("type") != "text":
                mender.pause()
        block = self._blocks.get(index)
        if not block:
            return QueuedFrame(frame)
        holder = jsonio.child(data, "delta") or jsonio.child(data, "content_block")
        if block.passage and jsonio.string(holder, "text"):
            piece = TextRef(mender, holder, "text")
            block.passage.pieces.append(piece)
        elif block.is_call and jsonio.string(holder, "partial_json"):
            block.fragments.append(holder["partial_json"])
        else:
            mender.reasoning(jsonio.string(holder, "thinking"))
        if data["type"] == "content_block_stop":
            self._close(block)
        return QueuedFrame(frame, lambda: self._ready(block, piece), lambda: self._write(frame, block, piece))

    def _close(self, block: _Block) -> None:
        if block.passage:
            block.passage.closed = True
        if block.is_call and not block.closed:
            self._unsettled.append(block)
        block.closed = True

    def _settle_calls(self, ending: Ending) -> None:
        """Only the next event shows whether a call was cut off."""
        for block in self._unsettled:
            start = block.start
            given = start.get("input")
            written = "".join(block.fragments) or (given if isinstance(given, str) else jsonio.text(given or {}))
            call = WireCall(start.get("id"), start.get("name"), written, fragments=tuple(block.fragments))
            block.replacement = self._mend(start, call, _STREAMED, ending is not Ending.NORMAL, not block.held)
        self._unsettled = []

    def _ready(self, block: _Block, piece: TextRef | None) -> bool:
        if block.passage:
            return block.passage.decided() and (not piece or piece.ready)
        return not block.held or (block.closed and block not in self._unsettled)

    def _write(self, frame: Frame, block: _Block, piece: TextRef | None) -> list[Frame]:
        replacement = [] if block.passage and block.passage.vanishes else block.replacement
        index = self._numbering.place(block.index, 1 if replacement is None else len(replacement))
        if replacement is not None:
            if frame.data["type"] != "content_block_start":
                return []
            return [each for at, new in enumerate(replacement) for each in self._events(new, index + at)]
        if piece and piece.write():
            if not piece.holder["text"] and frame.data["type"] == "content_block_delta":
                return []
            frame.changed = True
        if index != block.index:
            frame.data["index"] = index
            frame.changed = True
        return [frame]

    def _finish(self, ending: Ending) -> Pending:
        for block in self._blocks.values():
            if block.is_call and not block.closed and ending is Ending.BROKEN:
                block.closed = True  # Its events go out as they came: a new stop event would make it look complete.
            self._close(block)
        self._settle_calls(ending)
        self._done = True
        return self._mender.finish(ending)

    def _set_stop_reason(self, holder: Json, outcome: Pending) -> bool:
        reason = holder.get("stop_reason")
        calls = self._mender.calls
        if FINISH_REASONS.ending(reason) is not Ending.NORMAL:
            return False
        if calls and reason != "tool_use" and (outcome.calls or self.repairs.mends_calls):
            holder |= {"stop_reason": "tool_use", "stop_sequence": None}
        elif not calls and reason == "tool_use" and self._turned_to_text:
            holder["stop_reason"] = "end_turn"
        else:
            return False
        if not outcome.calls:
            self.repairs.report.repaired(
                "mend_calls", "reply", f"stop reason set to {holder['stop_reason']}", reason, holder["stop_reason"]
            )
        return True

    def _append(self, outcome: Pending) -> list[Frame]:
        return [each for block in _owed(outcome, as_text=True) for each in self._events(block, self._numbering.add())]

    def _events(self, block: Json, index: int) -> list[Frame]:
        return [self.framer.new(event, event["type"]) for event in events.block_events(block, index)]


def _owed(outcome: Pending, *, as_text: bool) -> list[Json]:
    blocks: list[Json] = [events.text_block(outcome.text)] if outcome.text.strip() else []
    for call in outcome.calls:
        arguments = jsonio.text(call.arguments) if as_text else call.arguments
        blocks.append(events.tool_use(call.id, call.tool.name, arguments))
    return blocks
