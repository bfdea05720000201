"""Edit a generateContent reply. Every frame has the form of a whole reply, and a call comes in one part."""

import re
from dataclasses import dataclass, field
from typing import Any

from toolmend import jsonio
from toolmend.calls import Ending
from toolmend.jsonio import Json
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
from toolmend.wire.finish import FinishReason
from toolmend.wire.framing import Frame, Framer
from toolmend.wire.gemini import spelling
from toolmend.wire.gemini.events import FINISH_NAMES, UNFINISHED

_CALL_FORMAT = CallFormat(as_text=False, needs_object=True, needs_id=False)
_OFFSETS = ("startIndex", "endIndex")
_MALFORMED = re.compile(r"\s*Malformed function call:\s*", re.IGNORECASE)


@dataclass
class _Share:
    """One candidate's share of a frame."""

    node: Json
    mender: ChoiceRepairs
    parts: list[Any] = field(default_factory=list)
    pieces: list[TextRef] = field(default_factory=list)
    changed: bool = False


class GeminiEditor(Editor):
    def __init__(self, repairs: Repairs, framer: Framer, whole: bool) -> None:
        super().__init__(repairs, framer, whole)
        self._finished: dict[int, bool] = {}
        self._enveloped = False

    def take_text(self, data: Json) -> TextPiece | None:
        reply = self._unwrap(data)
        try:
            (node,) = reply["candidates"]
            index = node.get("index", 0)
            finished = self._finished[index]
            (part,) = node["content"]["parts"]
            text = part["text"]
        except (AttributeError, KeyError, TypeError, ValueError):
            return None
        if not (text and isinstance(text, str) and isinstance(index, int) and len(part) == 1):
            return None
        if finished or data.get("error") or spelling.get(node, "finishReason") is not None:
            return None
        if "citationMetadata" in node or "groundingMetadata" in node:
            return None
        self._note_id(reply)
        return TextPiece(self.repairs.choice(index), text)

    def put_text(self, data: Json, text: str) -> None:
        _put_parts(reply_in(data)["candidates"][0], [{"text": text}])

    def read(self, frame: Frame) -> QueuedFrame:
        reply = self._unwrap(frame.data)
        if frame.data.get("error"):
            owed = self.end()
            return QueuedFrame(frame, write=lambda: [*owed, frame])
        self._note_id(reply)
        shares = [self._share(node, at) for at, node in enumerate(jsonio.objects(reply.get("candidates")))]
        pieces = [piece for share in shares for piece in share.pieces]
        return QueuedFrame(frame, lambda: all(piece.ready for piece in pieces), lambda: self._write(frame, shares))

    def read_other(self, frame: Frame) -> QueuedFrame:
        if frame.raw.strip() != b"]":
            return QueuedFrame(frame)
        owed = self.end()
        return QueuedFrame(frame, write=lambda: [*owed, frame])

    def end(self) -> list[Frame]:
        frames = []
        for index in [index for index, finished in self._finished.items() if not finished]:
            self._finished[index] = self.unfinished = True
            if parts := _owed(self.repairs.choice(index).finish(Ending.BROKEN)):
                reply = {"candidates": [{"content": {"role": "model", "parts": parts}, "index": index}]}
                frames.append(self.framer.new({"response": reply} if self._enveloped else reply))
        return frames

    def error(self, message: str) -> Frame:
        frame = self.framer.new({"error": {"code": 500, "message": message, "status": "INTERNAL"}})
        if frame.head.startswith(b"data:"):
            frame.head = b""  # In an event stream, Gemini sends an error as bare JSON.
        return frame

    def _unwrap(self, data: Json) -> Json:
        reply = reply_in(data)
        self._enveloped = reply is not data
        return reply

    def _note_id(self, reply: Json) -> None:
        self.repairs.reply_id = self.repairs.reply_id or str(spelling.get(reply, "responseId") or "")

    def _share(self, node: Json, position: int) -> _Share:
        index = node["index"] if isinstance(node.get("index"), int) else position
        mender = self.repairs.choice(index)
        share = _Share(node, mender)
        reason = spelling.get(node, "finishReason")
        parts = jsonio.child(node, "content").get("parts")
        if self._finished.setdefault(index, False):
            return share
        cut = FINISH_NAMES.read(reason) is FinishReason.LENGTH
        if not isinstance(parts, list):
            parts = []
        for part in parts:
            if isinstance(part, dict):
                share.parts += self._part(mender, share, part, cut=cut)
            else:
                share.parts.append(part)
        if self.whole or reason not in UNFINISHED:
            self._finished[index] = True
            recovered = reason == "MALFORMED_FUNCTION_CALL" and self._recover(mender, node)
            owed = _owed(mender.finish(Ending.NORMAL if recovered else FINISH_NAMES.ending(reason)))
            share.parts += owed
            share.changed |= bool(owed) or recovered
            if mender.ends_in_cut_call and FINISH_NAMES.ending(reason) is Ending.NORMAL:
                length = node[spelling.key(node, "finishReason")] = FINISH_NAMES.write(FinishReason.LENGTH)
                self._note_finish_reason(reason, length)
                share.changed = True
        return share

    @staticmethod
    def _part(mender: ChoiceRepairs, share: _Share, part: Json, *, cut: bool) -> list[Json]:
        if part.get("thought"):
            mender.reasoning(jsonio.string(part, "text"))
        elif jsonio.string(part, "text"):
            share.pieces.append(TextRef(mender, part, "text"))
        function = spelling.child(part, "functionCall")
        if not function.get("name"):
            return [part]
        mender.pause()
        call = WireCall(function.get("id"), function["name"], function.get("args"))
        in_pieces = bool(spelling.get(function, "willContinue") or spelling.get(function, "partialArgs"))
        mended = mender.structured(call, _CALL_FORMAT, cut=cut or in_pieces, sent=in_pieces)
        signature = spelling.get(part, "thoughtSignature")
        if isinstance(signature, str) and mended and not isinstance(mended, str):
            mender.signature(mended[0], signature)
        if mended == [call]:
            return [part]
        share.changed = True
        key = spelling.key(part, "functionCall")
        others = {name: value for name, value in part.items() if name != key}
        if isinstance(mended, str):
            return [{"text": mended, **others}]
        calls = []
        for each in mended:
            calls.append({**function, "name": each.name, "args": each.arguments})
            if each.id:
                calls[-1]["id"] = each.id
        return [{key: each, **({} if at else others)} for at, each in enumerate(calls)]

    @staticmethod
    def _recover(mender: ChoiceRepairs, node: Json) -> bool:
        key = spelling.key(node, "finishMessage")
        prefix = _MALFORMED.match(jsonio.string(node, key))
        if not mender.recover(jsonio.string(node, key)[prefix.end() if prefix else 0 :]):
            return False
        del node[key]
        node[spelling.key(node, "finishReason")] = "STOP"
        return True

    def _write(self, frame: Frame, shares: list[_Share]) -> list[Frame]:
        for share in shares:
            edited = [piece.holder for piece in share.pieces if piece.write()]
            emptied = {id(part) for part in edited if part == {"text": ""}}
            parts = [part for part in share.parts if id(part) not in emptied]
            frame.changed |= self._move_citations(share, parts)
            if not (edited or share.changed):
                continue
            if not parts and not spelling.get(share.node, "finishReason") and len(shares) == 1 and not self.whole:
                return []
            _put_parts(share.node, parts or [{"text": ""}])
            frame.changed = True
        return [frame]

    def _move_citations(self, share: _Share, kept: list[Any]) -> bool:
        """Offsets count bytes. In a whole reply, those of a grounded segment count from the start of its part."""
        node = share.node
        moved = False
        cited = spelling.child(node, "citationMetadata")
        for source in (*spelling.several(cited, "citationSources"), *spelling.several(cited, "citations")):
            moved |= move_offsets(share.mender, source, _OFFSETS, in_bytes=True)
        for support in spelling.several(spelling.child(node, "groundingMetadata"), "groundingSupports"):
            segment = jsonio.child(support, "segment")
            piece = _piece_of(segment, share) if self.whole else None
            moved |= move_offsets(share.mender, segment, _OFFSETS, piece.start if piece else 0, in_bytes=True)
            if piece and "partIndex" in segment:
                places = (at for at, part in enumerate(kept) if part is piece.holder)
                segment["partIndex"] = next(places, segment["partIndex"])
        return moved


def _piece_of(segment: Json, share: _Share) -> TextRef | None:
    parts = dict(enumerate(jsonio.objects(jsonio.child(share.node, "content").get("parts"))))
    index = segment.get("partIndex", 0)
    part = parts.get(index) if isinstance(index, int) else None
    return next((piece for piece in share.pieces if piece.holder is part), None)


def reply_in(data: Json) -> Json:
    """Code Assist puts the reply in an envelope."""
    inner = data.get("response")
    return inner if isinstance(inner, dict) else data


def _put_parts(candidate: Json, parts: list[Any]) -> None:
    candidate["content"] = {"role": "model", **jsonio.child(candidate, "content"), "parts": parts}


def _owed(pending: Pending) -> list[Json]:
    """Lifted calls get no id, which older models refuse to take back."""
    parts: list[Json] = [{"text": pending.text}] if pending.text else []
    return parts + [{"functionCall": {"name": call.tool.name, "args": call.arguments}} for call in pending.calls]
