"""A sign-in's bodies are decompressed only up to the limit that holds for all others."""

import gzip

import pytest

from tests.support.exchanges import MENDER
from tests.support.recordings import flow_of
from tests.support.upstream import Answer
from toolmend.proxy.oauth import SignIns

TOKEN = "https://oauth2.googleapis.com/token"
FORM = {"content-type": "application/x-www-form-urlencoded"}
TOO_LARGE = gzip.compress(bytes(1 << 20)) * 65


def inflating(message):
    message.raw_content, message.headers["content-encoding"] = TOO_LARGE, "gzip"


@pytest.mark.parametrize(
    ("url", "status", "side"),
    [
        (TOKEN, 200, "request"),
        (TOKEN, 200, "response"),
        ("https://generativelanguage.googleapis.com/v1/files", 403, "response"),
    ],
)
def test_it_passes_as_it_came_and_the_limit_is_named(url, status, side):
    flow = flow_of(url, b"grant_type=authorization_code&code=c&client_id=a", FORM, Answer(b"{}", status=status))
    flow.live, sign_ins = True, SignIns()
    inflating(getattr(flow, side))
    report = sign_ins.request(flow, MENDER, observing=False) or sign_ins.response(flow, MENDER, observing=False)
    assert [error.partition(": ")[2] for error in report.errors] == ["its body is larger than 67108864 bytes"]
    assert getattr(flow, side).raw_content == TOO_LARGE
