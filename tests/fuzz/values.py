"""The value reader, with `json` and `repr` as judges."""

import json
from contextlib import suppress

from tests.fuzz.making import AWKWARD, damaged, value
from toolmend.scan.cursor import Cursor, NeedMore, Unreadable
from toolmend.scan.values import ValueReader, read_value

GAPS = ["", "", " ", "\n  ", " // a note, ]\n", ' # a "note\n']


def same(one, other):
    """Equal, and 1 is neither 1.0 nor true."""
    return json.dumps(one) == json.dumps(other)


def leniently(random, given):
    """JSON with comments, trailing commas, bare keys and Python's words."""
    if not isinstance(given, dict | list):
        return json.dumps(given) if isinstance(given, str) else random.choice([json.dumps, repr])(given)
    if isinstance(given, list):
        brackets, members = "[]", [leniently(random, each) for each in given]
    else:
        keys = [random.choice([key, f'"{key}"', f"'{key}'"]) for key in given]
        brackets, members = (
            "{}",
            [f"{key}: {leniently(random, each)}" for key, each in zip(keys, given.values(), strict=True)],
        )
    inner = ",".join(random.choice(GAPS) + each + random.choice(GAPS) for each in members)
    return brackets[0] + inner + ("," if members and random.random() < 0.3 else "") + brackets[1]


def written_values(random):
    """A value comes back exactly. A beginning of it is refused at the end of a text, and waits for more before."""
    given, python = [value(random)], random.random() < 0.3
    text = repr(given) if python else random.choice([json.dumps(given, ensure_ascii=False), leniently(random, given)])
    found, end = ValueReader(Cursor(text), python=python).value(0)
    assert same(found, given) and end == len(text), text
    start = text[: random.randrange(len(text))]
    for final, expected in ((True, Unreadable), (False, NeedMore)):
        with suppress(expected):
            raise AssertionError(start, ValueReader(Cursor(start, final), python=python).value(0))


def strictly(text):
    """Raises ValueError for what is not JSON, or gives a key twice."""

    def members(pairs):
        if len(dict(pairs)) < len(pairs):
            raise ValueError
        return dict(pairs)

    return json.loads(text, object_pairs_hook=members, parse_constant=int, strict=False)


def damaged_values(random):
    """Any text gives a value or Unreadable, and what is still JSON means what JSON says."""
    text = damaged(random, json.dumps(value(random), ensure_ascii=False), AWKWARD)
    try:
        expected = strictly(text)
    except ValueError:
        with suppress(Unreadable):
            read_value(text)
    else:
        assert same(read_value(text), expected), text
