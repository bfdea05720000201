"""The requests that are measured, what the stand-in model says to each, and what a client must then get."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

PATH = "/v1/chat/completions"

PARAGRAPH = "A build reads each module once, notes `what it imports` and moves on.\n" * 16
_NOTE = {"name": "note", "parameters": {"type": "object", "properties": {"text": {"type": "string"}}}}
_SCHEMA = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "required": ["field0"],
    "properties": {f"field{at}": {"type": ["string", "null"], "description": PARAGRAPH[:60]} for at in range(6)},
}
AGENT_TOOLS: list[dict[str, Any]] = [
    *({"name": f"action_{at}", "description": PARAGRAPH, "parameters": _SCHEMA} for at in range(39)),
    _NOTE,
]


class WrongAnswer(RuntimeError):
    pass


@dataclass(frozen=True)
class Scene:
    """The model says `words`, or writes them as the argument of a hermes call. `pause` is between two deltas."""

    name: str
    words: str
    calls: bool = False
    streams: bool = False
    pause: float = 0.002
    many_tools: bool = False
    past_messages: int = 0

    @cached_property
    def text(self) -> str:
        call = {"name": "note", "arguments": {"text": self.words}}
        return f"<tool_call>{json.dumps(call)}</tool_call>" if self.calls else self.words

    @cached_property
    def deltas(self) -> list[str]:
        return pieces(self.text)

    def request(self, variant: int = 0) -> bytes:
        """Each `variant` has a model and a schema of its own, so that it fills whatever is kept by them."""
        note = _NOTE | {"parameters": {"type": "object", "properties": {"text": {"title": str(variant)}}}}
        tools = AGENT_TOOLS if self.many_tools else [note if variant else _NOTE]
        past = [{"role": ("user", "assistant")[at % 2], "content": PARAGRAPH * 2} for at in range(self.past_messages)]
        body = {
            "model": f"m{variant or ''}",
            "stream": self.streams,
            "messages": [*past, {"role": "user", "content": f"scene=({self.name})"}],
            "tools": [{"type": "function", "function": each} for each in tools],
        }
        return json.dumps(body, separators=(",", ":")).encode()

    def check(self, body: bytes, *, lifts: bool) -> None:
        """Raises WrongAnswer unless `body` holds the model's text or, from a proxy that `lifts`, its call."""
        wanted = ("", "note", {"text": self.words}) if self.calls and lifts else (self.text.strip(), "", None)
        try:
            got = _read(body, self.streams)
        except (ValueError, LookupError):
            got = None
        if got != wanted:
            raise WrongAnswer(f"a wrong answer to the {self.name}: {body[:300]!r}")


def pieces(text: str) -> list[str]:
    """The deltas of a stream, which are about as long as tokens."""
    return [text[at : at + 4] for at in range(0, len(text), 4)]


def _read(body: bytes, streamed: bool) -> tuple[str, str, Any]:
    if streamed:
        events = [json.loads(line[6:]) for line in body.splitlines() if line.startswith(b"data: {")]
        parts = [choice["delta"] for event in events for choice in event["choices"]]
    else:
        parts = [json.loads(body)["choices"][0]["message"]]
    functions = [call["function"] for part in parts for call in part.get("tool_calls") or ()]
    name, arguments = ("".join(each.get(key) or "" for each in functions) for key in ("name", "arguments"))
    return "".join(part.get("content") or "" for part in parts).strip(), name, json.loads(arguments or "null")


SMALL = Scene("small request", PARAGRAPH)
LARGE = Scene("460 KB request", PARAGRAPH, many_tools=True, past_messages=166)
PROSE_STREAM = Scene("prose stream", PARAGRAPH * 2, streams=True, many_tools=True)
CALL_STREAM = Scene("call stream", PARAGRAPH * 2, calls=True, streams=True, many_tools=True)
SHORT_STREAM = Scene("short stream", PARAGRAPH[:140], streams=True, many_tools=True)
CALL = Scene("whole call", "Buy milk.", calls=True)
CALL_BURST = Scene("call in a burst", "Buy milk.", calls=True, streams=True, pause=0)
ABANDONED = Scene("abandoned stream", PARAGRAPH * 90, calls=True, streams=True)

SCENES = {
    each.name: each for each in (SMALL, LARGE, PROSE_STREAM, CALL_STREAM, SHORT_STREAM, CALL, CALL_BURST, ABANDONED)
}
