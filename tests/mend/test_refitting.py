"""A refused request is made anew. The upstream is a function here, so nothing waits for a socket."""

import json
import logging
import random

import pytest

from tests.support import second_requests
from tests.support.exchanges import MENDER, PATHS, attempts, body_of, request_for
from tests.support.replies import TOKENS, Native, chunk, reply
from tests.support.scanning import pieces
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer
from toolmend import Mender
from toolmend.bridge.exchange import GatewayExchange, RoutedRequest
from toolmend.bridge.routes import Routes
from toolmend.mend.commands import AskAgain, SendData
from toolmend.mend.driver import Driver
from toolmend.mend.refusals import REMOVED_HEADER
from toolmend.report import Kind
from toolmend.wire.transcript import transcribe

FINE = reply("openai-chat", [LS_TEXT])


def refusal(message, status=400, **more):
    return Answer(json.dumps({"error": {"message": message, **more}}).encode(), status=status)


def talk(exchange, upstream, size=1 << 20):
    """The client's status and body, and the requests that were sent."""
    driver, commands, requests = Driver(exchange), [AskAgain(exchange.request)], []
    while commands and isinstance(commands[-1], AskAgain):
        requests.append(commands.pop().body)
        answer = upstream(requests[-1])
        commands += driver.head(answer.status, {"content-type": answer.content_type})
        for piece in pieces(body_of(answer), size):
            commands += driver.data(piece)
        commands += driver.end()
    body = b"".join(each.data for each in commands if isinstance(each, SendData))
    return commands[0].status, body, [json.loads(each) for each in requests]


def refusing(word, message, status=400):
    return lambda body: refusal(message, status) if word.encode() in body else FINE


def ask(mender, upstream, **fields):
    return talk(attempts("openai-chat", mender=mender, **fields), upstream)


def tool(name="Bash", **properties):
    return {"name": name, "parameters": {"type": "object", "properties": {"command": {"type": "string"}, **properties}}}


