"""Converse and ConverseStream, in process. botocore reads every stream."""

import json
from unittest.mock import patch
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import bedrock
from tests.support.bedrock import HOST, events_in, frame, read, reply, request, result, said, use
from tests.support.exchanges import MENDER, body_of, mended
from tests.support.replies import Native, Thought
from tests.support.tools import LS_TEXT, READ_TEXT, tool
from tests.support.upstream import Answer
from toolmend import Mender, http_client
from toolmend.wire.bedrock.reply import BedrockEditor
from toolmend.wire.protocols import edit_body
from toolmend.wire.transcript import transcribe

SIZES = pytest.mark.parametrize("size", [0, 1, 7])
LS = Native("Bash", '{"command": "ls"}')
GO = said("user", "Go.")
CALLED = said("assistant", use("a", "Bash", command="ls"))
LLAMA = "arn:aws:bedrock:us-east-1:1:inference-profile/us.meta.llama4-scout-17b-instruct-v1:0"
R1 = "us.deepseek.r1-v1:0"
HARMLESS = ["Plain words. ", "a < b, é", f"Write `{LS_TEXT}` to call.", Thought("Hm."), Native("get_time", "{}", "t")]
FAULTY = [LS_TEXT, f"Look.\n{READ_TEXT}", Native("bash", '{"command": "pwd",}'), "<tool_call>{"]


def exchange(body=None, model="m", mender=MENDER, verb="converse-stream", **options):
    url = f"https://{HOST}/model/{quote(model, safe='')}/{verb}"
    return mender.exchange(url, json.dumps(body or request()).encode(), **options)


def sent(body, model="m"):
    return json.loads(exchange(body, model).request)


def without_ids(blocks):
    return [(each["toolUse"]["name"], each["toolUse"]["input"]) if "toolUse" in each else each for each in blocks]


@SIZES
@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([f"Look.\n{LS_TEXT}"], [{"text": "Look.\n"}, ("Bash", {"command": "ls"})]),
        ([f"\n{LS_TEXT}\n<tool_response>made up</tool_response>"], [("Bash", {"command": "ls"})]),
        ([READ_TEXT, LS], [("Bash", {"command": "ls"}), ("read_file", {"path": "a.txt"})]),
        ([Native("bash", '{"command": "ls", "timeout": "5"}')], [("Bash", {"command": "ls", "timeout": 5})]),
        (
            [Native("Bash", '{"command": "a"}{"command": "b"}')],
            [("Bash", {"command": "a"}), ("Bash", {"command": "b"})],
        ),
        ([Thought(LS_TEXT)], [{"reasoningContent": {"reasoningText": {"text": LS_TEXT}}}, ("Bash", {"command": "ls"})]),
    ],
)
def test_a_reply_is_mended(parts, expected, size):
    blocks, reason = read(mended(exchange(), reply(parts, size, "end_turn")))
    assert (without_ids(blocks), reason) == (expected, "tool_use")


@SIZES
@pytest.mark.parametrize("reason", ["max_tokens", "guardrail_intervened", "malformed_tool_use"])
def test_a_call_that_was_cut_off_stays_text(reason, size):
    answer = reply([LS_TEXT[:-16]], size, reason)
    assert mended(exchange(), answer) == body_of(answer)


@settings(max_examples=40)
@given(st.lists(st.sampled_from(HARMLESS), max_size=4, unique_by=id), st.sampled_from([0, 1, 9]))
def test_a_sound_reply_passes_byte_for_byte(parts, size):
    answer = reply(parts, size)
    assert mended(exchange(), answer) == body_of(answer)


@settings(max_examples=60)
@given(st.lists(st.sampled_from(HARMLESS + FAULTY), max_size=4), st.sampled_from([3, 20]), st.integers(1, 300))
def test_neither_chunks_nor_deltas_nor_the_short_way_change_the_result(parts, size, step):
    body = body_of(reply(parts, size))

    def in_chunks():
        stream = exchange().reply_stream()
        return [*(stream.feed(body[at : at + step]) for at in range(0, len(body), step)), stream.close()]

    chunks = in_chunks()
    with patch.object(BedrockEditor, "take_text", return_value=None):
        assert in_chunks() == chunks
    assert b"".join(chunks) == exchange().mend_reply(body)
    assert read(b"".join(chunks)) == read(mended(exchange(), reply(parts, 1000)))


