import gzip

import pytest

from tests.support.exchanges import MENDER, request_for
from tests.support.recordings import CHAT, asking, flow_of, recorded
from tests.support.replies import Native, reply
from tests.support.tools import LS_TEXT, tool
from tests.support.upstream import Answer
from toolmend import Mender
from toolmend.mend.compression import LARGEST_DECODED
from toolmend.mend.refusals import HINT_HEADER
from toolmend.proxy.exchange import mend_again

BOMB = gzip.compress(bytes(1 << 20)) * ((LARGEST_DECODED >> 20) + 1)


def whole():
    return flow_of(f"https://llm.example{CHAT}", asking("Go."), answer=reply("openai-chat", [LS_TEXT]))


def test_compressed_bodies_are_mended():
    flow = whole()
    flow.request.encode("zstd")
    flow.response.encode("gzip")
    assert recorded(flow).response.raw_content == recorded(whole()).response.raw_content


@pytest.mark.parametrize("side", ["request", "response"])
@pytest.mark.parametrize(("body", "cause"), [(BOMB, "larger than"), (b"not gzip", "damaged")], ids=["huge", "damaged"])
def test_a_body_that_cannot_be_decompressed_passes_as_it_came(side, body, cause):
    message = getattr(flow := whole(), side)
    message.headers["content-encoding"], message.raw_content = "gzip", body
    (error,) = mend_again(flow, MENDER).errors
    assert ("passed unrepaired" in error, cause in error, message.raw_content) == (True, True, body)


def test_a_hint_that_no_longer_applies_is_taken_off_a_saved_error():
    refusal = Answer(
        b'{"error": {"message": "Invalid schema for function \'Bash\': \'required\' is required"}}', status=400
    )
    flow = recorded(flow_of(f"https://llm.example{CHAT}", asking("Go."), answer=refusal))
    hint = flow.response.headers[HINT_HEADER]
    assert recorded(flow).response.headers.get_all(HINT_HEADER) == [hint]
    assert HINT_HEADER not in recorded(flow, Mender(provider="passthrough")).response.headers


def test_a_whole_reply_that_ends_in_our_error_gets_status_502_and_a_streamed_one_keeps_200():
    """Its call has a name that only the provider knows, so the original must not pass."""
    body = request_for("openai-chat", [tool("files.read")])
    huge = reply("openai-chat", ["TEXT", Native("files_read", "{}")])
    huge.body = huge.body.replace(b"TEXT", b"x" * (9 << 20))
    held, streamed = (flow_of(f"https://api.openai.com{CHAT}", body, answer=huge) for _ in range(2))
    del streamed.response.headers["content-length"]
    for _ in range(2):
        assert [recorded(each).response.status_code for each in (held, streamed)] == [502, 200]
        assert "limits.held_bytes" in held.response.json()["error"]["message"]
    assert (recorded(held, Mender(provider="passthrough")).response.status_code, held.response.reason) == (200, "OK")
