"""Exchanges through the Python API, with no proxy."""

import json

from tests.support.tools import TOOLS
from toolmend import Mender
from toolmend.mend.retry.attempts import NO_SECOND_REQUESTS

MENDER = Mender()
PATHS = {
    "openai-chat": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
    "anthropic": "/v1/messages",
    "gemini": "/v1beta/models/{model}:streamGenerateContent?alt=sse",
    "ollama": "/api/chat",
}


def request_for(protocol, tools=TOOLS, model="m"):
    if protocol == "gemini":
        return {"contents": [], "tools": [{"functionDeclarations": tools}]}
    if protocol == "openai-responses":
        return {"model": model, "input": [], "tools": [{"type": "function", **each} for each in tools]}
    if protocol == "anthropic":
        return {
            "model": model,
            "messages": [],
            "tools": [{"name": each["name"], "input_schema": each["parameters"]} for each in tools],
        }
    return {"model": model, "messages": [], "tools": [{"type": "function", "function": each} for each in tools]}


def exchange(protocol, host="llm.example", *, mender=MENDER, model="m", tools=TOOLS, **fields):
    body = json.dumps(request_for(protocol, tools, model) | fields).encode()
    return mender.exchange(f"https://{host}{PATHS[protocol].format(model=model)}", body)


def attempts(protocol, host="llm.example", *, mender=None, model="m", tools=TOOLS, **fields):
    """`exchange`, as a driver takes it. It sends no second request, unless it is given a mender."""
    body = json.dumps(request_for(protocol, tools, model) | fields).encode()
    mender = mender or MENDER.allowing(NO_SECOND_REQUESTS)
    return mender.attempts(f"https://{host}{PATHS[protocol].format(model=model)}", body)


def body_of(answer):
    return answer.body if isinstance(answer.body, bytes) else b"".join(answer.body)


def mended(begun, answer):
    return begun.mend_reply(body_of(answer), answer.content_type)


def events_in(body):
    return [json.loads(line[6:]) for line in body.splitlines() if line.startswith(b"data: {")]
