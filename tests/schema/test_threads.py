"""A cached checker serves several threads at once."""

import sys
from concurrent.futures import ThreadPoolExecutor

from toolmend.schema.validate import check, compiled


def test_threads_share_a_checker_but_not_its_budget(monkeypatch):
    monkeypatch.setattr(compiled, "_MOST_TESTS", 2)
    monkeypatch.setattr(check, "_MOST_REFERENCES", 210)
    item = {"properties": {name: {"type": "integer"} for name in "abc"}}
    checker = check.Checker({"items": {"$ref": "#/$defs/item"}, "$defs": {"item": item}})
    wrong_at_the_end = [*({"a": at} for at in range(200)), {"a": "x"}]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            verdicts = set(pool.map(checker.accepts, [wrong_at_the_end] * 100))
    finally:
        sys.setswitchinterval(interval)
    assert verdicts == {False}
