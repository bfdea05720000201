"""What docs/reference/python.md promises. A release may add to these lists, and may take nothing out."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from runpy import run_path

import pytest
from click.testing import CliRunner
from mitmproxy.test import taddons

import toolmend
from toolmend import pytest_plugin
from toolmend.bridge.exchange import client_protocol
from toolmend.cli.main import main
from toolmend.proxy.addon import Toolmend
from toolmend.proxy.launch.tls_hosts import TlsHosts

ROOT = Path(__file__).parents[1]
MODULES = {
    "Call": "calls",
    "ErrorReply": "mend.refusals",
    "Exchange": "mend.exchange",
    "MendedText": "mend.explain",
    "Mender": "mend.mender",
    "Repair": "report",
    "ReplyStream": "mend.reply",
    "Report": "report",
    "RuleError": "rules.source",
    "Tool": "calls",
}
REPORT_FIELDS = "valid provider protocol model errors warnings repairs context tool_call_count responded_tool_call_count reply_tool_call_count valid_calls_before valid_calls_after problems attempts status"
MEMBERS = {
    "AsyncTransport": "handle_async_request aclose",
    "Call": "tool arguments id",
    "ErrorReply": "body headers",
    "Exchange": "mend_error mend_reply reply_stream",
    "MendedText": "text calls report",
    "Mender": "exchange text",
    "Repair": "rule place summary before after",
    "ReplyStream": "abort close feed",
    "Report": f"{REPORT_FIELDS} to_json",
    "RuleError": "",
    "Tool": "name schema",
    "Transport": "handle_request close",
    "async_http_client": "",
    "http_client": "",
}
# Positional parameters in order, and those that are given by name.
CALLS = {
    "Mender": ("rules provider", ""),
    "Mender.exchange": ("self url body", "signed provider"),
    "Mender.text": ("self text tools", "model cut_off"),
    "Exchange.mend_reply": ("self body content_type", ""),
    "Exchange.mend_error": ("self status headers body", ""),
    "Exchange.reply_stream": ("self content_type", ""),
    "ReplyStream.feed": ("self chunk", ""),
    "ReplyStream.abort": ("self cause", ""),
    "http_client": ("rules", "provider on_report retries refit"),
    "async_http_client": ("rules", "provider on_report retries refit"),
    "Transport": ("transport", "mender on_report retries refit"),
    "AsyncTransport": ("transport", "mender on_report retries refit"),
}
PROXY_FLAGS = (
    "--rules --provider --host --observe --record --report --replay --match --ignore --upstream --retries --no-refit"
    " --web"
)
COMMANDS = {
    "addon": "",
    "check": "",
    "demo": "",
    "explain": "--tools --rules --provider --model --cut-off",
    "show": "--web",
    "turns": "--turn --json",
    "replay": "--rules --provider --update",
    "report": "--json --failures --rules --provider",
    "run": f"{PROXY_FLAGS} --log",
    "scopes": "--rules --provider",
    "serve": f"{PROXY_FLAGS} --port --transparent --listen --drain",
    "transparent apply": "--user --gateway --dport --port",
    "transparent print": "--user --gateway --dport --port",
    "transparent remove": "",
}
OPTIONS = [
    "host",
    "ignore",
    "match",
    "mode",
    "provider",
    "refit",
    "replay",
    "report",
    "retries",
    "rules",
    "stall",
    "upstream",
]
GATEWAY_ROUTES = {
    "/v1/chat/completions": "openai-chat",
    "/v1/responses": "openai-responses",
    "/v1/messages": "anthropic",
    "/v1/messages/count_tokens": "anthropic",
    "/v1beta/models/m:generateContent": "gemini",
    "/v1beta/models/m:streamGenerateContent": "gemini",
    "/v1beta/models/m:countTokens": "gemini",
}


def test_every_exported_name_is_pinned_and_documented():
    table = (ROOT / "docs" / "reference" / "python.md").read_text().partition("## What is public")[2]
    documented = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE)))
    assert sorted(toolmend.__all__) == sorted(MEMBERS) == sorted(documented)


@pytest.mark.parametrize("name", MEMBERS)
def test_members(name):
    offered = getattr(toolmend, name)
    assert set(MEMBERS[name].split()) <= {*dir(offered), *getattr(offered, "__annotations__", ())}


@pytest.mark.parametrize("name", MODULES)
def test_import_paths(name):
    assert getattr(import_module(f"toolmend.{MODULES[name]}"), name) is getattr(toolmend, name)


@pytest.mark.parametrize("name", CALLS)
def test_parameters(name):
    owner, _, method = name.partition(".")
    function = getattr(getattr(toolmend, owner), method) if method else getattr(toolmend, owner)
    positional, named = (each.split() for each in CALLS[name])
    bound = inspect.signature(function).bind(*positional, **{each: each for each in named})
    assert bound.arguments == {each: each for each in positional + named}


@pytest.mark.parametrize("words", COMMANDS)
def test_commands_and_flags(words):
    command = main
    for word in words.split():
        command = command.commands[word]
    assert set(COMMANDS[words].split()) <= {flag for each in command.params for flag in each.opts}


def test_the_scripts_hold_the_addon():
    printed = Path(CliRunner().invoke(main, ["addon"]).output.strip())
    assert printed == Path(toolmend.__file__).parent / "proxy" / "script.py"
    for script in (printed, ROOT / "addon.py"):
        assert [type(each) for each in run_path(str(script))["addons"]] == [Toolmend]


def test_options():
    with taddons.context() as context:
        for addon in (Toolmend(), TlsHosts(None, None)):
            context.master.addons.register(addon)
        assert [name for name in OPTIONS if f"toolmend_{name}" not in context.options] == []


def test_the_gateways_routes():
    assert {path: client_protocol(path) for path in GATEWAY_ROUTES} == GATEWAY_ROUTES


def test_the_fields_of_a_report():
    report = toolmend.Report()
    report.repaired("rule", "place", "summary")
    assert set(REPORT_FIELDS.split()) <= set(report.to_json())
    assert set(MEMBERS["Repair"].split()) <= set(report.to_json()["repairs"][0])


def test_the_pytest_plugin(pytestconfig):
    assert [pytestconfig.getini(f"toolmend_{name}") for name in ("rules", "provider")] == ["", ""]
    assert pytestconfig.getini("toolmend_flows") == [ROOT / "flows"]
    assert pytestconfig.getoption("--toolmend-update") in (True, False)
    assert any(line.startswith("toolmend_flows(") for line in pytestconfig.getini("markers"))
    assert hasattr(pytest_plugin, "toolmend_proxy")
    assert {"url", "certificate", "environment"} <= set(pytest_plugin.ReplayProxy.__annotations__)
