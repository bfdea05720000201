"""The older form of tools in Chat Completions: `functions`, one `function_call` a reply, and the role `function`."""

from collections.abc import Iterator
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.report import Kind
from toolmend.wire.chat.reply import ChatEditor
from toolmend.wire.chat.request import ChatHistory
from toolmend.wire.editor import QueuedFrame, Repairs
from toolmend.wire.framing import Frame, Framer
from toolmend.wire.history import Field, Item, Side
from toolmend.wire.layout import Layout, Piece
from toolmend.wire.tools import ToolEntry, ToolKind


def uses_functions(body: Json) -> bool:
    """A request that also has `tools` gets its calls in their form."""
    if body.get("tools"):
        return False
    return bool(body.get("functions")) or _has_past_functions(body)


def _has_past_functions(body: Json) -> bool:
    messages = jsonio.objects(body.get("messages"))
    return any(each.get("function_call") or each.get("role") == "function" for each in messages)


def tool_entries(body: Json) -> Iterator[ToolEntry]:
    for function in jsonio.objects(body.get("functions")):
        if name := jsonio.string(function, "name"):
            yield ToolEntry(ToolKind.FUNCTION, name, function)


def allowed(choice: Any) -> frozenset[str] | None:
    if isinstance(choice, dict):
        return frozenset([jsonio.string(choice, "name")])
    return frozenset() if choice == "none" else None


class FunctionsHistory(ChatHistory):
    needs_ids = False

    @property
    def uses_tools(self) -> bool:
        return _has_past_functions(self.body) or super().uses_tools

    def read(self, message: Any, place: int) -> list[Item]:
        role = message.get("role") if isinstance(message, dict) else None
        if role == "function":
            return [Item("result", "user", message, message, place, jsonio.string(message, "name"))]
        items = super().read(message, place)
        if role == "assistant" and (call := jsonio.child(message, "function_call")):
            name = jsonio.string(call, "name")
            items.append(Item("call", "model", call, message, place, name, arguments=Field(call, "arguments")))
        return items

    def answer(self, call: Item, text: str) -> Item:
        if call.id_field:
            return super().answer(call, text)
        return self.read({"role": "function", "name": call.name, "content": text}, call.place)[0]

    def signature(self, call: Item) -> Field | None:
        return super().signature(call) if call.id_field else None


class FunctionsLayout(Layout):
    tool_fields = ("functions", "function_call", *Layout.tool_fields)

    def message(self, side: Side, pieces: list[Piece], sources: list[Json]) -> Json:
        message = super().message(side, pieces, [each for each in sources if each.get("role") != "function"])
        message.pop("function_call", None)
        return message


class FunctionsEditor(ChatEditor):
    """Each frame is read as if it had `tool_calls`. One that has changed is put back into the older form."""

    calls_reason = "function_call"

    def __init__(self, repairs: Repairs, framer: Framer, whole: bool) -> None:
        super().__init__(repairs, framer, whole)
        self._key = "message" if whole else "delta"
        self._calling: set[str] = set()  # The choices whose call has begun.
        self._got_tool_calls = False
        self._dropped_a_call = False

    def read(self, frame: Frame) -> QueuedFrame:
        for position, choice in enumerate(jsonio.objects(frame.data.get("choices"))):
            message = jsonio.child(choice, self._key)
            if function := jsonio.child(message, "function_call"):
                del message["function_call"]
                message["tool_calls"] = [self._tool_call(str(choice.get("index", position)), function)]
            elif message.get("tool_calls"):
                frame.changed = True
                self._note_tool_calls()
        return self._converting(super().read(frame))

    def read_other(self, frame: Frame) -> QueuedFrame:
        return self._converting(super().read_other(frame))

    def end(self) -> list[Frame]:
        return self._converted(super().end())

    def _tool_call(self, choice: str, function: Json) -> Json:
        call = {"index": 0, "function": function}
        if choice in self._calling:
            return call
        self._calling.add(choice)
        return call | {"id": "function_call"}

    def _converting(self, queued: QueuedFrame) -> QueuedFrame:
        write = queued.write
        if write:
            queued.write = lambda: self._converted(write())
        return queued

    def _converted(self, frames: list[Frame]) -> list[Frame]:
        for frame in frames:
            choices = jsonio.objects(frame.data.get("choices")) if frame.changed else []
            for choice in choices:
                self._as_function_call(jsonio.child(choice, self._key))
        return frames

    def _as_function_call(self, message: Json) -> None:
        calls = jsonio.objects(message.pop("tool_calls", None))
        first = calls[:1] if self.whole else [each for each in calls if not each.get("index")]
        for call in first:
            message["function_call"] = _joined(jsonio.child(message, "function_call"), jsonio.child(call, "function"))
        if len(first) < len(calls) and not self._dropped_a_call:
            self._dropped_a_call = True
            warning = "only the first call went out, as a request with functions takes one"
            self.repairs.report.warn(warning, Kind.NOT_LIFTED, "reply")

    def _note_tool_calls(self) -> None:
        if not self._got_tool_calls:
            self._got_tool_calls = True
            self.repairs.report.repaired(
                "mend_calls", "reply", "tool_calls became the function_call that was asked for"
            )


def _joined(start: Json, more: Json) -> Json:
    """One frame may have several deltas of a call."""
    if not start:
        return more
    return more | start | {"arguments": jsonio.string(start, "arguments") + jsonio.string(more, "arguments")}
