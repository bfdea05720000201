"""A dialect file: the markers around a call, and the grammar of what stands between them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from toolmend.rules.source import Source, Steps, as_list, suggestion
from toolmend.rules.template import Template, TemplateError

type Position = Literal["anywhere", "line-start", "whole-reply"]

_BODY_MARKERS = ("header", "end", "pair", "pair_end", "separator")
PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")

# Of each group, a form under `write` needs exactly one placeholder.
_NEEDED: dict[str, list[tuple[str, ...]]] = {
    "call": [("name",), ("json", "keywords", "pairs")],
    "pair": [("key",), ("value",)],
    "section": [("calls",)],
    "result": [("result",)],
}
_OPTIONAL = {"call": ["index"]}


@dataclass(frozen=True, eq=False)
class Body:
    """One grammar and its settings. `alone` says where it counts with no opener before it."""

    dialect: str
    grammar: str
    alone: Position | None = None
    before_closer: bool = False
    header: Template = field(default_factory=Template)
    end: Template = field(default_factory=Template)
    name_suffixes: tuple[str, ...] = ()
    quotes: tuple[str, ...] = ()
    bare_strings: bool = False
    name_keys: tuple[str, ...] = ()
    argument_keys: tuple[str, ...] = ()
    inner_keys: tuple[str, ...] = ()
    ignored_keys: tuple[str, ...] = ()
    envelope_names: tuple[str, ...] = ()
    name_as_key: bool = False
    pair: Template = field(default_factory=Template)
    pair_end: Template = field(default_factory=Template)
    framing: Literal["none", "each", "paired"] = "none"
    text_types: tuple[str, ...] = ()
    nested: bool = False
    cdata: bool = False
    replace: Mapping[str, str] = field(default_factory=dict)
    separator: Template = field(default_factory=Template)
    equals: str = "="
    entities: bool = False
    brackets: bool = False
    peel: tuple[str, ...] = ()

    @property
    def markerless(self) -> bool:
        """Whether nothing but a tool's name shows that this is a call."""
        return not self.header or self.header.uses("tool")


@dataclass(frozen=True, eq=False)
class Region:
    """A marked stretch of text. `until` ends it too, but belongs to what follows."""

    open: Template
    close: Template
    until: Template
    at_start: bool = False
    opener_optional: bool = False


@dataclass(frozen=True)
class Example:
    text: str
    calls: list[dict[str, Any]]
    tools: dict[str, Any]
    rest: str | None


@dataclass(frozen=True)
class Writing:
    """The `write` section: the forms in which `tools: prompt` writes calls and results."""

    call: str
    result: str
    pair: str = ""
    between: str = "\n"
    section: str = "{calls}"
    default: bool = False

    @property
    def wrapper(self) -> tuple[str, str]:
        """What stands before a result, and what stands after it."""
        opener, _, closer = self.result.partition("{result}")
        return opener, closer


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    source: Source
    about: str
    open: Template
    close: Template
    close_optional: bool
    position: Position
    bodies: tuple[Body, ...]
    borrows: tuple[str, ...]
    other_bodies: bool
    name_prefixes: tuple[str, ...]
    reasoning: tuple[Region, ...]
    results: tuple[Region, ...]
    ends_turn: Template
    examples: tuple[Example, ...]
    tokens: Template = field(default_factory=Template)
    turn_tokens: Template = field(default_factory=Template)
    writing: Writing | None = None

    @property
    def needs_closer(self) -> bool:
        return bool(self.close) and not self.close_optional


def build_dialect(name: str, source: Source) -> Dialect:
    """From a file that passed validation."""
    data = source.data
    build = _Builder(source)
    bodies = list(enumerate(data["bodies"]))
    opener = build.marker(data, [], "open")
    if "" in opener.heads:
        raise source.error(["open"], "'open' must start with fixed text")
    return Dialect(
        name=name,
        source=source,
        about=data["about"],
        open=opener,
        close=build.marker(data, [], "close"),
        close_optional=data.get("close_optional", False),
        position=data.get("position", "anywhere"),
        bodies=tuple(build.body(name, body, ["bodies", at]) for at, body in bodies if isinstance(body, dict)),
        borrows=tuple(body for _, body in bodies if isinstance(body, str)),
        other_bodies=data.get("other_bodies", True),
        name_prefixes=tuple(data.get("name_prefixes", ())),
        reasoning=build.regions("reasoning"),
        results=build.regions("results"),
        ends_turn=build.marker(data, [], "ends_turn"),
        examples=tuple(
            Example(each["text"], each["calls"], each.get("tools", {}), each.get("rest")) for each in data["examples"]
        ),
        tokens=build.marker(data, [], "tokens"),
        turn_tokens=build.marker(data, [], "turn_tokens"),
        writing=_build_writing(source) if "write" in data else None,
    )


