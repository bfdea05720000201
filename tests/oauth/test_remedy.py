import json

import pytest
from mitmproxy import http

from tests.support.authority import AUTH, RETRIEVER, TOO_NARROW
from toolmend.mend.mender import Mender
from toolmend.oauth.remedy import with_remedy
from toolmend.report import Report

CHALLENGE = {"www-authenticate": 'Bearer realm="a", error="insufficient_scope"', "content-type": "text/plain"}
LICENCE = {"error": {"message": "No licence.", "details": [{"reason": "SUBSCRIPTION_REQUIRED"}]}}


@pytest.fixture
def remedy(shipped):
    def apply(body, headers=CHALLENGE, provider="gemini", protocol="gemini"):
        raw, report = body if isinstance(body, bytes) else json.dumps(body).encode(), Report(provider, protocol)
        once = with_remedy(shipped.book.provider(provider), headers, raw, report)
        assert with_remedy(shipped.book.provider(provider), headers, once, report) == once
        assert len(report.repairs) == (once != raw)
        return once, report

    return apply


@pytest.mark.parametrize(
    ("wrapped", "protocol", "stays_wrapped"),
    [(False, "gemini", False), (True, "gemini", True), (True, "openai-chat", False)],
)
def test_googles_403_gains_only_the_remedy(remedy, wrapped, protocol, stays_wrapped):
    body, report = remedy([TOO_NARROW] if wrapped else TOO_NARROW, {}, protocol=protocol)
    error = (json.loads(body)[0] if stays_wrapped else json.loads(body))["error"]
    original = TOO_NARROW["error"]["message"]
    assert error | {"message": original} == TOO_NARROW["error"]
    assert error["message"].startswith(original)
    assert all(each in error["message"] for each in (RETRIEVER, "fresh sign-in", "own OAuth client", "API key"))
    assert [RETRIEVER in each for each in report.errors] == [True]


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ({"error": "insufficient_scope"}, '{"error":"insufficient_scope","error_description":"[toolmend]'),
        ({"error": "x", "error_description": "No."}, '{"error":"x","error_description":"No. [toolmend]'),
        ({"id": 1, "error": {"code": -32001}}, '{"id":1,"error":{"code":-32001,"message":"[toolmend]'),
        ({"detail": "No."}, '{"detail":"No. [toolmend]'),
        (b"", '{"error":"insufficient_scope","error_description":"[toolmend]'),
        (b"Forbidden\n", "Forbidden\n[toolmend]"),
    ],
)
def test_the_standard_challenge_with_any_body(remedy, body, start):
    assert remedy(body)[0].decode().startswith(start)


def test_a_page_is_left_alone_but_reported(remedy):
    body, report = remedy(b"<p>No.</p>", CHALLENGE | {"content-type": "text/html"})
    assert (body, len(report.errors)) == (b"<p>No.</p>", 1)


@pytest.mark.parametrize(
    ("provider", "named", "said"),
    [
        ("gemini", f"{AUTH}generative-language {RETRIEVER} {RETRIEVER}.readonly", f"the scope {RETRIEVER}. A"),
        ("gemini", "tuning", "the server names tuning. A"),
        ("vertex", "", "a scope that this call needs. A"),
    ],
)
def test_the_scope_that_is_named(remedy, provider, named, said):
    headers = {"www-authenticate": f'Bearer error=insufficient_scope, scope="{named}"'}
    assert said in remedy({}, headers, provider)[0].decode()


@pytest.mark.parametrize(
    "body", [LICENCE, [LICENCE], [], "insufficient_scope", {"error": {"details": 1}}, b"\xff", b""]
)
def test_other_403s_are_left_alone(remedy, body):
    report = remedy(body, {"www-authenticate": 'Bearer error="invalid_token"'})[1]
    assert report.errors == report.repairs == []


def test_a_quoted_description_holds_no_attributes(remedy):
    described = r'Bearer error_description="say \"scope=wrong\", error=insufficient_scope scope=wrong"'
    assert remedy({}, {"www-authenticate": described})[1].errors == []
    body, _ = remedy({}, {"www-authenticate": f'{described}, error="insufficient_scope", scope="right"'})
    assert "the server names right. A" in body.decode()


@pytest.mark.parametrize(
    ("message", "advised"),
    [("Missing scopes: api.responses.write. Check your role.", True), ("Incorrect API key provided.", False)],
)
def test_a_401_that_names_missing_scopes(shipped, google, message, advised):
    body = json.dumps({"error": {"message": message}}).encode()
    exchange = shipped.exchange("https://api.openai.com/v1/responses", '{"model": "m", "input": "Hi"}')
    flow = google.run(http.Request.make("GET", "https://api.openai.com/v1/models"), http.Response.make(401, body))
    for mended in (exchange.mend_error(401, {}, body).body, flow.response.content):
        assert b"the server names api.responses.write. A refresh" in mended if advised else mended == body


def test_passthrough_adds_nothing(remedy):
    assert remedy(TOO_NARROW, provider="passthrough")[1].repairs == []


@pytest.mark.parametrize(
    ("host", "forced", "observing", "changed", "reported"),
    [
        ("generativelanguage", None, False, True, True),
        ("generativelanguage", None, True, False, True),
        ("generativelanguage", "passthrough", False, False, False),
        ("calendar", None, False, False, False),
        ("calendar", "gemini", False, False, False),
    ],
)
def test_paths_that_are_no_llm_exchange(google, host, forced, observing, changed, reported):
    google.mender, google.observing = Mender(provider=forced), observing
    request = http.Request.make("GET", f"https://{host}.googleapis.com/v1beta/models")
    flow = google.run(request, http.Response.make(403, json.dumps(TOO_NARROW)))
    assert (flow.untouched, bool(flow.report)) == ((True, not changed), reported)