PICTURE = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}]}]
UNKNOWN = "Unknown name \"{}\" at 'tools[0].function_declarations[0].parameters'"
NO_ROOM = "This model's maximum context length is 8192 tokens. However, you requested 9000 output tokens"
# The request's fields, the word in it that is refused, and the provider's words.
REFUSALS = [
    ({"tools": [tool(n={"const": 1})]}, '"const"', UNKNOWN.format("const")),
    ({"tools": [tool(), tool("a.b")]}, "a.b", "Invalid 'tools[1].function.name': string does not match pattern"),
    ({"tools": [tool() | {"strict": True}]}, "strict", "Unknown parameter: 'tools[0].function.strict'."),
    ({}, '"tools":', "registry.ollama.ai/library/m:latest does not support tools"),
    ({"temperature": 0.25}, "0.25", "Unsupported parameter: 'temperature' is not supported with this model."),
    ({"max_tokens": 7}, '"max_tokens"', "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
    ({"messages": [{"role": "developer", "content": "Hi"}]}, "developer", "unknown variant `developer`, expected"),
]


@pytest.mark.parametrize(("fields", "word", "message"), REFUSALS)
def test_what_helped_is_remembered_and_logged_once_as_a_rule_file(fields, word, message, caplog, tmp_path):
    mender, upstream, model = MENDER.anew(), refusing(word, message), 'lib/m[1]: "x"\n'
    status, body, requests = ask(mender, upstream, model=model, **fields)
    assert (status, len(requests), len(transcribe(body)[0].calls)) == (200, 2, 1)
    assert ask(mender, upstream, model=model, **fields)[2] == requests[1:]
    (line,) = [each.getMessage() for each in caplog.records if each.levelno == logging.WARNING]
    assert line.isprintable()
    (tmp_path / "mine.yaml").write_text(line[line.index("{") :])
    assert ask(Mender(tmp_path), upstream, model=model, **fields)[2] == requests[1:]


def test_what_is_learned_holds_for_one_model_at_one_address():
    mender, upstream = MENDER.anew(), refusing('"tools":', "m does not support tools")
    asked = [{}, {}, {"model": "other"}, {"host": "llm.example:8000"}]
    assert [len(ask(mender, upstream, **each)[2]) for each in asked] == [2, 1, 2, 2]


@pytest.mark.parametrize(
    ("fields", "word", "message"),
    [
        (
            {"max_tokens": 6000},
            "6000",
            "max_tokens is too large: 6000. This model supports at most 4096 completion tokens",
        ),
        ({"max_tokens": 9000}, "9000", "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
        ({"messages": PICTURE}, "image_url", "messages[0]: unknown variant `image_url`, expected `text`"),
        ({"messages": PICTURE}, "image_url", "this model does not support image input (ref: 1)"),
        ({"messages": PICTURE}, "image_url", "Unsupported content part type for text-only server: image_url"),
    ],
)
def test_media_and_output_limits_are_refitted_and_never_remembered(fields, word, message):
    mender = MENDER.anew()
    for _ in range(2):
        status, _, requests = ask(mender, refusing(word, message), **fields)
        assert (status, len(requests)) == (200, 2)


# What a provider says when a request has all of some fields.
CONFLICTS = [
    ({"temperature", "top_p"}, "`temperature` and `top_p` cannot both be specified"),
    ({"stream_options", "seed"}, "stream_options can only be defined when stream is true"),
    ({"messages", "provider"}, "No endpoints found that support image input"),
    ({"max_tokens", "top_k"}, "max_tokens must be at most 37 for this prompt"),
    ({"tools", "reasoning_effort"}, "Shell tools are not supported by this model"),
    ({"tools", "provider"}, "No endpoints found that support tool use"),
    ({"reasoning_effort", "top_k"}, 'reasoning_effort "xhigh" is not supported by the chat template'),
]
FIELDS = {
    "temperature": 0.5,
    "top_p": 0.9,
    "top_k": 4,
    "seed": 1,
    "max_tokens": 400,
    "reasoning_effort": "xhigh",
    "stream_options": {},
    "provider": {"only": ["x"]},
    "messages": PICTURE,
    "tools": [tool(), tool("Other")],
}


def test_after_any_refusals_a_request_that_the_provider_accepts_loses_nothing():
    chance = random.Random(21)
    untouched = refitted = 0
    for _ in range(25):
        mender, conflicts = MENDER.anew(), chance.sample(CONFLICTS, 3)

        def upstream(body, conflicts=conflicts):
            request = json.loads(body)
            request |= {"messages": b"image_url" in body, "tools": len(request.get("tools", ())) > 1}
            has = {key for key, value in request.items() if value is not False}
            return next((refusal(message) for fields, message in conflicts if fields <= has), FINE)

        for _ in range(12):
            fields = {key: FIELDS[key] for key in chance.sample(sorted(FIELDS), chance.randint(1, 5))}
            fields.setdefault("tools", [tool()])
            as_sent = attempts("openai-chat", mender=MENDER.anew(), **fields).request
            requests = ask(mender, upstream, **fields)[2]
            refitted += len(requests) > 1
            if upstream(as_sent) is FINE:
                untouched += 1
                assert requests == [json.loads(as_sent)]
    assert (untouched > 100, refitted > 20) == (True, True)


NO_TEMPERATURE = refusal("Unsupported parameter: 'temperature'")


@pytest.mark.parametrize("tools", [[tool()], []], ids=["tools", "no tools"])
@pytest.mark.parametrize(
    "hollow", [Answer(refusal("Busy.").body), Answer(b"<html>Sign in</html>", "text/html"), Answer(b"")]
)
def test_a_200_without_an_answer_has_not_helped(hollow, tools):
    mender = MENDER.anew()
    for _ in range(2):
        exchange = attempts("openai-chat", mender=mender, tools=tools, temperature=1)
        assert len(talk(exchange, lambda body: NO_TEMPERATURE if b"temperature" in body else hollow)[2]) == 2


def test_a_whole_200_without_an_answer_gives_the_client_the_refusal():
    answers = [NO_TEMPERATURE, Answer(refusal("Busy.").body)]
    outcome = second_requests.talk(
        PATHS["openai-chat"], json.dumps(request_for("openai-chat") | {"temperature": 1}), answers
    )
    assert (outcome.status, outcome.body) == (400, NO_TEMPERATURE.body)


def test_the_reply_and_the_report_name_what_was_taken_away_also_when_it_is_remembered():
    mender = MENDER.anew()
    for _ in range(2):
        exchange = attempts("openai-chat", mender=mender, temperature=1)
        talk(exchange, lambda body: NO_TEMPERATURE if b"temperature" in body else FINE)
        assert exchange.reply_headers == {REMOVED_HEADER: "temperature"}
        assert [each.kind for each in exchange.report.problems] == [Kind.REMOVED]


def test_a_refit_that_did_not_change_the_error_is_undone():
    upstream = refusing("top_p", "temperature is set, so top_p is not allowed")
    last = ask(MENDER.anew(), upstream, temperature=1, top_p=1)[2][-1]
    assert ("temperature" in last, "top_p" in last) == (True, False)


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "Unknown parameter: top_k. Supported parameters: model, temperature, top_p"}},
        {"detail": [{"type": "extra_forbidden", "loc": ["body", "top_k"], "msg": "No", "input": {"temperature": 0}}]},
        {
            "message": "[{'type': 'extra_forbidden', 'loc': ('body', 'top_k'), 'msg': 'No', 'input': {'temperature': 0}}]"
        },
        {"error": "top_k cannot go with 'Say why m does not support tools at temperature 0.'"},
    ],
)
def test_only_the_errors_own_words_count(body):
    messages = [{"role": "user", "content": "Say why m does not support tools at temperature 0."}]
    refused = Answer(json.dumps(body).encode(), status=422)
    first, second = ask(
        MENDER.anew(), lambda sent: refused if b"top_k" in sent else FINE, messages=messages, top_k=4, temperature=0
    )[2]
    assert first == second | {"top_k": 4}