def test_prose_and_reasoning_are_not_delayed():
    stream = exchange().reply_stream()
    frames = reply([Thought("I wonder why."), "Plain words, and more."], 4).body
    assert [stream.feed(each) for each in frames] == frames


def test_headers_of_every_type_are_stepped_over_and_kept():
    sizes = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
    extra = b"".join(b"\1%d%c" % (kind, kind) + bytes(size) for kind, size in sizes.items()) + b"\1b\6\0\2hi"
    text = frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": f"Look. {LS_TEXT}"}}, extra=extra)
    out = exchange().mend_reply(text + b"".join(reply(["x"], 1).body[2:]))
    assert extra in out
    assert without_ids(read(out)[0]) == [{"text": "Look. "}, ("Bash", {"command": "ls"})]


def test_a_call_that_bedrock_runs_itself_is_left_alone():
    start = {"toolUse": {"toolUseId": "a", "name": "bash", "type": "server_tool_use"}}
    frames = reply([LS], 5, "end_turn").body
    frames[1] = frame("contentBlockStart", {"contentBlockIndex": 0, "start": start})
    assert exchange().mend_reply(b"".join(frames)) == b"".join(frames)


@pytest.mark.parametrize("at", [2, 9, 30, -8, -1])
def test_a_damaged_frame_gives_an_error_and_no_call(at):
    frames = reply([Native("Bash", '{"command": "rm -r build/cache"}')], 6).body
    damaged = bytearray(frames[6])
    damaged[at] ^= 1
    begun = exchange()
    out = begun.mend_reply(b"".join([*frames[:6], damaged, *frames[7:]]))
    assert [next(iter(each)) for each in events_in(out)] == ["messageStart", "modelStreamErrorException"]
    assert any("not an intact frame" in each for each in begun.report.errors)


def test_an_exception_frame_brings_the_held_text_back():
    failure = frame("throttlingException", {"message": "Slow down."}, "exception")
    out = exchange().mend_reply(b"".join(reply([LS_TEXT], 9).body[:-3]) + failure)
    assert out.endswith(failure)
    assert [(each.text, each.calls) for each in transcribe(out)] == [(LS_TEXT, [])]


@SIZES
def test_reasoning_is_moved_on_request(size, tmp_path):
    (tmp_path / "bedrock.yaml").write_text("version: 1\nresponse: {reasoning_field: true}\n")
    begun = exchange(mender=Mender(tmp_path))
    blocks, _ = read(mended(begun, reply(["<think>Hm.</think>Look.", LS], size)))
    thought = {"reasoningContent": {"reasoningText": {"text": "Hm."}}}
    assert without_ids(blocks) == [thought, {"text": "Look."}, ("Bash", {"command": "ls"})]


def test_a_sound_request_passes_byte_for_byte():
    body = request(GO, CALLED, said("user", result("a", {"json": {"files": []}}), {"cachePoint": {"type": "default"}}))
    body["toolConfig"]["tools"] += [{"cachePoint": {"type": "default"}}, {"systemTool": {"name": "nova_grounding"}}]
    begun = exchange(body)
    assert (begun.request, begun.report.provider) == (json.dumps(body).encode(), "bedrock")


NONE = result("a", "No result was recorded for this call.")
OPENING = said("user", "[The start of this conversation is not shown.]")


