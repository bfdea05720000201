"""Asking the model again, on every protocol, as the official SDKs see it."""

import json
import random

import anthropic
import openai
import pytest

import toolmend
from tests.support import bedrock, sdks
from tests.support.exchanges import PATHS, body_of, events_in, request_for
from tests.support.replies import TOKENS, Native, Thought, chunk, reply, sse
from tests.support.sdks import ASK, QUESTION
from tests.support.second_requests import refusal, talk
from tests.support.tools import LS, LS_TEXT, READ, READ_TEXT, TOOLS, call, tool
from tests.support.upstream import Answer, Upstream
from toolmend import Mender
from toolmend.report import Kind
from toolmend.schema.validate.check import Checker

CHAT = "openai-chat"
every_protocol = pytest.mark.parametrize("protocol", ASK)
both_sizes = pytest.mark.parametrize("size", [0, 5], ids=["whole", "streamed"])


def written(name, **arguments):
    return f"<tool_call>{json.dumps(call(name, **arguments))}</tool_call>"


NO_PATH = written("read_file")
MISSHAPEN = written("read_file", path={"type": "string", "value": "a.txt"})
UNKNOWN = written("open_it", path="a.txt")
UNREADABLE = '<tool_call>{"name": "read_file", "arguments": {"path" "a.txt"}}</tool_call>'
NATIVE_READ = Native("read_file", '{"path": "a.txt"}', "call_9")
NATIVE_LS = Native("Bash", '{"command": "ls"}', "call_2")

# The first reply, the second, and the client's text and calls.
HELPED = {
    "invalid": ([f"Checking.\n{NO_PATH}"], [f"Sorry.\n{READ_TEXT}"], "Checking.", [READ]),
    "misshapen, then the constrained JSON": ([MISSHAPEN], [json.dumps(READ)], "", [READ]),
    "invalid, then structured": ([NO_PATH], [NATIVE_READ], "", [READ]),
    "unknown": ([f"Opening it:\n{UNKNOWN}\n"], [READ_TEXT], "Opening it:", [READ]),
    "unreadable": ([Thought("Hm."), UNREADABLE], [READ_TEXT], "", [READ]),
    "unreadable after a sound call": ([LS_TEXT + UNREADABLE], [LS_TEXT + READ_TEXT], "", [LS, READ]),
    "unreadable before a sound call": ([f"Both.\n{UNREADABLE}\n{LS_TEXT}"], [READ_TEXT], "Both.", [LS, READ]),
    "structured and invalid": (["Checking.", Native("read_file", "{}")], [NATIVE_READ], "Checking.", [READ]),
    "structured and unknown": ([Native("open_it", "{}")], [READ_TEXT], "", [READ]),
    "structured and unreadable": ([Native("read_file", '{"path" "a.txt"}')], [READ_TEXT], "", [READ]),
    "sound calls keep their places": ([Native("read_file", "{}"), NATIVE_LS], [NATIVE_LS, NATIVE_READ], "", [READ, LS]),
    "empty, then a call": ([], [f"Well.\n{READ_TEXT}"], "", [READ]),
    "only reasoning, then prose": ([Thought("Hm.")], ["It is sunny."], "It is sunny.", []),
}
NOT_HELPED = {
    "wrong again": ([f"Checking.\n{NO_PATH}"], [NO_PATH]),
    "an apology": ([f"Checking.\n{UNREADABLE}"], ["Sorry."]),
    "unknown again": ([UNKNOWN], [UNKNOWN]),
    "another tool": ([Native("read_file", "{}")], [LS_TEXT]),
    "only the sound call again": ([READ_TEXT + NO_PATH], [READ_TEXT]),
    "a sound value changed": ([written("read_file", path="b", limit="all")], [written("read_file", path="c", limit=1)]),
    "a sound value dropped": ([written("read_file", limit=5)], [READ_TEXT]),
    "one of two put right": ([NO_PATH + written("Bash")], [READ_TEXT]),
    "empty again": ([], []),
}
NOT_ASKED = {
    "prose": ["It is sunny."],
    "a sound call": ["Checking.", NATIVE_READ],
    "quoted": [f"It looks like `{NO_PATH}` in the log."],
    "fenced": [f"For example:\n```\n{UNKNOWN}\n```"],
    "mentioned": [f"The log has {UNREADABLE}"],
    "in a table": [f"| Call:\t{UNREADABLE}"],
    "a tag that is named": ["Calls to read_file start with this:\n<tool_call>"],
    "prose follows": [f"{UNKNOWN}\nThat is how it would look."],
    "prose follows an unreadable one": [f"{UNREADABLE}\nThat is how it would look."],
    "prose may follow": [f"{UNREADABLE.removesuffix('</tool_call>')}\n\nThat is wrong."],
    "markerless": [json.dumps(call("read_file"))],
    "markerless and unknown": [json.dumps(call("open_it", path="a"))],
    "a draft": [f"{UNKNOWN}</think>No tool is needed."],
}


