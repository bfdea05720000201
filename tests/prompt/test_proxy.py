"""The official SDKs, a real mitmdump, and a server that refuses tools."""

import json
from contextlib import ExitStack

import openai
import pytest

from tests.conftest import reverse, started
from tests.support.replies import reply
from tests.support.sdks import ASK, QUESTION, chat_completion, openai_client
from tests.support.tools import LS, LS_TEXT
from tests.support.upstream import Answer


@pytest.fixture(scope="module")
def prompting(upstream, tmp_path_factory):
    with ExitStack() as stack:
        arguments = [*reverse(upstream), "--set", "toolmend_provider=prompt"]
        yield started(stack, tmp_path_factory.mktemp("proxy"), arguments)


def without_tool_support(answer):
    refusal = Answer(json.dumps({"error": {"message": "m does not support tools"}}).encode(), status=400)
    return lambda request: refusal if "tools" in request.json or b"tool_call_id" in request.body else answer


@pytest.mark.parametrize("size", [0, 3], ids=["whole", "streamed"])
@pytest.mark.parametrize("protocol", ASK)
def test_the_sdk_gets_its_call(prompting, upstream, protocol, size):
    upstream.answer = without_tool_support(reply(protocol, [LS_TEXT], size))
    assert ASK[protocol](prompting.url, bool(size)).calls == [LS]
    assert b"write_file" in upstream.requests[-1].body


def test_a_whole_loop(prompting, upstream):
    client = openai_client(prompting.url)
    upstream.answer = without_tool_support(reply("openai-chat", [LS_TEXT]))
    said = chat_completion(client, False).choices[0].message
    result = {"role": "tool", "tool_call_id": said.tool_calls[0].id, "content": "a.txt"}
    upstream.answer = without_tool_support(reply("openai-chat", ["One file."]))
    assert chat_completion(client, False, messages=[*QUESTION, said, result]).choices[0].message.content == "One file."
    assert [each["role"] for each in upstream.requests[-1].json["messages"]] == ["system", "user", "assistant", "user"]


def test_without_the_rule_the_error_points_to_it(proxy, upstream):
    upstream.answer = without_tool_support(None)
    with pytest.raises(openai.BadRequestError, match=r"m does not support tools .*`tools: prompt`"):
        chat_completion(openai_client(proxy.url), False)