def build_overriding(name: str, sources: Sequence[Source]) -> Dialect:
    """From the last of the files of one name. If it has no `write` or no `tokens`, it keeps those of the one before."""
    dialect = build_dialect(name, sources[-1])
    if not sources[:-1]:
        return dialect
    under = build_overriding(name, sources[:-1])
    return replace(dialect, tokens=dialect.tokens or under.tokens, writing=dialect.writing or under.writing)


def taught(name: str, known: Iterable[Dialect]) -> Dialect:
    """The dialect that `tools: prompt` teaches, given the rule's `prompt_dialect` or none. Raises ValueError."""
    by_name = {each.name: each for each in known}
    writable = [each.name for each in by_name.values() if each.writing]
    if not name:
        name = next((each.name for each in by_name.values() if each.writing and each.writing.default), "")
    if not name:
        raise ValueError(f"no dialect is the default, so set 'prompt_dialect' to one of: {', '.join(writable)}")
    if name not in by_name:
        raise ValueError(f"unknown dialect '{name}'{suggestion(name, writable)}")
    if name not in writable:
        raise ValueError(f"the file of the dialect '{name}' has no 'write'; these have: {', '.join(writable)}")
    return by_name[name]


def _build_writing(source: Source) -> Writing:
    data = source.data["write"]
    for key in filter(data.__contains__, _NEEDED):
        used = PLACEHOLDER.findall(data[key])
        known = [*(label for group in _NEEDED[key] for label in group), *_OPTIONAL.get(key, ())]
        unknown = next((label for label in used if label not in known), None)
        if unknown:
            raise source.error(["write", key], f"unknown placeholder {{{unknown}}}{suggestion(unknown, known)}")
        for group in _NEEDED[key]:
            if sum(label in group for label in used) != 1:
                wanted = " or ".join(f"{{{label}}}" for label in group)
                raise source.error(["write", key], f"'{key}' needs {wanted}, once")
    writing = Writing(**data)
    if ("{pairs}" in writing.call) != bool(writing.pair):
        raise source.error(["write", "call"], "{pairs} and the key 'pair' go together")
    if not all(each.strip() for each in writing.wrapper):
        raise source.error(["write", "result"], "'result' needs text before and after {result}, to show where it ends")
    return writing


class _Builder:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._pieces = {label: as_list(piece) for label, piece in source.data.get("where", {}).items()}

    def marker(self, parent: dict[str, Any], steps: Steps, key: str) -> Template:
        try:
            template = Template(as_list(parent.get(key, [])), self._pieces)
        except TemplateError as error:
            raise self._source.error([*steps, key], str(error)) from None
        if key not in ("open", "header") and "" in template.heads:
            raise self._source.error([*steps, key], f"'{key}' must start with fixed text")
        return template

    def regions(self, key: str) -> tuple[Region, ...]:
        regions = []
        for at, data in enumerate(self._source.data.get(key, [])):
            opener, closer, until = (self.marker(data, [key, at], each) for each in ("open", "close", "until"))
            if "" in opener.heads:
                raise self._source.error([key, at, "open"], "'open' must start with fixed text")
            regions.append(
                Region(opener, closer, until, data.get("at_start", False), data.get("opener_optional", False))
            )
        return tuple(regions)

    def body(self, dialect: str, data: dict[str, Any], steps: Steps) -> Body:
        settings: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in data.items()
        }
        settings |= {key: self.marker(data, steps, key) for key in _BODY_MARKERS}
        alone = data.get("alone", "never" if "open" in self._source.data else "anywhere")
        settings["alone"] = None if alone == "never" else alone
        body = Body(dialect=dialect, **settings)
        if not body.header.always_uses("name", "tool"):
            raise self._source.error([*steps, "header"], "every header needs {name} or {tool}")
        if not body.pair.always_uses("key"):
            raise self._source.error([*steps, "pair"], "every pair needs {key}")
        if body.alone and "" in body.header.heads and not body.markerless:
            raise self._source.error(
                [*steps, "header"], "with no opener, a header must start with fixed text or {tool}"
            )
        return body