def asked(protocol, answers, size=0, *, tools=TOOLS, retries=1, **fields):
    """An answer that is a list gives the parts of a reply."""
    request = request_for(protocol, tools) | fields
    if protocol == "openai-responses":
        request.setdefault("store", False)
    if protocol == "ollama":
        request["stream"] = bool(size)
    answers = [reply(protocol, each, size) if isinstance(each, list) else each for each in answers]
    return talk(PATHS[protocol].format(model="m"), json.dumps(request), answers, retries)


@pytest.fixture(scope="module")
def read_by_sdk():
    with Upstream() as server:

        def read(protocol, outcome, size):
            server.answer = Answer(outcome.body, outcome.content_type, outcome.status)
            return ASK[protocol](server.url, bool(size))

        yield read


@every_protocol
@both_sizes
@pytest.mark.parametrize("scene", HELPED)
def test_the_client_sees_one_right_reply(read_by_sdk, protocol, size, scene):
    first, second, text, calls = HELPED[scene]
    outcome = asked(protocol, [first, second], size)
    seen = read_by_sdk(protocol, outcome, size)
    assert (seen.text.strip(), seen.calls) == (text, calls)
    assert seen.for_calls in (None, bool(calls))
    assert len(set(seen.ids)) == len(seen.ids)
    assert seen.tokens == 2 * TOKENS
    assert outcome.report.valid
    assert outcome.report.valid_calls_after == len(calls)
    assert outcome.report.repairs[-1].rule == "ask_again"


@every_protocol
@both_sizes
@pytest.mark.parametrize("scene", NOT_HELPED)
def test_without_help_the_client_gets_the_same_bytes(protocol, size, scene):
    outcome = asked(protocol, NOT_HELPED[scene], size)
    assert len(outcome.requests) == 2
    assert outcome.body == asked(protocol, NOT_HELPED[scene], size, retries=0).body
    assert outcome.report.problems[-1].kind is Kind.ASKED_AGAIN


@every_protocol
@both_sizes
def test_a_second_request_that_fails_changes_nothing(protocol, size):
    first = [f"Checking.\n{UNKNOWN}"]
    torn = reply(protocol, [READ_TEXT], size)
    torn = Answer([body_of(torn)[:-40]], torn.content_type, complete=False)
    for second in (refusal("Slow down.", 429), torn, reply(protocol, [READ_TEXT], size, cut=True), Answer(b"<html>")):
        outcome = asked(protocol, [first, second], size)
        assert (outcome.status, outcome.aborted) == (200, False)
        assert outcome.body == asked(protocol, [first], size, retries=0).body


@every_protocol
@both_sizes
@pytest.mark.parametrize("scene", NOT_ASKED)
def test_what_may_be_no_call_is_never_asked_about(protocol, size, scene):
    first = [NOT_ASKED[scene]]
    assert asked(protocol, first, size).body == asked(protocol, first, size, retries=0).body


@every_protocol
@both_sizes
def test_the_token_limit_is_not_asked_about(protocol, size):
    for parts in ([READ_TEXT[:50]], [], [Native("read_file", "{}")]):
        first = [reply(protocol, parts, size, cut=True)]
        assert asked(protocol, first, size).body == asked(protocol, first, size, retries=0).body


