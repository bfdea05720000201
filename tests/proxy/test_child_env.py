import shlex
import ssl
from pathlib import Path

import certifi
import pytest

from tests.support.sites import Authority
from toolmend.proxy.launch.child_env import for_command, trusted_roots


def certificates(pem):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=pem)
    return set(context.get_ca_certs(binary_form=True))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority")).root


def test_public_roots_stay_trusted_and_none_is_doubled():
    bundle = trusted_roots({"SSL_CERT_FILE": certifi.where()})
    assert certificates(bundle) >= certificates(certifi.contents())
    assert bundle.count("BEGIN") == len(set(bundle.split("-----BEGIN")[1:]))


def test_a_folder_of_roots_is_read_but_no_key_in_it(root):
    bundle = trusted_roots({"SSL_CERT_DIR": f"/no/such/folder:{root.parent}"})
    assert certificates(bundle) > certificates(root.read_text())
    assert "PRIVATE" not in bundle


def test_a_damaged_or_missing_file_costs_no_other_root(root, tmp_path):
    damaged = b"\xff\xfe-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    Path(tmp_path, "mixed").write_bytes(
        damaged + damaged.replace(b"AAAA", b"A") + root.read_bytes().replace(b"\n", b"\r\n")
    )
    variables = {
        "NODE_EXTRA_CA_CERTS": tmp_path / "mixed",
        "SSL_CERT_FILE": tmp_path / "none",
        "CURL_CA_BUNDLE": tmp_path,
    }
    assert certificates(trusted_roots(variables)) == certificates(trusted_roots({}) + root.read_text())


@pytest.mark.parametrize(
    ("version", "is_old"),
    [("v20.20.2", True), ("v22.21.0", False), ("v23.11.1", True), ("v24.5.0", False), ("v12.0.0", False), ("?", False)],
)
def test_only_a_node_that_ignores_proxy_variables_gets_our_script(tmp_path, version, is_old):
    (tmp_path / "node").write_text(f"#!/bin/sh\necho '{version}'\n")
    (tmp_path / "node").chmod(0o700)
    inherited = {"PATH": str(tmp_path), "NODE_OPTIONS": "--no-warnings"}
    *ours, theirs = shlex.split(for_command(inherited, "http://127.0.0.1:1", tmp_path)["NODE_OPTIONS"])
    assert (theirs, ours[:1]) == ("--no-warnings", ["--require"] * is_old)