def test_a_limit_that_is_too_low_is_not_lifted():
    upstream = refusing("max_tokens", "The max_tokens limit was reached. Please try again with higher max_tokens.")
    assert ask(MENDER.anew(), upstream, max_tokens=1)[0] == 400


@pytest.mark.parametrize(("later", "status"), [([], 400), (["assistant", "user"], 200)])
def test_without_tools_only_the_picture_of_an_earlier_turn_becomes_a_note(later, status):
    messages = [*PICTURE, *({"role": role, "content": "So."} for role in later)]
    upstream = refusing("image_url", "This model does not support image input")
    assert ask(MENDER.anew(), upstream, tools=[], messages=messages)[0] == status


def test_the_advised_rule_works_for_an_upstream_that_has_only_a_name(caplog, tmp_path):
    def requests_through(mender):
        routes = Routes(mender.book, ["lab=http://localhost:9/v1"])
        body = json.dumps(request_for("openai-chat", model="lab/m") | {"temperature": 1}).encode()
        exchange = GatewayExchange(mender, RoutedRequest(routes, "/v1/chat/completions", body))
        return len(talk(exchange, lambda body: NO_TEMPERATURE if b"temperature" in body else FINE)[2])

    assert requests_through(MENDER.anew()) == 2
    name, _, rules = caplog.records[-1].getMessage().partition("put this in ")[2].partition(": ")
    (tmp_path / name).write_text(rules)
    assert requests_through(Mender(tmp_path)) == 1


def test_the_stated_limit_is_used():
    upstream = refusing("64000", "max_tokens: 64000 > 8192, which is the maximum allowed number of output tokens")
    assert [each["max_tokens"] for each in ask(MENDER.anew(), upstream, max_tokens=64000)[2]] == [64000, 8192]


@pytest.mark.parametrize(
    ("setting", "message"), [("max_tokens", NO_ROOM), ("temperature", "temperature must be between 0 and 2")]
)
def test_one_refused_value_does_not_cost_later_requests_their_setting(setting, message):
    mender, upstream = MENDER.anew(), refusing("9000", message)
    assert ask(mender, upstream, **{setting: 9000})[0] == 200
    assert [each.get(setting) for each in ask(mender, upstream, **{setting: 1})[2]] == [1]


def test_a_prompt_that_leaves_no_room_gets_the_error_that_says_so():
    full = refusal("This model's maximum context length is 8192 tokens. Your request has 9100 input tokens.")
    status, body, _ = ask(MENDER.anew(), lambda body: refusal(NO_ROOM) if b"9000" in body else full, max_tokens=9000)
    assert (status, body) == (400, full.body)


def test_all_the_keywords_of_one_error_go_at_once():
    keys = [f"x{number}" for number in range(9)]

    def upstream(body):
        lines = [UNKNOWN.format(key) for key in keys if f'"{key}":'.encode() in body]
        return refusal("\n".join(lines)) if lines else FINE

    status, _, requests = ask(MENDER.anew(), upstream, tools=[tool(n=dict.fromkeys(keys, 1))])
    assert (status, len(requests)) == (200, 2)


