"""What a model's name selects: a file's overrides, and the file in `families/` that holds the model's quirks."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from toolmend.jsonio import Json

BY_MODEL = "by_model"
_VENDORS = re.compile(r"\A(?:[a-z_-]+[.:]+)+")  # As in us.anthropic.claude-opus-4.


def layers_of(file: Json, model: str) -> list[Json]:
    """A file's own settings, and then each entry under its `models` that matches."""
    return [file, *(layer for glob, layer in file.get("models", {}).items() if model_matches(model, glob))]


def with_family(layers: list[Json], families: Mapping[str, Json], model: str) -> list[Json]:
    """Add the family that the last layer to choose one chooses.

    A family that is named lies beneath that layer, which may refine it. One found by the model's name lies on top.
    """
    for at, layer in reversed(list(enumerate(layers))):
        chosen = layer.get("family")
        if chosen is False:
            break
        if chosen == BY_MODEL:
            if family := _family_of(model, families):
                return [*layers[: at + 1], *layers_of(family, model), *layers[at + 1 :]]
        elif chosen:
            return [*layers[:at], *layers_of(families[chosen], model), *layers[at:]]
    return layers


def _family_of(model: str, families: Mapping[str, Json]) -> Json | None:
    for family in families.values():
        if any(model_matches(model, glob) for glob in family["match"]["models"]):
            return family
    return None


def model_matches(model: str, glob: str) -> bool:
    """In any letter case, and with or without a prefix such as google/ or us.anthropic."""
    whole = model.lower()
    last = whole.rpartition("/")[2]
    return any(fnmatchcase(name, glob.lower()) for name in (whole, last, _VENDORS.sub("", last)))
