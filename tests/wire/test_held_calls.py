"""Under `stream_arguments` a call streams only if its tool takes nothing but strings."""

import pytest

from tests.support.exchanges import body_of, exchange, mended
from tests.support.replies import Native, reply
from tests.support.sdks import ASK
from tests.support.tools import call

WRITE = Native("write_file", '{"path": "a", "content": "one two three"}')
SEARCH = Native("search", '{"query": "q", "tags": "[\\"a\\"]"}', "call_2")
HOSTS = {"openai-chat": "api.openai.com", "openai-responses": "api.openai.com", "anthropic": "api.anthropic.com"}


@pytest.mark.parametrize("protocol", HOSTS)
def test_a_call_with_only_strings_goes_out_as_it_comes_where_calls_are_reliable(protocol):
    body = body_of(reply(protocol, [WRITE], 40))
    start = body[: body.index(b"\n\n", body.index(b"path")) + 2]
    assert exchange(protocol, HOSTS[protocol], stream=True).reply_stream("text/event-stream").feed(start) == start
    assert b"path" not in exchange(protocol, stream=True).reply_stream("text/event-stream").feed(start)


@pytest.mark.parametrize("parts", [[WRITE, SEARCH], [SEARCH, WRITE]], ids=["after one", "before one"])
@pytest.mark.parametrize("protocol", HOSTS)
def test_any_other_is_held_and_converted(upstream, protocol, parts):
    answer = reply(protocol, parts, 4)
    out = mended(exchange(protocol, HOSTS[protocol], stream=True), answer)
    upstream.answer = type(answer)([out], answer.content_type)
    calls = [call("write_file", path="a", content="one two three"), call("search", query="q", tags=["a"])]
    assert ASK[protocol](upstream.url, True).calls == (calls if parts[0] is WRITE else calls[::-1])
