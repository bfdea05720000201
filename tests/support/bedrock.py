"""Converse's requests and replies, and a boto3 client that looks nothing up."""

import base64
import json
import os
import struct
from unittest.mock import patch
from zlib import crc32

from botocore.eventstream import EventStreamBuffer

from tests.support.replies import BUILDERS, TOKENS, Native, Thought
from tests.support.scanning import pieces
from tests.support.tools import TOOLS
from tests.support.upstream import Answer

HOST = "bedrock-runtime.us-east-1.amazonaws.com"
EVENT_STREAM = "application/vnd.amazon.eventstream"
KEY = "stand-in-key-0123"
USAGE = {"inputTokens": 1, "outputTokens": TOKENS, "totalTokens": TOKENS + 1}
INVOKE_REQUEST = {
    "anthropic_version": "bedrock-2023-05-31",
    "max_tokens": 1024,
    "messages": [{"role": "user", "content": "What is here?"}],
    "tools": [{"name": each["name"], "input_schema": each["parameters"]} for each in TOOLS],
}


def said(role, *blocks):
    return {"role": role, "content": [{"text": each} if isinstance(each, str) else each for each in blocks]}


def use(call_id, name, **arguments):
    return {"toolUse": {"toolUseId": call_id, "name": name, "input": arguments}}


def result(call_id, *content, **more):
    return {"toolResult": {"toolUseId": call_id, "content": said("user", *content)["content"], **more}}


def request(*messages, tools=TOOLS, **config):
    specs = [{"toolSpec": {"name": each["name"], "inputSchema": {"json": each["parameters"]}}} for each in tools]
    return {"messages": list(messages) or [said("user", "What is here?")], "toolConfig": {"tools": specs, **config}}


def frame(name, payload, kind="event", extra=b""):
    """The spaces that `json.dumps` leaves show whether a frame was written anew."""
    headers = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    head = extra
    for key, value in headers.items():
        head += bytes([len(key)]) + key.encode() + b"\7" + struct.pack(">H", len(value)) + value.encode()
    body = json.dumps(payload).encode()
    data = struct.pack(">II", 16 + len(head) + len(body), len(head))
    data += struct.pack(">I", crc32(data)) + head + body
    return data + struct.pack(">I", crc32(data))


def reply(parts, size=0, reason=None):
    """As `replies.reply`."""
    blocks, events = [], [("messageStart", {"role": "assistant"})]
    for index, part in enumerate(parts):
        where = {"contentBlockIndex": index, "p": "abcdefgh"}
        if isinstance(part, Native):
            call = {"toolUseId": part.id, "name": part.name}
            blocks.append({"toolUse": call | {"input": part.value}})
            events.append(("contentBlockStart", where | {"start": {"toolUse": call}}))
            deltas = [{"toolUse": {"input": each}} for each in pieces(part.arguments, size or 2**62)]
        elif isinstance(part, Thought):
            blocks.append({"reasoningContent": {"reasoningText": {"text": part.text}}})
            deltas = [{"reasoningContent": {"text": each}} for each in pieces(part.text, size or 2**62)]
        else:
            blocks.append({"text": part})
            deltas = [{"text": each} for each in pieces(part, size or 2**62)]
        events += [*(("contentBlockDelta", where | {"delta": each}) for each in deltas), ("contentBlockStop", where)]
    stop = {"stopReason": reason or ("tool_use" if any(isinstance(each, Native) for each in parts) else "end_turn")}
    metadata = {"usage": USAGE, "metrics": {"latencyMs": 5}}
    if not size:
        return Answer(json.dumps({"output": {"message": said("assistant", *blocks)}, **stop, **metadata}).encode())
    return Answer([frame(*each) for each in (*events, ("messageStop", stop), ("metadata", metadata))], EVENT_STREAM)


def invoke_reply(parts, size=0):
    """The same from InvokeModel, for one of Anthropic's models."""
    whole, events = BUILDERS["anthropic"](parts, size or 2**62, False)
    if not size:
        return Answer(json.dumps(whole).encode())
    chunks = ({"bytes": base64.b64encode(json.dumps(each).encode()).decode(), "p": "abcdefgh"} for each in events)
    return Answer([frame("chunk", each) for each in chunks], EVENT_STREAM)


def events_in(body):
    """Read by botocore, which checks both checksums of each frame."""
    buffer = EventStreamBuffer()
    buffer.add_data(body)
    return [
        {each.headers.get(":event-type") or each.headers[":exception-type"]: json.loads(each.payload)}
        for each in buffer
    ]


def assembled(events):
    """The blocks and the stop reason of a stream, whose blocks must count from 0 and be stopped once each."""
    blocks, stopped, reason = [], [], None
    for event in events:
        ((kind, node),) = event.items()
        index = node.get("contentBlockIndex")
        reason = node.get("stopReason", reason)
        if index is None:
            continue
        assert reason is None
        assert index == len(stopped)
        if index == len(blocks):
            blocks.append(node.get("start", {}))
        block, delta = blocks[index], node.get("delta", {})
        if "text" in delta:
            block["text"] = block.get("text", "") + delta["text"]
        elif "toolUse" in delta:
            block["toolUse"]["input"] = block["toolUse"].get("input", "") + delta["toolUse"]["input"]
        elif delta:
            thought = block.setdefault("reasoningContent", {"reasoningText": {"text": ""}})
            thought["reasoningText"]["text"] += delta["reasoningContent"]["text"]
        if kind == "contentBlockStop":
            stopped.append(index)
            if "toolUse" in block:
                block["toolUse"]["input"] = json.loads(block["toolUse"].get("input") or "{}")
    assert len(stopped) == len(blocks)
    return blocks, reason


def read(body):
    """The blocks and the stop reason of a body, streamed or whole."""
    if not body.startswith(b"{"):
        return assembled(events_in(body))
    document = json.loads(body)
    return document["output"]["message"]["content"], document["stopReason"]


def environment(*, bearer):
    """No file, profile, proxy or metadata service plays a part."""
    variables = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    return patch.dict(os.environ, variables | ({"AWS_BEARER_TOKEN_BEDROCK": KEY} if bearer else {}), clear=True)


def client(url, authority, *, bearer):
    """To be made and used under `environment`. It sends a key only over HTTPS."""
    import boto3
    from botocore.config import Config

    session = boto3.Session("STANDINKEYID", "stand-in-secret", region_name="us-east-1")
    config = Config(retries={"total_max_attempts": 1}, signature_version="bearer" if bearer else "v4")
    return session.client("bedrock-runtime", endpoint_url=url, verify=str(authority), config=config)


def converse(sdk, body, *, stream, model="m"):
    if stream:
        return assembled(sdk.converse_stream(modelId=model, **body)["stream"])
    answer = sdk.converse(modelId=model, **body)
    return answer["output"]["message"]["content"], answer["stopReason"]
