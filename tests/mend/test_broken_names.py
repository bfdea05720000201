"""A server's parser may leave arguments in a tool's name. They stay out of what is logged."""

import pytest

from tests.support.conversations import WRITE
from tests.support.exchanges import exchange, mended
from tests.support.replies import Native, reply

NAME = 'Bsh{"command": "private"}'


def logged(begun):
    return "\n".join([*(line for _, line in begun.report.lines()), *begun.report.warnings])


@pytest.mark.parametrize("arguments", ["{}", '{"a": '])
def test_in_a_reply(arguments):
    begun = exchange("openai-chat")
    mended(begun, reply("openai-chat", [Native(NAME, arguments)]))
    assert "Bsh..." in logged(begun)
    assert "private" not in logged(begun)


@pytest.mark.parametrize("host", ["llm.example", "api.moonshot.ai", "generativelanguage.googleapis.com"])
def test_in_the_history(host):
    turns = [("user", "Go."), ("calls", [("", NAME, '{"a": ')]), ("user", "Again.")]
    begun = exchange("openai-chat", host, **WRITE["openai-chat"](turns))
    assert "Bsh..." in logged(begun)
    assert "private" not in logged(begun)
