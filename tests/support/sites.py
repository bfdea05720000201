"""Model servers with certificates from an authority of the tests' own."""

import json
import ssl
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from mitmproxy import certs

from tests.support.exchanges import request_for
from tests.support.replies import reply
from tests.support.tools import LS_TEXT

ISSUER = "The tests' authority"
CHAT = "/v1/chat/completions"
REQUEST = json.dumps(request_for("openai-chat"))


class Authority:
    """`root` is the file of its certificate, and `tls` is for a server with these names, localhost and 127.0.0.1."""

    def __init__(self, folder, *names):
        key, root = certs.create_ca("tests", ISSUER, 2048)
        known = [*map(x509.DNSName, ["localhost", *names]), x509.IPAddress(ip_address("127.0.0.1"))]
        leaf = certs.dummy_cert(key, root, "localhost", known)
        self.root, chain = folder / "root.pem", folder / "server.pem"
        self.root.write_bytes(root.public_bytes(Encoding.PEM))
        chain.write_bytes(leaf.to_pem() + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(chain)


def call_as_text(request):
    return reply("openai-chat", [LS_TEXT], 4 if request.body and request.json.get("stream") else 0)


def is_mended(body):
    """Whether a whole reply from `call_as_text` holds a structured call. Anything but the two outcomes raises."""
    message = json.loads(body)["choices"][0]["message"]
    if message.get("content") == LS_TEXT:
        return False
    assert [each["function"]["name"] for each in message["tool_calls"]] == ["Bash"]
    return True
