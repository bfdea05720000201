"""docs/frameworks.md quotes what `python -m agents.frameworks` runs."""

import re
from pathlib import Path
from string import Template

from agents.frameworks.catalog import FRAMEWORKS, PROGRAMS
from agents.frameworks.next_day import PROJECT

PAGE = (Path(__file__).parents[1] / "docs" / "frameworks.md").read_text()


def blocks(*languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.M | re.S)
    return [text for language, text in found if language in languages]


def test_each_set_up_is_in_a_program_and_each_program_has_one():
    programs = [(PROGRAMS / each.program).read_text() for each in FRAMEWORKS.values()]
    set_ups = blocks("python", "js")
    assert [each for each in set_ups if not any(each in program for program in programs)] == []
    # The page describes this variant in a sentence.
    programs = [each.replace("= openai(", "= openai.chat(") for each in programs]
    assert [program for program in programs if not any(each in program for each in set_ups)] == []


def test_the_commands_are_the_launchers():
    launchers = {Template(each.launcher).substitute(url="http://localhost:8000") for each in FRAMEWORKS.values()}
    commands = {each for each in blocks("sh") if each.startswith("toolmend")}
    assert commands == {f"{each} node agent.mjs\n" for each in launchers if each}


def test_the_pytest_settings_are_the_projects():
    assert blocks("ini") == [(PROJECT / "pytest.ini").read_text()]
