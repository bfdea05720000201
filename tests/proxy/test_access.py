import socket
import sys

import pytest
from mitmproxy.test import tflow

from toolmend.bridge.routes import Refused
from toolmend.proxy.gateway.access import Access
from toolmend.proxy.gateway.socket_owner import is_another_users


def flow_from(address):
    flow = tflow.tflow()
    flow.request.url, flow.client_conn.peername = "http://127.0.0.1:31337/v1/messages", address
    return flow


@pytest.fixture
def access(monkeypatch):
    monkeypatch.delenv("TOOLMEND_ACCESS_TOKEN", raising=False)
    return Access()


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "::ffff:127.0.0.1"])
def test_a_client_on_loopback_is_let_in(access, host):
    assert access.admit(flow_from((host, 5))) is None


def test_a_client_elsewhere_is_not_even_by_way_of_the_proxy_itself(access):
    outsider, second_hop = flow_from(("192.0.2.7", 5)), flow_from(("127.0.0.1", 6))
    outsider.server_conn.sockname = second_hop.client_conn.peername
    access.connected(outsider.client_conn, outsider.server_conn)
    for flow in (outsider, second_hop):
        with pytest.raises(Refused, match="only this machine"):
            access.admit(flow)
    access.disconnected(outsider.server_conn)
    assert access.admit(second_hop) is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whose a socket is")
@pytest.mark.parametrize(("family", "host"), [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")])
def test_a_client_that_has_closed_its_socket_does_not_pass_for_root(family, host):
    if family == socket.AF_INET6 and not socket.has_dualstack_ipv6():
        pytest.skip("no IPv6")
    with socket.create_server((host, 0), family=family) as server:
        own = server.getsockname()
        with socket.create_connection(own[:2]) as client:
            peer = client.getsockname()
            assert not is_another_users(peer, own)
        assert is_another_users(peer, own)
