"""The scoring of tool loops, with scripted replies."""

import json

import pytest

from bench.real_model import ALL, COMPLETED, DATA, FIRST, NO_CALL, loop, scores, with_own_parser

TASK = DATA["tasks"][2]
RIGHT = '<tool_call>{"arguments": {"order_id": 4417.0}, "name": "order_status"}</tool_call>'


def scored(task, texts):
    replies = iter(texts)
    return scores(task, loop(with_own_parser(lambda request: {"content": next(replies)}, {}), "m", task))


@pytest.mark.parametrize(
    ("texts", "columns"),
    [
        ([RIGHT, "In Leeds."], [FIRST, ALL, COMPLETED]),
        ([RIGHT, "In York."], [FIRST, ALL]),
        ([RIGHT, RIGHT, "In Leeds."], [FIRST]),
        ([RIGHT.replace("4417.0", '"4417"'), "In Leeds."], []),
        (["<tool_call>{</tool_call> In Leeds."], []),
    ],
)
def test_a_task_that_needs_a_call(texts, columns):
    assert scored(TASK, texts) == columns


def test_a_task_that_needs_none():
    task = {"ask": "Capital?", "calls": [], "answer": ["Paris"]}
    assert [scored(task, texts) for texts in (["Paris"], ["Rome"], [RIGHT, "Paris"])] == [[NO_CALL], [], []]


def test_no_tuning_task_is_reported():
    tuning, reported = (
        {json.dumps(each) for task in DATA[kind] for each in (task["ask"], *task["calls"])}
        for kind in ("tuning", "tasks")
    )
    assert not tuning & reported
