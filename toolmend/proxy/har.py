"""HAR entries that keep toolmend's report and originals, and whose text comes back as the bytes that it was."""

import base64
from collections.abc import Callable
from typing import Any

from mitmproxy import http
from mitmproxy.flow import Error
from mitmproxy.io.har import request_to_flow

from toolmend.jsonio import Json, child
from toolmend.proxy.bodies import body_of
from toolmend.proxy.recording import RECORDING_KEY, REPORT_KEY

# HAR leaves names that start with an underscore to the program that writes it.
EXTENSION = "_toolmend"


def extended(entry: Json, flow: http.HTTPFlow) -> Json:
    """mitmproxy's entry for `flow`, with the metadata that it leaves out."""
    kept = {key: flow.metadata[key] for key in (REPORT_KEY, RECORDING_KEY) if key in flow.metadata}
    if RECORDING_KEY in kept:
        kept[RECORDING_KEY] = _convert_bodies(kept[RECORDING_KEY], lambda body: base64.b64encode(body).decode())
    return entry | {EXTENSION: kept} if kept else entry


def flow_from(entry: Json) -> http.HTTPFlow:
    child(entry["request"], "postData").setdefault("text", "")
    flow = request_to_flow(entry)
    for message in filter(None, (flow.request, flow.response)):
        _restore_utf8(message)
    if not entry["response"]["status"]:
        flow.response, flow.error = None, Error(str(entry["response"].get("_error") or "there was no response"))
    flow.metadata.update(child(entry, EXTENSION))
    if RECORDING_KEY in flow.metadata:
        flow.metadata[RECORDING_KEY] = _convert_bodies(flow.metadata[RECORDING_KEY], base64.b64decode)
    return flow


def _convert_bodies(recording: Json, convert: Callable[[Any], bytes | str]) -> Json:
    reply = recording["reply"]
    return recording | {"request": convert(recording["request"]), "reply": reply and [*map(convert, reply)]}


def _restore_utf8(message: http.Message) -> None:
    """An event stream is always UTF-8, but mitmproxy takes one that names no charset for Latin-1."""
    if "event-stream" in message.headers.get("content-type", ""):
        body = body_of(message)
        try:
            body.decode()
        except UnicodeDecodeError as error:
            if error.reason != "unexpected end of data":  # That is a stream which broke off inside a character.
                message.content = body.decode("latin-1").encode()
