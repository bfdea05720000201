"""Read a reply of /api/chat."""

from toolmend import jsonio
from toolmend.bridge.errors import Broken
from toolmend.bridge.events import ReplyReader, ReplyTail, ToolCall
from toolmend.jsonio import Json
from toolmend.wire.ollama import OLLAMA


class OllamaReader(ReplyReader):
    def read(self, data: Json) -> None:
        message = jsonio.child(data, "message")
        if thinking := jsonio.string(message, "thinking"):
            self.writer.thought(thinking, "reasoning")  # Its name on /v1, where a short conversation goes.
        if content := jsonio.string(message, "content"):
            self.writer.text(content)
        for call in jsonio.objects(message.get("tool_calls")):
            function = jsonio.child(call, "function")
            arguments = function.get("arguments") or {}
            written = arguments if isinstance(arguments, str) else jsonio.text(arguments)
            self.allowance.spend(len(written))
            self.tail.calls.append(ToolCall(jsonio.string(call, "id"), jsonio.string(function, "name"), written))
        if data.get("done"):
            reason = jsonio.string(data, "done_reason") or "stop"
            self.tail.reason = OLLAMA.finish_names.read(reason)
            self.tail.usage = OLLAMA.usage(data)
            if not self.tail.reason:
                raise Broken(f"the upstream stopped with the reason {reason[:64]!r}")

    def end(self, *, whole: bool) -> ReplyTail:
        self.keep_to_one_call()
        return self.tail
