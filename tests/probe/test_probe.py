"""`toolmend probe` against a scripted endpoint on loopback."""

import json
from collections import defaultdict

import pytest
from click.testing import CliRunner

from tests.support.manual import blocks
from tests.support.replies import Native, reply
from tests.support.upstream import Answer
from toolmend.cli.main import main
from toolmend.probe.tasks import TaskSet

KEY = "sk-probe-0123456789"
TASKS = """
version: 1
tools:
  - name: track
    parameters: {type: object, properties: {id: {type: integer}}, required: [id]}
tasks:
  - ask: One.
    calls: [{name: track, arguments: {id: 1}}]
  - ask: Two steps.
    calls:
      - {name: track, arguments: {id: 2}, result: It went with 3.}
      - {name: track, arguments: {id: 3}}
  - {ask: Greet., answer: hello}
"""


def track(number):
    return Native("track", json.dumps({"id": number}))


RIGHT = {"One.": [track(1)], "Two steps.": [track(2)], "It went with 3.": [track(3)], "Greet.": ["Hello!"]}


@pytest.fixture
def probe(upstream, tmp_path):
    def run(replies, *arguments, tasks=TASKS, url=upstream.url):
        def answer(request):
            said = replies[request.json["messages"][-1]["content"]]
            return said if isinstance(said, Answer) else reply("openai-chat", said)

        upstream.answer = answer
        upstream.requests.clear()
        (tmp_path / "tasks.yaml").write_text(tasks)
        command = ["probe", url, "--model", "m", "--tasks", str(tmp_path / "tasks.yaml"), *arguments]
        return CliRunner().invoke(main, command, env={"MY_KEY": KEY})

    return run


@pytest.mark.parametrize(
    ("said", "right"), [('{"id": 3}', (1, 1)), ('```\n{"id": 3}\n```', (0, 1)), ('{"id": 4}', (0, 0))]
)
def test_a_task_with_an_output_ends_with_that_json(probe, upstream, said, right):
    task = "  - {ask: Two steps., calls: [{name: track, arguments: {id: 2}, result: Now 3.}], output: {id: 3}}"
    tasks = f"{TASKS.partition('  - ask')[0]}{task}"
    outcome = json.loads(probe(RIGHT | {"Now 3.": [said]}, "--json", tasks=tasks).stdout)
    assert (outcome["direct"]["right"], outcome["toolmend"]["right"]) == right
    assert upstream.requests[0].json["response_format"]["json_schema"]["schema"]["required"] == ["id"]


def test_it_says_what_it_will_ask_and_scores_both_ways(probe, upstream):
    as_text = ['<tool_call>{"name": "track", "arguments": {"id": 1}}</tool_call>']
    result = probe(RIGHT | {"One.": as_text, "It went with 3.": [track("3")]}, "--json", "--set", "temperature=0")
    outcome = json.loads(result.stdout)
    direct, mended = (
        [outcome[way][key] for key in ("valid_calls", "calls", "right")] for way in ("direct", "toolmend")
    )
    assert (direct, mended) == ([1, 2, 1], [3, 3, 3])
    assert (outcome["gained"], outcome["lost"]) == (["One.", "Two steps."], [])
    assert outcome["toolmend"]["repairs"] == {"hermes": 1, "mend_calls": 1}
    assert outcome["toolmend"]["output_tokens"] == 4 * 17
    assert "at most 8 requests" in result.stderr
    assert {(each.path, each.json["temperature"]) for each in upstream.requests} == {("/v1/chat/completions", 0)}
    assert len(upstream.requests) == 8


@pytest.mark.parametrize(
    "wrong",
    [
        {"One.": [track(2)]},
        {"One.": [track(1), track(1)]},
        {"It went with 3.": ["Done."]},
        {"Greet.": ["Hello.", track(1)]},
        {"Greet.": ["Bye."]},
        {"Greet.": ["track(hello)"]},
    ],
)
def test_a_wrong_extra_missing_or_needless_call_fails_its_task(probe, wrong):
    assert json.loads(probe(RIGHT | wrong, "--json").stdout)["direct"]["right"] == 2


def test_the_key_goes_to_the_endpoint_and_nowhere_else(probe, upstream):
    result = probe(RIGHT | {"Greet.": Answer(f"no \x1b[2J {KEY}".encode(), "text/plain", 503)}, "--key-env", "MY_KEY")
    assert upstream.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "direct, 1 times: 503: no \\x1b[2J REDACTED" in result.stdout
    assert result.stdout.splitlines()[1].split()[:4] == ["direct", "3/3", "2/3", "4"]


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["--key-env", KEY], {}, "must name an environment variable"),
        ([], {"url": "localhost:11434"}, "must look like http"),
        ([], {"tasks": TASKS.replace("{id: 1}", "{id: one}")}, "tasks.yaml:8: 'track' is not among the tools, or"),
        ([], {"tasks": TASKS.replace("ask: One", "aks: One")}, "did you mean 'ask'"),
    ],
)
def test_bad_input_is_refused_before_any_request(probe, upstream, arguments, settings, message):
    result = probe(RIGHT, *arguments, **settings)
    assert (result.exit_code, message in result.stderr, upstream.requests) == (2, True, [])
    assert KEY not in result.output


