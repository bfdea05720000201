"""The Anthropic agent's load over Bedrock's InvokeModel, signed with made-up credentials."""

import base64
import json
from email.message import Message

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.eventstream import EventStreamBuffer, ParserError

from agents import aws
from agents.bedrock import SignedInvalidCall, chunk_frame
from bench.agent_traffic import Anthropic, Json

MODEL = "us.anthropic.claude-sonnet-4-6"


class InvokeModel(Anthropic):
    name = "InvokeModel"
    path = f"/model/{MODEL}/invoke-with-response-stream"
    content_type = SignedInvalidCall.content_type

    def body(self, model: str, history: list[Json]) -> Json:
        fields = {key: value for key, value in super().body(model, history).items() if key not in ("model", "stream")}
        return fields | {"anthropic_version": "bedrock-2023-05-31"}

    def headers(self, origin: str, request: bytes) -> dict[str, str]:
        signed = AWSRequest("POST", origin + self.path, {"content-type": "application/json"}, request)
        SigV4Auth(Credentials(aws.KEY_ID, aws.SECRET, aws.SESSION_TOKEN), "bedrock", aws.REGION).add_auth(signed)
        return {name.lower(): value for name, value in signed.headers.items()}

    def is_authentic(self, headers: Message, request: bytes) -> bool:
        return aws.is_signed_rightly(self.path, headers, request)

    def frame(self, event: str) -> bytes:
        return chunk_frame(event)

    def payloads(self, body: bytes) -> list[bytes]:
        frames = EventStreamBuffer()
        frames.add_data(body)
        try:
            return [base64.b64decode(json.loads(each.payload)["bytes"]) for each in frames]
        except ParserError:
            return []


class MendedInvokeModel(InvokeModel):
    """Its last call has no result, so toolmend adds one and signs the request again."""

    name = "InvokeModel, signed again"
    needs_repair = True

    def body(self, model: str, history: list[Json]) -> Json:
        last_call, _ = self.turn("call_last", history[0]["content"][0]["name"], {})
        return super().body(model, [*history, last_call, {"role": "user", "content": "Stop."}])


INVOKE_MODEL = InvokeModel()
MENDED_INVOKE_MODEL = MendedInvokeModel()
