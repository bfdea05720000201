"""One exchange as a turn of its conversation: what was new to the model, and what the client got back."""

from dataclasses import dataclass, field
from typing import Any, Self

from mitmproxy import http

from toolmend import jsonio
from toolmend.calls import Ending, Tool
from toolmend.jsonio import Json
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.recording import REPORT_KEY, Recording
from toolmend.report import printable
from toolmend.tally import is_report
from toolmend.wire.conversation import Prompt, read_prompt
from toolmend.wire.editor import WireCall
from toolmend.wire.history import plain
from toolmend.wire.protocols import protocol_for
from toolmend.wire.transcript import Said, transcribe

_LONGEST_LINE = 2000
_NOTHING_SAID = Said("", "", [], Ending.NORMAL)


@dataclass
class TurnCall:
    """`result` comes with the next turn's request. `repeats` is the turn that first made the same call."""

    id: str
    name: str
    arguments: Any
    main_argument: str
    result: str | None = None
    repeats: int | None = None

    @classmethod
    def of(cls, call: WireCall, tools: tuple[Tool, ...]) -> Self:
        name = plain(call.name)
        arguments = read_arguments(call.arguments)
        schema = next((tool.schema for tool in tools if tool.name == name), None)
        return cls(plain(call.id), name, arguments, _main_argument(arguments, schema))

    def __str__(self) -> str:
        return f"{self.name} {self.main_argument}".strip()


@dataclass(eq=False)
class Turn:
    """`said` is the first choice of the reply that the client got. `remarks` are for what no report holds."""

    number: int
    prompt: Prompt
    said: Said
    calls: list[TurnCall]
    report: Json
    seconds: float | None = None
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, flow: http.HTTPFlow, number: int) -> Self | None:
        """None for a flow that is no LLM exchange. Raises UnknownRecording."""
        report: Any = flow.metadata.get(REPORT_KEY)
        prompt = prompt_of(flow)
        if not prompt or not is_report(report):
            return None
        said = next(iter(transcribe(body_of(flow.response))), _NOTHING_SAID)
        turn = cls(number, prompt, said, [TurnCall.of(call, prompt.tools) for call in said.calls], report)
        if said.finish is Ending.CUT:
            turn.remarks.append("the reply was cut off by a limit or a filter")
        return turn

    @property
    def model(self) -> str:
        return jsonio.string(self.report, "model")

    @property
    def rules(self) -> list[str]:
        return list(dict.fromkeys(repair["rule"] for repair in self.report["repairs"]))

    @property
    def notes(self) -> list[str]:
        """Its repairs, in few words."""
        if self.rules and "observed" in self.report:
            return [f"would mend: {', '.join(self.rules)}"]
        return self.rules

    @property
    def words(self) -> str:
        """What stands for a reply that makes no call."""
        if self.said.text.strip():
            return f'"{self.said.text.strip()}"'
        status = self.report.get("status")
        return "(no text)" if status in (200, None) else f"(status {status or 'none'})"

    @property
    def failures(self) -> list[Json]:
        """The oldest reports give no kinds."""
        older = [
            {"kind": "other", "severity": severity, "place": "", "message": message}
            for severity in ("error", "warning")
            for message in self.report[f"{severity}s"]
        ]
        return self.report.get("problems") or older

    @property
    def input_tokens(self) -> int | None:
        """Those of the first attempt that counted any, since each attempt reads the prompt again."""
        return next(iter(self._counts("input_tokens")), None)

    @property
    def output_tokens(self) -> int | None:
        return sum(self._counts("output_tokens")) or None

    def _counts(self, key: str) -> list[int]:
        return [attempt[key] for attempt in self.report.get("attempts", ()) if attempt[key]]


def prompt_of(flow: http.HTTPFlow) -> Prompt | None:
    """The request as the client wrote it. Raises UnknownRecording."""
    recording = Recording.of(flow) or Recording.begin(body_of(flow.request))
    protocol = protocol_for(recording.gateway_path or recording.rerouted_from or flow.request.path)
    if not protocol or flow.request.method != "POST":
        return None
    return read_prompt(protocol, recording.first.request)


def one_line(text: str) -> str:
    """The start of a text, fit for a terminal."""
    return printable(" ".join(text[:_LONGEST_LINE].split()))


def read_arguments(arguments: Any) -> Any:
    """An object, or else the text that is none."""
    parsed = jsonio.parsed(arguments) if isinstance(arguments, str) else arguments
    return parsed if isinstance(parsed, dict) else plain(arguments)


def _main_argument(arguments: Any, schema: Any) -> str:
    """The first value of one line, and a required one if there is any: a path or a command, and not a file's text."""
    if not isinstance(arguments, dict):
        return plain(arguments)
    required = schema.get("required") if isinstance(schema, dict) else None
    first = [key for key in required if isinstance(key, str)] if isinstance(required, list) else []
    values = [plain(arguments[key]) for key in first if key in arguments] or [*map(plain, arguments.values())]
    return min(filter(None, values), key=lambda value: "\n" in value, default="")