@every_protocol
def test_prose_has_gone_out_and_the_attempt_has_not(protocol):
    first = reply(protocol, [f"Checking.\n{UNREADABLE}"], 10)
    for chunks in (first.body, [body_of(first)]):
        outcome = asked(protocol, [Answer(chunks, first.content_type), [READ_TEXT]], 10)
        assert b"Checking." in outcome.early
        assert b"<tool_call" not in outcome.body


def test_prose_after_a_failed_attempt_is_not_delayed():
    first = reply(CHAT, [f"{UNREADABLE}\nThat is how it looks. " + "And so on. " * 5], 11)
    outcome = talk(
        PATHS[CHAT], json.dumps(request_for(CHAT)), [Answer(first.body[:-6], first.content_type, complete=False)]
    )
    assert outcome.body == b"".join(first.body[:-6])


def test_any_chunks_give_the_same_reply():
    rng = random.Random(1)
    for _ in range(30):
        protocol = rng.choice(list(ASK))
        first, second, *_ = rng.choice([*HELPED.values(), *NOT_HELPED.values()])
        answer = reply(protocol, first, rng.randint(1, 30))
        body = body_of(answer)
        step = rng.randint(1, 400)
        chunked = Answer([body[at : at + step] for at in range(0, len(body), step)], answer.content_type)
        outcome = asked(protocol, [chunked, second], 5)
        assert len(outcome.requests) == 2
        assert outcome.body == asked(protocol, [answer, second], 5).body


@pytest.mark.parametrize(
    "attempt",
    [
        '<tool_call>{"name": "read_file", "arguments": {"path": "a.txt',
        "<tool_call>\n<function=open_it>\n<parameter=path>\na.txt\n</parameter>\n</function>\n</tool_call>",
        '[TOOL_CALLS]read_file[ARGS]{"path" "a.txt"}',
        '<tool_call>{"name": "read_file", "arguments": {"path"\n\n"a.txt"}}</tool_call><|im_end|>',
    ],
)
@both_sizes
def test_failed_attempts_in_other_forms(read_by_sdk, attempt, size):
    seen = read_by_sdk(CHAT, asked(CHAT, [[attempt], [READ_TEXT]], size), size)
    assert (seen.text, seen.calls) == ("", [READ])


@both_sizes
@pytest.mark.parametrize(
    "first", [NO_PATH, UNREADABLE, Native("open_it", "{}")], ids=["invalid", "unreadable", "unknown"]
)
def test_bedrock(size, first):
    answers = [bedrock.reply(["Checking.", first], size), bedrock.reply([READ_TEXT], size)]
    blocks, reason = bedrock.read(talk("/model/m/converse", json.dumps(bedrock.request()), answers).body)
    assert [block.get("text") or block["toolUse"]["input"] for block in blocks] == ["Checking.", READ["arguments"]]
    assert reason == "tool_use"


def test_a_stream_that_is_a_json_array():
    events = events_in(body_of(reply("gemini", [f"So.\n{UNKNOWN}"], 4)))
    first = Answer([b"[" + b",\r\n".join(json.dumps(each).encode() for each in events), b"]"])
    parts = [
        part
        for each in json.loads(asked("gemini", [first, [READ_TEXT]]).body)
        for part in each["candidates"][0]["content"]["parts"]
    ]
    assert "".join(part.get("text", "") for part in parts) == "So.\n"
    assert parts[-1] == {"functionCall": {"name": "read_file", "args": READ["arguments"]}}


def test_usage_that_has_gone_out_stays_as_it_is():
    usage = {"usage": {"completion_tokens": 3}}
    first = Answer(
        sse([chunk({"content": "So."}) | usage, chunk({"content": UNKNOWN}), chunk({}, "stop"), "[DONE]"]),
        "text/event-stream",
    )
    outcome = asked(CHAT, [first, [READ_TEXT]], 5)
    assert outcome.report.valid_calls_after == 1
    assert [each["usage"] for each in events_in(outcome.body) if "usage" in each] == [usage["usage"]]


