"""Find files of flows. This needs no mitmproxy, which would add a second to the start of every pytest run."""

import re
from enum import Enum, auto
from pathlib import Path

YAML_SUFFIXES = (".yaml", ".yml")
SUFFIXES = (".mitm", ".flow", ".flows", ".har", *YAML_SUFFIXES)
SNIFFED_BYTES = 1 << 16

_MITMPROXY = re.compile(rb"\d+:\d+:\w+;")
_HAR = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"log"\s*:')
_READABLE = re.compile(
    rb"""(?m)^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[{ \t"']*toolmend_recording["' ]*:|^exchanges:\s+- """
)
_HAR_ENTRIES = re.compile(rb'"entries"\s*:\s*\[')
_READABLE_HEAD = re.compile(rb"""[\xef\xbb\xbf\xff\xfe]*(?:\s|---|[#%][^\n]*+)*+[{ "']*toolmend_recording["' ]*:""")


class UnreadableFlows(Exception):
    """The message names the file, and quotes no message text from it."""


class Format(Enum):
    MITMPROXY = auto()
    HAR = auto()
    READABLE = auto()


def format_of(start: bytes) -> Format | None:
    """By a file's first bytes. None means that they show no recording."""
    start = start[:SNIFFED_BYTES]
    if _MITMPROXY.match(start):
        return Format.MITMPROXY
    if _HAR.match(start):
        return Format.HAR
    if _READABLE.search(start.replace(b"\0", b"")):  # UTF-16 has a zero beside each Latin letter.
        return Format.READABLE
    return None


def certain_format_of(start: bytes) -> Format | None:
    """For a file that is to be written to. Settings may have a "log" or "exchanges" too, and a manual may quote one."""
    found = format_of(start)
    if found is Format.HAR and not _HAR_ENTRIES.search(start):
        return None
    if found is Format.READABLE and not _READABLE_HEAD.match(start.replace(b"\0", b"")):
        return None
    return found


def format_by_name(file: Path) -> Format:
    """For a new file, or one whose content shows nothing."""
    if file.suffix.lower() in YAML_SUFFIXES:
        return Format.READABLE
    if file.suffix.lower() == ".har":
        return Format.HAR
    return Format.MITMPROXY


def may_hold_flows(file: Path) -> bool:
    """For a file that was found in a folder, where YAML may as well be rules or settings."""
    if file.suffix.lower() not in SUFFIXES or file.is_dir():
        return False
    if file.suffix.lower() not in YAML_SUFFIXES:
        return True
    try:
        with file.open("rb") as stream:
            return format_of(stream.read(SNIFFED_BYTES)) is not None
    except OSError:
        return True  # Its reader names the cause.


def flow_files(path: Path) -> list[Path]:
    """The file itself, whatever its name, or those in a folder and below it."""
    if not path.is_dir():
        return [path]
    files = sorted(filter(may_hold_flows, path.rglob("*")))
    if files:
        return files
    raise UnreadableFlows(f"{path}: holds no file of flows ({', '.join(SUFFIXES)})")
