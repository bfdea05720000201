"""Read a generateContent reply."""

from toolmend import jsonio
from toolmend.bridge.errors import Broken
from toolmend.bridge.events import ReplyReader, ReplyTail, ToolCall
from toolmend.jsonio import Json
from toolmend.report import Kind
from toolmend.wire.finish import FinishReason
from toolmend.wire.gemini import GEMINI
from toolmend.wire.gemini.events import FINISH_NAMES, UNFINISHED

_ABOUT_CALLS = ("UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS")


class GeminiReader(ReplyReader):
    takes_only_own_ids = True
    _answered = False

    def read(self, data: Json) -> None:
        if data.get("usageMetadata"):
            self.counted = data
        if "promptFeedback" in data and (blocked := jsonio.string(jsonio.child(data, "promptFeedback"), "blockReason")):
            self.losses.report.warn(f"the upstream blocked the prompt: {blocked[:64]}", Kind.REFUSED)
            self.tail.reason = FinishReason.CONTENT_FILTER
        for candidate in jsonio.objects(data.get("candidates"))[:1]:
            self._answered = True
            self.losses.others(candidate, "reply", "content", "finishReason", "finishMessage", "avgLogprobs")
            for part in jsonio.objects(jsonio.child(candidate, "content").get("parts")):
                self._part(part)
            if (reason := jsonio.string(candidate, "finishReason")) not in UNFINISHED:
                self._finish(reason)

    def end(self, *, whole: bool) -> ReplyTail:
        tail = self.tail
        tail.usage = GEMINI.usage(self.counted)
        if whole and self._answered:
            tail.reason = tail.reason or FinishReason.STOP
        self.keep_to_one_call()
        return tail

    def _finish(self, reason: str) -> None:
        known = FINISH_NAMES.read(reason)
        if reason in _ABOUT_CALLS and self.tail.calls:
            self.losses.add(f"the finish reason {reason}, as the reply's calls are complete")
            known = FinishReason.STOP
        if not known:
            raise Broken(f"the upstream stopped with the finish reason {reason[:64]!r}")
        self.tail.reason = known

    def _part(self, part: Json) -> None:
        self.losses.others(part, "reply", "text", "thought", "thoughtSignature", "functionCall")
        text = jsonio.string(part, "text")
        if text and part.get("thought"):
            self.writer.thought(text)
        elif text:
            self.writer.text(text)
        if function := jsonio.child(part, "functionCall"):
            self.allowance.spend(len(jsonio.dumps(part)))
            self.tail.calls.append(_call(function, jsonio.string(part, "thoughtSignature")))
        elif part.get("thoughtSignature"):
            self.losses.add("a thought signature on text, which Gemini does not require back")


def _call(function: Json, signature: str) -> ToolCall:
    if function.get("willContinue") or function.get("partialArgs"):
        raise Broken("the upstream sent a call in pieces, which was not asked for")
    written = jsonio.text({} if function.get("args") is None else function["args"])
    return ToolCall(jsonio.string(function, "id"), jsonio.string(function, "name"), written, signature)
