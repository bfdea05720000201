"""A request for reasoning beside tools goes to the protocol in which the model takes both."""

import json
from contextlib import ExitStack

import anthropic
import httpx
import httpx2
import openai
import pytest

from tests.bridge.talk import ANTHROPIC, CHAT, DECLARED, GO, MENDER, answers, ask, losses, past_turn, sent
from tests.bridge.test_responses_upstream import CALL, EVENTS, REASONING, RESPONSE, streamed
from tests.conftest import reverse, started
from tests.support.replies import reply
from tests.support.sdks import chat_completion
from tests.support.upstream import Answer
from toolmend.bridge.exchange import GatewayExchange, RoutedRequest
from toolmend.bridge.routes import Routes
from toolmend.mend.mender import Mender
from toolmend.proxy.recordings.compare import replay
from toolmend.proxy.recordings.in_process import offline_transport
from toolmend.proxy.recordings.match_rules import MatchRules
from toolmend.proxy.recordings.offline import OfflineModel
from toolmend.transport import Transport

TOOLS = [{"type": "function", "function": {"name": "f", "parameters": {"type": "object", "properties": {}}}}]
ASKED = {"model": "gpt-5.6", "messages": [GO], "tools": TOOLS, "reasoning_effort": "high"}
REFUSAL = {
    "message": "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    "param": "reasoning_effort",
}


class Provider:
    """It refuses tools beside reasoning over Chat."""

    def __init__(self, mender=None, refusal=REFUSAL):
        self._refusal = refusal
        self.requests = []
        self.reports = []
        transport = httpx2.MockTransport(self._answer)
        repairing = Transport(transport, mender=mender or MENDER.anew(), on_report=self.reports.append)
        self.client = httpx2.Client(transport=repairing)

    def _answer(self, request):
        self.requests.append(request)
        body = json.loads(request.content)
        if not request.url.path.endswith("/responses"):
            if body.get("tools") and body.get("reasoning_effort") != "none":
                return httpx2.Response(400, json={"error": self._refusal})
            return httpx2.Response(200, content=reply(CHAT, ["Hi."]).body)
        if body.get("stream"):
            return httpx2.Response(200, content=iter(streamed(EVENTS)), headers={"content-type": "text/event-stream"})
        return httpx2.Response(200, json=RESPONSE)

    @property
    def last(self):
        return json.loads(self.requests[-1].content)


@pytest.mark.parametrize(
    ("model", "fields", "path"),
    [
        ("gpt-5.4", {"reasoning_effort": "low"}, "/responses"),
        ("gpt-5.6-terra", {}, "/responses"),
        ("gpt-6-astra", {}, "/responses"),
        ("gpt-5.4", {}, "/chat/completions"),
        ("gpt-5.6", {"reasoning_effort": "none"}, "/chat/completions"),
        ("gpt-5.6", {"reasoning_effort": "high", "tools": []}, "/chat/completions"),
        ("gpt-5.6", {"n": 2}, "/chat/completions"),
        ("gpt-5.2", {"reasoning_effort": "high"}, "/chat/completions"),
    ],
)
def test_only_what_chat_would_refuse_leaves_it(model, fields, path):
    crossing = ask(CHAT, CHAT, model=f"openai/{model}", **fields)
    assert crossing.url == f"https://api.openai.com/v1{path}"
    effort = sent(crossing).get("reasoning", {}).get("effort") or sent(crossing).get("reasoning_effort")
    assert effort == fields.get("reasoning_effort")


def test_the_clients_own_settings_are_carried():
    own = {"store": True, "metadata": {"a": "b"}, "safety_identifier": "u", "service_tier": "flex"}
    crossing = ask(CHAT, CHAT, model="openai/gpt-5.6", reasoning_effort="max", verbosity="low", **own)
    expected = own | {"reasoning": {"effort": "max"}, "text": {"verbosity": "low"}}
    assert ({key: sent(crossing)[key] for key in expected}, losses(crossing)) == (expected, "")


def test_a_later_system_message_keeps_its_role():
    crossing = ask(CHAT, CHAT, [GO, {"role": "developer", "content": "Be brief."}], model="openai/gpt-5.6")
    assert sent(crossing)["input"][1] == {"role": "system", "content": [{"type": "input_text", "text": "Be brief."}]}


def test_a_translated_request_is_rerouted_too():
    body = {
        "model": "azure/gpt-5.4",
        "messages": [GO],
        "tools": DECLARED[ANTHROPIC],
        "output_config": {"effort": "low"},
    }
    routes = Routes(MENDER.book, ["azure=https://a.openai.azure.com/openai/v1"])
    crossing = GatewayExchange(MENDER, RoutedRequest(routes, "/v1/messages", json.dumps(body).encode()))
    assert (crossing.url.rpartition("/")[2], sent(crossing)["reasoning"]) == ("responses", {"effort": "low"})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("keeps", ["all", "calls"])
