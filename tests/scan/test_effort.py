"""Text that would cost more than its length warrants."""

from tests.support.scanning import scan, scan_every_way
from tests.support.tools import LS

NO_CLOSER = "<tool_call><function=Bash><parameter=command>ls</parameter></function>\nAnd then:\n"


def test_a_few_calls_that_are_read_to_the_end_of_the_text_are_lifted():
    assert scan_every_way(NO_CLOSER * 12).calls == [LS] * 12


def test_hundreds_stop_the_scan_at_the_same_place_however_the_text_is_cut():
    whole, streamed = scan(NO_CLOSER * 300), scan(NO_CLOSER * 300, 16)
    assert whole == streamed
    assert whole.text.count("<function=Bash>") + len(whole.calls) == 300
    assert len(whole.calls) < 20
    assert "the rest of the text passed unscanned: unclosed markup" in whole.report.errors[0]


def test_long_fences_of_data_do_not_use_up_the_allowance():
    data = '```json\n{"name": "x", "rows": [' + "1, " * 1000 + "]}\nand more\n```\n"
    assert scan("Here:\n" + data * 100 + NO_CLOSER).calls == [LS]
