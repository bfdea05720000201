"""The rules that a model's refusals have shown it to need, and the rule file that would keep them."""

import glob
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolmend.jsonio import Json
from toolmend.rules.errors import inline_yaml
from toolmend.rules.loader import FALLBACK
from toolmend.rules.provider import Provider
from toolmend.rules.source import RuleError, Source
from toolmend.rules.validate import validate


@dataclass(frozen=True)
class Lesson:
    """`rules` are as under `request` in a rule file. `provider` is `base` with them."""

    base: Provider
    rules: Json
    provider: Provider

    @classmethod
    def of(cls, base: Provider, rules: Json) -> "Lesson":
        if not rules:
            return cls(base, rules, base)
        return cls(base, rules, base.with_layer({"request": rules}))

    def plus(self, rules: Iterable[Json]) -> "Lesson":
        together = self.rules
        for each in rules:
            together = _merged(together, each)
        return Lesson.of(self.base, together)

    def advice(self, host: str, model: str) -> str:
        """One line, which ends with a whole rule file."""
        file = self.file_name(host)
        keys = ", ".join(self.file_lines(host, model))
        return f"a refused request was refitted; to keep what helped, put this in {file}: {{{keys}}}"

    def file_name(self, host: str) -> str:
        """A file of the provider's name extends the shipped one."""
        return "a new rule file" if self._is_for_unknown(host) else f"{self.base.name}.yaml"

    def file_lines(self, host: str, model: str) -> list[str]:
        lines = ["version: 1", f"extends: {self.base.name}"]
        if self._is_for_unknown(host):
            lines.append(f"match: {{hosts: [{json.dumps(host)}]}}")
        pattern = json.dumps(glob.escape(model) or "*")
        lines.append(f"models: {{{pattern}: {{request: {inline_yaml(self.rules)}}}}}")
        return lines

    def _is_for_unknown(self, host: str) -> bool:
        return bool(host) and self.base.name == FALLBACK


def is_valid_request(rules: Json) -> bool:
    """Whether a rule file could have these under `request`."""
    try:
        validate(Source(Path(), {"version": 1, "request": rules}, ""), "provider")
    except (RuleError, TypeError, RecursionError):
        return False
    return True


def _merged(old: Any, new: Any) -> Any:
    """A list of steps grows. Any other setting is replaced."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    if "with" in old and "with" in new:
        return {**old, **new, "with": _merged_steps(old["with"], new["with"])}
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


def _merged_steps(old: list[Any], new: list[Any]) -> list[Any]:
    """Two steps of one name that each take a list become one."""
    steps = list(old)
    for step in new:
        same = next(
            (each for each in steps if _takes_a_list(each) and _takes_a_list(step) and [*each] == [*step]), None
        )
        if same:
            ((name, items),) = same.items()
            steps[steps.index(same)] = {name: list(dict.fromkeys([*items, *step[name]]))}
        elif step not in steps:
            steps.append(step)
    return steps


def _takes_a_list(step: Any) -> bool:
    return isinstance(step, dict) and all(isinstance(each, list) for each in step.values())
