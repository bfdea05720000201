"""An exception in any stage: the original bytes arrive, or a proper error where they no longer can."""

import json
from itertools import product

import pytest

from tests.faults.conftest import across_the_ways
from tests.support.conversations import WRITE
from tests.support.exchanges import PATHS, body_of, request_for
from tests.support.listening import listen
from tests.support.replies import Native, reply
from tests.support.tools import LS_TEXT, tool
from tests.support.wires import Script

UNANSWERED = WRITE["openai-chat"]([("user", "Go."), ("calls", [("a", "Bash", {})])])
BROKEN = json.dumps(request_for("openai-chat") | UNANSWERED).encode()
OF_THE_REQUEST = [
    "proxy.addon:protocol_for",
    "mend.mender:Mender.attempts",
    "mend.exchange:Exchange._parse",
    "rules.provider:Provider.rules",
    "mend.exchange:mend_history",
]
OF_THE_REPLY = [
    "mend.retry.attempts:Attempts.reply_stream",
    "wire.protocol:WireProtocol.framer",
    "wire.chat.reply:ChatEditor.read",
    "scan.scanner:Scanner.feed",
    "mend.plan:Plan.call",
    "mend.reply.choice:ChoiceMender.finish",
    "wire.chat.reply:ChatEditor._write",
]
OF_A_FRAMER = [("wire.framing:Framer.feed", 0), ("wire.framing:Framer._parse", 0), ("wire.framing:Events.feed", 5)]
AROUND_THE_REPAIRS = [
    "proxy.exchange:FlowExchange.response_started",
    "proxy.reporting.publisher:Publisher.publish",
    "proxy.recordings.saving:Saving.end",
]


def script_for(answer):
    if isinstance(answer.body, bytes):
        return Script([answer.body], answer.content_type, {"content-length": str(len(answer.body))})
    return Script(answer.body, answer.content_type)


def fault(stage, first=1):
    return {"x-fault": f"{stage}:{first}"}


def assert_reported(line):
    assert "a fault in toolmend (ZeroDivisionError" in json.dumps(line.reports()[0]["errors"])


@across_the_ways("stage", OF_THE_REQUEST)
def test_the_request_goes_out_as_it_came(line, stage):
    answer = reply("openai-chat", ["Hello."])
    assert line.post(script_for(answer), body=BROKEN, headers=fault(stage)) == (answer.body, None)
    assert line.upstream.bodies[-1] == BROKEN
    assert_reported(line)


@across_the_ways("stage, size", [*product(OF_THE_REPLY, [0, 5]), *OF_A_FRAMER])
def test_the_reply_arrives_as_it_came(line, stage, size):
    answer = reply("openai-chat", [f"Now. {LS_TEXT}"], size)
    assert line.post(script_for(answer), headers=fault(stage)) == (body_of(answer), None)
    assert_reported(line)


@pytest.mark.parametrize("stage", ["wire.framing:Events.feed", "scan.scanner:Scanner.feed"])
@pytest.mark.parametrize("first", [2, 3])
def test_in_mid_stream_too(line, stage, first):
    answer = reply("openai-chat", [f"Now. {LS_TEXT}"], 5)
    steps = [each for frame in answer.body for each in (frame, pause())]
    assert line.post(Script(steps), headers=fault(stage, first)) == (body_of(answer), None)
    assert_reported(line)


def pause():
    looks = iter([False, True])
    return lambda: next(looks)


@pytest.mark.parametrize("stage", AROUND_THE_REPAIRS)
def test_a_fault_around_the_repairs_does_not_undo_them(rig, stage):
    line = rig.line("http1")
    for size in (0, 5):
        body, error = line.post(script_for(reply("openai-chat", [LS_TEXT], size)), headers=fault(stage))
        assert (b'"name":"Bash"' in body, error) == (True, None)


@across_the_ways("protocol", PATHS)
def test_once_a_call_has_been_cut_from_the_text_the_client_gets_an_error(line, protocol):
    answer = reply(protocol, [f"{LS_TEXT}\n<|im_end|>\n<|im_start|>user\nAn invented turn settles the call."], 5)
    heard = line.listen(protocol, script_for(answer), headers=fault("mend.reply.choice:ChoiceMender.finish"))
    assert (heard.calls, "a fault in toolmend" in str(heard.error)) == ([], True)


@pytest.mark.parametrize("size", [0, 5])
def test_if_not_even_the_original_can_be_written_the_reply_never_looks_complete(line, size):
    answer = reply("openai-chat", [LS_TEXT], size)
    body, error = line.post(script_for(answer), headers=fault("mend.reply.stream:ReplyStream._flush"))
    assert (body, error is not None) == (b"", bool(size))  # A whole reply gets status 502.
    assert_reported(line)


@pytest.mark.parametrize("size", [0, 5])
def test_a_name_that_cannot_be_changed_back_never_reaches_the_client(rig, size):
    line, name = rig.line("http2-to-plain"), "files/" + "long" * 30
    request = json.dumps(request_for("openai-chat", [tool(name)])).encode()
    headers = fault("mend.reply.choice:ChoiceMender.structured") | {"host": "api.openai.com"}

    def script(body):
        return script_for(reply("openai-chat", [Native(json.loads(body)["tools"][0]["function"]["name"], "{}")], size))

    body, _ = line.post(script, body=request, headers=headers)
    shortened = json.loads(line.upstream.bodies[-1])["tools"][0]["function"]["name"]
    assert (shortened != name, shortened.encode() in body, b"a fault in toolmend" in body) == (True, False, True)
    assert_reported(line)


@pytest.mark.parametrize(
    "stage",
    [
        "bridge.routes:Routes.find",
        "bridge.translation:Translation",
        "proxy.gateway.addon:Gateway._address",
        "bridge.reply:TranslatedReply._read",
    ],
)
@pytest.mark.parametrize("client", ["openai-responses", "anthropic"])
def test_behind_the_gateway_there_is_no_original_so_the_client_gets_an_error(rig, client, stage):
    rig.plain.script = script_for(reply("openai-chat", [LS_TEXT], 5))
    heard = listen(client, rig.proxy.url, {"headers": fault(stage)}, model="ollama/m")
    assert (heard.calls, "a fault in toolmend" in str(heard.error)) == ([], True)
