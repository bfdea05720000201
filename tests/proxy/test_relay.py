import pytest

from tests.support.exchanges import exchange
from tests.support.replies import reply
from tests.support.tools import LS_TEXT
from toolmend.proxy.relay import KEEP_ALIVE, Relay


@pytest.mark.parametrize(("protocol", "comments"), [("openai-chat", 1), ("anthropic", 1), ("gemini", 0), ("ollama", 0)])
def test_a_client_that_waits_for_a_held_call_gets_a_comment_if_its_protocol_has_them(protocol, comments):
    answer, now = reply(protocol, [LS_TEXT], 5), [0.0]
    relay = Relay(exchange(protocol).reply_stream(answer.content_type), clock=lambda: now[0])
    sent = []
    for at, frame in enumerate([*answer.body, b""]):
        now[0] += 11 if at == 8 else 0
        sent += relay(frame)
    assert sent.count(KEEP_ALIVE) == comments
    assert all(sent)
