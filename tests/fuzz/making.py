"""Random texts and values, and ways to cut and damage them."""

from copy import deepcopy
from itertools import pairwise

from tests.support.writers import WRITERS

AWKWARD = [
    *("'", '"', "\\", "\\n", "\n", "\r\n", "\t", " ", "{", "}", "[", "]", "(", ")", ",", ":", "<", ">", "=", "#", "//"),
    *("é🙂", "İ", "ß", "\u2028", "\0", "`", "```", "'''", '"""', "true", "None", "00501", "1e5", "&amp;", "C:\\new"),
    *("word", "\\u00e9", "\\ud83d", "<b>", "</b>"),
]
MARKUP = [
    *("<think>", "</think>", "<tool_call>", "</tool_call>", "</function>", "</parameter>", "<parameter=path>"),
    *("[TOOL_CALLS]", "<|call|>", '<|"|>', "<![CDATA[", "]]>", "<tool_response>", "</tool_response>", "Observation:"),
    *("\n\n", "``", "`f(x)`", "\n```\n", "\n```json\n", "\n```xml\n", "\n~~~\n", "\n> ", "\n- ", "\\`", "x = ", "f(a="),
    *("Bash", "search ", "get_time{}", "functions.", "Action", "call:", '{"a": ', '["', "{success: true}", "Prose. "),
    "A sentence that is long enough for the scanner to leap over it, and not go letter by letter. " * 3,
]
KEYS = ["a", "b", "name", "type", "a_b", "arguments"]
SCALARS = [None, True, False, 0, -1, 7, 2**63, -(10**25), 0.5, -0.0, 1e300, 1.5e-9, 0.1234567890123456]


def string(random, parts=AWKWARD):
    return "".join(random.choices(parts, k=random.randrange(5)))


def value(random, depth=3):
    kind = random.randrange(4 if depth else 2)
    if kind < 2:
        return string(random) if kind else random.choice(SCALARS)
    members = [value(random, depth - 1) for _ in range(random.randrange(5))]
    return members if kind == 2 else dict(zip(random.sample(KEYS, len(members)), members, strict=True))


def written_call(random):
    """A call in any dialect. Its tool may be undeclared, and its strings may hold markup."""
    text = string(random, AWKWARD + MARKUP)
    calls = [
        ("Bash", {"command": "ls"}),
        ("Bash", {"command": text, "timeout": value(random, 1)}),
        ("write_file", {"path": "a", "content": text}),
        ("search", {"query": "q", "tags": [text, "b"]}),
        ("get_time", {}),
        ("undeclared", {"a": text}),
    ]
    return random.choice(list(WRITERS.values()))(*random.choice(calls))


def soup(random, most=8):
    """Calls, parts of calls, damaged calls and stray markup, in a row."""

    def part():
        if random.random() < 0.6:
            return random.choice(random.choice([AWKWARD, MARKUP]))
        call = written_call(random)
        at = random.randrange(len(call))
        return random.choice([call, call, call[:at], call[at:], damaged(random, call, AWKWARD + MARKUP)])

    return "".join(part() for _ in range(random.randint(1, most))) or " "


def cut_up(random, whole):
    """Text or bytes in pieces: all of one small size, or cut at a few places."""
    if random.random() < 0.4:
        cuts = range(0, len(whole), random.choice([1, 2, 4, 16]))
    else:
        cuts = sorted(random.randint(0, len(whole)) for _ in range(random.randint(1, 12)))
    return [whole[start:end] for start, end in pairwise([0, *cuts, len(whole)]) if start < end]


def damaged(random, whole, extras):
    """Text or bytes with up to three stretches dropped, doubled or replaced by one of `extras`."""
    for _ in range(random.randint(1, 3)):
        start = random.randint(0, len(whole))
        end = start + random.choice([0, 1, 1, 5, 40])
        whole = whole[:start] + random.choice([whole[:0], whole[start:end] * 2, random.choice(extras)]) + whole[end:]
    return whole


def places(tree):
    """Each container in a JSON value, with each of its keys or indexes."""
    keys = list(tree) if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else []
    for key in keys:
        yield tree, key
        yield from places(tree[key])


def reshaped(random, tree):
    """A copy of a JSON value with up to three members dropped, or replaced by another member or by anything."""
    tree = deepcopy(tree)
    for _ in range(random.randint(1, 3)):
        if found := list(places(tree)):
            (parent, key), (other, other_key) = random.choices(found, k=2)
            if random.random() < 0.3:
                del parent[key]
            else:
                parent[key] = random.choice([None, value(random, 1), deepcopy(other[other_key])])
    return tree
