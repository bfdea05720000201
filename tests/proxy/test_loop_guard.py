"""Requests for the proxy's own address."""

from contextlib import ExitStack

import httpx
import pytest

from tests.conftest import started
from toolmend.proxy.launch.loop_guard import leads_to

SPELLINGS = [
    *("[::ffff:127.0.0.1]", "[::FFFF:7f00:1]", "[0:0:0:0:0:ffff:7f00:1]", "[0::1]", "[::]", "[::ffff:0.0.0.0]"),
    *("127.1", "127.0.0.01", "0177.0.0.1", "0x7f000001", "2130706433", "0.0.0.0", "0", "LOCALHOST", "localhost."),
]
# A name that only a look-up shows to be the proxy's.
ALIAS = """
import socket
look_up = socket.getaddrinfo
socket.getaddrinfo = lambda host, *more, **options: look_up(host.replace("alias.test", "127.0.0.1"), *more, **options)
"""


@pytest.fixture(scope="module")
def regular(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loops")
    (folder / "alias.py").write_text(ALIAS)
    with ExitStack() as stack:
        yield started(stack, folder, ["-s", folder / "alias.py"])


def ask(proxy, host, path="/health"):
    """The status, and how many connections the proxy opened."""
    before = proxy.log.count("server connect ")
    response = httpx.get(f"{proxy.url}{path}", headers={"host": f"{host}:{httpx.URL(proxy.url).port}"}, timeout=60)
    return response.status_code, proxy.log.count("server connect ") - before


@pytest.mark.parametrize("host", SPELLINGS)
def test_any_spelling_is_answered_with_no_connection(regular, host):
    assert ask(regular, host) == (200, 0)


def test_a_name_for_the_proxy_goes_round_only_once(regular):
    assert ask(regular, "alias.test", "/no-status-page") == (502, 1)
    assert "the request's destination is the proxy itself" in regular.log


@pytest.mark.parametrize("host", ["127.0.0.2", "::ffff:192.0.2.1", "localhost.example", "1", "", "\0", "é"])
def test_other_hosts_are_not_the_proxy(host):
    assert not leads_to(host, "127.0.0.1")
