import ssl
from pathlib import Path

import certifi
import pytest

from tests.support.sites import Authority
from toolmend.proxy.environment import trusted_roots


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
