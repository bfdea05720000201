"""The readable form of a recording."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from mitmproxy.addons.save import Save
from mitmproxy.flow import Error

from tests.proxy.test_damage import addon_with, failures, files_limited_to
from tests.support import bedrock
from tests.support.exchanges import MENDER, PATHS, request_for
from tests.support.flow_files import read_flows
from tests.support.recordings import CHAT, SECRET, asking, flow_of, plain, recorded, saved
from tests.support.replies import reply
from tests.support.tools import LS_TEXT
from tests.support.upstream import Answer
from toolmend.cli.main import main
from toolmend.mend.stages import End
from toolmend.proxy.recordings.compare import replay
from toolmend.proxy.recordings.files import FlowFile
from toolmend.proxy.recordings.paths import Format, UnreadableFlows, flow_files
from toolmend.proxy.recordings.readable import bodies, layout, writing, yaml_text, yaml_values
from toolmend.proxy.recordings.recorder import Recorder
from toolmend.proxy.recordings.recording import RecordedAttempt, Recording
from toolmend.wire.transcript import transcribe

FLOWS = [recorded(plain(f"Tromsø {number}")) for number in range(3)]
TEXT = writing.document(FLOWS).encode()
MANUAL = Path(__file__).parents[2] / "docs" / "guides/flows.md"
BY_HAND = re.search(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]

WORDS = ["yes", "null", "1e3", "0o7", "2031-04-05", "<<", "=", "? ", ": ", "- ", " #", "$text", "---", "..."]
PIECES = st.sampled_from([*WORDS, *" \n\n\r\t\"'\\{}[],&*!|>%@`\x00\x85\xa0\u2028\ufeff\ud800é😀a"])
TEXTS = st.lists(PIECES, max_size=6).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS | st.just("tools"), inner, max_size=3),
    max_leaves=8,
)
JSON = st.builds(json.dumps, VALUES, ensure_ascii=st.booleans(), indent=st.sampled_from([None, 1, 2]))
DELTAS = TEXTS.map(lambda text: f'data: {{"delta": {json.dumps(text, ensure_ascii=False)}}}')
STREAMS = st.builds(str.join, st.sampled_from(["\n\n", "\r\n\r\n", "\n"]), st.lists(DELTAS | TEXTS, max_size=6))
BODIES = (JSON | STREAMS | TEXTS).map(lambda text: text.encode(errors="surrogatepass")) | st.binary()


def parsed(data, name="a.yaml"):
    return FlowFile.parse(Path(name), data.encode() if isinstance(data, str) else data)


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def questions(file):
    return [json.loads(flow.request.content)["messages"][0]["content"] for flow in read_flows(file)]


@settings(max_examples=300)
@given(BODIES)
def test_any_body_comes_back_as_it_was(body):
    fields = yaml_text.indented(yaml_text.dump({"reply": bodies.reply_to_fields(body), "end": True}), "  ")
    assert bodies.reply_from_fields(yaml_values.load(fields)["reply"]) == body


def exchange_in(protocol, size):
    if protocol == "bedrock":
        url = f"https://{bedrock.HOST}/model/m/converse{'-stream' * bool(size)}"
        return flow_of(url, bedrock.request(), answer=bedrock.reply([LS_TEXT], size))
    url = f"https://llm.example{PATHS[protocol].format(model='m')}"
    return flow_of(url, request_for(protocol), answer=reply(protocol, ["Tromsø. " + LS_TEXT], size))


@pytest.mark.parametrize("protocol", [*PATHS, "bedrock"])
@pytest.mark.parametrize(("size", "cut"), [(0, 0), (5, 0), (5, 77)])
def test_each_protocol_replays_the_same_whole_streamed_or_broken(protocol, size, cut, tmp_path):
    flow = exchange_in(protocol, size)
    body = flow.response.content[: -cut or None]
    if cut:
        Recording.begin(flow.request.content).with_first(reply=[body[:9], body[9:]], ending=End.BROKEN).save(flow)
    text = writing.document([recorded(flow)])
    (file := tmp_path / "a.yaml").write_bytes(text.encode())
    (again,) = read_flows(file)
    assert (b"".join(Recording.of(again).first.reply), again.response.content) == (body, flow.response.content)
    assert Recording.of(again).first.ending == (End.BROKEN if cut else End.COMPLETE)
    assert [each.differs for each in replay(file, MENDER)] == [()]
    assert run("show", file).stdout == text


def test_deltas_are_joined_and_their_text_can_be_edited():
    text = writing.document([plain(said="It is cold in Oslo today.")])
    (flow,) = parsed(text.replace("- text: It is cold", "- text: It is very, very warm")).flows
    assert transcribe(flow.response.content)[0].text == "It is very, very warm in Oslo today."


@pytest.mark.parametrize("name", ["a.yaml", "a.har"])
def test_later_attempts_and_what_was_learned_are_kept(name, tmp_path):
    flow = recorded(plain())
    later = (
        RecordedAttempt(b'{"a": 1}', [b"data: \xff"], 200, "text/event-stream", End.BROKEN, "cut", "refit"),
        RecordedAttempt(b"{}", [b""], 0, "", cause="again"),
    )
    replace(Recording.of(flow), attempts=(Recording.of(flow).first, *later), learned={"tools": "prompt"}).save(flow)
    with addon_with(saver := Save(), save_stream_file=str(tmp_path / name)):
        saver.response(flow)
    assert Recording.of(read_flows(tmp_path / name)[0]) == Recording.of(flow)


def test_ports_times_and_chunks_leave_no_trace():
    def written(port):
        flow = plain(host=f"127.0.0.1:{port}", headers={"x-request-id": str(port)})
        flow.response.headers["date"] = str(port)
        body = flow.response.content
        Recording.begin(flow.request.content).with_first(reply=[body[: port // 100], body[port // 100 :]]).save(flow)
        failed = flow_of(flow.request.url, asking("Go."))
        failed.error = Error(f"Connect call failed ('127.0.0.1', {port})")
        recorded(failed).metadata["toolmend"]["errors"].append(f"no reply from http://127.0.0.1:{port}/v1")
        return writing.document([recorded(flow), failed])

    assert written(40001) == written(50002)


def test_a_flow_is_written_the_same_after_it_has_been_a_mitm_file(tmp_path):
    assert run("show", saved(tmp_path / "a.mitm", *FLOWS)).stdout_bytes == TEXT


def test_a_models_text_cannot_leave_its_comment():
    said = "a\n- url: /x\r- url: /y\u2028- url: /z\x1b[2J\u202e\x9b\U000e0041"
    text = writing.document([plain(said=said)])
    (flow,) = parsed(text).flows
    assert (transcribe(flow.response.content)[0].text, text.replace("\n", "").isprintable()) == (said, True)


def test_show_redacts_and_names_damage(tmp_path):
    flow = plain(f"My key is {SECRET}", headers={"authorization": f"Bearer {SECRET}"})
    file = saved(tmp_path / "a.mitm", flow, flow)
    file.write_bytes(file.read_bytes()[:-9])
    result = run("show", file)
    assert (result.exit_code, "flow 2 is damaged" in result.stderr) == (2, True)
    assert (SECRET in result.stdout, result.stdout.count("content: My key is REDACTED")) == (False, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_manuals_recording_is_mended_and_updated(encoding, tmp_path):
    (file := tmp_path / "a.yaml").write_text(BY_HAND, encoding, newline="\r\n")
    assert [run("replay", tmp_path, *more).exit_code for more in ([], ["--update"], [])] == [1, 0, 0]
    first, second = read_flows(file)
    calls = [transcribe(each.response.content)[0].calls[0] for each in (first, second)]
    assert [json.loads(each.arguments) for each in calls] == [{"city": "Oslo"}, {"city": "Lima"}]
    assert second.response.headers["content-type"] == "text/event-stream"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("recording: 2", "recording: 3", "a.yaml:1: it was saved by a later release"),
        ("toolmend_recording: 2\n", "", "a.yaml:1: a recording starts with 'toolmend_recording: 2'"),
        ("recording: 2", "recording: 1", "a.yaml:14: 'based_on' needs 'toolmend_recording: 2'"),
        ("recording: 2", "recording: '2'", "a.yaml:1: the version must be 2, with no quotes"),
        ("exchanges:", "exchange:", "a.yaml:2: unknown key 'exchange'; did you mean 'exchanges'?"),
        ("    calls:", "    cals:", "a.yaml:23: unknown key 'cals'; did you mean 'calls'?"),
        ("text: Let me look.", "text: 5", "a.yaml:22: 'text' must be text, but is 5; put quotes around it"),
        ("text: Let me look.", "body: x", "a.yaml:21: a reply has only one of"),
        ("    stream:", "\tstream:", "a.yaml:17: not valid YAML: this line is indented with a tab"),
        ("url: /v1", "url: v1", "a.yaml:3: 'url' must be a path"),
        ("/v1/chat/completions", "/api/chat", "a.yaml:11: give 'body' or 'events'"),
        ("  name: oslo", "  name: oslo\n  method: get", "a.yaml:5: 'method' must be a word in capitals"),
        ("on: oslo", "on: lima", "a.yaml:14: no request above has the name 'lima'"),
        ("  based_on: oslo\n", "", "a.yaml:19: '$same' needs 'based_on'"),
        ("tools: $same", "tools: $same tools", "a.yaml:20: this is no form of '$same'"),
        ("tools: $same", "tools: [$same, $same]", "a.yaml:20: '$same' takes an item twice"),
        ("tools: $same", "tools: *tools", "a.yaml:20: not valid YAML: found undefined alias"),
        ("stream: true", "stream: .nan", "a.yaml:13: this exchange cannot be used"),
        ("text: Let me look.", "text: !!binary AAAA", "a.yaml:13: this exchange cannot be used"),
    ],
)
def test_a_mistake_is_named_by_its_line(old, new, said):
    try:
        fault = parsed(BY_HAND.replace(old, new)).damage
    except UnreadableFlows as error:
        fault = str(error)
    assert fault.startswith(said)


@settings(max_examples=40)
@given(st.integers(TEXT.rindex(b"- recorded") + 1, len(TEXT) - 2))
def test_a_cut_anywhere_is_noticed_and_costs_one_exchange(size):
    found = parsed(TEXT[:size])
    assert (len(found.flows), found.damage.startswith("a.yaml:")) == (2, True)


def test_a_cut_inside_a_character_is_a_cut():
    assert len(parsed(TEXT[: TEXT.rindex("ø".encode()) + 1]).flows) == 2


@pytest.mark.parametrize(("name", "written"), [("a.yaml", Format.READABLE), ("a.har", Format.HAR)])
def test_a_full_disk_and_a_crash_cost_only_their_own_flows(name, written, tmp_path, caplog):
    file = tmp_path / name
    with addon_with(saver := Save(), save_stream_file=str(file)), files_limited_to(60_000):
        for flow in (FLOWS[0], recorded(plain("x" * 70_000)), FLOWS[1], FLOWS[0]):
            saver.response(flow)
            assert not FlowFile.read(file).damage
    assert (len(failures(caplog)), file.stat().st_mode & 0o777) == (1, 0o600)
    renamed = tmp_path / "renamed.mitm"
    renamed.write_bytes(file.read_bytes()[:-100])
    for flow in (FLOWS[2], FLOWS[1]):
        with addon_with(saver := Save(), save_stream_file=f"+{renamed}"):
            saver.response(flow)
    assert (FlowFile.read(renamed).format, questions(renamed)) == (written, [f"Tromsø {each}" for each in "0121"])
    assert b" 0" in (tmp_path / "renamed.mitm.cut").read_bytes()


def test_a_file_written_by_hand_is_appended_to_or_refused(tmp_path):
    exchanges = BY_HAND.removeprefix(layout.head())
    texts = {
        "indented.yaml": layout.head() + yaml_text.indented(exchanges, "  ").rstrip(),
        "upside-down.yaml": f"exchanges:\n{exchanges}toolmend_recording: 2\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    with addon_with(saver := Save(), save_stream_file=f"+{tmp_path / 'indented.yaml'}"):
        saver.response(FLOWS[0])
    with pytest.raises(OSError, match="cannot append to"):
        Recorder(tmp_path / "upside-down.yaml", append=True)
    assert [len(read_flows(tmp_path / name)) for name in texts] == [3, 2]


def test_only_yaml_that_is_a_recording_is_found_in_a_folder(tmp_path):
    (tmp_path / "a.yaml").write_bytes(TEXT)
    (tmp_path / "rules.yaml").write_text("version: 1\n")
    assert flow_files(tmp_path) == [tmp_path / "a.yaml"]
    assert json.loads(run("report", tmp_path, "--json").stdout) == json.loads(
        run("report", saved(tmp_path / "b.mitm", *FLOWS), "--json").stdout
    )


@pytest.mark.parametrize("name", ["a.yaml", "a.mitm"])
def test_explain_takes_a_recording(name, tmp_path):
    flows = [plain(), flow_of(f"https://llm.example{CHAT}", asking("Go."), answer=Answer(b"{}", status=500))]
    file = saved(tmp_path / name, *flows)
    if name == "a.yaml":
        file.write_text(writing.document(flows))
    lines = run("explain", file).stdout.splitlines()
    assert lines[:2] == [
        "exchange 1, llm.example/v1/chat/completions, by the rules of generic:",
        "  1:1 hermes: lifted",
    ]
    assert '      -> Bash {"command":"ls"}' in lines
    assert [line[:10] for line in lines if line[0] != " "] == ["exchange 1", "exchange 2"]
