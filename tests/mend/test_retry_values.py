"""A retry mends a call's form. Its values are the model's and the application's business."""

import json

import pytest

from tests.support.exchanges import PATHS, request_for
from tests.support.replies import Native, reply
from tests.support.second_requests import talk
from toolmend.report import Kind
from toolmend.wire.transcript import transcribe

CHAT = "openai-chat"
PROPERTIES = {
    "to": {"type": "string", "maxLength": 12},
    "amount": {"type": "integer", "maximum": 1000},
    "currency": {"enum": ["USD", "EUR"]},
    "tip": {"anyOf": [{"type": "integer", "maximum": 10}, {"type": "null"}]},
    "tags": {"type": "array", "items": {"type": "string"}, "maxItems": 1},
    "dry_run": {"type": "boolean"},
}
PAY = {"name": "pay", "parameters": {"type": "object", "properties": PROPERTIES, "required": ["to", "amount"]}}
ANA = {"to": "Ana", "amount": 500}


def paying(*arguments, name="pay"):
    """Each attempt's arguments are an object, or the text that the model wrote."""
    written = [each if isinstance(each, str) else json.dumps(each) for each in arguments]
    answers = [reply(CHAT, [Native(name if at == 0 else "pay", each)]) for at, each in enumerate(written)]
    return talk(PATHS[CHAT], json.dumps(request_for(CHAT, [PAY])), answers)


def arguments_in(outcome):
    return transcribe(outcome.body)[0].calls[0].arguments


@pytest.mark.parametrize(
    "refused", [{"amount": 5000}, {"currency": "JPY"}, {"to": "Ana Maria de Souza"}, {"tip": 50}, {"tags": ["a", "b"]}]
)
def test_a_refused_value_reaches_the_application_and_the_report(refused):
    outcome = paying(ANA | refused, ANA)
    assert (len(outcome.requests), json.loads(arguments_in(outcome))) == (1, ANA | refused)
    assert outcome.report.has_error(Kind.SCHEMA)


MENDED = {
    "a wrapped value": ({"to": {"type": "string", "value": "Ana"}, "amount": 500}, ANA),
    "a lost comma": ('{"to": "Ana" "amount": 500}', ANA),
    "escapes": ('{"to": "A\\"\\u00e9\\ud83d\\ude00" "amount": 500}', {"to": 'A"é😀', "amount": 500}),
    "a missing value": ({"to": "Ana"}, ANA),
    "a null": ({"to": "Ana", "amount": None}, ANA),
    "a value under another key": ({"payee": "Ana", "amount": 500}, ANA),
}
CHANGED = {
    "a number is made up": ({"to": "Ana", "amount": "lots"}, ANA),
    "one of several is chosen": ({"to": ["Ana", "Ben"], "amount": 500}, ANA),
    "a part of a number": ({"to": "Ana", "amount": "500,000 or so"}, ANA),
    "a part of a string": ('{"to": "Ana/Ben" "amount": 500}', ANA),
    "a shorter number": ('{"to": "Ana" "amount": 5000}', ANA),
    "a bound is met beside a shape": ({"to": {"name": "Ana"}, "amount": 5000}, ANA),
    "a bound is met beside a missing value": ({"amount": 5000}, ANA),
    "a malformed parameter is dropped": (ANA | {"dry_run": "if you can"}, ANA),
    "a parameter of an unreadable call is dropped": ('{"to": "Ana" "amount": 500, "dry_run": true}', ANA),
    "a value under another key is replaced": ({"payee": "Ben", "amount": 500}, ANA),
}


@pytest.mark.parametrize("scene", [*MENDED, *CHANGED])
def test_only_a_call_with_the_same_values_takes_the_place_of_the_first(scene):
    first, second = (MENDED | CHANGED)[scene]
    outcome = paying(first, second)
    assert len(outcome.requests) == 2
    assert outcome.report.valid is (scene in MENDED)
    assert (arguments_in(outcome) == json.dumps(second, separators=(",", ":"), ensure_ascii=False)) is (scene in MENDED)


@pytest.mark.parametrize(("amount", "helps"), [(500, True), (5000, False)])
def test_a_call_to_an_unknown_tool_keeps_its_values(amount, helps):
    assert paying(ANA | {"amount": amount}, ANA, name="transfer").report.valid is helps


def test_the_constraint_demands_a_shape_and_no_bound():
    meant = ANA | {"amount": 5000}
    outcome = paying(meant | {"to": {"name": "Ana"}}, meant)
    constraint = json.dumps(outcome.requests[1]["response_format"])
    assert ("integer" in constraint, "maximum" in constraint, "USD" in constraint) == (True, False, False)
    assert json.loads(arguments_in(outcome)) == meant
    assert outcome.report.errors == ["reply: pay at $.amount: breaks maximum: 1000"]


@pytest.mark.parametrize("first", [{"to": "Ana"}, {"to": "Ana", "amount": None}])
def test_a_missing_value_is_not_forced(first):
    assert "response_format" not in paying(first, ANA).requests[1]


def test_the_report_shows_the_call_before_and_after():
    repair = paying({"to": "Ana"}, ANA).report.repairs[-1]
    assert repair.before == [{"name": "pay", "arguments": '{"to":"Ana"}'}]
    assert repair.after == [{"name": "pay", "arguments": '{"to":"Ana","amount":500}'}]
