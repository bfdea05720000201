"""The choice of hosts, in process. tests/cli has it over real sockets."""

from types import SimpleNamespace

import pytest
from mitmproxy.addons.serverplayback import ServerPlayback
from mitmproxy.test import taddons, tflow

from toolmend.proxy.launch.tls_hosts import TlsHosts
from toolmend.proxy.reporting.counters import MOST_KEPT, MOST_SHOWN, BoundedCounter
from toolmend.proxy.reporting.run_summary import Summary
from toolmend.proxy.settings import LiveRules, Settings

RULE = """
version: 1
match: {hosts: ["*.llm.example"]}
oauth:
  - {sign_in: ["https://login.example/auth"], token: ["token.example:8443/t"], when_scope: a, add: [b]}
"""


@pytest.mark.parametrize(
    ("address", "sni", "options", "decrypted"),
    [
        ("api.openai.com", "api.openai.com", {}, True),
        ("192.0.2.1", "EU.llm.example.", {}, True),
        ("eu.llm.example", None, {}, True),
        ("login.example", "login.example", {}, True),
        ("token.example", "token.example", {}, True),
        ("bank.example", "bank.example", {}, False),
        ("api.openai.com.example", "api.openai.com.example", {}, False),
        ("192.0.2.1", None, {}, False),
        ("192.0.2.1", None, {"toolmend_host": ["192.0.2.1"]}, True),
        ("bank.example", "bank.example", {"toolmend_host": ["*"]}, True),
        ("bank.example", "bank.example", {"allow_hosts": ["bank"]}, True),
    ],
)
def test_only_named_hosts_are_decrypted(tmp_path, address, sni, options, decrypted):
    """Forcing a provider's rules does not change which hosts are named."""
    (tmp_path / "mine.yaml").write_text(RULE)
    summary = Summary()
    hosts = TlsHosts(SimpleNamespace(settings=Settings(LiveRules(str(tmp_path), "generic"))), summary)
    connections = SimpleNamespace(client=tflow.tclient_conn(), server=SimpleNamespace(address=(address, 443)))
    hello = SimpleNamespace(context=connections, client_hello=SimpleNamespace(sni=sni), ignore_connection=False)
    with taddons.context(hosts, ServerPlayback()) as context:
        context.options.update(**options)
        hosts.tls_clienthello(hello)
    assert hello.ignore_connection != decrypted
    assert summary.undecrypted.lines() == ([] if decrypted else [f"       1  {address}"])


def test_the_list_of_hosts_is_bounded_and_printable():
    hosts = BoundedCounter()
    for name in ["a\x1b[2J", *map(str, range(2 * MOST_KEPT)), "a\x1b[2J"]:
        hosts.add(name)
    first, *others, last = hosts.lines()
    assert (first.split(), len(others)) == (["2", r"a\x1b[2J"], MOST_SHOWN - 1)
    assert last.strip() == f"and over {MOST_KEPT - MOST_SHOWN} more"
