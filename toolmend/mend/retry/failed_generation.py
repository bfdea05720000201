"""A server that cannot read its model's call may answer with an error that holds the model's text. We may read it."""

import re
from dataclasses import replace

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.reply.stream import ReplyStream
from toolmend.mend.stages import End, Stage
from toolmend.report import Report
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.transcript import transcribe

RULE = "call_in_error"
_ERROR_EVENT = re.compile(rb"event: ?error\s*")


def reply_within(plan: Plan, error: bytes) -> tuple[str, bytes] | None:
    """The content type and the body of the reply that the model meant, if that has valid calls and no others."""
    text = _generation(plan, error)
    if not text or not _has_only_valid_calls(plan, text):
        return None
    _note(plan)
    return _protocol(plan).text_reply(_request(plan), text)


class ErrorEvents(Stage):
    """Takes an event stream in any chunks, and puts the model's text in place of an error event that holds a call."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._passed = bytearray()
        self._held = b""
        self._watching = True
        self._replaced = False

    def feed(self, chunk: bytes) -> bytes:
        if not self._watching:
            return b"" if self._replaced else chunk
        start = len(self._passed)
        lines = (self._held + chunk).splitlines(keepends=True)
        self._held = b""
        for line in lines:
            if not line.endswith((b"\n", b"\r")) or _ERROR_EVENT.fullmatch(line):
                self._held += line
            elif ending := self._ending_for(line):
                self._held = b""
                self._watching = False
                self._replaced = True
                return bytes(self._passed[start:]) + ending
            else:
                self._passed += self._held + line
                self._held = b""
        out = bytes(self._passed[start:])
        if len(self._passed) + len(self._held) > self._plan.rules.limits.held_bytes:
            return out + self._stop_watching()
        return out

    def end(self, how: End, cause: str) -> bytes:
        return self._stop_watching()

    def _stop_watching(self) -> bytes:
        rest = self._held
        self._held = b""
        self._passed.clear()
        self._watching = False
        return rest

    def _ending_for(self, line: bytes) -> bytes | None:
        plan = self._plan
        if plan.rules.generation_key.encode() not in line:
            return None
        text = _generation(plan, line.removeprefix(b"data:"))
        if not text or not _has_only_valid_calls(plan, text):
            return None
        choices = transcribe(bytes(self._passed))
        said = "".join(each.text for each in choices)
        rest = text.removeprefix(said)
        if any(each.calls for each in choices) or (rest == text and _mended_alone(plan, said).reply_tool_call_count):
            return None  # The client might get a call twice.
        _note(plan)
        return _protocol(plan).text_ending(_request(plan), rest)


def _has_only_valid_calls(plan: Plan, text: str) -> bool:
    report = _mended_alone(plan, text)
    return report.valid and 0 < report.reply_tool_call_count == report.valid_calls_after


def _mended_alone(plan: Plan, text: str) -> Report:
    """What would become of a reply with this text. The exchange's report is left alone."""
    protocol = _protocol(plan)
    report = Report()
    reply = protocol.text_reply({}, text)
    if reply:
        content_type, body = reply
        stream = ReplyStream(replace(plan, report=report), protocol, content_type)
        stream.feed(body)
        stream.close()
    return report


def _generation(plan: Plan, error: bytes) -> str:
    document = jsonio.parsed(error) if len(error) <= plan.rules.limits.held_bytes else None
    if not isinstance(document, dict):
        return ""
    return jsonio.string(jsonio.child(document, "error"), plan.rules.generation_key)


def _protocol(plan: Plan) -> WireProtocol:
    assert plan.protocol
    return plan.protocol


def _request(plan: Plan) -> Json:
    return _protocol(plan).body(jsonio.loads(plan.request))


def _note(plan: Plan) -> None:
    plan.report.repaired(RULE, "reply", "the model's text was taken out of the server's error, and became the reply")
