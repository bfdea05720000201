"""The harness runs and notices wrong answers. No figure is judged here."""

import json
import shutil
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from bench import page
from bench.__main__ import SECTIONS, THROUGH_PROXIES, main, run
from bench.agent_traffic import PROTOCOLS
from bench.results import Findings, Row, Size, at_most, worst_of_each_kind
from bench.traffic import CALL, LARGE, SMALL, WrongAnswer
from tests.support.exchanges import MENDER


def whole(**message):
    return json.dumps({"choices": [{"message": message}]}).encode()


@pytest.mark.slow
def test_each_section_runs_through_real_proxies_and_fills_its_place(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("bench.upstream.time", SimpleNamespace(sleep=lambda seconds: None))  # The model does not pace.
    file = shutil.copy(page.PAGE, tmp_path / "figures.md")
    tiny = Size(rounds=1, requests=3, streams=1, first_tokens=2, flows=12, abandoned=2)
    run(list(THROUGH_PROXIES), tiny, peers=False, file=file)
    printed, written = capsys.readouterr().out, file.read_text()
    for name in THROUGH_PROXIES:
        tables = printed.partition(f"## {name}\n\n")[2].partition("\n\n## ")[0].partition("\n\nMeasured on")[0]
        compared = (".yaml |", ".mitm |") if name == "recording" else ("| toolmend", "| bare mitmdump")
        assert all(each in tables for each in compared)
        assert f"<!-- bench {name} -->\n\n{tables}\n\nMeasured on" in written


@pytest.mark.parametrize("section", SECTIONS)
def test_filling_a_section_again_replaces_only_it(section):
    text = page.PAGE.read_text()
    assert page.filled(page.filled(text, section, "old"), section, "new") == page.filled(text, section, "new")
    with pytest.raises(RuntimeError, match=f"no place for '{section}'"):
        page.filled(text.replace(f"end of {section}", ""), section, "new")


@pytest.mark.parametrize(
    ("scene", "body"),
    [
        (SMALL, whole(content=SMALL.text[:-9])),
        (SMALL, b'{"error": "no"}'),
        (SMALL, b"<html>"),
        (CALL, whole(content=CALL.text)),
        (CALL, whole(tool_calls=[{"function": {"name": "note", "arguments": '{"text": "Buy"}'}}])),
    ],
)
def test_a_wrong_answer_is_refused(scene, body):
    with pytest.raises(WrongAnswer, match=scene.name):
        scene.check(body, lifts=True)


@pytest.mark.parametrize("protocol", PROTOCOLS, ids=lambda each: each.name)
def test_an_agents_load_is_read_whole_and_needs_no_repair(protocol):
    request = protocol.request("m")
    reply = "".join(protocol.events()).encode()
    exchange = MENDER.exchange(f"http://llm.example{protocol.path}", request)
    stream = exchange.reply_stream("text/event-stream")
    assert (exchange.request, stream.feed(reply) + stream.close()) == (request, reply)
    assert (exchange.report.responded_tool_call_count, exchange.report.has_notes) == (60, False)
    protocol.check(reply)
    with pytest.raises(WrongAnswer, match=protocol.name):
        protocol.check(reply[: len(reply) // 2])


def test_the_median_decides_the_verdict():
    rows = [at_most("near", [1.0, 1.2, 9.0], 1.3, "×"), at_most("far", [0.1, 1.4, 1.5], 1.3, "×")]
    assert Findings(rows=rows).markdown().splitlines()[2:] == [
        "| near | 1.20× (1.00–9.00) | ≤1.3× |",
        "| far | 1.40× (0.10–1.50) | ≤1.3×, **missed** |",
    ]


def test_summing_up_growth_hides_no_miss():
    figures = {"A: x": 9.5, "B: x": 3.0, "A: y": 14.0, "A: z": 12.5}
    rows = worst_of_each_kind([Row(what, f"{each}×", "", each <= 12) for what, each in figures.items()])
    assert [(row.what, row.spread, row.holds) for row in rows] == [
        ("A, worst of 3: y", "9.5–14.0", False),
        ("A: z", "", False),
        ("B, worst of 1", "3.0–3.0", True),
    ]


def test_the_large_request_is_as_large_as_its_name_says():
    assert round(len(LARGE.request()), -4) == 460_000


def test_quick_figures_are_never_written():
    assert "not fit for --write" in CliRunner().invoke(main, ["--quick", "--write"]).output
