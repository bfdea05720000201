"""A disk that fills up, and the files that a crash leaves behind."""

import json
import logging
import resource
import stat
from contextlib import contextmanager
from io import BytesIO

import httpx
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.addons.save import Save
from mitmproxy.addons.savehar import SaveHar
from mitmproxy.addons.termlog import TermLogHandler
from mitmproxy.io import read_flows_from_paths
from mitmproxy.test import taddons

from tests.support.recordings import CHAT, asking, dumped, plain, recorded
from toolmend.cli.main import main
from toolmend.proxy.addon import Toolmend
from toolmend.proxy.compat.misc import is_legacy_log_handler
from toolmend.proxy.recordings import har, mitm
from toolmend.proxy.recordings.files import FlowFile
from toolmend.report import Report

FLOWS = [recorded(plain(str(number))) for number in range(3)]
PIECES = [dumped(flow) for flow in FLOWS]
HAR = json.dumps({"log": {"entries": [har.entry_for(flow, set()) for flow in FLOWS]}}, indent=4).encode()
CUT = {"a.mitm": b"".join(PIECES)[:-100], "a.har": HAR[:-100]}


@contextmanager
def addon_with(saver, **options):
    with taddons.context(Proxyserver(), addon := Toolmend(), saver) as context:
        context.configure(addon, toolmend_mode="mend")
        context.options.update(**options)
        try:
            yield addon
            context.options.update(**dict.fromkeys(options.keys() & {"save_stream_file"}))  # It closes the file.
        finally:  # mitmproxy would leave its handler behind, on a closed event loop.
            logging.root.handlers = [each for each in logging.root.handlers if not is_legacy_log_handler(each)]


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def failures(caplog):
    return [message for message in caplog.messages if "cannot write to" in message]


def ids(flows):
    return [flow.id for flow in flows]


@pytest.mark.parametrize("mode", ["", "+"])
def test_a_flow_that_does_not_fit_is_left_out_and_later_ones_are_saved(mode, tmp_path, caplog):
    file, large = tmp_path / "a.mitm", plain("x" * 200_000)
    with addon_with(saver := Save(), save_stream_file=f"{mode}{file}"), files_limited_to(100_000):
        for flow in (FLOWS[0], large, large, FLOWS[1]):
            saver.response(flow)
        saver.request(large)
        saver.done()
    assert ids(read_flows_from_paths([file])) == ids(FLOWS[:2])
    assert len(failures(caplog)) == 1


def test_a_file_of_a_new_period_that_cannot_be_opened_is_tried_again(tmp_path, caplog):
    folder = tmp_path / "flows"
    with addon_with(saver := Save(), save_stream_file=f"{folder}/%f.mitm"):
        folder.rename(tmp_path / "old")
        folder.touch()
        saver.response(FLOWS[0])
        saver.response(FLOWS[1])
        folder.unlink()
        saver.response(FLOWS[2])
        saver.done()
    assert ids(read_flows_from_paths(folder.iterdir())) == ids(FLOWS[2:])
    assert len(failures(caplog)) == 1


def test_a_har_file_that_does_not_fit_keeps_its_first_flows(tmp_path, caplog):
    file = tmp_path / "a.har"
    with addon_with(saver := SaveHar(), hardump=str(file)), files_limited_to(100_000):
        saver.response(FLOWS[0])
        saver.response(plain("x" * 200_000))
        saver.done()
    assert (len(FlowFile.read(file).flows), len(failures(caplog))) == (1, 1)


def test_reports_are_whole_lines_after_a_cut_one_and_on_a_full_disk(tmp_path, caplog):
    (file := tmp_path / "a.jsonl").write_text('{"cut')
    with addon_with(Save(), toolmend_report=str(file)) as addon, files_limited_to(100_000):
        for provider in ("first", "x" * 200_000, "x" * 200_000, "last"):
            addon.publish(plain(), Report(provider, "openai-chat"))
    cut, *lines = file.read_text().splitlines()
    assert (cut, [json.loads(line)["provider"] for line in lines]) == ('{"cut', ["first", "last"])
    assert len(failures(caplog)) == 1


@pytest.mark.parametrize(("error", "exits"), [(OSError(28, "full"), False), (BrokenPipeError(), True)])
def test_only_a_closed_pipe_for_a_log_ends_the_proxy(error, exits):
    class Output:
        def isatty(self):
            return False

        def write(self, text):
            raise error

    with addon_with(Save()):
        try:
            TermLogHandler(Output()).emit(logging.makeLogRecord({"msg": "line", "levelno": logging.INFO}))
            exited = False
        except SystemExit:
            exited = True
    assert exited == exits


def test_the_flows_around_a_cut_one_are_found_wherever_it_was_cut():
    first, middle, last = PIECES
    for length in range(1, len(middle)):
        cut = middle[:length]
        assert list(mitm.saved_flows(first + cut)) == [first, cut]
        assert list(mitm.saved_flows(first + cut + last)) == [first, cut, last]
        assert mitm.cut_last_flow(BytesIO(first + cut)) == cut
        assert mitm.cut_last_flow(BytesIO(first + cut + last)) == b""


@given(st.integers(1, len(HAR) - 1))
def test_a_cut_har_file_gives_only_whole_entries(length):
    entries = list(har.whole_entries(HAR[:length]))
    assert entries == json.loads(HAR)["log"]["entries"][: len(entries)]


@pytest.mark.parametrize("name", CUT)
def test_replay_and_report_give_the_whole_flows_and_name_the_damage(name, tmp_path):
    (file := tmp_path / name).write_bytes(CUT[name])
    replayed = CliRunner().invoke(main, ["replay", str(file), "--update"])
    assert (replayed.exit_code, replayed.stdout.count(": same"), file.read_bytes()) == (2, 2, CUT[name])
    reported = CliRunner().invoke(main, ["report", str(file), "--json"])
    assert (reported.exit_code, json.loads(reported.stdout)["total"]["exchanges"]) == (2, 2)
    assert all(result.stderr.startswith(f"Error: {file}: ") for result in (replayed, reported))


def test_appending_sets_the_cut_flow_aside(tmp_path, caplog):
    (file := tmp_path / "a.mitm").write_bytes(CUT["a.mitm"])
    with addon_with(saver := Save(), save_stream_file=f"+{file}"):
        saver.response(FLOWS[2])
        saver.done()
    aside = tmp_path / "a.mitm.cut"
    assert ids(read_flows_from_paths([file])) == ids(FLOWS)
    assert (aside.read_bytes(), stat.S_IMODE(aside.stat().st_mode)) == (PIECES[2][:-100], 0o600)
    assert "its last flow was cut off" in caplog.text


def test_the_whole_flows_are_served(start_proxy, tmp_path):
    (file := tmp_path / "a.mitm").write_bytes(CUT["a.mitm"])
    proxy = start_proxy("--set", f"toolmend_replay={file}", regular=True)
    with httpx.Client(proxy=proxy.url, verify=False) as client:
        statuses = [client.post(f"https://llm.example{CHAT}", content=json.dumps(asking(text))) for text in "012"]
    assert [each.status_code for each in statuses] == [200, 200, 404]
    assert f"{file}: flow 3 is damaged or cut off" in proxy.log