def test_reasoning_survives_between_turns_at_openais_own_host(stream, keeps):
    provider = Provider()
    sdk = openai.OpenAI(api_key="key", base_url="https://api.openai.com/v1", http_client=provider.client)
    (choice,) = chat_completion(sdk, stream, **ASKED).choices
    assert (choice.finish_reason, choice.message.content) == ("tool_calls", "On it.")
    assert [each.rule for each in provider.reports[0].repairs] == ["send_as"]

    past = [choice.message, *answers(CHAT, {"call_1": "done"})]
    if keeps == "calls":
        past = past_turn(CHAT, {"call_1": {"name": "f", "arguments": {}}}, {"call_1": "done"})
    chat_completion(sdk, stream, **ASKED | {"messages": [GO, *past]})
    assert [str(each.url) for each in provider.requests] == ["https://api.openai.com/v1/responses"] * 2
    assert (provider.last["reasoning"], provider.last["input"][1]) == ({"effort": "high"}, REASONING)
    assert CALL in provider.last["input"]


def test_an_azure_deployment_is_reached_under_v1():
    provider = Provider()
    address = {"azure_endpoint": "https://a.openai.azure.com", "azure_deployment": "mine", "api_version": "2024-10-21"}
    chat_completion(openai.AzureOpenAI(api_key="key", **address, http_client=provider.client), False, **ASKED)
    (request,) = provider.requests
    assert (str(request.url), request.headers["api-key"]) == ("https://a.openai.azure.com/openai/v1/responses", "key")
    assert provider.last["model"] == "mine"


def test_an_anthropic_client_is_served_at_openais_own_host():
    provider = Provider()
    sdk = anthropic.Anthropic(api_key="key", base_url="https://api.openai.com", http_client=provider.client)
    tools = [{"name": "f", "input_schema": {"type": "object"}}]
    fields = {"model": "gpt-5.6", "max_tokens": 99, "output_config": {"effort": "high"}}
    assert sdk.beta.messages.create(**fields, messages=[GO], tools=tools).stop_reason == "tool_use"
    (request,) = provider.requests
    assert (str(request.url), request.headers["authorization"]) == ("https://api.openai.com/v1/responses", "Bearer key")
    assert provider.last["reasoning"] == {"effort": "high"}


@pytest.mark.parametrize(("host", "fields"), [("example.org", {}), ("api.openai.com", {"n": 2})])
def test_elsewhere_the_error_passes_with_a_hint(host, fields):
    provider = Provider()
    response = provider.client.post(f"https://{host}/v1/chat/completions", json=ASKED | fields)
    assert (response.status_code, response.json(), len(provider.requests)) == (400, {"error": REFUSAL}, 1)
    assert "send_as: openai-responses" in response.headers["x-toolmend-hint"]
    assert provider.last["reasoning_effort"] == "high"


@pytest.mark.parametrize(
    ("message", "is_final"),
    [
        ("'reasoning_effort' is not supported when tools are given.", True),
        ("Function calling cannot be combined with reasoning_effort.", True),
        ("Unsupported parameter: 'reasoning_effort' is not supported with this model.", False),
    ],
)
def test_no_refit_trades_the_effort_for_the_tools(message, is_final):
    provider = Provider(refusal={"message": message})
    provider.client.post("https://example.org/v1/chat/completions", json=ASKED)
    assert all(b'"reasoning_effort"' in each.content for each in provider.requests) == is_final


def test_the_hints_rule_works(tmp_path):
    url = "https://example.org/api/chat/completions?tenant=1"
    hint = Provider().client.post(url, json=ASKED).headers["x-toolmend-hint"]
    rule = hint[hint.index("request: ") : hint.rindex("}") + 1]
    (tmp_path / "mine.yaml").write_text(f"version: 1\nextends: generic\nmatch: {{hosts: [example.org]}}\n{rule}\n")
    provider = Provider(Mender(tmp_path))
    assert provider.client.post(url, json=ASKED).json()["choices"][0]["finish_reason"] == "tool_calls"
    assert str(provider.requests[0].url) == "https://example.org/api/responses?tenant=1"


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["mitm", "yaml"])
def test_the_proxy_reroutes_and_its_recording_answers_the_same_client(upstream, tmp_path, suffix):
    file = tmp_path / f"a.{suffix}"
    upstream.answer = Answer(streamed(EVENTS), "text/event-stream")
    request = {"json": ASKED | {"stream": True}, "headers": {"host": "api.openai.com"}}
    with ExitStack() as stack:
        proxy = started(stack, tmp_path, [*reverse(upstream), "-w", file])
        live = httpx.post(f"{proxy.url}/v1/chat/completions", **request).content
    assert (upstream.requests[-1].path, b'"finish_reason":"tool_calls"' in live) == ("/v1/responses", True)
    assert [each.diff for each in replay(file, MENDER)] == [()]
    offline = httpx2.Client(transport=offline_transport(OfflineModel([file], MENDER, MatchRules()), MENDER))
    assert offline.post("https://api.openai.com/v1/chat/completions", **request).content == live


def test_an_observed_request_stays_as_it_is():
    body = json.dumps(ASKED | {"model": "openai/gpt-5.6"}).encode()
    crossing = GatewayExchange(MENDER, RoutedRequest(Routes(MENDER.book), "/v1/chat/completions", body), observing=True)
    assert (sent(crossing), [each.rule for each in crossing.report.repairs]) == (ASKED, ["send_as"])
