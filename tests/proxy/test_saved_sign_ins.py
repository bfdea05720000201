"""A sign-in that a scope rule saw is saved with its original request, and can be mended again."""

import json
from contextlib import ExitStack

import httpx
import pytest

from tests.conftest import reverse, started
from tests.support.exchanges import MENDER
from tests.support.flow_files import read_flows
from tests.support.recordings import SECRET, flow_of, reread, saved
from tests.support.upstream import Answer, Upstream
from toolmend import Mender
from toolmend.proxy.recordings.compare import replay

ASKED = "https://www.googleapis.com/auth/cloud-platform"
ADDED = "https://www.googleapis.com/auth/generative-language.retriever"
QUERY = {"client_id": "mine", "scope": ASKED, "state": SECRET, "login_hint": SECRET}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sign-in")
    with Upstream() as upstream, ExitStack() as stack:
        url = started(stack, folder, [*reverse(upstream), "-w", folder / "a.mitm"]).url
        upstream.answer = Answer(f"<p>{SECRET}</p>".encode(), "text/html")
        httpx.get(f"{url}/o/oauth2/v2/auth", params=QUERY, headers={"host": "accounts.google.com"})
        httpx.get(f"{url}/next", params={"TL": SECRET}, headers={"host": "accounts.google.com"})
        upstream.answer = Answer(json.dumps({"accessToken": SECRET}).encode())
        body = {"scope": [ASKED], "delegates": [SECRET]}
        httpx.post(f"{url}/v1/a:generateAccessToken", json=body, headers={"host": "iamcredentials.googleapis.com"})
    return folder / "a.mitm"


def scopes(file):
    page, _, call = (flow.request for flow in read_flows(file))
    return [page.query["scope"].split(), call.json()["scope"]]


def test_it_holds_no_secret_and_comes_out_as_it_was_saved(file):
    assert (b"hush-hush" in file.read_bytes(), scopes(file)) == (False, [[ASKED, ADDED]] * 2)
    assert [(each.differs, each.repairs) for each in replay(file, MENDER)] == [((), 1)] * 2


def test_the_urls_that_mitmdump_prints_hold_no_secret(file):
    log = file.with_name("log").read_text()
    assert ("/next?TL=REDACTED" in log, "hush-hush" in log) == (True, False)


def test_other_rules_start_from_the_scopes_that_the_client_asked_for(file, tmp_path):
    page, call = replay(file, Mender(provider="passthrough"))
    assert ([line.strip() for line in page.diff[1:]], call.differs) == (
        [rf"- scope={ASKED} {ADDED}\n", rf"+ scope={ASKED}\n"],
        ("request",),
    )
    assert scopes(reread(tmp_path, "-r", file, "--set", "toolmend_provider=passthrough")) == [[ASKED]] * 2


def test_one_that_plain_mitmproxy_saved_loses_its_secrets_in_the_diff_and_in_an_update(tmp_path):
    form = str(httpx.QueryParams(QUERY)).encode()
    headers = {"content-type": "application/x-www-form-urlencoded"}
    file = saved(tmp_path / "a.mitm", flow_of("https://accounts.google.com/o/oauth2/auth", form, headers))
    (result,) = replay(file, MENDER, update=True)
    assert (result.differs, "hush-hush" in str(result.diff), b"hush-hush" in file.read_bytes()) == (
        ("request",),
        False,
        False,
    )
    assert [each.differs for each in replay(file, MENDER)] == [()]
