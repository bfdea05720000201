"""Each kind of failure, by each way in, shows in each place where people look."""

import json
import socket
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, replace

import httpx
import httpx2
import pytest
from mitmproxy import io
from prometheus_client.parser import text_string_to_metric_families

from tests.support.commands import PATIENCE, toolmend
from tests.support.exchanges import attempts, request_for
from tests.support.replies import BUILDERS, TOKENS, Native, Thought, chunk, reply, sse
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer, Upstream
from toolmend import http_client
from toolmend.mend.driver import Driver
from toolmend.mend.failures import connection_failure, words_of
from toolmend.proxy.launch.process import reserved_port
from toolmend.proxy.recordings.recording import REPORT_KEY

WAYS = ["proxy", "gateway", "translated"]
PROMPT = "A private prompt"
OVERLOADED = {"error": {"message": f"No room for '{PROMPT}'", "type": "overloaded_error"}}


def says(*parts, cut=False):
    return lambda stream: reply("openai-chat", parts, 5 * stream, cut)


def answers(status, error=OVERLOADED):
    return lambda stream: Answer(json.dumps(error).encode(), status=status)


def fails_after(text):
    def answer(stream):
        if not stream:
            return Answer(json.dumps(OVERLOADED).encode())
        return Answer(sse([*(chunk({"content": word}) for word in text.split()), OVERLOADED]), "text/event-stream")

    return answer


def breaks_off(stream):
    if not stream:
        return Answer([b'{"choices": ['], complete=False)
    return Answer(sse([chunk({"content": "Half"})]), "text/event-stream", complete=False)


@dataclass(frozen=True)
class Case:
    """`first` makes the upstream's answer, and `second` any later one. With no `kind`, it is no failure."""

    kind: str
    words: str
    first: object
    second: object = None
    tools: bool = True
    status: int | None = 200  # None if it depends on whether the reply had begun.


UNKNOWN = '<tool_call>{"name": "rm", "arguments": {}}</tool_call>'
INVALID = '<tool_call>{"name": "Bash", "arguments": {}}</tool_call>'
BAD_KEY = {"error": {"message": "No.", "code": "invalid_api_key"}}
CASES = {
    "unreadable-text": Case("not_lifted", "not lifted", says('<tool_call>{"name": "Bash", "argu</tool_call>')),
    "unknown-text": Case("not_lifted", "no tool named 'rm'", says(UNKNOWN)),
    "unknown-text-then-prose": Case("not_lifted", "no tool named 'rm'", says(UNKNOWN + "\n\nThat should do it.")),
    "cut-text": Case("not_lifted", "not lifted", says(LS_TEXT[:-16], cut=True)),
    "invalid-text": Case("schema", "'command' is a required", says(INVALID)),
    "invalid-call": Case("schema", "'command' is a required", says(Native("Bash", "{}"))),
    "unknown-call": Case("unknown_tool", "no tool named 'rm'", says(Native("rm", "{}"))),
    "cut-call": Case("unreadable_arguments", "could not be read", says(Native("Bash", '{"command": "l'), cut=True)),
    "empty": Case("empty", "no text and no call", says()),
    "empty-without-tools": Case("empty", "no text and no call", says(), tools=False),
    "only-reasoning": Case("empty", "no text and no call", says(Thought("Hm."), cut=True)),
    "503": Case("provider_error", "answered 503 (overloaded_error)", answers(503), status=503),
    "401-without-tools": Case("provider_error", "401 (invalid_api_key)", answers(401, BAD_KEY), None, False, 401),
    "error-event": Case("provider_error", "an error", fails_after("Well now"), status=None),
    "error-first": Case("provider_error", "an error", fails_after(""), status=None),
    "late-error-without-tools": Case("provider_error", "an error", fails_after("word " * 40), None, False, None),
    "break": Case("broken_off", "the connection broke", breaks_off, status=None),
    "break-without-tools": Case("broken_off", "the connection broke", breaks_off, tools=False, status=None),
    "refused": Case("unreachable", "the connection was refused", None, status=502),
    "prose": Case("", "", says("Hello.")),
    "prose-without-tools": Case("", "", says("Hello."), tools=False),
    "mention": Case("", "", says(f"One writes {UNKNOWN} to call it.")),
    "empty-saved": Case("", "", says(), says(LS_TEXT)),
    "unknown-saved": Case("", "", says(LS_TEXT.replace("Bash", "rm")), says(LS_TEXT)),
    "invalid-saved": Case("", "", says(INVALID), says(LS_TEXT)),
    "refusal-saved": Case("", "", answers(400, {"error": "m does not support tools"}), says(LS_TEXT)),
}
# name: (status, words, what is sent)
REFUSALS = {
    "no-route": (404, "nowhere", {"json": {"model": "nowhere/m"}}),
    "no-key": (401, "There is no key", {"json": {"model": "locked/m"}}),
    "bad-body": (400, "not JSON", {"content": b"{"}),
    "untranslatable": (400, "previous_response_id", {"json": {"model": "own/m", "previous_response_id": "r"}}),
    "no-token": (401, "TOOLMEND_ACCESS_TOKEN", {"json": {"model": "own/m"}, "headers": {}}),
}
every_case = pytest.mark.parametrize("name", CASES)
both_forms = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def model_for(name, way, stream):
    return f"{name}.{way}.{int(stream)}"


