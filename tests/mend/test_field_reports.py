"""Our own small versions of public bug reports, each named by its thread."""

import json

import pytest

from tests.support.tools import call, tool
from toolmend import Mender

EDITS = {"type": "array", "items": {"type": "object", "properties": {"old": {"type": "string"}}}}
TOOLS = [
    tool("exec", ["command"], command="string"),
    tool("view", ["path"], path="string", lines={"type": "array", "items": {"type": "integer"}}, size="integer"),
    tool("edit", ["edits"], edits=EDITS),
    tool("note", ["text"], text="string"),
    tool("grep", ["pattern"], pattern="string", **{"-n": "boolean"}),
    tool("site-text", ["url"], url="string", fresh="boolean"),
    tool("Sandbox_run_script", ["code"], code="string"),
    tool("skill-box____switchOn"),
    tool("clock-clock"),
]
LS = call("exec", command="ls")
M3 = "]<]minimax[>["
TAGS = "<function=exec><parameter=command>ls</parameter></function>"

AS_TEXT = {
    "anthropics/claude-code#71508": (
        'Reading it.\n\n<invoke name="view">\n<parameter name="path">C:\\Users\\t\\.notes\\a.md</parameter>\n</invoke>',
        call("view", path="C:\\Users\\t\\.notes\\a.md"),
    ),
    "anthropics/claude-code#69529": (
        'court\n<invoke name="exec">\n<parameter name="command">ls</parameter>\n</invoke>',
        LS,
    ),
    "anthropics/claude-code#64099": (
        '    <invoke name="exec">\n      <parameter name="command">ls</parameter>\n    </invoke>',
        LS,
    ),
    "can1357/oh-my-pi#8495": (
        '<|open|>toolscall tool="exec" index="1"<|sep|><|open|>argument key="command" type="string"<|sep|>ls'
        "argument<|sep|><|close|>call<|sep|><|close|>toolstoolsmessage<|sep|>",
        LS,
    ),
    "rynfar/meridian#94": ('Listing.\n[Tool Use: exec({"command": "ls"})]', LS),
    "AntSeed/antseed#213": (
        "<function=site-text>\n<parameter=url>\na\n</parameter>\n</function>\n</tool_call>",
        call("site-text", url="a"),
    ),
    "apmantza/pi-free#376": (
        "<｜DSML｜site-text>\n <url>a</url>\n <fresh>false</fresh>\n</｜DSML｜site-text>",
        call("site-text", url="a", fresh=False),
    ),
    "raullenchai/Rapid-MLX#1031": (f"<tool_call>Let me see.{TAGS}</tool_call>", LS),
    "ml-explore/mlx-lm#1316": ("<function name='exec'>\n  <param name='command'>ls</param>\n</function>", LS),
    "vllm-project/vllm-ascend#12815": (
        f'{M3}<tool_call>{M3}<invoke name="grep">{M3}<pattern>a{M3}</pattern>{M3}<-n>true{M3}</-n>{M3}</invoke>{M3}</tool_call>',
        call("grep", pattern="a", **{"-n": True}),
    ),
}
STRUCTURED = {
    "AtomicBot-ai/atomic-agent#182": ("view", '{"path": "a", "size": "200"}', call("view", path="a", size=200)),
    "earendil-works/pi#9931": ("edit", '{"edits": ["{\\"old\\": \\"a\\"}"]}', call("edit", edits=[{"old": "a"}])),
    "simonw/llm#1552": ("run_script", '{"code": "1"}', call("Sandbox_run_script", code="1")),
    "openclaw/openclaw#39328": ("tools/exec", '{"command": "ls"}', LS),
    "lobehub/lobehub#14577": ("switchOn", "{}", call("skill-box____switchOn")),
    "QwenLM/Qwen-Agent#767": ("clock", "{}", call("clock-clock")),
    "OpenHands/software-agent-sdk#2488": (
        "view",
        '{"path": "a", "lines": \\n[1, 9]\\n\\n}',
        call("view", path="a", lines=[1, 9]),
    ),
    "yigit353/langchain-qwq#30": ("exec", '{"command": "ls"}}', LS),
    "PyModel/pythinker-code#62": ("note", '{"text": "one \\* two"}', call("note", text="one \\* two")),
    "liveloveapp/hashbrown#60": ("exec", json.dumps('{"command": "ls"}'), LS),
}


def calls_for(message):
    request = {"model": "m", "messages": [], "tools": [{"type": "function", "function": each} for each in TOOLS]}
    exchange = Mender().exchange("http://localhost/v1/chat/completions", json.dumps(request))
    reply = json.loads(exchange.mend_reply(json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]})))
    functions = [each["function"] for each in reply["choices"][0]["message"].get("tool_calls", [])]
    return [call(each["name"], **json.loads(each["arguments"])) for each in functions]


@pytest.mark.parametrize(("text", "meant"), AS_TEXT.values(), ids=AS_TEXT)
def test_a_call_in_text(text, meant):
    assert calls_for({"content": text}) == [meant]


@pytest.mark.parametrize(("name", "arguments", "meant"), STRUCTURED.values(), ids=STRUCTURED)
def test_a_structured_call(name, arguments, meant):
    assert calls_for({"tool_calls": [{"id": "a", "function": {"name": name, "arguments": arguments}}]}) == [meant]
