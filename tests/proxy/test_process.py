import socket

import pytest

from toolmend.proxy.launch import process


def test_a_reserved_port_is_taken_but_a_server_that_asks_for_it_can_listen():
    with process.reserved_port() as port:
        with socket.socket() as other, pytest.raises(OSError, match="in use"):
            other.bind(("127.0.0.1", port))
        with socket.create_server(("127.0.0.1", port)), socket.create_connection(("127.0.0.1", port)):
            pass
