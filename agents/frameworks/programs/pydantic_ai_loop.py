# mypy: ignore-errors
from task import QUESTION, read_file

# isort: split
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import toolmend

provider = OpenAIProvider(http_client=toolmend.async_http_client())
agent = Agent(OpenAIChatModel("qwen3-coder", provider=provider), tools=[read_file])


async def drain(context, events):
    async for _ in events:
        pass


first = agent.run_sync(QUESTION)
print(first.output)
print(agent.run_sync(QUESTION, message_history=first.all_messages(), event_stream_handler=drain).output)
