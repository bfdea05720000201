"""Find the exchanges in a file of the readable form, and name each mistake by its line.

Where the layout allows it, each exchange is parsed by itself. So one that is no YAML costs only those that are based on
it, and the search for a mistake's line does not grow with the file.
"""

import json
import re
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolmend.jsonio import Json
from toolmend.proxy.recordings.file_format import Contents
from toolmend.proxy.recordings.readable import yaml_values
from toolmend.proxy.recordings.readable.bases import Expander
from toolmend.proxy.recordings.readable.exchanges import flow_from
from toolmend.proxy.recordings.readable.layout import VERSION, WHOLE, Mistake, starts_of_exchanges
from toolmend.rules.source import RuleError, Source, Steps, decode, parse, suggestion
from toolmend.rules.validate import first_mistake
from toolmend.schema.validate.compiled import CompiledCheck

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator

_KEYS = ("toolmend_recording", "exchanges")
_SCHEMA = json.loads(Path(__file__).with_name("schema.json").read_bytes())
# With one of these, or an alias of another exchange's anchor, a file has to be parsed at once.
_DIRECTIVE = re.compile("^%", re.MULTILINE)
_OUTER_KEY = re.compile(r"""\n[\w"']""")


def read(file: Path, data: bytes) -> Contents:
    """Raises RuleError for a mistake outside the exchanges."""
    text = text_of(file, data)
    starts = starts_of_exchanges(text)
    if not starts:
        return _read_at_once(_source(file, text))
    if not _DIRECTIVE.search(text, 0, starts[0]) and not _OUTER_KEY.search(text, starts[0]):
        found = _read_in_turn(file, text, starts)
        if not any("undefined alias" in fault for fault in found.faults):
            return found
    try:
        source = _source(file, text)
    except RuleError as error:
        with suppress(RuleError):
            found = _read_in_turn(file, text, starts)
            # Alone, an exchange may also lack what an alias refers to, so the whole file's error is the true one.
            return Contents(found.flows, [str(error), *found.faults[1:]])
        raise
    return _read_at_once(source)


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
    return Source(file, parse(file, text, yaml_values.load), text)


def _read_at_once(source: Source) -> Contents:
    reader = _Reader(_version(source))
    exchanges = source.data.get("exchanges") or []
    if not isinstance(exchanges, list):
        raise source.error(["exchanges"], "'exchanges' must be a list: start each one with a dash")
    for at, entry in enumerate(exchanges):
        reader.add(source, ["exchanges", at], entry)
    return reader.found


def _read_in_turn(file: Path, text: str, starts: list[int]) -> Contents:
    reader = _Reader(_version(_source(file, text[: starts[0]])))
    reader.lines_before = text.count("\n", 0, starts[0])
    for start, end in pairwise([*starts, len(text)]):
        try:
            source = _source(file, text[start:end])
        except RuleError as error:
            reader.add_fault(error)
        else:
            for at, entry in enumerate(source.data):
                reader.add(source, [at], entry)
        reader.lines_before += text.count("\n", start, end)
    return reader.found


def _version(source: Source) -> int:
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
    if version in (str(WHOLE), str(VERSION)):
        raise source.error(["toolmend_recording"], f"the version must be {version}, with no quotes around it")
    if version not in (WHOLE, VERSION):
        raise source.error(["toolmend_recording"], f"a recording starts with 'toolmend_recording: {VERSION}'")
    return int(version)


class _Reader:
    """`lines_before` counts the file's lines above the text that is being read."""

    def __init__(self, version: int) -> None:
        self.found = Contents([], [])
        self.lines_before = 0
        self._expander = None if version == WHOLE else Expander()

    def add(self, source: Source, steps: Steps, entry: Any) -> None:
        try:
            if is_cut(entry):
                raise Mistake("this exchange is cut off: it has 'recorded' but no 'end: true'")
            if self._expander:
                self._expander.expand(entry)
            elif isinstance(entry, dict) and "based_on" in entry:
                raise Mistake(f"'based_on' needs 'toolmend_recording: {VERSION}'", "based_on")
            if not _QUICK_CHECK.check(entry, _SCHEMA):
                self._explain(source, steps, entry)
                return
            self.found.flows.append(flow_from(entry))
        except Mistake as mistake:
            self._add_mistake(source, [*steps, *mistake.steps], str(mistake))
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            self._add_mistake(source, steps, f"this exchange cannot be used: {error}")

    def add_fault(self, error: RuleError) -> None:
        self.found.faults.append(str(RuleError(error.file, self.lines_before + (error.line or 1), error.cause)))

    def _explain(self, source: Source, steps: Steps, entry: Any) -> None:
        fault = None if self.found.faults else first_mistake(source, _validator().iter_errors(entry), steps)
        if not fault:
            raise Mistake("this exchange has a key or a value that it cannot have")
        self.add_fault(fault)

    def _add_mistake(self, source: Source, steps: Steps, cause: str) -> None:
        """Only the first one is shown, and finding its line is slow. One lost base can make thousands."""
        if self.found.faults:
            self.found.faults.append(str(RuleError(source.file, None, cause)))
        else:
            self.add_fault(source.error(steps, cause))


def _definition(reference: str) -> Any:
    return _SCHEMA["$defs"][reference.removeprefix("#/$defs/")]


def _fits_slowly(value: Any, keywords: Json) -> bool:
    return _validator().evolve(schema=keywords).is_valid(value)


_QUICK_CHECK = CompiledCheck(_definition, _fits_slowly)


@cache
def _validator() -> "Draft202012Validator":
    """It words mistakes, and is too slow for each exchange of a long file."""
    from jsonschema import Draft202012Validator
    from referencing import Registry

    return Draft202012Validator(_SCHEMA, registry=Registry())
