"""A provider file: which repairs its traffic gets. `extends` and `models` lay one file's settings over another's."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from toolmend.cache import Cache
from toolmend.rules.dialect import Dialect, taught
from toolmend.rules.errors import KnownErrors
from toolmend.rules.family import layers_of, with_family
from toolmend.rules.fitting import Fitting, fittings
from toolmend.rules.match import Signs
from toolmend.rules.scopes import ScopeRule, scope_rules

_MODEL_BYTES = 64 << 10
# A layer that takes back every inherited rule for tools.
_NO_TOOLS: dict[str, dict[str, Any]] = {
    "request": {"schemas": [], "json_schemas": None, "strict": [], "schema_field": "as_sent", "tool_names": False}
}


@dataclass(frozen=True)
class Step:
    """A named repair, with the setting that the file gave it."""

    name: str
    setting: Any = None

    @classmethod
    def of(cls, entry: str | dict[str, Any]) -> "Step":
        """From an item of a list in a rule file."""
        if isinstance(entry, str):
            return cls(entry)
        ((name, setting),) = entry.items()
        if isinstance(setting, dict):
            return cls(name, tuple(setting.items()))
        if isinstance(setting, list):
            return cls(name, tuple(setting))
        return cls(name, setting)


@dataclass(frozen=True)
class NameRule:
    """The names that a provider takes: ASCII letters, digits and underscores, and the marks in `punctuation`."""

    longest: int = 64
    punctuation: str = ""
    letter_first: bool = False

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        start = "(?=[A-Za-z_])" if self.letter_first else ""
        return re.compile(rf"{start}[\w{re.escape(self.punctuation)}]{{1,{self.longest}}}", re.ASCII)


@dataclass(frozen=True)
class FakeResults:
    """The signs of an invented result: `keys` with any value, and `flags` with a boolean one."""

    keys: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.keys or self.flags)


@dataclass(frozen=True)
class Aliases:
    """Groups of names that mean the same tool, or the same parameter."""

    tools: tuple[tuple[str, ...], ...] = ()
    keys: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, settings: list[dict[str, Any] | bool]) -> "Aliases":
        """Each file adds to the groups before it, and `false` clears them."""
        aliases = cls()
        for setting in settings:
            if not isinstance(setting, dict):
                aliases = cls()
                continue
            tools = aliases.tools + tuple(map(tuple, setting.get("tools", ())))
            aliases = cls(tools, aliases.keys + tuple(map(tuple, setting.get("keys", ()))))
        return aliases


@dataclass(frozen=True)
class Limits:
    request_bytes: int = 64 << 20
    held_bytes: int = 8 << 20
    depth: int = 128


@dataclass(frozen=True, eq=False)
class Rules:
    """All that applies to one exchange. `known` is every dialect; `dialects` are those switched on."""

    provider: str
    schemas: tuple[Step, ...]
    json_schemas: tuple[Step, ...]
    history: Mapping[str, Any]
    known: tuple[Dialect, ...]
    dialects: tuple[Dialect, ...]
    markerless: bool
    scan_reasoning: bool | Literal["when-empty"]
    never_lift: tuple[str, ...]
    fake_results: FakeResults
    mend_calls: bool
    stream_arguments: bool
    limits: Limits
    tools_by_prompt: bool = False
    prompt_dialect: str = ""
    prompt_role: str = "system"
    prompt_reminder: bool = True
    strict: tuple[Step, ...] = ()
    has_strict_mode: bool = True
    schema_field: str = "as_sent"
    tool_names: NameRule | None = None
    reasoning_field: bool = False
    windows_paths: bool = True
    aliases: Aliases = field(default_factory=Aliases)
    unique_tools: bool = False
    custom_as_functions: bool = False
    settings: tuple[Fitting, ...] = ()
    mend_output: bool = False
    output_passes: bool = True
    output_format: str = "schema"
    format_beside_tools: bool = True
    retries: int = 0
    generation_key: str = ""
    context: Mapping[str, Any] | None = None  # None if the server refuses a prompt that does not fit.
    known_errors: KnownErrors = field(default_factory=KnownErrors, repr=False)

    @cached_property
    def mends_tools(self) -> bool:
        chooses = self.schema_field != "as_sent" or not self.has_strict_mode
        return bool(self.schemas or self.json_schemas or self.strict or self.tool_names or chooses)

    @cached_property
    def mends_replies(self) -> bool:
        return bool(self.tools_by_prompt or self.dialects or self.fake_results or self.mend_calls)

    @cached_property
    def idle(self) -> bool:
        fits = self.unique_tools or self.custom_as_functions or self.settings or self.mend_output
        return not (self.mends_replies or self.reasoning_field or self.mends_tools or self.history or fits)


@dataclass(frozen=True, eq=False)
class Provider:
    """`layers` are the files of its `extends` chain, the base first. `others` are those `tools_like` may name."""

    name: str
    hosts: tuple[str, ...]
    layers: tuple[dict[str, Any], ...]
    known: Collection[Dialect]
    others: Mapping[str, "Provider"] = field(default_factory=dict, repr=False)
    known_errors: KnownErrors = field(default_factory=KnownErrors, repr=False)
    families: Mapping[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    signs: Signs = field(default_factory=Signs)
    _built: dict[tuple[int, ...], Rules] = field(default_factory=dict, init=False, repr=False)
    _by_model: Cache = field(default_factory=lambda: Cache(_MODEL_BYTES), init=False, repr=False)

    @cached_property
    def largest_request(self) -> int:
        """The highest limit for any model, which holds before a request is read."""
        overrides = [each for layer in self.layers for each in layer.get("models", {}).values()]
        return max(
            [self.rules().limits.request_bytes, *(each.get("limits", {}).get("request_bytes", 0) for each in overrides)]
        )

    @cached_property
    def scopes(self) -> tuple[ScopeRule, ...]:
        entries: list[Any] = next((layer["oauth"] for layer in reversed(self.layers) if "oauth" in layer), [])
        return scope_rules(entries, self.hosts)

    def with_layer(self, layer: dict[str, Any]) -> "Provider":
        """This provider with more settings on top, written as in its file. They are not validated."""
        return replace(self, layers=(*self.layers, layer))

    def rules(self, model: str = "") -> Rules:
        known: Rules | None = self._by_model.get(model)
        return known or self._by_model.put(model, self._rules_for(model), len(model))

    def _rules_for(self, model: str) -> Rules:
        layers = [(layer, self._borrowed(layer, model)) for layer in self._layers_for(model)]
        key = tuple(id(each) for layer, borrowed in layers for each in (layer, *borrowed))
        if key not in self._built:
            rules = self._build([each for layer, borrowed in layers for each in (*_for_tools(borrowed), layer)])
            self._built.setdefault(key, rules)  # Of two threads that built the same, the first counts.
        return self._built[key]

    def _layers_for(self, model: str) -> list[dict[str, Any]]:
        return with_family([each for file in self.layers for each in layers_of(file, model)], self.families, model)

    def _borrowed(self, layer: dict[str, Any], model: str, asked: tuple[str, ...] = ()) -> list[dict[str, Any]]:
        """The layers that `tools_like` leads to, which may name another provider in turn."""
        other = self.others.get(layer.get("request", {}).get("tools_like", ""))
        if not other or other.name in asked:
            return []
        layers = other._layers_for(model)
        return [
            _NO_TOOLS,
            *(each for own in layers for each in (*self._borrowed(own, model, (*asked, other.name)), own)),
        ]

    def _build(self, layers: list[dict[str, Any]]) -> Rules:
        def values(section: str, key: str) -> list[Any]:
            return [layer[section][key] for layer in layers if key in layer.get(section, {})]

        def last(section: str, key: str, default: Any) -> Any:
            return [default, *values(section, key)][-1]

        def steps(section: str, key: str) -> tuple[Step, ...]:
            listed: tuple[Step, ...] = ()
            for value in values(section, key):
                plain = [each.name for each in self.known] if value == "all" else value or []
                listed = _edit(listed, plain)
            return listed

        chosen = {step.name for step in steps("response", "dialects")}
        by_prompt = last("request", "tools", "native") == "prompt"
        prompt_dialect = last("request", "prompt_dialect", "")
        if by_prompt:
            chosen.add(taught(prompt_dialect, self.known).name)
        names = last("request", "tool_names", False)
        context = last("request", "context", False)
        return Rules(
            provider=self.name,
            schemas=steps("request", "schemas"),
            json_schemas=steps(
                "request", "schemas" if last("request", "json_schemas", None) is None else "json_schemas"
            ),
            history={step.name: step.setting for step in steps("request", "history")},
            known=tuple(self.known),
            dialects=tuple(each for each in self.known if each.name in chosen),
            markerless=last("response", "markerless", True),
            scan_reasoning=last("response", "scan_reasoning", "when-empty"),
            never_lift=tuple(last("response", "never_lift", ())),
            fake_results=FakeResults(
                **{key: tuple(each) for key, each in last("response", "fake_results", {}).items()}
            ),
            mend_calls=last("response", "mend_calls", False),
            stream_arguments=last("response", "stream_arguments", False),
            limits=Limits(**{key: value for layer in layers for key, value in layer.get("limits", {}).items()}),
            tools_by_prompt=by_prompt,
            prompt_dialect=prompt_dialect,
            prompt_role=last("request", "prompt_role", "system"),
            prompt_reminder=last("request", "prompt_reminder", True),
            strict=steps("request", "strict"),
            has_strict_mode=last("request", "strict", True) is not False,
            schema_field=last("request", "schema_field", "as_sent"),
            tool_names=None if names is False else NameRule(**names),
            reasoning_field=last("response", "reasoning_field", False),
            windows_paths=last("response", "windows_paths", True),
            aliases=Aliases.of(values("response", "aliases")),
            unique_tools=last("request", "unique_tools", False),
            custom_as_functions=last("request", "custom_tools", "as_sent") == "functions",
            settings=fittings(values("request", "settings")),
            mend_output=last("response", "mend_output", False),
            output_passes=last("request", "output_passes", True),
            output_format=last("request", "output_format", "schema"),
            format_beside_tools=last("request", "format_beside_tools", True),
            retries=last("response", "retries", 0),
            context=None if context is False else context,
            generation_key=last("response", "generation_key", ""),
            known_errors=self.known_errors,
        )


def _for_tools(layers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """What `layers` say of tools."""
    requests = (layer.get("request", {}) for layer in layers)
    return [{"request": {key: each[key] for key in _NO_TOOLS["request"] if key in each}} for each in requests]


def _edit(inherited: tuple[Step, ...], value: list[Any] | dict[str, list[Any]]) -> tuple[Step, ...]:
    """A list replaces the inherited one; `with` and `without` change it."""
    if isinstance(value, list):
        return tuple(map(Step.of, value))
    kept = tuple(step for step in inherited if step.name not in value.get("without", ()))
    return kept + tuple(map(Step.of, value.get("with", ())))
