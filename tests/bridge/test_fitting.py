"""`upstream.translated`. What the shipped rules say of Gemini's models holds beneath any upstream's own."""

import json

import pytest

from tests.bridge.talk import ANTHROPIC, CHAT, DECLARED, GEMINI, GO, RESPONSES
from toolmend.bridge.fitting import fit_for
from toolmend.bridge.translation import Translation
from toolmend.report import Report

REQUEST = {"messages": [{"role": "user", "content": "Go."}], "max_tokens": 128000, "reasoning_effort": "none"}
OFF = {"thinkingConfig": {"thinkingBudget": 0}}


@pytest.mark.parametrize(
    ("model", "own", "config"),
    [
        ("gemini-2.5-flash", {}, {"maxOutputTokens": 65536, **OFF}),
        ("gemini-2.5-pro", {}, {"maxOutputTokens": 65536}),
        ("models/gemini-2.0-flash", {"max_tokens": 30000}, {"maxOutputTokens": 8192}),
        ("gemini-2.5-pro", {"max_tokens": 100, "thinking": "optional"}, {"maxOutputTokens": 100, **OFF}),
        ("my-tuned-model", {"thinking": "optional"}, {"maxOutputTokens": 65536, **OFF}),
    ],
)
def test_a_models_limits(model, own, config):
    sent = Translation("openai-chat", "gemini", REQUEST, model, Report(), fit=own).request
    assert json.loads(sent)["generationConfig"] == config


@pytest.mark.parametrize("upstream", [CHAT, GEMINI, RESPONSES])
@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("max_tokens", {"max_tokens": 99}),
        ("temperature", {"temperature": 0}),
        ("top_p", {"top_p": 0.5}),
        ("top_k", {"top_k": 5}),
        ("stop", {"stop_sequences": ["X"]}),
        ("reasoning_effort", {"output_config": {"effort": "low"}}),
        ("reasoning_effort", {"thinking": {"type": "disabled"}}),
        ("parallel_tool_calls", {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}),
    ],
)
def test_an_omitted_setting_is_as_if_the_client_had_not_sent_it(upstream, name, fields):
    request = {"messages": [GO], "tools": DECLARED[ANTHROPIC], "max_tokens": 99, "temperature": 1}
    without = {key: value for key, value in request.items() if key != name}
    fitted = Translation(ANTHROPIC, upstream, request | fields, "gpt-5", Report(), fit={"omit": [name]})
    assert fitted.request == Translation(ANTHROPIC, upstream, without, "gpt-5", Report()).request


def test_what_was_fitted_is_reported_as_a_loss():
    report = Report()
    fit = {"max_tokens": 9, "omit": ["stream_options"]}
    sent = Translation(ANTHROPIC, CHAT, {"messages": [GO], "max_tokens": 99, "stream": True}, "o3", report, fit=fit)
    assert json.loads(sent.request) == {"model": "o3", "messages": [GO], "stream": True, "max_completion_tokens": 9}
    assert (report.repairs, report.warnings) == (
        [],
        [
            "not translated: stream_options, which was left out (upstream.translated)",
            "not translated: max_completion_tokens, which was lowered to 9 (upstream.translated)",
        ],
    )


@pytest.mark.parametrize(("model", "fit"), [("meta-llama/Llama-3", {"max_tokens": 9}), ("codellama-7b", {})])
def test_a_pattern_matches_with_or_without_a_prefix(model, fit):
    assert fit_for({"llama-*": {"max_tokens": 9}}, model) == fit
