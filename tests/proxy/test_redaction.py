import base64
import gzip
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mitmproxy.flow import Error
from mitmproxy.test import tflow

from tests.support.exchanges import MENDER
from tests.support.recordings import CHAT, SECRET, asking, dumped, flow_of, plain, recorded, saved
from tests.support.upstream import Answer
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings import redaction
from toolmend.proxy.recordings.compare import replay
from toolmend.proxy.recordings.recording import Recording
from toolmend.proxy.recordings.signin_pages import SignInPages

BEARER = {"authorization": f"Bearer {SECRET}"}
QUOTED = quote(SECRET, safe="")
SITE = "https://site.example"
FORM = {"content-type": "application/x-www-form-urlencoded"}


def safe(flow, pages=None):
    sign_in = (pages or SignInPages()).include(flow, MENDER.book.providers.values())
    return redaction.redacted_copy(flow, sign_in=sign_in)


def document(value, status=200, **headers):
    return Answer(json.dumps(value).encode(), status=status, headers=headers)


def page(text):
    return Answer(text.encode(), "text/html")


def changed(flow, **attributes):
    vars(flow).update(attributes)
    return flow


def backed_up():
    flow = plain(headers=BEARER)
    flow.backup()
    return flow


def split_across_chunks():
    flow = plain(headers=BEARER)
    Recording.begin(b"{}").with_first(reply=[SECRET[:4].encode(), SECRET[4:].encode()]).save(flow)
    return flow


def through_the_gateway():
    flow = plain()
    Recording.begin(b"{}", gateway_path=f"{CHAT}?key={QUOTED}").save(flow)
    return flow


def over_a_websocket():
    flow = tflow.twebsocketflow()
    flow.request.headers["sec-websocket-protocol"] = f"realtime, openai-insecure-api-key.{SECRET}"
    flow.websocket.messages[0].content = json.dumps({"api_key": SECRET}).encode()
    return flow


LEAKS = {
    **{name: plain(headers={name: SECRET}) for name in ("Authorization", "x-api-key", "api-key", "x-goog-api-key", "x-litellm-key", "helicone-auth", "x-amz-security-token")},
    "cookie": plain(f"The page showed {SECRET}", headers={"cookie": f"a=b; session={SECRET}"}),
    "any bearer": plain(headers={"x-custom": f"Bearer {SECRET}"}),
    "basic": plain(SECRET, headers={"authorization": f"Basic {base64.b64encode(f'me:{SECRET}'.encode()).decode()}"}),
    "query": flow_of(f"{SITE}{CHAT}?alt=sse&key={QUOTED}", asking("Go."), answer=document({"error": f"Bad key {SECRET}"}, 400)),
    "quoted by an error": recorded(flow_of(SITE + CHAT, asking("Go."), BEARER, document({"error": f"Bad key: {SECRET}"}, 401, debug=SECRET))),
    "quoted by a compressed error": flow_of(SITE + CHAT, b"{}", BEARER, Answer(SECRET.encode(), status=401, headers={"content-encoding": "gzip"})),
    "printed by a tool": recorded(plain(f"KEY={SECRET}", headers=BEARER)),
    "in the report": recorded(flow_of(SITE + CHAT, f"not JSON {SECRET}".encode(), BEARER)),
    "for an MCP server": recorded(flow_of(f"{SITE}/v1/messages", {"mcp_servers": [{"authorization_token": SECRET}]})),
    "error message": changed(plain(headers=BEARER), error=Error(f"invalid header {SECRET}"), comment=SECRET),
    "proxy's password": changed(plain(), metadata={"proxyauth": ("me", SECRET)}),
    "backup": backed_up(),
    "chunks": split_across_chunks(),
    "gateway's query": through_the_gateway(),
    "websocket": over_a_websocket(),
    "other JSON": flow_of(f"{SITE}/search", {"api_key": SECRET, "query": "q"}),
    "token reply": flow_of(f"{SITE}/any", answer=document({"access_token": "a", "new_kind_of_token": SECRET})),
    "token reply as a form": flow_of(f"{SITE}/any", answer=Answer(f"access_token={QUOTED}&scope=a".encode())),
    "code exchange": flow_of(f"{SITE}/t", f"grant_type=authorization_code&code={QUOTED}".encode(), FORM, document({"error_description": f"{SECRET} is spent"}, 400)),
    "device code": flow_of(f"{SITE}/d", b"client_id=a", FORM, document({"user_code": SECRET, "verification_uri_complete": f"{SITE}/{SECRET}"})),
    "pushed request": flow_of(f"{SITE}/par", f"client_id=a&request={QUOTED}".encode(), FORM, document({"request_uri": SECRET})),
    "impersonation": flow_of(f"{SITE}/v1/a:generateAccessToken", {"scope": ["a"]}, answer=document({"accessToken": SECRET})),
    "redirect": flow_of(f"{SITE}/x", answer=Answer(b"", status=302, headers={"location": f"http://localhost/#id_token={QUOTED}"})),
    "callback": flow_of(f"http://localhost/?code={QUOTED}", answer=page(SECRET), method="GET"),
    "referer": flow_of(f"{SITE}/icon", headers={"referer": f"http://localhost/?code={QUOTED}"}, method="GET"),
    "password form": flow_of(f"{SITE}/x", f"user=me&user%5Bpassword%5D={QUOTED}".encode(), FORM),
    "password page": flow_of(f"{SITE}/x", answer=page(f'<input type="password"><input value="{SECRET}">'), method="GET"),
    "a rule's sign-in host": flow_of("https://accounts.google.com/_/x", f"f.req={QUOTED}".encode(), FORM, page(SECRET)),
}  # fmt: skip


