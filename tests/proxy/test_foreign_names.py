"""Names of tools and models come from outside, and stay names in the log and in /metrics."""

import pytest

from toolmend.proxy.reporting.metrics import metrics_page
from toolmend.report import Report, tool_name
from toolmend.tally import Tally


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("mcp__a.b-c", "mcp__a.b-c"),
        ('Bash{"command": "private"}', "Bash..."),
        ("Bash<arg_key>command</arg_key>", "Bash..."),
        ("Read /private", "Read..."),
        ("a" * 70, "a" * 64 + "..."),
    ],
)
def test_a_tool_name_ends_where_a_name_would(written, shown):
    report = Report()
    report.unparsed("reply", written, "{", "cut off")
    assert tool_name(written) == shown
    assert f"the arguments of {shown} could" in report.lines()[0][1]


def test_no_control_character_reaches_the_metrics():
    tally = Tally()
    for model in ("m\x1b[2J\r\0\x9b\u2028", "m\\x1b[2J\\r\\x00\\x9b\\u2028"):
        tally.add(Report("generic", model=model).to_json())
    lines = metrics_page(tally).text.split("\n")
    assert all(line.isprintable() for line in lines)
    assert [line[-3:] for line in lines if line.startswith("toolmend_exchanges_total")] == ["2.0"]
