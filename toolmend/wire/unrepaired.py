"""Name the LLM endpoints that no protocol mends. unrepaired.toml lists them."""

import re
import tomllib
from functools import cache
from pathlib import Path

from toolmend.wire.protocols import plain_path


def unrepaired_endpoint(target: str) -> str | None:
    """For a path that is no protocol's. `target` may have a query."""
    path = plain_path(target)
    return next((name for name, pattern in _endpoints().items() if pattern.search(path)), None)


@cache
def _endpoints() -> dict[str, re.Pattern[str]]:
    patterns = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: re.compile(rf"(?:{pattern})\Z") for name, pattern in patterns.items()}