def test_a_refused_key_stops_it_at_once(probe, upstream):
    result = probe({"One.": Answer(b'{"error": "bad key"}', status=401)})
    assert (result.exit_code, len(upstream.requests)) == (2, 1)
    assert "answered 401" in result.stderr


def limited(**headers):
    return Answer(b'{"error": "slow down"}', status=429, headers=headers)


@pytest.fixture
def pauses(monkeypatch):
    seconds = []
    monkeypatch.setattr("toolmend.probe.rate_limit.sleep", seconds.append)
    return seconds


def test_a_rate_limit_is_waited_out(probe, pauses):
    refusals = [limited(), limited(), limited(**{"retry-after": "20"}), limited(**{"retry-after": "soon"})]

    class Replies(dict):
        def __getitem__(self, ask):
            return refusals.pop(0) if ask == "Greet." and refusals else RIGHT[ask]

    result = probe(Replies(), "--json")
    outcome = json.loads(result.stdout)
    assert (result.exit_code, outcome["direct"]["right"], outcome["direct"]["upstream_requests"]) == (0, 3, 4)
    assert pauses == [1, 2, 20, 8]


@pytest.mark.parametrize(
    ("end", "most_seconds"), [(limited(), 300), (limited(**{"retry-after": "86400"}), 0), (Answer(b"", status=402), 0)]
)
def test_a_run_that_has_to_stop_keeps_its_results(probe, pauses, end, most_seconds):
    result = probe(RIGHT | {"It went with 3.": end}, "--json")
    outcome = json.loads(result.stdout)
    assert (result.exit_code, outcome["tasks"]) == (1, 1)
    assert [(outcome[way]["right"], outcome[way]["calls"]) for way in ("direct", "toolmend")] == [(1, 1), (1, 1)]
    assert f"stopped after 1 of 3 tasks: {outcome['stopped']}" in result.stderr
    assert sum(pauses) <= most_seconds


def test_it_fails_when_no_request_succeeded(probe):
    result = probe(defaultdict(lambda: Answer(b"down", "text/plain", 503)))
    assert (result.exit_code, "no request succeeded" in result.stderr) == (1, True)
    assert "direct, 3 times: 503: down" in result.stdout


def test_the_built_in_tasks_are_of_every_kind():
    tasks = TaskSet().tasks
    assert len({task.ask for task in tasks}) >= 40
    assert {len(task.calls) for task in tasks} == {0, 1, 2, 3}


def test_what_a_refusal_taught_is_printed_as_a_rule_file(upstream, tmp_path):
    def answer(request):
        if "tools" in request.json:
            return Answer(b'{"error": {"message": "m does not support tools"}}', status=400)
        return reply("openai-chat", ["Hello."])

    upstream.answer = answer
    (tmp_path / "tasks.yaml").write_text(TASKS)
    command = ["probe", upstream.url, "--model", "m", "--tasks", str(tmp_path / "tasks.yaml")]
    printed = CliRunner().invoke(main, command).stdout
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "mine.yaml").write_text(printed.partition("put this in a new rule file:\n")[2])

    def through_toolmend(*options):
        outcome = json.loads(CliRunner().invoke(main, [*command, "--json", *options]).stdout)
        return outcome["toolmend"]["right"], outcome["toolmend"]["upstream_requests"], bool(outcome["learned"])

    assert through_toolmend() == (1, 4, True)
    assert through_toolmend("--no-refit") == (0, 3, False)
    assert through_toolmend("--rules", str(tmp_path / "rules")) == (1, 3, False)


@pytest.mark.parametrize(("retries", "requests"), [("0", 4), ("1", 5)])
def test_a_second_request_is_counted(probe, upstream, retries, requests):
    replies = defaultdict(lambda: [track(1)], RIGHT | {"One.": [Native("track", "{}")]})
    outcome = json.loads(probe(replies, "--json", "--retries", retries).stdout)["toolmend"]
    assert (outcome["requests"], outcome["upstream_requests"]) == (4, requests)


def test_the_manuals_tasks_run(probe):
    replies = {
        "Track order 2, then the one that replaced it.": [track(2)],
        "Replaced by order 3.": [track(3)],
        "Say hello.": ["Hello."],
    }
    assert json.loads(probe(replies, "--json", tasks=blocks("probe.md", "yaml")[0]).stdout)["direct"]["right"] == 2