def everything_in(flow):
    recording = Recording.of(flow)
    return dumped(flow) + body_of(flow.response) + b"".join((recording and recording.first.reply) or ())


@pytest.mark.parametrize("flow", LEAKS.values(), ids=LEAKS)
def test_a_secret_leaves_the_copy_and_stays_in_the_flow(flow):
    before = everything_in(flow)
    copy = safe(flow)
    assert b"hush-hush" in before
    assert b"hush-hush" not in everything_in(copy)
    assert everything_in(flow) == before
    assert dumped(safe(copy)) == dumped(copy)


KEPT = {
    "prompt": plain('Set "password": "correct-horse-9" and code=12345678, key=a.'),
    "schema": flow_of(SITE + CHAT, {"tools": [{"properties": {"api_key": {"type": "string"}}}]}),
    "page": flow_of(f"{SITE}/docs?page=2", answer=page("<p>Hello</p>"), method="GET"),
    "models": flow_of(f"{SITE}/v1/models", answer=document({"data": [{"id": "m", "code": "x"}]}), method="GET"),
    "headers": flow_of(SITE + CHAT, b"{}", {"idempotency-key": "a"}, Answer(b"{}", headers={"x-ratelimit-limit-tokens": "9", "www-authenticate": 'Bearer scope="a"'})),
    "unknown encoding": flow_of(f"{SITE}/x", answer=Answer(gzip.compress(b"text"), "application/gzip")),
}  # fmt: skip


@pytest.mark.parametrize("flow", KEPT.values(), ids=KEPT)
def test_what_holds_no_secret_is_saved_as_it_is(flow):
    assert dumped(safe(flow)) == dumped(flow)


def test_a_stand_in_key_is_not_taken_out_of_the_prompt():
    copy = safe(plain("Is ollama running?", headers={"authorization": "Bearer ollama"}))
    assert (copy.request.headers["authorization"], b"Is ollama" in copy.request.content) == ("REDACTED", True)


def test_a_sign_in_keeps_what_explains_it():
    form = f"grant_type=refresh_token&refresh_token={QUOTED}&scope=a+b".encode()
    copy = safe(flow_of(f"{SITE}/token", form, FORM, document({"access_token": SECRET, "scope": "a", "expires_in": 9})))
    assert copy.request.content == b"grant_type=refresh_token&refresh_token=REDACTED&scope=a+b"
    assert copy.response.json() == {"access_token": "REDACTED", "scope": "a", "expires_in": 9}


def test_the_pages_of_a_host_that_authorizes_clients_are_not_saved():
    pages, later = SignInPages(), flow_of(f"{SITE}/step/2", answer=page("Welcome, Ann"), method="GET")
    assert safe(later, pages).response.content
    safe(flow_of(f"{SITE}/a?client_id=a&response_type=code", method="GET"), pages)
    assert safe(later, pages).response.content == b""
    assert dumped(safe(KEPT["models"], pages)) == dumped(KEPT["models"])


@pytest.mark.parametrize(
    "flow",
    [
        plain(f"KEY={SECRET}", headers=BEARER),
        flow_of(SITE + CHAT, asking("Go.") | {"messages": [{"role": "tool", "tool_call_id": "a", "content": "b"}]}, {"authorization": f"AWS4-HMAC-SHA256 Credential=a, Signature={SECRET}"}),
    ],
    ids=["key in the prompt", "signed"],
)  # fmt: skip
def test_a_redacted_flow_replays_the_same(flow, tmp_path):
    file = saved(tmp_path / "a.mitm", safe(recorded(flow)))
    assert [each.differs for each in replay(file, MENDER)] == [()]


PIECES = st.lists(st.sampled_from([b"code=", b"&", b'"api_key":"', b'"', b"\\", b"{", b"}", b"Basic ", b"%", b"?"]) | st.binary(max_size=9)).map(b"".join)  # fmt: skip


@given(st.sampled_from([CHAT, "/token", "/x"]), PIECES, PIECES, PIECES)
def test_no_bytes_keep_a_flow_from_being_saved(path, query, header, body):
    flow = flow_of(SITE + path, body, BEARER, Answer(body + SECRET.encode()))
    flow.request.data.path += b"?" + query
    flow.request.headers.fields += tuple((name, header) for name in (b"authorization", b"cookie", b"referer"))
    assert SECRET.encode() not in dumped(safe(flow))
