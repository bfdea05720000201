"""A YAML recording holds only what each turn adds, and still gives every request back."""

import json
import re
import threading
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.proxy.test_damage import files_limited_to
from tests.proxy.test_readable import BY_HAND, TEXTS, VALUES, parsed, run
from tests.proxy.test_recorder import record
from tests.support.exchanges import request_for
from tests.support.flow_files import read_flows
from tests.support.recordings import CHAT, SECRET, flow_of, recorded, saved
from tests.support.replies import reply
from tests.support.tools import LS_TEXT
from toolmend.proxy.recordings.readable import repeats, writing, yaml_text, yaml_values
from toolmend.proxy.recordings.recorder import Recorder
from toolmend.proxy.recordings.recording import RecordedAttempt, Recording

GEMMA = "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions"


def message(name, number):
    return {"role": ("user", "assistant")[number % 2], "content": f"<{name}{number}>" + " and so on" * 20}


def turns(name="a", count=6):
    return [[message(name, number) for number in range(2 * turn + 1)] for turn in range(count)]


def asked(messages, url=f"https://llm.example{CHAT}", headers=(), spell=json.dumps, **more):
    body = spell(request_for("openai-chat") | {"messages": messages} | more).encode()
    return recorded(flow_of(url, body, headers, reply("openai-chat", [LS_TEXT], 0)))


def requests_of(flows):
    return [([each.request for each in Recording.of(flow).attempts], flow.request.content) for flow in flows]


def written(flows):
    """The text, once it is known to give the same requests and reports as a text that has them in full."""
    text = writing.document(flows)
    found, whole = parsed(text), parsed(writing.document(flows, version=1))
    assert (found.damage, requests_of(found.flows)) == ("", requests_of(flows))
    assert [each.metadata for each in found.flows] == [each.metadata for each in whole.flows]
    return text


def most_copies(text):
    tags = re.findall(r"<[a-z]\d+>", text)
    return max(map(tags.count, tags))


def cached(messages):
    return [*messages[:-1], messages[-1] | {"cache_control": {"type": "ephemeral"}}]


HISTORIES = {
    "growing": turns(),
    "interleaved": [each for group in zip(turns("a"), turns("b"), turns("c"), strict=True) for each in group],
    "sent twice": [each for each in turns() for _ in range(2)],
    "branching": [*turns(), *([*turns()[2], message(name, 5)] for name in "bc")],
    "a window that slides": [[each[0], *each[1:][-4:]] for each in turns()],
    "compacted": [*turns(), [message("a", 0), message("b", 1), *turns()[-1][-3:]]],
    "old results cleared": [[{"role": "user", "content": "gone"} for _ in each[:-3]] + each[-3:] for each in turns()],
    "a cache mark that moves": [*map(cached, turns())],
    "one prompt that grows": [[{"role": "user", "content": "." * 1000 + json.dumps(each)}] for each in turns()],
}


@pytest.mark.parametrize("name", HISTORIES)
def test_a_message_is_written_once(name):
    text = written([*map(asked, HISTORIES[name])])
    assert (most_copies(text), text.count("name: get_time")) == (1, 1)


def test_json_in_a_layout_that_is_kept_as_text_is_written_once():
    assert most_copies(written([asked(each, spell=lambda body: json.dumps(body, indent=3)) for each in turns()])) == 1


def test_what_is_sent_on_is_based_on_what_was_sent_before():
    flows = [asked(each, GEMMA, model="gemma-3-27b-it") for each in turns()]
    for flow in flows:
        recording = Recording.of(flow)
        again = RecordedAttempt(
            flow.request.content.replace(b"{", b'{"seed":1,', 1), [b"{}"], 200, "application/json", cause="again"
        )
        replace(recording, attempts=(recording.first, again)).save(flow)
    text = written(flows)
    assert (most_copies(text), text.count("You can call these tools")) == (2, 2)


def test_requests_that_share_only_their_tools_can_be_deleted_alone():
    head, *exchanges = written([asked([message(name, 0)]) for name in "abcd"]).split("\n- ")
    del exchanges[1:3]
    found = parsed("\n- ".join([head, *exchanges]))
    assert (found.damage, requests_of(found.flows)) == ("", requests_of([asked([message(each, 0)]) for each in "ad"]))


def test_a_deleted_turn_is_named_and_can_be_deleted_from_the_whole_form(tmp_path):
    flows = [*map(asked, HISTORIES["interleaved"][:9])]
    (file := tmp_path / "a.yaml").write_text(written(flows))

    def without_the_first(text):
        head, _, *others = text.split("\n- ")
        return parsed("\n- ".join([head, *others]))

    with pytest.raises(Exception, match=r"a.yaml:\d+: no request above has the name .*show --whole.*7 more"):
        without_the_first(file.read_text())
    assert requests_of(without_the_first(run("show", "--whole", file).stdout).flows) == requests_of(flows[1:])


