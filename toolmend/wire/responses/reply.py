"""Edit a Responses reply, so that items, sequence numbers, every `.done` event and the final snapshot agree."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from toolmend import jsonio
from toolmend.calls import Ending
from toolmend.jsonio import Json
from toolmend.report import Kind
from toolmend.wire.editor import (
    CallFormat,
    Editor,
    Numbering,
    Passage,
    QueuedFrame,
    Repairs,
    TextPiece,
    TextRef,
    WireCall,
    edited_text,
    move_offsets,
)
from toolmend.wire.finish import FinishReason
from toolmend.wire.framing import Frame, Framer
from toolmend.wire.responses.agreement import StreamedCall, call_fields, is_same_call, partners
from toolmend.wire.responses.custom import as_custom_call
from toolmend.wire.responses.events import FINISH_NAMES, closing_events, item_events, owed_items

_CALL_FORMAT = CallFormat(as_text=True, needs_object=False, needs_id=True)
_OFFSETS = ("start_index", "end_index", "index")
_STILL_RUNNING = ("queued", "in_progress")  # A background response, which the client fetches later.


@dataclass(eq=False)
class _Item:
    """An output item. `texts` are by content index. `replacement` is None while its own events can go out.

    `node` is the item as it was announced, and later as it was completed.
    """

    node: Json
    kind: Any
    streamed: StreamedCall = field(default_factory=StreamedCall)
    passage: Passage = field(default_factory=Passage)
    texts: dict[int, list[TextPiece]] = field(default_factory=dict)
    has_events: bool = False  # Else it stands only in the final snapshot.
    held: bool = False  # It is a call that waits until it is complete.
    done: bool = False
    replacement: list[Json] | None = None
    written: bool = False

    @property
    def becomes(self) -> list[Json] | None:
        return [] if self.kind == "message" and self.passage.vanishes else self.replacement


type _Snapshot = list[tuple[Any, _Item | None]]  # Each node of the final output, with its item.


class ResponsesEditor(Editor):
    def __init__(self, repairs: Repairs, framer: Framer, whole: bool) -> None:
        super().__init__(repairs, framer, whole)
        self._mender = repairs.choice()
        self._items: dict[int, _Item] = {}
        self._numbering = Numbering()
        self._sequence: int | None = None
        self._shift = 0
        self._done = self._altered = False

    @property
    def renumbered(self) -> bool:
        return self._altered and not self._done

    def take_text(self, data: Json) -> TextPiece | None:
        if self._done or data.get("type") != "response.output_text.delta" or "response" in data:
            return None
        try:
            index = data["output_index"]
            item = self._items[index]
            pieces = item.texts[data["content_index"]]
            text = data["delta"]
        except (KeyError, TypeError):
            return None
        if not (text and isinstance(text, str) and isinstance(index, int) and isinstance(data["content_index"], int)):
            return None
        if not (item.kind == "message" and item.passage.visible and self._numbering.kept(index)):
            return None
        piece = TextPiece(self._mender, text)
        pieces.append(piece)
        item.passage.pieces.append(piece)
        number = data.get("sequence_number")
        if self._shift:
            piece.passes = False
        elif piece.passes and isinstance(number, int):
            self._sequence = number + 1
        return piece

    def put_text(self, data: Json, text: str) -> None:
        data["delta"] = text

    def write_text(self, frame: Frame, piece: TextPiece) -> list[Frame]:
        self.framer.decode(frame)  # For its sequence number.
        return self._renumber(frame, super().write_text(frame, piece))

    def read(self, frame: Frame) -> QueuedFrame:
        data = frame.data
        kind = jsonio.string(data, "type")
        response = data if self.whole else jsonio.child(data, "response")
        frame.changed |= self.repairs.restore_echo(response)
        self.repairs.reply_id = self.repairs.reply_id or jsonio.string(response, "id")
        status = jsonio.string(response, "status") if self.whole else kind.removeprefix("response.")
        if self._done or (self.whole and not isinstance(response.get("output"), list)):
            return self._entry(frame, lambda: [frame])
        if self.whole and status in _STILL_RUNNING:
            return QueuedFrame(frame)
        if FINISH_NAMES.read(status) or (self.whole and not status):
            return self._finish(frame, response, FINISH_NAMES.ending(status or None))
        if self.whole or kind == "error":
            return self._finish(frame, response, Ending.BROKEN)
        if isinstance(data.get("output_index"), int):
            return self._item_event(frame, kind, data["output_index"])
        return self._entry(frame, lambda: [frame])

    def end(self) -> list[Frame]:
        if self._done or self.whole:
            return []
        self.unfinished = True
        for item in self._items.values():
            if item.kind == "function_call" and not item.done:
                self._broke_off_in(item.node.get("name"), item.streamed.arguments, held=item.held)
                item.replacement = [] if item.held else None
        return self._renumber(None, self._append(self._conclude(Ending.BROKEN)))

    def error(self, message: str) -> Frame:
        event = {"type": "error", "code": "server_error", "message": message, "param": None}
        return self._renumber(None, [self.framer.new(event, "error")])[0]

    def _entry(
        self, frame: Frame, write: Callable[[], list[Frame]], ready: Callable[[], bool] = lambda: True
    ) -> QueuedFrame:
        return QueuedFrame(frame, ready, lambda: self._renumber(frame, write()))

    def _item_event(self, frame: Frame, kind: str, index: int) -> QueuedFrame:
        data = frame.data
        piece = None
        node = jsonio.child(data, "item")
        at = data["content_index"] if isinstance(data.get("content_index"), int) else 0
        implied = "message" if kind.startswith(("response.output_text", "response.content_part")) else None
        item = self._item(index, node or {"type": implied, "id": data.get("item_id")})
        item.has_events = True
        if kind == "response.output_item.added":
            item.streamed.announced = node
        elif kind == "response.output_text.delta" and jsonio.string(data, "delta"):
            piece = self._add_piece(item, at, data, "delta")
        elif kind in ("response.reasoning_text.delta", "response.reasoning_summary_text.delta"):
            self._mender.reasoning(jsonio.string(data, "delta"))
        elif kind == "response.function_call_arguments.delta":
            item.streamed.fragments.append(jsonio.string(data, "delta"))
        elif kind == "response.function_call_arguments.done":
            item.streamed.ended_with = jsonio.string(data, "arguments")
        elif kind.startswith("response.refusal"):
            item.passage.visible = True
        elif kind == "response.output_item.done" and node.get("type") == item.kind:
            self._item_done(frame, item, node)
        texts = _texts(node) if kind == "response.output_item.done" else _done_texts(kind, data, at)
        self._catch_up(item, texts)
        last = item.passage.pieces[-1] if texts and item.passage.pieces else piece

        def ready() -> bool:
            if item.kind == "message":
                return item.passage.decided() and (not last or last.ready)
            return item.done or not item.held

        return self._entry(frame, lambda: self._write(frame, index, item, piece, texts), ready)

    def _item(self, index: int, node: Json) -> _Item:
        if index not in self._items:
            item = self._items[index] = _Item(node, node.get("type"))
            if item.kind == "function_call":
                is_nameless = self.repairs.mends_calls and not (node.get("name") and node.get("call_id"))
                item.held = self._holds(node.get("name"), node.get("call_id")) or is_nameless
            elif item.kind == "custom_tool_call":
                item.held = self.repairs.may_drop_call(node.get("call_id"))
            if node.get("type") != "message":
                self._mender.pause()
        return self._items[index]

    def _item_done(self, frame: Frame, item: _Item, node: Json) -> None:
        is_call = item.kind == "function_call" and self.repairs.mends_calls and not item.done
        if is_call and (missing := item.streamed.missing_from(node)):
            node |= missing
            frame.changed = True
            self._note_agreement("a finished call lacked what its earlier events gave")
        self._complete(item, node, cut=node.get("status") == "incomplete")
        if is_call and item.held and item.replacement is None and not item.streamed.agrees_with(node):
            item.replacement = [node]
            self._note_agreement("a call was announced otherwise than it was finished")

    def _note_agreement(self, fault: str) -> None:
        self.repairs.report.repaired("mend_calls", "reply", f"the stream's events were made to agree: {fault}")

    def _add_piece(self, item: _Item, at: int, holder: Json, key: str) -> TextRef:
        piece = TextRef(self._mender, holder, key)
        item.passage.pieces.append(piece)
        item.texts.setdefault(at, []).append(piece)
        return piece

    def _catch_up(self, item: _Item, texts: dict[int, Json]) -> None:
        """Take in text that came with no deltas."""
        if item.kind != "message":
            return
        for at, holder in texts.items():
            seen = "".join([piece.text for piece in item.texts.get(at, ())])
            if len(holder["text"]) > len(seen) and holder["text"].startswith(seen):
                self._add_piece(item, at, {"text": holder["text"][len(seen) :]}, "text")

    def _complete(self, item: _Item, node: Json, *, cut: bool) -> None:
        if item.done:
            return
        item.done = item.passage.closed = True
        item.node = node
        if item.kind == "message":
            item.passage.visible |= len(_texts(node)) < len(jsonio.objects(node.get("content")))
        elif item.kind == "reasoning" and self.whole:
            for part in jsonio.objects(node.get("content") or node.get("summary")):
                self._mender.reasoning(jsonio.string(part, "text"))
        elif item.kind == "custom_tool_call":
            call = WireCall(node.get("call_id"), node.get("name"), jsonio.text({"input": node.get("input")}))
            mended = self._mender.structured(call, _CALL_FORMAT, cut=cut, sent=not item.held)
            if mended != [call] and not isinstance(mended, str):
                item.replacement = [node | {"call_id": each.id, "name": each.name} for each in mended]
        elif item.kind == "function_call":
            call = WireCall(
                node.get("call_id"), node.get("name"), node.get("arguments"), jsonio.string(node, "namespace")
            )
            mended = self._mender.structured(call, _CALL_FORMAT, cut=cut, sent=not item.held)
            if isinstance(mended, str):
                return
            is_cut = self._mender.ends_in_cut_call and node.get("status") != "incomplete"
            if is_cut:
                node = node | {"status": "incomplete"}
            nodes = [_with(node, each, keep_id=not at) for at, each in enumerate(mended)]
            if any(map(self._is_custom, nodes)):
                item.replacement = [self._as_custom(each) if self._is_custom(each) else each for each in nodes]
            elif mended != [call] or (is_cut and item.held):
                item.replacement = nodes

    def _is_custom(self, call: Json) -> bool:
        """Whether the client declared the call's tool as a custom one, which the provider knows as a function."""
        return self.repairs.is_custom(WireCall(None, call["name"], None, jsonio.string(call, "namespace")))

    def _as_custom(self, call: Json) -> Json:
        place = f"the call to {call['name']}"
        if custom := as_custom_call(call):
            self.repairs.report.repaired("custom_tools", place, "changed back to a custom tool's call")
            return custom
        self.repairs.report.error("it stays a function call, as it is not exactly one string", Kind.SCHEMA, place)
        return call

    def _write(
        self, frame: Frame, index: int, item: _Item, piece: TextRef | None, texts: dict[int, Json]
    ) -> list[Frame]:
        becomes = item.becomes
        first = not item.written
        item.written = True
        place = self._numbering.place(index, 1 if becomes is None else len(becomes))
        if becomes is not None:
            if not first:
                return []
            return [each for at, new in enumerate(becomes) for each in self._frames(new, place + at)]
        if piece and piece.write():
            if not frame.data["delta"]:
                return []
            frame.changed = True
        frame.changed |= _rewrite(item, texts)
        if annotation := jsonio.child(frame.data, "annotation"):
            frame.changed |= _move(annotation, item, frame.data.get("content_index", 0))
        if place != index:
            frame.data["output_index"] = place
            frame.changed = True
        return [frame]

    def _finish(self, frame: Frame, response: Json, ending: Ending) -> QueuedFrame:
        reconciles = ending is Ending.NORMAL and self.repairs.mends_calls and not self.whole
        unclosed = {}
        if reconciles:
            unclosed = {at: item for at, item in self._items.items() if item.kind == "function_call" and not item.done}
        snapshot = self._match(response["output"] if isinstance(response.get("output"), list) else [])
        if reconciles:
            frame.changed |= self._reconcile(snapshot) and bool(response)
        for node, item in snapshot:
            if item:
                self._catch_up(item, _texts(node))
                self._complete(item, node, cut=ending is not Ending.NORMAL)
        unstreamed = [item for _, item in snapshot if reconciles and item and _is_call(item) and not item.has_events]
        if unstreamed:
            self._note_agreement("a call stood only in the final output")
        has_snapshot = bool(response and (snapshot or not self._items))
        if self._mender.ends_in_cut_call and ending is Ending.NORMAL:
            self._mark_incomplete(frame, response)
        owed = self._conclude(ending)

        def write() -> list[Frame]:
            closing = [each for index, item in unclosed.items() for each in self._closing(index, item)]
            for call in unstreamed:
                closing += self._append([call.node] if call.becomes is None else call.becomes)
                call.written = True
            edited: list[Any] = []
            for at, (node, item) in enumerate(snapshot):
                becomes = item.becomes if item else None
                if not (item and item.written):
                    self._numbering.place(at, 1 if becomes is None else len(becomes))
                frame.changed |= becomes is not None or bool(item and _rewrite(item, _texts(node)))
                edited += [node] if becomes is None else becomes
            if has_snapshot and (frame.changed or owed):
                _put_output(response, [*edited, *owed])
                frame.changed = True
            if self.whole:
                return [frame]
            return [*closing, *self._append(owed), frame]

        return self._entry(frame, write)

    def _match(self, output: list[Any]) -> _Snapshot:
        items = list(self._items.values())
        streamed = partners(output, [item.node for item in items])
        snapshot: _Snapshot = []
        for at, node in enumerate(output):
            if at in streamed:
                snapshot.append((node, items[streamed[at]]))
            elif isinstance(node, dict):
                snapshot.append((node, self._item(max(self._items) + 1 if at in self._items else at, node)))
            else:
                snapshot.append((node, None))
        return snapshot

    def _reconcile(self, snapshot: _Snapshot) -> bool:
        """Make the final snapshot list the calls that the events gave. Returns whether it did not."""
        listed = {item for _, item in snapshot}
        has_message = any(item and item.kind == "message" for item in listed)

        def belongs(item: _Item) -> bool:
            """A server may leave out reasoning on purpose, or join messages."""
            is_wanted = not listed or (item.kind == "message" and not has_message)
            return _is_call(item) or (item.done and is_wanted)

        unlisted = [(index, item) for index, item in self._items.items() if item not in listed and belongs(item)]
        for index, item in unlisted:
            snapshot.insert(index, (item.node, item))
        differs = bool(unlisted)
        for node, listing in snapshot:
            if not (listing and listing.kind == "function_call" and listing.has_events):
                continue
            if not listing.done and (node is listing.node or not node.get("arguments")):
                node |= self._completed_from_events(listing)  # It is listed as it was announced.
                differs = True
            elif listing.done and not is_same_call(node, listing.node):
                node |= call_fields(listing.node)
                differs = True
        if differs:
            self._note_agreement("the final output did not list what was streamed")
        return differs

    def _completed_from_events(self, item: _Item) -> Json:
        """With no event that ends its arguments, only whole JSON shows that a call is complete."""
        node = item.node | {"arguments": item.streamed.arguments, "status": "completed"}
        self._complete(item, node, cut=item.streamed.ended_with is None)
        if self._mender.ends_in_cut_call:
            node["status"] = "incomplete"
        return node

    def _closing(self, index: int, item: _Item) -> list[Frame]:
        """The last events of a call that never got them. Clients such as Codex run a call only when they come."""
        self.repairs.report.repaired("mend_calls", "reply", "a call that had no done event was closed")
        if item.replacement is not None:
            return []
        events = closing_events(item.node, self._numbering.place(index))
        missing = events if item.streamed.ended_with is None else events[1:]
        return [self.framer.new(event, event["type"]) for event in missing]

    def _mark_incomplete(self, frame: Frame, response: Json) -> None:
        status = FINISH_NAMES.write(FinishReason.LENGTH)
        self._note_finish_reason(response.get("status"), status)
        response |= {"status": status, "incomplete_details": {"reason": "max_output_tokens"}}
        if not self.whole:
            frame.head = frame.head.replace(b"response.completed", b"response.incomplete")
            frame.data["type"] = "response.incomplete"
        frame.changed = True

    def _conclude(self, ending: Ending) -> list[Json]:
        for item in self._items.values():
            item.done = item.passage.closed = True
        self._done = True
        return owed_items(self._mender.finish(ending), self.repairs.reply_id)

    def _append(self, items: list[Json]) -> list[Frame]:
        return [each for item in items for each in self._frames(item, self._numbering.add())]

    def _frames(self, item: Json, index: int) -> list[Frame]:
        return [self.framer.new(event, event["type"]) for event in item_events(item, index)]

    def _renumber(self, original: Frame | None, frames: list[Frame]) -> list[Frame]:
        """Number the frames that take the place of `original`, leaving no gap where it was dropped."""
        self._altered |= frames != [original] or bool(original and original.changed)
        number = original.data.get("sequence_number") if original else None
        if isinstance(number, int):
            self._sequence = number + self._shift
            self._shift += len(frames) - 1
        elif original or self._sequence is None:
            return frames
        for frame in frames:
            if frame.data.get("sequence_number") != self._sequence:
                frame.data["sequence_number"] = self._sequence
                frame.changed = True
            self._sequence += 1
        return frames


