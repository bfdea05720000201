import asyncio
import json
import threading

import pytest
from mitmproxy import http

from tests.support.ports import free_port
from tests.support.routes import keyless_at
from tests.support.upstream import Answer, Upstream
from toolmend.bridge.routes import Routes
from toolmend.proxy.gateway import listing
from toolmend.rules.loader import load_rules

SERVED = Answer(b'{"data": [{"id": "org/a"}, {"id": 3}, null, {"id": "b:8b"}]}')


@pytest.fixture
def local():
    with Upstream() as server:
        yield server


async def listed(local, *addresses, headers=()):
    routes = Routes(load_rules(), [*keyless_at(local.url), f"qwen={local.url}/qwen", *addresses])
    answer = await listing.model_list(routes, http.Request.make("GET", "http://127.0.0.1/v1/models", b"", headers))
    return [each["id"] for each in answer["data"]]


def test_upstreams_with_no_key_are_asked(local):
    local.answer = SERVED
    names = asyncio.run(listed(local, f"lmstudio={local.url}/v1", f"vllm=http://127.0.0.1:{free_port()}"))
    assert [each for each in names if each.startswith("lmstudio")] == ["lmstudio/org/a", "lmstudio/b:8b"]
    assert {"ollama/b:8b", "vllm/*", "qwen/*"} <= set(names)
    assert "/qwen/models" not in [each.path for each in local.requests]


@pytest.mark.parametrize(
    "answer",
    [
        Answer(b"<html>"),
        Answer(b'{"data": 1}'),
        Answer(SERVED.body, status=500),
        Answer(b"", status=307, headers={"location": "/elsewhere"}),
        Answer([b'{"data": ['], complete=False),
        Answer(json.dumps({"data": [{"id": "a" * listing.LARGEST_LIST}]}).encode()),
    ],
)
def test_what_is_no_list_leaves_the_pattern(local, answer):
    local.answer = answer
    assert "ollama/*" in asyncio.run(listed(local))
    assert {each.path.rpartition("/")[2] for each in local.requests} == {"models"}


def test_a_silent_upstream_is_left_and_holds_nothing_up(local, monkeypatch):
    monkeypatch.setattr(listing, "SECONDS", 1)
    go_on = threading.Event()
    local.answer = lambda request: go_on.wait(60) and SERVED

    async def watch():
        asking = asyncio.create_task(listed(local))
        while not local.requests and not asking.done():
            await asyncio.sleep(0.01)
        return asking.done(), await asking

    was_done, names = asyncio.run(watch())
    go_on.set()
    assert (was_done, "ollama/*" in names) == (False, True)


def test_the_gateway_as_its_own_upstream_asks_no_further(local):
    asyncio.run(listed(local))
    ours = {"via": local.requests[0].headers["via"]}
    local.requests.clear()
    assert ("ollama/*" in asyncio.run(listed(local, headers=ours)), local.requests) == (True, [])
