"""Put the tasks to a Chat Completions endpoint, and score what the client gets. No tool is ever run."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import httpx2

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.mender import Mender
from toolmend.probe.rate_limit import send_patiently
from toolmend.probe.tasks import Task, TaskSet
from toolmend.report import Report
from toolmend.transport import Transport

_FATAL_STATUSES = (401, 402, 403, 404, 429)  # No later task would fare better.


class ProbeError(Exception):
    """The endpoint cannot be measured."""


@dataclass(frozen=True)
class Endpoint:
    """`url` is a base URL as the openai SDK takes it. `settings` are added to every request."""

    url: str
    model: str
    key: str = ""
    settings: Json = field(default_factory=dict)
    timeout: float = 300


@dataclass(frozen=True)
class Repairing:
    """What `Transport` takes."""

    mender: Mender
    retries: int | None = None
    refit: bool = True


@dataclass
class Score:
    """`right` has one entry for each task. `requests` are the client's, and `answered` those that succeeded.

    The upstream counts the tokens.
    """

    right: list[bool] = field(default_factory=list)
    calls: int = 0
    valid_calls: int = 0
    requests: int = 0
    answered: int = 0
    upstream_requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    repairs: Counter[str] = field(default_factory=Counter)


class Trial:
    """All the tasks by one way: through toolmend with `repairing`, or else directly."""

    def __init__(
        self, endpoint: Endpoint, tasks: TaskSet, network: httpx2.Client, repairing: Repairing | None = None
    ) -> None:
        self.score = Score()
        self._endpoint = endpoint
        self._tasks = tasks
        self._network = network
        transport: httpx2.BaseTransport = httpx2.MockTransport(self._send_upstream)
        if repairing:
            transport = Transport(transport, on_report=self._count_repairs, **vars(repairing))
        headers = {"authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        self._client = httpx2.Client(
            transport=transport, base_url=endpoint.url, headers=headers, timeout=endpoint.timeout, trust_env=False
        )

    def run(self) -> Score:
        """Raises ProbeError."""
        for task in self._tasks.tasks:
            self.put(task)
        return self.score

    def put(self, task: Task) -> None:
        """Raises ProbeError."""
        self.score.right.append(self._is_solved(task))

    def _is_solved(self, task: Task) -> bool:
        """The task ends with its last expected call or its output, or with the first reply that is wrong."""
        messages: list[Json] = [{"role": "user", "content": task.ask}]
        open_calls = list(task.calls)
        while True:
            reply = self._ask(task, messages)
            calls = jsonio.objects(reply.get("tool_calls"))
            made = [self._count_call(jsonio.child(call, "function")) for call in calls]
            if task.output and not open_calls:
                return not calls and _is_same(task.output, jsonio.parsed(jsonio.string(reply, "content")))
            if not task.calls:
                text = jsonio.string(reply, "content")
                is_call = calls or any(tool["name"] in text for tool in self._tasks.tools)  # It may be one in text.
                return not is_call and bool(text.strip()) and task.answer.lower() in text.lower()
            messages.append(reply)
            for call, (name, arguments) in zip(calls, made, strict=True):
                expected = next(
                    (each for each in open_calls if _is_same([each.name, each.arguments], [name, arguments])), None
                )
                if not expected:
                    return False
                open_calls.remove(expected)
                messages.append({"role": "tool", "tool_call_id": call.get("id"), "content": expected.result})
            if not calls or not (open_calls or task.output):
                return not open_calls

    def _ask(self, task: Task, messages: list[Json]) -> Json:
        """The reply's message, which is empty after an error."""
        endpoint = self._endpoint
        tools = [{"type": "function", "function": tool} for tool in self._tasks.tools]
        request = {"model": endpoint.model, "messages": messages, "tools": tools, **endpoint.settings}
        if task.output:
            request["response_format"] = task.response_format
        if task.output and not task.calls:
            del request["tools"]
        self.score.requests += 1
        try:
            response = self._client.post("chat/completions", json=request)
        except httpx2.HTTPError as error:
            raise ProbeError(f"{endpoint.url} could not be reached: {self._without_key(str(error))}") from None
        document = jsonio.parsed(response.content)
        choices = jsonio.objects(document.get("choices")) if isinstance(document, dict) else []
        if response.status_code == 200 and choices:
            self.score.answered += 1
            return jsonio.child(choices[0], "message")
        failure = f"{response.status_code}: {self._without_key(response.text)[:200]}"
        if response.status_code in _FATAL_STATUSES:
            raise ProbeError(f"{endpoint.url} answered {failure}")
        self.score.errors[failure] += 1
        return {}

    def _send_upstream(self, request: httpx2.Request) -> httpx2.Response:
        response = send_patiently(self._network, request)
        document = jsonio.parsed(response.content)
        usage = jsonio.child(document, "usage") if isinstance(document, dict) else {}
        self.score.upstream_requests += 1
        self.score.input_tokens += _number(usage.get("prompt_tokens"))
        self.score.output_tokens += _number(usage.get("completion_tokens"))
        headers = {
            "content-type": response.headers.get("content-type", ""),
            "content-length": str(len(response.content)),
        }
        return httpx2.Response(response.status_code, headers=headers, stream=httpx2.ByteStream(response.content))

    def _count_call(self, function: Json) -> tuple[Any, Any]:
        name = function.get("name")
        arguments = jsonio.parsed(jsonio.string(function, "arguments"))
        self.score.calls += 1
        self.score.valid_calls += self._tasks.is_valid(name, arguments)
        return name, arguments

    def _count_repairs(self, report: Report) -> None:
        self.score.repairs.update(sorted({repair.rule for repair in report.repairs}))

    def _without_key(self, text: str) -> str:
        return text.replace(self._endpoint.key, "REDACTED") if self._endpoint.key else text


def _is_same(expected: Any, made: Any) -> bool:
    """Equal as JSON, but for the letter case of strings and the white space around them."""
    if isinstance(expected, dict) and isinstance(made, dict):
        return expected.keys() == made.keys() and all(_is_same(expected[key], made[key]) for key in expected)
    if isinstance(expected, list) and isinstance(made, list):
        return len(expected) == len(made) and all(map(_is_same, expected, made))
    if isinstance(expected, str) and isinstance(made, str):
        return expected.strip().lower() == made.strip().lower()
    return isinstance(expected, bool) == isinstance(made, bool) and bool(expected == made)


def _number(value: Any) -> int:
    return value if isinstance(value, int) else 0
