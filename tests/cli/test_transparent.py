"""Transparent mode, across network namespaces that the tests make. This machine's own firewall is never touched."""

import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from tests.support.commands import PATIENCE, environment, serving, toolmend
from tests.support.sites import ISSUER, REQUEST, Authority, call_as_text
from tests.support.upstream import Answer, Upstream
from toolmend.cli.main import main

NOBODY = 65534
# app (10.7.0.2, fd07::2) - (.1, ::1) gateway (10.8.0.1, fd08::1) - (.2, ::2) servers
HOSTS = "127.0.0.1 localhost\n10.8.0.2 model.test other.test\nfd08::2 model6.test\n"

# The SDK has no proxy settings. With a user id as its argument, it looks again as that user.
APP = """
import json, os, socket, ssl, sys
import openai

def calls(client):
    stream = client.chat.completions.create(**json.loads(sys.argv[1]), stream=True, temperature=1)
    return [call.function.name for chunk in stream for choice in chunk.choices for call in choice.delta.tool_calls or () if call.function.name]

def issuer(host):
    with trust.wrap_socket(socket.create_connection((host, 443)), server_hostname=host) as connection:
        return dict(pair for (pair,) in connection.getpeercert()["issuer"])["commonName"]

def udp_reaches_the_server():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.settimeout(60)
        probe.connect(("other.test", 443))
        try:
            probe.send(b"?")
            return probe.recv(1) == b"?"
        except (ConnectionRefusedError, PermissionError):
            return False

trust = ssl.create_default_context()
urls = ["https://model.test/v1", "https://model6.test/v1", "https://other.test/v1", "http://other.test/v1"]
users = [os.getuid(), *map(int, sys.argv[2:])]
for user, clients in [(user, [openai.OpenAI(base_url=url, api_key="test", max_retries=0) for url in urls]) for user in users]:
    os.setuid(user)
    seen = {"calls": [*map(calls, clients)], "issuers": [issuer("model.test"), issuer("other.test")]}
    print(json.dumps(seen | {"udp": udp_reaches_the_server()}))
"""
DIRECT = {"calls": [[], [], [], []], "issuers": [ISSUER, ISSUER], "udp": True}
MENDED = {"calls": [["Bash"], ["Bash"], [], ["Bash"]], "issuers": ["mitmproxy", ISSUER], "udp": False}


class Namespace:
    """A network and a hosts file of its own. It has no name, and goes when the process that holds it does."""

    def __init__(self, stack, hosts):
        script = 'mount --bind "$0" /etc/hosts && ip link set lo up && echo ready && exec cat'
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        holder = stack.enter_context(
            subprocess.Popen(["unshare", "--net", "--mount", "sh", "-c", script, hosts], text=True, **pipes)
        )
        if holder.stdout.readline() != "ready\n":
            pytest.skip(f"cannot make a network namespace: {holder.stderr.read().strip()}")
        self.pid, self.enter = holder.pid, ["nsenter", "--net", "--mount", "--target", str(holder.pid)]
        assert os.readlink(f"/proc/{self.pid}/ns/net") != os.readlink("/proc/self/ns/net")

    def sh(self, script):
        return subprocess.check_output([*self.enter, "sh", "-ec", script], text=True)

    def bound(self, kind, port):
        def make():
            with open(f"/proc/{self.pid}/ns/net") as network:
                os.setns(network, os.CLONE_NEWNET)
            return socket.socket(socket.AF_INET6, kind)

        with ThreadPoolExecutor(1) as thread:  # Only that thread moves.
            made = thread.submit(make).result()
        made.bind(("::", port))
        return made

    @contextmanager
    def redirecting(self, *arguments):
        before = self.sh("nft list ruleset")
        applied = toolmend("transparent", "apply", *arguments, inside=self.enter)
        assert applied.returncode == 0, applied.stderr
        try:
            yield
        finally:
            assert toolmend("transparent", "remove", inside=self.enter).returncode == 0
        assert self.sh("nft list ruleset") == before


class Site(Upstream):
    def __init__(self, listener, tls=None):
        self._listener = listener
        super().__init__(tls)
        self.answer = self._refusing_temperature

    @staticmethod
    def _refusing_temperature(request):
        """So that the proxy, which asks for no compression, has to send one request twice."""
        if (
            request.headers["host"] == "model.test"
            and request.headers["accept-encoding"] == "identity"
            and "temperature" in request.json
        ):
            return Answer(b'{"error": "temperature is not supported"}', status=400)
        return call_as_text(request)

    def server_bind(self):
        self.socket.close()
        self.socket, self.server_port = self._listener, self._listener.getsockname()[1]


