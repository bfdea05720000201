"""The guides name every option of the addon, and only flags that exist."""

import re

import click
import pytest

from tests.support.manual import blocks, page
from toolmend.cli.main import main
from toolmend.proxy.settings import LIST_OPTIONS, OPTIONS


def test_the_table_of_the_addons_options_is_complete():
    assert set(re.findall(r"`(toolmend_\w+)=", page("proxy.md"))) == {*OPTIONS, *LIST_OPTIONS}


@pytest.mark.parametrize("name", ["run", "gateway", "server", "transparent", "flows"])
def test_the_example_commands_use_flags_that_exist(name):
    examples = re.findall(r"\btoolmend (\w.*)", "".join(blocks(f"{name}.md", "sh")))
    assert examples
    for example in examples:
        words = re.split(r" -- | #", example)[0].split()
        command = main
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= flags, example
