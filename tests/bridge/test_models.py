"""Each model is asked in a form that it takes, and an unknown one as the newest of its family."""

import pytest

from tests.bridge.talk import ANTHROPIC, CHAT, GEMINI, RESPONSES, ask, losses, sent

OFF = {"type": "disabled"}


def budget(tokens):
    return {"type": "enabled", "budget_tokens": tokens}


@pytest.mark.parametrize(
    ("model", "thinking", "config"),
    [
        ("gemini-4-argon", budget(8000), {"thinkingLevel": "MEDIUM", "includeThoughts": True}),
        ("gemini-4-argon", {"type": "adaptive"}, {"includeThoughts": True}),
        ("gemini-helium", budget(31999), {"thinkingLevel": "HIGH", "includeThoughts": True}),
        ("gemini-3-pro-preview", budget(8000), {"thinkingLevel": "HIGH", "includeThoughts": True}),
        ("gemini-3.1-pro-preview", OFF, {"thinkingLevel": "LOW"}),
        ("gemini-3-flash-preview", OFF, {"thinkingLevel": "MINIMAL"}),
        ("models/gemini-3.5-flash-lite", OFF, {"thinkingLevel": "MINIMAL"}),
        ("gemini-3.7-flash", OFF, {"thinkingLevel": "LOW"}),
        ("gemini-flash-latest", OFF, {"thinkingLevel": "LOW"}),
        ("gemini-2.5-flash", OFF, {"thinkingBudget": 0}),
        ("gemini-2.5-pro", budget(8000), {"thinkingBudget": 8000, "includeThoughts": True}),
    ],
)
def test_gemini_gets_a_level_or_a_budget(model, thinking, config):
    crossing = ask(ANTHROPIC, GEMINI, model=f"gemini/{model}", thinking=thinking)
    assert sent(crossing)["generationConfig"]["thinkingConfig"] == config


@pytest.mark.parametrize(("effort", "level"), [("minimal", "LOW"), ("xhigh", "HIGH"), ("unheard-of", "HIGH")])
def test_an_effort_becomes_the_nearest_level_and_is_reported(effort, level):
    crossing = ask(RESPONSES, GEMINI, model="gemini/gemini-4-neon", reasoning={"effort": effort})
    assert sent(crossing)["generationConfig"]["thinkingConfig"] == {"thinkingLevel": level}
    assert f"the effort {effort}, which became {level.lower()}" in losses(crossing)


@pytest.mark.parametrize(
    ("model", "switch"),
    [
        ("deepseek/deepseek-v4-pro", {"thinking": OFF}),
        ("deepseek/deepseek-flash", {"thinking": OFF}),
        ("moonshot/kimi-k2.6", {"thinking": OFF}),
        ("qwen/qwen3.6-plus", {"enable_thinking": False}),
        ("vllm/Qwen/Qwen3-32B", {"chat_template_kwargs": {"enable_thinking": False, "thinking": False}}),
        ("openai/gpt-5.1", {"reasoning_effort": "none"}),
        ("openai/gpt-5-mini", {"reasoning_effort": "minimal"}),
        ("qwen/qwen3-235b-a22b-thinking-2507", {}),
        ("mistral/devstral", {}),
    ],
)
def test_thinking_is_turned_off_in_the_upstreams_words(model, switch):
    body = sent(ask(ANTHROPIC, CHAT, model=model, thinking=OFF))
    assert {key: body[key] for key in body.keys() - {"model", "messages", "tools"}} == switch


def test_an_effort_of_none_turns_thinking_off_too():
    body = sent(ask(RESPONSES, CHAT, model="deepseek/deepseek-flash", reasoning={"effort": "none"}))
    assert body["thinking"] == OFF
    assert "reasoning_effort" not in body


def test_an_unknown_deepseek_model_goes_on_thinking_beside_a_forced_call():
    request = sent(ask(ANTHROPIC, CHAT, model="deepseek/deepseek-next", tool_choice={"type": "any"}))
    assert not request.keys() & {"thinking", "tool_choice"}


@pytest.mark.parametrize(("model", "signed"), [("gemini-helium", True), ("gemini-2.5-flash", False)])
def test_an_unknown_gemini_gets_signatures(model, signed):
    turns = [
        {"role": "user", "content": "Go."},
        {"type": "function_call", "call_id": "c1", "name": "f", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": "done"},
    ]
    assert (b"thoughtSignature" in ask(RESPONSES, GEMINI, turns, model=f"gemini/{model}").request) == signed


@pytest.mark.parametrize(
    ("model", "kind", "media_type"),
    [("ollama/m", "document", "application/pdf"), ("deepseek/deepseek-v4-pro", "image", "image/png")],
)
def test_media_that_the_rules_rule_out_becomes_a_note(model, kind, media_type):
    block = {"type": kind, "source": {"type": "base64", "media_type": media_type, "data": "JVBERg=="}}
    crossing = ask(ANTHROPIC, CHAT, [{"role": "user", "content": [block]}], model=model)
    assert b"JVBERg==" not in crossing.request
    assert [each.rule for each in crossing.report.repairs] == ["drop_media"]