def body_for(name, way, stream, model):
    body = request_for("anthropic" if way == "translated" else "openai-chat", model=model)
    body |= {"messages": [{"role": "user", "content": PROMPT}], "stream": stream, "max_tokens": 9}
    if not CASES[name].tools:
        del body["tools"]
    return body


@pytest.fixture(scope="module")
def model():
    """The model's name in a request chooses the case."""
    asked = set()

    def answer(request):
        name = request.json["model"]
        case = CASES[name.partition(".")[0]]
        make = case.second if case.second and name in asked else case.first
        asked.add(name)
        return make(request.json.get("stream", False))

    with Upstream() as server, reserved_port() as closed_port:
        server.answer = answer
        server.closed_url = f"http://127.0.0.1:{closed_port}"
        yield server


@dataclass
class Seen:
    """All five places after one `toolmend run`, and the status that each request got."""

    summary: str
    log: str
    reports: list
    metrics: list
    flows: list
    statuses: dict

    def count(self, name, **labels):
        return sum(each.value for each in self.metrics if each.name == name and labels.items() <= each.labels.items())


def send_all(model, proxy, token, names):
    statuses = {}
    own = {"x-toolmend-token": token}
    with httpx.Client(timeout=PATIENCE, trust_env=False) as direct, httpx.Client(proxy=proxy) as proxied:
        for name, way, stream in names:
            is_up = CASES[name].first is not None
            named = model_for(name, way, stream)
            if way == "proxy":
                url = f"{model.url if is_up else model.closed_url}/v1/chat/completions"
                request = proxied.stream("POST", url, json=body_for(name, way, stream, named), timeout=PATIENCE)
            else:
                body = body_for(name, way, stream, f"{'own' if is_up else 'down'}/{named}")
                path = "/v1/messages" if way == "translated" else "/v1/chat/completions"
                request = direct.stream("POST", proxy + path, json=body, headers=own)
            with suppress(httpx.RemoteProtocolError), request as response:
                statuses[named] = response.status_code
                response.read()
        for name, (_, _, sent) in REFUSALS.items():
            statuses[name] = direct.post(f"{proxy}/v1/responses", **{"headers": own, **sent}).status_code
        return statuses, direct.get(f"{proxy}/metrics", headers=own).text


# The command tells the test where its proxy is, and waits until the test hangs up.
WAITER = """
import os, socket, sys
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as line:
    line.sendall(os.environ["HTTPS_PROXY"].encode())
    line.recv(1)
"""


