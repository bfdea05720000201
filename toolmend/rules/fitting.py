"""The entries under `request.settings`: how a request's settings are fitted to a provider or a model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from toolmend.jsonio import Json


@dataclass(frozen=True)
class Fitting:
    """One entry, with the keys that it has in a file."""

    name: str
    when: Mapping[str, Any] = field(default_factory=dict)
    unless: Mapping[str, Any] = field(default_factory=dict)
    rename: Mapping[str, str] = field(default_factory=dict)
    omit: Sequence[str] = ()
    set: Mapping[str, Any] = field(default_factory=dict)
    cap: Mapping[str, float] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    omit_empty: Sequence[str] = ()
    fill: Mapping[str, Any] = field(default_factory=dict)
    relax_choice: str = ""
    omit_tools: Sequence[str] = ()
    send_as: str = ""


def fittings(layers: Iterable[Json]) -> tuple[Fitting, ...]:
    """An entry replaces an earlier one of its name, and `false` takes it back."""
    entries = {name: entry for layer in layers for name, entry in layer.items()}
    return tuple(Fitting(name, **entry) for name, entry in entries.items() if entry)
