"""Files that earlier releases wrote open whole. Commit 2046bce wrote released/three-turns.*; never update them."""

import json
import re
from pathlib import Path

import pytest

from tests.proxy.test_readable import parsed, run
from tests.proxy.test_repeats import requests_of
from tests.support.flow_files import read_flows

FOLDER = Path(__file__).with_name("released")
RECORDINGS = ["three-turns.yaml", "three-turns.mitm", "three-turns.har"]


def test_each_exchange_replays_the_same():
    result = run("replay", FOLDER)
    assert result.exit_code == 0, result.output
    assert [result.stdout.count(f"{name}: ") for name in RECORDINGS] == [3, 3, 3]


@pytest.mark.parametrize("name", RECORDINGS)
def test_each_format_gives_the_same_requests_and_keeps_them_when_shown(name):
    requests = requests_of(read_flows(FOLDER / name)[1:])
    assert [len(attempts) for attempts, _ in requests] == [1, 2, 1]
    texts = [each.get("content") for each in json.loads(requests[-1][1])["messages"] if each["role"] != "assistant"]
    assert texts == ["$same", "See\n\tb.txt\n", "-5 °C\nsnow\n"]
    assert requests == requests_of(read_flows(FOLDER / "three-turns.mitm")[1:])
    assert requests == requests_of(parsed(run("show", FOLDER / name).stdout).flows[1:])


@pytest.mark.parametrize("name", [*RECORDINGS, "three-turns.jsonl"])
def test_the_reports_are_all_counted(name):
    assert re.search(r"vllm +m +\(all\) +3 +2 +2 ", run("report", FOLDER / name).stdout)
