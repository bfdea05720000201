"""The `write` section of a dialect file: the forms in which `tools: prompt` writes calls and results."""

import re
from dataclasses import dataclass

from toolmend.rules.source import Source, suggestion

PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")

# Of each group, a form needs exactly one placeholder.
_NEEDED: dict[str, list[tuple[str, ...]]] = {
    "call": [("name",), ("json", "keywords", "pairs")],
    "pair": [("key",), ("value",)],
    "section": [("calls",)],
    "result": [("result",)],
}
_OPTIONAL = {"call": ["index"]}


@dataclass(frozen=True)
class Writing:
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


def build_writing(source: Source) -> Writing:
    """From a file that passed validation."""
    data = source.data["write"]
    for key in filter(data.__contains__, _NEEDED):
        used = PLACEHOLDER.findall(data[key])
        known = [*(label for group in _NEEDED[key] for label in group), *_OPTIONAL.get(key, ())]
        if unknown := next((label for label in used if label not in known), None):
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
