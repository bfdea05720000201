"""Edit a Chat Completions reply, streamed or whole."""

from dataclasses import dataclass, field
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, Ending
from toolmend.jsonio import Json
from toolmend.report import Kind
from toolmend.wire.chat import events
from toolmend.wire.chat.deltas import Assembly
from toolmend.wire.chat.request import signature_of
from toolmend.wire.editor import (
    CallFormat,
    ChoiceRepairs,
    Editor,
    Pending,
    QueuedFrame,
    Repairs,
    TextPiece,
    TextRef,
    WireCall,
    move_offsets,
)
from toolmend.wire.errors import error_in_frame
from toolmend.wire.finish import FinishReason
from toolmend.wire.framing import Frame, Framer

_CALL_FORMAT = CallFormat(as_text=True, needs_object=False, needs_id=True)
_ENVELOPE = ("id", "object", "created", "model", "system_fingerprint")


@dataclass(eq=False)
class _Choice:
    """`owed` is what goes out with the finish. With `rewritten`, it takes the place of the server's call deltas.

    Calls are held from the first that needs it. `streamed` counts those before it, and is None until then.
    """

    index: int
    mender: ChoiceRepairs
    assembly: Assembly = field(default_factory=Assembly)
    streamed: int | None = None
    reason: Any = None
    finishing: "_Part | None" = None
    done: bool = False
    rewritten: bool = False
    new_reason: str = ""
    owed: Json = field(default_factory=dict)
    started: bool = False


@dataclass(slots=True, eq=False)
class _Part:
    """One choice's share of a frame."""

    choice: _Choice
    node: Json
    delta: Json
    pieces: list[TextRef]
    held: bool = False