@contextmanager
def echoing(datagrams):
    def echo():
        while (got := datagrams.recvfrom(1))[1]:
            datagrams.sendto(*got)

    with datagrams, ThreadPoolExecutor(1) as thread:
        thread.submit(echo)
        try:
            yield
        finally:
            with pytest.raises(OSError, match="not connected"):  # It wakes the reader all the same.
                datagrams.shutdown(socket.SHUT_RD)


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("network namespaces need root on Linux")
    if missing := [name for name in ("nft", "ip", "unshare", "nsenter", "setpriv") if not shutil.which(name)]:
        pytest.skip(f"not installed: {', '.join(missing)} (Debian's nftables, iproute2 and util-linux)")
    folder = tmp_path_factory.mktemp("net")
    (folder / "hosts").write_text(HOSTS)
    (folder / "hosts").chmod(0o644)
    (folder / "mine.yaml").write_text("version: 1\nextends: generic\nmatch: {hosts: ['model*.test']}")
    authority = Authority(folder, "model.test", "model6.test", "other.test")
    with ExitStack() as stack:
        app, gateway, servers = (Namespace(stack, folder / "hosts") for _ in range(3))
        gateway.sh("echo 1 | tee /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv6/conf/all/forwarding")
        gateway.sh("nft add table inet somebody_elses")
        for side, name, number in ((app, "lan", 7), (servers, "wan", 8)):
            gateway.sh(f"ip link add {name} type veth peer name out netns {side.pid}")
            for end, link, host in ((gateway, name, 1), (side, "out", 2)):
                end.sh(f"echo 0 > /proc/sys/net/ipv6/conf/{link}/accept_dad; ip link set {link} up")
                end.sh(f"ip addr add 10.{number}.0.{host}/24 dev {link}; ip addr add fd0{number}::{host}/64 dev {link}")
            side.sh(f"ip route add default via 10.{number}.0.1; ip route add default via fd0{number}::1")
        stack.enter_context(Site(servers.bound(socket.SOCK_STREAM, 443), authority.tls))
        stack.enter_context(Site(servers.bound(socket.SOCK_STREAM, 80)))
        stack.enter_context(echoing(servers.bound(socket.SOCK_DGRAM, 443)))
        yield SimpleNamespace(app=app, gateway=gateway, rules=folder, root=authority.root)


def proxy_in(namespace, net, folder, *arguments):
    trust = ["--set", f"ssl_verify_upstream_trusted_ca={net.root}"]
    return serving(
        folder,
        "--transparent",
        "--rules",
        net.rules,
        *arguments,
        mitmdump=trust,
        inside=namespace.enter,
        SSL_CERT_FILE=net.root,
    )


def seen_by_the_app(net, folder, *users):
    command = [*net.app.enter, sys.executable, "-c", APP, REQUEST, *map(str, users)]
    variables = environment(SSL_CERT_FILE=folder / "toolmend-ca-bundle.pem")
    return [json.loads(line) for line in subprocess.check_output(command, env=variables, timeout=PATIENCE).splitlines()]


def test_an_sdk_behind_a_gateway_is_mended_and_other_hosts_keep_their_certificates(net, tmp_path):
    with (
        proxy_in(net.gateway, net, tmp_path, "--listen", "10.7.0.1", "--listen", "fd07::1") as said,
        net.gateway.redirecting("--gateway", "lan"),
    ):
        assert seen_by_the_app(net, tmp_path) == [MENDED]
    assert "1  refit: status 200" in said.read_text()
    assert "3 exchanges, 5 repairs" in said.read_text()
    assert " 2  other.test\n" in said.read_text()


def test_one_user_is_redirected_and_a_loop_is_refused(net, tmp_path):
    with proxy_in(net.app, net, tmp_path), net.app.redirecting("--user", NOBODY):
        assert seen_by_the_app(net, tmp_path, NOBODY) == [DIRECT, MENDED]

        # Applying again replaces the rules. These name the proxy's own user.
        assert toolmend("transparent", "apply", "--user", "root", inside=net.app.enter).returncode == 0
        assert str(NOBODY) not in net.app.sh("nft list ruleset")
        ask = "import http.client as h; c = h.HTTPConnection('other.test'); c.request('GET', '/'); print(c.getresponse().read())"
        answer = subprocess.check_output([*net.app.enter, sys.executable, "-c", ask], text=True, timeout=PATIENCE)
        assert "run the proxy as another user" in answer


def test_removing_nothing_is_no_error_and_failures_are_explained(net):
    assert toolmend("transparent", "remove", inside=net.app.enter).returncode == 0
    ended = toolmend("transparent", "apply", "--gateway", "lan", inside=net.app.enter)
    assert (ended.returncode, ended.stderr) == (2, "Error: there is no network interface 'lan'\n")
    ended = toolmend(
        "transparent", "apply", "--user", NOBODY, inside=[*net.app.enter, "setpriv", "--bounding-set=-net_admin"]
    )
    assert (ended.returncode, "needs root" in ended.stderr, net.app.sh("nft list ruleset")) == (1, True, "")


@pytest.mark.skipif(sys.platform != "linux", reason="another error comes first")
def test_a_missing_nft_is_named(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    monkeypatch.delattr(subprocess, "run")
    ended = CliRunner().invoke(main, ["transparent", "remove"])
    assert (ended.exit_code, "install the nftables package" in ended.output) == (1, True)


def test_print_takes_names_and_ports():
    arguments = ["--user", "root", "--user", "0", "--user", "1001", "--dport", "11434", "--port", "9000"]
    output = CliRunner().invoke(main, ["transparent", "print", *arguments]).output
    assert "meta skuid { 0, 1001 } tcp dport { 11434 } redirect to :9000\n" in output
    assert "prerouting" not in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "with --user or --gateway"),
        (["--user", "no such user"], "there is no user 'no such user'"),
        (["--user", "99999999999"], "there is no user"),
        (["--gateway", 'my "lan"'], "is not the name of a network interface"),
        (["--user", "0", "--dport", "0"], "'0' is not a port"),
    ],
)
def test_mistakes_are_named(arguments, message):
    ended = CliRunner().invoke(main, ["transparent", "print", *arguments])
    assert (ended.exit_code, message in ended.output) == (2, True)
