"""docs/guides/prompt.md says what the code does."""

import json

from tests.support.conversations import WRITE
from tests.support.exchanges import exchange
from tests.support.manual import blocks, page
from tests.support.scanning import BOOK
from toolmend import Mender

PAGE = page("prompt.md")


def test_the_messages_are_those_sent():
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}}
    tools = [{"name": "weather", "description": "Get the weather.", "parameters": parameters}]
    turns = [
        ("user", "Is it cold in Oslo?"),
        ("calls", [("c", "weather", {"city": "Oslo"})]),
        ("result", "c", "", "7 C"),
    ]
    begun = exchange("openai-chat", mender=Mender(provider="prompt"), tools=tools, **WRITE["openai-chat"](turns))
    shown = "".join(f"{each['role'].upper()}\n{each['content']}\n" for each in json.loads(begun.request)["messages"])
    assert blocks("prompt.md", "text")[0] == shown


def test_the_rule_file_picks_its_models(tmp_path):
    (tmp_path / "ollama.yaml").write_text(blocks("prompt.md", "yaml")[0])
    rules = Mender(tmp_path).book.provider("ollama").rules
    assert [rules(model).tools_by_prompt for model in ("smollm2:1.7b", "gemma3:4b", "qwen3")] == [True, True, False]


def test_the_list_of_dialects_is_complete():
    listed = " ".join(PAGE.partition("These can be taught: ")[2].partition(". ")[0].split())
    assert listed == ", ".join(f"`{name}`" for name, each in BOOK.dialects.items() if each.writing)
