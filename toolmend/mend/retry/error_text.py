"""The part of a provider's error that is about our request.

An error may also quote the request, or list what the server does support. Both are full of the names that a refit
looks for, and neither says what was refused.
"""

import re
from collections.abc import Iterator
from typing import Any

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.wire.errors import ProviderError, read_error

_LONGEST_BODY = 64 << 10
_LONGEST_TEXT = 8000  # All matching is linear in this.
_DEEPEST = 6
# Where a validation error repeats the value, as pydantic prints it.
_INPUT = re.compile(
    r"""(?:["']input["']: |\binput_value=).*?(?=\{["'](?:type|loc)["']: .{0,80}["']loc|, input_type=|$)""", re.M
)
_SUPPORTED = re.compile(
    r"(?:(?<!not )\b(?:supported|allowed|valid|accepted|available|known)(?: \w+){1,3}?(?::| are\b| include\b)"
    r"|\bsupported:|\b(?:expected|must be|should be|is not) (?:one|any) of\b).*?(?=\.\s|$)",
    re.IGNORECASE | re.MULTILINE,
)
_PHRASE = re.compile(r"""[^"'`\n\\]{20,}""")
_ASIDES = ("message", "msg", "detail", "details", "errors", "error", "fieldViolations", "description", "field")


def own_text(body: bytes, request: bytes) -> str:
    """The error's code, `param` and message, a statement to a line. `request` is the body that was refused."""
    lines = dict.fromkeys(line for each in _statements(read_error(body[:_LONGEST_BODY])) for line in each.splitlines())
    text = "\n".join(filter(None, lines))[:_LONGEST_TEXT]
    text = _SUPPORTED.sub("", _INPUT.sub("", text))
    return _PHRASE.sub(lambda phrase: "" if _is_quoted(phrase[0], request) else phrase[0], text)


def _statements(error: ProviderError) -> Iterator[str]:
    if error.param:
        yield f"param: '{error.param}'"
    found = list(_texts(error.fields, _DEEPEST))
    if error.relayed:
        yield from _statements(error.relayed)
    else:
        yield from found or [error.message]
    if not error.code.isdigit():  # A number would be taken for a limit.
        yield error.code


def _texts(value: Any, depth: int) -> Iterator[str]:
    """Only the fields in which errors speak. Others, such as `input`, hold the request or the model's text."""
    if isinstance(value, str):
        wrapped = jsonio.parsed(value) if value.startswith(("{", "[")) else None
        yield from _texts(wrapped, depth - 1) if wrapped and depth > 0 else [value]
    elif depth <= 0:
        return
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each, depth - 1)
    elif isinstance(value, dict) and isinstance(value.get("loc"), list):
        yield _validation_error(value)
    elif isinstance(value, dict):
        for key in _ASIDES:
            yield from _texts(value.get(key), depth - 1)


def _validation_error(entry: Json) -> str:
    path = ".".join(map(str, entry["loc"]))
    return f"{path}: {jsonio.string(entry, 'msg')} ({jsonio.string(entry, 'type')})"


def _is_quoted(phrase: str, request: bytes) -> bool:
    """Several words that stand in the request too. One that is cut short ends in dots."""
    words = phrase.strip(" .…").rpartition(": ")[2]
    return words.count(" ") >= 3 and words.encode(errors="replace") in request
