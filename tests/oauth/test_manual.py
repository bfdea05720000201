"""The examples of docs/guides/oauth.md, as they stand there."""

import json
import shlex

import pytest
from click.testing import CliRunner
from mitmproxy import http

from tests.support.authority import CLOUD
from tests.support.manual import blocks, page
from toolmend.cli.main import main
from toolmend.rules.validate import SHIPPED


@pytest.fixture
def stage(stage_for):
    return stage_for({"files.yaml": blocks("oauth.md", "yaml")[0]})


def test_removing_a_scope_from_a_device_flow(stage_for):
    rule = {
        "sign_in": ["chat.qwen.ai/api/v1/oauth2/device/code"],
        "token": ["chat.qwen.ai/api/v1/oauth2/token"],
        "when_scope": "model.completion",
        "remove": ["email"],
    }
    stage = stage_for({"qwen.yaml": json.dumps({"version": 1, "extends": "qwen", "oauth": [rule]})})
    base, asked = "chat.qwen.ai/api/v1/oauth2", "openid profile email model.completion"
    start = stage.post(f"{base}/device/code", {"scope": asked, "code_challenge": "c"}, {"device_code": "d"})
    assert (start.request.urlencoded_form["scope"], start.report.provider) == (
        "openid profile model.completion",
        "qwen",
    )
    poll = {"grant_type": "urn:ietf:params:oauth:grant-type:device_code", "device_code": "d", "code_verifier": "v"}
    for error, status in (("authorization_pending", 400), ("slow_down", 429)):
        waiting = stage.post(f"{base}/token", poll, {"error": error}, status)
        assert (waiting.untouched, waiting.report) == ((True, True), None)
    done = stage.post(f"{base}/token", poll, {"access_token": "a", "scope": "openid profile model.completion"})
    assert {*done.response.json()["scope"].split()} == {*asked.split()}


def test_the_mcp_server(stage):
    wanted = "files:read files:write offline_access"
    registration = stage.post("login.files.example/register", b'{"scope": "files", "grant_types": []}', {}, 201)
    sign_in = stage.get("login.files.example/authorize", scope="files", code_challenge="v")
    assert [registration.request.json()["scope"], sign_in.request.query["scope"]] == [wanted] * 2
    code = {"grant_type": "authorization_code", "code_verifier": "v"}
    token = stage.post("login.files.example/token", code, {"access_token": "a", "scope": wanted})
    assert token.response.json()["scope"] == "files"

    challenge = {"www-authenticate": 'Bearer error="insufficient_scope", scope="files:write"'}
    refusal = http.Response.make(403, '{"error": "insufficient_scope"}', challenge)
    response = stage.run(http.Request.make("POST", "https://mcp.files.example/mcp"), refusal).response
    assert response.headers["www-authenticate"] == challenge["www-authenticate"]
    assert all(each in response.json()["error_description"] for each in ("the scope files:write.", "An administrator"))


def test_turning_googles_rule_off(stage_for):
    stage = stage_for({"gemini.yaml": "version: 1\nextends: gemini\noauth: []"})
    assert stage.get("accounts.google.com/o/oauth2/v2/auth", scope=CLOUD).report is None


def test_the_command():
    command, _, output = blocks("oauth.md", "console")[0].removeprefix("$ toolmend ").partition("\n")
    assert CliRunner().invoke(main, shlex.split(command)).output == output


def test_every_key_is_documented():
    published = json.loads((SHIPPED / "schema" / "provider.json").read_text())
    keys = published["properties"]["oauth"]["items"]["properties"]
    assert [key for key in keys if f"`{key}`" not in page("oauth.md")] == []