class ChatEditor(Editor):
    calls_reason = "tool_calls"

    def __init__(self, repairs: Repairs, framer: Framer, whole: bool) -> None:
        super().__init__(repairs, framer, whole)
        self._choices: dict[int, _Choice] = {}
        self._waiting: list[_Choice] = []
        self._envelope: Json = {}

    def take_text(self, data: Json) -> TextPiece | None:
        try:
            (node,) = data["choices"]
            choice = self._choices[node["index"]]
            delta = node["delta"]
            text = delta["content"]
        except (KeyError, TypeError, ValueError):
            return None
        if not (text and isinstance(text, str) and isinstance(node["index"], int)):
            return None
        if choice.done or self._waiting or node.get("finish_reason") or node.get("logprobs") or data.get("usage"):
            return None
        if len(delta) > 1 and any(value for key, value in delta.items() if key not in ("content", "role")):
            return None
        return TextPiece(choice.mender, text)

    def put_text(self, data: Json, text: str) -> None:
        data["choices"][0]["delta"]["content"] = text

    def read(self, frame: Frame) -> QueuedFrame:
        data = frame.data
        nodes = data.get("choices")
        if nodes and not self._envelope:
            self._envelope = {key: data[key] for key in _ENVELOPE if key in data}
            self.repairs.reply_id = jsonio.string(data, "id")
        if isinstance(nodes, list) and not all(isinstance(node, dict) for node in nodes):
            self.repairs.report.warn("a choice that is not an object was passed on as it came", Kind.UNREADABLE_BODY)
        parts = [self._part(node, at) for at, node in enumerate(jsonio.objects(nodes))]
        # A server may send more calls after a finish reason, so a choice with calls ends only with the next frame.
        if self._waiting and (parts or data.get("usage")):
            self._finish_waiting([part.choice for part in parts])
        if not parts:
            return self._without_choices(frame)
        return QueuedFrame(frame, lambda: all(map(_ready, parts)), lambda: self._write(frame, parts))

    def read_other(self, frame: Frame) -> QueuedFrame:
        if not self.framer.is_end_mark(frame):
            return self._without_choices(frame)
        self._finish_waiting([])
        if any(not each.done and each.assembly.half_call() for each in self._choices.values()):
            return QueuedFrame(frame, write=list)  # The reply broke off in a call, so it ends with an error instead.
        return self._before(frame, self._finish_rest(Ending.NORMAL))

    def end(self) -> list[Frame]:
        self._finish_waiting([])
        for choice in self._choices.values():
            self.unfinished |= not choice.done
            if not choice.done and (half := choice.assembly.half_call()):
                self._broke_off_in(*half, held=choice.streamed is not None)
                if choice.streamed is not None:
                    choice.assembly.drop_last()
        return self._finish_rest(Ending.BROKEN)

    def error(self, message: str) -> Frame:
        return self.framer.new({"error": {"message": message, "type": "server_error", "param": None, "code": None}})

    def _without_choices(self, frame: Frame) -> QueuedFrame:
        """An error breaks the reply off, though the usual end mark may follow it."""
        if not error_in_frame(frame):
            return QueuedFrame(frame)
        self._finish_waiting([])
        return self._before(frame, self._finish_rest(Ending.BROKEN))

    @staticmethod
    def _before(frame: Frame, frames: list[Frame]) -> QueuedFrame:
        return QueuedFrame(frame, write=lambda: [*frames, frame])

    def _part(self, node: Json, position: int) -> _Part:
        index = node["index"] if isinstance(node.get("index"), int) else position
        choice = self._choices.get(index)
        if not choice:
            choice = self._choices[index] = _Choice(index, self.repairs.choice(index))
        delta = jsonio.child(node, "message" if self.whole else "delta")
        part = _Part(choice, node, delta, [])
        mender = choice.mender
        if choice.done:
            return part
        if thought := delta.get("reasoning_content") or delta.get("reasoning"):
            mender.reasoning(thought if isinstance(thought, str) else "")
        content = delta.get("content")
        if isinstance(content, str):
            if content:
                part.pieces.append(TextRef(mender, delta, "content"))
        elif content:
            texts = (each for each in jsonio.objects(content) if each.get("type") == "text")
            part.pieces += [TextRef(mender, each, "text") for each in texts if jsonio.string(each, "text")]
        calls = delta.get("tool_calls")
        if calls and not self.whole:
            if not choice.assembly:
                mender.pause()
            self._add_deltas(choice, jsonio.objects(calls))
            if choice.finishing:
                choice.assembly.quirks["calls after the finish reason"] = None
            part.held = choice.streamed is not None
        reason = "error" if node.get("error") else node.get("finish_reason")
        if reason or self.whole:
            choice.reason = reason
            choice.finishing = part
            part.held = True
            if not choice.assembly:
                self._finish(choice, events.FINISH_NAMES.ending(choice.reason))
            elif choice not in self._waiting:
                self._waiting.append(choice)
        return part

    def _add_deltas(self, choice: _Choice, deltas: list[Json]) -> None:
        before = len(choice.assembly)
        places = [choice.assembly.add(each) for each in deltas]
        if choice.streamed is None and places and min(places) >= before and self._holds_any(deltas):
            choice.streamed = before
        elif choice.streamed and places and min(places) < choice.streamed:
            choice.assembly.interleaved = True

    def _holds_any(self, deltas: list[Json]) -> bool:
        names = [jsonio.child(each, "function").get("name") for each in deltas]
        return any(self._holds(name, each.get("id")) for name, each in zip(names, deltas, strict=True) if name)

    def _finish_waiting(self, spared: list[_Choice]) -> None:
        for choice in [each for each in self._waiting if each not in spared]:
            self._waiting.remove(choice)
            self._finish(choice, events.FINISH_NAMES.ending(choice.reason))

    def _finish_rest(self, ending: Ending) -> list[Frame]:
        """Finish the choices that got no finish reason."""
        frames = []
        for choice in self._choices.values():
            if not choice.done:
                self._finish(choice, ending)
                if choice.owed:
                    frames.append(self._chunk(choice, choice.owed))
                if choice.new_reason:
                    frames.append(self._chunk(choice, {}, choice.new_reason))
        return frames

    def _finish(self, choice: _Choice, ending: Ending) -> None:
        mender = choice.mender
        place = f"reply {choice.index}" if choice.index else "reply"
        message = choice.finishing.delta if self.whole and choice.finishing else {}
        given = choice.assembly.calls() or [(each, ()) for each in jsonio.objects(message.get("tool_calls"))]
        # A custom tool's deltas are not put together here, so a stream that has one is left as it is.
        has_custom_tool = any("custom" in each for each, _ in given)
        if self.whole:
            sent = not self.repairs.mends_calls
        else:
            sent = choice.streamed is None or has_custom_tool or choice.assembly.interleaved
        calls = []
        for at, (node, fragments) in enumerate(given):
            has_gone_out = sent or at < (choice.streamed or 0)
            calls += _mended(mender, node, fragments, cut=ending is not Ending.NORMAL, sent=has_gone_out)
        choice.rewritten = not sent and (bool(choice.assembly.quirks) or calls != [each for each, _ in given])
        if choice.rewritten and choice.assembly.quirks:
            self.repairs.report.repaired(
                "mend_calls", place, f"call deltas rebuilt: {', '.join(choice.assembly.quirks)}"
            )
        pending = mender.finish(ending, announced=choice.reason == self.calls_reason)
        choice.owed = self._owed(choice, calls, pending)
        choice.done = True
        # OpenAI itself finishes with "stop" when the request named the tool.
        right_as_it_is = not pending.calls and (
            not self.repairs.mends_calls or (self.repairs.forced and choice.reason == "stop" and not choice.rewritten)
        )
        if mender.ends_in_cut_call and ending is Ending.NORMAL:
            choice.new_reason = events.FINISH_NAMES.write(FinishReason.LENGTH)
            self._note_finish_reason(choice.reason, choice.new_reason, place)
        elif mender.calls and ending is Ending.NORMAL and choice.reason != self.calls_reason and not right_as_it_is:
            choice.new_reason = self.calls_reason
            if not pending.calls:
                self._note_finish_reason(choice.reason, choice.new_reason, place)
        elif given and not mender.calls:  # Its only call gave way to text.
            choice.new_reason = "stop"

    def _owed(self, choice: _Choice, structured: list[Json], pending: Pending) -> Json:
        calls = [*structured, *map(_lifted, pending.calls)]
        if not self.whole:
            first = (choice.streamed or 0) if choice.rewritten else len(structured)
            calls = [{"index": at, **call} for at, call in enumerate(calls)][first:]
        elif not (choice.rewritten or pending.calls):
            calls = []
        owed = {"content": pending.text, "tool_calls": calls}
        return {key: value for key, value in owed.items() if value}

    def _chunk(self, choice: _Choice, delta: Json, reason: str | None = None) -> Frame:
        return self.framer.new(events.chunk(self._envelope, choice.index, delta, reason))

    def _write(self, frame: Frame, parts: list[_Part]) -> list[Frame]:
        before = []
        needed = False
        for part in parts:
            choice = part.choice
            delta = part.delta
            if [piece for piece in part.pieces if piece.write()]:
                frame.changed = True
                _tidy_content(delta, self.whole)
            for annotation in jsonio.objects(delta.get("annotations")):
                citation = jsonio.child(annotation, "url_citation") or annotation
                frame.changed |= move_offsets(choice.mender, citation, ("start_index", "end_index"))
            if part.held and choice.rewritten and delta.pop("tool_calls", None):
                frame.changed = True
            reason = _reason_for(part)
            if reason != part.node.get("finish_reason"):
                part.node["finish_reason"] = reason
                frame.changed = True
            if part is choice.finishing and choice.owed:
                if self.whole or _says_something(part):
                    _merge(delta, choice.owed, self.whole)
                    frame.changed = True
                else:
                    before.append(self._chunk(choice, choice.owed))
            needed = needed or not frame.changed or _says_something(part) or bool(part.node.get("finish_reason"))
            choice.started = True
            if part is choice.finishing:
                choice.finishing = None  # Or the two would be a cycle.
        if needed or self.whole or frame.data.get("usage"):
            return [*before, frame]
        return before


