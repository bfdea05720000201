# mypy: ignore-errors
from asyncio import run

from task import QUESTION, read_file

# isort: split
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

import toolmend

model = ChatOpenAI(
    model="qwen3-coder",
    http_client=toolmend.http_client(),
    http_async_client=toolmend.async_http_client(),
)
agent = create_agent(model, tools=[read_file])


async def stream(messages):
    async for chunk, _ in agent.astream({"messages": messages}, stream_mode="messages"):
        print(chunk.text, end="")


history = agent.invoke({"messages": [("user", QUESTION)]})["messages"]
print(history[-1].text)
run(stream([*history, ("user", QUESTION)]))
