"""A rule moves `<think>` text into each protocol's reasoning field, as its official SDK sees it."""

import json
from contextlib import ExitStack

import pytest

from tests.conftest import reverse, started
from tests.support.exchanges import PATHS, body_of, mended, request_for
from tests.support.replies import Native, reply
from tests.support.sdks import ASK
from tests.support.tools import LS, LS_TEXT
from toolmend import Mender

CASES = {
    "an answer": (["\n<think>Is 1 </ 2?</think>\n\nIt is."], "Is 1 </ 2?", "It is.", []),
    "a call as text": ([f"<think>Hm.</think>\n{LS_TEXT}"], "Hm.", "", [LS]),
    "a structured call": (["<think>Hm.</think>", Native("Bash", '{"command": "ls"}')], "Hm.", "", [LS]),
    "text and a structured call": (["<think>Hm.</think>So.", Native("Bash", '{"command": "ls"}')], "Hm.", "So.", [LS]),
    "no closer": (["<think>Hm. </thi"], "Hm. </thi", "", []),
    "only a start of the tag": (["<thi"], "", "<thi", []),
}


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    (folder / "generic.yaml").write_text("version: 1\nextends: generic\nresponse: {reasoning_field: true}")
    return folder


@pytest.fixture(scope="module")
def moving(rules, upstream, tmp_path_factory):
    with ExitStack() as stack:
        yield started(stack, tmp_path_factory.mktemp("proxy"), [*reverse(upstream), "--set", f"toolmend_rules={rules}"])


@pytest.mark.parametrize("size", [0, 3], ids=["whole", "streamed"])
@pytest.mark.parametrize("protocol", ASK)
def test_the_sdk_sees_reasoning_apart_from_the_answer(moving, upstream, protocol, size):
    for name, (parts, thought, text, calls) in CASES.items():
        upstream.answer = reply(protocol, parts, size)
        unsigned = {"signed": False} if protocol == "anthropic" else {}
        seen = ASK[protocol](moving.url, bool(size), **unsigned)
        assert (seen.thought, seen.text, seen.calls) == (thought, text, calls), name


@pytest.mark.parametrize("size", [0, 3], ids=["whole", "streamed"])
@pytest.mark.parametrize("protocol", PATHS)
def test_it_needs_no_tools_is_reported_and_leaves_other_replies_alone(rules, protocol, size):
    def through(text, mender):
        request = request_for(protocol, [], "m") | {"stream": bool(size)}
        del request["tools"]
        begun = mender.exchange(f"https://llm.example{PATHS[protocol].format(model='m')}", json.dumps(request))
        answer = reply(protocol, [text], size)
        return mended(begun, answer) != body_of(answer), [each.rule for each in begun.report.repairs]

    assert through("<think>Hm.</think>So.", Mender(rules)) == (True, ["reasoning_field"])
    assert through("The <think> tag.", Mender(rules)) == (False, [])
    assert through("<think>Hm.</think>So.", Mender()) == (False, [])
