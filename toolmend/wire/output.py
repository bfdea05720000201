"""Where a request asks for its answer as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class OutputFormat:
    """Dotted paths. `fields` together make up the format, and one of `schemas` holds its schema.

    `json_mode` are the settings that ask for any JSON, if the protocol has such. With `always_strict` there is no
    `strict` to turn off, and with `schema_as_text` the schema stands in a string.
    """

    fields: tuple[str, ...] = ()
    schemas: tuple[str, ...] = ()
    json_mode: Mapping[str, Any] = field(default_factory=dict)
    always_strict: bool = False
    schema_as_text: bool = False
