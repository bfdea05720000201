"""Time is bounded: the work on a repeated text is counted, not timed, so the outcome is the same on any machine."""

import sys

from tests.fuzz.making import soup
from tests.support.scanning import scan

SHORTER, TIMES = 6000, 4
MOST_GROWTH, SLACK = 6, 20_000


def calls_made(work):
    """How many functions `work` calls, built-in ones included."""
    calls, before = 0, sys.getprofile()

    def count(frame, event, argument):
        nonlocal calls
        calls += event in ("call", "c_call")

    sys.setprofile(count)
    try:
        work()
    finally:
        sys.setprofile(before)
    return calls


def grows_in_proportion(head, unit, tail, size):
    times = SHORTER // len(unit)
    scan(head + unit * 3 + tail, size)  # Expressions are compiled on first use.
    short = calls_made(lambda: scan(head + unit * times + tail, size))
    long = calls_made(lambda: scan(head + unit * times * TIMES + tail, size))
    assert long <= MOST_GROWTH * short + SLACK, (short, long, head, unit, tail, size)


def repeated_text(random):
    head, tail = (random.choice(["", soup(random, 2)]) for _ in range(2))
    grows_in_proportion(head, soup(random, 3)[:200], tail, random.choice([0, 16]))
