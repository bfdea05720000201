"""The proxy of `toolmend run`, when things go wrong."""

import os
import subprocess
import sys

import pytest

from tests.support.commands import PATIENCE, environment, toolmend

DYING = """
import socket, sys
from urllib.parse import urlsplit
from mitmproxy import ctx
from toolmend.proxy.launch.embedded import private_proxy

with private_proxy([], {}) as (variables, summary):
    address = "127.0.0.1", urlsplit(variables["TOOLMEND_URL"]).port
    kept = socket.create_connection(address, 30)
    kept.sendall(b"GET /health HTTP/1.1\\r\\nhost: %%s:%%d\\r\\n\\r\\n" %% (address[0].encode(), address[1]))
    kept.recv(1)
    ctx.master.event_loop.call_soon_threadsafe(%s)
    while kept.recv(9999):
        pass
print("refused" if socket.socket().connect_ex(address) else "accepted")
print(*summary.lines())
"""
ASKING = """
import os, urllib.request
for _ in range(3):
    print(urllib.request.urlopen(os.environ["TOOLMEND_URL"] + "/health", timeout=30).status)
"""


@pytest.mark.parametrize("death", ["sys.exit", "ctx.master.shutdown"])
def test_a_proxy_that_dies_says_so_and_keeps_nobody_waiting(death):
    command = [sys.executable, "-c", DYING % death]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=PATIENCE)
    assert result.stdout.startswith("refused\n"), result.stderr
    assert [text.count("the proxy has stopped") for text in (result.stdout, result.stderr)] == [1, 1]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_one_problem_and_stops_no_request():
    result = toolmend("run", "--record", "/dev/full", "--log", "/dev/full", "--", sys.executable, "-c", ASKING)
    assert (result.returncode, result.stdout) == (0, "200\n" * 3)
    assert "1  cannot write to /dev/full: No space left on device" in result.stderr
    assert "Traceback" not in result.stderr