def test_an_edit_reaches_the_later_turns_or_is_refused():
    added = "    messages:\n    - {role: system, content: Be brief.}\n"
    text = written([*map(asked, turns())]).replace("<a0>", "Hello").replace("    messages:\n", added, 1)
    last = json.loads(parsed(text).flows[-1].request.content)["messages"]
    assert ([each["content"][:9] for each in last[:2]], last[2:]) == (["Be brief.", "Hello and"], turns()[-1][1:])
    text = written([*map(asked, [turns()[2], turns()[2][2:]])]).replace("    messages:\n", added, 1)
    assert "'$same items 3-5 of 5' does not fit the request that 'based_on' names, which has 6" in parsed(text).damage


def test_a_mistake_in_a_reply_costs_no_later_turn():
    found = parsed(written([*map(asked, turns())]).replace("status: 200", "state: 200", 1))
    assert (len(found.flows), "unknown key 'state'" in found.damage) == (5, True)


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_keeps_its_version_when_it_is_appended_to_after_a_cut_or_updated(version, tmp_path):
    flows = [*map(asked, turns())]
    (file := tmp_path / "a.yaml").write_text(writing.document(flows[:4], version)[:-500])
    record(file, *flows[3:], append=True)
    assert requests_of(read_flows(file)) == requests_of(flows)
    assert "updated" in run("replay", file, "--update", "--provider", "passthrough").stdout
    assert requests_of(read_flows(file)) == requests_of(flows)
    assert most_copies(file.read_text()) == {1: 6, 2: 1}[version]


def test_a_large_flow_is_written_by_a_thread_and_keeps_its_place(tmp_path, monkeypatch):
    flows = [asked(each) for each in (turns()[0], [message("b", 0)] * 1000, *turns(count=20))]
    dump, is_free = yaml_text.dump, threading.Event()
    recorder = Recorder(file := tmp_path / "a.yaml", append=False)
    recorder.add(flows[0])
    monkeypatch.setattr(yaml_text, "dump", lambda fields: is_free.wait(5) and dump(fields))
    for flow in flows[1:3]:
        recorder.add(flow)
    assert len(read_flows(file)) == 1
    is_free.set()
    for flow in flows[3:]:
        recorder.add(flow)
    recorder.close()
    assert requests_of(read_flows(file)) == requests_of(flows)


def test_no_exchange_is_based_on_one_that_a_full_disk_refused(tmp_path):
    long = [message("b", number) for number in range(400)]
    flows = [asked(each) for each in (turns()[0], long, [*long[:3], message("c", 1)])]
    with files_limited_to(30_000):
        record(file := tmp_path / "a.yaml", *flows)
    assert requests_of(read_flows(file)) == requests_of(flows[::2])


def test_a_comment_stays_with_its_message_when_an_update_shortens_the_request(tmp_path):
    whole = writing.document([*map(asked, turns(count=3))], version=1).replace("recording: 1", "recording: 2")
    (file := tmp_path / "a.yaml").write_text(re.sub("(<a3>.*)", r"\1  # Wrong.", whole))
    run("replay", file, "--update", "--provider", "passthrough")
    assert re.search(r"- \$same\n.*\n.*<a3>.*  # Wrong.\n", file.read_text())


def test_no_mark_brings_a_credential_back(tmp_path):
    histories = [[{"role": "user", "content": SECRET + " is it" * 300}, *each] for each in turns(count=3)]
    file = saved(tmp_path / "a.mitm", *(asked(each, headers={"x-api-key": SECRET}) for each in histories))
    shown = run("show", file).stdout
    assert SECRET not in shown
    assert [each.request.content.count(b"REDACTED is it") for each in parsed(shown).flows] == [1, 1, 1]


def test_anchors_reach_across_exchanges():
    aliased = BY_HAND.replace("    tools:\n", "    tools: &tools\n").replace("tools: $same", "tools: *tools")
    assert requests_of(parsed(aliased).flows) == requests_of(parsed(BY_HAND).flows)


PARTS = st.sampled_from([1, 1.0, True, "$same", "$$same", "$same items 1-1 of 1", "a" * 130, "b" * 1100, "b" * 1200])
ALIKE = st.recursive(
    PARTS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("ab"), inner), max_leaves=12
)


@settings(max_examples=150)
@given(st.lists(ALIKE, min_size=1, max_size=4), st.data())
def test_any_value_comes_back_from_any_base(parts, data):
    value, earlier = (data.draw(st.lists(st.sampled_from(parts), max_size=6)) for _ in range(2))
    assert json.dumps(repeats.expanded(repeats.shortened(value, earlier), earlier)) == json.dumps(value)


@settings(max_examples=100)
@given(st.dictionaries(TEXTS | TEXTS.map(lambda text: text * 400), VALUES, min_size=1, max_size=2))
def test_the_librarys_own_loader_reads_the_same(fields):
    text = yaml_text.dump(fields)
    with_an_anchor = yaml_values.load(f"anchor: &a 1\nalias: *a\n{text}")
    assert json.dumps(with_an_anchor) == json.dumps({"anchor": 1, "alias": 1} | fields)
    assert json.dumps(yaml_values.load(text)) == json.dumps(fields)
