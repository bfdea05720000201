import json
import os
import stat
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from mitmproxy.addons.savehar import SaveHar
from mitmproxy.flow import Error
from mitmproxy.test import tflow

from tests.support.commands import toolmend
from tests.support.exchanges import MENDER
from tests.support.flow_files import read_flows
from tests.support.recordings import CHAT, SECRET, asking, dumped, flow_of, plain, recorded, reread, saved
from tests.support.upstream import Answer
from toolmend import Mender
from toolmend.cli.main import main
from toolmend.mend.stages import End
from toolmend.proxy.recordings.compare import Replayed, describe, replay
from toolmend.proxy.recordings.files import FlowFile
from toolmend.proxy.recordings.paths import UnreadableFlows
from toolmend.proxy.recordings.recording import RECORDING_KEY, VERSION, Recording
from toolmend.wire.transcript import transcribe

RELEASED = Path(__file__).with_name("released") / "anthropic-history-and-qwen-xml.mitm"
OF_THE_FIRST_RELEASE = [each for each in sorted(RELEASED.parent.iterdir()) if each.stem != "three-turns"]
ENTRY = SaveHar().make_har([plain()])["log"]["entries"][0]


def run(*arguments):
    result = CliRunner().invoke(main, ["replay", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, result.output


def with_recording(**fields):
    flow = recorded(plain())
    flow.metadata[RECORDING_KEY].update(fields)
    return dumped(flow)


def test_the_first_format_opens_whole_and_is_migrated_by_an_update(tmp_path):
    (flow,) = read_flows(RELEASED)
    stored = flow.metadata[RECORDING_KEY]
    assert stored["version"] == 1
    assert Recording.of(flow) == Recording.begin(stored["request"]).with_first(reply=stored["reply"])
    assert replay(RELEASED, MENDER) == [Replayed("llm.example/v1/messages", (), 2)]

    file = saved(tmp_path / "old.mitm", flow)
    replay(file, Mender(provider="passthrough"), update=True)
    migrated = read_flows(file)[0].metadata[RECORDING_KEY]
    assert [migrated[key] for key in stored] == [VERSION if key == "version" else stored[key] for key in stored]


@pytest.mark.parametrize("file", OF_THE_FIRST_RELEASE, ids=lambda file: file.stem)
def test_a_recording_of_the_first_release_gives_the_client_what_it_did(file):
    (flow,) = read_flows(file)
    assert flow.metadata[RECORDING_KEY]["version"] == 1
    before = transcribe(flow.response.content)
    assert transcribe(recorded(flow, MENDER.anew()).response.content) == before != []


def test_mitmdump_reads_them_and_saves_them_in_todays_format(tmp_path):
    old = [flow for file in OF_THE_FIRST_RELEASE for flow in read_flows(file)]
    new = read_flows(reread(tmp_path, "-r", saved(tmp_path / "old.mitm", *old)))
    for before, after in zip(old, new, strict=True):
        assert transcribe(after.response.content) == transcribe(before.response.content)
        was, now = Recording.of(before).first, Recording.of(after).first
        assert (after.metadata[RECORDING_KEY]["version"], now.request, now.reply) == (VERSION, was.request, was.reply)


def test_a_stream_that_broke_in_the_first_format_is_not_given_an_end():
    flow = plain()
    flow.error, flow.metadata[RECORDING_KEY] = Error("reset"), {"version": 1, "request": b"", "reply": [b""]}
    assert Recording.of(flow).first.ending is End.ABANDONED


def test_a_change_is_shown_and_can_be_accepted(tmp_path):
    file = saved(tmp_path / "a.mitm", *read_flows(RELEASED))
    assert run(tmp_path)[0] == 0
    code, output = run(tmp_path, "--provider", "passthrough")
    lines = [line.strip() for line in output.splitlines()]
    assert (code, lines[0]) == (1, f"{file}: llm.example/v1/messages: request and reply changed (0 repairs)")
    assert lines[1:8] == [
        "what the provider gets (- saved, + now):",
        "@ $.messages[2].content[0].tool_use_id",
        '- "a"',
        '+ "b"',
        "what the client gets (- saved, + now):",
        '- call: read_file {"path":"00501.txt","limit":40}',
        "+ text: <tool_call>",
    ]
    codes = [run(tmp_path, *more)[0] for more in (["--provider", "passthrough", "--update"], [], ["--update"], [])]
    assert codes == [0, 1, 0, 0]


def test_the_command_in_a_process_of_its_own(tmp_path):
    file = saved(tmp_path / "a.mitm", plain())
    (tmp_path / "cut.mitm").write_bytes(file.read_bytes()[:300])
    (tmp_path / "later.mitm").write_bytes(with_recording(version=VERSION + 1))
    changed, updated = toolmend("replay", file), toolmend("replay", tmp_path, "--update")
    assert (changed.returncode, '+ call: Bash {"command":"ls"}' in changed.stdout) == (1, True)
    assert (updated.returncode, updated.stdout.splitlines()[0]) == (
        2,
        f"{file}: llm.example{CHAT}: reply updated (1 repair)",
    )
    assert [line.split(": ")[1] for line in updated.stderr.splitlines()] == [
        f"{tmp_path}/cut.mitm",
        f"{tmp_path}/later.mitm",
    ]
    assert run(file)[0] == 0


def test_an_update_keeps_other_flows_and_leaves_one_private_file_without_keys(tmp_path):
    others = [tflow.ttcpflow(), flow_of("https://site.example/", answer=Answer(b"page"), method="GET")]
    file = saved(tmp_path / "a.mitm", plain(headers={"x-api-key": SECRET}), *others)
    (link := tmp_path / "link").symlink_to(file)
    assert [run(link)[0], run(link, "--update")[0], run(link)[0]] == [1, 0, 0]
    assert SECRET.encode() not in file.read_bytes()
    assert dumped(*FlowFile.read(file).flows[1:]) == dumped(*others)
    assert "hermes" in read_flows(file)[0].comment
    assert (stat.S_IMODE(file.stat().st_mode), sorted(tmp_path.iterdir())) == (0o600, [file, link])


def test_an_update_that_fails_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    def fsync(descriptor):
        raise OSError(28, "No space left on device")

    file = saved(tmp_path / "a.mitm", plain())
    before = file.read_bytes()
    monkeypatch.setattr(os, "fsync", fsync)
    assert run(file, "--update") == (2, f"Error: {file}: cannot be updated: No space left on device\n")
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (before, [file])


def test_a_browsers_har_keeps_its_accents_and_stays_a_har(tmp_path):
    events = plain(said='<tool_call>{"name": "Bash", "arguments": {"command": "cat é"}}</tool_call>')
    failed = flow_of(f"https://llm.example{CHAT}", asking("Again."), {"x-api-key": SECRET})
    archive = SaveHar().make_har([events, failed])
    content = archive["log"]["entries"][0]["response"]["content"]
    content["text"] = content["text"].replace("\\u00e9", "é")
    archive["log"]["comment"] = "kept"
    (file := tmp_path / "a.har").write_text(json.dumps(archive))
    assert [run(tmp_path)[0], run(tmp_path, "--update")[0], run(tmp_path)[0]] == [1, 0, 0]
    mended, unanswered = read_flows(file)
    assert r"{\"command\":\"cat é\"}" in mended.response.content.decode()
    assert "é".encode() in b"".join(Recording.of(mended).first.reply)
    assert (unanswered.response, bool(unanswered.error)) == (None, True)
    assert (json.loads(file.read_text())["log"]["comment"], SECRET in file.read_text()) == ("kept", False)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "holds no flows"),
        (SECRET.encode(), "flow 1 is damaged"),
        (dumped(plain())[:-9], "flow 1 is damaged or cut off"),
        (b'{"log": ', "cannot be read as HAR"),
        (b'{"log": {"entries": [{}]}}', "flow 1 is damaged"),
        (dumped(plain()).replace(b"7:version;2:2", b"7:version;2:9"), "a later release of mitmproxy"),
        (with_recording(version=VERSION + 1), "a later release of toolmend"),
        (
            json.dumps({"log": {"entries": [ENTRY | {"_toolmend": {RECORDING_KEY: {"version": 99}}}]}}).encode(),
            "format 99",
        ),
        (with_recording(reply=["text"]), "toolmend_recording is damaged"),
        (dumped(flow_of("https://site.example/")), "holds no LLM exchange"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_and_the_others_are_replayed(data, cause, tmp_path):
    (bad := tmp_path / "a.mitm").write_bytes(data)
    good = saved(tmp_path / "b.mitm", recorded(plain()))
    code, output = run(tmp_path, "--update")
    first, second = output.splitlines()
    assert (code, first.startswith(f"Error: {bad}: "), cause in first, SECRET in first) == (2, True, True, False)
    assert (second.startswith(f"{good}: "), bad.read_bytes()) == (True, data)


def test_a_folder_without_flows_is_named(tmp_path):
    assert run(tmp_path) == (
        2,
        f"Error: {tmp_path}: holds no file of flows (.mitm, .flow, .flows, .har, .yaml, .yml)\n",
    )


@given(st.data())
def test_damage_anywhere_is_read_or_refused_by_name(tmp_path, data):
    damaged = bytearray(RELEASED.read_bytes())
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.sampled_from(b"0:9,;]}~#\xff"))
    (file := tmp_path / "a.mitm").write_bytes(damaged)
    try:
        assert len(replay(file, MENDER)) == 1
    except UnreadableFlows as error:
        assert str(error).startswith(str(file))


def test_a_flow_names_the_provider_that_an_option_chose(tmp_path):
    file = saved(tmp_path / "a.mitm", recorded(plain(), Mender(provider="passthrough")))
    assert [run(file)[0], run(file, "--provider", "generic")[0]] == [0, 1]


def test_a_file_has_its_own_rules_in_a_folder_beside_it(tmp_path):
    (rules := tmp_path / "elsewhere").mkdir()
    (rules / "mine.yaml").write_text("version: 1\nextends: passthrough\n")
    file = saved(tmp_path / "a.mitm", recorded(plain(), Mender(rules, "mine")))
    code, output = run(file)
    assert (code, "the rules of 'mine', which are not loaded" in output) == (1, True)
    rules.rename(tmp_path / "a.rules")
    assert run(file)[0] == 0


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        (b'{"a": [1, 2]}', b'{"a": [0, 1, 2]}', ["@ $.a[0]", "+ 0"]),
        (b'{"a": 1}', b'{"a":1}', ['- {"a": 1}', '+ {"a":1}']),
        (b"a\n\x1b[2J\n", b"a\n\xff\n", [r"- \x1b[2J\n", r"+ \xff\n"]),
        (b"x" * 900 + b"a", b"x" * 900 + b"b", [f"- ...{'x' * 40}a", f"+ ...{'x' * 40}b"]),
        (b"", b"a\n" * 999, [r"+ a\n"] * 60 + ["... and more"]),
    ],
    ids=["inserted", "spacing", "bytes", "long line", "many lines"],
)
def test_differences_are_short_and_printable(before, after, lines):
    assert describe(before, after) == lines


@given(st.binary(max_size=30), st.binary(max_size=30))
def test_every_difference_is_shown(before, after):
    assert bool(describe(before, after)) == (before != after)
