"""The variables that send a program's traffic to the proxy and make it trust the proxy. No trust store is changed."""

import json
import os
import re
import ssl
import subprocess
from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import certifi

PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")
BYPASS_VARIABLES = ("NO_PROXY", "no_proxy")
MAIN_TRUST_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
TRUST_VARIABLES = (
    *MAIN_TRUST_VARIABLES,
    "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO",
    "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
    "DENO_CERT",
    "GIT_SSL_CAINFO",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "HTTPLIB2_CA_CERTS",
    "PIP_CERT",
)
_SYSTEM_FILES = (
    "/etc/ssl/certs/ca-certificates.crt",  # Debian, Arch, Alpine
    "/etc/pki/tls/certs/ca-bundle.crt",  # Fedora
    "/etc/ssl/ca-bundle.pem",  # SUSE
    "/etc/ssl/cert.pem",  # macOS, the BSDs
)
_FOR_OLD_NODE = Path(__file__).with_name("old_node.cjs")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END CERTIFICATE-----")


def proxy_variables(url: str) -> dict[str, str]:
    return dict.fromkeys(PROXY_VARIABLES, url) | {"NODE_USE_ENV_PROXY": "1"}


def for_command(inherited: Mapping[str, str], url: str, bundle: Path) -> dict[str, str]:
    """NO_PROXY goes, since it commonly names localhost, where a model server may be."""
    kept = {name: value for name, value in inherited.items() if name not in BYPASS_VARIABLES}
    if _has_old_node(inherited):
        preload = f"--require {json.dumps(str(_FOR_OLD_NODE), ensure_ascii=False)}"
        kept["NODE_OPTIONS"] = f"{preload} {kept.get('NODE_OPTIONS', '')}".strip()
    return kept | proxy_variables(url) | dict.fromkeys(TRUST_VARIABLES, str(bundle)) | {"TOOLMEND_URL": url}


def trusted_roots(environment: Mapping[str, str]) -> str:
    """As PEM, all that is trusted without the proxy. Most variables replace a program's roots, so ours holds these."""
    bodies: dict[bytes, None] = {}
    for file in dict.fromkeys(_root_files(environment)):
        with suppress(OSError):
            if os.path.isfile(file):
                found = _CERTIFICATE.findall(Path(file).read_bytes())
                bodies |= dict.fromkeys(b"".join(body.split()) for body in found)
    return "".join(map(_pem, bodies))


def _has_old_node(environment: Mapping[str, str]) -> bool:
    """Whether the `node` on PATH can load our script, and is from before NODE_USE_ENV_PROXY (22.21 and 24.5)."""
    try:
        said = subprocess.run(
            ["node", "--version"], env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=5
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    found = re.match(rb"v(\d+)\.(\d+)\.", said)
    if not found:
        return False
    version = (int(found[1]), int(found[2]))
    return (14, 0) <= version < (22, 21) or (23, 0) <= version < (24, 5)


def _root_files(environment: Mapping[str, str]) -> Iterator[str]:
    yield from (certifi.where(), ssl.get_default_verify_paths().openssl_cafile, *_SYSTEM_FILES)
    yield from (environment.get(name, "") for name in TRUST_VARIABLES)
    for folder in filter(None, environment.get("SSL_CERT_DIR", "").split(os.pathsep)):
        yield from map(os.path.realpath, sorted(Path(folder).glob("*")))


def _pem(body: bytes) -> str:
    """Nothing for a damaged certificate, since OpenSSL would refuse the whole bundle for it."""
    try:
        certificate = b64decode(body)
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificate)
    except (ValueError, ssl.SSLError):
        return ""
    return ssl.DER_cert_to_PEM_cert(certificate)
