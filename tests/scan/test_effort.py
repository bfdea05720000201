"""Text that would cost more than its length warrants."""

import pytest

from tests.support.scanning import scan, scan_every_way
from tests.support.tools import LS, call
from tests.support.writers import WRITERS
from toolmend.scan.states import StateMachine

NO_CLOSER = "<tool_call><function=Bash><parameter=command>ls</parameter></function>\nAnd then:\n"


def test_a_few_calls_that_are_read_to_the_end_of_the_text_are_lifted():
    assert scan_every_way(NO_CLOSER.replace(":", ".") * 12).calls == [LS] * 12


def test_hundreds_stop_the_scan_at_the_same_place_however_the_text_is_cut():
    whole, streamed = scan(NO_CLOSER * 300), scan(NO_CLOSER * 300, 16)
    assert whole == streamed
    assert whole.text.count("<function=Bash>") + len(whole.calls) == 300
    assert len(whole.calls) < 20
    assert "the rest of the text passed unscanned: unclosed markup" in whole.report.errors[0]


def test_long_fences_of_data_do_not_use_up_the_allowance():
    data = '```json\n{"name": "x", "rows": [' + "1, " * 1000 + "]}\nand more\n```\n"
    assert scan("Here:\n" + data * 100 + NO_CLOSER).calls == [LS]


@pytest.mark.parametrize("size", [4, 7])
@pytest.mark.parametrize("dialect", ["hermes", "qwen-xml", "invoke-xml", "kimi-k3", "lfm2"])
def test_a_long_value_is_not_read_again_for_each_tag_or_quote_in_it(monkeypatch, dialect, size):
    content, reads, read = '<li class="a"><b>One</b> more</li>\n' * 30, [], StateMachine.read
    monkeypatch.setattr(StateMachine, "read", lambda judge, cursor: reads.append(cursor) or read(judge, cursor))
    scan(WRITERS[dialect]("write_file", {"path": "a", "content": "x"}) + "\nDone.", size)
    with_a_short_value = len(reads)
    reads.clear()
    scanned = scan(WRITERS[dialect]("write_file", {"path": "a", "content": content}) + "\nDone.", size)
    assert scanned.calls == [call("write_file", path="a", content=content)]
    assert len(reads) <= with_a_short_value + 5


def test_a_result_with_too_much_that_resembles_a_call_is_not_read_and_keeps_it_text():
    assert scan(WRITERS["hermes"]("Bash", LS["arguments"]), results=["Bash {x} [ls] " * 20_000]).calls == []
