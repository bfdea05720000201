"""Keep a Responses client waiting. Codex ignores SSE comments, so it gets `response.in_progress` events."""

from collections import defaultdict
from typing import NamedTuple

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.framing import Events, Frame

_MOST_UNFOLLOWED = 256 << 10
_OPENING = ("response.created", "response.queued", "response.in_progress")
_ITEMS = ("response.output_item.added", "response.output_item.done")
# The list in an item that an event adds a part to.
_PARTS = {"response.content_part.added": "content", "response.reasoning_summary_part.added": "summary"}


class _Target(NamedTuple):
    """What a delta extends: `key` of the last part in an item's `parts`, or of the item itself."""

    parts: str
    key: str


_DELTAS = {
    "response.output_text.delta": _Target("content", "text"),
    "response.refusal.delta": _Target("content", "refusal"),
    "response.reasoning_text.delta": _Target("content", "text"),
    "response.reasoning_summary_text.delta": _Target("summary", "text"),
    "response.function_call_arguments.delta": _Target("", "arguments"),
    "response.custom_tool_call_input.delta": _Target("", "input"),
}


class _Item:
    """An output item as far as the client has got it."""

    def __init__(self, node: Json) -> None:
        self._node = dict(node)
        self._deltas: dict[_Target, list[str]] = defaultdict(list)

    def add_part(self, parts: str, part: Json) -> None:
        node = self.snapshot()
        node[parts] = [*jsonio.objects(node.get(parts)), part]

    def add_delta(self, target: _Target, delta: str) -> None:
        self._deltas[target].append(delta)

    def snapshot(self) -> Json:
        node = self._node
        for target, deltas in self._deltas.items():
            if not target.parts:
                node[target.key] = jsonio.string(node, target.key) + "".join(deltas)
                continue
            parts = jsonio.objects(node.get(target.parts))
            if parts:
                text = jsonio.string(parts[-1], target.key) + "".join(deltas)
                node[target.parts] = [*parts[:-1], parts[-1] | {target.key: text}]
        self._deltas.clear()
        return node


class Progress:
    """Follows the events that a client gets. An SDK may replace what it has assembled with an event's response."""

    def __init__(self) -> None:
        self._response: Json = {}
        self._items: dict[int, _Item] = {}
        self._sequence_number = 0

    def follow(self, event: Json) -> None:
        kind = jsonio.string(event, "type")
        index = event.get("output_index")
        self._sequence_number = event.get("sequence_number", self._sequence_number)
        if kind in _OPENING:
            self._response = jsonio.child(event, "response")
        elif not isinstance(index, int):
            return
        elif kind in _DELTAS and index in self._items:
            self._items[index].add_delta(_DELTAS[kind], jsonio.string(event, "delta"))
        elif kind in _ITEMS:
            self._items[index] = _Item(jsonio.child(event, "item"))
        elif kind in _PARTS and index in self._items:
            self._items[index].add_part(_PARTS[kind], jsonio.child(event, "part"))

    def event(self) -> Json | None:
        """None until the response has been created.

        It repeats the last sequence number, so that no other event depends on how long the wait was.
        """
        if not self._response:
            return None
        output = [self._items[index].snapshot() for index in sorted(self._items)]
        response = self._response | {"status": "in_progress", "output": output}
        return {"type": "response.in_progress", "response": response, "sequence_number": self._sequence_number}


class ResponsesEvents(Events):
    """Every frame that goes out is rendered here, so this knows what the client has.

    Few replies need a keep-alive, so what went out is read only then, or once much of it has piled up.
    """

    def __init__(self) -> None:
        super().__init__()
        self._progress = Progress()
        self._unfollowed = bytearray()

    def render(self, frame: Frame) -> bytes:
        rendered = super().render(frame)
        self._unfollowed += rendered
        if len(self._unfollowed) > _MOST_UNFOLLOWED:
            self._catch_up()
        return rendered

    def _catch_up(self) -> None:
        framer = Events()
        for frame in framer.feed(bytes(self._unfollowed)) + framer.close():
            if framer.decode(frame):
                self._progress.follow(frame.data)
        self._unfollowed.clear()

    @property
    def comment(self) -> bytes:  # type: ignore[override]
        self._catch_up()
        event = self._progress.event()
        if not event:
            return Events.comment
        return super().render(self.new(event, event["type"]))
