"""The form of an event with text, as an expression, so that the events after it need not be parsed.

Two events have the same form if they differ only in values: the text, other strings, and whole numbers. An empty
string or a zero must stay one, since news could take its place. So must a type or an index, which places the text.
"""

import re

from toolmend import jsonio
from toolmend.wire.framing import Frame

_LONGEST_EVENT = 2000

_STRING = rb'"(?:[^"\\\r\n]++|\\.)*+"'
_STRING_OR_FIELD = re.compile(rb"(?P<key>%s)(?: *: *(?P<value>%s|[0-9]+))?" % (_STRING, _STRING))
_FIXED_KEYS = (b'"type"', b'index"')
_TEXT = b"(%s)" % _STRING
_OTHER_VALUES = (re.compile(rb'"[ !#-\[\]-~]*+"'), re.compile(rb"[1-9][0-9]{0,15}+"))
_LAST_BRACE = rb" *+\} *+"  # Anthropic pads its events with spaces here.


def form_of(frame: Frame, text: str) -> bytes:
    """It matches one whole frame, and its one group is the text as a JSON string.

    It is empty unless the frame is one line of JSON, in which `text` can be told from the other values.
    """
    is_one_line = frame.raw == frame.head + frame.payload + frame.tail and frame.tail.endswith(b"\n")
    payload = frame.payload.rstrip(b" ")
    if not is_one_line or not payload.endswith(b"}") or len(frame.raw) > _LONGEST_EVENT:
        return b""
    parts = [re.escape(frame.head)]
    at = 0
    for field in _STRING_OR_FIELD.finditer(payload):
        if field["value"] and not field["key"].endswith(_FIXED_KEYS):
            parts.append(re.escape(payload[at : field.start("value")]))
            parts.append(_form_of_value(field["value"], text))
            at = field.end()
    if parts.count(_TEXT) != 1:
        return b""
    before_last_brace = payload[at:-1].rstrip(b" ")
    return b"".join([*parts, re.escape(before_last_brace), _LAST_BRACE, re.escape(frame.tail)])


def _form_of_value(value: bytes, text: str) -> bytes:
    if jsonio.glance(value) == text:
        return _TEXT
    for form in _OTHER_VALUES:
        if value != b'""' and form.fullmatch(value):
            return form.pattern
    return re.escape(value)
