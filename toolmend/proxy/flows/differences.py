"""How two bodies differ, in lines for a person: by JSON path, or by what a reply says."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import unified_diff
from itertools import islice

from toolmend import jsonio
from toolmend.jsondiff import ABSENT, changes
from toolmend.report import printable
from toolmend.wire.transcript import transcribe

_MOST_LINES = 60
_WIDTH, _CONTEXT = 200, 40


def describe(before: bytes, after: bytes) -> list[str]:
    """Lines that start with a minus are from `before`, and those with a plus from `after`."""
    for way in (_by_speech, _by_path, _by_line):
        if lines := list(islice(way(before, after), _MOST_LINES + 1)):
            more = ["... and more"] if lines[_MOST_LINES:] else []
            return [*map(printable, lines[:_MOST_LINES]), *more]
    return []


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """The number of items before the first that differs."""
    differing = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differing, min(len(one), len(other)))


def _by_speech(before: bytes, after: bytes) -> Iterator[str]:
    return _compare(list(_speech(before)), list(_speech(after)))


def _by_path(before: bytes, after: bytes) -> Iterator[str]:
    with suppress(ValueError, RecursionError):
        for path, *values in changes(jsonio.loads(before), jsonio.loads(after)):
            yield f"@ {path}"
            yield from _pair(*("" if value is ABSENT else jsonio.text(value) for value in values))


def _by_line(before: bytes, after: bytes) -> Iterator[str]:
    old, new = ([ascii(line)[2:-1] for line in body.splitlines(keepends=True)] for body in (before, after))
    same = shared_start(old, new)
    return _compare(old[same : same + _MOST_LINES * 10], new[same : same + _MOST_LINES * 10])


def _speech(body: bytes) -> Iterator[str]:
    for said in transcribe(body):
        for label, text in (("reasoning", said.reasoning), ("text", said.text)):
            yield from (f"{label}: {line}" for line in text.splitlines())
        for call in said.calls:
            arguments = call.arguments if isinstance(call.arguments, str) else jsonio.text(call.arguments)
            yield f"call: {call.name} {arguments}"


def _compare(old: list[str], new: list[str]) -> Iterator[str]:
    """A changed line is cut around its first difference from the line that takes its place."""
    hunks: list[tuple[list[str], list[str]]] = []
    for line in islice(unified_diff(old, new, n=0), 2, None):
        if line.startswith("@"):
            hunks.append(([], []))
        else:
            hunks[-1][line.startswith("+")].append(line[1:])
    for removed, added in hunks:
        if len(removed) == len(added) == 1:
            yield from _pair(removed[0], added[0])
        else:
            yield from (f"- {_window(line, 0)}" for line in removed)
            yield from (f"+ {_window(line, 0)}" for line in added)


def _pair(old: str, new: str) -> Iterator[str]:
    start = max(shared_start(old, new) - _CONTEXT, 0) if max(len(old), len(new)) > _WIDTH else 0
    return (f"{sign} {_window(text, start)}" for sign, text in (("-", old), ("+", new)) if text)


def _window(text: str, start: int) -> str:
    return "..." * bool(start) + text[start : start + _WIDTH] + "..." * (len(text) > start + _WIDTH)
