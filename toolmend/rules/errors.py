"""The files in `errors/`: what providers say when they refuse a request, and what would help."""

import json
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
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
    FIT = "fit"
    LOWER = "lower"
    REQUEST = "request"
    CONTEXT = "context"
    MODEL_OUTPUT = "model_output"
    FINAL = "final"
    VALUE = "value"


class Part(StrEnum):
    """What can stand at a place in a request."""

    SETTING = "setting"
    OUTPUT_LIMIT = "output limit"
    OUTPUT_FORMAT = "output format"
    TOOL_CHOICE = "tool choice"
    TOOL_LIST = "tool list"
    TOOL = "tool"
    TOOL_TYPE = "tool type"  # A tool that is no plain function.
    TOOL_FIELD = "tool field"
    SCHEMA = "schema"
    KEYWORD = "schema keyword"
    CONVERSATION = "conversation"
    MESSAGE = "message"
    MESSAGE_FIELD = "message field"
    ROLE = "role"
    CONTENT = "content"
    CONTENT_PART = "content part"
    MEDIUM = "medium"
    REASONING = "reasoning"
    NOWHERE = "nowhere"


class Presence(StrEnum):
    SET = "set"
    EMPTY = "empty"  # Null, or an empty string, list or object.
    ABSENT = "absent"  # The error says that it is missing.


@dataclass(frozen=True)
class Diagnosis:
    """`remedy` is what a file has under the key `cause`.

    `limit` is the highest value of a refused setting, if that is known. `subject` names what was refused.
    """

    cause: Cause
    remedy: Any
    limit: int | None = None
    subject: str = ""
    hint: str = ""

    @property
    def request_rule(self) -> dict[str, Any]:
        """What to put under `request` in a provider file. It is empty if nothing there would help."""
        match self.cause:
            case Cause.REQUEST:
                return dict(self.remedy)
            case Cause.SETTING if self.limit:
                return {"settings": {f"refused_{self.remedy}": {"cap": {self.remedy: self.limit}}}}
            case Cause.SETTING:
                return {"settings": {f"refused_{self.remedy}": {"omit": [self.remedy]}}}
            case Cause.FIT:
                return {"settings": {f"refused_{self.subject or 'setting'}": self.remedy}}
            case Cause.TOOLS | Cause.TOOL_NAMES:
                return {self.cause.value: self.remedy}
            case Cause.SCHEMAS | Cause.STRICT | Cause.HISTORY:
                return {self.cause.value: {"with": [self.remedy]}}
        return {}

    def filled(self, subject: str, values: Mapping[str, list[str]]) -> "Diagnosis":
        """With each placeholder, such as `{name}`, replaced by its values."""
        return replace(self, remedy=_filled(self.remedy, values), subject=subject)


@dataclass(frozen=True)
class PlaceRule:
    """The `repairs` for a place that an error names, mildest first. Names are globs, in their `canonical` spelling."""

    parts: tuple[Part, ...]
    named: tuple[str, ...]
    not_named: tuple[str, ...]
    presences: tuple[Presence, ...]
    patterns: tuple[str, ...]
    unless: tuple[str, ...]
    repairs: tuple[Diagnosis, ...]

    def is_for(self, part: Part, names: list[str], presence: Presence, inner_names: list[str]) -> bool:
        """What `not_named` spares is also spared as a part of something else, which `inner_names` lists."""
        if part not in self.parts or presence not in self.presences or _any_fits(names + inner_names, self.not_named):
            return False
        return not self.named or _any_fits(names, self.named)

    def is_for_error(self, message: str) -> bool:
        if self.patterns and not _first_match(self.patterns, message):
            return False
        return not _first_match(self.unless, message)


@dataclass(frozen=True)
class KnownError:
    patterns: tuple[str, ...]
    unless: tuple[str, ...]
    cause: Cause
    remedy: Any
    hint: str = ""

    def diagnose(self, message: str) -> Diagnosis | None:
        found = _first_match(self.patterns, message)
        if not found or _first_match(self.unless, message):
            return None
        named = found.groupdict()
        keyword = named.get("keyword") or ""
        limit = int(named["limit"]) if named.get("limit") else None
        return Diagnosis(self.cause, self.remedy, limit, hint=self.hint).filled(keyword, {_KEYWORD: [keyword]})


