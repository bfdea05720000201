import json
import logging
import os
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import httpx
import pytest
from click.testing import CliRunner
from mitmproxy.io import tnetstring
from mitmproxy.test import tflow
from prometheus_client.parser import text_string_to_metric_families

from tests.conftest import ADDON
from tests.support.exchanges import PATHS, request_for
from tests.support.replies import Native, reply
from tests.support.reports import report_of
from tests.support.tools import READ_TEXT
from toolmend import jsonio
from toolmend.cli.main import main
from toolmend.proxy.reporting.publisher import MOST_MODELS, Publisher, published
from toolmend.report import Kind, Report
from toolmend.tally import Tally

WRONG = Native("read_file", "{}")


@pytest.fixture(autouse=True)
def fresh_counts(monkeypatch):
    monkeypatch.setattr("toolmend.proxy.reporting.publisher._tally", Tally(MOST_MODELS))


def publish(*reports, flow=None, keeping=True, file=None):
    flow, publisher = flow or tflow.tflow(), Publisher()
    for report in reports:
        publisher.publish(flow, report, SimpleNamespace(observing=False, report_file=file), keeping=keeping)
    return flow


def samples(page):
    return [sample for family in text_string_to_metric_families(page) for sample in family.samples]


def test_marks_and_comments():
    notices = [(flow.marked, flow.comment) for flow in map(publish, map(report_of, ["Hi.", READ_TEXT, WRONG]))]
    assert notices[:2] == [("", ""), (":wrench:", "toolmend mended: hermes")]
    assert notices[2] == (":warning:", f"toolmend found an error: {report_of(WRONG).errors[0]}")
    assert not publish(report_of(READ_TEXT), keeping=False).marked


def test_a_comment_stays_on_one_printable_line():
    assert publish(Report(errors=["a\n\x1b[2J", "b"])).comment == r"toolmend found 2 errors, first: a\n\x1b[2J"


def test_a_users_own_mark_and_comment_stay():
    flow = tflow.tflow()
    flow.marked, flow.comment = ":wrench:", "mine"
    publish(report_of(WRONG), flow=flow)
    assert (flow.marked, flow.comment) == (":wrench:", "mine")


def test_a_replay_renews_our_notice_but_not_one_that_was_edited():
    flow = publish(report_of(READ_TEXT))
    flow.comment += ", see ticket"
    publish(report_of("Hi."), flow=flow)
    assert (flow.marked, flow.comment) == ("", "toolmend mended: hermes, see ticket")


def test_a_sign_in_that_is_published_twice_is_one_exchange(tmp_path):
    asking, answered = Report("p", "oauth"), Report("p", "oauth", errors=["refused"])
    asking.repaired("oauth", "scope", "added x")
    flow = publish(asking, answered, file=tmp_path / "r")
    assert flow.comment == "toolmend mended: oauth; found an error: refused"
    assert (flow.metadata["toolmend"]["valid"], len(flow.metadata["toolmend"]["repairs"])) == (False, 1)
    from_file = Tally()
    for line in (tmp_path / "r").read_text().splitlines():
        from_file.add(json.loads(line))
    total = published().total()
    assert (total.exchanges, total.mended, total.failed, total.repairs) == (1, 1, 1, 1)
    assert from_file.total() == total


def test_any_report_can_be_saved_with_its_flow_and_shares_nothing_with_it():
    report = Report("p", "x", ["\ud800"], model="\udfff")
    report.repaired("r", "reply", "s", {"\ud800": (jsonio.Number("1e999"),)})
    report.detail("json_parsing", preview="\ud800")
    plain = report.to_json()
    assert tnetstring.loads(tnetstring.dumps(plain)) == plain
    report.warn("later")
    report.detail("schema_validation", place="later")
    assert "later" not in json.dumps(plain)


def test_a_rotated_report_file_is_private_again(tmp_path):
    publish(report_of("Hi."), file=tmp_path / "new")
    assert (tmp_path / "new").stat().st_mode & 0o777 == 0o600


def test_lines_are_built_only_for_a_handler_that_takes_them(monkeypatch):
    records = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = records.append
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    monkeypatch.setattr(logging.getLogger("toolmend"), "handlers", [handler])
    publish(report_of(WRONG))
    assert len(records) == 1
    monkeypatch.setattr(Report, "lines", lambda report: pytest.fail("nobody reads them"))
    publish(report_of(READ_TEXT))


def test_labels_are_bounded_and_stay_text():
    odd = 'a"} 1\nfake{x="\\\ud800'
    for model in (odd, *map(str, range(3 * MOST_MODELS))):
        report = Report("generic", "openai-chat", model=model)
        report.error(f"tool_{len(model)} at $.{model[:1]}: no", Kind.SCHEMA, "reply")
        publish(report)
    found = samples(Publisher().metrics().text)
    assert all(each.name.startswith("toolmend_") for each in found)
    assert len({each.labels["model"] for each in found}) == MOST_MODELS + 1
    assert {each.labels["kind"] for each in found if "kind" in each.labels} == {"schema"}
    assert sum(each.value for each in found if each.name == "toolmend_exchanges_total") == 3 * MOST_MODELS + 1


def test_prometheus_is_not_imported_until_it_is_asked_for():
    program = "import sys, toolmend.proxy.addon; sys.exit('prometheus_client' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_metrics_match_the_command_and_outlive_a_reload(start_proxy, upstream, tmp_path):
    script = shutil.copy(ADDON, tmp_path / "reloaded.py")
    proxy = start_proxy("--set", f"toolmend_report={tmp_path / 'r'}", regular=True, script=str(script))

    def ask(part):
        upstream.answer = reply("openai-chat", [part], 4)
        httpx.post(upstream.url + PATHS["openai-chat"], json=request_for("openai-chat"), proxy=proxy.url, timeout=60)

    ask(READ_TEXT)
    script.write_text(script.read_text() + "\nprint('loaded again', flush=True)\n")
    deadline = time.monotonic() + 60
    while "loaded again" not in proxy.log and time.monotonic() < deadline:
        os.utime(script)
        time.sleep(1.5)
    assert "loaded again" in proxy.log
    ask(WRONG)
    ask(Native("read_file", '{"path": "a"}'))

    page = httpx.get(proxy.url + "/metrics", timeout=60)
    assert page.headers["content-type"].startswith("text/plain; version=0.0.4")
    served = {each.name.removeprefix("toolmend_").removesuffix("_total"): each for each in samples(page.text)}
    (row,) = json.loads(CliRunner().invoke(main, ["report", "--json", str(tmp_path / "r")]).stdout)["models"]
    assert (row["exchanges"], row["calls"], row["calls_valid_before"], row["calls_valid_after"]) == (3, 3, 1, 2)
    served = {
        name: each for name, each in served.items() if not name.startswith(("responses", "upstream", "tokens", "added"))
    }
    del served["failures"]
    failures = {each.labels["kind"]: each.value for each in samples(page.text) if "kind" in each.labels}
    assert failures == row["failures"] == {"schema": 1, "asked_again": 1}
    assert {name: each.value for name, each in served.items()} == {name: row[name] for name in served}
    assert served["repairs"].labels == {"provider": "generic", "model": "m", "rule": "hermes"}
