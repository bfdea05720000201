"""What the writer and the reader of the readable form agree on."""

import re

from toolmend.jsonio import Json
from toolmend.report import Report

VERSION = 1
HEAD = f"toolmend_recording: {VERSION}\nexchanges:\n"
JSON = "application/json"

_FIRST_ITEM = re.compile(r"^exchanges:[^\n]*\n(?:[ \t\r]*(?:#[^\n]*)?\n)*( *)-", re.MULTILINE)


def margin_of(text: str) -> str:
    """The spaces before the dash of each exchange."""
    first = _FIRST_ITEM.search(text)
    return first[1] if first else ""


def starts_of_exchanges(text: str) -> list[int]:
    return [dash.start() for dash in re.finditer(rf"(?m)^{margin_of(text)}-(?:\s|\Z)", text)]


def blank_report() -> Json:
    return Report().to_json()
