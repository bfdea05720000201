"""A binary reply in a saved flow."""

import pytest

from tests.support.bedrock import HOST, KEY, read, reply, request, said
from tests.support.flow_files import read_flows
from tests.support.recordings import flow_of, recorded, saved
from tests.support.tools import LS_TEXT
from toolmend import Mender
from toolmend.proxy.recordings.compare import replay
from toolmend.proxy.recordings.recording import Recording
from toolmend.proxy.recordings.redaction import redacted_copy
from toolmend.wire.transcript import transcribe


def saved_flow(file, text):
    url = f"https://{HOST}/model/m/converse-stream"
    answer = reply([f"{text}\n{LS_TEXT}"], 60)
    flow = recorded(flow_of(url, request(said("user", text)), {"authorization": f"Bearer {KEY}"}, answer))
    return saved(file, redacted_copy(flow))


@pytest.mark.parametrize(("text", "kept"), [("Look.", "Look."), (f"The key is {KEY}.", "The key is REDACTED.")])
def test_it_stays_valid_holds_no_key_and_replays_the_same(tmp_path, text, kept):
    file = saved_flow(tmp_path / "a.mitm", text)
    assert KEY.encode() not in file.read_bytes()
    (flow,) = read_flows(file)
    assert read(b"".join(Recording.of(flow).first.reply)) == ([{"text": f"{kept}\n{LS_TEXT}"}], "end_turn")
    assert read(flow.response.content)[1] == "tool_use"
    assert [(each.text, len(each.calls)) for each in transcribe(flow.response.content)] == [(f"{kept}\n", 1)]
    assert [each.differs for each in replay(file, Mender())] == [()]
