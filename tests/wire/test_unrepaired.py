"""The LLM endpoints that pass unrepaired, and what is said of them."""

import pytest
from mitmproxy import http

from toolmend.proxy.reporting import unrepaired
from toolmend.proxy.reporting.run_summary import Summary
from toolmend.wire.protocols import protocol_for
from toolmend.wire.unrepaired import unrepaired_endpoint


@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("/v1beta/interactions?alt=sse", "Gemini's Interactions"),
        ("/v1beta/interactions/live", "Gemini's Interactions"),
        ("/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent", "Gemini's Live API"),
        ("/v1/projects/p/locations/l/publishers/mistralai/models/m%3ArawPredict", "Vertex's rawPredict"),
        ("/model/a.b-v1%3A0/invoke-with-response-stream", "Bedrock's InvokeModel for other models than Claude"),
        ("/v1/realtime?model=m", "OpenAI's Realtime"),
        ("/v1/threads/t/runs", "OpenAI's Assistants"),
        ("/v1/completions/", "legacy completions"),
        ("/openai/deployments/d/completions", "legacy completions"),
        ("/completion", "legacy completions"),
        ("/v2/chat", "Cohere's chat"),
        ("/api/generate", "Ollama's generate"),
        ("/v1/embeddings", None),
        ("/course/completions", None),
        ("/search?q=/api/generate", None),
    ],
)
def test_an_endpoint_is_named_by_its_path(target, name):
    assert (protocol_for(target), unrepaired_endpoint(target)) == (None, name)


@pytest.mark.parametrize("already", [False, True])
def test_it_is_named_once_in_the_log_and_once_in_the_summary(monkeypatch, caplog, already):
    monkeypatch.setattr(unrepaired, "_notices", [])
    for method, path in [("POST", "/v2/chat"), ("POST", "/v1/chat"), ("GET", "/v1/batches")]:
        unrepaired.notice(http.Request.make(method, f"https://llm.example{path}"))
    unrepaired.notice(http.Request.make("GET", "https://llm.example/v1/realtime", headers={"upgrade": "WebSocket"}))
    said = ["traffic to Cohere's chat passes unrepaired", "traffic to OpenAI's Realtime passes unrepaired"]
    assert caplog.messages == [f"toolmend: {each}" for each in said]
    summary = Summary()
    for each in said * already:  # As `run` does with each warning.
        summary.problems.add(each)
    assert [line.split(maxsplit=1) for line in summary.lines() if "unrepaired" in line] == [
        ["1", each] for each in said
    ]
