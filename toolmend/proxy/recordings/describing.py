"""Say in lines of text what a reply says, and how two bodies differ."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import unified_diff
from itertools import groupby, islice

from toolmend import jsonio
from toolmend.jsondiff import ABSENT, changes
from toolmend.report import printable
from toolmend.wire.transcript import transcribe

_MOST_LINES = 60
_WIDTH = 200
_CONTEXT = 40


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """The number of items before the first that differs."""
    differing = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differing, min(len(one), len(other)))


def describe(before: bytes, after: bytes) -> list[str]:
    """Lines that start with a minus are from `before`, and those with a plus from `after`."""
    for way in (_by_transcript, _by_path, _by_line):
        lines = [*map(printable, islice(way(before, after), _MOST_LINES + 1))]
        if len(lines) > _MOST_LINES:
            lines[-1] = "... and more"
        if lines:
            return lines
    return []


def _by_transcript(before: bytes, after: bytes) -> Iterator[str]:
    return _compare(list(transcript_lines(before)), list(transcript_lines(after)))


def _by_path(before: bytes, after: bytes) -> Iterator[str]:
    with suppress(ValueError, RecursionError):
        for path, *values in changes(jsonio.loads(before), jsonio.loads(after)):
            yield f"@ {path}"
            yield from changed_pair(*("" if value is ABSENT else jsonio.text(value) for value in values))


def _by_line(before: bytes, after: bytes) -> Iterator[str]:
    old = _escaped_lines(before)
    new = _escaped_lines(after)
    same = shared_start(old, new)
    return _compare(old[same : same + _MOST_LINES * 10], new[same : same + _MOST_LINES * 10])


def _escaped_lines(body: bytes) -> list[str]:
    return [ascii(line)[2:-1] for line in body.splitlines(keepends=True)]


def transcript_lines(body: bytes) -> Iterator[str]:
    for said in transcribe(body):
        for label, text in (("reasoning", said.reasoning), ("text", said.text)):
            yield from (f"{label}: {line}" for line in text.splitlines())
        for call in said.calls:
            arguments = call.arguments if isinstance(call.arguments, str) else jsonio.text(call.arguments)
            yield f"call: {call.name} {arguments}"


def _compare(old: list[str], new: list[str]) -> Iterator[str]:
    """A changed line is cut around its first difference from the line that takes its place."""
    lines = islice(unified_diff(old, new, n=0), 2, None)
    for _, group in groupby(lines, key=lambda line: line.startswith("@")):
        hunk = list(group)
        removed = [line[1:] for line in hunk if line.startswith("-")]
        added = [line[1:] for line in hunk if line.startswith("+")]
        if len(removed) == len(added) == 1:
            yield from changed_pair(removed[0], added[0])
        else:
            yield from (f"- {_window(line, 0)}" for line in removed)
            yield from (f"+ {_window(line, 0)}" for line in added)


def changed_pair(old: str, new: str) -> Iterator[str]:
    start = 0
    if max(len(old), len(new)) > _WIDTH:
        start = max(shared_start(old, new) - _CONTEXT, 0)
    return (f"{sign} {_window(text, start)}" for sign, text in (("-", old), ("+", new)) if text)


def _window(text: str, start: int) -> str:
    return "..." * bool(start) + text[start : start + _WIDTH] + "..." * (len(text) > start + _WIDTH)
