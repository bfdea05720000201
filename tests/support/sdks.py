"""Ask through each protocol's official SDK, and say what a program would see."""

import json
from dataclasses import dataclass, field
from functools import cache

import anthropic
import ollama
import openai
from google import genai
from openai.lib.streaming.chat import ChatCompletionStreamState

from tests.support.tools import TOOLS

QUESTION = [{"role": "user", "content": "Go."}]
CHAT_TOOLS = [{"type": "function", "function": each} for each in TOOLS]


@dataclass
class Seen:
    """`for_calls` is None where the protocol has no finish reason for calls."""

    text: str
    calls: list
    tokens: int
    thought: str = ""
    ids: list = field(default_factory=list)
    for_calls: bool | None = None


def called(name, arguments):
    return {"name": name, "arguments": json.loads(arguments) if isinstance(arguments, str) else arguments}


@cache
def openai_client(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key="test", max_retries=0)


@cache
def anthropic_client(url):
    return anthropic.Anthropic(base_url=url, api_key="test", max_retries=0)


@cache
def gemini_client(url):
    return genai.Client(vertexai=False, api_key="test", http_options={"base_url": url})


@cache
def ollama_client(url):
    return ollama.Client(url)


def chat_completion(client, stream, **request):
    request = {"model": "m", "messages": QUESTION, "tools": CHAT_TOOLS, **request}
    if not stream:
        return client.chat.completions.create(**request)
    state = ChatCompletionStreamState()
    for chunk in client.chat.completions.create(**request, stream=True):
        state.handle_chunk(chunk)
    return state.current_completion_snapshot


def chat(url, stream):
    completion = chat_completion(openai_client(url), stream)
    (choice,) = completion.choices
    made, thought = choice.message.tool_calls or [], getattr(choice.message, "reasoning_content", "")
    calls = [called(each.function.name, each.function.arguments) for each in made]
    tokens = completion.usage and completion.usage.completion_tokens
    return Seen(
        choice.message.content or "",
        calls,
        tokens,
        thought,
        [each.id for each in made],
        choice.finish_reason == "tool_calls",
    )


def responses(url, stream):
    request = {
        "model": "m",
        "input": QUESTION,
        "tools": [{"type": "function", "strict": False, **each} for each in TOOLS],
    }
    if stream:
        with openai_client(url).responses.stream(**request) as live:
            events = list(live)
        final = events[-1].response
        assert [each.sequence_number for each in events] == list(range(len(events)))
        assert "".join(each.delta for each in events if each.type == "response.output_text.delta") == final.output_text
        assert "".join(each.text for each in events if each.type == "response.output_text.done") == final.output_text
        done = [(each.output_index, each.item.id) for each in events if each.type == "response.output_item.done"]
        assert done == list(enumerate(item.id for item in final.output))
        streamed = "".join(each.delta for each in events if each.type == "response.function_call_arguments.delta")
        assert streamed == "".join(item.arguments for item in final.output if item.type == "function_call")
    else:
        final = openai_client(url).responses.create(**request)
    made = [item for item in final.output if item.type == "function_call"]
    thought = "".join(part.text for item in final.output if item.type == "reasoning" for part in item.content)
    calls = [called(item.name, item.arguments) for item in made]
    return Seen(final.output_text, calls, final.usage.output_tokens, thought, [item.call_id for item in made])


def messages(url, stream, signed=True):
    tools = [{"name": each["name"], "input_schema": each["parameters"]} for each in TOOLS]
    request = {"model": "m", "max_tokens": 99, "messages": QUESTION, "tools": tools}
    if stream:
        with anthropic_client(url).messages.stream(**request) as live:
            edges = [each.index for each in live if each.type in ("content_block_start", "content_block_stop")]
            message = live.get_final_message()
        assert edges == sorted([*range(len(message.content))] * 2)
    else:
        message = anthropic_client(url).messages.create(**request)
    texts, made, thoughts = (
        [each for each in message.content if each.type == kind] for kind in ("text", "tool_use", "thinking")
    )
    assert all(each.text.strip() for each in texts)
    assert all(each.signature == ("c2ln" if signed else "") for each in thoughts)
    text, thought = "".join(each.text for each in texts), "".join(each.thinking for each in thoughts)
    calls = [called(each.name, each.input) for each in made]
    return Seen(
        text, calls, message.usage.output_tokens, thought, [each.id for each in made], message.stop_reason == "tool_use"
    )


def gemini(url, stream):
    declared = [{"name": each["name"], "parameters_json_schema": each["parameters"]} for each in TOOLS]
    config = {"tools": [{"function_declarations": declared}], "automatic_function_calling": {"disable": True}}
    request, models = {"model": "m", "contents": "Go.", "config": config}, gemini_client(url).models
    replies = list(models.generate_content_stream(**request)) if stream else [models.generate_content(**request)]
    parts = [part for each in replies for part in each.candidates[0].content.parts]
    text, thought = ("".join(part.text or "" for part in parts if bool(part.thought) == kind) for kind in (False, True))
    calls = [called(part.function_call.name, part.function_call.args) for part in parts if part.function_call]
    return Seen(text, calls, replies[-1].usage_metadata.candidates_token_count, thought)


def ollama_chat(url, stream):
    answer = ollama_client(url).chat("m", QUESTION, tools=CHAT_TOOLS, stream=stream)
    lines = list(answer) if stream else [answer]
    calls = [
        called(each.function.name, each.function.arguments) for line in lines for each in line.message.tool_calls or []
    ]
    text, thought = ("".join(getattr(line.message, key) or "" for line in lines) for key in ("content", "thinking"))
    return Seen(text, calls, lines[-1].eval_count, thought)


ASK = {
    "openai-chat": chat,
    "openai-responses": responses,
    "anthropic": messages,
    "gemini": gemini,
    "ollama": ollama_chat,
}
