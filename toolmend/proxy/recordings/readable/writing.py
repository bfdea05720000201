"""Write a flow in the readable form. Times, ports, chunk boundaries and most headers are left out."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from mitmproxy import http

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.refusals import HINT_HEADER
from toolmend.mend.signing import is_signed
from toolmend.mend.stages import End
from toolmend.proxy.endpoints import is_for_the_proxy
from toolmend.proxy.messages import body_of, plain_headers
from toolmend.proxy.recordings.describing import transcript_lines
from toolmend.proxy.recordings.readable import bodies, yaml_text
from toolmend.proxy.recordings.readable.bases import Shortener
from toolmend.proxy.recordings.readable.layout import JSON, VERSION, WHOLE, blank_report, head
from toolmend.proxy.recordings.recording import ENDING_NAMES, REPORT_KEY, RecordedAttempt, Recording
from toolmend.report import escaped

# Those that a client acts on, and that are the same each time.
_REPLY_HEADERS = ("location", "retry-after", "retry-after-ms", "www-authenticate", "x-amzn-errortype", "x-should-retry")
_FIRST_KEYS = ("rule", "place", "summary", "before")


def document(flows: Iterable[http.HTTPFlow], version: int = VERSION) -> str:
    return head(version) + "".join(map(Writer(version).exchange, flows))


class Writer:
    """For one file, whose exchanges refer to those before them. Each text that it gives must reach that file."""

    def __init__(self, version: int = VERSION) -> None:
        self._shortener = None if version == WHOLE else Shortener()

    def exchange(self, flow: http.HTTPFlow) -> str:
        """An item of the list of exchanges, for a flow that has been redacted. Nothing for a WebSocket."""
        if flow.websocket:
            return ""
        recording = Recording.of(flow) or Recording.begin(body_of(flow.request))
        port = flow.request.port
        request = self._request(recording.first.request, **_report(flow))
        report = request.pop("report", None)
        if not recording.first.request:
            request = {}
        text = yaml_text.dump({"recorded": True} | _address(flow, recording) | request)
        if flow.response:
            text += _comments("The model", _upstream_body(flow.response, recording))
            text += yaml_text.dump({"reply": _reply(flow.response, recording) | _ending(recording.first, port)})
        for number, attempt in enumerate(recording.later, 2):
            text += _comments(f"The model, at attempt {number}", attempt.body)
        if recording.later:
            text += yaml_text.dump({"later_attempts": [self._later(each, port) for each in recording.later]})
        if flow.error:
            text += yaml_text.dump({"error": _without_port(flow.error.msg, port)})
        mended = self._mended(flow, recording)
        if "reply" in mended:
            text += _comments("The client gets", body_of(flow.response))
        if mended:
            text += yaml_text.dump({"mended": mended})
        if report is not None:
            text += yaml_text.dump({"report": report})
        return f"\n- {yaml_text.indented(text, '  ').lstrip()}  end: true\n"

    def _request(self, body: bytes, **beside: Json) -> Json:
        fields = bodies.to_fields(body, "request") | beside
        return self._shortener.shorten(fields, body) if self._shortener else fields

    def _later(self, attempt: RecordedAttempt, port: int) -> Json:
        reply: Json = {"status": attempt.status or 0, "content_type": attempt.content_type or ""}
        reply |= bodies.reply_to_fields(attempt.body) | _ending(attempt, port)
        return {"cause": attempt.cause, **self._request(attempt.request), "reply": reply}

    def _mended(self, flow: http.HTTPFlow, recording: Recording) -> Json:
        """What toolmend sent on, where that differs from what it got."""
        fields: Json = {}
        if recording.sign_in_path not in ("", flow.request.path):
            fields["path"] = flow.request.path
        if body_of(flow.request) != recording.first.request:
            fields |= self._request(body_of(flow.request))
        if flow.response and (reply := _mended_reply(flow.response, recording)):
            fields["reply"] = reply
        return fields


def _address(flow: http.HTTPFlow, recording: Recording) -> Json:
    request = flow.request
    host = request.pretty_host
    if ":" in host:
        host = f"[{host}]"
    fields: Json = {"url": f"{request.scheme}://{host}{recording.sign_in_path or request.path}"}
    if request.method != "POST":
        fields["method"] = request.method
    if recording.rerouted_from:
        fields["rerouted_from"] = recording.rerouted_from
    if recording.gateway_path:
        fields["gateway_path"] = recording.gateway_path
    elif is_for_the_proxy(flow):
        fields["answered_by_toolmend"] = True
    if recording.sign_in_path:
        fields["sign_in"] = True
    if recording.provider:
        fields["provider"] = recording.provider
    if recording.learned:
        fields["learned"] = _in_order(recording.learned)
    if is_signed("", request.headers.get("authorization", "")):
        fields["signed"] = True
    if recording.not_signed:
        fields["not_signed"] = recording.not_signed
    content_type = request.headers.get("content-type", JSON)
    if content_type != JSON:
        fields["request_content_type"] = content_type
    return fields


def _upstream_body(response: http.Response, recording: Recording) -> bytes:
    return body_of(response) if recording.first.reply is None else recording.first.body


def _upstream_type(response: http.Response, recording: Recording) -> str:
    if recording.first.content_type is None:
        return str(response.headers.get("content-type", ""))
    return recording.first.content_type


def _reply(response: http.Response, recording: Recording) -> Json:
    fields: Json = {"status": recording.first.status or response.status_code}
    fields["content_type"] = _upstream_type(response, recording)
    headers = plain_headers(response)
    kept = {name: headers[name] for name in _REPLY_HEADERS if name in headers}
    streamed = recording.first.status is None
    if recording.first.reply is None:
        streamed = "content-length" not in headers
        if "content-encoding" in headers and body_of(response) == response.raw_content:  # It cannot be decompressed.
            kept["content-encoding"] = headers["content-encoding"]
    if kept:
        fields["headers"] = kept
    if streamed:
        fields["streamed"] = True
    if recording.first.reply is None and response.raw_content is None:
        fields["body"] = None
    else:
        fields |= bodies.reply_to_fields(_upstream_body(response, recording))
    return fields


def _ending(attempt: RecordedAttempt, port: int) -> Json:
    fields: Json = {}
    if attempt.ending is not End.COMPLETE:
        fields["ending"] = ENDING_NAMES[attempt.ending]
    if attempt.failure:
        fields["failure"] = _without_port(attempt.failure, port)
    return fields


def _mended_reply(response: http.Response, recording: Recording) -> Json:
    reply: Json = {}
    if recording.first.status not in (None, response.status_code):
        reply["status"] = response.status_code
    if response.headers.get("content-type", "") != _upstream_type(response, recording):
        reply["content_type"] = response.headers.get("content-type", "")
    if HINT_HEADER in response.headers:
        reply["headers"] = {HINT_HEADER: response.headers[HINT_HEADER]}
    if body_of(response) != _upstream_body(response, recording):
        reply |= bodies.reply_to_fields(body_of(response))
    return reply


def _report(flow: http.HTTPFlow) -> Json:
    """The field `report`, if the flow has one, without the fields that an empty report has too."""
    if not isinstance(flow.metadata.get(REPORT_KEY), dict):
        return {}
    blank = blank_report()
    saved = _in_order(json.loads(jsonio.dumps(flow.metadata[REPORT_KEY])))
    report = {key: value for key, value in (blank | saved).items() if key not in blank or value != blank[key]}
    for key in {"errors", "warnings", "problems"} & report.keys():
        report[key] = json.loads(_without_port(json.dumps(report[key]), flow.request.port))
    return {"report": report}


def _in_order(value: Any) -> Any:
    """mitmproxy's format reverses the keys of a flow's metadata each time that it is saved."""
    if isinstance(value, list):
        return [*map(_in_order, value)]
    if not isinstance(value, dict):
        return value
    keys = [key for key in _FIRST_KEYS if key in value] + sorted(value)
    return {key: _in_order(value[key]) for key in dict.fromkeys(keys)}


def _without_port(message: str, port: int) -> str:
    """As in `host:port` and `('host', port)`."""
    return re.sub(rf"(?:(?<=\S):|(?<='), ){port}\b", "", message)


def _comments(title: str, body: bytes) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in _said(title, body))


def _said(title: str, body: bytes) -> Iterator[str]:
    lines = list(transcript_lines(body))
    if lines:
        yield f"{title}:"
    yield from (f"  {escaped(line)}" for line in lines)