def test_after_five_refits_the_client_gets_the_first_error_and_nothing_is_learned():
    keys, mender = [f"x{number}" for number in range(9)], MENDER.anew()

    def upstream(body):
        return refusal(UNKNOWN.format(next(key for key in keys if f'"{key}":'.encode() in body)))

    for _ in range(2):
        exchange = attempts("openai-chat", mender=mender, tools=[tool(n=dict.fromkeys(keys, 1))])
        status, body, requests = talk(exchange, upstream)
        assert (status, body, len(requests)) == (400, refusal(UNKNOWN.format("x0")).body, 6)
        assert (exchange.report.repairs, len(exchange.report.errors), len(exchange.report.warnings)) == ([], 1, 1)


@pytest.mark.parametrize("status", [401, 402, 403, 413, 429, 500, 503])
def test_errors_about_the_account_or_the_load_pass_at_once(status):
    upstream = refusing("max_tokens", "This request needs more credits, or fewer max_tokens.", status)
    assert len(ask(MENDER.anew(), upstream, max_tokens=9)[2]) == 1


@pytest.mark.parametrize("message", ["Invalid image: it does not support image/bmp", "The image exceeds 5 MB"])
def test_one_bad_picture_does_not_blind_a_model(message):
    assert len(ask(MENDER.anew(), refusing("image_url", message), messages=PICTURE)[2]) == 1


def test_a_signed_request_is_sent_once():
    body = json.dumps(request_for("openai-chat")).encode()
    exchange = MENDER.anew().attempts("https://llm.example/v1/chat/completions", body, signed=True)
    assert len(talk(exchange, refusing('"tools":', "m does not support tools"))[2]) == 1


MEDIA = {
    "openai-chat": {"messages": PICTURE},
    "openai-responses": {"input": [{"role": "user", "content": [{"type": "input_image", "image_url": "AA=="}]}]},
    "anthropic": {"messages": [{"role": "user", "content": [{"type": "image", "source": {"data": "AA=="}}]}]},
    "gemini": {"contents": [{"role": "user", "parts": [{"inline_data": {"mime_type": "image/png", "data": "AA=="}}]}]},
    "ollama": {"messages": [{"role": "user", "content": "Look.", "images": ["AA=="]}]},
}


@pytest.mark.parametrize("size", [0, 5])
@pytest.mark.parametrize("protocol", MEDIA)
def test_media_become_a_note_and_each_attempt_is_reported(protocol, size):
    exchange = attempts(protocol, mender=MENDER.anew(), **MEDIA[protocol])
    blind = refusal("No endpoints found that support image input", 404)
    status, _, requests = talk(exchange, lambda body: blind if b"AA==" in body else reply(protocol, ["Hm."], size), 9)
    assert (status, "An image was left out here" in json.dumps(requests[1])) == (200, True)
    assert [each.rule for each in exchange.report.repairs] == ["drop_media", "refit"]
    seen = [(each.cause, each.status, each.output_tokens) for each in exchange.report.attempts]
    assert seen == [("", 404, None), ("refit", 200, TOKENS)]


def failed(generation):
    return refusal("Failed to call a function.", code="tool_use_failed", failed_generation=generation)


def at_groq(answer, size=1 << 20, **fields):
    return talk(attempts("openai-chat", "api.groq.com", **fields), lambda body: answer, size)


GENERATION = '<function=Bash>{"command": "ls"}</function>'


@pytest.mark.parametrize("stream", [False, True])
def test_a_call_inside_an_error_becomes_the_reply(stream):
    status, body, requests = at_groq(failed(GENERATION), stream=stream)
    assert (status, len(requests), body.endswith(b"data: [DONE]\n\n")) == (200, 1, stream)
    assert [(each.name, json.loads(each.arguments)) for each in transcribe(body)[0].calls] == [
        ("Bash", {"command": "ls"})
    ]


@pytest.mark.parametrize(
    "generation", ["I cannot.", "<function=Bash>{}</function>", '<function=Rm>{"a": 1}</function>', GENERATION[:28], 7]
)
def test_an_error_without_a_valid_call_passes(generation):
    assert at_groq(failed(generation))[:2] == (400, failed(generation).body)


def ending_in_error(frames, generation):
    return Answer([*frames, b"event: error\ndata: %s\n\n" % failed(generation).body], "text/event-stream")


