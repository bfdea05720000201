import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.exchanges import MENDER, body_of, exchange
from tests.support.manual import page
from tests.support.replies import Native, reply
from tests.support.reports import as_first_released, report_of
from tests.support.tools import READ_TEXT
from toolmend.calls import LimitExceeded
from toolmend.report import Kind, Report
from toolmend.tally import OTHER, Counts, Tally, failures_in

RIGHT, MENDABLE, WRONG = (Native("read_file", each) for each in ('{"path": "a"}', "{'path': 'a'}", "{}"))


def tally_of(reports, **limits):
    tally = Tally(**limits)
    for each in reports:
        tally.add(each.to_json() if isinstance(each, Report) else each)
    return tally


def test_calls_are_rated_before_and_after():
    tally = tally_of(report_of(each) for each in ("Hello.", RIGHT, MENDABLE, WRONG, READ_TEXT))
    assert tally.total() == Counts(
        exchanges=5, mended=2, failed=1, repairs=2, calls=4, rated_calls=4, valid_before=1, valid_after=3
    )
    group = tally.groups["generic", "m"]
    assert {rule: (each.calls, each.valid_after) for rule, each in group.rules.items()} == {
        "mend_calls": (1, 1),
        "hermes": (1, 1),
    }
    assert group.failures == {"schema": 1}


def test_old_reports_do_not_lower_the_shares():
    total = tally_of([report_of(RIGHT), as_first_released(report_of(RIGHT).to_json())]).total()
    assert (total.calls, total.share(total.valid_before)) == (2, 1)


def test_a_reply_that_never_finished_has_no_more_valid_calls_than_calls():
    assert tally_of([Report(valid_calls_before=1, valid_calls_after=2)]).total().share(2) == 1


@given(st.lists(st.tuples(st.sampled_from("pq"), st.text(max_size=2)), max_size=30))
def test_the_models_are_bounded_and_no_exchange_is_lost(keys):
    tally = tally_of([Report(provider, model=model) for provider, model in keys], most_models=3)
    assert len([model for _, model in tally.groups if model != OTHER]) <= 3
    assert tally.total().exchanges == len(keys)


def broken_off():
    begun = exchange("openai-chat")
    begun.mend_reply(body_of(reply("openai-chat", ["Hello there."], 2))[:500].rpartition(b"data:")[0])
    return begun.report


def refused(status, message, headers):
    begun = exchange("openai-chat")
    begun.mend_error(status, headers, json.dumps({"error": {"message": message}}).encode())
    return begun.report


def raised(error):
    try:
        raise error
    except Exception as caught:
        report = Report()
        report.failed("the reply passed unrepaired", caught)
        return report


@pytest.mark.parametrize(
    ("kind", "make"),
    [
        ("schema", lambda: report_of(WRONG)),
        ("schema", lambda: report_of('<tool_call>{"name": "read_file", "arguments": {}}</tool_call>')),
        ("unreadable_arguments", lambda: report_of(Native("read_file", '{"path": "a'))),
        ("unknown_tool", lambda: report_of(Native("nothing", "{}"))),
        ("not_lifted", lambda: report_of(READ_TEXT.replace("read_file", "nothing"))),
        ("unreadable_body", lambda: MENDER.exchange("//h/v1/chat/completions", b"{").report),
        ("refused", lambda: refused(400, "m does not support tools", {})),
        ("refused", lambda: refused(400, "Invalid schema for function 'read_file': 'oneOf' is not permitted", {})),
        ("oauth", lambda: refused(403, "No.", {"www-authenticate": 'Bearer error="insufficient_scope"'})),
        ("broken_off", broken_off),
        ("limit", lambda: raised(LimitExceeded("limits.depth: too deep"))),
        ("fault", lambda: raised(KeyError())),
    ],
)
def test_each_kind_of_failure_is_told_apart(kind, make):
    assert [each for each, _ in failures_in(make().to_json())] == [kind]


def test_a_report_of_an_earlier_release_has_no_kinds():
    old = report_of(WRONG).to_json()
    del old["problems"]
    assert list(failures_in(old)) == [(OTHER, old["errors"][0])]


def test_the_same_failure_reads_the_same_wherever_it_stood():
    cut = [Native("read_file", '{"path": "a'), Native("read_file", '{"path": "longer', "call_2")]
    first, second = failures_in(report_of(*cut).to_json())
    assert first == second


def test_the_manual_lists_every_kind():
    table = page("report.md").partition("| Kind |")[2].partition("\n\n")[0]
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == set(Kind)