@pytest.mark.parametrize(
    ("model", "messages", "expected"),
    [
        ("m", [GO, CALLED, GO], [GO, CALLED, said("user", NONE, "Go.")]),
        (LLAMA, [GO, CALLED, GO], [GO, CALLED, said("user", NONE), said("assistant", "[Results received.]"), GO]),
        ("m", [GO, CALLED, said("user", result("b", "x"))], [GO, CALLED, said("user", result("a", "x"))]),
        ("m", [GO, CALLED, GO, said("user", result("a", "x"))], [GO, CALLED, said("user", result("a", "x"), "Go.")]),
        ("m", [said("user", result("a", {"json": [1]}))], [said("user", "[Result of the tool call a]", "[1]")]),
        ("m", [CALLED, said("user", result("a", "x"))], [OPENING, CALLED, said("user", result("a", "x"))]),
    ],
)
def test_a_history_is_mended_and_its_roles_alternate(model, messages, expected):
    assert sent(request(*messages), model)["messages"] == expected


@SIZES
def test_names_ids_and_schemas_are_fitted_and_changed_back(size):
    past = [GO, said("assistant", use("a b", "files.list", **{"by[name]": "x"})), said("user", result("a b", "x"))]
    body = request(
        *past, tools=[tool("files.list", **{"by[name]": "string"})], toolChoice={"tool": {"name": "files.list"}}
    )
    begun = exchange(body, "eu.anthropic.claude-sonnet-4-5-20250929-v1:0")
    out = json.loads(begun.request)
    (spec,) = out["toolConfig"]["tools"]
    assert list(spec["toolSpec"]["inputSchema"]["json"]["properties"]) == ["by_name"]
    assert spec["toolSpec"]["name"] == out["toolConfig"]["toolChoice"]["tool"]["name"] == "files_list"
    call_id = out["messages"][2]["content"][0]["toolResult"]["toolUseId"]
    assert call_id.isalnum()
    assert out["messages"][1]["content"] == [use(call_id, "files_list", by_name="x")]
    blocks, _ = read(mended(begun, reply([Native("files_list", '{"by_name": "y"}')], size)))
    assert without_ids(blocks) == [("files.list", {"by[name]": "y"})]


def test_tools_by_prompt_leave_no_tool_block_and_escape_results():
    image = {"image": {"format": "png", "source": {"bytes": "AA=="}}}
    document = {"document": {"name": "d", "source": {"text": READ_TEXT}}}
    answered = said("user", result("a", READ_TEXT, {"json": {"n": 1}}, document, image, status="error"))
    out = sent(request(GO, CALLED, answered) | {"system": [{"text": "Be brief."}]}, R1)
    assert list(out) == ["messages", "system"]
    assert out["system"][0] == {"text": "Be brief."}
    assert "read_file" in out["system"][1]["text"]
    assert [[next(iter(block)) for block in each["content"]] for each in out["messages"]] == [
        ["text"],
        ["text"],
        ["text", "image", "text"],
    ]
    assert '"Bash"' in out["messages"][1]["content"][0]["text"]
    assert '{"n":1}' in out["messages"][2]["content"][0]["text"]
    assert "<tool_call>" not in json.dumps(out["messages"][2])


def test_tokens_are_counted_for_the_mended_request():
    body = request(GO, CALLED, GO)
    counted = exchange({"input": {"converse": body}}, verb="count-tokens")
    assert json.loads(counted.request) == {"input": {"converse": sent(body)}}
    assert counted.mend_reply(b'{"inputTokens": 5}') == b'{"inputTokens": 5}'


def test_its_tools_serve_for_a_text():
    body = bedrock.request()
    for tools in (body, body["toolConfig"]["tools"]):
        assert [each.tool.name for each in MENDER.text(LS_TEXT, tools).calls] == ["Bash"]


def test_strict_mode_is_read_beside_the_schema():
    body = request(tools=[tool("list", path="string")])
    body["toolConfig"]["tools"][0]["toolSpec"]["strict"] = True
    (fitted,) = sent(body, "global.anthropic.claude-sonnet-4-5-20250929-v1:0")["toolConfig"]["tools"]
    assert fitted["toolSpec"]["inputSchema"]["json"]["additionalProperties"] is False


def test_the_ids_that_bedrock_gives_mistral_stay():
    call_id = "tooluse_kZJMlvQmRJ6eAyJE5GIl7Q"
    body = request(GO, said("assistant", use(call_id, "get_time")), said("user", result(call_id, "x")))
    assert sent(body, "mistral.mistral-large-2407-v1:0") == body