@pytest.fixture(scope="module")
def seen(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("failures")
    rules = tmp_path_factory.mktemp("rules")
    upstreams = {
        "own": {"url": f"{model.url}/v1"},
        "down": {"url": f"{model.closed_url}/v1"},
        "locked": {"url": f"{model.url}/v1", "key_env": "NO_SUCH_KEY"},
    }
    for name, upstream in upstreams.items():
        (rules / f"{name}.yaml").write_text(json.dumps({"version": 1, "extends": "generic", "upstream": upstream}))
    names = [(name, way, stream) for name in CASES for way in WAYS for stream in (False, True)]
    files = ["--log", folder / "log", "--report", folder / "reports", "--record", folder / "flows.mitm"]
    token = "a-token-0123456789"
    ran = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = ["run", "--rules", rules, *files, "--", sys.executable, "-c", WAITER, listener.getsockname()[1]]
        running = threading.Thread(target=lambda: ran.append(toolmend(*command, TOOLMEND_ACCESS_TOKEN=token)))
        running.start()
        listener.settimeout(PATIENCE)
        with listener.accept()[0] as line:
            statuses, page = send_all(model, line.recv(200).decode(), token, names)
        running.join()
    with (folder / "flows.mitm").open("rb") as file:
        flows = [each for each in io.FlowReader(file).stream() if REPORT_KEY in each.metadata]
    return Seen(
        ran[0].stderr,
        (folder / "log").read_text(),
        [json.loads(each) for each in (folder / "reports").read_text().splitlines()],
        [sample for family in text_string_to_metric_families(page) for sample in family.samples],
        flows,
        statuses,
    )


def errors_of(report, kind):
    return [each["message"] for each in report["problems"] if (each["kind"], each["severity"]) == (kind, "error")]


@every_case
@pytest.mark.parametrize("way", WAYS)
@both_forms
def test_a_failure_is_in_the_report_the_log_and_the_mark(seen, name, way, stream):
    case = CASES[name]
    named = model_for(name, way, stream)
    (report,) = [each for each in seen.reports if each["model"] == named]
    (flow,) = [each for each in seen.flows if each.metadata[REPORT_KEY]["model"] == named]
    assert report["status"] == seen.statuses[named] == (case.status or report["status"])
    assert report["valid"] == (not case.kind), report["errors"]
    assert (flow.marked == ":warning:") == bool(case.kind)
    if case.kind:
        assert any(case.words in each for each in errors_of(report, case.kind)), report["problems"]
        assert all(each in seen.log for each in report["errors"])


@pytest.mark.parametrize("name", REFUSALS)
def test_so_is_the_gateways_own_refusal(seen, name):
    status, words, _ = REFUSALS[name]
    (report,) = [each for each in seen.reports if words in "".join(errors_of(each, "gateway"))]
    (flow,) = [each for each in seen.flows if words in each.comment]
    assert (report["status"], seen.statuses[name], report["valid"], flow.marked) == (status, status, False, ":warning:")
    assert seen.log.count(report["errors"][0]) == 1


def test_the_summary_and_the_metrics_count_every_failure(seen):
    per_case = 2 * len(WAYS)
    failing = [case for case in CASES.values() if case.kind]
    failed = per_case * len(failing) + len(REFUSALS)
    assert f"{per_case * len(CASES) + len(REFUSALS)} exchanges" in seen.summary
    assert f", {failed} with errors" in seen.summary
    assert "the connection was refused" in seen.summary
    assert seen.count("toolmend_failed_exchanges_total") == failed
    assert seen.count("toolmend_failures_total", kind="gateway") == len(REFUSALS)
    for kind in {case.kind for case in failing}:
        cases = sum(case.kind == kind for case in failing)
        assert seen.count("toolmend_failures_total", kind=kind) >= per_case * cases
    for status in set(seen.statuses.values()):
        assert seen.count("toolmend_responses_total", status=str(status)) == [*seen.statuses.values()].count(status)


def test_a_providers_message_stays_out_of_the_log(seen):
    assert PROMPT not in seen.log + seen.summary


def test_the_tokens_of_a_reply_that_passes_unread_are_counted(seen):
    reports = [each for each in seen.reports if each["model"].startswith("prose-without-tools")]
    assert [each["attempts"][0]["output_tokens"] for each in reports] == [TOKENS] * 2 * len(WAYS)


@every_case
@both_forms
def test_a_failure_is_in_the_report_of_a_client_in_process(model, name, stream):
    case = CASES[name]
    reports = []
    url = f"{model.url if case.first else model.closed_url}/v1/chat/completions"
    body = body_for(name, "client", stream, model_for(name, "client", stream))
    with http_client(on_report=reports.append, trust_env=False) as client, suppress(httpx2.TransportError):
        client.post(url, json=body)
    (report,) = reports
    assert report.valid == (not case.kind), report.errors
    assert report.status == ((case.status or 200) if case.first else 0)
    if case.kind:
        assert any(case.words in each for each in errors_of(report.to_json(), case.kind)), report.problems


def report_after(protocol, answer, tools):
    exchange = attempts(protocol, stream=not isinstance(answer.body, bytes), **({} if tools else {"tools": []}))
    driver = Driver(exchange)
    driver.head(200, {"content-type": answer.content_type})
    driver.data(answer.body if isinstance(answer.body, bytes) else b"".join(answer.body))
    driver.end()
    return exchange.report


@pytest.mark.parametrize("protocol", BUILDERS)
@pytest.mark.parametrize("tools", [True, False], ids=["read", "unread"])
@both_forms
def test_an_empty_reply_is_seen_in_every_protocol(protocol, tools, stream):
    def kinds(answer):
        return [each.kind for each in report_after(protocol, answer, tools).problems]

    empty = reply(protocol, [], 5 * stream)
    assert kinds(empty) == ["empty"]
    assert kinds(replace(empty, body=b"")) == ["empty"]
    assert kinds(reply(protocol, ["Hello."], 5 * stream)) == []


@pytest.mark.parametrize("tools", [True, False], ids=["read", "unread"])
@pytest.mark.parametrize(
    ("protocol", "document"),
    [
        ("anthropic", {"input_tokens": 3}),
        ("gemini", {"totalTokens": 3}),
        ("openai-responses", {"object": "response.input_tokens", "input_tokens": 3}),
        ("openai-responses", {"status": "queued", "output": [], "error": None}),
        ("openai-chat", {"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]}),
        ("ollama", {"message": {"role": "assistant", "content": ""}, "done": True, "done_reason": "load"}),
    ],
)
def test_what_is_no_answer_in_words_is_not_empty(protocol, document, tools):
    assert not report_after(protocol, Answer(json.dumps(document).encode()), tools).has_error("empty")


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (socket.gaierror(socket.EAI_NONAME, "Name or service not known"), "the host name is unknown"),
        (httpx2.ReadTimeout(""), "the connection timed out"),
        (ExceptionGroup("All attempts failed", [ConnectionRefusedError("Connection refused")]), "was refused"),
    ],
)
def test_a_network_error_is_named(error, cause):
    assert cause in connection_failure(words_of(error))
