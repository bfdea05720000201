"""The rules that a model's refusals have shown it to need, what they take away, and the file that would keep them."""

import glob
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from toolmend.jsonio import Json
from toolmend.rules.errors import inline_yaml
from toolmend.rules.provider import Provider, Step
from toolmend.rules.source import RuleError, Source
from toolmend.rules.validate import validate

# After these passes the provider no longer enforces a constraint, though the model may still be told of it.
_LOOSENING = ("describe", "describe_above", "drop", "keep", "simple_patterns", "string_formats", "enums_without")


class Loss(NamedTuple):
    """Something that a rule takes out of a request. It is `for_one_request` if the conversation decides its fate."""

    name: str
    for_one_request: bool = False


@dataclass(frozen=True)
class RuleFile:
    """Where a user would keep a rule. `host` is set if the file is new, and would have to name it."""

    name: str
    host: str = ""


@dataclass(frozen=True)
class LearnedRules:
    """`rules` are as under `request` in a rule file."""

    base: Provider
    rules: Json

    @cached_property
    def provider(self) -> Provider:
        """`base` with the rules."""
        return self.base.with_layer({"request": self.rules}) if self.rules else self.base

    def plus(self, rules: Iterable[Json]) -> "LearnedRules":
        together = self.rules
        for each in rules:
            together = merged(together, each)
        return self if together == self.rules else LearnedRules(self.base, together)

    def advice(self, file: RuleFile, model: str) -> str:
        """One line, which ends with a whole rule file."""
        keys = ", ".join(self.file_lines(file, model))
        return f"a refused request was refitted; to keep what helped, put this in {file.name}: {{{keys}}}"

    def file_lines(self, file: RuleFile, model: str) -> list[str]:
        lines = ["version: 1", f"extends: {self.base.name}"]
        if file.host:
            lines.append(f"match: {{hosts: [{json.dumps(file.host)}]}}")
        pattern = json.dumps(glob.escape(model) or "*")
        lines.append(f"models: {{{pattern}: {{request: {inline_yaml(self.rules)}}}}}")
        return lines


def losses(rules: Json) -> Iterator[Loss]:
    """All that these rules under `request` may take away."""
    for fitting in filter(None, rules.get("settings", {}).values()):
        for name in (*fitting.get("omit", ()), *fitting.get("set", ()), *fitting.get("cap", ())):
            yield Loss(name, for_one_request=name == "max_tokens")
        yield from map(Loss, fitting.get("omit_tools", ()))
        if fitting.get("relax_choice"):
            yield Loss("tool_choice")
        if "user" in fitting.get("roles", {}).values():
            yield Loss("the system role")
    if rules.get("tools") == "prompt":
        yield Loss("native tools")
    if rules.get("output_format", "schema") != "schema" or rules.get("format_beside_tools") is False:
        yield Loss("output format")
    if rules.get("strict") is False:
        yield Loss("strict")
    for section in ("schemas", "json_schemas", "strict"):
        if any(step.name in _LOOSENING for step in steps_in(rules.get(section))):
            yield Loss("schema constraints")
    for step in steps_in(rules.get("history")):
        if step.name == "drop_media":
            yield from (Loss(kind, for_one_request=True) for kind in step.setting)
        elif step.name == "drop_signed_reasoning":
            yield Loss("past reasoning", for_one_request=True)
        elif step.name == "drop_reasoning":
            yield Loss("past reasoning")


def steps_in(listed: Any) -> list[Step]:
    """Those that a list of passes or repairs adds."""
    if isinstance(listed, dict):
        listed = listed.get("with")
    return [*map(Step.of, listed or ())]


def is_valid_request(rules: Json) -> bool:
    """Whether a rule file could have these under `request`."""
    try:
        validate(Source(Path(), {"version": 1, "request": rules}, ""), "provider")
    except (RuleError, TypeError, RecursionError):
        return False
    return True


def merged(old: Any, new: Any) -> Any:
    """Lists grow. Any other setting is replaced."""
    if isinstance(old, list) and isinstance(new, list):
        return old + [each for each in new if each not in old]
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    if "with" in old and "with" in new:
        return {**old, **new, "with": _merged_steps(old["with"], new["with"])}
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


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
