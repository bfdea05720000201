"""docs/guides/frameworks.md quotes what `python -m agents.frameworks` runs."""

from string import Template

from agents.frameworks.catalog import FRAMEWORKS, PROGRAMS
from agents.frameworks.next_day import PROJECT
from tests.support.manual import blocks

PAGE = "frameworks.md"


def test_each_set_up_is_in_a_program_and_each_program_has_one():
    programs = [(PROGRAMS / each.program).read_text() for each in FRAMEWORKS.values()]
    set_ups = blocks(PAGE, "(?:python|js)")
    assert [each for each in set_ups if not any(each in program for program in programs)] == []
    # The page describes this variant in a sentence.
    programs = [each.replace("= openai(", "= openai.chat(") for each in programs]
    assert [program for program in programs if not any(each in program for each in set_ups)] == []


def test_the_commands_are_the_launchers():
    launchers = {Template(each.launcher).substitute(url="http://localhost:8000") for each in FRAMEWORKS.values()}
    commands = {each for each in blocks(PAGE, "sh") if each.startswith("toolmend")}
    assert commands == {f"{each} node agent.mjs\n" for each in launchers if each}


def test_the_pytest_settings_are_the_projects():
    assert set((PROJECT / "pytest.ini").read_text().splitlines()) <= set(blocks("flows.md", "ini")[0].splitlines())