def _is_call(item: _Item) -> bool:
    return item.kind in ("function_call", "custom_tool_call")


def _put_output(response: Json, output: list[Any]) -> None:
    response["output"] = output
    if isinstance(response.get("output_text"), str):
        parts = [part for node in jsonio.objects(output) for part in _texts(node).values()]
        response["output_text"] = "".join(part["text"] for part in parts)


def _texts(node: Json) -> dict[int, Json]:
    """The output_text parts of a message, by content index."""
    parts = enumerate(jsonio.objects(node.get("content")) if node.get("type") == "message" else ())
    return {at: part for at, part in parts if part.get("type") == "output_text" and isinstance(part.get("text"), str)}


def _done_texts(kind: str, data: Json, at: int) -> dict[int, Json]:
    holder = {"response.output_text.done": data, "response.content_part.done": jsonio.child(data, "part")}.get(kind, {})
    return {at: holder} if isinstance(holder.get("text"), str) else {}


def _rewrite(item: _Item, texts: dict[int, Json]) -> bool:
    """Put the edited text wherever the whole text is repeated. Returns whether any differs."""
    changed = False
    for at, holder in texts.items():
        edited = edited_text(item.texts.get(at, []))
        if edited is not None:
            holder["text"] = edited
            changed = True
            for annotation in jsonio.objects(holder.get("annotations")):
                _move(annotation, item, at)
    return changed


def _move(annotation: Json, item: _Item, at: Any) -> bool:
    """Its offsets count from the start of the item's part `at`."""
    if not isinstance(at, int) or at not in item.texts:
        return False
    first = item.texts[at][0]
    return move_offsets(first.mender, annotation, _OFFSETS, first.start)


def _with(node: Json, call: WireCall, *, keep_id: bool) -> Json:
    item = {**node, "call_id": call.id, "name": call.name, "arguments": call.arguments}
    if call.namespace:
        item["namespace"] = call.namespace
    elif item.get("namespace"):
        del item["namespace"]
    return item if keep_id and item.get("id") else {**item, "id": f"fc_{call.id}"}
