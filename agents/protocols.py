"""The protocols that the agents speak."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from agents import results, streams


@dataclass(frozen=True)
class Protocol:
    title: str
    path_ending: str
    stream: Callable[[str, int], Iterator[str]]
    results: Callable[[streams.Json], results.Results]


ANTHROPIC = Protocol("Anthropic", "/v1/messages", streams.anthropic, results.anthropic)
BEDROCK = Protocol("InvokeModel", "/invoke-with-response-stream", streams.anthropic, results.anthropic)
CHAT = Protocol("OpenAI Chat", "/v1/chat/completions", streams.chat, results.chat)
GEMINI = Protocol("Gemini", ":streamGenerateContent", streams.gemini, results.gemini)
RESPONSES = Protocol("OpenAI Responses", "/v1/responses", streams.responses, results.responses)
