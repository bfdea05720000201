import json

import pytest
from click.testing import CliRunner
from mitmproxy import io
from mitmproxy.addons.savehar import SaveHar
from mitmproxy.test import tflow

from tests.support.replies import Native
from tests.support.reports import as_first_released, mended_flow, plain_flow, report_of
from tests.support.tools import READ_TEXT
from toolmend.cli.main import main

RIGHT, WRONG = Native("read_file", '{"path": "a"}'), Native("read_file", "{}")
LIFTED = report_of(READ_TEXT).to_json()


def invoke(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)])


def summary(*arguments):
    result = invoke("--json", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def lines(file, reports):
    file.write_text("".join(json.dumps(each) + "\n" for each in reports))
    return file


def saved(file, flows):
    if file.suffix == ".har":
        file.write_text(json.dumps(SaveHar().make_har(flows)))
        return file
    with file.open("wb") as stream:
        for flow in flows:
            io.FlowWriter(stream).add(flow)
    return file


def test_the_table(tmp_path):
    reports = [LIFTED, *(report_of(each).to_json() for each in (RIGHT, WRONG, WRONG))]
    reports.append(report_of("Hello.", model="big", host="api.openai.com").to_json())
    assert invoke(lines(tmp_path / "r", reports)).output.splitlines() == [
        "PROVIDER  MODEL  RULE    EXCHANGES  REPAIRS  CALLS  VALID BEFORE  VALID AFTER",
        "generic   m      (all)           4        1      4         25.0%        50.0%",
        "                 hermes          1        1      1          0.0%       100.0%",
        "openai    big    (all)           1        0      0             -            -",
        "total                            5        1      4         25.0%        50.0%",
        "",
        "COUNT  PROVIDER  MODEL  KIND    FAILURE",
        f"    2  generic   m      schema  {reports[2]['errors'][0].partition(': ')[2]}",
        "",
        "Exchanges: 1 with repairs, 2 with errors.",
    ]


@pytest.mark.parametrize(
    ("name", "make", "observed"),
    [("ours.mitm", mended_flow, 0), ("plain", plain_flow, 2), ("plain.har", plain_flow, 2)],
)
def test_flows_give_the_counts_that_their_reports_do(tmp_path, name, make, observed):
    flows = saved(tmp_path / name, [make(READ_TEXT, size=4), tflow.tflow(resp=True), make(WRONG)])
    wanted = summary(lines(tmp_path / "r.jsonl", [LIFTED, report_of(WRONG).to_json()]))
    got = summary(flows)
    assert got["total"] == wanted["total"] | {"observed_exchanges": observed}
    assert got["commonest_failures"] == wanted["commonest_failures"] != []


def test_a_folder_is_searched_and_no_file_counts_twice(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "notes.txt").write_text("not input")
    saved(tmp_path / "deep" / "a.mitm", [mended_flow(READ_TEXT)])
    file = lines(tmp_path / "b.JSONL", [LIFTED])
    assert summary(tmp_path)["total"]["calls"] == summary(tmp_path, file)["total"]["calls"] == 2


def test_reports_of_the_first_release_show_no_false_zeros(tmp_path):
    file = lines(tmp_path / "r", [as_first_released(LIFTED)])
    (row,) = summary(file)["models"]
    assert (row["model"], row["calls"], row["calls_valid_after"], row["share_valid_after"]) == (None, 1, None, None)
    assert "%" not in invoke(file).output and "too old to rate them: 1" in invoke(file).output


def test_one_failure_in_thousands_is_not_rounded_away(tmp_path):
    file = lines(tmp_path / "r", [LIFTED | {"reply_tool_call_count": 9000, "valid_calls_after": 8999}])
    assert "99.9%" in invoke(file).output


def test_a_byte_order_mark_crlf_and_blank_lines_change_nothing(tmp_path):
    (odd := tmp_path / "odd").write_bytes(b"\xef\xbb\xbf" + (json.dumps(LIFTED) + "\r\n\r\n").encode() * 2)
    assert summary(odd) == summary(lines(tmp_path / "r", [LIFTED] * 2))


def test_a_report_file_with_no_traffic_yet(tmp_path):
    result = invoke(lines(tmp_path / "r", []))
    assert (result.exit_code, result.output) == (0, "No exchanges.\n")


@pytest.mark.parametrize(
    "line",
    [
        json.dumps(LIFTED)[:-9],
        "[]",
        *(
            json.dumps(LIFTED | change)
            for change in (
                {"repairs": [1]},
                {"repairs": [{"rule": []}]},
                {"errors": [None]},
                {"model": 1},
                {"valid_calls_before": "1"},
                {"reply_tool_call_count": -1},
            )
        ),
    ],
    ids=range(8),
)
def test_a_damaged_line_is_named_and_the_others_count(tmp_path, line):
    (file := tmp_path / "r").write_text("\n".join([json.dumps(LIFTED), line, json.dumps(LIFTED)]))
    result = invoke("--json", file)
    assert (result.exit_code, result.stderr) == (2, f"Error: {file}: line 2 is not a report\n")
    assert json.loads(result.stdout)["total"]["exchanges"] == 2


def test_damaged_files_are_named_and_the_others_count(tmp_path):
    whole = saved(tmp_path / "whole.mitm", [flow := mended_flow(READ_TEXT)])
    (tmp_path / "cut.mitm").write_bytes(whole.read_bytes()[:-50])
    (tmp_path / "cut.har").write_text('{"log": {"entries": [')
    (tmp_path / "lost.jsonl").symlink_to(tmp_path / "nowhere")
    (tmp_path / "empty").mkdir()
    flow.metadata["toolmend"] = "?"
    saved(tmp_path / "odd.mitm", [flow])
    result = invoke("--json", tmp_path, tmp_path / "empty")
    named = [line.split(": ")[1] for line in result.stderr.splitlines()]
    assert named == [str(tmp_path / each) for each in ("cut.har", "cut.mitm", "lost.jsonl", "odd.mitm", "empty")]
    assert (result.exit_code, json.loads(result.stdout)["total"]["exchanges"]) == (2, 1)


def test_names_from_the_traffic_stay_text(tmp_path):
    report = report_of(Native("a\x1b[2J", "{"), model="m\x1b[31m\nx").to_json()
    output = invoke(lines(tmp_path / "r", [report])).output
    assert "\x1b" not in output and r"m\x1b[31m\nx" in output


@pytest.mark.parametrize("key", LIFTED)
def test_no_value_of_any_field_leads_to_a_traceback(key, tmp_path):
    values = [None, "x", -1, 10**400, 1.5, {}, [None], [{}], [{"rule": [], "kind": [], "message": 1}], [{}, {}]]
    result = invoke(lines(tmp_path / "a.jsonl", [LIFTED, *(LIFTED | {key: value} for value in values)]))
    assert result.exit_code == 0 or "a.jsonl: line " in result.stderr