@pytest.mark.parametrize("protocol", [CHAT, "anthropic"])
@both_sizes
def test_through_the_in_process_client(monkeypatch, protocol, size):
    answers = iter([reply(protocol, [f"Checking.\n{UNREADABLE}"], size), reply(protocol, [json.dumps(READ)], size)])
    with Upstream() as server, toolmend.http_client() as client:
        server.answer = lambda request: next(answers)
        options = {"api_key": "test", "max_retries": 0, "http_client": client}
        monkeypatch.setattr(sdks, "openai_client", lambda url: openai.OpenAI(base_url=f"{url}/v1", **options))
        monkeypatch.setattr(sdks, "anthropic_client", lambda url: anthropic.Anthropic(base_url=url, **options))
        seen = ASK[protocol](server.url, bool(size))
    assert (seen.text, seen.calls, seen.tokens) == ("Checking.\n", [READ], 2 * TOKENS)


# The second request

CONSTRAINTS = {
    "openai-chat": lambda request: request["response_format"]["json_schema"]["schema"],
    "openai-responses": lambda request: request["text"]["format"]["schema"],
    "anthropic": lambda request: request["output_config"]["format"]["schema"],
    "gemini": lambda request: request["generationConfig"]["responseJsonSchema"],
    "ollama": lambda request: request["format"],
}


@every_protocol
def test_a_note_goes_with_the_constraint_and_stays_if_that_is_refused(read_by_sdk, protocol):
    outcome = asked(protocol, [[MISSHAPEN], refusal("No grammars here."), [READ_TEXT]])
    first, constrained, told = outcome.requests
    assert told.items() < constrained.items()
    checker = Checker(CONSTRAINTS[protocol](constrained))
    assert [checker.accepts(each) for each in (READ, LS, call("read_file"))] == [True, False, False]
    assert told.keys() == first.keys()
    assert "Your call to read_file is malformed" in json.dumps(told)
    assert read_by_sdk(protocol, outcome, 0).calls == [READ]


def test_references_hold_inside_the_constraint():
    tree = tool("plant", ["root"], root={"$ref": "#/$defs/node"})
    tree["parameters"]["$defs"] = {"node": {"type": "integer"}}
    checker = Checker(CONSTRAINTS[CHAT](asked(CHAT, [[written("plant", root=[1, 2])], []], tools=[tree]).requests[1]))
    assert checker.accepts(call("plant", root=1))
    assert not checker.accepts(call("plant", root="oak"))


def test_an_unknown_tool_gets_the_names_and_no_constraint():
    second = asked("openai-responses", [[UNKNOWN], []], input="Go.").requests[1]
    assert "text" not in second
    assert [each["role"] for each in second["input"]] == ["user", "assistant", "user"]
    assert all(each["name"] in second["input"][-1]["content"] for each in TOOLS)


def test_an_empty_reply_gets_the_same_request():
    first, second = asked(CHAT, [["<think>Hm.</think>\n"], ["Yes."]]).requests
    assert first == second


def test_more_retries_go_on_with_a_message_and_sum_all_tokens():
    outcome = asked(CHAT, [[MISSHAPEN], [MISSHAPEN], [READ_TEXT]], retries=5)
    assert ["response_format" in each for each in outcome.requests] == [False, True, False]
    usage = json.loads(outcome.body)["usage"]
    before = json.loads(reply(CHAT, []).body)["usage"]
    assert usage["prompt_tokens"] == before["prompt_tokens"]
    assert usage["completion_tokens"] == 3 * TOKENS
    assert usage["total_tokens"] == before["total_tokens"] + 2 * TOKENS


def test_sound_values_deep_inside_may_not_change():
    tools = [
        tool(
            "edit", edits={"type": "array", "items": tool("", ["old", "new"], old="string", new="string")["parameters"]}
        )
    ]
    first = [written("edit", edits=[{"old": "a"}])]
    for old, helps in (("a", True), ("b", False)):
        outcome = asked(CHAT, [first, [written("edit", edits=[{"old": old, "new": "c"}])]], tools=tools)
        assert (outcome.report.valid_calls_after == 1) is helps


