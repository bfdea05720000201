"""HAR, with entries that keep toolmend's report and originals, and whose text comes back as the bytes that it was."""

import base64
import json
import re
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from mitmproxy import http
from mitmproxy.flow import Error, Flow

from toolmend.jsonio import Json, child
from toolmend.proxy.compat.misc import flow_from_har, har_entry
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.file_format import CannotAppend, Contents, FileFormat
from toolmend.proxy.recordings.recording import RECORDING_KEY, REPORT_KEY, VERSION

# HAR leaves names that start with an underscore to the program that writes it.
EXTENSION = "_toolmend"

_EMPTY_LOG = {"version": "1.2", "creator": {"name": "toolmend", "version": "1"}, "pages": [], "entries": []}
_ENTRIES = re.compile(r'"entries"\s*:\s*\[\s*')
_COMMA = re.compile(r"\s*,\s*")


class HarFormat(FileFormat):
    """The file is whole JSON after each flow, which goes in before the closing brackets."""

    end = b"\n]}}\n"
    _has_entries = False

    def read(self, data: bytes) -> Contents:
        try:
            entries = list(json.loads(data)["log"]["entries"])
        except (ValueError, RecursionError) as error:
            return self._contents("HAR", whole_entries(data), flow_from, f"its JSON is damaged or cut off: {error}")
        except (KeyError, TypeError):
            return self._contents("HAR", [], flow_from, "it has no list of entries")
        return self._contents("HAR", entries, flow_from)

    def rewritten(self, data: bytes, flows: list[Flow]) -> bytes:
        archive = json.loads(data)
        for entry, flow in zip(archive["log"]["entries"], flows, strict=True):
            assert isinstance(flow, http.HTTPFlow)
            now = entry_for(flow, set())
            entry.update({key: now[key] for key in ("request", "response", EXTENSION) if key in now})
        return json.dumps(archive, indent=4).encode()

    def start(self) -> bytes:
        return json.dumps({"log": _EMPTY_LOG}).encode().removesuffix(b"]}}")

    def resume(self) -> bytes:
        data = self.path.read_bytes()
        if not data.startswith(self.start()):
            raise CannotAppend("it is a HAR file that --record did not write, or that has been rewritten")
        entries = list(whole_entries(data))
        self._has_entries = bool(entries)
        whole = self.start() + b",".join(map(_text, entries))
        if not data.startswith(whole):
            raise CannotAppend("it is a HAR file that has been edited")
        return data[len(whole) :]

    def encode(self, flow: Flow) -> bytes:
        if not isinstance(flow, http.HTTPFlow):
            return b""
        separator = b"," if self._has_entries else b""
        return separator + _text(entry_for(flow, set()))

    def written(self, flow: Flow) -> None:
        self._has_entries = True


def _text(entry: Json) -> bytes:
    return b"\n" + textwrap.indent(json.dumps(entry, indent=4), "    ").encode()


def whole_entries(data: bytes) -> Iterator[Json]:
    """Those before the place where a HAR file stops being JSON."""
    text = data.decode(errors="replace")
    decoder = json.JSONDecoder()
    before = _ENTRIES.search(text)
    with suppress(ValueError, RecursionError):
        while before:
            entry, end = decoder.raw_decode(text, before.end())
            yield entry
            before = _COMMA.match(text, end)


def entry_for(flow: http.HTTPFlow, servers_seen: Any) -> Json:
    """mitmproxy's entry for `flow`, with the metadata and the error that it leaves out."""
    entry = har_entry(flow, servers_seen)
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
