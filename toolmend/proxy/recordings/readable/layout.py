"""What the writer and the reader of the readable form agree on."""

import re

from toolmend.jsonio import Json
from toolmend.report import Report

VERSION = 2
# The version in which each request is written in full, and `$same` is a word like any other.
WHOLE = 1
JSON = "application/json"

_VERSION = re.compile(r"""^\ufeff?[{ \t"']*toolmend_recording["' ]*:\s*(\d{1,9})""", re.MULTILINE)
_FIRST_ITEM = re.compile(r"^exchanges:[^\n]*\n(?:[ \t\r]*(?:#[^\n]*)?\n)*( *)-", re.MULTILINE)


class Mistake(Exception):
    """`steps` lead from the exchange to the field that has it."""

    def __init__(self, cause: str, *steps: str | int) -> None:
        super().__init__(cause)
        self.steps = steps


def head(version: int = VERSION) -> str:
    return f"toolmend_recording: {version}\nexchanges:\n"


def version_of(text: str) -> int:
    """Without reading the file as YAML, as it may be damaged further down."""
    found = _VERSION.search(text)
    return int(found[1]) if found else WHOLE


def margin_of(text: str) -> str:
    """The spaces before the dash of each exchange."""
    first = _FIRST_ITEM.search(text)
    return first[1] if first else ""


def starts_of_exchanges(text: str) -> list[int]:
    return [dash.start() + 1 for dash in re.finditer(rf"\n{margin_of(text)}-(?!\S)", text)]


def blank_report() -> Json:
    return Report().to_json()
