"""What the long mode has found, each cut down to its cause."""

from tests.fuzz.exchanges import through
from tests.support.exchanges import events_in
from tests.support.replies import BUILDERS, Native, sse


def mended_events(protocol, events):
    out, report = through(protocol, sse(events), "text/event-stream", True)
    assert not [each for each in report.errors if "a fault in toolmend" in each]
    return events_in(out)


def test_an_anthropic_block_that_starts_twice_is_not_held_for_ever():
    for part in ("Prose.", Native("get_time", "{}")):
        start, block, *rest = BUILDERS["anthropic"]([part], 100, False)[1]
        events = [start, block, block, *rest]
        assert mended_events("anthropic", events) == events


def test_a_responses_call_whose_done_event_lacks_its_item_is_taken_from_the_snapshot():
    events = BUILDERS["openai-responses"]([Native("Bash", "{'command': 'ls'}")], 100, False)[1]
    events[-2]["item"] = None
    assert mended_events("openai-responses", events)[-1]["response"]["output"][0]["arguments"] == '{"command":"ls"}'
