import gzip
import random

import pytest

from tests.support.exchanges import MENDER, PATHS, attempts, body_of, exchange, mended
from tests.support.replies import reply
from tests.support.scanning import pieces
from tests.support.tools import LS_TEXT
from toolmend.mend.commands import Abort, AskAgain, KeepAlive, SendData, SendHead
from toolmend.mend.driver import Driver
from toolmend.mend.observe import ObservingDriver
from toolmend.mend.stages import End
from toolmend.report import Kind
from toolmend.wire.framing import COMMENT

EVENTS = {"content-type": "text/event-stream"}


def drive(driver, status, headers, chunks, how=End.COMPLETE):
    commands = driver.head(status, headers)
    for chunk in chunks:
        commands += driver.data(chunk)
    return commands + driver.end(how)


def sent(commands):
    return b"".join(each.data for each in commands if isinstance(each, SendData))


@pytest.mark.parametrize("protocol", PATHS)
@pytest.mark.parametrize("size", [0, 5])
def test_chunks_compression_and_holding_change_nothing(protocol, size):
    answer, chance = reply(protocol, [f"Now. {LS_TEXT}"], size), random.Random(size)
    wanted = mended(exchange(protocol), answer)
    assert wanted != body_of(answer)
    for _ in range(12):
        body, headers = body_of(answer), {"content-type": answer.content_type}
        if chance.random() < 0.5:
            body, headers["content-encoding"] = gzip.compress(body), "gzip"
        if chance.random() < 0.5:
            headers["content-length"] = str(len(body))
        driver = Driver(attempts(protocol), hold=chance.random() < 0.3)
        head, *rest = drive(driver, 200, headers, pieces(body, chance.randint(1, 200)))
        assert (head.status, sent(rest), all(each.data for each in rest)) == (200, wanted, True)
        final = {**headers, **head.changes}
        assert (final.get("content-encoding"), final.get("content-length") in (None, str(len(wanted)))) == (None, True)


def test_a_whole_reply_that_needs_no_repair_stays_compressed():
    body = gzip.compress(reply("openai-chat", ["Hello."]).body)
    headers = {"content-type": "application/json", "content-length": str(len(body)), "content-encoding": "gzip"}
    assert drive(Driver(attempts("openai-chat")), 200, headers, [body]) == [SendHead(200, headers, {}), SendData(body)]


def test_an_unknown_encoding_passes_and_is_reported():
    begun, headers = attempts("openai-chat"), EVENTS | {"content-encoding": "lzma"}
    assert drive(Driver(begun), 200, headers, [b"x"]) == [SendHead(200, headers, {}), SendData(b"x")]
    assert [each.kind for each in begun.report.problems] == [Kind.UNREADABLE_BODY]


def test_a_broken_upstream_gives_the_held_text_and_never_a_clean_end():
    frames = reply("openai-chat", [LS_TEXT], 5).body[:5]
    commands = drive(Driver(attempts("openai-chat")), 200, EVENTS, frames, End.BROKEN)
    assert (sent(commands).startswith(b"".join(frames)), type(commands[-1])) == (True, Abort)
    assert [type(each) for each in drive(Driver(attempts("openai-chat")), 500, {}, [b"{"], End.BROKEN)] == [Abort]


@pytest.mark.parametrize(("protocol", "comments"), [("openai-chat", 1), ("anthropic", 1), ("gemini", 0), ("ollama", 0)])
def test_a_client_that_waits_for_a_held_call_gets_a_comment_if_its_protocol_has_them(protocol, comments):
    answer, now = reply(protocol, [LS_TEXT], 5), [0.0]
    driver = Driver(attempts(protocol), clock=lambda: now[0])
    commands = driver.head(200, {"content-type": answer.content_type})
    for at, frame in enumerate(answer.body):
        now[0] += 11 if at == 8 else 0
        commands += driver.data(frame)
    assert commands.count(KeepAlive(COMMENT)) == comments


@pytest.mark.parametrize("size", [0, 5])
def test_observing_reports_the_repairs_and_changes_nothing(size):
    answer, begun = reply("openai-chat", [LS_TEXT], size), attempts("openai-chat")
    body = gzip.compress(body_of(answer))
    headers = {"content-type": answer.content_type, "content-encoding": "gzip", "content-length": str(len(body))}
    head, *rest = drive(ObservingDriver(begun), 200, headers, pieces(body, 50))
    assert (head, sent(rest), len(begun.report.repairs) > 0) == (SendHead(200, headers, {}), body, True)


def test_a_client_is_kept_alive_while_a_second_reply_is_awaited():
    answer, now = reply("openai-chat", ['<tool_call>{"name": "Bash", "arguments": {}}</tool_call>'], 5), [0.0]
    driver = Driver(attempts("openai-chat", mender=MENDER), clock=lambda: now[0])
    assert isinstance(drive(driver, 200, EVENTS, answer.body)[-1], AskAgain)
    waited = []
    for now[0] in (5, 11, 12, 22):
        waited.append(driver.wait())
    assert waited == [[], [KeepAlive(COMMENT)]] * 2
