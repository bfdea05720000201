"""The files in `errors/`: what providers say when they refuse a request, and what would help."""

import json
import re
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from toolmend.rules.source import Source, Steps, as_list

_KEYWORD = "{keyword}"
_KEYWORD_PATTERN = r"(?P<keyword>[\w$-]{1,40})"
_LIMIT = "{limit}"
_LIMIT_PATTERN = r"(?P<limit>[1-9][0-9]{0,8})\b"
_NEEDS_NO_QUOTES = re.compile(r"(?!(?:true|false|null)$)[a-z_$][\w$-]*", re.IGNORECASE)


class Cause(StrEnum):
    """What an error is about. Each is a key of an entry, and the first five are also keys under `request`."""

    SCHEMAS = "schemas"
    STRICT = "strict"
    HISTORY = "history"
    TOOL_NAMES = "tool_names"
    TOOLS = "tools"
    SETTING = "setting"
    CONTEXT = "context"
    MODEL_OUTPUT = "model_output"
    REQUEST = "request"
    VALUE = "value"


@dataclass(frozen=True)
class Diagnosis:
    """`remedy` is as in a rule file: a pass, a history repair, a rule for names, `prompt` or a setting's name.

    `in_json_schema` says that the refused schema stood in the field that `request.json_schemas` is for.
    `limit` is the highest value of a refused setting, if the error names one.
    """

    cause: Cause
    remedy: Any
    in_json_schema: bool = False
    limit: int | None = None

    @property
    def request_rule(self) -> dict[str, Any]:
        """What to put under `request` in a provider file. It is empty if nothing there would help."""
        if self.cause in (Cause.CONTEXT, Cause.VALUE, Cause.MODEL_OUTPUT):
            return {}
        if self.cause is Cause.REQUEST:
            return dict(self.remedy)
        if self.cause is Cause.SETTING:
            fitting = {"cap": {self.remedy: self.limit}} if self.limit else {"omit": [self.remedy]}
            return {"settings": {f"refused_{self.remedy}": fitting}}
        if self.cause in (Cause.TOOLS, Cause.TOOL_NAMES):
            return {self.cause.value: self.remedy}
        if self.cause is Cause.SCHEMAS and self.in_json_schema:
            return {"json_schemas": {"with": [self.remedy]}}
        return {self.cause.value: {"with": [self.remedy]}}


@dataclass(frozen=True)
class KnownError:
    patterns: tuple[str, ...]
    unless: tuple[str, ...]
    cause: Cause
    remedy: Any

    def diagnose(self, message: str) -> Diagnosis | None:
        found = _first_match(self.patterns, message)
        if not found or _first_match(self.unless, message):
            return None
        named = found.groupdict()
        remedy = _with_keyword(self.remedy, named.get("keyword") or "")
        return Diagnosis(self.cause, remedy, limit=int(named["limit"]) if named.get("limit") else None)


@dataclass(frozen=True)
class KnownErrors:
    """`read` gives the files, which have passed validation. It is called when the first error comes."""

    read: Callable[[], Iterable[Source]] = tuple

    @cached_property
    def entries(self) -> tuple[KnownError, ...]:
        """In the order in which they are tried."""
        return tuple(_entry(source, at) for source in self.read() for at in range(len(source.data["errors"])))

    def diagnose(self, message: str, causes: Container[Cause]) -> Diagnosis | None:
        """By the first entry that matches and has one of these causes."""
        diagnoses = (entry.diagnose(message) for entry in self.entries if entry.cause in causes)
        return next(filter(None, diagnoses), None)


def check_entries(source: Source) -> None:
    """Raise RuleError for a mistake that the file's JSON Schema cannot see."""
    for at, entry in enumerate(source.data["errors"]):
        _entry(source, at)
        for key in ("match", "unless"):
            for number, pattern in enumerate(as_list(entry.get(key, []))):
                _check_pattern(source, ["errors", at, key, number], pattern)


def inline_yaml(value: Any) -> str:
    """A rule on one line, as a person would write it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {inline_yaml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline_entry, value)) + "]"
    if isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value):
        return value
    return json.dumps(value)


def inline_entry(entry: Any) -> str:
    """An item of a list, where a mapping with one key needs no braces."""
    if isinstance(entry, dict) and len(entry) == 1:
        return inline_yaml(entry)[1:-1]
    return inline_yaml(entry)


def _entry(source: Source, at: int) -> KnownError:
    data = source.data["errors"][at]
    causes = [cause for cause in Cause if cause in data]
    if len(causes) != 1:
        raise source.error(["errors", at], f"an entry needs exactly one of: {', '.join(Cause)}")
    (cause,) = causes
    patterns = tuple(as_list(data["match"]))
    if _KEYWORD in json.dumps(data[cause]) and not all(_KEYWORD in pattern for pattern in patterns):
        raise source.error(["errors", at, "match"], f"'{cause}' uses {_KEYWORD}, so every pattern needs it")
    return KnownError(patterns, tuple(as_list(data.get("unless", []))), cause, data[cause])


def _check_pattern(source: Source, steps: Steps, pattern: str) -> None:
    try:
        compiled = _compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise source.error(steps, f"not a regular expression: {error}") from None
    if compiled.search(""):
        raise source.error(steps, "this pattern matches even an empty message")


def _compile(pattern: str) -> re.Pattern[str]:
    filled = pattern.replace(_KEYWORD, _KEYWORD_PATTERN).replace(_LIMIT, _LIMIT_PATTERN)
    return re.compile(filled, re.IGNORECASE | re.DOTALL)


def _first_match(patterns: Iterable[str], message: str) -> re.Match[str] | None:
    matches = (_compile(pattern).search(message) for pattern in patterns)
    return next(filter(None, matches), None)


def _with_keyword(remedy: Any, keyword: str) -> Any:
    """Only a whole item of a list is filled in, so an error's text can never become a pattern or a rule's name."""
    if isinstance(remedy, dict):
        return {key: _with_keyword(value, keyword) for key, value in remedy.items()}
    if isinstance(remedy, list):
        return [keyword if each == _KEYWORD else each for each in remedy]
    return remedy
