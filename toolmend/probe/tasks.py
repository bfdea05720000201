"""A file of tasks: pretend tools, and for each question the calls that answer it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolmend.jsonio import Json
from toolmend.rules.source import Source
from toolmend.rules.validate import validate
from toolmend.schema.nodes import type_of
from toolmend.schema.validate.check import Checker

BUILT_IN = Path(__file__).with_name("tasks.yaml")


@dataclass(frozen=True)
class ExpectedCall:
    """`result` is what the pretend tool returns."""

    name: str
    arguments: Json
    result: str = "Done."


@dataclass(frozen=True)
class Task:
    """A task with no `calls` needs no tool, and its reply must hold `answer` in any letter case.

    One with an `output` asks for JSON, and ends with that object. It is offered the tools only if it has calls.
    """

    ask: str
    calls: tuple[ExpectedCall, ...]
    answer: str
    output: Json | None = None

    @property
    def most_requests(self) -> int:
        return max(1, len(self.calls) + bool(self.output))

    @property
    def response_format(self) -> Json:
        """An object with the keys and types of `output`."""
        properties = {key: {"type": type_of(value)} for key, value in (self.output or {}).items()}
        schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
        return {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}


class TaskSet:
    def __init__(self, file: Path = BUILT_IN) -> None:
        """Raises RuleError, with the line of the mistake."""
        source = Source.read(file)
        validate(source, "tasks")
        self.tools: list[Json] = source.data["tools"]
        self._checkers = {tool["name"]: Checker(tool.get("parameters")) for tool in self.tools}
        self.tasks = [self._task(source, at) for at in range(len(source.data["tasks"]))]

    def is_valid(self, name: Any, arguments: Any) -> bool:
        """Whether a call names a declared tool and fits its schema."""
        checker = self._checkers.get(name) if isinstance(name, str) else None
        return checker is not None and isinstance(arguments, dict) and checker.accepts(arguments)

    def _task(self, source: Source, at: int) -> Task:
        data = source.data["tasks"][at]
        calls = tuple(ExpectedCall(**each) for each in data.get("calls", ()))
        for number, call in enumerate(calls):
            if not self.is_valid(call.name, call.arguments):
                cause = f"'{call.name}' is not among the tools, or these arguments break its schema"
                raise source.error(["tasks", at, "calls", number], cause)
        return Task(data["ask"], calls, data.get("answer", ""), data.get("output"))
