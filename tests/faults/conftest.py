"""The ways from a client to a model server. mitmproxy speaks HTTP/2 only over TLS."""

import json
import ssl
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import pytest

from tests.conftest import started
from tests.support.commands import wait_for
from tests.support.exchanges import PATHS, request_for
from tests.support.listening import listen
from tests.support.sites import Authority
from tests.support.wires import Wires
from toolmend.proxy.launch.process import reserved_port

RIGGED = str(Path(__file__).with_name("rigged.py"))
# The client's version, whether it uses TLS, and the same for the upstream.
WAYS = {
    "http1": ("HTTP/1.1", False, "HTTP/1.1", False),
    "http1-tls": ("HTTP/1.1", True, "HTTP/1.1", True),
    "http2-tls": ("HTTP/2", True, "HTTP/2", True),
    "http1-to-http2": ("HTTP/1.1", True, "HTTP/2", True),
    "http2-to-plain": ("HTTP/2", True, "HTTP/1.1", False),
}


def across_the_ways(names, cases):
    """Parametrize a test so that each case and each way comes up, where the two have nothing to do with each other."""
    ways, cases = [*WAYS], [each if isinstance(each, tuple) else (each,) for each in cases]
    count = max(len(ways), len(cases))
    return pytest.mark.parametrize(
        f"way, {names}", [(ways[at % len(ways)], *cases[at % len(cases)]) for at in range(count)]
    )


@dataclass
class Line:
    """`options` are for an httpx client that asks `url`."""

    url: str
    options: dict
    upstream: Wires
    folder: Path
    version: str
    upstream_version: str
    since: float = field(default_factory=time.time)

    def listen(self, protocol, script, heard=None, headers=None):
        self.upstream.script = script
        return listen(protocol, self.url, self.options | {"headers": headers}, heard)

    def client(self, **options):
        return httpx.Client(base_url=self.url, **self.options | options)

    def post(self, script, protocol="openai-chat", body=None, headers=None):
        """The body as it came, and the error that broke it off, if any."""
        self.upstream.script, received = script, bytearray()
        body = body or json.dumps(request_for(protocol)).encode()
        with self.client() as client, client.stream("POST", path_of(protocol), content=body, headers=headers) as reply:
            assert reply.http_version == self.version
            try:
                for each in reply.iter_bytes():
                    received += each
            except httpx.TransportError as error:
                return bytes(received), error
        return bytes(received), None

    def reports(self):
        """Those of the requests made on this line, once there is one."""

        def read():
            lines = (self.folder / "reports").read_bytes().split(b"\n")[:-1]
            return [each for each in map(json.loads, lines) if each["time"] > self.since]

        wait_for(read)
        return read()


def path_of(protocol):
    return PATHS[protocol].format(model="m")


class Preferring(ssl.SSLContext):
    """The proxy takes a client's first choice, and libraries differ in theirs."""

    http2 = False

    def set_alpn_protocols(self, protocols):
        super().set_alpn_protocols(sorted(protocols, reverse=not self.http2))


class Rig:
    """One proxy that is at once a forward proxy, the gateway, and a reverse proxy for the plain upstream."""

    def __init__(self, stack, folder, *arguments):
        authority = Authority(folder)
        authority.tls.set_alpn_protocols(["h2", "http/1.1"])
        self.plain, self.secure = stack.enter_context(Wires()), stack.enter_context(Wires(authority.tls))
        self.reverse_port, self.folder = stack.enter_context(reserved_port()), folder
        settings = [f"ssl_verify_upstream_trusted_ca={authority.root}", f"toolmend_report={folder / 'reports'}"]
        settings += [f"toolmend_upstream=ollama={self.plain.url}/v1", "keep_host_header=true"]
        modes = ["--mode", f"reverse:{self.plain.url}@127.0.0.1:{self.reverse_port}", "--mode", "regular"]
        options = [word for each in (*settings, *arguments) for word in ("--set", each)]
        self.proxy = started(stack, folder, [*modes, *options], RIGGED)

    def line(self, way):
        version, tls, upstream_version, upstream_tls = WAYS[way]
        upstream = self.secure if upstream_tls else self.plain
        trust = Preferring(ssl.PROTOCOL_TLS_CLIENT)
        trust.http2 = version == "HTTP/2"
        trust.load_verify_locations(self.folder / "mitmproxy-ca-cert.pem")
        options = {"verify": trust, "http2": "HTTP/2" in (version, upstream_version), "timeout": 60}
        (self.folder / "reports").write_bytes(b"")
        upstream.versions.clear()
        if tls and not upstream_tls:
            return Line(
                f"https://localhost:{self.reverse_port}", options, upstream, self.folder, version, upstream_version
            )
        return Line(upstream.url, options | {"proxy": self.proxy.url}, upstream, self.folder, version, upstream_version)


def running_rig(tmp_path_factory, *arguments):
    with ExitStack() as stack:
        rig = Rig(stack, tmp_path_factory.mktemp("rig"), *arguments)
        yield rig
        assert "Traceback" not in rig.proxy.log


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    yield from running_rig(tmp_path_factory)


@pytest.fixture(scope="session")
def impatient_rig(tmp_path_factory):
    yield from running_rig(tmp_path_factory, "toolmend_stall=0.2")


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture
def line(rig, way):
    line = rig.line(way)
    yield line
    assert set(line.upstream.versions) == {line.upstream_version}
