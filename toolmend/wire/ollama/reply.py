"""Edit an Ollama reply. Each line is a message, and a call comes whole."""

from toolmend import jsonio
from toolmend.calls import Ending
from toolmend.jsonio import Json
from toolmend.wire.editor import CallFormat, Editor, Pending, QueuedFrame, Repairs, TextPiece, TextRef, WireCall
from toolmend.wire.finish import FinishNames, FinishReason
from toolmend.wire.framing import Frame, Framer

FINISH_NAMES = FinishNames({FinishReason.STOP: ("stop", ""), FinishReason.LENGTH: ("length",)})

_CALL_FORMAT = CallFormat(as_text=False, needs_object=True, needs_id=False)


class OllamaEditor(Editor):
    def __init__(self, repairs: Repairs, framer: Framer, whole: bool) -> None:
        super().__init__(repairs, framer, whole)
        self._mender = repairs.choice()
        self._envelope: Json = {}
        self._done = False

    def take_text(self, data: Json) -> TextPiece | None:
        if self._done or not self._envelope or data.get("done") or data.get("error"):
            return None
        message = jsonio.child(data, "message")
        text = jsonio.string(message, "content")
        if not text or any(value for key, value in message.items() if key not in ("content", "role")):
            return None
        return TextPiece(self._mender, text)

    def put_text(self, data: Json, text: str) -> None:
        data["message"]["content"] = text

    def read(self, frame: Frame) -> QueuedFrame:
        data = frame.data
        mender = self._mender
        if self._done:
            return QueuedFrame(frame)
        if data.get("error"):
            owed = self.end()
            return QueuedFrame(frame, write=lambda: [*owed, frame])
        if not self._envelope:
            self._envelope = {key: data[key] for key in ("model", "created_at") if key in data}
            self.repairs.reply_id = jsonio.string(data, "created_at")
        message = jsonio.child(data, "message")
        mender.reasoning(jsonio.string(message, "thinking"))
        piece = TextRef(mender, message, "content") if jsonio.string(message, "content") else None
        as_text = self._mend_calls(frame, message)
        pending = Pending()
        if data.get("done") or self.whole:
            self._done = True
            reason = data.get("done_reason")
            pending = mender.finish(FINISH_NAMES.ending(reason))
            if mender.ends_in_cut_call and FINISH_NAMES.ending(reason) is Ending.NORMAL:
                data["done_reason"] = FINISH_NAMES.write(FinishReason.LENGTH)
                self._note_finish_reason(reason, data["done_reason"])
                frame.changed = True
        return QueuedFrame(
            frame, lambda: not piece or piece.ready, lambda: self._write(frame, message, piece, as_text, pending)
        )

    def end(self) -> list[Frame]:
        if self._done:
            return []
        self._done = self.unfinished = True
        text = self._mender.finish(Ending.BROKEN).text
        return [self._line({"content": text})] if text else []

    def error(self, message: str) -> Frame:
        return self.framer.new({"error": message})

    def _mend_calls(self, frame: Frame, message: Json) -> str:
        """Repair the calls in place, and return those that must become text."""
        calls = []
        as_text = ""
        cut = FINISH_NAMES.read(frame.data.get("done_reason")) is FinishReason.LENGTH
        for node in jsonio.objects(message.get("tool_calls")):
            self._mender.pause()
            function = jsonio.child(node, "function")
            call = WireCall(node.get("id"), function.get("name"), function.get("arguments"))
            mended = self._mender.structured(call, _CALL_FORMAT, cut=cut)
            frame.changed |= mended != [call]
            if isinstance(mended, str):
                as_text += mended
                continue
            for each in mended:
                with_id = {"id": each.id} if each.id else {}
                calls.append(
                    {**node, **with_id, "function": {**function, "name": each.name, "arguments": each.arguments}}
                )
        if frame.changed:
            message["tool_calls"] = calls
        return as_text

    def _write(self, frame: Frame, message: Json, piece: TextRef | None, as_text: str, pending: Pending) -> list[Frame]:
        frame.changed |= bool(piece and piece.write())
        if as_text or pending.text:
            message["content"] = jsonio.string(message, "content") + as_text + pending.text
            frame.data["message"] = message
            frame.changed = True
        calls = [
            {"id": each.id, "function": {"name": each.tool.name, "arguments": each.arguments}} for each in pending.calls
        ]
        if calls and not self.whole and not _says_something(message):
            return [self._line({"content": "", "tool_calls": calls}), frame]
        if calls:
            message["tool_calls"] = [*jsonio.objects(message.get("tool_calls")), *calls]
            frame.changed = True
        if not frame.changed or frame.data.get("done") or self.whole or _says_something(message):
            return [frame]
        return []

    def _line(self, message: Json) -> Frame:
        return self.framer.new({**self._envelope, "message": {"role": "assistant", **message}, "done": False})


def _says_something(message: Json) -> bool:
    return any(value for key, value in message.items() if key != "role")
