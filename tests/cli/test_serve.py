"""Which hosts `toolmend serve` decrypts, and what it says."""

import re
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

from tests.support.commands import PATIENCE, environment, serving
from tests.support.sites import CHAT, REQUEST, Authority, call_as_text, is_mended
from tests.support.upstream import Upstream
from toolmend.cli.main import main
from toolmend.cli.serve import addon
from toolmend.proxy.launch.process import reserved_port


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def secure(authority):
    with Upstream(authority.tls) as server:
        server.answer = call_as_text
        yield server


def post(url, *, trust, proxy=None):
    verify = ssl.create_default_context(cafile=trust)
    return httpx.post(url + CHAT, content=REQUEST, proxy=proxy, verify=verify, trust_env=False, timeout=PATIENCE)


def test_a_host_is_decrypted_once_a_rule_names_it(tmp_path, authority, secure):
    (rules := tmp_path / "rules").mkdir()
    ours = tmp_path / "mitmproxy-ca-cert.pem"
    with reserved_port() as port, reserved_port() as reverse:
        proxy = f"http://127.0.0.1:{port}"
        modes = ["--mode", "regular", "--mode", f"reverse:{secure.url}@{reverse}"]
        mitmdump = [*modes, "--set", f"ssl_verify_upstream_trusted_ca={authority.root}"]
        with serving(
            tmp_path, "--port", port, "--rules", rules, mitmdump=mitmdump, SSL_CERT_FILE=authority.root
        ) as said:
            assert not is_mended(post(secure.url, proxy=proxy, trust=authority.root).text)
            # Neither a reverse proxy nor the proxy's own pages are ever passed by.
            assert is_mended(post(f"https://localhost:{reverse}", trust=ours).text)
            own = httpx.get(
                f"https://localhost:{port}/health",
                proxy=proxy,
                verify=ssl.create_default_context(cafile=ours),
                timeout=PATIENCE,
            )
            assert own.json()["status"] == "ok"

            (rules / "mine.yaml").write_text("version: 1\nextends: generic\nmatch: {hosts: ['local*']}")
            assert is_mended(post(secure.url, proxy=proxy, trust=ours).text)

            # What it says to export serves for named hosts and for others.
            exports = "\n".join(re.findall(r"export .*", said.read_text()))
            client = "import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1], sys.argv[2].encode()).read().decode())"
            for host, mended in (("localhost", True), ("127.0.0.1", False)):
                url = f"https://{host}:{secure.server_port}{CHAT}"
                command = ["sh", "-c", f'{exports}\nexec "$@"', "sh", sys.executable, "-c", client, url, REQUEST]
                assert is_mended(subprocess.check_output(command, env=environment(), timeout=PATIENCE)) == mended
    start, _, summary = said.read_text().partition("toolmend: 3 exchanges, 3 repairs, 0 with errors")
    assert f"proxy at {proxy}" in start
    assert f"use http://127.0.0.1:{reverse} in place of {secure.url}" in start
    assert summary.split()[-4:] == ["1", "localhost", "1", "127.0.0.1"]


def test_a_replay_tunnels_nothing(tmp_path, secure):
    flows = Path(__file__).parents[2] / "flows"
    with reserved_port() as port, serving(tmp_path, "--port", port, "--replay", flows):
        answer = post(secure.url, proxy=f"http://127.0.0.1:{port}", trust=tmp_path / "mitmproxy-ca-cert.pem")
    assert (answer.is_error, secure.requests) == (True, [])


def test_a_busy_port_is_named_before_a_recording_is_overwritten(tmp_path, upstream):
    (tmp_path / "flows").write_text("old")
    ended = CliRunner().invoke(main, ["serve", f"--port={upstream.server_port}", f"--record={tmp_path / 'flows'}"])
    assert (ended.exit_code, (tmp_path / "flows").read_text()) == (1, "old")
    assert "already in use; choose another with --port" in ended.output


def test_addon_prints_a_script_for_mitmdump():
    assert "addons = [Toolmend()]" in Path(CliRunner().invoke(addon).output.strip()).read_text()
