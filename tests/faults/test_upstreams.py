"""An upstream that fails while text is held: the client gets that text and an error, and never half a call."""

import httpx
import pytest

from tests.faults.conftest import across_the_ways
from tests.support.exchanges import PATHS
from tests.support.listening import Heard, listen
from tests.support.replies import Native, reply
from tests.support.tools import LS_TEXT
from tests.support.wires import CLOSE, RESET, STALL, Script

PROSE = "Listing it now. "
HELD = LS_TEXT[:49]
END = "end"


def failing(protocol, parts, last, how, heard):
    """Sends the frames up to the one that holds `last`, and half of the next. It fails once the proxy has them."""
    answer = reply(protocol, parts, 5)
    count = next(at for at, each in enumerate(answer.body) if last in each) + 1
    start = b"".join(answer.body[:count]) + answer.body[count][:30]
    return Script([start, lambda: heard.text, *([] if how == END else [how])], answer.content_type)


def in_a_written_call(protocol, how, heard):
    return failing(protocol, [f"{PROSE}{HELD}{'STOP!'}{LS_TEXT[49:]}"], b"STOP!", how, heard)


def assert_text_then_error(heard):
    assert (heard.text, heard.calls) == (f"{PROSE}{HELD}STOP!", [])
    assert "toolmend: the upstream" in str(heard.error)


@pytest.mark.parametrize("how", [RESET, CLOSE, END])
@across_the_ways("protocol", PATHS)
def test_in_a_written_call(line, protocol, how):
    heard = Heard()
    assert_text_then_error(line.listen(protocol, in_a_written_call(protocol, how, heard), heard))
    assert not line.reports()[0]["valid"]


@across_the_ways("protocol", PATHS)
def test_a_stall(impatient_rig, way, protocol):
    line, heard = impatient_rig.line(way), Heard()
    script = in_a_written_call(protocol, STALL, heard)
    assert_text_then_error(line.listen(protocol, script, heard))
    assert script.left.wait(60)
    assert "toolmend_stall: the upstream was silent for 0.2 seconds" in line.reports()[0]["errors"]


def test_a_silence_with_nothing_held_is_the_clients_to_judge(impatient_rig):
    line, frames, heard = impatient_rig.line("http1"), reply("openai-chat", [PROSE], 99).body, Heard()
    patient = iter(range(200, -1, -1))  # Each look is 5 ms or more.
    script = Script([*frames[:2], lambda: heard.text and not next(patient), *frames[2:]])
    assert line.listen("openai-chat", script, heard) == Heard(PROSE)
    assert line.reports()[0]["valid"]


@pytest.mark.parametrize("how", [RESET, END])
@across_the_ways("protocol", ["openai-chat", "openai-responses", "anthropic"])
def test_in_a_structured_call(line, protocol, how):
    parts, heard = [PROSE, Native("Bash", '{"command": "rmSTOP!/cache"}')], Heard()
    line.listen(protocol, failing(protocol, parts, b"STOP!", how, heard), heard)
    assert (heard.text, heard.calls, "toolmend: the upstream" in str(heard.error)) == (PROSE, [], True)


@pytest.mark.parametrize("how", [RESET, CLOSE])
def test_with_nothing_held_the_break_is_passed_on(line, how):
    heard = Heard()
    script = Script([b"".join(reply("openai-chat", [PROSE], 99).body[:2]), lambda: heard.text, how])
    line.listen("openai-chat", script, heard)
    assert (heard.text, heard.error is None) == (PROSE, False)


def test_a_whole_reply_that_breaks_off_is_no_success(line):
    body = reply("openai-chat", [LS_TEXT]).body
    for headers in ({}, {"content-length": str(len(body))}):
        line.upstream.script = Script([body[:90], CLOSE], "application/json", headers)
        with line.client() as client, pytest.raises((httpx.TransportError, httpx.HTTPStatusError, ValueError)):
            client.post("/v1/chat/completions", json={"messages": [], "tools": []}).raise_for_status().json()


@pytest.mark.parametrize("how", [RESET, END])
@pytest.mark.parametrize("client", ["openai-chat", "openai-responses", "anthropic"])
def test_behind_the_gateway(rig, client, how):
    line, heard = rig.line("http1"), Heard()
    line.upstream.script = in_a_written_call("openai-chat", how, heard)
    assert_text_then_error(listen(client, rig.proxy.url, {}, heard, "ollama/m"))
