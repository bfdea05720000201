"""Made-up AWS credentials, and the check that AWS makes of a signature."""

import hashlib
import os
import re
from email.message import Message

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

KEY_ID = "AKIAMADEUPMADEUP0000"
SECRET = "made-up-secret-0123456789"
SESSION_TOKEN = "made-up-session-0123456789"
REGION = "us-east-1"
VARIABLES = {
    "AWS_ACCESS_KEY_ID": KEY_ID,
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "AWS_SESSION_TOKEN": SESSION_TOKEN,
    "AWS_REGION": REGION,
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
}


def is_signed_rightly(path: str, headers: Message, body: bytes) -> bool:
    """botocore signs the request once more as it arrived, and must come to the same header."""
    names = re.search(r"SignedHeaders=([^,]+)", headers.get("authorization", ""))
    body_hash = hashlib.sha256(body).hexdigest()
    if not names or headers.get("x-amz-content-sha256", body_hash) != body_hash:
        return False
    signed = {name: headers.get(name, "") for name in names[1].split(";")}
    request = AWSRequest("POST", f"http://{headers['host']}{path}", signed, body)
    request.context["timestamp"] = headers["x-amz-date"]
    signer = SigV4Auth(Credentials(KEY_ID, SECRET), "bedrock", REGION)
    signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    expected = f"AWS4-HMAC-SHA256 Credential={signer.scope(request)}, {names[0]}, Signature={signature}"
    return headers["authorization"] == expected and headers["x-amz-security-token"] == SESSION_TOKEN
