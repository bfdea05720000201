"""Ollama's model sees its whole prompt, or the report says why not."""

import json
import random

import httpx2
import pytest

import toolmend
from tests.support.exchanges import request_for
from tests.support.ollama import BLIND, Ollama, error
from tests.support.replies import reply
from tests.support.upstream import Answer, Received

NATIVE, CHAT = "/api/chat", "/v1/chat/completions"
BOTH = pytest.mark.parametrize("stream", [False, True])


def said(tokens, role="user"):
    return {"role": role, "content": "Keep the rules. " * (tokens // 4)}


def one_message(tokens):
    return [said(tokens)]


def many_messages(tokens):
    return [said(500, role) for role in ("user", "assistant") * (tokens // 1000)] + [said(8)]


class Client:
    def __init__(self, upstream, server=None, **options):
        self.server = upstream.answer = server or Ollama()
        self.upstream = upstream
        self.reports = []
        self.http = toolmend.http_client(on_report=self.reports.append, base_url=upstream.url, **options)

    def ask(self, messages, path=NATIVE, **fields):
        self.upstream.requests.clear()
        self.response = self.http.post(
            path, json=request_for("ollama") | {"messages": messages, "stream": False} | fields
        )
        self.report = self.reports[-1]
        return self

    @property
    def saw_all(self):
        return "tool_calls" in self.response.text and BLIND not in self.response.text and self.report.valid

    @property
    def was_untouched(self):
        return [each.body for each in self.upstream.requests] == [self.response.request.content]

    @property
    def sizes(self):
        chats = [each.json for each in self.upstream.requests if each.path == NATIVE]
        return [each.get("options", {}).get("num_ctx") for each in chats]

    @property
    def cut(self):
        (problem,) = [each for each in self.report.problems if each.kind == "cut_prompt"]
        return f"{problem.severity}: {problem.message}"


@BOTH
@pytest.mark.parametrize("conversation", [one_message, many_messages])
def test_a_long_prompt_gets_the_context_that_it_needs(upstream, conversation, stream):
    client = Client(upstream).ask(conversation(10_000), stream=stream, options={"seed": 1})
    assert client.saw_all
    assert upstream.requests[-1].json["options"] == {"seed": 1, "num_ctx": 16384}
    assert [each.place for each in client.report.repairs if each.rule == "context"] == ["options.num_ctx"]
    assert client.ask(conversation(11_000), stream=stream).saw_all
    assert (client.sizes, client.server.loaded) == ([16384], [4096, 16384])


@BOTH
def test_a_growing_conversation_is_never_cut_and_reloads_seldom(upstream, stream):
    chance = random.Random(1)
    client = Client(upstream, Ollama(bytes_per_token=3.8))
    messages = []
    while len(json.dumps(messages)) < 110_000:
        messages += [said(chance.randrange(2500), "assistant"), said(chance.randrange(8, 2500))]
        assert client.ask(messages, stream=stream).saw_all
    assert client.server.loaded == sorted(client.server.loaded)
    assert len(client.server.loaded) <= 4


@pytest.mark.parametrize("path", [NATIVE, CHAT])
@pytest.mark.parametrize(
    ("context", "tokens", "fields"),
    [
        (4096, 100, {"stream": True}),
        (4096, 2500, {"stream": True}),
        (4096, 3500, {}),
        (32768, 20_000, {}),
        (32768, 20_000, {"stream": True, "options": {"num_ctx": 32768}}),
    ],
)
def test_a_prompt_that_fits_passes_after_one_request(upstream, path, context, tokens, fields):
    client = Client(upstream, Ollama(context), provider="ollama").ask(one_message(tokens), path, **fields)
    assert (client.saw_all, client.was_untouched, client.report.warnings) == (True, True, [])


def test_a_long_stream_that_fits_keeps_the_servers_own_context(upstream):
    client = Client(upstream, Ollama(32768)).ask(one_message(20_000), stream=True)
    assert (client.saw_all, client.sizes, upstream.requests[0].json["truncate"]) == (True, [None], False)
    assert client.ask(one_message(10_000), stream=True).was_untouched


def test_what_one_model_needed_costs_short_prompts_and_other_models_nothing(upstream):
    client = Client(upstream).ask(one_message(10_000))
    assert client.ask(one_message(100)).was_untouched
    assert client.ask(one_message(3500), model="other").was_untouched


def test_plain_chat_may_forget_but_a_format_may_not(upstream):
    client = Client(upstream)
    assert client.ask(many_messages(10_000), tools=[]).was_untouched
    assert client.report.valid
    assert client.ask(many_messages(10_000), tools=[], format="json").sizes[2] == 16384


def test_media_and_past_reasoning_are_not_taken_for_a_cut(upstream):
    def answer(request):
        return Answer(reply("ollama", ["Hi"]).body.replace(b'"done"', b'"prompt_eval_count": 900, "x": 1, "done"', 1))

    messages = [said(8) | {"images": ["QUJD" * 9000]}, said(8, "assistant") | {"thinking": "Hm. " * 9000}, said(8)]
    client = Client(upstream, answer).ask(messages)
    assert (client.was_untouched, client.report.problems) == (True, [])


@BOTH
@pytest.mark.parametrize("conversation", [one_message, many_messages])
def test_the_clients_own_context_is_kept_and_its_cut_named(upstream, conversation, stream):
    client = Client(upstream).ask(conversation(10_000), stream=stream, options={"num_ctx": 3000})
    assert client.was_untouched
    assert client.cut.startswith("error: Ollama cut")
    assert "options.num_ctx from 3000 to 16384" in client.cut


@BOTH
@pytest.mark.parametrize("conversation", [one_message, many_messages])
def test_a_cut_on_the_chat_endpoint_is_named_from_the_first_reply_on(upstream, conversation, stream):
    client = Client(upstream)
    for provider in ("generic", "ollama"):
        assert client.ask(conversation(10_000), CHAT, stream=stream).was_untouched
        assert (client.report.provider, client.report.valid) == (provider, False)
        assert "OLLAMA_CONTEXT_LENGTH=16384" in client.cut


@BOTH
def test_a_context_that_does_not_load_falls_back_to_the_clients_request(upstream, stream):
    client = Client(upstream, Ollama(memory=8192)).ask(one_message(10_000), stream=stream)
    assert (client.response.status_code, upstream.requests[-1].body) == (200, client.response.request.content)
    assert "error: Ollama cut" in client.cut
    assert "num_ctx 16384 did not load" in client.cut
    client.server.memory *= 2
    assert client.ask(one_message(10_000), stream=stream).saw_all


@BOTH
@pytest.mark.parametrize(("tokens", "largest"), [(13_000, 12_000), (90_000, None)])
def test_beyond_the_models_maximum_the_client_gets_the_overflow(upstream, tokens, largest, stream):
    client = Client(upstream, Ollama(maximum=12_000)).ask(one_message(tokens), stream=stream)
    assert (client.response.status_code, client.sizes[-1]) == (400, largest)
    assert "exceeds the context length" in client.response.json()["error"]
    assert "does not fit the model's largest context" in "".join(client.report.errors)


def test_a_client_that_forbids_a_cut_gets_the_overflow_if_no_more_loads(upstream):
    client = Client(upstream, Ollama(memory=4096)).ask(one_message(10_000), stream=True, truncate=False)
    assert (client.response.status_code, client.sizes) == (400, [None, 16384, None])
    assert "did not load" in "".join(client.report.errors)


def test_a_server_that_is_started_with_less_is_noticed(upstream):
    client = Client(upstream, Ollama(32768)).ask(one_message(20_000), stream=True)
    client.server.context = 4096
    assert client.ask(many_messages(10_000), stream=True).cut.startswith("error")
    assert client.ask(many_messages(10_000), stream=True).saw_all


def test_a_client_that_gave_up_does_not_make_the_model_load_again():
    server = Ollama()
    gave_up = []

    def answer(request):
        scripted = server(Received(request.url.path, {}, request.content))
        if b"num_ctx" in request.content and not gave_up:
            gave_up.append(True)
            raise KeyboardInterrupt
        body = scripted.body if isinstance(scripted.body, bytes) else b"".join(scripted.body)
        return httpx2.Response(scripted.status, stream=httpx2.ByteStream(body))

    client = httpx2.Client(transport=toolmend.Transport(httpx2.MockTransport(answer)))
    request = request_for("ollama") | {"messages": one_message(10_000)}
    with pytest.raises(KeyboardInterrupt):
        client.post("http://localhost/api/chat", json=request)
    assert "tool_calls" in client.post("http://localhost/api/chat", json=request).text
    assert server.loaded == [4096, 16384]


def test_a_server_that_names_no_maximum_is_not_asked_for_ever(upstream):
    client = Client(upstream, Ollama(shows=False, maximum=16384))
    assert client.ask(one_message(10_000), stream=True).saw_all
    assert client.ask(one_message(20_000), stream=True).response.status_code == 400
    assert len(client.sizes) <= 3


def test_another_error_after_the_context_grew_is_the_one_that_the_client_gets(upstream):
    server = Ollama()
    client = Client(upstream, lambda request: error("busy", 503) if b"num_ctx" in request.body else server(request))
    assert client.ask(one_message(10_000)).response.json() == {"error": "busy"}


def test_a_rule_caps_the_context(upstream, tmp_path):
    (tmp_path / "ollama.yaml").write_text("version: 1\nextends: ollama\nrequest: {context: {most: 12000}}")
    client = Client(upstream, rules=tmp_path)
    assert (client.ask(one_message(10_000), stream=True).saw_all, client.sizes) == (True, [None, 12000])
    assert client.ask(one_message(13_000), stream=True).response.status_code == 400
    assert "raise request.context.most" in "".join(client.report.errors)


@BOTH
def test_without_refitting_a_cut_is_only_named(upstream, stream):
    client = Client(upstream, refit=False).ask(one_message(10_000), stream=stream)
    assert (client.was_untouched, client.report.valid) == (True, False)


def test_the_server_is_asked_only_where_the_request_went():
    asked = []

    def answer(request):
        asked.append((str(request.url), request.headers["authorization"]))
        return httpx2.Response(400, stream=httpx2.ByteStream(error("exceeds the context length", 400).body))

    client = httpx2.Client(transport=toolmend.Transport(httpx2.MockTransport(answer)), headers={"authorization": "k"})
    client.post("https://gpu.example:8443/ollama/api/chat", json=request_for("ollama") | {"messages": [said(9000)]})
    assert set(asked) == {(f"https://gpu.example:8443/ollama/api/{name}", "k") for name in ("chat", "show")}
