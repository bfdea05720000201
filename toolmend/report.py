"""The report of one exchange: what was changed, what was wrong, and what was left alone."""

import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import PurePath
from typing import Any, Literal

from toolmend import jsonio
from toolmend.calls import LimitExceeded

type Severity = Literal["error", "warning"]
type Topic = Literal["schema_validation", "parameter_processing", "json_parsing"]

PREVIEW = 100
LONGEST_MODEL = 200  # A report cuts a model's name there, so a longer one could pass for another.
MOST_NOTES = 200
_LONGEST_VALUE = 2000
_NAME = re.compile(r"[\w.-]{0,64}", re.ASCII)


@dataclass(frozen=True)
class Repair:
    """One change. `summary` holds no argument or message text, so it is fit for a log."""

    rule: str
    place: str
    summary: str
    before: Any = None
    after: Any = None


class Kind(StrEnum):
    """What sort of thing went wrong. These are the labels in summaries and in /metrics."""

    FAULT = "fault"  # toolmend's own code failed.
    LIMIT = "limit"
    REFUSED = "refused"  # The provider refused the request, for a cause that toolmend knows.
    PROVIDER_ERROR = "provider_error"  # Any other error of the provider's, as a status or within a reply.
    UNREACHABLE = "unreachable"
    GATEWAY = "gateway"  # The gateway itself refused the request.
    EMPTY = "empty"
    OAUTH = "oauth"
    DECLARATION = "declaration"  # A tool's schema could not be carried over whole.
    NOT_TRANSLATED = "not_translated"
    NOT_LIFTED = "not_lifted"
    UNREADABLE_ARGUMENTS = "unreadable_arguments"
    SCHEMA = "schema"  # A call's arguments break its schema.
    UNKNOWN_TOOL = "unknown_tool"
    HISTORY = "history"
    BROKEN_OFF = "broken_off"
    UNREADABLE_BODY = "unreadable_body"
    ASKED_AGAIN = "asked_again"  # Asking the model again did not help, or was not possible.
    OUTPUT = "output"  # The answer is not the JSON that was asked for.
    NO_CALL = "no_call"  # The reply lacks the call that the tool choice requires.
    LOOP = "loop"  # The model repeats itself.
    REMOVED = "removed"  # A refit took something out of the request.
    CUT_PROMPT = "cut_prompt"  # The model saw only a part of its prompt.
    OTHER = "other"


@dataclass(frozen=True)
class Problem:
    """An error or a warning. `place` is where in the request or the reply it lies, if anywhere in particular."""

    kind: Kind
    place: str
    message: str
    severity: Severity = "error"

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


@dataclass
class Attempt:
    """One upstream request. `cause` says why it was sent, if it is not the first. `status` is 0 if no reply came."""

    cause: str = ""
    status: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None


