"""Clients that leave, read slowly, or come all at once."""

import asyncio
import itertools
import json
import threading
import time

import httpx
import pytest

from tests.faults.conftest import path_of
from tests.support.exchanges import events_in, request_for
from tests.support.replies import chunk, reply, sse
from tests.support.tools import LS_TEXT
from tests.support.wires import STALL, Script

CHAT, REQUEST = path_of("openai-chat"), request_for("openai-chat")
LONG_FRAME = sse([chunk({"content": "All work and no play. " * 1500})])[0]


def written(command):
    return f'<tool_call>{{"name": "Bash", "arguments": {{"command": "{command}"}}}}</tool_call>'


def commands_in(body):
    deltas = [choice["delta"] for event in events_in(body) for choice in event["choices"]]
    return [
        json.loads(call["function"]["arguments"])["command"] for each in deltas for call in each.get("tool_calls", [])
    ]


def test_when_a_client_leaves_so_does_the_proxy(line):
    script = line.upstream.script = Script([*reply("openai-chat", [f"Now. {LS_TEXT}"], 5).body[:9], STALL])
    with line.client() as client, client.stream("POST", CHAT, json=REQUEST) as response:
        next(response.iter_bytes())
    assert script.left.wait(60)
    assert "the connection broke before the reply was complete" in line.reports()[0]["errors"]
    assert commands_in(line.post(Script(reply("openai-chat", [LS_TEXT], 5).body))[0]) == ["ls"]


def test_a_slow_reader_gets_every_byte(line):
    frames = [*[LONG_FRAME] * 100, *reply("openai-chat", [f"\n{LS_TEXT}"], 5).body[1:]]
    line.upstream.script, body = Script(frames), bytearray()
    with line.client() as client, client.stream("POST", CHAT, json=REQUEST) as response:
        for each in response.iter_bytes(1 << 16):
            body += each
            time.sleep(0.002)
    assert (body.startswith(LONG_FRAME * 100), commands_in(bytes(body))) == (True, ["ls"])


def test_a_client_that_stops_reading_stops_the_upstream(rig):
    line = rig.line("http1")
    script = line.upstream.script = Script(itertools.repeat(LONG_FRAME, 10_000))
    with line.client() as client, client.stream("POST", CHAT, json=REQUEST):
        before = -1
        while script.sent != before:
            before = script.sent
            time.sleep(0.5)
        assert script.sent < 2000 * len(LONG_FRAME)
    assert script.left.wait(60)


@pytest.mark.parametrize("way", ["http1", "http2-tls"])
@pytest.mark.parametrize("count", [10, pytest.param(200, marks=pytest.mark.slow)])
def test_many_streams_at_once_beside_an_endless_one(line, count):
    """No stream goes on before all have begun, and the endless one ends only after all of them."""
    over = threading.Event()

    def script(body):
        if (model := json.loads(body)["model"]) == "endless":
            return Script(itertools.takewhile(lambda _: not over.is_set(), itertools.repeat(LONG_FRAME)))
        frames = reply("openai-chat", [f"I am {model}. {written(model)}"], 9).body
        return Script([*frames[:5], lambda: len(line.upstream.versions) > count, *frames[5:]])

    def endless():
        with line.client() as client, client.stream("POST", CHAT, json=REQUEST | {"model": "endless"}) as response:
            for _ in response.iter_raw():
                pass

    async def ask(names):
        async with httpx.AsyncClient(base_url=line.url, **line.options) as client:
            replies = await asyncio.gather(*(client.post(CHAT, json=REQUEST | {"model": each}) for each in names))
            return {name: each.content for name, each in zip(names, replies, strict=True)}

    async def ask_all():
        """Over HTTP/2, fifty streams share each connection."""
        return await asyncio.gather(*map(ask, itertools.batched((f"m{at}" for at in range(count)), 50)))

    line.upstream.script = script
    (beside := threading.Thread(target=endless)).start()
    try:
        bodies = {name: body for each in asyncio.run(ask_all()) for name, body in each.items()}
    finally:
        over.set()
        beside.join()
    assert len(bodies) == count
    for name, body in bodies.items():
        text = "".join(choice["delta"].get("content", "") for each in events_in(body) for choice in each["choices"])
        assert (text.strip(), commands_in(body)) == (f"I am {name}.", [name])
