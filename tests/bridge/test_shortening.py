"""A request for a summary that does not fit the model's context is shortened and sent again."""

import json

import pytest

from tests.bridge.talk import CHAT, GEMINI, GO, MENDER, RESPONSES, ask
from toolmend.bridge.responses.compaction import NOTE
from toolmend.mend.commands import AskAgain, SendData, SendHead
from toolmend.mend.driver import Driver
from toolmend.mend.retry.attempts import SecondRequests

TRIGGER = {"type": "compaction_trigger"}
FULL = "This model's maximum context length is 4096 tokens. Please reduce the length of the messages."


def steps(*outputs):
    for number, output in enumerate(outputs):
        yield {"type": "function_call", "call_id": f"call_{number}", "name": "f", "arguments": "{}"}
        yield {"type": "function_call_output", "call_id": f"call_{number}", "output": output}


def answer(driver, status, document):
    commands = driver.head(status, {"content-type": "application/json", "content-length": "1"})
    return commands + driver.data(json.dumps(document).encode()) + driver.end()


def refuse(driver, message=FULL, status=400):
    return answer(driver, status, {"error": {"message": message}})


@pytest.mark.parametrize("upstream", [CHAT, GEMINI])
def test_the_longest_texts_go_first_and_the_users_stay(upstream):
    said = [{"role": "user", "content": "u" * 9000}, {"role": "assistant", "content": "m" * 2000}]
    driver = Driver(ask(RESPONSES, upstream, [*said, *steps("a" * 500, "b" * 5000, "ok"), TRIGGER]))
    for left in ("uma", "ua", "u"):
        (again,) = refuse(driver)
        assert "".join(each for each in "umab" if each.encode() * 500 in again.body) == left
        assert NOTE.encode() in again.body
        assert b'"ok"' in again.body
    head, data = refuse(driver)
    assert head.status == 400
    assert b"context_length_exceeded" in data.data


def test_the_client_gets_the_summary_and_the_report_has_both_attempts():
    crossing = ask(RESPONSES, CHAT, [GO, *steps("a" * 500), TRIGGER], stream=False, metadata={"a": "b"})
    driver = Driver(crossing)
    refuse(driver)
    choice = {"message": {"role": "assistant", "content": "We built it."}, "finish_reason": "stop"}
    head, data = answer(driver, 200, {"choices": [choice]})
    assert head.status == 200
    assert [each["type"] for each in json.loads(data.data)["output"]] == ["compaction"]
    assert [(each.cause, each.status) for each in crossing.report.attempts] == [("", 400), ("refit", 200)]
    assert [each.rule for each in crossing.report.repairs].count("refit") == 1
    assert crossing.report.warnings.count("not translated: metadata") == 1


@pytest.mark.parametrize("refits", [0, 2, 5])
def test_it_counts_as_a_refit(refits):
    mender = MENDER.anew().allowing(SecondRequests(refits=refits))
    driver = Driver(ask(RESPONSES, CHAT, [GO, *steps(*["a" * 200] * 100), TRIGGER], mender=mender))
    for _ in range(refits):
        assert [type(each) for each in refuse(driver)] == [AskAgain]
    assert [type(each) for each in refuse(driver)] == [SendHead, SendData]


@pytest.mark.parametrize(
    ("last", "message", "status"), [(GO, FULL, 400), (TRIGGER, "Wrong API key.", 400), (TRIGGER, FULL, 429)]
)
def test_nothing_else_is_shortened(last, message, status):
    head, _ = refuse(Driver(ask(RESPONSES, CHAT, [GO, *steps("a" * 500), last])), message, status)
    assert head.status == status