@dataclass
class Report:
    """`problems` holds the `errors` and the `warnings` once more, each with its kind and place.

    `status` is the HTTP status that the client got, and 0 if it got none.
    """

    provider: str = ""
    protocol: str = ""
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)
    tool_call_count: int = 0
    responded_tool_call_count: int = 0
    reply_tool_call_count: int = 0
    context: dict[Topic, list[dict[str, Any]]] = field(
        default_factory=lambda: {"schema_validation": [], "parameter_processing": [], "json_parsing": []}
    )
    model: str = ""
    valid_calls_before: int = 0
    valid_calls_after: int = 0
    problems: list[Problem] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    status: int = 0

    @property
    def valid(self) -> bool:
        return not self.errors

    @property
    def has_notes(self) -> bool:
        return bool(self.errors or self.warnings or self.repairs or any(self.context.values()))

    def has_error(self, *kinds: Kind) -> bool:
        return any(each.severity == "error" and each.kind in kinds for each in self.problems)

    def copy(self) -> "Report":
        """Notes that are added to one do not reach the other. The two share their `attempts`."""
        return replace(
            self,
            errors=[*self.errors],
            warnings=[*self.warnings],
            repairs=[*self.repairs],
            problems=[*self.problems],
            context={topic: [*facts] for topic, facts in self.context.items()},
        )

    def go_back_to(self, earlier: "Report") -> None:
        vars(self).update(vars(earlier.copy()))

    def rewrite(self, change: Callable[[str], str]) -> None:
        """Apply `change` to every text that may quote the traffic."""
        self.errors = [*map(change, self.errors)]
        self.warnings = [*map(change, self.warnings)]
        self.problems = [
            replace(each, place=change(each.place), message=change(each.message)) for each in self.problems
        ]
        self.repairs = [
            Repair(each.rule, *_rewritten([each.place, each.summary, each.before, each.after], change))
            for each in self.repairs
        ]
        self.context = {topic: _rewritten(facts, change) for topic, facts in self.context.items()}

    def repaired(self, rule: str, place: str, summary: str, before: Any = None, after: Any = None) -> None:
        self.repairs.append(Repair(rule, place, summary, before, after))

    def error(self, message: str, kind: Kind = Kind.OTHER, place: str = "") -> None:
        self.add(Problem(kind, place, message, "error"))

    def warn(self, message: str, kind: Kind = Kind.OTHER, place: str = "") -> None:
        self.add(Problem(kind, place, message, "warning"))

    def add(self, problem: Problem) -> None:
        sentences = self.errors if problem.severity == "error" else self.warnings
        if len(sentences) < MOST_NOTES:
            sentences.append(str(problem))
            self.problems.append(problem)

    def outlived(self, is_over: Callable[[Problem], bool]) -> None:
        """Make warnings of the errors that never reached the client."""
        for at, problem in enumerate(self.problems):
            if problem.severity == "error" and is_over(problem):
                self.problems[at] = replace(problem, severity="warning")
                self.errors.remove(str(problem))
                self.warnings.append(str(problem))

    def failed(self, outcome: str, error: Exception) -> None:
        """Record what came of an exception: a limit that was passed, or a fault in our own code."""
        self.error(f"{outcome}: {cause_of(error)}", kind_of(error))

    def detail(self, topic: Topic, **facts: Any) -> None:
        _add(self.context[topic], facts)

    def unparsed(self, place: str, tool: str, written: str, cause: str) -> None:
        """Record arguments that could not be read."""
        message = f"the arguments of {tool_name(tool)} could not be read: {cause} ({len(written)} characters)"
        self.error(message, Kind.UNREADABLE_ARGUMENTS, place)
        self.detail("json_parsing", place=place, tool=tool, error=cause, length=len(written), preview=written[:PREVIEW])

    def not_json(self, place: str, body: bytes, cause: str) -> None:
        """Record the details of a body or an event that is no JSON object."""
        preview = body[: 4 * PREVIEW].decode(errors="replace")[:PREVIEW]
        self.detail("json_parsing", place=place, error=cause, length=len(body), preview=preview)

    def to_json(self) -> dict[str, Any]:
        """Plain values only, as flow metadata requires."""
        return {
            "valid": not self.errors,
            **vars(self),
            "provider": _storable(self.provider),
            "errors": [*map(_storable, self.errors)],
            "warnings": [*map(_storable, self.warnings)],
            "repairs": [_storable(vars(each)) for each in self.repairs],
            "context": {topic: [*map(_storable, facts)] for topic, facts in self.context.items()},
            "model": _storable(self.model),
            "problems": [_storable({**vars(each), "kind": each.kind.value}) for each in self.problems],
            "attempts": [vars(each).copy() for each in self.attempts],
        }

    def lines(self) -> list[tuple[Literal["repair", "error"], str]]:
        """One printable line for each repair and each error."""
        source = "/".join(filter(None, (self.provider, self.protocol)))
        return [
            *(("repair", printable(f"{source} {each.rule} at {each.place}: {each.summary}")) for each in self.repairs),
            *(("error", printable(f"{source} {error}")) for error in self.errors),
        ]


def printable(text: str) -> str:
    """`text` on one line, with control characters escaped."""
    return escaped(text[:500])


def escaped(text: str) -> str:
    """`printable`, at any length."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def tool_name(written: str) -> str:
    """A name as a log may show it. A server's parser may have left arguments in it, so it ends where a name would."""
    name = _NAME.match(written)
    assert name
    return written if name[0] == written else f"{name[0]}..."


def clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}... ({len(text)} characters)"


def cause_of(error: Exception) -> str:
    """The limit that was passed, or where our own code failed. Any other message may quote the traffic."""
    if isinstance(error, LimitExceeded):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"a fault in toolmend ({type(error).__name__} at {PurePath(frame.filename).name}:{frame.lineno})"


def kind_of(error: Exception) -> Kind:
    return Kind.LIMIT if isinstance(error, LimitExceeded) else Kind.FAULT


def _add[T](notes: list[T], note: T) -> None:
    if len(notes) < MOST_NOTES:
        notes.append(note)


def _rewritten(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {_rewritten(key, change): _rewritten(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_rewritten(each, change) for each in value]
    return value


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_storable(key): _storable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(each) for each in value]
    return value.literal if isinstance(value, jsonio.Number) else value
