"""`toolmend turns`, on recordings of scripted agents."""

import json
import random
import unicodedata

import pytest
from click.testing import CliRunner

from tests.support.conversations import WRITE
from tests.support.exchanges import MENDER, PATHS, request_for
from tests.support.recordings import SECRET, flow_of, plain, recorded, saved
from tests.support.replies import Native, reply
from tests.support.upstream import Answer
from toolmend.cli.main import main
from toolmend.cli.turn_table import table
from toolmend.proxy.recordings.readable import writing
from toolmend.proxy.reporting.saved_turns import SavedTurns

READ = ("read_file", {"limit": 9, "path": "app.py"}, "def add(a, b):\n    return a-b")
EDIT = ("write_file", {"content": "two\nlines", "path": "app.py"}, "Error: old text not found")


def turns(*arguments, columns=80):
    return CliRunner().invoke(main, ["turns", *map(str, arguments)], env={"COLUMNS": str(columns)})


def exchange(history, *said, protocol="openai-chat", size=0, answer=None, **fields):
    request = request_for(protocol) | WRITE[protocol](history) | fields
    url = f"https://llm.example{PATHS[protocol].format(model='m')}"
    return recorded(flow_of(url, request, answer=answer or reply(protocol, said, size)))


def agent(steps, task="Fix the bug.", ids="c{}", view=list, **details):
    """A flow for each step, and one for the answer. `view` makes of the history what the client sends."""
    history = [("user", task)]
    flows = []
    for at, (name, arguments, result) in enumerate(steps):
        id = ids.format(at)
        flows.append(exchange(view(history), Native(name, json.dumps(arguments), id), **details))
        history += [("calls", [(id, name, arguments)]), ("result", id, name, result)]
    return [*flows, exchange(view(history), "Done.", **details)]


def reads(*paths):
    return [("read_file", {"path": path}, f"text of {path}") for path in paths]


@pytest.fixture
def conversations(tmp_path):
    def read(flows):
        ended = turns("--json", saved(tmp_path / "run.mitm", *flows))
        assert ended.exit_code == 0, ended.output
        return [each["turns"] for each in json.loads(ended.stdout)["conversations"]]

    return read


def of_calls(conversation, key):
    return [call[key] for turn in conversation for call in turn["calls"]]


@pytest.mark.parametrize("name", ["run.yaml", "run.mitm"])
def test_a_loop_of_twenty_turns_fits_one_screen(tmp_path, name):
    flows = agent([READ, EDIT] * 10)
    file = saved(tmp_path / name, *flows)
    if name == "run.yaml":
        file.write_text(writing.document(flows))
    lines = turns(file).stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert ("TIME" in lines[0]) == (name == "run.mitm")
    rows = [" ".join(line.split()) for line in lines]
    assert rows[1] == "user: Fix the bug."
    assert rows[3].startswith("2 write_file app.py -> Error: old text not found 1 17")
    assert rows[21].startswith("20 write_file app.py -> Error: old text not found repeat of 2 1 17")
    assert rows[22].startswith('21 "Done."')


@pytest.mark.parametrize("size", [0, 5])
@pytest.mark.parametrize("protocol", WRITE)
def test_each_call_gets_its_result_in_every_protocol(conversations, protocol, size):
    (found,) = conversations(agent([READ, EDIT, READ], protocol=protocol, size=size))
    assert of_calls(found, "arguments") == [READ[1], EDIT[1], READ[1]]
    assert of_calls(found, "result") == [READ[2], EDIT[2], READ[2]]
    assert of_calls(found, "repeats") == [None, None, 1]
    assert [turn["remarks"] for turn in found] == [[]] * 4


def test_results_that_come_in_another_order_find_their_calls(conversations):
    calls = [(each, "read_file", {"path": each}) for each in "ab"]
    history = [("user", "Go."), ("calls", calls), ("result", "b", "", "B"), ("result", "a", "", "A")]
    first = exchange(history[:1], *(Native(name, json.dumps(arguments), id) for id, name, arguments in calls))
    (found,) = conversations([first, exchange(history, "Done.")])
    assert of_calls(found, "result") == ["A", "B"]


