"""How a recording is chosen, as a client in process sees it."""

import httpx2
import pytest

from tests.support.exchanges import MENDER, PATHS, request_for
from tests.support.recordings import CHAT, asking, flow_of, plain, saved
from tests.support.replies import reply
from tests.support.tools import TOOLS
from toolmend.mend.stages import End
from toolmend.proxy.recordings.in_process import offline_transport
from toolmend.proxy.recordings.match_rules import MatchRules
from toolmend.proxy.recordings.offline import OfflineModel
from toolmend.proxy.recordings.recording import Recording
from toolmend.wire.transcript import transcribe


@pytest.fixture
def client_of(tmp_path):
    def make(*flows, match="", ignore=()):
        model = OfflineModel([saved(tmp_path / "a.mitm", *flows)], MENDER, MatchRules.parse(match, ignore))
        return httpx2.Client(transport=offline_transport(model, MENDER), base_url="https://llm.example")

    return make


def said(client, request, path=CHAT):
    response = client.post(path, json=request)
    return transcribe(response.content)[0].text if response.is_success else response.json()["error"]["message"]


def answered(request, text):
    return flow_of(f"https://llm.example{CHAT}", request, answer=reply("openai-chat", [text]))


@pytest.mark.parametrize("protocol", PATHS)
def test_the_order_of_tools_does_not_matter(protocol, client_of):
    path = PATHS[protocol].format(model="m")
    client = client_of(flow_of(f"https://llm.example{path}", request_for(protocol), answer=reply(protocol, ["Hi."])))
    assert said(client, request_for(protocol, TOOLS[::-1]), path) == "Hi."
    assert "no recording" in said(client, request_for(protocol, TOOLS[1:]), path)


def test_ignored_text_and_numbers_may_differ_and_an_exact_match_wins(client_of):
    flows = [answered(asking(f"Read /tmp/{each} now") | {"took": 0.25}, each) for each in "ab"]
    client = client_of(*flows, ignore=[r"/tmp/\S+", r"\d+\.\d+"])
    assert [said(client, asking("Read /tmp/b now") | {"took": 0.25}) for _ in range(2)] == ["b", "b"]
    assert said(client, asking("Read /tmp/c now") | {"took": 1.5}) == "a"
    assert '+ "Read <ignored> later"' in said(client, asking("Read /tmp/c later") | {"took": 1.5})


def test_recordings_answer_in_order_until_they_are_used_up(client_of):
    client = client_of(plain("1", "one"), plain("2", "two"), plain("1", "three"), match="order")
    assert [said(client, asking("2")) for _ in range(3)] == ["one", "two", "three"]
    assert "the last of them, exchange 3 of a.mitm, has been used" in said(client, asking("2"))


@pytest.mark.parametrize("turn", [1, 2, 3])
def test_a_miss_shows_the_text_that_differs_in_its_own_turn_but_does_not_log_it(turn, client_of, caplog):
    def request(day, turn):
        later = [{"role": "user", "content": f"Step {each}"} for each in range(turn)]
        return {"messages": [{"role": "system", "content": f"It is {day}."}, *later]}

    client = client_of(*(answered(request("Monday", each), "Hi.") for each in (1, 2, 3)))
    assert said(client, request("Tuesday", turn)).partition(": ")[2].splitlines() == [
        f"the nearest one, exchange {turn} of a.mitm, differs at $.messages[0].content (- recorded, + now)",
        "@ $.messages[0].content",
        '- "It is Monday."',
        '+ "It is Tuesday."',
    ]
    assert ("differs at" in caplog.text, "Tuesday" in caplog.text) == (True, False)


def test_a_reply_that_broke_off_breaks_off_in_process(client_of):
    flow = plain("Cut.", "Just prose.")
    Recording.begin(flow.request.content).with_first(reply=[flow.response.content[:300]], ending=End.BROKEN).save(flow)
    with pytest.raises(httpx2.RemoteProtocolError):
        said(client_of(flow), asking("Cut."))


@pytest.mark.parametrize(
    ("match", "ignore", "cause"), [("ordered", [], "did you mean 'order'"), ("", ["("], r"'\(', is no regular")]
)
def test_a_bad_option_is_named(match, ignore, cause):
    with pytest.raises(ValueError, match=cause):
        MatchRules.parse(match, ignore)
