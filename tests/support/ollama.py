"""A server that treats a long prompt as Ollama 0.24 does."""

import json
from dataclasses import dataclass, field

from tests.support.replies import reply
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer

BLIND = "I have no tools."


def error(message, status):
    return Answer(json.dumps({"error": message}).encode(), status=status)


@dataclass
class Ollama:
    """It calls a tool if it has seen the whole prompt. `loaded` has each context that it had to load."""

    context: int = 4096
    maximum: int = 32768
    memory: int = 1 << 30  # The largest context that loads.
    bytes_per_token: float = 4
    shows: bool = True
    loaded: list = field(default_factory=list)

    def __call__(self, request):
        if request.path.endswith("/api/show"):
            facts = {"general.architecture": "llama", "llama.context_length": self.maximum}
            return Answer(json.dumps({"model_info": facts}).encode()) if self.shows else error("not found", 404)
        is_native = request.path.endswith("/api/chat")
        native = request.json if is_native else {}
        context = min(native.get("options", {}).get("num_ctx", self.context), self.maximum)
        if context > self.memory:
            return error("model requires more system memory (9.1 GiB) than is available (4.0 GiB)", 500)
        if self.loaded[-1:] != [context]:
            self.loaded.append(context)
        whole = self._tokens(request.json, request.json["messages"])
        if whole > context and native.get("truncate") is False:
            return error("the input length exceeds the context length", 400)
        tokens = self._cut(request.json, context)
        streams = request.json.get("stream", is_native)
        answer = reply("ollama" if is_native else "openai-chat", [LS_TEXT if tokens == whole else BLIND], 9 * streams)
        chunks = answer.body if streams else [answer.body]  # Go sends a long document in chunks too.
        return Answer([_counted(each, tokens) for each in chunks], answer.content_type)

    def _tokens(self, body, messages):
        return int(len(json.dumps([body.get("tools"), messages])) / self.bytes_per_token)

    def _cut(self, body, context):
        messages = list(body["messages"])
        while self._tokens(body, messages) > context:
            oldest = next((each for each in messages[:-1] if each["role"] != "system"), None)
            if not oldest:
                return context
            messages.remove(oldest)
        return self._tokens(body, messages)


def _counted(chunk, tokens):
    start, brace, rest = chunk.partition(b"{")
    if not brace:
        return chunk
    event = json.loads(brace + rest)
    if "choices" in event:
        event["system_fingerprint"] = "fp_ollama"
    if event.get("usage"):
        event["usage"] |= {"prompt_tokens": tokens, "total_tokens": tokens + event["usage"]["completion_tokens"]}
    if event.get("done"):
        event["prompt_eval_count"] = tokens
    return start + json.dumps(event).encode() + rest[len(rest.rstrip()) :]
