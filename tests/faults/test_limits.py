"""Each limit at its default, in a proxy whose memory and CPU time are capped by rigged.py."""

import gzip
import json

import pytest

from tests.support.exchanges import body_of, request_for
from tests.support.replies import Native, chunk, reply, sse
from tests.support.tools import LS_TEXT, TOOLS
from tests.support.wires import Script

MIB = 1 << 20
OPENING = '<tool_call>{"name": "write_file", "arguments": {"path": "a", "content": '
DEEP = "[" * 100_000 + "]" * 100_000
HELLO = reply("openai-chat", ["Hello."]).body


@pytest.fixture
def way():
    return "http1"


def streamed(text, size):
    return body_of(reply("openai-chat", [text], size))


def notes(line):
    (report,) = line.reports()
    return json.dumps(report["errors"] + report["warnings"])


REPLIES = {
    "a frame": (lambda: b'data: {"a": "' + b"x" * (9 * MIB) + b'"}\n\n' + streamed(LS_TEXT, 9), "limits.held_bytes"),
    "a frame with no end": (lambda: b"data: " + b"x" * (20 * MIB), "limits.held_bytes"),
    "a whole reply": (lambda: HELLO.replace(b"Hello.", b"x" * (9 * MIB)), "limits.held_bytes"),
    "a written call": (lambda: streamed(f'{OPENING}"{"x" * (9 * MIB)}"}}}}</tool_call>', 30_000), "limits.held_bytes"),
    "frames behind a held one": (
        lambda: b"".join([*sse([chunk({"content": OPENING})]), *[b": " + b"x" * 60_000 + b"\n\n"] * 1200]),
        "limits.held_bytes",
    ),
    "small frames behind a held one": (
        lambda: b"".join([*sse([chunk({"content": OPENING})]), b":\n\n" * 201_000]),
        "frames are held",
    ),
    "a deep written call": (lambda: streamed(f"{OPENING}{DEEP}}}}}</tool_call>", 30_000), "limits.depth"),
    "a deep structured call": (
        lambda: body_of(reply("openai-chat", [Native("search", f'{{"query": {"[" * 200}{"]" * 200}}}')], 99)),
        "limits.depth",
    ),
    "a deep frame": (lambda: f'data: {{"a": {DEEP}}}\n\n'.encode(), "not a JSON object"),
    "false starts": (lambda: streamed("<tool_call>{ no\n" * 20_000, 30_000), "spans started like a call"),
}


@pytest.mark.parametrize(("way", "name"), [*(("http1", each) for each in REPLIES), ("http2-tls", "a written call")])
def test_past_a_limit_the_reply_passes_and_the_report_names_it(line, name):
    make, limit = REPLIES[name]
    body = make()
    received, error = line.post(Script([body]), headers={"x-keep-alive": "inf"})  # However busy the machine is.
    assert (received == body, error) == (True, None)
    assert limit in notes(line)


def with_schema(schema):
    return json.dumps(
        request_for("openai-chat", [*TOOLS, {"name": "odd", "parameters": schema}], "gemini-pro")
    ).encode()


def nested(depth):
    schema = {"type": "string", "const": "x"}
    for _ in range(depth):
        schema = {"type": "object", "properties": {"a": schema}}
    return schema


REQUESTS = {
    "a large one": (lambda: b'{"messages": [], "a": "' + b"x" * (65 * MIB) + b'"}', {}, "limits.request_bytes"),
    "a bomb": (lambda: gzip.compress(bytes(MIB)) * 2000, {"content-encoding": "gzip"}, "larger than"),
    "a deep one": (lambda: f'{{"messages": {DEEP}}}'.encode(), {}, "nested too deeply"),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_past_a_limit_the_request_passes_and_the_report_names_it(line, name):
    make, headers, limit = REQUESTS[name]
    body = make()
    assert line.post(Script([HELLO], "application/json"), body=body, headers=headers) == (HELLO, None)
    assert line.upstream.bodies.pop() == body
    assert limit in notes(line)


def doubling(levels):
    step = {f"d{at}": {"properties": {key: {"$ref": f"#/$defs/d{at + 1}"} for key in "ab"}} for at in range(levels)}
    return {"$ref": "#/$defs/d0", "$defs": step | {f"d{levels}": {"type": "string"}}}


@pytest.mark.parametrize(("schema", "said"), [(nested(200), "limits.depth"), (doubling(60), "odd")])
def test_a_schema_without_bounds_is_reported_and_the_request_goes_out(rig, schema, said):
    line, host = rig.line("http2-to-plain"), {"host": "generativelanguage.googleapis.com"}
    assert line.post(Script([HELLO], "application/json"), body=with_schema(schema), headers=host) == (HELLO, None)
    assert len(line.upstream.bodies[-1]) < 4 * MIB
    assert said in notes(line)


def test_a_whole_reply_that_is_a_bomb_passes_as_it_came(line):
    bomb = gzip.compress(bytes(MIB)) * 2000
    line.upstream.script = Script(
        [bomb], "application/json", {"content-encoding": "gzip", "content-length": str(len(bomb))}
    )
    with line.client() as client, client.stream("POST", "/v1/chat/completions", json=request_for("openai-chat")) as got:
        assert b"".join(got.iter_raw()) == bomb
    assert "larger than" in notes(line)
