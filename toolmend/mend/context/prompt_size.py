"""How many tokens a prompt has, without the model's tokenizer, and what a reply's count says against that."""

from collections.abc import Iterator
from string import ascii_letters
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan

SMALLEST_CONTEXT = 2048
DEFAULT_CONTEXT = 4096  # On a machine with less than 24 GB of video memory.

_BYTES_PER_TOKEN = 4
_LEAST_SHARE = 0.6  # Of the estimate. Even indented code has no fewer tokens.
_PROSE = (ascii_letters + " ").encode()
# Media, and what a chat template may leave out.
_UNSEEN = {"images", "image_url", "input_audio", "file", "file_data", "source", "id", "call_id", "tool_call_id"}
_UNSEEN |= {"tool_use_id", "thinking", "reasoning", "reasoning_content", "signature", "summary", "encrypted_content"}


def most_tokens(request: bytes) -> int:
    """An upper estimate that needs no parsing: every digit, mark and byte beyond ASCII may be a token of its own."""
    dense = len(request.translate(None, _PROSE))
    return dense + (len(request) - dense) // _BYTES_PER_TOKEN


class PromptSize:
    """`likely` is the best estimate, and `least` a lower one."""

    def __init__(self, plan: Plan, body: Json) -> None:
        assert plan.protocol
        prompt = [body.get(plan.protocol.history.key), body.get(plan.protocol.layout.system_field)]
        tools = [[each.name, each.schema] for each in plan.protocol.tools(body)]
        self._schemas = len(jsonio.dumps(tools)) // _BYTES_PER_TOKEN
        functions = [node for node, _ in plan.protocol.functions(body)]
        self.likely = (sum(_lengths(prompt)) + len(jsonio.dumps(functions))) // _BYTES_PER_TOKEN
        self.least = int(self.likely * _LEAST_SHARE)

    def is_counted(self, tokens: int) -> bool:
        """The tools are never cut to so few. Such a count leaves out what was cached, as old releases' do."""
        return tokens > self._schemas // 4

    def was_cut_to(self, tokens: int, context: int) -> bool:
        """Ollama first drops whole messages. If one alone is too long, it cuts that, and the prompt fills the context.

        `context` may be only a guess, and nearly every real one is a power of two.
        """
        for size in (tokens, tokens + 1):
            if size == context or (size >= SMALLEST_CONTEXT and size.bit_count() == 1 and size < self.likely):
                return True
        return tokens < self.least and context < self.likely


def _lengths(value: Any) -> Iterator[int]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield len(value)
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            waiting += [each for key, each in value.items() if key not in _UNSEEN]