def test_the_constrained_json_counts_where_no_markerless_call_is_lifted(tmp_path):
    (tmp_path / "generic.yaml").write_text("version: 1\nextends: generic\nresponse: {markerless: false}\n")
    answers = [reply(CHAT, [MISSHAPEN]), reply(CHAT, [json.dumps(READ)])]
    assert talk(PATHS[CHAT], json.dumps(request_for(CHAT)), answers, mender=Mender(tmp_path)).report.valid_calls_after


REQUIRING = {
    "openai-chat": {"tool_choice": {"type": "function", "function": {"name": "read_file"}}},
    "openai-responses": {"tool_choice": "required"},
    "anthropic": {"tool_choice": {"type": "any"}},
    "gemini": {"toolConfig": {"functionCallingConfig": {"mode": "ANY"}}},
}


@pytest.mark.parametrize("protocol", REQUIRING)
@both_sizes
def test_a_missing_required_call(read_by_sdk, protocol, size):
    outcome = asked(protocol, [["I would read it."], [json.dumps(READ)]], size, **REQUIRING[protocol])
    seen = read_by_sdk(protocol, outcome, size)
    assert (seen.text, seen.calls) == ("I would read it.", [READ])
    assert "A tool call is required" in json.dumps(outcome.requests[1])
    checker = Checker(CONSTRAINTS[protocol](outcome.requests[1]))
    assert checker.accepts(READ)
    assert checker.accepts(LS) is (protocol != CHAT)


# The server's own failures

UNPARSED = "error parsing tool call: raw='{', err=unexpected end of JSON input"


@every_protocol
@both_sizes
def test_a_server_that_cannot_parse_its_model(read_by_sdk, protocol, size):
    outcome = asked(protocol, [refusal(UNPARSED, 500), [READ_TEXT]], size)
    assert outcome.requests[0] == outcome.requests[1]
    assert read_by_sdk(protocol, outcome, size).calls == [READ]


def test_the_servers_first_error_passes_if_it_fails_again():
    first = refusal(UNPARSED, 500)
    outcome = asked(CHAT, [first, refusal(f"{UNPARSED} again", 500)])
    assert (outcome.status, outcome.body) == (500, first.body)
    assert len(asked(CHAT, [refusal("Busy.", 500)]).requests) == 1


@pytest.mark.parametrize("protocol", [CHAT, "ollama"])
def test_a_stream_that_ends_with_such_an_error(read_by_sdk, protocol):
    def ending_with(message):
        begun = reply(protocol, ["Checking.", Thought("Hm.")], 20)
        error = (
            json.dumps({"error": message}).encode() + b"\n"
            if protocol == "ollama"
            else sse([{"error": {"message": message}}])[0]
        )
        return Answer([*begun.body[: 2 + (protocol == CHAT)], error], begun.content_type)

    seen = read_by_sdk(protocol, asked(protocol, [ending_with(UNPARSED), [READ_TEXT]], 5), 5)
    assert (seen.text, seen.calls) == ("Checking.", [READ])
    for answers in ([ending_with(UNPARSED), ["Sorry."]], [ending_with("Out of memory.")]):
        assert asked(protocol, answers, 5).body == body_of(answers[0])


@both_sizes
def test_a_malformed_function_call(read_by_sdk, size):
    candidate = {"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": "Malformed function call: read_file(path="}
    event = {"candidates": [candidate], "usageMetadata": {"candidatesTokenCount": 3}}
    first = Answer(sse([event]), "text/event-stream") if size else Answer(json.dumps(event).encode())
    outcome = asked("gemini", [first, [NATIVE_READ]], size)
    seen = read_by_sdk("gemini", outcome, size)
    assert (seen.calls, seen.tokens) == ([READ], TOKENS + 3)
    assert b"MALFORMED" not in outcome.body
    assert asked("gemini", [first, first], size).body == body_of(first)


# Loops