def _ready(part: _Part) -> bool:
    return part.choice.done if part.held else all(piece.ready for piece in part.pieces)


def _reason_for(part: _Part) -> Any:
    choice = part.choice
    stated = part.node.get("finish_reason")
    if part is choice.finishing or (stated and not part.held):
        return choice.new_reason or stated
    if stated and (choice.new_reason or choice.owed):
        return None  # The choice goes on after it.
    return stated


def _mended(mender: ChoiceRepairs, node: Json, fragments: tuple[str, ...], *, cut: bool, sent: bool) -> list[Json]:
    function = jsonio.child(node, "function")
    call = WireCall(node.get("id"), function.get("name"), function.get("arguments"), fragments=fragments)
    mended = mender.structured(call, _CALL_FORMAT, cut=cut, sent=sent or not function)
    assert not isinstance(mended, str)  # Only a protocol that needs an object turns a call into text.
    if mended and (signature := signature_of(node)):
        mender.signature(mended[0], signature)
    if mended == [call]:
        return [node]
    return [
        {
            **(node if not at else {"type": "function"}),
            "id": each.id,
            "function": {**function, "name": each.name, "arguments": each.arguments},
        }
        for at, each in enumerate(mended)
    ]


def _lifted(call: Call) -> Json:
    return events.tool_call(call.id, call.tool.name, jsonio.text(call.arguments))


def _tidy_content(delta: Json, whole: bool) -> None:
    if isinstance(delta["content"], list):
        delta["content"] = [each for each in delta["content"] if not isinstance(each, dict) or each.get("text") != ""]
    if not delta["content"]:
        delta["content"] = None if whole else ""


def _says_something(part: _Part) -> bool:
    """Some servers repeat the role in every delta; only the first one counts."""
    news = (value for key, value in part.delta.items() if key != "role" or not part.choice.started)
    return any(news) or bool(part.node.get("logprobs"))


def _merge(delta: Json, owed: Json, whole: bool) -> None:
    if calls := owed.get("tool_calls"):
        delta["tool_calls"] = calls if whole else [*jsonio.objects(delta.get("tool_calls")), *calls]
    if text := owed.get("content"):
        content = delta.get("content")
        if isinstance(content, list):
            delta["content"] = [*content, {"type": "text", "text": text}]
        else:
            delta["content"] = jsonio.string(delta, "content") + text
