# mypy: ignore-errors
from datetime import date
from pathlib import Path

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI


def read_file(path: str) -> str:
    """Read a text file."""
    return Path(path).read_text()


def test_agent(toolmend_client):
    model = ChatOpenAI(model="qwen3-coder", http_client=toolmend_client)
    agent = create_agent(model, tools=[read_file], system_prompt=f"Today is {date.today()}.")
    result = agent.invoke({"messages": [("user", "What does token.txt say?")]})
    *_, tool_result, answer = result["messages"]
    assert tool_result.text == read_file("token.txt")
    assert answer.text == "That is all."
