"""Edit a reply that is a list of content blocks, streamed or whole. Reasoning blocks are never touched."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from toolmend import jsonio
from toolmend.calls import Ending
from toolmend.jsonio import Json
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
from toolmend.wire.finish import FinishNames, FinishReason
from toolmend.wire.framing import Frame, Framer

_WHOLE = CallFormat(as_text=False, needs_object=True, needs_id=True)
_STREAMED = CallFormat(as_text=True, needs_object=True, needs_id=True)


@dataclass(eq=False)
class StreamedBlock:
    """A streamed block. `replacement` is None while its own events can go out."""

    index: int
    start: Json
    call: WireCall | None = None
    passage: Passage | None = None
    fragments: list[str] = field(default_factory=list)
    held: bool = False  # It is a call that waits until it is complete.
    closed: bool = False
    replacement: list[Json] | None = None


@dataclass(slots=True)
class BlockEvent:
    """One event of a streamed block. `node` holds the index, and `content` may hold `text`.

    `start` is set in a block's first event, to the block as a whole reply would have it. With `only_text`, the event
    is left out if none of its text remains.
    """

    node: Json
    content: Json
    start: Json | None = None
    only_text: bool = False
    arguments: str = ""
    reasoning: str = ""
    stops: bool = False


class BlockEditor(Editor):
    """A protocol reads its frames, and hands them to `edit_message`, `block_event` and `last_event`."""

    finish_names: ClassVar[FinishNames]
    index_key: ClassVar[str]
    reason_key: ClassVar[str]
    reset_by_calls: ClassVar[tuple[str, ...]] = ()  # Fields beside the stop reason that are null after calls.

    def __init__(self, repairs: Repairs, framer: Framer, whole: bool) -> None:
        super().__init__(repairs, framer, whole)
        self.mender = repairs.choice()
        self.blocks: dict[int, StreamedBlock] = {}
        self.done = False
        self._numbering = Numbering()
        self._unsettled: list[StreamedBlock] = []
        self._turned_to_text = False

    @abstractmethod
    def is_text(self, block: Json) -> bool: ...

    @abstractmethod
    def reasoning_in(self, block: Json) -> str: ...

    @abstractmethod
    def call_in(self, block: Json) -> WireCall | None:
        """None unless it is a call that the client is to run."""

    @abstractmethod
    def text_block(self, text: str) -> Json: ...

    @abstractmethod
    def call_block(self, call: WireCall, original: Json) -> Json:
        """It keeps the other fields of `original`, which is empty for a lifted call."""

    @abstractmethod
    def block_frames(self, block: Json, index: int) -> list[Frame]:
        """All the events of a text block, or of a call whose arguments are JSON text."""

    @property
    def renumbered(self) -> bool:
        return bool(self._numbering.shift) and not self.done

    def more_text(self, index: Any, text: Any) -> TextPiece | None:
        """For `take_text`: the piece, if it continues a block that has gone out under its own index."""
        if self.done or not (text and isinstance(text, str) and isinstance(index, int)):
            return None
        block = self.blocks.get(index)
        if not (block and block.passage and block.passage.visible and self._numbering.kept(index)):
            return None
        return TextPiece(self.mender, text)

    def edit_message(self, frame: Frame, message: Json) -> None:
        """For a whole reply. The blocks are the message's `content`, and the stop reason is in the frame's data."""
        mender = self.mender
        if not isinstance(message.get("content"), list):
            return
        reason = frame.data.get(self.reason_key)
        ending = self.finish_names.ending(reason)
        blocks: list[Any] = []
        for block in message["content"]:
            fields = block if isinstance(block, dict) else {}
            if self.is_text(fields) and jsonio.string(fields, "text"):
                blocks.append(TextRef(mender, block, "text"))
                continue
            mender.pause()
            mender.reasoning(self.reasoning_in(fields))
            call = self.call_in(fields)
            mended = self._mend(block, call, _WHOLE, ending, sent=False) if call else None
            frame.changed |= mended is not None
            blocks += [block] if mended is None else mended
        pending = mender.finish(ending, announced=reason == "tool_use")
        edited = [each for each in blocks if isinstance(each, TextRef) and each.write()]
        blank = {id(piece) for piece in edited if not piece.holder["text"].strip()}
        kept = [each.holder if isinstance(each, TextRef) else each for each in blocks if id(each) not in blank]
        message["content"] = [*kept, *self._owed(pending)]
        frame.changed |= self._set_stop_reason(frame.data, pending) or bool(edited or pending.calls or pending.text)

    def block_event(self, frame: Frame, event: BlockEvent) -> QueuedFrame:
        index = event.node.get(self.index_key)
        if not isinstance(index, int):
            return QueuedFrame(frame)
        if event.start is not None:
            self._open(index, event.start)
        block = self.blocks.get(index)
        if not block:
            return QueuedFrame(frame)
        piece = None
        if block.passage and jsonio.string(event.content, "text"):
            piece = TextRef(self.mender, event.content, "text")
            block.passage.pieces.append(piece)
        elif block.call and event.arguments:
            block.fragments.append(event.arguments)
        else:
            self.mender.reasoning(event.reasoning)
        if event.stops:
            self._close(block)
        return QueuedFrame(frame, lambda: self._ready(block, piece), lambda: self._write(frame, event, block, piece))

    def last_event(self, frame: Frame, stop: Json, *, failed: bool = False) -> QueuedFrame:
        """For the event that ends the blocks. `stop` is the part of it that may hold the stop reason."""
        ending = self.finish_names.ending(stop.get(self.reason_key))
        pending = self._finish(Ending.BROKEN if failed else ending)
        if stop.get(self.reason_key):
            frame.changed |= self._set_stop_reason(stop, pending)
        return QueuedFrame(frame, write=lambda: [*self._append(pending), frame])

    def check_open_calls(self) -> None:
        """Tell the repairs of the calls that an error has interrupted. They go out as they came."""
        for block in self.blocks.values():
            if block.call and not block.closed:
                self._mend(block.start, _streamed_call(block), _STREAMED, Ending.BROKEN, sent=True)

    def end(self) -> list[Frame]:
        if self.done or self.whole:
            return []
        self.unfinished = True
        for block in self.blocks.values():
            if block.call and not block.closed:
                self._broke_off_in(block.call.name, "".join(block.fragments), held=block.held)
                block.replacement = [] if block.held else None
        return self._append(self._finish(Ending.BROKEN))

    def _mend(
        self, block: Json, call: WireCall, call_format: CallFormat, ending: Ending, *, sent: bool
    ) -> list[Json] | None:
        """The blocks that replace a call's, or None if it is right."""
        mended = self.mender.structured(call, call_format, cut=ending is not Ending.NORMAL, sent=sent)
        if isinstance(mended, str):
            self._turned_to_text = True
            return [self.text_block(mended)]
        if mended == [call]:
            return None
        return [self.call_block(each, block) for each in mended]

    def _open(self, index: int, start: Json) -> None:
        self._settle_calls(Ending.NORMAL)
        if earlier := self.blocks.get(index):  # Nothing would close it any more, so it goes out as it came.
            earlier.closed = True
            self._close(earlier)
        block = self.blocks[index] = StreamedBlock(index, start, self.call_in(start))
        if block.call:
            block.held = self._holds(block.call.name, block.call.id)
        if self.is_text(start):
            block.passage = Passage()
        else:
            self.mender.pause()

    def _close(self, block: StreamedBlock) -> None:
        if block.passage:
            block.passage.closed = True
        if block.call and not block.closed:
            self._unsettled.append(block)
        block.closed = True

    def _settle_calls(self, ending: Ending) -> None:
        """Only the next event shows whether a call was cut off."""
        for block in self._unsettled:
            block.replacement = self._mend(block.start, _streamed_call(block), _STREAMED, ending, sent=not block.held)
        self._unsettled = []

    def _ready(self, block: StreamedBlock, piece: TextRef | None) -> bool:
        if block.passage:
            return block.passage.decided() and (not piece or piece.ready)
        return not block.held or (block.closed and block not in self._unsettled)

    def _write(self, frame: Frame, event: BlockEvent, block: StreamedBlock, piece: TextRef | None) -> list[Frame]:
        replacement = [] if block.passage and block.passage.vanishes else block.replacement
        index = self._numbering.place(block.index, 1 if replacement is None else len(replacement))
        if replacement is not None:
            if event.start is None:
                return []
            return [each for at, new in enumerate(replacement) for each in self.block_frames(new, index + at)]
        if piece and piece.write():
            if event.only_text and not piece.holder["text"]:
                return []
            frame.changed = True
        if index != block.index:
            event.node[self.index_key] = index
            frame.changed = True
        return [frame]

    def _finish(self, ending: Ending) -> Pending:
        for block in self.blocks.values():
            if block.call and not block.closed and ending is Ending.BROKEN:
                block.closed = True  # Its events go out as they came: a new stop event would make it look complete.
            self._close(block)
        self._settle_calls(ending)
        self.done = True
        return self.mender.finish(ending)

    def _set_stop_reason(self, holder: Json, pending: Pending) -> bool:
        reason = holder.get(self.reason_key)
        calls = self.mender.calls
        if self.finish_names.ending(reason) is not Ending.NORMAL:
            return False
        if self.mender.ends_in_cut_call:
            new = holder[self.reason_key] = self.finish_names.write(FinishReason.LENGTH)
        elif calls and reason != "tool_use" and (pending.calls or self.repairs.mends_calls):
            new = holder[self.reason_key] = "tool_use"
            holder |= dict.fromkeys(self.reset_by_calls)
        elif not calls and reason == "tool_use" and self._turned_to_text:
            new = holder[self.reason_key] = "end_turn"
        else:
            return False
        if not pending.calls:
            self.repairs.report.repaired("mend_calls", "reply", f"stop reason set to {new}", reason, new)
        return True

    def _append(self, pending: Pending) -> list[Frame]:
        return [each for block in self._owed(pending) for each in self.block_frames(block, self._numbering.add())]

    def _owed(self, pending: Pending) -> list[Json]:
        blocks = [self.text_block(pending.text)] if pending.text.strip() else []
        for call in pending.calls:
            arguments = call.arguments if self.whole else jsonio.text(call.arguments)
            blocks.append(self.call_block(WireCall(call.id, call.tool.name, arguments), {}))
        return blocks


def _streamed_call(block: StreamedBlock) -> WireCall:
    assert block.call
    given = block.call.arguments
    if not isinstance(given, str):
        given = jsonio.text(given or {})
    written = "".join(block.fragments) or given
    return replace(block.call, arguments=written, fragments=tuple(block.fragments))
