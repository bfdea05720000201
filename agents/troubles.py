"""Scripted upstreams that each put one trouble in an agent's way before it can read its file."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from email.message import Message
from pathlib import Path

from agents import streams
from agents.catalog import Agent
from agents.protocols import ANTHROPIC, BEDROCK, CHAT, RESPONSES, Protocol
from agents.providers import QWEN, StrictUpstream, hermes
from agents.streams import Json
from agents.upstream import CLOSING_WORDS, Upstream, offers_tools

SLOW_SECONDS = 25

_STRUCTURED: dict[Protocol, Callable[[Json], Iterator[str]]] = {
    ANTHROPIC: streams.anthropic_call,
    BEDROCK: streams.anthropic_call,
    CHAT: lambda call: streams.chat_calls("", [call]),
    RESPONSES: streams.responses_call,
}
_SUMMARY = "The long file was of no use, and token.txt is still to be read."
_FILLER = "This line only fills the context.\n"
_PDF = b"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 72 72]>> endobj
trailer <</Root 1 0 R>>
%%EOF
"""


class InvalidCall(Upstream):
    """It refuses a keyword of the schemas, and leaves out a call's arguments until it is asked again."""

    def __init__(self, agent: Agent, call: Json, project: Path) -> None:
        super().__init__(agent.protocol, json.dumps(call))
        self.keyword = "$schema" if agent.protocol is CHAT else "additionalProperties"
        self.planned_refusal = f"Invalid schema for function: '{self.keyword}' is not permitted."
        self.valid = call
        self.invalid: Json = call | {"arguments": {}}
        self.called = False

    def refusal(self, path: str, headers: Message, request: Json) -> str | None:
        if f'"{self.keyword}":' in json.dumps(request.get("tools")):
            return self.planned_refusal
        return None

    def answer(self, request: Json) -> Iterator[str]:
        if not offers_tools(request) or any(self.protocol.results(request)):
            return super().answer(request)
        self.requests.append(request)
        call = self.valid if self.called else self.invalid
        self.called = True
        return _STRUCTURED[self.protocol](call)

    def missed(self) -> str | None:
        return super().missed() if self.called else "the invalid call was never made"


class SlowCall(Upstream):
    """It takes its time over the call, with a piece about every second."""

    def __init__(self, agent: Agent, call: Json, project: Path) -> None:
        super().__init__(agent.provider.protocol if agent.provider else agent.protocol, hermes(call))

    def answer(self, request: Json) -> Iterator[str]:
        events = list(super().answer(request))
        pause = 0 if any(self.protocol.results(request)) else SLOW_SECONDS / len(events)
        for event in events:
            yield event
            time.sleep(pause)


class FullContext(StrictUpstream):
    """It reads a long file, and then refuses every request that holds its text, even one for a summary."""

    planned_refusal = "the prompt is longer than the context length currently available to the model"

    def __init__(self, agent: Agent, call: Json, project: Path) -> None:
        file = project / "long.txt"
        file.write_text(_FILLER * 100)
        # The calls that came with reasoning are gone after a summary.
        super().__init__(replace(QWEN, forgot=lambda request: False), [agent.reading(file)], call)

    def refusal(self, path: str, headers: Message, request: Json) -> str | None:
        if _FILLER.strip() in json.dumps(request):
            return self.planned_refusal
        return super().refusal(path, headers, request)

    def answer(self, request: Json) -> Iterator[str]:
        if _asks_for_summary(request):
            text = _SUMMARY
        elif _SUMMARY not in json.dumps(request):
            return super().answer(request)
        elif any(self.protocol.results(request)):
            text = CLOSING_WORDS
        else:
            text = self.call
        self.requests.append(request)
        return self.protocol.stream(text, len(self.requests))


def _asks_for_summary(request: Json) -> bool:
    """Codex leaves its tools out of such a request, and the gateway forbids their use."""
    return not offers_tools(request) or request.get("tool_choice") == "none"


class RefusedPdf(StrictUpstream):
    """It reads a PDF, and then refuses every request that holds a file, in Ollama's words."""

    planned_refusal = "invalid message format"

    def __init__(self, agent: Agent, call: Json, project: Path) -> None:
        file = project / "manual.pdf"
        file.write_bytes(_PDF)
        super().__init__(QWEN, [agent.reading(file)], call)

    def refusal(self, path: str, headers: Message, request: Json) -> str | None:
        contents = [message["content"] for message in request["messages"] if isinstance(message.get("content"), list)]
        if any(part["type"] == "file" for content in contents for part in content):
            return self.planned_refusal
        return super().refusal(path, headers, request)
