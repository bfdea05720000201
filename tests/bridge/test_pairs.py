"""Every client's protocol reaches every upstream's."""

import json

import pytest

from tests.bridge.talk import ANTHROPIC, CHAT, DECLARED, GEMINI, MENDER, PATHS, RESPONSES, hear, history_key, past_turn
from tests.support.replies import reply
from tests.support.tools import LS, LS_TEXT, READ
from toolmend.bridge.exchange import GatewayExchange, RoutedRequest
from toolmend.bridge.routes import Routes

CLIENTS = (CHAT, ANTHROPIC, RESPONSES, GEMINI)
UPSTREAMS = (*CLIENTS, "ollama")
ROUTES = Routes(MENDER.book)


@pytest.mark.parametrize(("client", "upstream"), [(a, b) for a in CLIENTS for b in UPSTREAMS if a != b])
@pytest.mark.parametrize("stream", [False, True])
def test_a_result_goes_up_and_a_call_comes_back(client, upstream, stream):
    model = "vllm/m"
    body = {history_key(client): past_turn(client, {"c1": READ}, {"c1": "The file."}), "tools": DECLARED[client]}
    path = f"/v1beta/models/{model}:{'streamGenerateContent?alt=sse' if stream else 'generateContent'}"
    if client != GEMINI:
        path = PATHS[client]
        body |= {"model": model, "stream": stream}
    routed = RoutedRequest(ROUTES, path, json.dumps(body).encode())
    crossing = GatewayExchange(MENDER, routed, sent_as=upstream)
    assert (crossing.protocol, crossing.request.count(b"The file.")) == (upstream, 1)
    heard = hear(crossing, reply(upstream, [f"Looking.\n{LS_TEXT}"], 5 * stream))
    assert (heard.text.strip(), heard.calls) == ("Looking.", [LS])
