"""Every protocol, through a real mitmdump and its official SDK."""

import pytest

from tests.support.replies import TOKENS, Native, Thought, reply
from tests.support.sdks import ASK
from tests.support.tools import LS, LS_TEXT, READ, READ_TEXT, call

NATIVE_LS = Native("Bash", '{"command": "ls"}')

CASES = {
    "prose": (["Nothing to call."], "Nothing to call.", []),
    "a call alone": ([f"\n{LS_TEXT}\n"], "", [LS]),
    "text around calls": ([f"One. {READ_TEXT} Two. {LS_TEXT} Three."], "One.  Two.  Three.", [READ, LS]),
    "an invented result": (["{success: true}Saved."], "Saved.", []),
    "reasoning, then a call": ([Thought(f"Maybe {READ_TEXT}"), LS_TEXT], "", [LS]),
    "a call, then reasoning and text": ([LS_TEXT, Thought("Hm."), "Wait."], "Wait.", [LS]),
    "a text call before a structured one": ([READ_TEXT, NATIVE_LS], "", [LS, READ]),
    "a structured call that is right": (["Listing.", NATIVE_LS], "Listing.", [LS]),
    "a name in another case": ([Native("bash", NATIVE_LS.arguments)], "", [LS]),
    "single quotes": ([Native("Bash", "{'command': \"it's\",}")], "", [call("Bash", command="it's")]),
    "encoded twice": ([Native("Bash", '"{\\"command\\": \\"ls\\"}"')], "", [LS]),
    "an array as a string": (
        [Native("search", '{"query": "7", "tags": "[\\"a\\"]"}')],
        "",
        [call("search", query="7", tags=["a"])],
    ),
    "two calls in one, then more": (
        [Native("Bash", '{"command": "ls"}{"command": "pwd"}'), "Then:", Native("get_time", "{}", "call_2"), READ_TEXT],
        "Then:",
        [LS, call("Bash", command="pwd"), call("get_time"), READ],
    ),
}


@pytest.mark.parametrize("size", [0, 3], ids=["whole", "streamed"])
@pytest.mark.parametrize(("parts", "text", "calls"), CASES.values(), ids=CASES)
@pytest.mark.parametrize("protocol", ASK)
def test_the_sdk_sees_the_calls(proxy, upstream, protocol, parts, text, calls, size):
    upstream.answer = reply(protocol, parts, size)
    seen = ASK[protocol](proxy.url, bool(size))
    assert (seen.text, seen.calls, seen.tokens) == (text, calls, TOKENS)
    assert seen.thought == "".join(each.text for each in parts if isinstance(each, Thought))
    assert seen.for_calls in (None, bool(calls))
    assert all(seen.ids)
    assert len(set(seen.ids)) == len(seen.ids)


@pytest.mark.parametrize("protocol", ASK)
def test_a_structured_call_wins_over_the_same_call_in_text(proxy, upstream, protocol):
    upstream.answer = reply(protocol, [LS_TEXT, NATIVE_LS], 3)
    seen = ASK[protocol](proxy.url, True)
    assert (seen.text, seen.calls) == ("", [LS])


@pytest.mark.parametrize("size", [0, 3], ids=["whole", "streamed"])
@pytest.mark.parametrize("protocol", ASK)
def test_after_a_token_limit_only_closed_calls_count(proxy, upstream, protocol, size):
    unclosed = LS_TEXT.removesuffix("</tool_call>")
    upstream.answer = reply(protocol, [READ_TEXT + unclosed], size, cut=True)
    seen = ASK[protocol](proxy.url, bool(size))
    assert (seen.text, seen.calls, bool(seen.for_calls)) == (unclosed, [READ], False)


@pytest.mark.parametrize("size", [0, 3], ids=["whole", "streamed"])
@pytest.mark.parametrize("protocol", ["anthropic", "gemini", "ollama"])
def test_arguments_beyond_repair_where_an_object_is_needed(proxy, upstream, protocol, size):
    upstream.answer = reply(protocol, [Native("Bash", '{"command": "rm -r a')], size)
    assert ASK[protocol](proxy.url, bool(size)).calls == [call("Bash")]

    upstream.answer = reply(protocol, [Native("get_time", '{"zone": "Os')], size)
    seen = ASK[protocol](proxy.url, bool(size))
    assert (seen.calls, bool(seen.for_calls)) == ([], False)
    assert '{"zone": "Os' in seen.text
