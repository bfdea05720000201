"""Stream through each protocol's official SDK, keeping what a program has seen when the reply fails."""

from dataclasses import dataclass, field

import anthropic
import ollama
import openai
from google import genai

from tests.support.sdks import CHAT_TOOLS, QUESTION
from tests.support.tools import TOOLS


@dataclass
class Heard:
    """`calls` has the name of each call that was begun, complete or not."""

    text: str = ""
    calls: list = field(default_factory=list)
    error: Exception | None = None


def _openai(url, options):
    return openai.OpenAI(
        base_url=f"{url}/v1", api_key="k", max_retries=0, http_client=openai.DefaultHttpxClient(**options)
    )


def _chat(url, options, model):
    with _openai(url, options) as client:
        for chunk in client.chat.completions.create(model=model, messages=QUESTION, tools=CHAT_TOOLS, stream=True):
            for delta in (each.delta for each in chunk.choices):
                yield delta.content, [each.function.name for each in delta.tool_calls or [] if each.function.name]


def _responses(url, options, model):
    tools = [{"type": "function", "strict": False, **each} for each in TOOLS]
    with _openai(url, options) as client:
        for event in client.responses.create(model=model, input=QUESTION, tools=tools, stream=True):
            if event.type == "response.output_text.delta":
                yield event.delta, []
            elif event.type == "response.output_item.added" and event.item.type == "function_call":
                yield "", [event.item.name]
            elif event.type in ("error", "response.failed"):
                raise RuntimeError(event.to_json())


def _messages(url, options, model):
    tools = [{"name": each["name"], "input_schema": each["parameters"]} for each in TOOLS]
    http = anthropic.DefaultHttpxClient(**options)
    with anthropic.Anthropic(base_url=url, api_key="k", max_retries=0, http_client=http) as client:
        for event in client.messages.create(model=model, max_tokens=9, messages=QUESTION, tools=tools, stream=True):
            if event.type == "content_block_delta" and event.delta.type == "text_delta":
                yield event.delta.text, []
            elif event.type == "content_block_start" and event.content_block.type == "tool_use":
                yield "", [event.content_block.name]


def _gemini(url, options, model):
    declared = [{"name": each["name"], "parameters_json_schema": each["parameters"]} for each in TOOLS]
    config = {"tools": [{"function_declarations": declared}], "automatic_function_calling": {"disable": True}}
    with genai.Client(vertexai=False, api_key="k", http_options={"base_url": url, "client_args": options}) as client:
        for reply in client.models.generate_content_stream(model=model, contents="Go.", config=config):
            for part in reply.candidates[0].content.parts:
                yield part.text, [part.function_call.name] if part.function_call else []


def _ollama(url, options, model):
    for line in ollama.Client(url, **options).chat(model, QUESTION, tools=CHAT_TOOLS, stream=True):
        yield line.message.content, [each.function.name for each in line.message.tool_calls or []]


_PIECES = {
    "openai-chat": _chat,
    "openai-responses": _responses,
    "anthropic": _messages,
    "gemini": _gemini,
    "ollama": _ollama,
}


def listen(protocol, url, options, heard=None, model="m"):
    """`options` are those of an httpx client. `heard` fills up as the reply comes."""
    heard = heard or Heard()
    try:
        for text, calls in _PIECES[protocol](url, dict(options), model):
            heard.text += text or ""
            heard.calls += calls
    except Exception as error:
        heard.error = error
    return heard
