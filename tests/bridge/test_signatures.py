"""What an upstream wants back: Gemini's thought signatures and call ids, and a Chat model's reasoning."""

import pytest

from tests.bridge.talk import (
    ANTHROPIC,
    CHAT,
    GEMINI,
    GO,
    MENDER,
    PATHS,
    RESPONSES,
    answers,
    ask,
    echoed,
    hear,
    losses,
    past_turn,
    sent,
)
from tests.support.replies import Native, Thought, chunk, reply, sse
from tests.support.tools import LS, READ
from tests.support.upstream import Answer
from toolmend.wire.history import NO_SIGNATURE

THINKING = {CHAT: {}, ANTHROPIC: {"thinking": {"type": "adaptive"}}, RESPONSES: {"reasoning": {"effort": "low"}}}
clients = pytest.mark.parametrize("client", PATHS)


def signed_calls(signature="c2ln", **more):
    first, second = ({"functionCall": {"name": each["name"], "args": each["arguments"]}} for each in (READ, LS))
    first["functionCall"] |= more
    parts = [{"text": "Hm.", "thought": True}, {"text": "Look."}, {**first, "thoughtSignature": signature}, second]
    return Answer(sse([{"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]}]), "text/event-stream")


def bare(client, heard):
    return [GO, *past_turn(client, dict(zip(heard.ids, heard.calls, strict=True)), dict.fromkeys(heard.ids, "Done."))]


def whole(client, heard):
    return [GO, *echoed(client, heard), *answers(client, dict.fromkeys(heard.ids, "Done."))]


def signatures(crossing):
    return [each.get("thoughtSignature") for each in sent(crossing)["contents"][1]["parts"] if "functionCall" in each]


@clients
@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_keeps_the_reply_carries_the_signature_to_any_proxy(client, stream):
    heard = hear(ask(client, GEMINI, stream=stream, **THINKING[client]), signed_calls())
    assert signatures(ask(client, GEMINI, whole(client, heard))) == ["c2ln", None]


@clients
def test_the_cache_serves_a_client_that_keeps_only_id_name_and_arguments(client):
    mender = MENDER.anew()
    one, other = (hear(ask(client, GEMINI, mender=mender), signed_calls(each)) for each in ("b25l", "dHdv"))
    one.calls[0]["arguments"]["limit"] = 10  # A default that the client filled in.
    assert [signatures(ask(client, GEMINI, bare(client, each), mender))[0] for each in (one, other)] == ["b25l", "dHdv"]

    missed = ask(client, GEMINI, bare(client, one))
    assert (signatures(missed)[0], "stand-in" in missed.report.repairs[0].summary) == (NO_SIGNATURE, True)


@clients
def test_only_an_id_of_geminis_own_goes_back_to_it(client):
    heard = hear(ask(client, GEMINI, mender=(mender := MENDER.anew())), signed_calls(id="g-1"))
    _, calls, results = sent(second := ask(client, GEMINI, bare(client, heard), mender))["contents"]
    assert [each["functionCall"].get("id") for each in calls["parts"]] == ["g-1", None]
    assert [each["functionResponse"].get("id") for each in results["parts"]] == ["g-1", None]
    assert signatures(second) == ["c2ln", None]


@pytest.mark.parametrize("client", [ANTHROPIC, RESPONSES])
def test_a_signature_never_goes_to_another_provider(client):
    heard = hear(ask(client, GEMINI, mender=(mender := MENDER.anew()), **THINKING[client]), signed_calls())
    second = ask(client, CHAT, whole(client, heard), mender)
    assert sent(second)["messages"][1].keys() == {"role", "content", "tool_calls"}
    assert (b"c2ln" in second.request, "another provider signed" in losses(second)) == (False, True)


@pytest.mark.parametrize("client", [ANTHROPIC, RESPONSES])
@pytest.mark.parametrize("key", ["reasoning_content", "reasoning"])
def test_reasoning_goes_back_under_the_name_it_came_with(client, key):
    call = {"index": 0, "id": "c", "function": {"name": "get_time", "arguments": "{}"}}
    events = [chunk({key: "Hm"}), chunk({key: "m."}), chunk({"tool_calls": [call]}, "tool_calls"), "[DONE]"]
    heard = hear(ask(client, CHAT, stream=True), Answer(sse(events), "text/event-stream"))
    message = sent(ask(client, CHAT, whole(client, heard)))["messages"][1]
    assert (message.keys(), message[key]) == ({"role", "content", "tool_calls", key}, "Hmm.")


def test_a_client_that_turned_thinking_off_gets_none():
    crossing = ask(ANTHROPIC, CHAT, thinking={"type": "disabled"})
    assert hear(crossing, reply(CHAT, [Thought("Hm."), "Yes."])).items == [{"type": "text", "text": "Yes."}]
    assert "the reply's reasoning" in losses(crossing)


@pytest.mark.parametrize("client", [ANTHROPIC, RESPONSES])
@pytest.mark.parametrize("given", ["call_0", "functions.get_time:0", "x" * 65])
def test_an_id_that_the_client_has_seen_or_would_refuse_is_replaced(client, given):
    history = [GO, *past_turn(client, {"call_0": LS}, {"call_0": "Done."})]
    (made,) = hear(ask(client, CHAT, history), reply(CHAT, [Native("get_time", "{}", given)])).ids
    assert (made[:2], len(made), made.isalnum()) == ("tm", 9, True)