def test_a_rerun_is_a_repeat_only_with_the_same_result_or_in_a_cycle(conversations):
    def test(result):
        return "Bash", {"command": "pytest"}, result

    (progress,) = conversations(agent([test("2 failed"), READ, test("1 failed"), EDIT, test("passed")]))
    assert of_calls(progress, "repeats") == [None] * 5
    (cycle,) = conversations(agent([READ, test("in 1 s"), READ, test("in 2 s"), test("in 3 s")]))
    assert of_calls(cycle, "repeats") == [None, None, 1, 2, 2]


@pytest.mark.parametrize("seed", range(12))
def test_interleaved_agents_are_told_apart_though_they_share_tasks_ids_and_calls(conversations, seed):
    chance = random.Random(seed)
    ids = chance.choice(["call_0", "c{}"])
    scripts = [reads(f"own{at}", *chance.choices("ab", k=chance.randrange(4))) for at in range(4)]
    waiting = [agent(script, chance.choice(["Go.", "Look."]), ids) for script in scripts]
    flows = []
    while waiting := [each for each in waiting if each]:
        flows.append(chance.choice(waiting).pop(0))
    assert sorted(of_calls(each, "result") for each in conversations(flows)) == [
        [result for *_, result in script] for script in scripts
    ]


def test_a_sliding_window_stays_one_conversation_and_is_marked(conversations):
    (found,) = conversations(agent(reads(*"abcd"), view=lambda history: history[-4:]))
    assert of_calls(found, "result") == [f"text of {each}" for each in "abcd"]
    assert found[-1]["remarks"] == ["the prompt was cut: the client left out 1 earlier call"]


def test_a_history_that_gives_way_to_its_summary_has_shrunk(conversations):
    summary = "The file was read, and its bug is a minus where a plus belongs. " * 4
    history = [("user", "Fix this: " + "code " * 500), ("model", "Hm."), ("user", "Sum up.")]
    flows = [exchange(history[:1], "Hm."), exchange(history, summary), exchange([("user", f"So far: {summary}")], "Ok")]
    (found,) = conversations(flows)
    assert found[-1]["remarks"] == ["the prompt shrank from 2,520 to 264 characters"]


def test_fewer_tokens_for_a_longer_prompt_are_marked(conversations):
    flows = agent(reads(*"ab"))
    for flow, tokens in zip(flows, [3000, 4000, 2050], strict=True):
        flow.metadata["toolmend"]["attempts"][0]["input_tokens"] = tokens
    assert [turn["remarks"] for turn in conversations(flows)[0]] == [
        [],
        [],
        ["the server may have cut the prompt: it grew, but its tokens fell from 4,000 to 2,050"],
    ]


def test_a_request_that_is_sent_again_gives_no_call_an_older_result(conversations):
    first, second, *_ = agent(reads(*"ab"), ids="call_0")
    (found,) = conversations([first, second, second.copy()])
    assert of_calls(found, "result") == ["text of a", None, None]


def test_a_failed_request_and_its_retry_are_one_conversation(tmp_path):
    failed = exchange([("user", "Go.")], answer=Answer(b'{"error": {"message": "busy"}}', status=503))
    output = turns(saved(tmp_path / "run.mitm", failed, failed.copy(), exchange([("user", "Go.")], "Hi."))).stdout
    assert output.startswith("3 turns with m")
    assert [output.count(each) for each in ("(status 503)", "! provider_error", "! provider_error:")] == [2, 2, 1]


def test_turns_that_the_provider_stores_are_one_conversation(conversations):
    first = exchange([], Native("read_file", '{"path": "a"}', "c1"), protocol="openai-responses", input="Go.")
    stored = {"protocol": "openai-responses", "previous_response_id": json.loads(first.response.content)["id"]}
    flows = [
        first,
        exchange([("result", "c1", "", "A")], "Read.", **stored),
        exchange([("user", "And?")], "No.", **stored),
    ]
    (found,) = conversations(flows)
    assert (of_calls(found, "result"), [turn["user"] for turn in found]) == (["A"], [["Go."], [], ["And?"]])


