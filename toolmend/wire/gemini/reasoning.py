"""Move `<think>` text into parts that are marked as thoughts."""

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.scan.reasoning import Split
from toolmend.wire.framing import Frame
from toolmend.wire.gemini import spelling
from toolmend.wire.reasoning import ReasoningMover


class GeminiReasoningMover(ReasoningMover):
    def move(self, frame: Frame) -> list[Frame]:
        reply = jsonio.child(frame.data, "response") or frame.data
        for position, node in enumerate(jsonio.objects(reply.get("candidates"))):
            splitter = self.splitters[node.get("index", position)]
            content = jsonio.child(node, "content")
            before = jsonio.objects(content.get("parts"))
            after: list[Json] = []
            for part in before:
                is_plain_text = list(part) == ["text"] and jsonio.string(part, "text")
                after += _parts(splitter.feed(part["text"])) if is_plain_text else [part]
            if self.framer.whole or spelling.get(node, "finishReason"):
                after += _parts(splitter.feed("", last=True))
            if after != before:
                node["content"] = {"role": "model", **content, "parts": after or [{"text": ""}]}
                frame.changed = True
        return [frame]


def _parts(split: Split) -> list[Json]:
    parts: list[Json] = [{"text": split.reasoning, "thought": True}, {"text": split.answer}]
    return [part for part in parts if part["text"]]
