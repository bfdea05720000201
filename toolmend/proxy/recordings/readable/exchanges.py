"""Make a flow from an exchange of the readable form that has passed its schema."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from mitmproxy import connection, http
from mitmproxy.flow import Error

from toolmend import jsonio
from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.scripted import scripted_reply
from toolmend.credentials import AWS_SCHEME, REDACTED
from toolmend.jsonio import Json
from toolmend.mend.retry.learned import is_valid_request
from toolmend.proxy.recordings.readable import bodies
from toolmend.proxy.recordings.readable.layout import JSON, Mistake, blank_report
from toolmend.proxy.recordings.recording import ENDINGS, REPORT_KEY, RecordedAttempt, Recording
from toolmend.proxy.recordings.signin_pages import is_llm_request
from toolmend.wire.protocols import protocol_for


def flow_from(entry: Json) -> http.HTTPFlow:
    """Raises Mistake, or ValueError."""
    if "reply" not in entry and "error" not in entry and "recorded" not in entry:
        raise Mistake("the key 'reply' is missing", "url")
    flow = _unanswered(entry)
    asked = flow.request.raw_content or b""
    later = [_later(each, flow.request) for each in entry.get("later_attempts", ())]
    recording = Recording(
        (RecordedAttempt(asked), *later),
        rerouted_from=entry.get("rerouted_from", ""),
        gateway_path=entry.get("gateway_path", ""),
        provider=entry.get("provider", ""),
        sign_in_path=flow.request.path if entry.get("sign_in") else "",
        not_signed=entry.get("not_signed", ""),
        learned=entry.get("learned", {}),
    )
    if recording.learned and not is_valid_request(recording.learned):
        raise Mistake("'learned' must hold rules as they stand under 'request' in a rule file", "learned")
    mended = entry.get("mended", {})
    if "reply" in entry:
        reply = _spelled_out(entry["reply"], flow.request)
        if reply["status"] < 100:  # Only a later attempt may have had no reply.
            raise Mistake("'status' must be at least 100", "reply")
        flow.response = _response(reply, mended.get("reply", {}))
        if flow.response.raw_content is not None and "content-encoding" not in flow.response.headers:
            recording = replace(recording, attempts=(_first(asked, reply), *later))
    if "error" in entry:
        flow.error = Error(entry["error"])
    flow.request.path = mended.get("path", flow.request.path)
    if "request" in mended:
        flow.request.content = bodies.from_fields(mended, "request")
    if "report" in entry:
        flow.metadata[REPORT_KEY] = blank_report() | entry["report"]
    if recording.sign_in_path:
        Recording.begin(asked, sign_in_path=recording.sign_in_path).save(flow)
    elif recording.gateway_path or (is_llm_request(flow.request) and not entry.get("answered_by_toolmend")):
        recording.save(flow)
    return flow


def _unanswered(entry: Json) -> http.HTTPFlow:
    url = entry["url"]
    if url.startswith("/"):
        url = f"http://localhost{url}"
    if not url.startswith(("http://", "https://")) or not urlsplit(url).hostname:
        raise Mistake("'url' must be a path such as /v1/chat/completions, or start with https:// and a host", "url")
    method = entry.get("method", "POST")
    if not re.fullmatch("[A-Z-]+", method):
        raise Mistake("'method' must be a word in capitals, such as GET", "method")
    headers = {"content-type": entry.get("request_content_type", JSON)}
    if entry.get("signed"):
        headers["authorization"] = f"{AWS_SCHEME} {REDACTED}"
    body = bodies.from_fields(entry, "request")
    request = http.Request.make(method, url, body, http.Headers(**headers))
    own_address = (request.host, request.port) if entry.get("answered_by_toolmend") else ("", 0)
    client = connection.Client(peername=("", 0), sockname=own_address)
    flow = http.HTTPFlow(client, connection.Server(address=(request.host, request.port)))
    flow.request = request
    return flow


def _spelled_out(reply: Json, request: http.Request) -> Json:
    """With its defaults, and with a body in place of `text` and `calls`."""
    is_scripted = "text" in reply or "calls" in reply
    if is_scripted + ("body" in reply) + ("events" in reply) > 1:
        raise Mistake("a reply has only one of: 'text' and 'calls', 'body', 'events'", "reply")
    defaults = {"status": 200, "content_type": JSON, "ending": "whole", "failure": ""}
    if "events" in reply:
        defaults["content_type"] = "text/event-stream"
    if is_scripted:
        defaults["content_type"], defaults["body"] = _scripted(reply, request)
    return defaults | reply


def _scripted(reply: Json, request: http.Request) -> tuple[str, bytes]:
    protocol = protocol_for(request.path)
    document = jsonio.parsed(request.raw_content or b"")
    if not protocol or not isinstance(document, dict):
        raise Mistake("'text' and 'calls' need the 'url' of an LLM endpoint, and a 'request' with messages", "reply")
    try:
        return scripted_reply(protocol.name, request.path, document, reply.get("text", ""), reply.get("calls", []))
    except Untranslatable as error:
        raise Mistake(f"give 'body' or 'events', as no reply can be made for this request: {error}", "reply") from None


def _response(upstream: Json, mended: Json) -> http.Response:
    """What the client got."""
    got = upstream | mended
    response = http.Response.make(got["status"])
    with_body = mended if "body" in mended or "events" in mended else upstream
    response.content = None if with_body.get("body", "") is None else bodies.reply_from_fields(with_body)
    response.headers.update(upstream.get("headers", {}) | mended.get("headers", {}))
    if got["content_type"]:
        response.headers["content-type"] = got["content_type"]
    if upstream.get("streamed"):
        del response.headers["content-length"]
    return response


def _later(attempt: Json, request: http.Request) -> RecordedAttempt:
    reply = _spelled_out(attempt["reply"], request)
    return replace(_answered(bodies.from_fields(attempt, "request"), reply), cause=attempt.get("cause", ""))


def _first(request: bytes, reply: Json) -> RecordedAttempt:
    is_streamed = reply.get("streamed") and reply["status"] < 300
    status = None if is_streamed else reply["status"]
    return replace(_answered(request, reply), status=status, content_type=reply["content_type"] or None)


def _answered(request: bytes, reply: Json) -> RecordedAttempt:
    chunks = [bodies.reply_from_fields(reply)]
    ending = ENDINGS[reply["ending"]]
    return RecordedAttempt(request, chunks, reply["status"], reply["content_type"], ending, reply["failure"])