@pytest.mark.parametrize("columns", [50, 80, 200])
def test_traffic_stays_text_and_within_the_width(tmp_path, columns):
    odd = "\x1b[2J\r\n  9  forged\u202e\x9b" + "漢字" * 90
    flows = agent([(f"a{odd}", {"path": odd}, odd)] * 2, odd, model=odd)
    file = saved(tmp_path / "run.mitm", *flows, exchange([("user", "Say.")], odd))
    for line in turns(file, columns=columns).stdout.split("\n"):
        assert line.isprintable() and not line.startswith("  9")
        assert sum(1 + (unicodedata.east_asian_width(char) == "W") for char in line) <= columns
    assert turns(file, "--turn", 2).stdout.replace("\n", "").isprintable()
    assert turns(file, "--json").stdout.replace("\n", "").isprintable()


def test_a_flow_that_was_saved_without_toolmend_shows_what_happened_and_no_key(tmp_path):
    file = saved(tmp_path / "run.mitm", plain(f"My key is {SECRET}", headers={"authorization": f"Bearer {SECRET}"}))
    outputs = [turns(file, *options, columns=200).stdout for options in ([], ["--json"], ["--turn", 1])]
    assert '"<tool_call>' in outputs[0] and "would mend: hermes" in outputs[0]
    assert all("My key is REDACTED" in each and SECRET not in each for each in outputs)


def test_one_turn_in_full(tmp_path):
    lines = turns(saved(tmp_path / "run.mitm", *agent([READ, EDIT])), "--turn", 2).stdout.splitlines()
    assert lines[2:8] == [
        "# 1 earlier message not shown",
        "call: read_file",
        '  arguments: {"limit": 9, "path": "app.py"}',
        "result: |",
        "  def add(a, b):",
        "      return a-b",
    ]
    assert (lines[-3], lines[-1]) == ("  call: write_file", "result: Error: old text not found")


def test_bad_input_is_named_and_whole_turns_are_still_printed(tmp_path):
    file = saved(tmp_path / "run.mitm", *agent([READ, EDIT]))
    assert "there is no turn 4: the last is 3" in turns(file, "--turn", 4).stderr
    file.write_bytes(file.read_bytes()[:-20])
    ended = turns(file)
    assert (ended.exit_code, "write_file app.py" in ended.stdout, "run.mitm" in ended.stderr) == (2, True, True)
    other = turns(saved(tmp_path / "other.mitm", flow_of("https://a.example/", method="GET")))
    assert (other.exit_code, other.stderr) == (2, "Error: no LLM exchange is recorded there\n")


def damaged(value, chance):
    """With some of its parts replaced by values of other types."""
    if chance.random() < 0.08:
        return chance.choice([None, 1, "", "x", [], {}, [None], [[]], {"type": []}, True])
    if isinstance(value, dict):
        return {key: damaged(each, chance) for key, each in value.items()}
    return [damaged(each, chance) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("protocol", WRITE)
def test_requests_and_replies_of_any_shape_are_shown(tmp_path, protocol):
    chance = random.Random(protocol)
    sound = [
        (each.request.url, each.request.json(), each.response.json()) for each in agent([READ, EDIT], protocol=protocol)
    ]
    flows = [
        flow_of(url, damaged(request, chance), answer=Answer(json.dumps(damaged(response, chance)).encode()))
        for url, request, response in sound * 10
    ]
    read = SavedTurns((saved(tmp_path / "run.mitm", *flows),), MENDER)
    count = sum(map(bool, read.flows.values()))
    assert count > len(flows) / 2 and not read.problems
    assert len([*table(read.conversations, 80)]) > count
    assert all(read.in_full(number + 1) for number in range(count))
