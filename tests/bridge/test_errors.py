"""An upstream's error status, with a body of any shape."""

import json

import pytest

from tests.bridge.talk import ANTHROPIC, CHAT, GEMINI, PATHS, RESPONSES, TRANSLATED, ask

CHALLENGE = {"www-authenticate": 'Bearer error="insufficient_scope"'}
SCOPE_ERROR = {
    "error": {"code": 403, "message": "Insufficient.", "details": [{"reason": "ACCESS_TOKEN_SCOPE_INSUFFICIENT"}]}
}


def refused(client, upstream, status, body, headers=None):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    reply = ask(client, upstream).mend_error(status, headers or {}, body)
    document = json.loads(reply.body)
    assert document.get("type") == ("error" if client == ANTHROPIC else None)
    return document["error"], reply.headers


@pytest.mark.parametrize(("client", "upstream"), TRANSLATED)
@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "Not now.", "type": "server_error", "code": None}},
        [{"error": {"code": 503, "message": "Not now.", "status": "UNAVAILABLE"}}],
        {"object": "error", "message": "Not now."},
        {"code": "busy", "error": "Not now."},
        {"detail": "Not now."},
        b"Not now.\n",
    ],
)
def test_the_message_is_found(client, upstream, body):
    error, _ = refused(client, upstream, 503, body)
    assert (error["type"], error["message"]) == ("overloaded_error", "Not now.")


def test_a_body_without_a_message():
    assert "missing" in refused(ANTHROPIC, CHAT, 422, {"detail": [{"type": "missing"}]})[0]["message"]
    assert refused(ANTHROPIC, CHAT, 500, b"")[0]["message"] == "The upstream answered 500 and gave no reason."
    assert len(refused(ANTHROPIC, CHAT, 500, b"<p>" * 10**5)[0]["message"]) < 5000


@pytest.mark.parametrize("client", PATHS)
@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (SCOPE_ERROR, {}),
        ([SCOPE_ERROR], {}),
        ({"error": "insufficient_scope"}, {}),
        (b"", CHALLENGE),
        (b"<p>No.</p>" * 1000, CHALLENGE | {"content-type": "text/html"}),
    ],
    ids=["google", "array", "oauth", "empty", "page"],
)
def test_a_scope_error_keeps_its_remedy(client, body, headers):
    error, _ = refused(client, GEMINI, 403, body, headers)
    assert error["type"] == "permission_error"
    assert all(
        each in error["message"] for each in ("generative-language.retriever", "toolmend scopes URL", "GEMINI_API_KEY")
    )


def test_googles_delay_becomes_retry_after():
    body = {"error": {"message": "Slow down.", "details": [{"reason": "x"}, {"retryDelay": "6.2s"}]}}
    assert refused(ANTHROPIC, GEMINI, 429, body)[1]["retry-after"] == "7"
    assert "retry-after" not in refused(ANTHROPIC, GEMINI, 429, body, {"retry-after": "1"})[1]


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 8192 tokens. Lower max_tokens.",
        "The input token count (9) exceeds the maximum number of tokens allowed (8).",
        "the request exceeds the available context size",
        "Range of input length should be [1, 8]",
    ],
)
def test_a_full_context_is_told_in_the_words_that_the_agent_knows(message):
    assert refused(ANTHROPIC, CHAT, 400, {"error": message})[0]["message"] == f"prompt is too long: {message}"
    assert refused(RESPONSES, CHAT, 400, {"error": message})[0]["code"] == "context_length_exceeded"
