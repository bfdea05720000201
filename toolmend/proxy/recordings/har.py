"""HAR entries that keep toolmend's report and originals, and whose text comes back as the bytes that it was."""

import base64
from collections.abc import Callable
from typing import Any

from mitmproxy import http
from mitmproxy.flow import Error

from toolmend.jsonio import Json, child
from toolmend.proxy.compat.misc import flow_from_har
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.recording import RECORDING_KEY, REPORT_KEY, VERSION

# HAR leaves names that start with an underscore to the program that writes it.
EXTENSION = "_toolmend"


def extended(entry: Json, flow: http.HTTPFlow) -> Json:
    """mitmproxy's entry for `flow`, with the metadata and the error that it leaves out."""
    if flow.error:
        entry["response"]["_error"] = flow.error.msg
    kept = {key: flow.metadata[key] for key in (REPORT_KEY, RECORDING_KEY) if key in flow.metadata}
    if _is_known(kept.get(RECORDING_KEY)):
        kept[RECORDING_KEY] = _convert_bodies(kept[RECORDING_KEY], lambda body: base64.b64encode(body).decode())
    else:
        kept.pop(RECORDING_KEY, None)  # It may hold bytes anywhere, which JSON cannot.
    if kept:
        entry[EXTENSION] = kept
    return entry


def flow_from(entry: Json) -> http.HTTPFlow:
    child(entry["request"], "postData").setdefault("text", "")
    flow = flow_from_har(entry)
    for message in filter(None, (flow.request, flow.response)):
        _restore_utf8(message)
    if not entry["response"]["status"]:
        flow.response = None
    error = entry["response"].get("_error")
    if error or not flow.response:
        flow.error = Error(str(error or "there was no response"))
    flow.metadata.update(child(entry, EXTENSION))
    recording = flow.metadata.get(RECORDING_KEY)
    if recording and _is_known(recording):
        flow.metadata[RECORDING_KEY] = _convert_bodies(recording, base64.b64decode)
    return flow


def _is_known(recording: object) -> bool:
    return isinstance(recording, dict) and recording.get("version") in range(1, VERSION + 1)


def _convert_bodies(attempt: Json, convert: Callable[[Any], bytes | str]) -> Json:
    """Of a recording, and of each later attempt in it."""
    reply = attempt["reply"]
    converted = attempt | {"request": convert(attempt["request"]), "reply": reply and [*map(convert, reply)]}
    if "later" in attempt:
        converted["later"] = [_convert_bodies(each, convert) for each in attempt["later"]]
    return converted


def _restore_utf8(message: http.Message) -> None:
    """An event stream is always UTF-8, but mitmproxy takes one that names no charset for Latin-1."""
    if "event-stream" in message.headers.get("content-type", ""):
        body = body_of(message)
        try:
            body.decode()
        except UnicodeDecodeError as error:
            if error.reason != "unexpected end of data":  # That is a stream which broke off inside a character.
                message.content = body.decode("latin-1").encode()
