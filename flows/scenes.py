"""What the clients ask and the scripted model answers, for each file that `make.py` records."""

import json
from dataclasses import dataclass
from urllib.parse import urlencode

from tests.support import bedrock
from tests.support.conversations import WRITE
from tests.support.exchanges import PATHS, request_for
from tests.support.replies import Native, Thought, reply
from tests.support.tools import LS_TEXT, READ_TEXT, TOOLS, tool
from tests.support.upstream import Answer

GATEWAY = ""
UPSTREAMS = {"vllm": "/v1", "gemini": "/v1beta"}

GOOGLE, ANY_HOST = "generativelanguage.googleapis.com", "llm.example"
CLOUD = "https://www.googleapis.com/auth/cloud-platform"


@dataclass(frozen=True)
class Step:
    """One request and the upstream's answer. `shows` are words that must stand in its report; if none, it is clean."""

    host: str
    path: str
    body: object
    answer: Answer
    shows: str


def step(protocol, said, shows, *, host=ANY_HOST, model="m", turns=(("user", "What is here?"),), tools=TOOLS, size=9):
    """`said` is an Answer, or the parts of a reply, which is streamed in deltas of `size` characters."""
    body = request_for(protocol, tools, model) | WRITE[protocol](turns)
    body |= {"stream": bool(size)} if protocol != "gemini" else {}
    body |= {"max_tokens": 1024} if protocol == "anthropic" else {}
    path = PATHS[protocol].format(model=model)
    if not size:
        path = path.replace("streamGenerateContent?alt=sse", "generateContent")
    if host == GOOGLE and protocol == "openai-chat":
        path = "/v1beta/openai/chat/completions"
    return Step(host, path, body, said if isinstance(said, Answer) else reply(protocol, said, size), shows)


def error(status, /, **fields):
    return Answer(json.dumps({"error": fields}).encode(), status=status)


def lifting(protocol, text, dialect, **more):
    """The same reply, streamed and whole."""
    return [step(protocol, [text], dialect, size=size, **more) for size in (9, 0)]


def sign_in(client, shows):
    query = {"response_type": "code", "client_id": client, "redirect_uri": "http://localhost/", "scope": CLOUD}
    path = f"/o/oauth2/v2/auth?{urlencode(query | {'state': 'a-random-state'})}"
    return Step("accounts.google.com", path, None, Answer(b"<p>Choose an account</p>", "text/html"), shows)


QWEN_XML = "<tool_call>\n<function=read_file>\n<parameter=path>\n00501.txt\n</parameter>\n<parameter=limit>\n40\n</parameter>\n</function>\n</tool_call>"
PLACE = {"type": "object", "properties": {"city": {"type": "string"}, "zip": {"type": ["string", "null"]}}}
BOOKING = tool(
    "book",
    ["to", "seats"],
    to={"$ref": "#/$defs/place"},
    seats={"type": "integer", "exclusiveMinimum": 0, "multipleOf": 2},
    kind={"const": "train"},
)
BOOKING["parameters"] |= {"$defs": {"place": PLACE}, "additionalProperties": False}
BOOKED = Native("book", '{"to": {"city": "Oslo"}, "seats": 2}')
STRICT = tool("read_file", ["path"], path="string", limit="integer") | {"strict": True}
LS = ("calls", [("call_1", "Bash", {"command": "ls"})])
LISTED = [("user", "What is here?"), LS, ("result", "call_1", "Bash", "a.txt")]
TOO_NARROW = error(
    403,
    code=403,
    message="Request had insufficient authentication scopes.",
    status="PERMISSION_DENIED",
    details=[{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "ACCESS_TOKEN_SCOPE_INSUFFICIENT"}],
)
CUT = Answer(reply("openai-chat", [f"Looking. {LS_TEXT}"], 9).body[:6], "text/event-stream", complete=False)

