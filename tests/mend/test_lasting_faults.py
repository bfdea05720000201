"""A fault in writing frames that does not go away."""

import json

import pytest

from tests.support.exchanges import PATHS, body_of, exchange, request_for
from tests.support.replies import reply
from tests.support.second_requests import talk
from tests.support.tools import READ_TEXT
from toolmend.wire.framing import Framer

CHAT = "openai-chat"


def break_rendering(monkeypatch, after):
    render = Framer.render
    left = iter(range(after))

    def failing(self, frame):
        if next(left, None) is None:
            raise RuntimeError("broken")
        return render(self, frame)

    monkeypatch.setattr(Framer, "render", failing)


@pytest.mark.parametrize("retries", [0, 1])
@pytest.mark.parametrize("protocol", PATHS)
def test_a_reply_is_complete_or_its_connection_is_broken(monkeypatch, protocol, retries):
    answer = reply(protocol, [f"So.\n{READ_TEXT}"], 20)
    request = json.dumps(request_for(protocol))
    path = PATHS[protocol].format(model="m")
    mended = talk(path, request, [answer]).body
    for after in range(12):
        with monkeypatch.context() as patch:
            break_rendering(patch, after)
            outcome = talk(path, request, [answer], retries)
        assert outcome.aborted or outcome.body in (mended, body_of(answer))


@pytest.mark.parametrize("after", range(3))
def test_feeding_never_raises(monkeypatch, after):
    stream = exchange(CHAT).reply_stream()
    chunks = reply(CHAT, ["It is sunny, and it will stay so."], 5).body
    break_rendering(monkeypatch, after)
    assert [stream.feed(each) for each in chunks] == chunks
    assert stream.close() == b""


def test_closing_raises_if_a_call_was_cut_and_no_error_can_be_written(monkeypatch):
    stream = exchange(CHAT).reply_stream()
    break_rendering(monkeypatch, 1)
    for chunk in reply(CHAT, [READ_TEXT], 5).body:
        stream.feed(chunk)
    assert stream.given_up
    with pytest.raises(RuntimeError):
        stream.close()
