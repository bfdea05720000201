"""What `toolmend run` says at its end of the calls that it could not save."""

import json
import sys
import time

import pytest

from tests.support.commands import toolmend
from tests.support.conversations import chat
from tests.support.exchanges import PATHS, request_for
from tests.support.replies import Native, reply
from tests.support.tools import READ_TEXT
from tests.support.upstream import Upstream
from toolmend.proxy.reporting.counters import FailureCounter
from toolmend.report import Kind, Report

ASKING = "import sys, urllib.request as u\nfor body in sys.argv[2:]: u.urlopen(sys.argv[1], body.encode()).read()"
LOOP = [
    turn
    for at in range(4)
    for turn in [("calls", [(f"c{at}", "get_time", {})]), ("result", f"c{at}", "get_time", "noon")]
]
SLOW = 0.1
# model: (the fields of its request, its reply)
CASES = {
    "shows": ({}, f"Call `{READ_TEXT}` to read it."),
    "declines": ({"tool_choice": "required"}, "No."),
    "loops": (chat([("user", "Go."), *LOOP]), Native("get_time", "{}")),
    "slow": ({}, Native("read_file", "{}")),
}


def answer(request):
    model = request.json["model"]
    time.sleep(SLOW * (model == "slow"))
    return reply("openai-chat", [CASES[model][1]])


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("summary")
    bodies = [json.dumps(request_for("openai-chat", model=model) | fields) for model, (fields, _) in CASES.items()]
    with Upstream() as upstream:
        upstream.answer = answer
        command = [sys.executable, "-c", ASKING, upstream.url + PATHS["openai-chat"], *bodies]
        ended = toolmend("run", "--report", folder / "report", "--record", folder / "run.yaml", "--", *command)
    assert ended.returncode == 0, ended.stderr
    return ended.stderr, folder


@pytest.mark.parametrize("kind", ["not_lifted", "no_call", "loop", "schema"])
def test_each_failure_is_listed_once_under_its_kind(ran, kind):
    assert ran[0].count(f"       1  {kind}: ") == 1


def test_it_counts_warnings_and_leads_to_the_turns(ran):
    head, *_, last = ran[0].splitlines()
    assert head.endswith("2 with errors, 4 with warnings")
    assert last == f"  To see each turn: toolmend turns {ran[1] / 'run.yaml'}"


def test_a_duration_covers_every_attempt_and_stays_out_of_the_recording(ran):
    slow = json.loads((ran[1] / "report").read_text().splitlines()[-1])
    assert len(slow["attempts"]) == 2 and 2 * SLOW <= slow["duration_seconds"] < 60
    assert "duration" not in (ran[1] / "run.yaml").read_text()


def test_a_flood_of_one_kind_hides_no_other():
    counter = FailureCounter()
    for number in range(3000):
        report = Report("p")
        report.warn("it lost a keyword", Kind.DECLARATION, f"tool {number // 2}")
        counter.add(report)
    report.warn("the model repeats itself", Kind.LOOP)
    counter.add(report)
    lines = [" ".join(line.split()) for line in counter.lines("warning")]
    assert lines[0] == "2 declaration: tool 0: it lost a keyword (p)"
    assert lines[5:] == ["and over 995 more", "1 loop: the model repeats itself (p)"]