SCENES = {
    "lift-chat": lifting("openai-chat", f"Let me look.\n{LS_TEXT}", "hermes"),
    "lift-responses": lifting("openai-responses", '[TOOL_CALLS]Bash[ARGS]{"command": "ls"}', "mistral"),
    "lift-anthropic": lifting("anthropic", f"I will read it.\n{QWEN_XML}", "qwen"),
    "lift-gemini": lifting("gemini", '```tool_code\nprint(default_api.search(query="trains", tags=["night"]))\n```', "tool-code"),
    "lift-ollama": lifting("ollama", '{"name": "read_file", "arguments": {"path": "a.txt"}}', "json"),
    "lift-bedrock": [
        Step(bedrock.HOST, f"/model/qwen.qwen3-32b-v1%3A0/{verb}", bedrock.request(), bedrock.reply([f"Let me look.\n{LS_TEXT}"], size), "hermes")
        for verb, size in (("converse-stream", 9), ("converse", 0))
    ],
    "lift-bedrock-invoke": [
        Step(bedrock.HOST, f"/model/us.anthropic.claude-sonnet-4-6/{verb}", bedrock.INVOKE_REQUEST, bedrock.invoke_reply([f"Let me look.\n{LS_TEXT}"], size), "hermes")
        for verb, size in (("invoke-with-response-stream", 30), ("invoke", 0))
    ],
    "untouched": [
        step("openai-chat", [f"A call looks like this:\n\n> {READ_TEXT}\n\nShall I make one?"], ""),
        step("openai-chat", ["Let me look.", Native("Bash", '{"command": "ls"}')], ""),
    ],
    "schemas": [
        step("openai-chat", [BOOKED], "schema", host=GOOGLE, model="gemini-2.5-flash", tools=[BOOKING]),
        step("gemini", [BOOKED], "parametersJsonSchema", host=GOOGLE, model="gemini-2.5-flash", tools=[BOOKING]),
        step("openai-responses", [Native("read_file", '{"path": "a.txt", "limit": null}')], "require_all back", host="api.openai.com", tools=[STRICT]),
    ],
    "names": [
        step(
            "openai-chat",
            [Native("files_read", '{"path": "b.txt"}', "call_2")],
            "tool_names",
            host="api.openai.com",
            tools=[tool("files.read", ["path"], path="string")],
            turns=[("user", "Read both."), ("calls", [("call_1", "files.read", {"path": "a.txt"})]), ("result", "call_1", "files.read", "A")],
        ),
        step("anthropic", [Native("list", '{"filter_name": "a"}')], "property_names back", host="api.anthropic.com", tools=[tool("list", **{"filter[name]": "string"})]),
    ],
    "history": [
        step("anthropic", ["There is a.txt."], "pair_results", turns=[*LISTED[:2], ("result", "wrong", "Bash", "a.txt")]),
        step("openai-responses", ["Stopped."], "answer_calls", turns=[*LISTED[:2], ("user", "Stop.")]),
        step("openai-chat", ["There is a.txt."], "keep_orphans", turns=[LISTED[0], LISTED[2]]),
        step("openai-chat", ["There is a.txt."], "id_pattern reply_after_results", host="api.mistral.ai", turns=[*LISTED, ("user", "Well?")]),
        step("gemini", ["There is a.txt."], "sign_", host=GOOGLE, model="gemini-3-pro", turns=LISTED),
        step("openai-chat", ["There is a.txt."], "order_results", turns=[*LISTED[:2], ("user", "Well?"), LISTED[2]]),
        step("anthropic", ["Still a.txt."], "unique_ids", turns=LISTED * 2),
        step("openai-chat", ["There is a.txt."], "mend_arguments", turns=[LISTED[0], ("calls", [("call_1", "Bash", '{"command": "ls",}')]), LISTED[2]]),
        step("openai-chat", ["Nothing."], "drop_empty_calls", turns=[LISTED[0], ("calls", []), ("user", "Well?")]),
        step("openai-chat", ["There is a.txt."], "id_form fill_reasoning", host="api.moonshot.ai", model="kimi-k2", turns=LISTED),
        step("gemini", ["There is a.txt."], "open_with_user split_results_from_text", host=GOOGLE, model="gemini-3-pro", turns=[*LISTED[1:], ("user", "Well?")]),
    ],
    "structured-calls": [
        step("openai-chat", [Native("read_file", '{"path": "a.txt", "limit": "40",}')], "limit"),
        step("anthropic", [Native("bash", '{"command": "ls"}')], "Bash"),
        step("openai-responses", [Native("read_file", '{"limit": 40}')], "path"),
    ],
    "stripping": [
        step("openai-chat", ['{success: true, path: "a.txt"}I saved that.'], "fake_result"),
        step("openai-chat", [f'{READ_TEXT}\n<tool_response>{{"content": "made up"}}</tool_response>'], "hermes fake_result"),
    ],
    "tools-by-prompt": [
        step("gemini", [LS_TEXT], "prompt", host=GOOGLE, model="gemma-3-27b-it"),
        step("gemini", ["There is a.txt."], "prompt", host=GOOGLE, model="gemma-3-27b-it", turns=LISTED),
    ],
    "gateway": [
        step("anthropic", reply("openai-chat", [Thought("I should list."), LS_TEXT], 9), "hermes", host=GATEWAY, model="vllm/m"),
        step("openai-responses", reply("openai-chat", [QWEN_XML]), "qwen", host=GATEWAY, model="vllm/m", size=0),
        step("openai-chat", reply("gemini", [BOOKED], 9), "", host=GATEWAY, model="gemini/gemini-2.5-flash", tools=[BOOKING]),
    ],
    "scopes": [sign_in("1234-own.apps.googleusercontent.com", "retriever"), sign_in("681255809395-cli.apps.googleusercontent.com", "refuses")],
    "scope-error": [step(protocol, TOO_NARROW, "remedy", host=GOOGLE, model="gemini-2.5-flash") for protocol in ("gemini", "openai-chat")],
    "refused-tool": [
        step("openai-chat", error(400, message="Invalid schema for function 'book': 'required' is required to be supplied"), "book", tools=[BOOKING]),
    ],
    "broken-stream": [step("openai-chat", CUT, "stopped")],
}  # fmt: skip