@dataclass(frozen=True)
class KnownErrors:
    """`read` gives the files, which have passed validation. It is called when the first error comes."""

    read: Callable[[], Iterable[Source]] = tuple

    @cached_property
    def entries(self) -> tuple[KnownError, ...]:
        """In the order in which they are tried."""
        return tuple(_entry(source, at) for source in self._sources for at in _positions(source, "errors"))

    @cached_property
    def places(self) -> tuple[PlaceRule, ...]:
        return tuple(_place_rule(source, at) for source in self._sources for at in _positions(source, "places"))

    @cached_property
    def _sources(self) -> list[Source]:
        return list(self.read())

    def diagnose(self, message: str, causes: Container[Cause]) -> Diagnosis | None:
        """By the first entry that matches and has one of these causes."""
        diagnoses = (entry.diagnose(message) for entry in self.entries if entry.cause in causes)
        return next(filter(None, diagnoses), None)


def check_entries(source: Source) -> None:
    """Raise RuleError for a mistake that the file's JSON Schema cannot see."""
    for section, read in (("errors", _entry), ("places", _place_rule)):
        for at, entry in enumerate(source.data.get(section, ())):
            read(source, at)
            for key in ("match", "unless"):
                for number, pattern in enumerate(as_list(entry.get(key, []))):
                    _check_pattern(source, [section, at, key, number], pattern)


@lru_cache(maxsize=1024)
def canonical(name: str) -> str:
    """Errors spell a name as their server does: tool_choice, toolChoice or "tool choice"."""
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")


def inline_yaml(value: Any) -> str:
    """A rule on one line, as a person would write it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline_yaml(key)}: {inline_yaml(each)}" for key, each in value.items()) + "}"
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


def _positions(source: Source, section: str) -> range:
    return range(len(source.data.get(section, ())))


def _cause_in(source: Source, steps: Steps, data: dict[str, Any]) -> Cause:
    causes = [cause for cause in Cause if cause in data]
    if len(causes) != 1:
        raise source.error(steps, f"an entry needs exactly one of: {', '.join(Cause)}")
    return causes[0]


def _place_rule(source: Source, at: int) -> PlaceRule:
    data = source.data["places"][at]
    causes = [_cause_in(source, ["places", at, "try", number], each) for number, each in enumerate(data["try"])]
    return PlaceRule(
        parts=tuple(map(Part, as_list(data["at"]))),
        named=tuple(map(canonical, data.get("named", ()))),
        not_named=tuple(map(canonical, data.get("not_named", ()))),
        presences=tuple(map(Presence, data.get("is", (Presence.SET, Presence.EMPTY)))),
        patterns=tuple(as_list(data.get("match", []))),
        unless=tuple(as_list(data.get("unless", []))),
        repairs=tuple(Diagnosis(cause, each[cause]) for cause, each in zip(causes, data["try"], strict=True)),
    )


def _any_fits(names: list[str], globs: Iterable[str]) -> bool:
    return any(fnmatchcase(canonical(name), glob) for name in names for glob in globs)


def _entry(source: Source, at: int) -> KnownError:
    data = source.data["errors"][at]
    cause = _cause_in(source, ["errors", at], data)
    patterns = tuple(as_list(data["match"]))
    if _KEYWORD in json.dumps(data[cause]) and not all(_KEYWORD in pattern for pattern in patterns):
        raise source.error(["errors", at, "match"], f"'{cause}' uses {_KEYWORD}, so every pattern needs it")
    return KnownError(patterns, tuple(as_list(data.get("unless", []))), cause, data[cause], data.get("hint", ""))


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


def _filled(remedy: Any, values: Mapping[str, list[str]]) -> Any:
    """Only a whole item or key is filled in, so an error's text can never become a pattern or a rule's name."""
    if isinstance(remedy, dict):
        return {key: _filled(value, values) for given, value in remedy.items() for key in values.get(given, [given])}
    if not isinstance(remedy, list):
        return remedy
    options = (values.get(each, [each]) if isinstance(each, str) else [each] for each in remedy)
    return [each for option in options for each in option]
