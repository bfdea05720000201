import json
from random import Random

import pytest
from mitmproxy import http

from tests.support.exchanges import attempts
from toolmend.credentials import Secrets, StreamRedactor
from toolmend.mend.driver import Driver
from toolmend.proxy.messages import hide_in_head
from toolmend.proxy.relay import Relay

KEY = "sk-hush/0123+x=456789"
SECRETS = Secrets([KEY.encode()])
SPELLINGS = ["{0}", "\\u{1:04x}", "\\\\u{1:04X}", "%{1:02X}", "&#{1};", "&#x{1:x};"]
AROUND = ["", " ", "é\\u0041", "%20", '"', "\\/", "sk-hu", "\n"]


@pytest.mark.parametrize("seed", range(5))
def test_any_spelling_goes_in_any_chunks_and_nothing_else_changes(seed):
    random = Random(seed)
    for _ in range(40):
        spelled = "".join(random.choice(SPELLINGS).format(char, ord(char)) for char in KEY)
        around = random.choices(AROUND, k=3)
        data, size, hiding = spelled.join(around).encode(), random.randint(1, 40), StreamRedactor(SECRETS)
        streamed = b"".join(hiding.feed(data[at : at + size]) for at in range(0, len(data), size)) + hiding.close()
        assert streamed == SECRETS.hide(data) == "REDACTED".join(around).encode()


def test_a_key_with_characters_that_json_must_escape():
    assert Secrets([b'a"b\\c-0123']).hide(json.dumps('a"b\\c-0123').encode()) == b'"REDACTED"'


def test_a_whole_event_is_not_delayed():
    assert StreamRedactor(SECRETS).feed(b'data: "sk-hush"\n\n') == b'data: "sk-hush"\n\n'


def test_a_stream_that_no_rule_reads_loses_nothing_but_the_key():
    driver = Driver(attempts("openai-chat", tools=[]), hiding=StreamRedactor(SECRETS))
    driver.head(200, {})
    relay = Relay(driver)
    chunks = [b"bad " + KEY[:5].encode(), KEY[5:].encode() + b" used", b""]
    assert b"".join(out for chunk in chunks for out in relay(chunk)) == b"bad REDACTED used"


def test_a_key_that_was_cut_goes_too():
    assert SECRETS.hide_text(f"bad {KEY[:-2]}... (30 characters)") == "bad REDACTED... (30 characters)"


def test_the_status_line_and_trailers():
    response = http.Response.make(401)
    response.reason, response.trailers = f"Bad {KEY}", http.Headers(why=KEY)
    hide_in_head(response, SECRETS)
    assert (response.reason, response.trailers["why"]) == ("Bad REDACTED", "REDACTED")
