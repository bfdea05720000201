"""The quick test for plain prose agrees with the repairs."""

import json
from random import Random

import pytest

from tests.fuzz.making import soup
from tests.support.exchanges import exchange
from tests.support.replies import Native, Thought, reply
from tests.support.tools import LS_TEXT
from tests.support.writers import WRITERS


def is_plain(body, **fields):
    begun = exchange("openai-chat", **fields)
    if plain := begun.is_plain(body):
        before = begun.report.to_json()
        assert (begun.mend_reply(body, "application/json"), begun.report.to_json()) == (body, before)
    return plain


def whole(*parts, cut=False):
    return reply("openai-chat", parts, cut=cut).body


def test_what_it_lets_through_needs_nothing():
    random, texts = Random(1), []
    for _ in range(1500):
        text = soup(random)
        start = random.randrange(len(text) + 1)
        texts.append(random.choice(["", "So ", "It is\n"]) + text[start : start + random.choice([8, 30, 200])])
    assert 100 < sum(is_plain(whole(each)) for each in texts) < 1400


@pytest.mark.parametrize("before", ["", "Now. ", "Now.\n"])
def test_no_dialect_slips_through(before):
    for write in WRITERS.values():
        is_plain(whole(before + write("Bash", {"command": "ls"})))
    assert not is_plain(whole(before + LS_TEXT))


def test_anything_beside_the_text_takes_the_long_way():
    two = json.loads(whole("Hello."))
    two["choices"] *= 2
    others = [whole("Hello.", Native("bash", "{}")), whole(Thought(LS_TEXT), "Hello."), whole("Hello.", cut=True)]
    assert is_plain(whole("Hello, use `ls` for that."))
    assert not any(map(is_plain, [*others, json.dumps(two).encode(), b"[]", b"{"]))
