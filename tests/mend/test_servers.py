"""Local servers get their own rules with nothing configured, and no other server gets them."""

import json
import logging

import pytest

import toolmend
from tests.support.replies import reply
from tests.support.upstream import Answer
from toolmend import Mender

NESTED = {
    "type": "object",
    "properties": {"to": {"$ref": "#/$defs/Address"}},
    "$defs": {"Address": {"type": "object", "properties": {"street": {"type": "string"}}}},
}
TOOLS = [{"type": "function", "function": {"name": "ship", "parameters": NESTED}}]
BODY = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Ship it."}], "tools": TOOLS}).encode()


@pytest.mark.parametrize(
    "url",
    [
        "http://localhost:11434/v1/chat/completions",
        "http://[::1]:11434/v1/chat/completions",
        "http://gpu.example:9999/api/chat",
        "https://gpu.example/ollama/api/chat/?x=1",
    ],
)
def test_ollama_is_known_by_its_port_or_its_path(url):
    exchange = Mender().exchange(url, BODY)
    (tool,) = json.loads(exchange.request)["tools"]
    assert exchange.report.provider == "ollama"
    assert "street" in tool["function"]["parameters"]["properties"]["to"]["properties"]


@pytest.mark.parametrize("server", ["localhost:8000", "localhost:8080", "localhost", "[::1]"])
def test_a_common_port_says_nothing(server):
    exchange = Mender().exchange(f"http://{server}/v1/chat/completions", BODY)
    assert (exchange.report.provider, exchange.request) == ("generic", BODY)


def test_a_web_applications_own_chat_passes():
    body = json.dumps({"messages": [], "tools": TOOLS}).encode()
    assert Mender().exchange("https://shop.example/api/chat", body).request == body


def test_the_users_choice_wins(tmp_path):
    url = "http://localhost:11434/api/chat"
    (tmp_path / "mine.yaml").write_text("version: 1\nmatch: {hosts: [localhost]}")
    assert Mender(tmp_path).exchange(url, BODY).report.provider == "mine"
    assert Mender(provider="generic").exchange(url, BODY).request == BODY


def test_a_file_keeps_the_lists_that_it_leaves_out(tmp_path):
    (tmp_path / "ollama.yaml").write_text("version: 1\nextends: ollama\nmatch: {ports: [9000]}")
    urls = ["//a:9000/v1/chat/completions", "//a:11434/v1/chat/completions", "//a/api/chat"]
    assert [Mender(tmp_path).exchange(url, BODY).report.provider for url in urls] == ["ollama", "generic", "ollama"]


def test_the_log_says_once_what_was_recognised(caplog):
    mender = Mender()
    with caplog.at_level(logging.INFO):
        for path in ("/v1/chat/completions", "/api/chat", "/v1/chat/completions"):
            mender.exchange(f"http://user:secret@localhost:11434{path}", BODY)
    assert caplog.messages == ["toolmend: localhost:11434 gets the rules of ollama, by its port"]


def chat(stream=False, headers=None, **fields):
    """A reply with more fields in each event."""
    answer = reply("openai-chat", ["Hi"], 9 * stream)
    more = json.dumps(fields)[1:-1].encode() + b", " * bool(fields)
    chunks = [each.replace(b'"choices"', more + b'"choices"') for each in (answer.body if stream else [answer.body])]
    return Answer(chunks if stream else chunks[0], answer.content_type, headers=headers or {})


def providers(upstream, turns, **options):
    """The rules that each request got. A turn is a model's name, and its reply."""
    reports = []
    client = toolmend.http_client(on_report=reports.append, base_url=upstream.url, **options)
    for model, answer in turns:
        upstream.answer = answer
        client.post("/v1/chat/completions", json=json.loads(BODY) | {"model": model})
    return [each.provider for each in reports]


@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        ("ollama", chat(system_fingerprint="fp_ollama")),
        ("ollama", chat(True, system_fingerprint="fp_ollama")),
        ("llama.cpp", chat(system_fingerprint="b9222-9a532ae")),
        ("vllm", chat(True, system_fingerprint="vllm-0.27.1-tp2-d4572b80")),
        ("vllm", chat(prompt_logprobs=None)),
        ("lmstudio", chat(True, model="qwen3-8b", system_fingerprint="qwen3-8b")),
        ("lmstudio", chat(stats={}, system_fingerprint="qwen3-8b")),
        ("generic", chat(model="gpt-4o", system_fingerprint="fp_44709d6fcb")),
        ("generic", reply("openai-chat", ['{"system_fingerprint": "fp_ollama"}\nserver: llama.cpp'])),
    ],
)
def test_a_reply_shows_its_server(upstream, provider, answer):
    assert providers(upstream, [("m", answer)] * 2) == ["generic", provider]
    assert providers(upstream, [("m", answer)] * 2, provider="generic") == ["generic"] * 2


def test_a_routers_other_models_keep_their_rules_and_a_change_is_followed(upstream):
    local = chat(system_fingerprint="fp_ollama")
    turns = [("local", local), ("claude", chat()), ("local", chat()), ("local", chat())]
    assert providers(upstream, turns) == ["generic", "generic", "ollama", "generic"]


def test_a_pattern_that_is_none_is_named(tmp_path):
    (tmp_path / "mine.yaml").write_text("version: 1\nmatch:\n  replies: ['(']")
    with pytest.raises(toolmend.RuleError, match=r"mine\.yaml:3: this is not a regular expression"):
        Mender(tmp_path)
