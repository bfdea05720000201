"""Google's own libraries, the shipped rules and a real proxy, against a server that enforces scopes."""

import json
import re
import socket
from urllib.parse import urlsplit

import openai
import pytest
import requests
from click.testing import CliRunner
from google import genai
from google.auth.transport.requests import Request
from google_auth_oauthlib.flow import Flow
from mitmproxy.io import read_flows_from_paths

from tests.support.authority import CLOUD, EMAIL, GEMINI_CLI, RETRIEVER, TOO_NARROW, Authority, answer
from toolmend.cli.main import main

API = "generativelanguage.googleapis.com"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """A library that fell back on a host of its own choosing would fail here, before any packet is sent."""
    resolve = socket.getaddrinfo

    def checked(host, *arguments, **options):
        assert host == "127.0.0.1"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", checked)
    monkeypatch.delenv("OAUTHLIB_RELAX_TOKEN_SCOPE", raising=False)


@pytest.fixture
def authority(upstream):
    upstream.answer = Authority()
    return upstream.answer


class Detour(requests.adapters.HTTPAdapter):
    """Sends every request to a server on loopback, under the Host of its URL."""

    def __init__(self, server):
        super().__init__()
        self.server = server

    def send(self, request, **options):
        request.headers["host"], request.url = urlsplit(request.url).netloc, self.server.url + request.path_url
        return super().send(request, **options)


def through(server, session=None):
    session = session or requests.Session()
    session.trust_env = False
    for scheme in ("http://", "https://"):
        session.mount(scheme, Detour(server))
    return session


def sign_in(server, *, browser=None, paste=str, client="own.example", scopes=(CLOUD, EMAIL), pkce=True):
    endpoints = {
        "auth_uri": "https://accounts.google.com/o/oauth2/v2/auth",
        "token_uri": "https://oauth2.googleapis.com/token",
    }
    flow = Flow.from_client_config(
        {"installed": {"client_id": client, "client_secret": "GOCSPX-hush", **endpoints}},
        list(scopes),
        redirect_uri="https://app.example/back",
        autogenerate_code_verifier=pkce,
    )
    through(server, flow.oauth2session)
    with through(browser or server) as tab:
        page = tab.get(paste(flow.authorization_url()[0]))
        form = {"at": re.search('value="(.*)"', page.text)[1], "Passwd": "correct-horse"}
        back = tab.post("https://accounts.google.com/v3/consent", form, allow_redirects=False)
    flow.fetch_token(authorization_response=back.headers["location"])
    return flow.credentials


def call(server, credentials):
    headers = {"authorization": f"Bearer {credentials.token}"}
    return through(server).post(
        f"https://{API}/v1beta/models/m:generateContent", json={"contents": []}, headers=headers
    )


def works_and_still_does_after_refreshes(server, credentials):
    tokens = set()
    for _ in range(3):
        assert call(server, credentials).status_code == 200
        tokens.add(credentials.token)
        credentials.refresh(Request(through(server)))
    return len(tokens) == 3


def widened(url):
    return CliRunner().invoke(main, ["scopes", url]).stdout.strip()


def test_without_the_proxy_the_call_is_refused(upstream, authority):
    assert call(upstream, sign_in(upstream)).json() == TOO_NARROW


@pytest.mark.parametrize("pkce", [True, False])
def test_sign_in_call_and_refresh(proxy, authority, pkce):
    credentials = sign_in(proxy, pkce=pkce)
    assert credentials.granted_scopes == [CLOUD, EMAIL]
    assert works_and_still_does_after_refreshes(proxy, credentials)
    assert f"added {RETRIEVER}" in proxy.log


@pytest.mark.parametrize("browser_uses_proxy", [False, True])
def test_a_url_that_the_command_widened(proxy, upstream, authority, browser_uses_proxy):
    credentials = sign_in(proxy, browser=proxy if browser_uses_proxy else upstream, paste=widened)
    assert works_and_still_does_after_refreshes(proxy, credentials)


def test_a_widened_url_needs_the_proxy_for_oauthlib(upstream, authority):
    with pytest.raises(Warning, match="Scope has changed"):
        sign_in(upstream, paste=widened)


@pytest.mark.parametrize("browser_uses_proxy", [False, True])
def test_a_client_that_asks_for_the_scope_itself(proxy, upstream, authority, browser_uses_proxy):
    credentials = sign_in(proxy, browser=proxy if browser_uses_proxy else upstream, scopes=[CLOUD, RETRIEVER])
    assert works_and_still_does_after_refreshes(proxy, credentials)


@pytest.mark.parametrize("cause", ["declined", "browser"])
def test_a_missing_scope_is_reported_before_the_403_and_the_refresh_still_works(proxy, upstream, authority, cause):
    authority.declined, start = {RETRIEVER}, len(proxy.log)
    credentials = sign_in(proxy, browser=upstream if cause == "browser" else proxy)
    assert f"the token lacks {RETRIEVER}" in proxy.log[start:]
    credentials.refresh(Request(through(proxy)))
    refusal = call(proxy, credentials)
    assert (refusal.status_code, RETRIEVER in refusal.json()["error"]["message"]) == (403, True)


def test_a_client_of_googles_own_signs_in_as_before(proxy, authority):
    credentials = sign_in(proxy, client=GEMINI_CLI)
    credentials.refresh(Request(through(proxy)))
    assert authority.tokens[credentials.token] == [CLOUD, EMAIL]


def test_the_sdks_show_the_remedy(proxy, upstream):
    google = genai.Client(api_key="k", vertexai=False, http_options={"base_url": proxy.url, "headers": {"host": API}})
    chat = openai.OpenAI(api_key="k", base_url=f"{proxy.url}/v1beta/openai", default_headers={"host": API})
    for upstream.answer in (answer(TOO_NARROW, 403), answer([TOO_NARROW], 403)):
        for attempt in (
            google.models.list,
            lambda: list(google.models.generate_content_stream(model="m", contents="Hi")),
            lambda: chat.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}]),
        ):
            with pytest.raises((genai.errors.ClientError, openai.PermissionDeniedError), match=re.escape(RETRIEVER)):
                attempt()


def test_another_proxy_takes_over_the_login_and_no_secret_is_written(proxy, start_proxy, authority, tmp_path):
    saved, reports = tmp_path / "saved.mitm", tmp_path / "reports.jsonl"
    other = start_proxy("-w", saved, "--set", f"toolmend_report={reports}", "--set", f"hardump={tmp_path / 'x.har'}")
    assert works_and_still_does_after_refreshes(other, sign_in(proxy))
    assert works_and_still_does_after_refreshes(other, sign_in(other))
    start_proxy.stop()

    places = [repair["place"] for line in reports.read_text().splitlines() for repair in json.loads(line)["repairs"]]
    assert ({*places}, len(read_flows_from_paths([str(saved)]))) == ({"scope", "token reply"}, 15)
    written = {file.name: file.read_text("latin-1") for file in tmp_path.iterdir()} | {"log": other.log + proxy.log}
    assert (len(written), len(authority.secrets) > 20) == (4, True)
    assert [name for name, text in written.items() if any(each in text for each in authority.secrets)] == []
    assert [name for name, text in written.items() if "<input" in text] == []
