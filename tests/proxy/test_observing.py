"""Observe mode: both ends see what they would with no proxy, and the reports say what would have been done."""

import gzip
import json
from contextlib import ExitStack, closing
from dataclasses import replace
from http.client import HTTPConnection

import pytest
from mitmproxy import contentviews

from tests.conftest import reverse, started
from tests.support.exchanges import PATHS, body_of, request_for
from tests.support.flow_files import read_flows
from tests.support.replies import reply
from tests.support.tools import READ_TEXT, TOOLS, tool
from tests.support.upstream import Answer
from toolmend.proxy.reporting.view import BeforeAndAfter

GEMINI = "generativelanguage.googleapis.com"
STREAM, WHOLE = (reply("openai-chat", [READ_TEXT], size) for size in (4, 0))
SIGN_IN = "/o/oauth2/v2/auth?response_type=code&client_id=x&scope=https://www.googleapis.com/auth/cloud-platform"
ODD_ANSWERS = {
    "gzip stream": replace(STREAM, body=[gzip.compress(body_of(STREAM))], headers={"content-encoding": "gzip"}),
    "gzip document": replace(WHOLE, body=gzip.compress(WHOLE.body), headers={"content-encoding": "gzip"}),
    "bad gzip": replace(STREAM, headers={"content-encoding": "gzip"}),
    "stream with a length": replace(STREAM, body=body_of(STREAM)),
    "no tool support": Answer(b'{"error": {"message": "m does not support tools"}}', status=400),
    "old": replace(STREAM, body=body_of(STREAM), old=True),
}


@pytest.fixture(scope="module", params=["passing", "saving"])
def observer(request, upstream, tmp_path_factory):
    folder = tmp_path_factory.mktemp("observer")
    with ExitStack() as stack:
        saving = ["-w", folder / "flows"] if request.param == "saving" else []
        yield started(stack, folder, [*reverse(upstream), "--set", "toolmend_mode=observe", *saving])


def both_ends(url, upstream, path, body, headers):
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST" if body else "GET", path, body, {"Accept-Encoding": "gzip, br", **headers})
        got = connection.getresponse()
        sent = upstream.requests[-1]
        undated = [each for each in got.getheaders() if each[0] != "Date"]
        return sent.path, sent.headers.items(), sent.body, got.version, got.status, undated, got.read()


def assert_unseen(observer, upstream, path, body=None, **headers):
    direct, through = (both_ends(url, upstream, path, body, headers) for url in (upstream.url, observer.url))
    assert through == direct


def needing_repair(protocol):
    return json.dumps(request_for(protocol, [*TOOLS, tool("pick", kind={"const": "a"})]), indent=1).encode()


@pytest.mark.parametrize("size", [0, 4])
@pytest.mark.parametrize("protocol", PATHS)
def test_nothing_changes_in_any_protocol(observer, upstream, protocol, size):
    upstream.answer = reply(protocol, [READ_TEXT], size)
    path = PATHS[protocol].format(model="m")
    assert_unseen(observer, upstream, path, needing_repair(protocol), Host=GEMINI, Authorization="Bearer secret")


@pytest.mark.parametrize("name", ODD_ANSWERS)
def test_nothing_changes_in_an_odd_answer(observer, upstream, name):
    upstream.answer = ODD_ANSWERS[name]
    assert_unseen(observer, upstream, PATHS["openai-chat"], needing_repair("openai-chat"), Host="llm.example")


def test_a_sign_in_keeps_its_scopes(observer, upstream):
    upstream.answer = Answer(b"<html>", "text/html")
    assert_unseen(observer, upstream, SIGN_IN, Host="accounts.google.com")


def test_an_upgrade_is_not_declined(observer, upstream):
    upstream.answer = Answer(b"{}", status=404)
    assert_unseen(observer, upstream, "/v1/responses", Host="llm.example", Upgrade="websocket", Connection="Upgrade")


def test_the_mark_the_view_and_the_report_say_would(start_proxy, upstream, tmp_path):
    flows, reports = tmp_path / "flows", tmp_path / "reports"
    proxy = start_proxy("--set", "toolmend_mode=observe", "--set", f"toolmend_report={reports}", "-w", flows)
    upstream.answer = STREAM
    assert_unseen(proxy, upstream, PATHS["openai-chat"], needing_repair("openai-chat"), Host=GEMINI)
    start_proxy.stop()
    (flow,) = read_flows(flows)
    assert (flow.marked, flow.comment) == (":eyes:", "toolmend would mend: schemas, hermes")
    assert json.loads(reports.read_bytes())["observed"] is True
    view = BeforeAndAfter().prettify(flow.response.content, contentviews.Metadata(flow, http_message=flow.response))
    assert view.startswith("# toolmend would mend this reply")
    assert f"    before: {READ_TEXT}\n    after: " in view
