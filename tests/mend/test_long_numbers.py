"""No digit of a request is lost."""

import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.conversations import WRITE
from tests.support.exchanges import MENDER, exchange, mended, request_for
from tests.support.replies import Native, reply
from tests.support.tools import tool
from toolmend import jsonio

HUGE = 10**20 + 1
PADDING = "word " * 1000
numbers = st.from_regex(r"-?[1-9][0-9]{0,24}(\.[0-9]{1,24})?(e-?[0-9])?", fullmatch=True)


@given(st.lists(numbers, min_size=1, max_size=3), st.integers(0, 7), st.sampled_from(["", " ", "\n"]), st.booleans())
def test_a_long_number_is_seen_at_any_place_in_a_large_body(written, shift, space, bare):
    listed = written[0] if bare else f'[["{PADDING}"],{",".join(each + space for each in written)}]'
    body = f"{' ' * (len(PADDING) + shift)}{listed}".encode()
    assert json.loads(jsonio.dumps(jsonio.loads(body)), parse_float=Decimal) == json.loads(body, parse_float=Decimal)


def test_digits_in_a_string_do_not_count_until_there_are_too_many_to_look_at():
    def body(count):
        return json.dumps([PADDING, "at 1712345678.1234567 took .................... " * count]).encode()

    assert (jsonio.may_round(body(100)), jsonio.may_round(body(1000))) == (False, True)


@pytest.mark.parametrize("padding", ["", PADDING], ids=["small", "large"])
def test_a_repaired_request_keeps_every_digit_and_is_reported_once(padding):
    request = request_for("openai-chat") | WRITE["openai-chat"]([("user", padding), ("calls", [("a", "Bash", {})])])
    numbers = f'"seed":{HUGE},"top_p":0.10000000000000000001}}'
    begun = MENDER.exchange("https://llm.example/v1/chat/completions", f"{json.dumps(request)[:-1]},{numbers}".encode())
    assert begun.request.endswith(numbers.encode())
    assert [each.rule for each in begun.report.repairs] == ["answer_calls"]


@pytest.mark.parametrize(("given", "valid"), [(HUGE, True), (HUGE - 1, False)])
def test_a_call_is_checked_against_every_digit_of_its_schema(given, valid):
    begun = exchange("openai-chat", tools=[tool("pick", id={"enum": [HUGE]})])
    mended(begun, reply("openai-chat", [Native("pick", json.dumps({"id": given}))]))
    assert begun.report.valid == valid


def test_a_quoted_call_is_known_by_every_digit():
    quoted = {"name": "Bash", "arguments": {"command": "ls", "timeout": HUGE}}
    begun = exchange("gemini", **WRITE["gemini"]([("calls", [("a", "Bash", {})]), ("result", "a", "Bash", quoted)]))
    assert b"functionCall" not in mended(begun, reply("gemini", [f"<tool_call>{json.dumps(quoted)}</tool_call>"]))
    assert "stands in a tool result" in begun.report.warnings[0]
