"""What unrepaired.toml knows of the LLM traffic that no protocol mends."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from toolmend.wire.protocols import plain_path


def unrepaired_endpoint(target: str) -> str | None:
    """For a path that is no protocol's. `target` may have a query."""
    path = plain_path(target)
    return next((name for name, pattern in _endpoints().items() if pattern.search(path)), None)


def falls_back_to_http(headers: Mapping[str, str]) -> bool:
    """Whether the client that sent these is known to use HTTP once its WebSocket is declined."""
    return any(re.match(pattern, headers.get(name, "")) for name, pattern in _facts()["falls_back_to_http"].items())


@cache
def _endpoints() -> dict[str, re.Pattern[str]]:
    return {name: re.compile(rf"(?:{pattern})\Z") for name, pattern in _facts()["endpoints"].items()}


@cache
def _facts() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
