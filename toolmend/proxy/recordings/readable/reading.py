"""Find the exchanges in a file of the readable form, and name each mistake by its line."""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolmend.proxy.recordings.file_format import Contents
from toolmend.proxy.recordings.readable import yaml_text
from toolmend.proxy.recordings.readable.exchanges import Mistake, flow_from
from toolmend.proxy.recordings.readable.layout import VERSION, starts_of_exchanges
from toolmend.rules.source import RuleError, Source, Steps, decode, parse, suggestion
from toolmend.rules.validate import first_mistake

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator

_KEYS = ("toolmend_recording", "exchanges")


def read(file: Path, data: bytes) -> Contents:
    """Raises RuleError for a mistake outside the exchanges."""
    text = text_of(file, data)
    try:
        source = _source(file, text)
    except RuleError as error:
        return _salvaged(file, text, error)
    found = Contents([], [])
    for at, entry in enumerate(_exchanges(source)):
        _add(found, source, ["exchanges", at], entry)
    return found


def text_of(file: Path, data: bytes) -> str:
    """A file that was cut inside a character loses that character. Raises RuleError."""
    try:
        return decode(data)
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data":
            return decode(data[: error.start - error.end])
        raise RuleError(file, data.count(b"\n", 0, error.start) + 1, "not UTF-8; save the file as UTF-8") from None


def is_cut(entry: Any) -> bool:
    return isinstance(entry, dict) and "recorded" in entry and entry.get("end") is not True


def _source(file: Path, text: str) -> Source:
    return Source(file, parse(file, text, yaml_text.load), text)


def _salvaged(file: Path, text: str, error: RuleError) -> Contents:
    """Each exchange is read by itself, so one that is no YAML costs no other."""
    starts = starts_of_exchanges(text)
    if not starts:
        raise error
    _exchanges(_source(file, text[: starts[0]]))
    found = Contents([], [])
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        try:
            source = _source(file, "\n" * text.count("\n", 0, start) + text[start:end])
        except RuleError as fault:
            found.faults.append(str(fault))
        else:
            _add(found, source, [0], source.data[0])
    found.faults[:1] = [str(error)]  # Alone, an exchange may also lack what an alias refers to.
    return found


def _exchanges(source: Source) -> list[Any]:
    top = source.data
    if not isinstance(top, dict):
        raise source.error([], f"a recording starts with 'toolmend_recording: {VERSION}'")
    version = top.get("toolmend_recording")
    if isinstance(version, int) and version > VERSION:
        cause = f"it was saved by a later release of toolmend (format {version}; this one reads up to {VERSION})"
        raise source.error(["toolmend_recording"], cause)
    for key in top:
        if key not in _KEYS:
            raise source.error([key], f"unknown key '{key}'{suggestion(key, _KEYS)}")
    if version == str(VERSION):
        raise source.error(["toolmend_recording"], f"the version must be {VERSION}, with no quotes around it")
    if version != VERSION:
        raise source.error(["toolmend_recording"], f"a recording starts with 'toolmend_recording: {VERSION}'")
    exchanges = top.get("exchanges") or []
    if not isinstance(exchanges, list):
        raise source.error(["exchanges"], "'exchanges' must be a list: start each one with a dash")
    return exchanges


def _add(found: Contents, source: Source, steps: Steps, entry: Any) -> None:
    if is_cut(entry):
        found.faults.append(str(source.error(steps, "this exchange is cut off: it has 'recorded' but no 'end: true'")))
        return
    try:
        fault = first_mistake(source, _validator().iter_errors(entry), steps)
        if fault:
            found.faults.append(str(fault))
        else:
            found.flows.append(flow_from(entry))
    except Mistake as mistake:
        found.faults.append(str(source.error([*steps, mistake.key], str(mistake))))
    except (ValueError, TypeError, AttributeError) as error:
        found.faults.append(str(source.error(steps, f"this exchange cannot be used: {error}")))


@cache
def _validator() -> "Draft202012Validator":
    from jsonschema import Draft202012Validator
    from referencing import Registry

    schema = json.loads(Path(__file__).with_name("schema.json").read_bytes())
    return Draft202012Validator(schema, registry=Registry())
