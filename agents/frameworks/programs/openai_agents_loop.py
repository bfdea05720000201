# mypy: ignore-errors
from asyncio import run

from task import QUESTION, read_file

# isort: off
from agents import Agent, Runner, function_tool, set_default_openai_client
from openai import AsyncOpenAI

import toolmend

set_default_openai_client(AsyncOpenAI(http_client=toolmend.async_http_client()))
agent = Agent(name="reader", model="qwen3-coder", tools=[function_tool(read_file)])


async def converse():
    first = await Runner.run(agent, QUESTION)
    print(first.final_output)
    second = Runner.run_streamed(agent, [*first.to_input_list(), {"role": "user", "content": QUESTION}])
    async for _ in second.stream_events():
        pass
    print(second.final_output)


run(converse())