@pytest.mark.parametrize("size", [1, 7, 1 << 20])
def test_so_does_one_inside_an_error_event(size):
    frames = [b"data: %s\n\n" % json.dumps(chunk({"content": "Now.\n"})).encode()]
    _, body, _ = at_groq(ending_in_error(frames, f"Now.\n{GENERATION}"), size, stream=True)
    (choice,) = transcribe(body)
    assert (choice.text.strip(), len(choice.calls), b"error" in body) == ("Now.", 1, False)


@pytest.mark.parametrize("part", [Native("Bash", '{"command": "ls"}'), LS_TEXT])
def test_but_not_if_the_client_might_get_the_call_twice(part):
    frames = [each for each in reply("openai-chat", [part], 99).body if b'"finish_reason": null' in each]
    _, body, _ = at_groq(ending_in_error(frames, GENERATION), stream=True)
    assert (b"tool_use_failed" in body, len(transcribe(body)[0].calls) < 2) == (True, True)


def sent_after(error, status=400, **fields):
    """The requests that a server gets which gives this error once."""
    answers = iter([refusal(error, status, code=fields.pop("code", None))])
    return ask(MENDER.anew(), lambda body: next(answers, FINE), **fields)[2]


@pytest.mark.parametrize(
    ("error", "fields"),
    [
        ("Not here. See https://docs.example/guides/temperature", {"temperature": 0}),
        ("This max_tokens may take longer than 10 minutes", {"max_tokens": 4096}),
        ("max_tokens参数非法", {"max_tokens": 4096, "code": "1210"}),
        ("The image was rejected by moderation", {"messages": PICTURE}),
        ("image 包含不安全或敏感内容", {"messages": PICTURE}),
        ("CUDA out of memory while encoding image", {"messages": PICTURE}),
    ],
)
def test_what_an_error_only_mentions_stays(error, fields):
    assert len(sent_after(error, **fields)) == 1


@pytest.mark.parametrize("error", ["Provider returned error", "messages.0.content: try later"])
def test_one_error_does_not_cost_later_requests_their_cache_marks(error):
    messages = [{"role": "user", "content": [{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}]}]
    mender, answers = MENDER.anew(), iter([refusal(error)])
    first, later = (ask(mender, lambda body: next(answers, FINE), messages=messages)[2] for _ in range(2))
    assert (first[1]["messages"][0]["content"], later) == ("Hi", first[:1])


SEARCH = {"type": "file_search", "vector_store_ids": ["vs_1"], "filters": {"key": "tenant"}, "max_num_results": 3}
SHELL = {"type": "shell_call_output", "call_id": "a", "output": [{"stdout": "Data."}]}


@pytest.mark.parametrize(
    ("error", "fields", "kept"),
    [
        ("tools[1].filters.value: expected a string", {}, "tenant"),
        ("Unknown parameter: 'tools[1].filters'", {}, "tenant"),
        ("tools[1].vector_store_ids: vs_1 was not found", {}, "vs_1"),
        ("mcp_servers.0.allowed_tools: not a list", {"mcp_servers": [{"allowed_tools": "only_read"}]}, "only_read"),
        ("documents[0] has no id", {"documents": [{"text": "Data."}]}, "Data."),
        ("input[1].output[0].stdout: string too long", {"input": [{"type": "shell_call", "call_id": "a"}, SHELL]}, "Data."),
        ("The system failed, please retry", {"input": [{"role": "system", "content": "Hi"}]}, '"system"'),
    ],
)  # fmt: skip
def test_no_refit_lifts_a_restriction_or_drops_the_users_data(error, fields, kept):
    request = request_for("openai-responses") | {"tools": [{"type": "function", "name": "f"}, SEARCH]} | fields
    outcome = second_requests.talk(PATHS["openai-responses"], json.dumps(request), [refusal(error)] * 6)
    assert all(kept in json.dumps(each) for each in outcome.requests)


def test_a_setting_of_a_providers_tool_goes_if_the_server_does_not_know_it():
    request = request_for("openai-responses") | {"tools": [SEARCH]}
    answers = [refusal("Unknown parameter: 'tools[0].max_num_results'"), reply("openai-responses", ["So."])]
    outcome = second_requests.talk(PATHS["openai-responses"], json.dumps(request), answers)
    assert SEARCH.keys() - outcome.requests[1]["tools"][0].keys() == {"max_num_results"}
