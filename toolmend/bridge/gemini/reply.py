"""Read a generateContent reply."""

from collections.abc import Iterator

from toolmend import jsonio
from toolmend.bridge.errors import Broken
from toolmend.bridge.events import Outcome, Reader, Text, Thought, ToolCall, Usage, count
from toolmend.jsonio import Json
from toolmend.report import Kind
from toolmend.wire.finish import Finish
from toolmend.wire.gemini.events import FINISH_REASONS, UNFINISHED

_ABOUT_CALLS = ("UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS")


class GeminiReader(Reader):
    takes_only_own_ids = True
    _answered = False

    def read(self, data: Json) -> Iterator[Text | Thought]:
        if usage := jsonio.child(data, "usageMetadata"):
            self.outcome.usage = _usage(usage)
        if blocked := jsonio.string(jsonio.child(data, "promptFeedback"), "blockReason"):
            self.neutral.losses.report.warn(f"the upstream blocked the prompt: {blocked[:64]}", Kind.REFUSED)
            self.outcome.reason = Finish.CONTENT_FILTER
        for candidate in jsonio.objects(data.get("candidates"))[:1]:
            self._answered = True
            self.neutral.losses.others(candidate, "reply", "content", "finishReason", "finishMessage", "avgLogprobs")
            for part in jsonio.objects(jsonio.child(candidate, "content").get("parts")):
                yield from self._part(part)
            reason = jsonio.string(candidate, "finishReason")
            if reason not in UNFINISHED:
                known = FINISH_REASONS.read(reason)
                if reason in _ABOUT_CALLS and self.outcome.calls:
                    self.neutral.losses.add(f"the finish reason {reason}, as the reply's calls are complete")
                    known = Finish.STOP
                if not known:
                    raise Broken(f"the upstream stopped with the finish reason {reason[:64]!r}")
                self.outcome.reason = known

    def end(self, *, whole: bool) -> Outcome:
        outcome = self.outcome
        if whole and self._answered:
            outcome.reason = outcome.reason or Finish.STOP
        if outcome.calls[1:] and not self.neutral.parallel:  # Gemini cannot be told so.
            self.neutral.losses.add(
                f"{len(outcome.calls) - 1} calls after the first, as the client takes one at a time"
            )
            del outcome.calls[1:]
        return outcome

    def _part(self, part: Json) -> Iterator[Text | Thought]:
        function = jsonio.child(part, "functionCall")
        signature = jsonio.string(part, "thoughtSignature")
        self.neutral.losses.others(part, "reply", "text", "thought", "thoughtSignature", "functionCall")
        if text := jsonio.string(part, "text"):
            yield Thought(text) if part.get("thought") else Text(text)
        if function.get("willContinue") or function.get("partialArgs"):
            raise Broken("the upstream sent a call in pieces, which was not asked for")
        if function:
            written = jsonio.text({} if function.get("args") is None else function["args"])
            call = ToolCall(jsonio.string(function, "id"), jsonio.string(function, "name"), written, signature)
            self.allowance.spend(len(jsonio.dumps(part)))
            self.outcome.calls.append(call)
        elif signature:
            self.neutral.losses.add("a thought signature on text, which Gemini does not require back")


def _usage(usage: Json) -> Usage:
    thoughts = count(usage, "thoughtsTokenCount")
    prompt = count(usage, "promptTokenCount") + count(usage, "toolUsePromptTokenCount")
    output = count(usage, "candidatesTokenCount") + thoughts
    return Usage(prompt, output, count(usage, "cachedContentTokenCount"), thoughts)
