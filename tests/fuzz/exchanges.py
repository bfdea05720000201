"""Whole exchanges through Mender, in every protocol."""

import json

from tests.fuzz.framers import PARTS
from tests.fuzz.making import cut_up, damaged, reshaped, soup, string
from tests.support import conversations
from tests.support.exchanges import MENDER, PATHS, body_of, exchange, request_for
from tests.support.replies import BUILDERS, Native, Thought, reply, sse
from tests.support.tools import LS_TEXT, TOOLS
from toolmend.wire.transcript import transcribe

ARGUMENTS = ['{"command": "pwd"}', "{'command': 'pwd', 'timeout': '3',}", '{"command": "pw', "", "[]"]


def faults_in(report):
    """Exceptions are caught so that the traffic passes, and show only here."""
    return [each for each in [*report.errors, *report.warnings] if "a fault in toolmend" in each]


def through(protocol, chunks, content_type, streamed):
    begun = exchange(protocol, stream=streamed, mender=MENDER.anew())
    stream = begun.reply_stream(content_type)
    return b"".join(map(stream.feed, chunks)) + stream.close(), begun.report


def checked(random, protocol, body, content_type, streamed):
    """The reply for the client, which is the same however it is cut, and untouched unless the report says so."""
    out, report = through(protocol, [body], content_type, streamed)
    assert not faults_in(report), (faults_in(report), protocol, body)
    assert through(protocol, cut_up(random, body), content_type, streamed)[0] == out, (protocol, body)
    assert report.repairs or report.errors or out == body, (protocol, body)
    return out


def sound_replies(random):
    """Every protocol, streamed or whole, gives the calls and the text that the scanner alone gives."""
    protocol, text = random.choice(list(BUILDERS)), soup(random)
    size, cut = random.choice([0, 3, 11, 1000]), random.random() < 0.2
    answer = reply(protocol, [*random.choice([[], [Thought(LS_TEXT)]]), text], size, cut)
    out = checked(random, protocol, body_of(answer), answer.content_type, bool(size))
    (said,), expected = transcribe(out, answer.content_type), MENDER.text(text, TOOLS, cut_off=cut)
    calls = [
        (each.name, json.loads(each.arguments) if isinstance(each.arguments, str) else each.arguments)
        for each in said.calls
    ]
    assert calls == [(each.tool.name, each.arguments) for each in expected.calls], (protocol, size, cut, text)
    # A stream may have to put back later what it took for a call, and may repeat the space around it.
    same_text = sorted(said.text) == sorted(expected.text) if size else said.text == expected.text
    assert same_text, (protocol, size, cut, text, said.text)


def damaged_replies(random):
    """A reply with bytes, fields or whole events dropped, doubled or replaced."""
    protocol, size = random.choice(list(BUILDERS)), random.choice([0, 20, 1000])
    choices = [soup(random, 2), LS_TEXT, "Prose.", Thought("Hm."), Native("Bash", random.choice(ARGUMENTS))]
    parts, cut = random.sample(choices, random.randint(1, 3)), random.random() < 0.2
    answer = reply(protocol, parts, size, cut)
    whole, events = BUILDERS[protocol](parts, size or 1, cut)
    if random.random() < 0.3:
        body = damaged(random, body_of(answer), PARTS)
    elif not size:
        body = json.dumps(reshaped(random, whole)).encode()
    elif protocol == "ollama":
        body = b"".join(json.dumps(each).encode() + b"\n" for each in reshaped(random, events))
    else:
        body = b"".join(sse(reshaped(random, events)))
    checked(random, protocol, body, answer.content_type, bool(size))


def turn(random):
    id, name = random.choice(["a", "b", "", "x" * 70]), random.choice(["Bash", "no such tool"])
    calls = [(id, name, {"command": "ls"}), ("b", "get_time", {})][: random.randint(1, 2)]
    text = random.choice([string(random), "{success: true}Done.", LS_TEXT])
    return random.choice([("user", text), ("model", text), ("calls", calls), ("result", id, name, text)])


def damaged_requests(random):
    """Any provider's rules give JSON, the same each time, and the very same bytes unless they report a repair."""
    protocol, provider = random.choice(list(PATHS)), random.choice(list(MENDER.book.providers))
    history = conversations.WRITE[protocol]([turn(random) for _ in range(random.randrange(6))])
    model = random.choice(["m", "gemma-3"])
    body = json.dumps(reshaped(random, request_for(protocol, TOOLS[2:], model) | history)).encode()
    url = f"https://llm.example{PATHS[protocol].format(model=model)}"
    one, other = (MENDER.anew().exchange(url, body, provider=provider) for _ in range(2))
    assert not faults_in(one.report), (faults_in(one.report), protocol, provider, body)
    assert one.request == other.request, (protocol, provider, body)
    assert isinstance(json.loads(one.request), dict) if one.report.repairs else one.request == body, (provider, body)
