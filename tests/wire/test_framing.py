"""Where a server-sent event ends."""

from itertools import product

import pytest

from toolmend.wire.framing import Events

ENDS = [first + second for first, second in product([b"\n", b"\r", b"\r\n"], repeat=2) if first + second != b"\r\n"]


@pytest.mark.parametrize("end", ENDS)
@pytest.mark.parametrize("step", [1, 2, 100])
def test_any_two_line_ends_close_an_event(end, step):
    events = [b"data: %d%s" % (number, end) for number in range(3)]
    body = b"".join(events)
    framer = Events()
    frames = [frame for at in range(0, len(body), step) for frame in framer.feed(body[at : at + step])]
    frames += framer.close()
    assert [(each.raw, each.payload) for each in frames] == [(each, each[6:7]) for each in events]
