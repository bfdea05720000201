"""The scripted providers behind the gateway, which think, make structured calls, and refuse a wrong request."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.message import Message

from agents import refusals, streams
from agents.protocols import CHAT, GEMINI, Protocol
from agents.streams import Json
from agents.upstream import CLOSING_WORDS, Upstream

KEY = "key-of-the-gateway"
_THOUGHT = "I should look at the other two files first."
_SIGNATURE = "c2lnbmVkIGJ5IHRoZSBtb2RlbA=="


@dataclass(frozen=True)
class Provider:
    name: str  # That of its rule file.
    model: str
    protocol: Protocol
    base: str
    key_variable: str
    key_header: tuple[str, str]
    refusals: Callable[[Json], Iterator[str]]
    forgot: Callable[[Json], bool]  # Whether the first calls came back without their reasoning or signature.
    structured: Callable[[list[Json]], Iterator[str]]
    as_text: Callable[[Json], str]


def hermes(call: Json) -> str:
    return f"<tool_call>\n{json.dumps(call)}\n</tool_call>"


def _tool_code(call: Json) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in call["arguments"].items())
    return f"```tool_code\nprint(default_api.{call['name']}({arguments}))\n```"


def _forgot_reasoning(request: Json) -> bool:
    steps = [each for each in request["messages"] if "tool_calls" in each]
    return bool(steps) and steps[0].get("reasoning_content") != _THOUGHT


def _forgot_signature(request: Json) -> bool:
    calls = [part for content in request["contents"] for part in content["parts"] if "functionCall" in part]
    return bool(calls) and calls[0].get("thoughtSignature") != _SIGNATURE


QWEN = Provider(
    name="qwen",
    model="qwen3-coder-plus",
    protocol=CHAT,
    base="/v1",
    key_variable="DASHSCOPE_API_KEY",
    key_header=("authorization", f"Bearer {KEY}"),
    refusals=refusals.chat,
    forgot=_forgot_reasoning,
    structured=lambda calls: streams.chat_calls(_THOUGHT, calls),
    as_text=hermes,
)
GOOGLE = Provider(
    name="gemini",
    model="gemini-3-pro-preview",
    protocol=GEMINI,
    base="/v1beta",
    key_variable="GEMINI_API_KEY",
    key_header=("x-goog-api-key", KEY),
    refusals=refusals.gemini,
    forgot=_forgot_signature,
    structured=lambda calls: streams.gemini_calls(_THOUGHT, calls, _SIGNATURE),
    as_text=_tool_code,
)


class StrictUpstream(Upstream):
    """It makes the `opening` calls as structured calls until each has a result, and then writes `call` as text."""

    def __init__(self, provider: Provider, opening: list[Json], call: Json) -> None:
        super().__init__(provider.protocol, provider.as_text(call))
        self.provider = provider
        self.opening = opening

    def refusal(self, path: str, headers: Message, request: Json) -> str | None:
        provider = self.provider
        name, value = provider.key_header
        if headers[name] != value or any("dummy" in each for each in headers.values()):
            return "The key is wrong, or the agent's own came with it."
        if request.get("model") != provider.model and f"/models/{provider.model}:" not in path:
            return "The model does not exist."
        forgotten = "The model's reasoning or its signature must be passed back." if provider.forgot(request) else None
        return next(provider.refusals(request), forgotten)

    def answer(self, request: Json) -> Iterator[str]:
        self.requests.append(request)
        results = len(list(self.protocol.results(request)))
        if request.get("tools") and (calls := self.opening[results:]):
            return self.provider.structured(calls[:1] if request.get("parallel_tool_calls") is False else calls)
        return self.protocol.stream(self.call if results == len(self.opening) else CLOSING_WORDS, len(self.requests))