def repeated(protocol, results):
    arguments = READ["arguments"]
    turns = []
    for at, result in enumerate(results):
        if protocol == "gemini":
            turns.append({"role": "model", "parts": [{"functionCall": {"name": "read_file", "args": arguments}}]})
            answer = {"name": "read_file", "response": {"output": result}}
            turns.append({"role": "user", "parts": [{"functionResponse": answer}]})
        elif protocol == "anthropic":
            made = {"type": "tool_use", "id": f"c{at}", "name": "read_file", "input": arguments}
            turns.append({"role": "assistant", "content": [made]})
            turns.append(
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": f"c{at}", "content": result}]}
            )
        elif protocol == "openai-responses":
            made = {
                "type": "function_call",
                "call_id": f"c{at}",
                "name": "read_file",
                "arguments": json.dumps(arguments),
            }
            turns += [made, {"type": "function_call_output", "call_id": f"c{at}", "output": result}]
        else:
            function = {"name": "read_file", "arguments": json.dumps(arguments) if protocol == CHAT else arguments}
            turns.append(
                {"role": "assistant", "tool_calls": [{"id": f"c{at}", "type": "function", "function": function}]}
            )
            turns.append({"role": "tool", "tool_call_id": f"c{at}", "content": result})
    if protocol == "gemini":
        return {"contents": [{"role": "user", "parts": [{"text": "Go."}]}, *turns]}
    return {"input" if protocol == "openai-responses" else "messages": [*QUESTION, *turns]}


@every_protocol
@pytest.mark.parametrize(("results", "is_loop"), [("xxxx", True), ("axyxyxyxy", True), ("xxx", False), ("xxxy", False)])
def test_a_loop_is_reported_and_never_steered(protocol, results, is_loop):
    outcome = asked(protocol, [[NATIVE_READ]], **repeated(protocol, results))
    assert outcome.body == reply(protocol, [NATIVE_READ]).body
    assert [each.kind for each in outcome.report.problems] == [Kind.LOOP] * is_loop


@pytest.mark.parametrize(
    ("second", "why"),
    [
        ([UNKNOWN], "the model sent a call to an unknown tool"),
        ([LS_TEXT], "the model made another call, or changed its values"),
        (["I cannot."], "the model made no usable call"),
        (reply(CHAT, ["Let me"], cut=True), "the new reply was cut off"),
        (Answer(b"{}", status=429), "the provider answered with status 429"),
    ],
)
def test_the_report_says_why_asking_again_did_not_help(second, why):
    assert asked(CHAT, [[NO_PATH], second]).report.warnings[-1].endswith(f"did not help: {why}")


# Where it is not done


@both_sizes
def test_a_stored_reply_is_not_asked_about_and_the_report_says_why(size):
    outcome = asked("openai-responses", [[UNKNOWN]], size, store=True)
    assert outcome.body == body_of(reply("openai-responses", [UNKNOWN], size))
    assert "the provider stores the reply" in outcome.report.warnings[-1]


def test_several_choices_are_not_asked_about():
    assert len(asked(CHAT, [[NO_PATH]], 5, n=2).requests) == 1
    assert len(asked("gemini", [[]], generationConfig={"candidateCount": 2}).requests) == 1


def test_an_attempt_that_stands_in_a_result_is_a_quotation():
    assert len(asked(CHAT, [[UNKNOWN]], **repeated(CHAT, [f"It said: {UNKNOWN}"])).requests) == 1


def test_a_call_to_a_hosted_tool_is_not_unknown():
    request = request_for("anthropic")
    request["tools"].append({"type": "web_search_20250305", "name": "web_search"})
    answers = [reply("anthropic", [Native("web_search", "{}")])]
    assert talk(PATHS["anthropic"], json.dumps(request), answers).body == answers[0].body


def test_a_refusal_is_no_empty_reply():
    first = Answer(sse([chunk({"refusal": "No."}), chunk({}, "stop"), "[DONE]"]), "text/event-stream")
    assert events_in(asked(CHAT, [first]).body) == events_in(body_of(first))


def test_a_reply_that_is_too_large_to_keep(tmp_path):
    (tmp_path / "generic.yaml").write_text("version: 1\nextends: generic\nlimits: {held_bytes: 4096}\n")
    answers = [reply(CHAT, ["So. " * 100 + NO_PATH], 5)]
    outcome = talk(PATHS[CHAT], json.dumps(request_for(CHAT)), answers, mender=Mender(tmp_path))
    assert b'"tool_calls"' in outcome.body
    assert "too large to keep" in outcome.report.warnings[-1]
