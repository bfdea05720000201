"""What the shipped rules say of Gemini's models holds beneath any upstream's own `translated`."""

import json

import pytest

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
