"""Odd but sound ways to send a reply."""

import zlib
from itertools import pairwise

import brotli
import pytest

from tests.faults.conftest import across_the_ways
from tests.support.exchanges import PATHS
from tests.support.listening import Heard
from tests.support.replies import reply
from tests.support.scanning import pieces
from tests.support.tools import LS_TEXT
from tests.support.wires import Script
from toolmend.mend.compression import zstd

PROSE = "Déjà vu 🙂 Now."
MENDED = Heard(PROSE, ["Bash"])


def frames(protocol="openai-chat", text=PROSE + LS_TEXT):
    """As real servers send it: the characters themselves, not their escapes."""
    return [
        each.replace(rb"\u00e9", "é".encode()).replace(rb"\ud83d\ude42", "🙂".encode())
        for each in reply(protocol, [text], 5).body
    ]


def flushing(encoding):
    """A function that compresses one piece so that it can be read at once, and one that ends the stream."""
    if encoding == "gzip":
        state = zlib.compressobj(wbits=31)
        return lambda data: state.compress(data) + state.flush(zlib.Z_SYNC_FLUSH), state.flush
    if encoding == "br":
        state = brotli.Compressor(quality=1)
        return lambda data: state.process(data) + state.flush(), state.finish
    state = zstd.ZstdCompressor()
    return lambda data: state.compress(data, state.FLUSH_BLOCK), state.flush


@pytest.mark.parametrize("encoding", ["gzip", "br", "zstd"])
def test_a_compressed_stream_is_mended_as_it_comes(line, encoding):
    (pack, finish), heard, plain = flushing(encoding), Heard(), frames()
    steps = [*map(pack, plain[:6]), lambda: heard.text, *map(pack, plain[6:]), finish()]
    assert line.listen("openai-chat", Script(steps, headers={"content-encoding": encoding}), heard) == MENDED


@pytest.mark.parametrize(("way", "encoding"), [("http1", "gzip"), ("http2-tls", "br"), ("http1-to-http2", "zstd")])
def test_a_stream_that_expands_without_end_is_refused(line, encoding):
    pack, _ = flushing(encoding)
    heard = Heard()

    def steps():
        yield pack(b"".join(frames()[:6]))
        yield lambda: heard.text
        while True:
            yield pack(b": " + bytes(1 << 20) + b"\n\n")

    script = Script(steps(), headers={"content-encoding": encoding})
    line.listen("openai-chat", script, heard)
    assert (heard.text.startswith(PROSE), heard.calls) == (True, [])
    assert "expands more than" in str(heard.error)
    assert script.left.wait(60)


def test_a_compressed_stream_that_lacks_its_end_is_an_error(line):
    pack, _ = flushing("gzip")
    steps = [pack(b"".join(frames()[:9])), pack(b"".join(frames()[9:]))[:20]]
    heard = line.listen("openai-chat", Script(steps, headers={"content-encoding": "gzip"}))
    assert (heard.calls, "before it was complete" in str(heard.error)) == ([], True)


@across_the_ways("protocol", PATHS)
def test_a_length_crlf_and_cuts_inside_characters(line, protocol):
    body = b"".join(frames(protocol)).replace(b"\n", b"\r\n")
    cuts = [0, *(body.index(each.encode()) + 1 for each in ("é", "🙂")), len(body)]
    steps = [each for start, end in pairwise(cuts) for each in pieces(body[start:end], 61)]
    content_type = reply(protocol, ["x"], 1).content_type
    assert line.listen(protocol, Script(steps, content_type, {"content-length": str(len(body))})) == MENDED


def test_what_needs_no_repair_arrives_byte_for_byte(line):
    body = b"".join(frames(text=f"{PROSE} <tool is no call")).replace(b"\n", b"\r\n")
    assert line.post(Script(pieces(body, 7))) == (body, None)


@across_the_ways("protocol", PATHS)
def test_a_long_held_call_keeps_the_connection_alive_in_a_form_that_the_sdk_accepts(line, protocol):
    answer, always = reply(protocol, [PROSE + LS_TEXT], 5), {"x-keep-alive": "0"}
    assert line.listen(protocol, Script(answer.body, answer.content_type), headers=always) == MENDED

    quiet, _ = line.post(Script(answer.body, answer.content_type), protocol)
    kept, _ = line.post(Script(answer.body, answer.content_type), protocol, headers=always)
    assert len(kept) > len(quiet)