def with_rule(folder, rule):
    (folder / "bedrock.yaml").write_text(f"version: 1\nextends: generic\nrequest: {rule}\n")
    return Mender(folder)


def test_text_beside_calls_gets_its_own_message_on_request(tmp_path):
    answered = said("user", result("a", "x"))
    body = request(GO, said("assistant", "Look.", *CALLED["content"]), answered)
    begun = exchange(body, mender=with_rule(tmp_path, "{history: [split_text_from_calls]}"))
    expected = [GO, said("assistant", "Look."), said("user", "[Go on.]"), CALLED, answered]
    assert json.loads(begun.request)["messages"] == expected


def test_media_become_notes_and_a_second_declaration_goes_on_request(tmp_path):
    image = {"image": {"format": "png", "source": {"bytes": "AA=="}}}
    body = request(said("user", image), CALLED, said("user", result("a", image)), tools=[tool("Bash")] * 2)
    begun = exchange(body, mender=with_rule(tmp_path, "{unique_tools: true, history: [drop_media: [image]]}"))
    out = json.loads(begun.request)
    assert b"AA==" not in begun.request
    assert (
        list(out["messages"][0]["content"][0])
        == list(out["messages"][2]["content"][0]["toolResult"]["content"][0])
        == ["text"]
    )
    assert len(out["toolConfig"]["tools"]) == 1


def test_text_is_replaced_in_headers_payloads_and_a_torn_end_with_checksums_to_match():
    whole = frame("a", {"text": "a secret"}, extra=b"\1x\7\0\6secret")
    edited = edit_body(whole + whole[:-4], lambda text: text.replace(b"secret", b"no"))
    assert b"secret" not in edited
    assert events_in(edited) == [{"a": {"text": "a no"}}]


INVALID = {"message": "Model produced invalid sequence as part of ToolUse."}


@pytest.fixture(scope="module")
def asked_again(upstream):
    """Gives the body that the client gets from a model with these replies."""

    def ask(*answers):
        script = iter(answers)
        upstream.answer = lambda _: next(script)
        return client.post(f"{upstream.url}/model/m/converse", json=request()).content

    with http_client() as client:
        yield ask


def failing(frames):
    return Answer([*frames, frame("modelStreamErrorException", INVALID, "exception")], bedrock.EVENT_STREAM)


@pytest.mark.parametrize("size", [0, 7])
def test_the_model_is_asked_again_under_a_constraint_and_its_tokens_are_summed(asked_again, upstream, size):
    written = '{"name": "Bash", "arguments": {"command": "ls"}}'
    body = asked_again(reply(["Look.", Native("Bash", '{"command": ["ls"]}')], size), reply([written], size))
    assert "Bash" in upstream.requests[-1].json["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"]
    assert without_ids(read(body)[0]) == [{"text": "Look."}, ("Bash", {"command": "ls"})]
    assert b'"outputTokens":34' in body


@pytest.mark.parametrize(
    ("first", "size"),
    [
        (reply(["Look."], 0, "malformed_tool_use"), 0),
        (reply(["Look."], 3, "malformed_model_output"), 3),
        (failing(reply(["Look."], 3).body[:-2]), 3),
    ],
)
def test_the_model_is_asked_again_when_bedrock_could_not_parse_it(asked_again, first, size):
    blocks, reason = read(asked_again(first, reply([LS], size)))
    assert (without_ids(blocks), reason) == ([{"text": "Look."}, ("Bash", {"command": "ls"})], "tool_use")
    assert asked_again(first, first) == body_of(first)


@pytest.mark.parametrize("call", [Native("get_time", "{}"), LS])
@pytest.mark.parametrize("frames", [2, 3])
def test_a_call_that_an_error_interrupted_is_never_completed(asked_again, call, frames):
    first = failing(reply([call], 9).body[:frames])
    assert asked_again(first, reply([READ_TEXT], 9)) == body_of(first)
