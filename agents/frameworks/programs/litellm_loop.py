# mypy: ignore-errors
import json
from asyncio import run

from task import QUESTION, read_file

# isort: split
import litellm

import toolmend

litellm.client_session = toolmend.http_client()
litellm.aclient_session = toolmend.async_http_client()

MODEL = "openai/qwen3-coder"
PARAMETERS = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
TOOLS = [{"type": "function", "function": {"name": "read_file", "parameters": PARAMETERS}}]
messages = []


async def whole():
    return litellm.completion(MODEL, messages, tools=TOOLS)


async def streamed():
    stream = await litellm.acompletion(MODEL, messages, tools=TOOLS, stream=True)
    return litellm.stream_chunk_builder([chunk async for chunk in stream])


async def turn(ask):
    messages.append({"role": "user", "content": QUESTION})
    while True:
        message = (await ask()).choices[0].message
        messages.append(message)
        if not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            result = read_file(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


print(run(turn(whole)))
print(run(turn(streamed)))
