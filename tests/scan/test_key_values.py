"""Attributes and fields on a line, in the two dialect files of the tutorial."""

import pytest

from tests.support.manual import blocks
from tests.support.scanning import scan_every_way
from tests.support.tools import LS, TOOLS, call
from toolmend import Mender
from toolmend.calls import Ending


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    (folder / "dialects").mkdir()
    for name, content in zip(("attributes", "fields"), blocks("add-a-dialect.md", "yaml")[1:], strict=True):
        (folder / "dialects" / f"{name}.yaml").write_text(content)
    chosen = Mender(folder).provider_for("localhost").rules()
    return {"known": chosen.known, "dialects": chosen.dialects}


@pytest.mark.parametrize(
    ("text", "calls", "rest"),
    [
        ('Now.\n<tool name="Bash" command="ls"/>\nDone.', [LS], "Now.\n\nDone."),
        (
            '<tool name="Bash"\n  command=\'a &amp;&amp; echo "/>"\' timeout=5 />',
            [call("Bash", command='a && echo "/>"', timeout=5)],
            "",
        ),
        ('<tool name="get_time"/><tool name="Bash" command="ls"/>', [call("get_time"), LS], ""),
        (
            "TOOL: Bash | command=ls | wc -l | timeout = 5\nDone.",
            [call("Bash", command="ls | wc -l", timeout=5)],
            "\nDone.",
        ),
        ("Now.\nTOOL: get_time\nTOOL: Bash | command=ls", [call("get_time"), LS], "Now.\n"),
    ],
)
def test_calls_are_lifted(rules, text, calls, rest):
    scanned = scan_every_way(text, **rules)
    assert (scanned.calls, scanned.text) == (calls, rest)


@pytest.mark.parametrize(
    "text",
    [
        'Write <tool name="Bash" command="ls"/> for that.',
        '<tool name="Bash" command="ls',
        '<tool name="Bash" command="ls" command="rm"/>',
        '<tool name="Bash" command="echo \\"a\\" b"/>',
        "TOOL: Bash is what lists files",
        "TOOL: Bash | command=",
        "TOOL: Bash | command=env | x=1 sh",
    ],
)
def test_the_doubtful_stay_text(rules, text):
    assert scan_every_way(text, **rules).text == text


def test_a_line_that_the_token_limit_cut_stays_text(rules):
    assert scan_every_way("TOOL: Bash | command=rm -r /", ending=Ending.CUT, **rules).calls == []


@pytest.mark.parametrize(
    ("text", "warned"),
    [
        ('<tool name="Bash" command="ls"/>', True),
        ("TOOL: Bash | command=ls", True),
        ("Use <b>Bash</b> to run a command.", False),
        ('```\n<tool name="Bash" command="ls"/>\n```\nSo.', False),
    ],
)
def test_without_the_files_a_warning_points_to_the_tutorial(text, warned):
    assert any("add-a-dialect" in each for each in Mender().text(text, TOOLS).report.errors) == warned
