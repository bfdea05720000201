"""Local servers get their own rules with nothing configured, and no other server gets them."""

import json
import logging

import pytest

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
